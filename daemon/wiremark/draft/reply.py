"""One reply, from its first token to its last."""

from collections.abc import Iterator
from queue import SimpleQueue

import numpy as np

from wiremark.draft.choices import choices_after
from wiremark.draft.request import FinishReason, Request
from wiremark.draft.text import GrowingText
from wiremark.errors import InputError
from wiremark.marks.scheme import Occasion, unmarked_sampler
from wiremark.models.model import Model
from wiremark.models.network import Logits


class Reply:
    """A job for the model's batcher, whose text another thread reads from `pieces`."""

    def __init__(self, model: Model, request: Request) -> None:
        self.model, self.request = model, request
        self.prompt_ids: list[int] = model.chat_ids(request.messages).tolist()
        room = model.context - len(self.prompt_ids)
        if room < 1:
            raise InputError(
                f"The prompt is {len(self.prompt_ids):,} tokens long, and {model.name} reads at "
                f"most {model.context:,}. Shorten it, or start a new conversation."
            )
        self.token_ids: list[int] = []
        self.finish_reason: FinishReason = "cancelled"
        self.cancelled = False
        self.repeatable = request.seed is not None
        self._written = np.empty(min(room, request.max_tokens or room), np.int64)
        self._text = GrowingText(model.tokenizer, request.stop)
        self._outbox: SimpleQueue[str | Exception | None] = SimpleQueue()
        rng = np.random.default_rng(None if request.seed is None else request.seed % 2**64)
        if request.sampler or not request.key:
            self._sample = request.sampler or unmarked_sampler(rng)
        else:
            occasion = Occasion(rng, model.tokenizer, request.message)
            self._sample = request.key.mark.sampler(occasion)

    def advance(self, logits: Logits) -> int | None:
        written, request = self._written[: len(self.token_ids)], self.request
        logits = logits[: self.model.width]
        choices = choices_after(written, logits, request.temperature, request.top_p)
        token = int(self._sample(self.token_ids, choices))
        return token if self._write(token) else None

    def _write(self, token: int) -> bool:
        """Whether the reply goes on after this token."""
        if token in self.model.manifest.end_ids:
            self.finish_reason = "stop"
            return False
        self._written[len(self.token_ids)] = token
        self.token_ids.append(token)
        self._outbox.put(self._text.add(token))
        if self._text.stopped or len(self.token_ids) == len(self._written):
            self.finish_reason = "stop" if self._text.stopped else "length"
            return False
        return True

    def finish(self, error: Exception | None = None) -> None:
        self._outbox.put(self._text.rest())
        self._outbox.put(error)

    def pieces(self) -> Iterator[str]:
        while isinstance(piece := self._outbox.get(), str):
            if piece:
                yield piece
        if piece is not None:
            raise piece
