"""The guides' examples, run as their readers would, with the small model in place of large ones."""

import json
import os
import re
import subprocess
import sys
from importlib import import_module
from itertools import chain
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.documents import files
from tests.server.daemons import Daemon
from tests.support import MODEL, drafted, human_prose
from wiremark.cli import COMMANDS
from wiremark.keys import store
from wiremark.models import defaults

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    return [re.sub(r"Qwen/[\w.-]+", MODEL, block) for block in blocks]


@pytest.fixture
def shell(empty_home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    defaults.choose_default(MODEL)

    def run(script, stdin=""):
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_the_readmes_pipe_works_as_a_first_run(shell):
    """Both commands start together in an empty home, and must end up with the same key."""
    pipe = examples("README.md", "sh")[1].replace("scripts/", f"{ROOT}/scripts/")
    # A small model now and then ends its story at once, and says that it did.
    runs = (shell(pipe) for _ in range(4))
    first = next(runs)
    assert first.stderr.count("no keyring") == 1
    assert any(run.stdout.startswith("Watermark found") for run in chain([first], runs))


def test_the_writers_guide(shell):
    [commands], [program] = (examples("docs/drafting.md", kind) for kind in ("sh", "python"))
    assert shell(commands.replace(" >", " --max-tokens 120 >")).stdout.startswith("story.txt: ")
    exec(program.replace("key=key)", "key=key, max_tokens=20)"), names := {})
    assert all(draft.text for draft in names["drafts"])


def test_the_administrators_guide_reaches_a_teacher(shell, tmp_path, monkeypatch):
    make, configure, try_out, hand_out = examples("docs/administrators.md", "sh")
    shell(make + configure, stdin="a long passphrase\n")
    assert "key" in json.loads(Path("watermark.json").read_text())
    replies = (drafted(store.load("school-2027"), seed=seed).text for seed in range(9))
    Path("reply.txt").write_text(next(reply for reply in replies if len(reply.split()) > 100))
    shell(try_out + hand_out)
    monkeypatch.setenv("WIREMARK_HOME", str(tmp_path / "teacher"))
    checked = shell(f"wiremark keys import school-2027.wiremark-key\n{try_out}")
    assert "issued by The school's IT office" in " ".join(checked.stdout.split())


def test_checking_and_scanning(shell):
    essay = human_prose()
    Path("essay.txt").write_text(essay)
    for name, suffix in ("essay", "docx"), ("report", "pdf"):
        Path(f"{name}.{suffix}").write_bytes(*files.by_libreoffice(suffix, (essay,)))
    Path("corpus.jsonl").write_text(json.dumps({"text": essay}))
    [commands], [program] = (examples("docs/checking.md", kind) for kind in ("sh", "python"))
    printed = shell(commands).stdout
    assert all(part in printed for part in ("essay.docx: ", "report.pdf: ", '"verdict"'))
    shell(examples("docs/scan.md", "sh")[0])
    assert "verdict" in json.loads(Path("corpus.verdicts.jsonl").read_text())
    exec(program.replace("max_tokens=300", "max_tokens=100"), names := {})
    assert names["report"].keys[0].name == "mine"


def test_the_daemons_curl_example(shell, empty_home):
    daemon = Daemon(empty_home)
    try:
        answer = shell("export no_proxy=127.0.0.1\n" + examples("docs/daemon.md", "sh")[0])
    finally:
        daemon.child.terminate()
    assert json.loads(answer.stdout)["verdict"] == "too_short"


def test_every_command_and_option_that_a_page_shows_exists():
    shown = {}
    for page in PAGES:
        text = page.read_text("utf-8")
        for line in re.findall(r"(?:^|[`$] ?)wiremark ([a-z][^`\n|]*)", text, re.MULTILINE):
            words = line.split()
            if words[0] in COMMANDS and "--from" not in words:  # an engine's own flags may follow
                nested = words[0] in ("keys", "models", "record")
                command = tuple(word for word in words[: 1 + nested] if word.isalpha())
                shown.setdefault(command, set()).update(re.findall(r"--[a-z-]+", line))
    assert len(shown) > 20
    for command, options in shown.items():
        app = import_module(f"wiremark.cli.{COMMANDS[command[0]][0]}").app
        helped = CliRunner().invoke(app, [*command[1:], "--help"])
        assert helped.exit_code == 0, command
        assert options <= set(re.findall(r"--[a-z-]+", helped.output)), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link
