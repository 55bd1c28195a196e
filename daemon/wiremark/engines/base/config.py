"""What every engine's configuration has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import Scored

Sizing = Literal["model", "tokenizer"] | None


def _unrounded(value: object) -> object:
    if isinstance(value, bool) or (isinstance(value, float) and abs(value) >= 2**53):
        raise ValueError("write it as a whole number, digit for digit")
    return value


Whole = Annotated[int, BeforeValidator(_unrounded)]
Signed = Annotated[Whole, Field(ge=-(2**63), lt=2**63)]
Unsigned = Annotated[Whole, Field(ge=0, lt=2**64)]
Seed = Annotated[Whole, Field(ge=-(2**63), lt=2**64)]
Width = Annotated[Whole, Field(ge=1, le=64)]
Count = Annotated[Whole, Field(ge=1, lt=2**31)]
Share = Annotated[float, Field(ge=0.01, le=0.99)]
Chance = Annotated[float, Field(ge=0, le=1)]
Bias = Annotated[float, Field(gt=0)]


class EngineConfig(BaseModel):
    """One watermark of one engine, in that engine's own field names. All of it is secret."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # Where the engine takes the vocabulary size from, if that is part of the key.
    sizing: ClassVar[Sizing] = None
    # Whether the mark differs between a CPU and a CUDA card.
    uses_device: ClassVar[bool] = False

    @property
    @abstractmethod
    def scheme(self) -> str:
        """The engine's name for this format."""

    @property
    @abstractmethod
    def published(self) -> bool:
        """Whether the secret is one that anybody can look up."""

    @abstractmethod
    def build(self, server: Deployment) -> Format: ...

    @abstractmethod
    def native_score(self, text: Scored) -> dict[str, float]:
        """What the engine's own detector would print, under its own names."""

    def settings(self, vocab_size: int | None, rng_device: str) -> dict[str, Any]:
        """As much of the server as this format depends on. That is the public part of its key."""
        server = Deployment(vocab_size, rng_device)
        size = {"vocab_size": server.size} if self.sizing else {}
        return size | ({"rng_device": server.rng_device} if self.uses_device else {})

    def format(self, settings: Mapping[str, Any]) -> Format:
        server = Deployment(settings.get("vocab_size"), settings.get("rng_device", "cpu"))
        return replace(self.build(server), vocab_size=server.vocab_size)

    def to_json(self) -> str:
        """The fields that were given, as the engine takes them."""
        return self.model_dump_json(exclude_unset=True)

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [("scheme", self.scheme)]
