import json
import stat
import subprocess
import sys

import numpy as np
import pytest

from tests.support import MODEL, human_prose, run_cli, seeded_key
from wiremark import Detector, Drafter, record
from wiremark.record import alignment, sentences, store

DRAFT = (
    "Bees dance to tell their sisters where food can be found. "
    "The angle of the dance shows the direction of the flowers relative to the sun. "
    "Its length reveals how far away they are. "
    "Other workers follow the dancer closely in the dark of the hive. "
    "They then fly out and reach the same patch within minutes. "
    "Karl von Frisch won a Nobel Prize for decoding this language."
)
PARAPHRASE = (
    "Honeybees perform a dance so that their sisters learn where to find food. "
    "Which way the flowers lie, compared with the sun, is given by the dance's angle. "
    "How long it lasts indicates how distant they are. "
    "In the dark hive, fellow workers keep close behind the dancing bee. "
    "Minutes later they have flown out to that very patch. "
    "For working out this language, Karl von Frisch was awarded a Nobel Prize."
)
SAME_SUBJECT = (
    "A colony of bees cannot survive the winter without a large store of honey. "
    "Scouts leave the hive each morning to search the meadows for flowers. "
    "When one returns, she performs the famous waggle dance on the comb. "
    "Scientists have long admired how so small a brain can manage this. "
    "Pesticides may confuse the bees and spoil their sense of direction. "
    "That is one reason why farmers should use them with care."
)
KEY = seeded_key("gumbel", 0)

pytestmark = pytest.mark.usefixtures("empty_home")


@pytest.fixture
def recorded(empty_home):
    record.turn_on()
    record.remember(human_prose(100))
    record.remember(DRAFT)


def check(text, **options):
    return Detector([KEY], assistant=None).check(text, **options)


def test_while_off_nothing_is_stored_or_imported(empty_home):
    script = (
        "import sys; from wiremark import record;"
        "record.remember('Some text.'); record.recall('Some text.');"
        "sys.exit(any(name in sys.modules for name in ('numpy', 'sqlite3')))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    assert not empty_home.exists()


def test_a_paraphrase_is_located_and_leaves_the_verdict_alone(recorded):
    text = f"{human_prose(80, 5000)}.\n\n{PARAPHRASE}\n\n{human_prose(80, 7000)}"
    report = check(text)
    assert report.likeness.draft == 2
    assert text[report.likeness.start : report.likeness.end] in PARAPHRASE
    assert report.likeness.end - report.likeness.start > len(PARAPHRASE) / 2
    record.turn_off()
    assert check(text).to_dict() == {**report.to_dict(), "likeness": None}


def test_another_essay_on_the_subject_is_not_matched(recorded):
    assert check(SAME_SUBJECT).likeness is None


def test_text_left_out_is_not_matched(recorded):
    assert check(PARAPHRASE, left_out=[(0, len(PARAPHRASE))]).likeness is None


def test_a_draft_is_recorded_only_while_on_and_never_matches_itself():
    def draft(**options):
        return Drafter(MODEL, **options).draft("Why do bees dance?", key=KEY, max_tokens=8)

    draft()
    record.turn_on()
    draft(use_record=False)
    kept = draft()
    assert [entry.text for entry in store.entries()] == [kept.text]
    assert kept.report.likeness is None
    assert stat.S_IMODE(store.path().stat().st_mode) == 0o600


def test_the_command_lists_and_erases_for_good(recorded):
    listed = run_cli("record", "list", "--json").stdout.splitlines()
    assert json.loads(listed[1])["text"] == DRAFT
    refused = run_cli("record", "erase", 2, 9)
    assert refused.returncode == 2
    assert "no recorded draft 9" in refused.stderr
    assert b"Frisch" in store.path().read_bytes()
    assert run_cli("record", "erase", 2).returncode == 0
    assert b"Frisch" not in store.path().read_bytes()
    assert record.recall(DRAFT) is None
    assert run_cli("record", "erase").returncode == 2
    assert len(store.entries()) == 1


def test_a_damaged_record_costs_no_draft_and_no_check(recorded, caplog):
    store.path().write_bytes(b"not a database, though long enough to have a header" * 9)
    record.remember(DRAFT)
    assert "not recorded" in caplog.text
    assert [skipped.name for skipped in check(DRAFT).not_checked] == ["record of drafts"]
    store.erase_all()
    assert check(DRAFT).not_checked == []


def test_a_run_keeps_to_one_draft_and_to_its_order():
    rows = np.eye(6, dtype=np.float32)
    one_draft = np.zeros(6, np.int64)
    whole = alignment.best_run(rows, rows, one_draft)
    assert (whole.first, whole.last) == (0, 5)
    assert alignment.best_run(rows, rows, np.arange(6) // 3).score == pytest.approx(whole.score / 2)
    assert alignment.best_run(rows[::-1], rows, one_draft).score == pytest.approx(whole.score / 6)


def test_wrapped_lines_split_as_unwrapped_ones_do():
    assert sentences.split(DRAFT.replace(" the ", "\nthe ")) == sentences.split(DRAFT)
    assert len(sentences.split(DRAFT)) == 6
