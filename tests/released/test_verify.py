"""`wiremark verify` accepts the release's reports, and says where today's result differs."""

import json
from dataclasses import replace

import pytest

from tests.classroom.commands import wiremark
from tests.released.frozen import FOLDER, old_draft
from wiremark.detect.report.method import METHOD, changes_since
from wiremark.detect.report.wording import FORGED
from wiremark.keys import store

NAMES = sorted(path.stem for path in (FOLDER / "reports").iterdir())
pytestmark = pytest.mark.usefixtures("old_home")


def verify(name, *options, essay=None):
    essay = essay or next((FOLDER / "essays").glob(f"{name}.*"))
    return wiremark("verify", FOLDER / "reports" / f"{name}.html", "--essay", essay, *options)


@pytest.mark.parametrize("name", NAMES)
def test_a_seal_is_accepted_and_the_changes_of_method_are_listed(name):
    done = wiremark("verify", FOLDER / "reports" / f"{name}.html")
    assert done.status == 0
    assert done.out.startswith("Unchanged since it was signed by Teacher 01")
    assert all(change in done.out for change in changes_since(1)) and changes_since(1)
    assert (FORGED in done.out) == (name == "forgery")
    assert ("The key “sweet” could not be tried." in done.out) == (name == "untried")
    assert "Well-known" not in done.out


@pytest.mark.parametrize("name", ["found", "none", "forgery", "left_out", "between", "assisted"])
def test_a_sound_verdict_still_stands(name):
    done = verify(name, "--json")
    printed = json.loads(done.out)
    (recorded,), (again,) = printed["checks"], printed["redone"]
    assert (done.status, again["agrees"]) == (0, True)
    assert (again["headline"], again["key"]) == (recorded["headline"], recorded["key"])
    # Today's figures may differ from the recorded ones only because the method has a new number.
    assert printed["method"] == 1 < METHOD


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("hidden", ["is now “No watermark found”", "Hidden text was not checked", "lacks 2"]),
        ("gap_fill", ["is now “Too short to check”", "Characters left out then: 0."]),
        ("untried", ["is now “Watermark found”", "could not be tried then, and was tried now"]),
    ],
)
def test_a_wrong_verdict_is_overturned_and_not_called_tampering(name, facts):
    store.add(old_draft("sweet", name="sweet")[0])
    done = verify(name)
    assert done.status == 1
    assert done.out.startswith("Unchanged since it was signed")
    for fact in [
        "A DIFFERENT VERDICT",
        "The report itself is unchanged",
        "made by method 1",
        *facts,
    ]:
        assert fact in done.out
    assert "NOTHING EXPLAINS" not in done.out


def test_the_shared_part_of_a_key_is_named_as_why_a_warning_is_not_repeated():
    key = store.load("mine")
    store.remove("mine")
    store.add(replace(key.public(), origin="imported"))
    assert "only the signer holds" in verify("forgery").out


def test_another_text_under_the_same_name_is_not_taken_for_a_new_reading(tmp_path):
    (essay := tmp_path / "found.txt").write_text(old_draft("kgw")[1], encoding="utf-8")
    done = verify("found", essay=essay)
    assert done.status == 2
    assert "not the text that this report checked" in done.err


def test_a_changed_report_is_still_refused(tmp_path):
    page = (FOLDER / "reports" / "forgery.html").read_bytes()
    (report := tmp_path / "report.html").write_bytes(page.replace(b", but it may be a", b", no"))
    done = wiremark("verify", report)
    assert (done.status, done.out) == (2, "")
    assert "has been changed" in done.err
