import pytest

from tests.support import human_prose


@pytest.mark.parametrize("quick", [True, False])
def test_a_draft_is_found_and_human_prose_is_not(daemon, marked, quick):
    report = daemon.get("/v1/check", {"text": marked, "quick": quick})
    assert (report["verdict"], report["key"]) == ("found", "mine")
    assert daemon.get("/v1/check", {"text": human_prose(), "quick": quick})["verdict"] != "found"


def test_a_full_check_is_never_provisional(daemon, marked):
    assert not daemon.get("/v1/check", {"text": marked})["provisional"]


def test_a_file_becomes_text(daemon):
    def read(name, content):
        return daemon.ask("/v1/text", content, headers={"Wiremark-File-Name": name})

    plain = read("%C3%A9ssai.txt", "Un été.".encode("utf-16"))
    assert plain == (200, {"text": "Un été.", "notes": []})
    status, answer = read("essay.pdf", b"%PDF-1.7 cut short")
    assert (status, "damaged" in answer["error"]["message"]) == (400, True)
