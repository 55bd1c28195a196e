"""What sets each scheme's sampler apart."""

import numpy as np
import pytest

from tests.schemes.made_up import fixed_key
from tests.support import MODEL
from wiremark.marks.scheme import Choices, DraftContext, unmarked_sampler
from wiremark.models.embedder import embed
from wiremark.models.tokenizer import load_tokenizer
from wiremark.schemes.message.codeip import could_follow


def replies(scheme, probs, length):
    """A marked and an unmarked reply from the same luck, with new candidates at each step."""
    draft_context = DraftContext(np.random.default_rng(0), load_tokenizer(MODEL), embed=embed)
    written = []
    for sample in (
        fixed_key(scheme, 0).mark.sampler(draft_context),
        unmarked_sampler(np.random.default_rng(0)),
    ):
        written.append(reply := [])
        for step in range(length):
            ids = 2000 + step * len(probs) + np.arange(len(probs))
            reply.append(sample(reply, Choices(ids, np.array(probs))))
    return written


@pytest.mark.parametrize("scheme", ["sweet", "adaptive", "undetectable"])
def test_predictable_text_is_left_alone(scheme):
    marked, unmarked = replies(scheme, [0.98, 0.02], 200)
    assert marked == unmarked
    marked, unmarked = replies(scheme, [0.1] * 10, 200)
    assert marked != unmarked


@pytest.mark.parametrize(
    ("code", "piece", "fits"),
    [
        ("def", " area", True),
        ("def area", "(", True),
        ("def area", "s", True),
        ("def area", " =", False),
        ("for item", " in", True),
        ("for item", ")", False),
        ("x = 1\nimport", " (", False),
        ("x = 1  # import", " (", True),
        ("x = 'import", " (", True),
        ('x = """one\nimport', " (", True),
        ('x = """one"""\nimport', " (", False),
    ],
)
def test_codeip_knows_what_could_come_next(code, piece, fits):
    tokenizer = load_tokenizer(MODEL)
    assert could_follow(code, tokenizer.encode(piece), tokenizer).tolist() == [fits]


def test_codeip_guides_python_blocks_only():
    tokenizer = load_tokenizer(MODEL)
    choices = Choices(np.append(tokenizer.encode("("), tokenizer.encode(")")), np.full(2, 0.5))

    def opened(text):
        """How often, over keys, a bracket is opened rather than closed."""
        reply, count = tokenizer.encode(text).tolist(), 0
        for number in range(200):
            draft_context = DraftContext(np.random.default_rng(number), tokenizer, b"a")
            sample = fixed_key("codeip", number, beta=1).mark.sampler(draft_context)
            count += sample(reply, choices) == choices.ids[0]
        return count / 200

    assert opened("Like so:\n```python\ndef area") > 0.85
    assert opened("Like so:\n```python\npass\n```\ndef area") < 0.65
