import json

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support import MODEL, human_prose
from wiremark import UnavailableError
from wiremark.models import hub
from wiremark.models.packed import load_packed
from wiremark.models.tokenizer import load_tokenizer

GPT2 = "openai-community/gpt2"
LLAMA_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@pytest.fixture(scope="module", params=["gpt2", "split as Llama, Qwen and Mistral are"])
def model(request, tmp_path_factory):
    definition = json.loads(hub.fetch(GPT2, "tokenizer.json").read_bytes())
    if request.param == "gpt2":
        yield GPT2
        return
    split = {
        "type": "Split",
        "pattern": {"Regex": LLAMA_WORDS},
        "behavior": "Isolated",
        "invert": False,
    }
    steps = [split, definition["pre_tokenizer"] | {"use_regex": False}]
    definition["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    definition["model"]["merges"] = [merge.split(" ") for merge in definition["model"]["merges"]]
    folder = tmp_path_factory.mktemp("model")
    (folder / "tokenizer.json").write_text(json.dumps(definition))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WIREMARK_CACHE", str(folder))
        yield str(folder)


@given(text=st.text(" \n\t'sSaeth.,-0123é日本👩\u200d\u0301", max_size=60))
@example(text=human_prose(5000))
def test_it_encodes_as_the_library_does(model, text):
    packed, full = load_packed(model), load_tokenizer(model)
    ids = packed.encode(text)
    assert np.array_equal(ids, full.encode(text))
    assert np.array_equal(packed.bounds(text, ids), full.bounds(text, ids))


def test_an_endless_word_loses_nothing(model):
    packed, text = load_packed(model), "lighthouse" * 50_000
    assert packed.decode(packed.encode(text).tolist()) == text


def test_another_kind_of_tokenizer_is_refused():
    hub.fetch(MODEL, "tokenizer.json")
    with pytest.raises(UnavailableError, match="cannot be packed"):
        load_packed(MODEL)
