"""What every engine's configuration has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ScoredText
from wiremark.engines.base.published import PUBLISHED
from wiremark.schemes import BaseConfig

Sizing = Literal["model", "tokenizer"] | None


def _unrounded(value: object) -> object:
    """From 2**53 on, a float may already have lost some of a key's digits."""
    if isinstance(value, bool) or (isinstance(value, float) and abs(value) >= 2**53):
        raise ValueError("write it as a whole number, digit for digit")
    return value


Whole = Annotated[int, BeforeValidator(_unrounded)]
Signed = Annotated[Whole, Field(ge=-(2**63), lt=2**63)]
Unsigned = Annotated[Whole, Field(ge=0, lt=2**64)]
Seed = Annotated[Whole, Field(ge=-(2**63), lt=2**64)]
Width = Annotated[Whole, Field(ge=1, le=64)]
Count = Annotated[Whole, Field(ge=1, lt=2**31)]
Gamma = Annotated[float, Field(ge=0.01, le=0.99)]
Probability = Annotated[float, Field(ge=0, le=1)]
Bias = Annotated[float, Field(gt=0)]


class EngineConfig(BaseConfig):
    """One watermark of one engine, in that engine's own field names. All of it is secret."""

    # The field that names the format, or else the format's fixed name.
    scheme_field: ClassVar[str] = ""
    scheme_name: ClassVar[str]
    # The fields whose numbers make up the secret. With none, the engine's key is a public one.
    key_fields: ClassVar[tuple[str, ...]] = ()
    # Where the engine takes the vocabulary size from, if that is part of the key.
    sizing: ClassVar[Sizing] = None
    # Whether the mark differs between a CPU and a CUDA card.
    uses_device: ClassVar[bool] = False

    @property
    def scheme(self) -> str:
        """The engine's name for this format."""
        return getattr(self, self.scheme_field) if self.scheme_field else self.scheme_name

    @property
    def published(self) -> bool:
        """Whether the secret is one that anybody can look up."""
        return all(getattr(self, name) in PUBLISHED for name in self.key_fields)

    @abstractmethod
    def build(self, deployment: Deployment) -> Format: ...

    @abstractmethod
    def native_score(self, text: ScoredText) -> dict[str, float]:
        """What the engine's own detector would print, under its own names."""

    def settings(self, vocab_size: int | None, rng_device: str) -> dict[str, Any]:
        """The facts of the deployment that this format needs: the public part of its key."""
        deployment = Deployment(vocab_size, rng_device)
        size = {"vocab_size": deployment.size} if self.sizing else {}
        return size | ({"rng_device": deployment.rng_device} if self.uses_device else {})

    def format(self, settings: Mapping[str, Any]) -> Format:
        deployment = Deployment(settings.get("vocab_size"), settings.get("rng_device", "cpu"))
        built = self.build(deployment)
        return replace(built, vocab_size=deployment.vocab_size, native=self.native_score)

    def to_json(self) -> str:
        """The fields that were given, as the engine takes them."""
        return self.model_dump_json(exclude_unset=True)

    def __repr_args__(self) -> list[tuple[str, Any]]:
        """Keeps the secret fields out of logs and tracebacks."""
        return [("scheme", self.scheme)]
