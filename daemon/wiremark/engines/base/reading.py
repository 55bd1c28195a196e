"""An engine's watermark fields, out of whatever its administrator has: JSON, YAML or flags.

No error quotes a value, since any may be the key.
"""

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wiremark.errors import InputError

MAX_CHARACTERS = 100_000

Fields = dict[str, Any]

# The names under which engines nest the watermark's fields among their other settings.
_SECTIONS = ("watermarking_config", "watermark_config", "watermark")
_FLAG = re.compile(r"--[A-Za-z]|WATERMARK_\w+=")
_FLAG_OUTSIDE_COMMENTS = re.compile(f"^(?:[^#\n]*[ \t])?(?:{_FLAG.pattern})", re.MULTILINE)


def read_fields(engine: str, config: Mapping[str, Any] | str | Path) -> Fields:
    """`config` is the fields themselves, a file's path, or text that holds them."""
    settings = _mapping(config)
    if "transformers_version" in settings and not settings.get("watermarking_config"):
        raise InputError("This model's configuration has no watermarking_config: it marks nothing.")
    match engine:
        case "vllm":
            # vLLM's own `watermark` setting concerns its scheduler's memory.
            settings.pop("watermark", None)
            fields = _with_key_from_file(_section(settings))
        case "sglang":
            fields = _section(settings)
            algorithm = "synthid" if "keys" in fields else "gumbel"
            if settings.get("watermark_algorithm", algorithm) != algorithm:
                raise InputError(
                    f"watermark_config is for {algorithm}, but watermark_algorithm is not."
                )
        case "text-generation-inference" if "parameters" in settings or "model_id" in settings:
            fields = _about_watermarks(_mapping(settings.get("parameters", settings)))
        case _:
            fields = _section(settings)
    if "device" in fields:
        raise InputError("device is not a watermark field. Remove it, and give it with --device.")
    # Null means "the default" in every field but this one, where it means "no limit".
    nullable = "deduplicate_contexts_max_history"
    return {name: value for name, value in fields.items() if value is not None or name == nullable}


def _section(settings: Fields) -> Fields:
    for name in _SECTIONS:
        if isinstance(settings.get(name), Mapping | str):
            return _mapping(settings[name])
    return settings


def _with_key_from_file(fields: Fields) -> Fields:
    path = fields.pop("key_file", None)
    if path is None:
        return fields
    if fields.get("key") is not None or not isinstance(path, str):
        raise InputError("Give either key, or key_file as a path.")
    return fields | {"key": _read(Path(path), "key_file").strip()}


def _mapping(config: object) -> Fields:
    # Unlike Path.exists, this says no to text that cannot be a path.
    if isinstance(config, Path) or (isinstance(config, str) and os.path.exists(config)):  # noqa: PTH110
        config = _read(Path(config), "configuration")
    if isinstance(config, str):
        config = _parse(config)
    if not isinstance(config, Mapping):
        raise InputError(
            "The configuration is not JSON, YAML or flags, nor a file on this computer that holds "
            "them. If it names a file on the server, copy that here."
        )
    return {str(name).replace("-", "_"): value for name, value in config.items()}


def _read(path: Path, role: str) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f"The {role} is not UTF-8 text. Save it as that.") from None
    except (OSError, ValueError):
        raise InputError(f"The {role} cannot be opened. Copy it here from the server.") from None


def _parse(text: str) -> object:
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"The configuration is over {MAX_CHARACTERS:,} characters. Is it the right file?"
        )
    try:
        if text.lstrip().startswith("{"):
            return json.loads(text)
        return _flags(text) if _FLAG_OUTSIDE_COMMENTS.search(text) else _yaml(text)
    except json.JSONDecodeError as error:
        fault = f"is not valid JSON: {error.msg}, at line {error.lineno}, column {error.colno}"
    except (ValueError, RecursionError):
        fault = "cannot be read. Check its quotes, brackets and indentation"
    raise InputError(f"The configuration {fault}.")


def _yaml(text: str) -> object:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        raise ValueError from None


def _flags(text: str) -> Fields:
    """Flags, or the variables that stand for them, alone or within a whole command line."""
    words = shlex.split(re.sub(r"\\\r?\n", " ", text), comments=True)
    flags: Fields = {}
    for word, following in zip(words, [*words[1:], "--end"], strict=False):
        if _FLAG.match(word):
            name, joined, value = word.removeprefix("--").partition("=")
            given = value if joined else following
            flags[name.lower().replace("-", "_")] = True if _FLAG.match(given) else given
    if not flags:
        raise ValueError
    fields: Fields = {}
    for name, value in (_about_watermarks(flags) or flags).items():
        section, dot, field = name.partition(".")
        if dot and isinstance(fields.setdefault(section, {}), dict):
            fields[section][field] = value
        else:
            fields[name] = value
    return fields


def _about_watermarks(settings: Fields) -> Fields:
    """Matches half of "watermark", so that a misspelt name is kept and then refused."""
    return {name: value for name, value in settings.items() if re.search("water|ermark", name)}
