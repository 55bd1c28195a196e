import time

from wiremark.desktop.address import Address
from wiremark.server import guards
from wiremark.server.access import CODE_SECONDS, Access

OURS = Address(20_000, "wm-secret")


def test_a_code_expires(monkeypatch):
    access = Access(OURS)
    code, later = access.new_code(), time.monotonic() + CODE_SECONDS + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert not access.redeem(code)


def test_the_apps_token_ends_with_its_daemon():
    earlier, later = Access(OURS), Access(OURS)
    assert later.accepts(earlier.lasting.token)
    assert not later.accepts(earlier.session.token)


def test_a_proof_fits_one_port_and_one_challenge():
    assert len({OURS.proof("a"), OURS.proof("b"), Address(20_001, OURS.token).proof("a")}) == 3
    assert OURS.token not in repr(OURS)


def test_a_defect_is_logged_without_its_message(caplog):
    essay = "what I did last summer"
    try:
        int(essay)
    except ValueError as error:
        status, problem = guards.explain(error)
    assert status == 500
    assert "int(essay)" in caplog.text
    assert essay not in caplog.text + problem.error.message
