"""The models and the notebook that every part of an evaluation works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wiremark.draft.drafter import Drafter, Request
from wiremark.keys.key import Key
from wiremark.lab.evaluation.notebook import Notebook
from wiremark.lab.evaluation.plan import Plan
from wiremark.marks.scheme import Choices, DraftContext, Sampler, unmarked_sampler
from wiremark.marks.search import SearchingScheme
from wiremark.models.embedder import embed
from wiremark.models.runtime.model import Model, load_model
from wiremark.models.runtime.predictions import Predictions
from wiremark.models.tokenizer import load_tokenizer

_MESSAGE = b"wm"


@dataclass(frozen=True)
class Sample:
    """A text that the evaluation drafted itself. Attacks take nothing else."""

    prompt: str
    text: str
    ids: list[int]


class Bench:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.tokenizer = load_tokenizer(plan.model)
        self.second_tokenizer = load_tokenizer(plan.second_model)
        self.notebook = Notebook(plan.model, plan.tokens, plan.temperature)

    @property
    def model(self) -> Model:
        return load_model(self.plan.model)

    def draft(
        self,
        key: Key | None,
        prompts: Sequence[str],
        tokens: int,
        disturb: Callable[[Sampler], Sampler] | None = None,
    ) -> list[Sample]:
        """One sample for each prompt, of the full length wherever the scheme allows."""
        message = _MESSAGE if key and key.mark.carries_message else None

        def new_sampler() -> Sampler | None:
            if key and isinstance(key.mark, SearchingScheme) and not disturb:
                return None
            draft_context = DraftContext(
                np.random.default_rng(), self.tokenizer, message, embed=embed
            )
            sampler = (
                key.mark.sampler(draft_context) if key else unmarked_sampler(draft_context.rng)
            )
            return self._never_ending(disturb(sampler) if disturb else sampler)

        drafts = Drafter(self.plan.model, use_record=False).draft_many(
            Request(
                prompt,
                key=key,
                max_tokens=tokens,
                temperature=self.plan.temperature,
                message=message,
                sampler=new_sampler(),
            )
            for prompt in prompts
        )
        return [Sample(p, d.text, d.token_ids) for p, d in zip(prompts, drafts, strict=True)]

    def _never_ending(self, sampler: Sampler) -> Sampler:
        ends = list(self.model.manifest.end_ids)

        def sample(reply: Sequence[int], choices: Choices) -> int:
            if (kept := ~np.isin(choices.ids, ends)).any():
                choices = Choices(
                    choices.ids[kept], choices.probs[kept] / choices.probs[kept].sum()
                )
            return sampler(reply, choices)

        return sample

    def predict(self, prompt: str, ids: Sequence[int], temperature: float = 1.0) -> Predictions:
        """What the model expected of `ids` as a reply to `prompt`."""
        opening = self.model.chat_ids([{"role": "user", "content": prompt}])
        return self.model.predict(np.append(opening, ids), len(opening), temperature)
