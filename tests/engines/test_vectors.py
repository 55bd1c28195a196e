import numpy as np
import pytest

from tests.engines.recorded import ROWS, key_of
from wiremark import Detector
from wiremark.engines.base.native import ScoredText
from wiremark.marks.scheme import Tokens
from wiremark.models.tokenizer import load_tokenizer

each_row = pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])

# Not scores; or, for SWEET's, computed with the writing model.
NOT_SHOWN = {
    *("is_watermarked", "detected", "detector", "ignore_repeated_ngrams", "entropy_weighted"),
    *("entropy_mask", "num_tokens", "log_p_value"),
}


@each_row
def test_every_value_is_reproduced(row):
    expected = [value for value in row["values"] if value is not None]
    if row["value_kind"] == "g_bits":
        expected = [int(bits[::-1], 2) for bits in expected]
    text = ScoredText(key_of(row).mark.prf, np.array(row["token_ids"]))
    assert text.values(len(row["values"]) - len(expected)).tolist() == expected


@each_row
def test_the_engines_own_score_is_reproduced(row):
    tokenizer = load_tokenizer(row["tokenizer"])
    tokens = Tokens(row["text"], tokenizer.encode(row["text"]), tokenizer)
    ours = key_of(row).mark.native_score(tokens)
    theirs = {
        name: value for name, value in row["detector_output"].items() if name not in NOT_SHOWN
    }
    if row["scheme"] == "SWEET":
        assert (ours["score_of_all_tokens"] > 4) == row["watermarked"]
        return
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, rel=1e-4, abs=1e-30)


def test_marked_rows_are_found_and_unmarked_ones_are_not():
    verdicts = {True: [], False: []}
    for row in ROWS:
        report = Detector([key_of(row)], assistant=None).check(row["text"])
        verdicts[row["watermarked"]].append((report.verdict, row["id"], report.p_value))
    short_of_found = [entry for entry in verdicts[True] if entry[0] != "found"]
    assert len(verdicts[True]) == len(verdicts[False]) == 52
    assert len(short_of_found) <= 3, short_of_found
    assert {verdict for verdict, *_ in short_of_found} <= {"weak"}, short_of_found
    assert {verdict for verdict, *_ in verdicts[False]} <= {"none", "too_short"}


@each_row
def test_the_scheme_has_the_engines_name(row):
    assert key_of(row).scheme == row["scheme"]
