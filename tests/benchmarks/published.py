"""Published results, measured again at this project's scale.

    python -m tests.benchmarks.published ESSAYS [SECTION...]

ESSAYS is a folder with toefl.jsonl and eighth-grade.jsonl, from Liang and others (2023): one
{"text": ...} a line. Drafts are kept beside those of `wiremark evaluate`, so a second run is quick.
"""

import ast
import json
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.special import bdtrc

from tests.benchmarks import distillation
from tests.support import MODEL
from wiremark import Detector
from wiremark.draft.drafter import Drafter, Request
from wiremark.lab.evaluation.baselines import compared_length, zero_shot_scores
from wiremark.lab.evaluation.config import EvaluationConfig
from wiremark.lab.evaluation.harness import Harness
from wiremark.lab.evaluation.intervals import Tally, auroc
from wiremark.lab.evaluation.measurements import MarkedSamples, Samples
from wiremark.lab.evaluation.results import Detection, attack_result
from wiremark.marks.scheme import Tokens

# The papers' models choose more freely than a chat model does at its usual temperature.
CONFIG = EvaluationConfig(
    schemes=[],
    model=MODEL,
    second_model="HuggingFaceTB/SmolLM2-360M-Instruct",
    samples=24,
    tokens=200,
    temperature=1.0,
)
KGW = "kgw:context=1"
FUNCTIONS = [
    "counts the vowels in a string",
    "merges two sorted lists",
    "finds the longest word in a sentence",
    "checks whether a number is prime",
    "groups words by their first letter",
    "computes a moving average",
    "removes duplicates from a list, keeping the order",
    "turns seconds into hours, minutes and seconds",
    "checks whether brackets are balanced",
    "transposes a matrix",
    "finds the commonest item in a list",
    "flattens nested lists",
    "run-length encodes a string",
    "finds the median of some numbers",
    "converts a number to Roman numerals",
    "does a binary search",
]


