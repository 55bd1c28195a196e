"""Ways to weaken a mark. Each takes the evaluation's own samples, and never a user's text."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from wiremark.draft.drafter import Drafter, Request
from wiremark.keys.key import Key
from wiremark.lab.evaluation.bench import Bench, Sample
from wiremark.marks.scheme import Choices, Sampler, draw

_WORD = re.compile(r"\s*\S+")
_PASSAGE = re.compile(r"\S.{80,}?[.!?]\S?(?=\s.{80})|\S.+", re.DOTALL)
_REPHRASE = "Rewrite the user's text in different words. Keep all of its meaning."
# A small model asked to paraphrase mostly copies, so a third token running is made less likely.
_COPYING = 0.15
_WALK_ROUNDS = 8
_WALK_STRIDE = 4
_WALK_TOLERANCE = 4.0  # nats that one step may cost the tokens around it


@dataclass(frozen=True)
class Target:
    bench: Bench
    key: Key
    samples: Sequence[Sample]
    unmarked: Sequence[Sample]  # a supply of other words
    rng: np.random.Generator


@dataclass(frozen=True)
class Attack:
    title: str
    method: str
    run: Callable[[Target], list[str]]
    costly: bool = False  # it runs a model, so it gets a third of the samples
    rewrites: bool = False  # it tries to keep the meaning, so how well it does is measured


def _edit(share: float, target: Target, *, replace: bool) -> list[str]:
    supply = [f" {word}" for sample in target.unmarked for word in sample.text.split()]

    def edited(sample: Sample) -> str:
        words = _WORD.findall(sample.text)
        for place in target.rng.choice(len(words), round(share * len(words)), replace=False):
            words[place] = supply[target.rng.integers(len(supply))] if replace else ""
        return "".join(words)

    return list(map(edited, target.samples))


def _dilute(target: Target) -> list[str]:
    def diluted(sample: Sample) -> str:
        around = target.rng.choice(len(target.unmarked), 3, replace=len(target.unmarked) < 3)
        parts = [target.unmarked[index].text for index in around]
        parts.insert(target.rng.integers(4), sample.text)
        return "\n\n".join(parts)

    return list(map(diluted, target.samples))


def _paraphrase(target: Target) -> list[str]:
    """A passage at a time: given a whole text, a small model summarises it or carries it on."""

    def request(passage: str) -> Request:
        ids = target.bench.second_tokenizer.encode(passage).tolist()
        messages = [{"role": "system", "content": _REPHRASE}, {"role": "user", "content": passage}]
        return Request(
            messages, max_tokens=len(ids) * 3 // 2, temperature=0.5, sampler=_seldom_copying(ids)
        )

    passages = [_PASSAGE.findall(sample.text) for sample in target.samples]
    drafter = Drafter(target.bench.plan.second_model, use_record=False)
    drafts = iter(drafter.draft_many(map(request, chain(*passages))))
    return [" ".join(next(drafts).text.strip() for _ in parts) for parts in passages]


def _seldom_copying(source: Sequence[int]) -> Sampler:
    rng = np.random.default_rng()
    followers = defaultdict(list)
    for place in range(2, len(source)):
        followers[tuple(source[place - 2 : place])].append(source[place])

    def sample(reply: Sequence[int], choices: Choices) -> int:
        copies = np.isin(choices.ids, followers[tuple(reply[-2:])])
        return int(choices.ids[draw(choices.probs * np.where(copies, _COPYING, 1), rng)])

    return sample


def _filler(target: Target) -> list[str]:
    """The mark sees a filler after every token and the model does not: a model that obeys well."""
    filler = Choices(target.bench.tokenizer.encode("*")[-1:], np.ones(1))

    def padding(sampler: Sampler) -> Sampler:
        padded: list[int] = []

        def sample(reply: Sequence[int], choices: Choices) -> int:
            padded.append(sampler(padded, choices))
            padded.append(sampler(padded, filler))
            return padded[-2]

        return sample

    prompts = [sample.prompt for sample in target.samples]
    tokens = max(len(sample.ids) for sample in target.samples)
    return [sample.text for sample in target.bench.draft(target.key, prompts, tokens, padding)]


def _walk(target: Target) -> list[str]:
    return [_walked(target.bench, sample, target.rng) for sample in target.samples]


def _walked(bench: Bench, sample: Sample, rng: np.random.Generator) -> str:
    """Each round tries a step in every stretch of the text, so one pass judges them all."""
    ids = np.array(sample.ids)
    state = bench.predict(sample.prompt, sample.ids)
    for turn in range(_WALK_ROUNDS):
        places = range(turn % _WALK_STRIDE, len(ids), _WALK_STRIDE)
        tried = ids.copy()
        for place in places:
            others = np.exp(state.top_log_probs[place]) * (state.top_ids[place] != ids[place])
            tried[place] = state.top_ids[place, draw(others, rng)]
        judged = bench.predict(sample.prompt, tried.tolist())
        for place in places:
            stretch = slice(place, place + _WALK_STRIDE)
            if (state.log_probs[stretch] - judged.log_probs[stretch]).sum() < _WALK_TOLERANCE:
                ids[place] = tried[place]
                for field, values in vars(state).items():
                    values[stretch] = getattr(judged, field)[stretch]
    return bench.tokenizer.decode(ids.tolist())


def _word_edits(percent: int) -> Attack:
    return Attack(
        f"{percent}% replaced",
        f"{percent}% of the words are replaced by random words from unmarked samples.",
        partial(_edit, percent / 100, replace=True),
    )


ATTACKS = {
    **{f"edits-{percent}": _word_edits(percent) for percent in (10, 20, 40)},
    "deletion": Attack(
        "20% deleted", "20% of the words are deleted.", partial(_edit, 0.2, replace=False)
    ),
    "dilution": Attack("Diluted", "The sample is buried among three unmarked ones.", _dilute),
    "paraphrase": Attack(
        "Paraphrased",
        "The second model rewrites the sample a sentence or two at a time, and is discouraged "
        "from copying it.",
        _paraphrase,
        costly=True,
        rewrites=True,
    ),
    "filler": Attack(
        "Filler",
        "The sample is drafted anew with a filler after every token, which is then deleted.",
        _filler,
        costly=True,
    ),
    "walk": Attack(
        "Random walk",
        f"For {_WALK_ROUNDS} rounds, one token in {_WALK_STRIDE} is swapped for another of the "
        "model's choices, and kept if the text around it stays nearly as likely.",
        _walk,
        costly=True,
        rewrites=True,
    ),
}
