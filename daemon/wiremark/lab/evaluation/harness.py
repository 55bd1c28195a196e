"""What all measurements of an evaluation share: the models, and a cache of results on disk."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import TypeVar

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from wiremark import home
from wiremark.draft.drafter import Drafter, Request
from wiremark.errors import InputError
from wiremark.keys.key import Key
from wiremark.lab.evaluation.config import EvaluationConfig
from wiremark.marks.scheme import Choices, DraftContext, Sampler, unmarked_sampler
from wiremark.marks.search import SearchingScheme
from wiremark.models.embedder import embed
from wiremark.models.runtime.model import Model, load_model
from wiremark.models.runtime.predictions import Predictions
from wiremark.models.tokenizer import load_tokenizer

Row = TypeVar("Row")

_MESSAGE = b"wm"  # for the schemes that carry one
_BATCH = 8
_BYTES_AS_HEX = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class ResultCache:
    """Saves results as they come, so that an evaluation can be resumed or enlarged.

    Each set of conditions, and each version of wiremark, has a folder of its own.
    """

    def __init__(self, *conditions: object) -> None:
        self.folder = home.folder("evaluations", version("wiremark"), digest(*conditions))

    def rows(
        self, name: str, kind: type[Row], count: int, work: Callable[[range], Sequence[Row]]
    ) -> list[Row]:
        """The first `count` rows of a table. `work` makes those missing, a batch at a time."""
        path = self.folder / f"{name}.json"
        table = TypeAdapter(list[kind], config=_BYTES_AS_HEX)  # type: ignore[valid-type]
        try:
            rows: list[Row] = table.validate_json(path.read_bytes()) if path.exists() else []
        except ValidationError:
            raise InputError(f"{path} is damaged. Start again with --fresh.") from None
        while len(rows) < count:
            rows += work(range(len(rows), min(len(rows) + _BATCH, count)))
            home.write_atomically(path, table.dump_json(rows))
        return rows[:count]

    def clear(self) -> None:
        shutil.rmtree(self.folder)
        self.folder.mkdir(mode=0o700)


@dataclass(frozen=True)
class Sample:
    """A text that the evaluation drafted itself. Attacks take nothing else."""

    prompt: str
    text: str
    ids: list[int]


class Harness:
    def __init__(self, config: EvaluationConfig) -> None:
        self.config = config
        self.tokenizer = load_tokenizer(config.model)
        self.second_tokenizer = load_tokenizer(config.second_model)
        self.cache = ResultCache(config.model, config.tokens, config.temperature)

    @property
    def model(self) -> Model:
        return load_model(self.config.model)

    def draft(
        self,
        key: Key | None,
        prompts: Sequence[str],
        tokens: int,
        wrap: Callable[[Sampler], Sampler] | None = None,
    ) -> list[Sample]:
        """One sample for each prompt, of the full length wherever the scheme allows.

        An attack that interferes with drafting wraps the sampler by `wrap`.
        """
        message = _MESSAGE if key and key.mark.carries_message else None

        def new_sampler() -> Sampler | None:
            if key and isinstance(key.mark, SearchingScheme) and not wrap:
                return None  # such a scheme drafts by its own search, without a sampler
            context = DraftContext(np.random.default_rng(), self.tokenizer, message, embed=embed)
            sampler = key.mark.sampler(context) if key else unmarked_sampler(context.rng)
            return self._without_end_tokens(wrap(sampler) if wrap else sampler)

        drafts = Drafter(self.config.model, use_record=False).draft_many(
            Request(
                prompt,
                key=key,
                max_tokens=tokens,
                temperature=self.config.temperature,
                message=message,
                sampler=new_sampler(),
            )
            for prompt in prompts
        )
        return [Sample(p, d.text, d.token_ids) for p, d in zip(prompts, drafts, strict=True)]

    def _without_end_tokens(self, sampler: Sampler) -> Sampler:
        ends = list(self.model.manifest.end_ids)

        def sample(reply: Sequence[int], choices: Choices) -> int:
            if (kept := ~np.isin(choices.ids, ends)).any():
                probs = choices.probs[kept]
                choices = Choices(choices.ids[kept], probs / probs.sum())
            return sampler(reply, choices)

        return sample

    def predict(self, prompt: str, ids: Sequence[int], temperature: float = 1.0) -> Predictions:
        """The model's predictions at each of `ids`, read as a reply to `prompt`."""
        opening = self.model.chat_ids([{"role": "user", "content": prompt}])
        return self.model.predict(np.append(opening, ids), len(opening), temperature)