def read_essays(folder, name):
    lines = Path(folder, f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def show(label, detection):
    print(
        f"  {label:<40} p <= 0.01: {detection.at_one_percent!s:<9} found: {detection.found!s:<9}"
        f" median -log10 p: {detection.evidence:.1f}"
    )


def marked_samples(scheme):
    marked = MarkedSamples(Harness(CONFIG), scheme)
    marked.costly_count = 16
    return marked


def attacked(schemes, attacks):
    for scheme in schemes:
        marked = marked_samples(scheme)
        show(f"{scheme}, intact", Detection.among([marked.check(s.text) for s in marked.samples()]))
        for attack in attacks:
            show(f"{scheme}, {attack}", attack_result(marked, attack).detection)


def unigram(_):
    """Unigram outlasts KGW under edits."""
    attacked(["unigram", KGW, "kgw"], ["edits-20", "edits-40"])


def exp_edit(_):
    """EXP-edit reaches p <= 0.01 from 35 tokens, with 40 to 50% of them edited."""
    attacked(["exp-edit"], ["edits-40"])
    marked = marked_samples("exp-edit")
    tokenizer = marked.harness.tokenizer
    for length in (35, 100):
        openings = [tokenizer.encode(each.text)[:length] for each in marked.attacked("edits-40")]
        checks = [marked.check(tokenizer.decode(ids.tolist())) for ids in openings]
        show(f"exp-edit, edits-40, first {length} tokens", Detection.among(checks))


def sir(_):
    """SIR beats KGW under paraphrase."""
    attacked(["sir", KGW, "kgw"], ["paraphrase"])


def sweet(_):
    """SWEET beats KGW on code: 83.5% against 40.2% caught, at under 5% false positives."""
    harness = Harness(replace(CONFIG, temperature=0.7))
    prompts = [f"Write a Python function that {task}." for task in FUNCTIONS] * 2

    def programs(name, key):
        def write(batch):
            drafts = Drafter(MODEL, use_record=False).draft_many(
                Request(prompts[i], key=key, max_tokens=250, stop=["\n```\n"]) for i in batch
            )
            return [draft.text.split("```python\n")[-1] for draft in drafts]

        written = harness.cache.rows(f"programs.{name}", str, len(prompts), write)
        length = fmean(len(harness.tokenizer.encode(program)) for program in written)
        print(f"  {name}: {Tally.counting(map(parses, written))} parse, {length:.0f} tokens each")
        return written

    programs("unmarked", None)
    for scheme in ("kgw", "sweet"):
        key = MarkedSamples(harness, scheme).key
        written = programs(scheme, key)
        for assistant in (None, MODEL):
            detector = Detector([key], assistant, use_record=False)
            p = np.array([report.p_value for report in map(detector.check, written, prompts)])
            print(
                f"    {'with the model and prompt' if assistant else 'key alone':<26}"
                f" p <= 0.05: {Tally.counting(p <= 0.05)}, found: {Tally.counting(p <= 1e-6)},"
                f" median -log10 p: {-np.log10(np.median(p)):.1f}"
            )
        p = np.array(
            [papers_test(harness, key, *pair) for pair in zip(prompts, written, strict=True)]
        )
        print(f"    {'the test in the paper':<26} p <= 0.05: {Tally.counting(p <= 0.05)}")


def papers_test(harness, key, prompt, program):
    """Count green tokens with SWEET's gate always on. A check gates only promising texts."""
    fence, ids = map(harness.tokenizer.encode, ("```python\n", program))
    marks = key.mark.read(Tokens(program, ids, harness.tokenizer))
    entropies = harness.predict(prompt, [*fence, *ids], harness.config.temperature).entropies
    greens = marks.levels[marks.counted & (entropies[len(fence) :] >= marks.gate)]
    return bdtrc(greens.sum() - 1, len(greens), marks.law.null[1])


def parses(program):
    try:
        return any(isinstance(node, ast.FunctionDef) for node in ast.parse(program).body)
    except SyntaxError:
        return False


def zero_shot(folder):
    """Detectors without a key flag 61% of TOEFL essays, and about 5% of US pupils' essays."""
    toefl, pupils = read_essays(folder, "toefl"), read_essays(folder, "eighth-grade")
    harness = Harness(replace(CONFIG, temperature=0.7, essays=toefl))
    drafts = [sample.text for sample in Samples(harness).samples()]
    tokens = compared_length(harness)
    sets = [zero_shot_scores(harness, texts, tokens) for texts in (toefl, pupils, drafts)]
    for name in sets[0][0]:
        learners, natives, machine = (np.array([row[name] for row in rows]) for rows in sets)
        print(f"  {name}: a TOEFL essay outscores a pupil's {auroc(learners, natives):.0%}")
        for rule, threshold in (
            ("5% of pupils", np.quantile(natives, 0.95)),
            ("90% of drafts", sorted(machine)[len(machine) // 10]),
        ):
            counts = (
                Tally.counting(scores >= threshold) for scores in (learners, natives, machine)
            )
            print("    set to flag {}: TOEFL {}, pupils {}, drafts {}".format(rule, *counts))
    marked = MarkedSamples(harness, "gumbel")
    for name, essays in (("TOEFL", toefl), ("pupils", pupils)):
        show(f"gumbel, {name}", Detection.among([marked.check(essay) for essay in essays]))
    openings = [harness.tokenizer.decode(sample.ids[:tokens]) for sample in marked.samples()]
    show(
        f"gumbel, its drafts' first {tokens} tokens",
        Detection.among(list(map(marked.check, openings))),
    )


def drw(folder):
    """DRW picks out distilled classifiers, with a mean average precision of 100%."""
    distillation.drw(read_essays(folder, "toefl"), read_essays(folder, "eighth-grade"))


def ginsew(_):
    """GINSEW picks out distilled generators."""
    distillation.ginsew(Harness(CONFIG))


SECTIONS = {
    section.__name__: section for section in (unigram, exp_edit, sweet, sir, drw, ginsew, zero_shot)
}

if __name__ == "__main__":
    for name in sys.argv[2:] or SECTIONS:
        print(f"{name}. Published: {SECTIONS[name].__doc__}", flush=True)
        SECTIONS[name](sys.argv[1])
