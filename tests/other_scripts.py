"""Honest and marked text in scripts whose letters take a token or more each."""

import numpy as np

from tests.support import MODEL
from wiremark import Drafter
from wiremark.detect.sections import Section
from wiremark.detect.trials import run_trials
from wiremark.marks.pieces import by_token
from wiremark.marks.scheme import Choices, DraftContext
from wiremark.models.runtime.model import load_model
from wiremark.text.cleaning import clean

# Each asks for a long story about the sea.
PROMPTS = {
    "ko": "바다에 관한 긴 이야기를 한국어로 써 주세요.",
    "el": "Γράψε μια μεγάλη ιστορία για τη θάλασσα.",
    "ja": "海についての長い物語を日本語で書いてください。",
    "ru": "Напиши длинный рассказ о море.",
}


def key_bias(keys, texts):
    """The spread over keys of a key's mean z, and each key's own p-values [keys, texts]."""
    results = []
    for text in texts:
        trials, _ = run_trials(keys, Section(clean(text).views[-1:], alpha_weight=len(keys)))
        weakest_first = sorted(trials, key=lambda trial: trial.strength, reverse=True)
        best = {trial.key.name: (trial.evidence.z, trial.log_p) for trial in weakest_first}
        results.append([best[key.name] for key in keys])
    z, log_p = np.transpose(results)
    # Even with no bias, a mean over so few texts varies. That part is taken away.
    variance = z.mean(axis=1).var(ddof=1) - z.var(axis=1, ddof=1).mean() / len(texts)
    return np.sqrt(max(variance, 0)), np.exp(log_p)


def draft_in(language, key, tokens, seed=0, **options):
    """The small model writes these scripts, though not sensibly, and only if made to go on."""
    model, rng = load_model(MODEL), np.random.default_rng(seed)
    foreign = by_token(model.tokenizer, _is_foreign) > 0
    marked = key.mark.sampler(DraftContext(rng, model.tokenizer))

    def sample(reply, choices):
        if (allowed := foreign[choices.ids]).any():
            probs = choices.probs[allowed]
            choices = Choices(choices.ids[allowed], probs / probs.sum())
        return marked(reply, choices)

    return (
        Drafter(MODEL).draft(PROMPTS[language], sampler=sample, max_tokens=tokens, **options).text
    )


def _is_foreign(piece):
    return not piece.isascii() or piece in (b" ", b",", b".")
