from hypothesis import given
from hypothesis import strategies as st

from tests.support import MODEL
from wiremark.draft.text import GrowingText
from wiremark.models.tokenizer import load_tokenizer

LETTERS = "ab é語🐍\n"


@given(
    st.text(LETTERS, max_size=30), st.lists(st.text(LETTERS, min_size=1, max_size=3), max_size=1)
)
def test_the_pieces_add_up_to_the_text_before_a_stop_string(text, stops):
    tokenizer = load_tokenizer(MODEL)
    growing = GrowingText(tokenizer, stops)
    pieces = [
        growing.add(token) for token in tokenizer.encode(text).tolist() if not growing.stopped
    ]
    assert "".join(pieces) + growing.rest() == (text.partition(stops[0])[0] if stops else text)
