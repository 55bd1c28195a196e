"""Messages, laid out as a model was trained to read them."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import NoReturn

import numpy as np
from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wiremark.errors import InputError, require_whole_characters
from wiremark.models.manifest import Manifest
from wiremark.models.tokenizer import Tokenizer
from wiremark.stats.arrays import Ints

Messages = Sequence[Mapping[str, str]]

ROLES = ("system", "user", "assistant")
# A model that was never taught to chat simply continues the text.
_PLAIN = "{{ bos_token }}{{ messages | map(attribute='content') | join('\n\n') }}"


def chat_ids(manifest: Manifest, tokenizer: Tokenizer, messages: Messages) -> Ints:
    """The ids up to the start of the reply. Only the template can write control tokens."""
    # Content that spells a control token is put between two random markers, so that it can be
    # found in the template's output and encoded as ordinary text.
    fence = secrets.token_hex(16)

    def fenced(message: Mapping[str, str]) -> dict[str, str]:
        role, content = message.get("role"), message.get("content")
        if role not in ROLES or not isinstance(content, str):
            raise InputError(f"Each message needs text content and a role: {', '.join(ROLES)}.")
        require_whole_characters(content, "prompt")
        harmless = np.array_equal(tokenizer.encode(content), tokenizer.encode_template(content))
        return {"role": role, "content": content if harmless else fence + content + fence}

    try:
        text = _compiled(manifest.chat_template or _PLAIN).render(
            messages=[fenced(message) for message in messages],
            add_generation_prompt=True,
            enable_thinking=False,
            **manifest.template_tokens,
        )
    except (TemplateError, TypeError) as error:
        raise InputError(f"The chat template of {manifest.model} objects: {error}") from None
    # The parts alternate between the template's own text and fenced content.
    encoders = tokenizer.encode_template, tokenizer.encode
    return np.concatenate([encoders[i % 2](part) for i, part in enumerate(text.split(fence))])


@cache
def _compiled(source: str) -> Template:
    def refuse(reason: str) -> NoReturn:
        raise TemplateError(reason)

    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    helpers = {"raise_exception": refuse, "strftime_now": lambda form: f"{datetime.now():{form}}"}
    return sandbox.from_string(source, helpers)
