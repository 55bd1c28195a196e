import json
import subprocess
import sys
from pathlib import Path

import pytest

import wiremark
from tests.support import MODEL, STORY, human_prose, run_cli
from wiremark.cli import COMMANDS

ROOT = Path(__file__).parents[2]


def test_the_readmes_pipe_works_as_a_first_run(empty_home, tmp_path):
    """Both commands start together in an empty home, and must end up with the same key."""
    pipe = (
        f'scripts/start draft "{STORY}" --max-tokens 350 --model {MODEL} --seed 1 '
        f"| tee {tmp_path}/story.txt | scripts/start check - --json"
    )
    done = subprocess.run(pipe, shell=True, cwd=ROOT, capture_output=True, text=True, check=True)
    report = json.loads(done.stdout)
    assert (report["source"], report["verdict"], report["key"]) == ("-", "found", "mine")
    assert done.stderr.count("no keyring") == 1

    run_cli("keys", "new", "another", check=True)
    other = run_cli("check", tmp_path / "story.txt", "--key", "another", check=True)
    assert "story.txt: No watermark found" in other.stdout


def test_a_bad_file_is_reported_and_the_rest_go_on(empty_home, tmp_path):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "essay.txt").write_text(human_prose(), encoding="utf-16")
    names = ["missing.txt", "empty.txt", "essay.txt"]
    done = run_cli("check", *names, "--json", "--keys-only", cwd=tmp_path)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 2
    assert [row["source"] for row in rows] == names
    assert [row.get("verdict") for row in rows] == [None, None, "none"]


@pytest.mark.parametrize("arguments", [["chek"], ["check"], ["check", "-", "--key", "absent"]])
def test_bad_input_exits_with_2_and_no_traceback(arguments, empty_home):
    done = run_cli(*arguments, stdin="Some text.")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr


def test_help_loads_nothing_heavy():
    modules = ", ".join(f"wiremark.cli.{module}" for module, _ in COMMANDS.values())
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numpy", "numba", "onnxruntime", "aiohttp"}.isdisjoint(loaded)


def test_every_public_name_resolves():
    assert [getattr(wiremark, name).__name__ for name in wiremark.__all__] == wiremark.__all__
