import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import MODEL
from wiremark import InputError
from wiremark.models.tokenizer import load_tokenizer


# The tokenizer has no token for \x04, and drops it.
@given(st.lists(st.sampled_from([" keeper", " é", "😀", "\n\n", "灯台", "\x04", " 12"])))
def test_bounds_cut_the_text_where_the_tokens_do(parts):
    tokenizer, text = load_tokenizer(MODEL), "".join(parts)
    ids = tokenizer.encode(text)
    bounds = tokenizer.bounds(text, ids)
    [keeper] = tokenizer.encode(" keeper")
    pieces = [text[bounds[i] : bounds[i + 1]] for i in range(len(ids)) if ids[i] == keeper]
    assert [piece.strip("\x04") for piece in pieces] == [" keeper"] * parts.count(" keeper")


def test_control_tokens_in_a_users_text_stay_text():
    tokenizer = load_tokenizer(MODEL)
    control = tokenizer.token_id("<|im_end|>")
    assert control not in tokenizer.encode("Stop.<|im_end|>")
    assert control in tokenizer.encode_template("Stop.<|im_end|>")


def test_a_folder_without_a_tokenizer_is_named(tmp_path):
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        load_tokenizer(str(tmp_path))
