"""A key of the release keeps its fingerprint, makes the same marks, and finds its old drafts."""

import json

import pytest

from tests.released.frozen import ENGINES, SCHEMES, WELL_KNOWN, old_draft, old_engine_text
from tests.released.sampling import digest, sampled
from tests.support import MODEL
from wiremark import Detector, Key, engines, schemes
from wiremark.keys import well_known

pytestmark = pytest.mark.usefixtures("embedder")


def test_every_scheme_and_engine_of_the_release_is_still_here():
    assert len(SCHEMES) == 21
    assert set(SCHEMES) <= set(schemes.SCHEMES)
    assert {entry["engine"] for entry in ENGINES.values()} <= set(engines.ENGINES)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_key_keeps_its_fingerprint_and_finds_its_draft(scheme):
    key, text = old_draft(scheme)
    assert key.fingerprint == key.public().fingerprint == SCHEMES[scheme]["fingerprint"]
    report = Detector([key], assistant=None).check(text)
    assert report.verdict == "found"
    assert report.to_dict()["message"] == SCHEMES[scheme]["message"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_key_chooses_the_same_tokens(scheme):
    assert digest(sampled(old_draft(scheme)[0].mark, MODEL)) == SCHEMES[scheme]["sampled"]


@pytest.mark.parametrize("label", ENGINES)
def test_an_engines_key_keeps_its_fingerprint_its_choices_and_its_find(label):
    (key, text), entry = old_engine_text(label), ENGINES[label]
    assert key.fingerprint == entry["fingerprint"]
    if entry["sampled"]:
        assert digest(sampled(key.mark, entry["tokenizer"])) == entry["sampled"]
    assert Detector([key], assistant=None).check(text).verdict == "found"


def test_the_same_configuration_imported_today_is_the_same_key():
    for entry in ENGINES.values():
        config = json.loads(entry["secret"])
        key = Key.from_engine("new", entry["engine"], config, MODEL, **entry["settings"])
        assert key.fingerprint == entry["fingerprint"]


def test_the_well_known_keys_that_reports_name_are_still_known():
    today = {(key.fingerprint, key.name) for key in well_known.keys()}  # noqa: SIM118
    assert set(WELL_KNOWN.items()) <= today
