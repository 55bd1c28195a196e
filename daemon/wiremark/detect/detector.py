"""Checking a text against keys."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from wiremark.detect import wording
from wiremark.detect.report import (
    FOUND,
    WEAK,
    KeyResult,
    NotChecked,
    Report,
    Span,
    TokenEvidence,
    Verdict,
)
from wiremark.detect.weigh import weigh
from wiremark.errors import InputError, UnavailableError
from wiremark.keys.key import Key
from wiremark.marks.scheme import Tokens
from wiremark.models.tokenizer import load_tokenizer

DEFAULT_ASSISTANT = "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_CHARACTERS = 5_000_000


class Detector:
    def __init__(self, keys: Iterable[Key], *, assistant: str | None = DEFAULT_ASSISTANT) -> None:
        self.keys = list(keys)
        self.assistant = assistant

    def check(
        self,
        text: str,
        prompt: str | None = None,
        *,
        left_out: Sequence[tuple[int, int]] = (),
        quick: bool = False,
    ) -> Report:
        """`left_out`: code-point ranges not counted. `quick`: keys alone, marked provisional."""
        if not text.strip():
            raise InputError("There is no text to check. Select or paste some first.")
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"The text is over {MAX_CHARACTERS:,} characters. Check it in parts.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError("The text holds half of a surrogate pair. Copy it again.") from None
        tried, not_checked = [], []
        for key in self.keys:
            for name in key.tokenizers:
                try:
                    tokenizer = load_tokenizer(name, download=key.origin != "well_known")
                    tokens = Tokens(text, tokenizer.encode(text), tokenizer, left_out)
                    tried.append((key, tokens, weigh(key.mark.read(tokens), tokens)))
                except UnavailableError as error:
                    not_checked.append(NotChecked(key.name, str(error)))
        tried.sort(key=lambda trial: trial[2].log_p)

        def corrected(log_p: float) -> float:
            return min(max(math.exp(log_p) * len(tried), 1e-300), 1.0)

        key, tokens, best = tried[0]
        p = corrected(best.log_p)
        short = all(e.most_nats < -math.log(FOUND) for _, _, e in tried)
        verdict: Verdict = (
            "found" if p <= FOUND else "weak" if p <= WEAK else "too_short" if short else "none"
        )
        scores = np.zeros(0) if best.scores is None else best.scores
        shown = np.flatnonzero(scores)
        return Report(
            verdict=verdict,
            p_value=p,
            key=key.name if p <= WEAK else None,
            spans=[Span(a, b, key.name, corrected(q)) for a, b, q in best.spans if p <= WEAK],
            message=best.message if p <= FOUND else None,
            headline=wording.HEADLINES[verdict],
            explanation=[*wording.explain(verdict, p, key), *best.notes],
            provisional=quick and self.assistant is not None,
            assistant=None,
            z_score=best.z,
            scored_tokens=best.counted,
            edits_survived=None,
            too_predictable=False,
            native_score=key.mark.native_score(tokens) if p <= WEAK else {},
            oddities=[],
            left_out=list(left_out),
            keys=[
                KeyResult(
                    k.name,
                    k.fingerprint,
                    k.scheme,
                    k.engine,
                    k.origin,
                    k.issuer,
                    k.added,
                    corrected(e.log_p),
                    e.z,
                    e.counted,
                )
                for k, _, e in tried
            ],
            not_checked=not_checked,
            tokens=TokenEvidence(
                tokens.bounds[shown].tolist(),
                tokens.bounds[shown + 1].tolist(),
                scores[shown].round(2).tolist(),
            ),
        )
