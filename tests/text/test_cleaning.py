import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wiremark.text.cleaning import clean

PLAIN = (
    'The keeper\'s first office was a copy of the old one. "Keep it lit," he said, and a '
    "well-known flame rose over the water. Nobody asked him why.\n\nBy morning the fog had "
    "lifted, and the boats came home one after another along the grey coast."
)


@pytest.mark.parametrize(
    "disguised",
    [
        "\n\n".join(textwrap.fill(part, 40) for part in PLAIN.split("\n\n")),
        PLAIN.replace("\n", "\r\n") + "\r\n",
        PLAIN.replace("\n\n", "\n"),
        PLAIN.replace(" ", "\u00a0"),
        PLAIN.replace(" ", "  "),
        PLAIN.replace("'", "’").replace('"K', "“K").replace('," ', ",” "),
        PLAIN.replace("ffi", "ﬃ").replace("fl", "ﬂ"),
        "\u200b".join(PLAIN),
        PLAIN.replace("morning", "mor\u00adning"),
        PLAIN.translate(str.maketrans("aeopcyK", "аеорсуК")),
    ],
)
def test_a_disguise_is_undone(disguised):
    assert clean(disguised).views[-1].text == PLAIN


def test_clean_text_has_one_view_and_a_list_keeps_its_lines():
    assert [view.text for view in clean(PLAIN).views] == [PLAIN]
    listed = "Bring these:\n\n- a lamp\n- some oil"
    assert [view.text for view in clean(listed).views] == [listed]


@pytest.mark.parametrize(
    "honest",
    [
        "من می\u200cخواهم به خانه\u200cها بروم\u200f.",
        "Our family 👨\u200d👩\u200d👧 ❤\ufe0f 1\ufe0f\u20e3 👩🏽\u200d🚀 🏳\ufe0f\u200d🌈",
        "Он купил iPhone, а сор вынес с утра. А у неё есть Wi-Fi.",
        "The α-helix turns by Δθ every 5 μs.",
    ],
)
def test_correct_writing_in_other_scripts_is_left_alone(honest):
    cleaned = clean(honest)
    assert cleaned.views[-1].text == honest
    assert cleaned.oddities == []


def test_oddities_point_into_the_text_as_given():
    text = "\ufeff😀 li\u200bght hоuse"
    assert [(odd.kind, text[odd.start : odd.end]) for odd in clean(text).oddities] == [
        ("hidden", "\u200b"),
        ("look_alike", "о"),
    ]


@given(st.text("ab .-\t\r\n\u00a0\u200b’ﬁоя😀"))
def test_origins_rise_and_point_at_the_same_letters(text):
    for view in clean(text).views:
        origins = view.as_given(np.arange(len(view.text) + 1))
        assert (np.diff(origins) >= 0).all()
        assert origins[-1] <= len(text)
        assert all(text[origins[i]] == "b" for i, letter in enumerate(view.text) if letter == "b")
