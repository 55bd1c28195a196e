"""The key record."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from wiremark import schemes
from wiremark.errors import InputError
from wiremark.marks.scheme import Scheme
from wiremark.models.library import full_name
from wiremark.models.tokenizer import DEFAULT_TOKENIZER, Tokenizer, load_tokenizer

if TYPE_CHECKING:
    from wiremark.engines.config import Config
    from wiremark.engines.format import Format

Origin = Literal["own", "imported", "well_known"]

_NAME = re.compile(r"\w[\w .@+-]{0,79}(?<! )")


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True, kw_only=True)
class Key:
    """Everything needed to read one watermark. Make one with `Key.new` or `Key.from_engine`."""

    name: str
    scheme: str
    settings: Mapping[str, Any] = field(hash=False)  # never secret
    secret: bytes = field(repr=False)
    tokenizers: tuple[str, ...]  # one for each family of models that has drafted under this key
    engine: str | None = None
    origin: Origin = "own"
    issuer: str | None = None  # the name on the key file that it came in
    issuer_key: str | None = None  # the public key that signed that file
    # A p-value holds only for a key fixed before the text was written, so reports give this date.
    added: datetime = field(default_factory=_now)
    retired: bool = False  # it still checks, but drafts no more

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise InputError(
                f"{self.name!r} cannot name a key. Use up to 80 letters, digits, spaces and "
                ". @ + - _, starting with a letter or digit."
            )

    @classmethod
    def new(
        cls,
        name: str,
        scheme: str = schemes.DEFAULT_SCHEME,
        tokenizer: str | Path = DEFAULT_TOKENIZER,
        **settings: object,
    ) -> "Key":
        """A key with a fresh secret, held in memory. `settings` are the scheme's."""
        recipe = schemes.recipe(scheme, settings)
        return cls(
            name=name,
            scheme=scheme,
            settings=recipe.model_dump(mode="json"),
            secret=recipe.new_secret(),
            tokenizers=(full_name(tokenizer),),
        )

    @classmethod
    def from_engine(
        cls,
        name: str,
        engine: str,
        config: Mapping[str, Any] | str | Path,
        tokenizer: str | Path = DEFAULT_TOKENIZER,
        vocab_size: int | None = None,
        rng_device: str | None = "cpu",
    ) -> "Key":
        """The key of another engine's watermark, held in memory.

        `config` is the engine's own fields, or a file or text with its JSON, YAML or flags. Some
        formats also depend on the vocabulary size, by default that of the model `tokenizer`, and
        on whether the engine ran on "cpu" or "cuda".
        """
        from wiremark import engines
        from wiremark.engines.reading import read_fields
        from wiremark.keys.sizes import usual_size

        engine, model = engines.canonical_name(engine), full_name(tokenizer)
        checked = engines.configure(engine, read_fields(engine, config))
        if checked.sizing and vocab_size is None:
            vocab_size = usual_size(checked, model)
        return cls(
            name=name,
            scheme=checked.scheme,
            settings=checked.settings(vocab_size, rng_device or "cpu"),
            secret=checked.to_json().encode(),
            tokenizers=(model,),
            engine=engine,
            origin="imported",
        )

    @cached_property
    def mark(self) -> Scheme:
        if self.engine:
            return self._format
        return schemes.recipe(self.scheme, self.settings).build(self.secret)

    @property
    def marks(self) -> tuple[Scheme, ...]:
        """Every reading that a check must try, and pay for."""
        return (self.mark,)

    def vocabulary(self, name: str) -> Tokenizer:
        """The tokenizer for one entry of `tokenizers`."""
        return load_tokenizer(name)

    @cached_property
    def engine_config(self) -> "Config":
        """An engine key's secret, read."""
        from wiremark import engines

        if not self.engine:
            raise InputError(
                f"The key {self.name!r} is in wiremark's own format, which no engine can use. "
                "Make one for an engine with `wiremark keys new NAME --for ENGINE`."
            )
        return engines.restore(self.engine, self.secret)

    @cached_property
    def _format(self) -> "Format":
        return self.engine_config.format(self.settings)

    @property
    def published(self) -> bool:
        """Whether anybody can look this key up."""
        return self.origin == "well_known" or bool(self.engine and self.engine_config.published)

    def public(self) -> "Key":
        """The key that may be handed out. Under most schemes that is the whole of it."""
        if self.engine:
            return self
        return replace(self, secret=self._public_secret())

    def _public_secret(self) -> bytes:
        return schemes.recipe(self.scheme, self.settings).public_part(self.secret)

    @cached_property
    def fingerprint(self) -> str:
        """A short name for the mark, the same for a key and its public part."""
        if self.engine:
            identity = self._format.identity
        else:
            recipe = json.dumps([None, self.scheme, dict(self.settings)], sort_keys=True)
            identity = recipe.encode() + self._public_secret()
        digest = hashlib.sha256(identity).hexdigest()
        return "-".join(digest[start : start + 4] for start in range(0, 16, 4))

    @property
    def makers(self) -> str:
        """Who could have made this key's mark."""
        if self.published:
            return "This key is published, so anyone could have made such a mark."
        owner = "this key's owner" if self.origin == "own" else self.issuer or "its issuer"
        if self.mark.unforgeable:
            return f"Only {owner} could have made this mark."
        return f"The mark could have been made by {owner}, or by anyone else who holds the key."

    def covers(self, model: str) -> bool:
        """Whether this key reads text in `model`'s vocabulary."""
        digest = load_tokenizer(model).digest
        return any(load_tokenizer(name).digest == digest for name in self.tokenizers)

    def following(self, model: str) -> "Key":
        """The same key, able to draft with `model` too. It still finds its old drafts."""
        if self.covers(model):
            return self
        if self.engine:
            raise InputError(
                f"The key {self.name!r} belongs to the vocabulary of {self.tokenizers[0]}, and "
                f"{model} has another. Draft with that model, or with another key."
            )
        return replace(self, tokenizers=(*self.tokenizers, full_name(model)))
