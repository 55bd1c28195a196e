"""An engine's watermark fields, out of whatever its administrator has: JSON, YAML or flags."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wiremark.errors import InputError

MAX_CHARACTERS = 100_000

# The names under which engines nest the watermark's fields among their other settings.
_SECTIONS = ("parameters", "watermarking_config", "watermark_config", "watermark")
_FLAG = re.compile(r"--[A-Za-z]|WATERMARK_\w+=")


def read_fields(engine: str, config: Mapping[str, Any] | str | os.PathLike[str]) -> dict[str, Any]:
    """`config` is the fields themselves, a file's path, or text that holds them."""
    fields = _mapping(config)
    if engine == "vllm" and not isinstance(fields.get("watermark"), Mapping):
        # That flag belongs to the scheduler.
        fields.pop("watermark", None)
    if "transformers_version" in fields and not fields.get("watermarking_config"):
        raise InputError(
            "This generation_config.json has no watermarking_config: nothing is marked."
        )
    algorithm = fields.pop("watermark_algorithm", None)
    for name in _SECTIONS:
        section = fields.get(name)
        if isinstance(section, Mapping) or (
            name == "watermark_config" and isinstance(section, str)
        ):
            fields = _mapping(section)
            if name == "parameters":
                fields = _about_watermarks(fields)
    if engine == "sglang" and algorithm not in (None, "synthid" if "keys" in fields else "gumbel"):
        raise InputError("watermark_algorithm does not go with the fields of watermark_config.")
    if engine == "vllm" and (key_file := fields.pop("key_file", None)) is not None:
        if fields.get("key") is not None:
            raise InputError("The configuration has both key and key_file. Keep one.")
        fields["key"] = _read(Path(str(key_file))).strip()
    # Null means "the default" everywhere but here, where it means "no limit".
    return {
        name: value
        for name, value in fields.items()
        if value is not None or name == "deduplicate_contexts_max_history"
    }


def _mapping(config: object) -> dict[str, Any]:
    if isinstance(config, os.PathLike) or (isinstance(config, str) and _names_file(config)):
        config = _read(Path(config))
    if isinstance(config, str):
        config = _parse(config)
    if not isinstance(config, Mapping):
        raise InputError(
            "The configuration is neither a file here, nor JSON, YAML or flags. Give the engine's "
            "own file, or its watermark flags in one pair of quotes."
        )
    return {str(name).replace("-", "_"): value for name, value in config.items()}


def _names_file(text: str) -> bool:
    return os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113 (Path raises on long text)


def _read(path: Path) -> str:
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except (OSError, ValueError, RuntimeError):
        raise InputError(
            "A file that the configuration is in, or names, cannot be read as UTF-8 text. "
            "Copy it here from the server."
        ) from None


def _parse(text: str) -> object:
    """Errors give a place, never the text there, which may be the key."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"The configuration is over {MAX_CHARACTERS:,} characters. Is it the right file?"
        )
    try:
        if text.lstrip().startswith("{"):
            return json.loads(text)
        return _flags(text) if _FLAG.search(text) else _yaml(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"The configuration is not valid JSON: {error.msg}, at line {error.lineno}, "
            f"column {error.colno}."
        ) from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError(
            "The configuration cannot be read. Check its quotes and brackets."
        ) from None


def _yaml(text: str) -> object:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        raise ValueError from None


def _flags(text: str) -> dict[str, Any]:
    """Flags, or the variables that stand for them, alone or within a whole command line."""
    words = shlex.split(re.sub(r"\\\r?\n", " ", text), comments=True)
    flags: dict[str, Any] = {}
    for word, following in zip(words, [*words[1:], "--end"], strict=False):
        if _FLAG.match(word):
            name, joined, value = word.removeprefix("--").partition("=")
            given = value if joined else following
            flags[name.lower().replace("-", "_")] = True if _FLAG.match(given) else given
    fields: dict[str, Any] = {}
    for name, value in (_about_watermarks(flags) or flags).items():
        section, dot, field = name.partition(".")
        if dot and isinstance(fields.setdefault(section, {}), dict):
            fields[section][field] = value
        else:
            fields[name] = value
    return fields


def _about_watermarks(settings: dict[str, Any]) -> dict[str, Any]:
    """Half the word is enough, so that a misspelt name is refused and not passed over."""
    return {name: value for name, value in settings.items() if re.search("water|ermark", name)}
