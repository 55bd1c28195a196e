from dataclasses import replace

import pytest

from tests.classroom.classes import marked_essays, school_key
from tests.documents.files import honest_essay
from tests.server.daemons import Daemon, wait_until
from tests.support import seed_home, seeded_key
from wiremark import Detector
from wiremark.classroom.job import ClassJob, ClassProgress
from wiremark.classroom.wording import CANCELLED
from wiremark.documents import File


def files(count):
    return [File.holding(f"{n}.txt", honest_essay(n, 100).encode()) for n in range(count)]


def test_a_cancelled_job_keeps_its_verdicts_and_calls_the_rest_not_checked():
    job = ClassJob("class")

    class CancelledAtTheThird(Detector):
        def check(self, text, *arguments, **options):
            if text == honest_essay(2, 100):
                job.cancel()
            return super().check(text, *arguments, **options)

    job.run(files(5), CancelledAtTheThird([school_key()], None), "")
    progress = ClassProgress.of(job, since=0)
    assert progress.state == "cancelled"
    # The third is among them, because the check under way is stopped too.
    assert [row.error for row in progress.rows] == [None] * 2 + [CANCELLED] * 3
    assert all(row.is_final for row in progress.rows)
    assert ClassProgress.of(job, since=progress.changes).rows == []


def test_a_key_that_could_not_be_tried_is_named_above_the_table(tmp_path):
    job, lost = ClassJob("class"), replace(seeded_key("gumbel", 0, tokenizer=tmp_path), name="lost")
    job.run(files(1), Detector([school_key(), lost], None), "")
    assert "“lost” could not be tried" in ClassProgress.of(job, since=0).untried[0]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    seed_home(home := tmp_path_factory.mktemp("daemon"))
    with Daemon(home) as running:
        yield running
        assert "Unexpected" not in running.log


def test_a_job_can_be_followed_read_and_forgotten(daemon):
    job = daemon.start_class({"Student%2001.txt": marked_essays()[0], "Student 02.txt": ""})
    wait_until(lambda: daemon.has_finished(job))
    assert [row["student"] for row in daemon.get(job)["rows"]] == ["Student 01", "Student 02"]
    assert daemon.get(f"{job}/rows/0")["text"] == marked_essays()[0]
    assert daemon.ask(f"{job}/rows/2")[0] == 404
    assert daemon.ask(f"{job}?since=-1")[0] == 400
    daemon.get(job, method="DELETE")
    assert daemon.ask(job)[0] == 404
    assert daemon.get("/v1/classes")["classes"] == []


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/json", b"{}"),
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=cut", b"--cut--\r\n"),
        (
            "multipart/form-data; boundary=cut",
            b'--cut\r\nContent-Disposition: x; name="file"\r\n\r\nha',
        ),
        ("multipart/form-data; boundary=cut", b"--cut\r\nno header\r\n\r\n\r\n--cut--\r\n"),
    ],
)
def test_a_malformed_upload_is_refused(daemon, kind, body):
    status, answer = daemon.ask("/v1/classes", body, headers={"Content-Type": kind})
    assert status == 400
    assert "multipart form" in answer["error"]["message"]
