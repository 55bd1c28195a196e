"""A file that overwhelms its parser costs only its own result, and no process is left behind."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.documents.files import BY_HAND
from tests.documents.pdfs import line, pdf
from wiremark.documents import File, read_documents, read_text
from wiremark.documents.base import limits, refusals
from wiremark.documents.isolation import stop_worker

PLOT = pdf(line("A plot.") + "9 9 m 20 20 l S " * 3_000_000)


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            found += [child] if "wiremark.documents.worker" in child.cmdline() else []
    return found


def around_the_plot():
    files = {"a.docx": BY_HAND["docx"]("One"), "plot.pdf": PLOT, "b.rtf": BY_HAND["rtf"]("Two")}
    documents = read_documents(File.holding(*file) for file in files.items())
    return [document.error or document.text for document in documents]


def wait_until_parsing(worker):
    while worker.memory_info().rss < 90 * limits.MB:
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_huge_plot_is_refused_and_the_files_after_it_are_read():
    assert around_the_plot() == ["One", refusals.TOO_MUCH_MEMORY, "Two"]


def test_a_file_that_takes_too_long_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "READER_SECONDS", 0.05)
        (document,) = read_documents([File.holding("plot.pdf", PLOT)])
    assert document.error == refusals.TOO_SLOW
    assert read_text("a.rtf", BY_HAND["rtf"]("Two")) == "Two"


def test_a_parser_that_dies_costs_one_file():
    stop_worker()
    read_text("a.rtf", BY_HAND["rtf"]("Start"))
    (worker,) = workers()
    killer = threading.Thread(target=lambda: (wait_until_parsing(worker), worker.kill()))
    killer.start()
    assert around_the_plot() == ["One", refusals.READER_FAILED, "Two"]
    killer.join()


def test_plain_text_needs_no_worker_and_threads_share_one():
    stop_worker()
    assert read_text("a.txt", b"Plain") == "Plain"
    assert workers() == []
    texts = [f"Essay {number}" for number in range(60)]
    with ThreadPoolExecutor(6) as pool:
        read = pool.map(lambda text: (read_text("a.odt", BY_HAND["odt"](text)), *workers()), texts)
        assert list(read) == [(text, *workers()) for text in texts]
    assert len(workers()) == 1


SCRIPT = r"""
import os, sys
from wiremark.documents import read_text

print(read_text("a.rtf", rb"{\rtf1 Parent}"), flush=True)
if os.fork() == 0:
    print(read_text("a.rtf", rb"{\rtf1 Fork}"), flush=True)
    sys.exit()
os.wait()
print(read_text("a.rtf", rb"{\rtf1 Again}"), flush=True)
if input() == "plot":
    read_text("plot.pdf", open("plot.pdf", "rb").read())
"""


@pytest.mark.parametrize("ending", ["exits", "is killed while a file is parsed"])
def test_a_script_with_no_main_guard_runs_once_and_leaves_no_process(tmp_path, ending):
    (tmp_path / "script").mkdir()
    (tmp_path / "script" / "run.py").write_text(SCRIPT)
    (tmp_path / "plot.pdf").write_bytes(PLOT)
    # A pupil's file in the current folder must never be imported in place of a real module.
    (tmp_path / "pickle.py").write_text("raise SystemExit(9)")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "script/run.py"], cwd=tmp_path, **pipes) as script:
        assert [script.stdout.readline() for _ in range(3)] == ["Parent\n", "Fork\n", "Again\n"]
        (worker,) = workers(script.pid)
        print("" if ending == "exits" else "plot", file=script.stdin, flush=True)
        if ending != "exits":
            wait_until_parsing(worker)
            script.kill()
        assert script.stdout.read() == ""
    while not has_ended(worker):
        with suppress(psutil.NoSuchProcess):
            assert worker.memory_info().rss < limits.READER_BYTES
        time.sleep(0.01)
