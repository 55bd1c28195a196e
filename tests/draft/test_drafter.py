import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from tests.models.tiny import write_model
from tests.support import MODEL, STORY, human_prose, run_cli, seed_home, seeded_key
from wiremark import Detector, Draft, Drafter, InputError, Key, home
from wiremark.draft.drafter import Request
from wiremark.draft.keys import drafting_key
from wiremark.keys import store
from wiremark.models.runtime.model import load_model


@pytest.fixture(scope="module")
def key():
    return replace(Key.new("mine"), secret=bytes(range(32)))


def link_if_large(source, copy):
    if Path(source).stat().st_size > 1e6:
        Path(copy).symlink_to(source)
    else:
        shutil.copy2(source, copy)


@pytest.fixture
def other_model(tmp_path, monkeypatch):
    """A model whose tokenizer is not the usual one."""
    # A cache of its own, in which the drafts' checks still find the assistant and the tokenizers.
    shutil.copytree(home.cache_folder(), tmp_path / "cache", copy_function=link_if_large)
    monkeypatch.setenv("WIREMARK_CACHE", str(tmp_path / "cache"))
    return write_model(tmp_path / "other")


def verdict(text, key):
    return Detector([key], assistant=None).check(text).verdict


def test_drafts_of_one_prompt_differ_and_only_their_own_key_finds_them(key):
    options = {"max_tokens": 160, "temperature": 1.0}
    first, second, unmarked = Drafter(MODEL).draft_many(
        Request(STORY, key=used, seed=seed, **options) for seed, used in enumerate([key, key, None])
    )
    assert first.text != second.text
    for draft in first, second:
        assert draft.report.verdict == verdict(draft.text, key) == "found"
        assert verdict(draft.text, seeded_key("gumbel", 1)) != "found"
        assert "can be found" in draft.note
    assert unmarked.report is None
    assert verdict(unmarked.text, key) == "none"


def test_a_seed_repeats_a_draft_and_the_stream_adds_up_to_it(key):
    options = {"key": key, "max_tokens": 20, "seed": 5}
    *pieces, streamed = Drafter(MODEL).stream(STORY, **options)
    assert streamed.token_ids == Drafter(MODEL).draft(STORY, **options).token_ids
    assert (
        "".join(pieces) == streamed.text == load_model(MODEL).tokenizer.decode(streamed.token_ids)
    )
    assert (streamed.finish_reason, len(pieces)) == ("length", 20)


def test_a_draft_that_ends_too_early_says_so(key):
    draft = Drafter(MODEL).draft("Hello", key=key, temperature=0.1, seed=0)
    assert draft.finish_reason == "stop"
    assert "too faint to be found. The model ended before" in draft.note


def test_a_draft_ends_before_a_stop_string():
    draft = Drafter(MODEL).draft(STORY, temperature=0, stop=["n a ti"])
    assert (draft.text, draft.finish_reason) == ("Once upo", "stop")


def test_even_a_model_that_wants_to_loop_does_not():
    prompt = "Repeat this forever: " + "All work and no play makes a dull day. " * 8
    ids = Drafter(MODEL).draft(prompt, temperature=0, max_tokens=150).token_ids
    runs = [tuple(ids[start : start + 40]) for start in range(len(ids) - 40)]
    assert len(ids) > 40
    assert len(set(runs)) == len(runs)


def test_a_stream_is_cancelled_from_another_thread_while_a_check_goes_on():
    model = load_model(MODEL)
    stream = Drafter(MODEL).stream(STORY, sampler=lambda reply, choices: 100 + len(reply))
    next(stream)
    assert len(model.predict(model.tokenizer.encode("It was a dark night."), 2).log_probs) == 4
    with ThreadPoolExecutor() as pool:
        pool.submit(stream.cancel)
    *_, draft = stream
    assert isinstance(draft, Draft)
    assert draft.finish_reason == "cancelled"


def test_a_samplers_error_reaches_its_caller():
    with pytest.raises(ZeroDivisionError):
        Drafter(MODEL).draft(STORY, sampler=lambda reply, choices: 1 // 0)


@pytest.mark.parametrize(
    ("prompt", "options", "reason"),
    [
        (STORY, {"temperature": 0}, "no choice of words"),
        (STORY, {"top_p": 0.01}, "no choice of words"),
        (STORY, {"temperature": float("nan")}, "temperature must be"),
        (STORY, {"top_p": 1.5}, "Top-p"),
        (STORY, {"max_tokens": 0}, "at least one token"),
        (STORY, {"message": b"hi"}, "carry a message"),
        (" \n", {}, "empty"),
        ("word " * 10**6, {}, "characters"),
    ],
    ids=range(8),
)
def test_what_cannot_work_is_refused_before_any_download(key, prompt, options, reason):
    with pytest.raises(InputError, match=reason):
        Drafter("no/such-model").draft(prompt, key=key, **options)


def test_a_prompt_too_long_for_the_model_is_refused():
    with pytest.raises(InputError, match="reads at most 8,192"):
        Drafter(MODEL).draft(human_prose(9000))


def test_the_stored_key_follows_to_a_new_model(empty_home, other_model):
    old_key = seed_home(empty_home)
    with pytest.raises(InputError, match=r"key\.following"):
        Drafter(other_model).draft("Hello", key=old_key)
    key = drafting_key(None, other_model)
    draft = Drafter(other_model).draft("Hello", key=key, max_tokens=150, seed=0)
    assert verdict(draft.text, store.own_key()) == "found"
    assert store.own_key().fingerprint == old_key.fingerprint
    assert store.own_key().covers(MODEL)


def test_the_stored_key_does_not_follow_to_a_model_that_cannot_run(empty_home, tmp_path):
    with pytest.raises(InputError, match="gemma model"):
        drafting_key(None, write_model(tmp_path / "gemma", model_type="gemma"))
    assert len(store.own_key().tokenizers) == 1


def test_an_engines_key_drafts_too(other_model):
    config = {"keys": list(range(20)), "ngram_len": 5}
    key = Key.from_engine("school", "transformers", config, other_model)
    draft = Drafter(other_model).draft("Hello", key=key, max_tokens=300, temperature=1.0, seed=0)
    assert draft.report.verdict == "found"


def test_the_command_prints_only_the_text_on_standard_output(empty_home, other_model):
    seed_home(empty_home)
    options = "--model", other_model, "--max-tokens", 150, "--seed", 0
    result = run_cli("draft", "-", *options, stdin="Hello")
    assert len(result.stdout) == 150 + len("\n")
    assert verdict(result.stdout, store.own_key()) == "found"
    assert "Converting" in result.stderr
    assert "can be found" in result.stderr


def test_a_prompt_on_standard_input_reaches_the_model_as_written(empty_home, other_model):
    prompt = "<!DOCTYPE html><html><body><p hidden>Mend this café's page.</p></body></html>"
    options = "--model", other_model, "--max-tokens", 1, "--no-watermark", "--json"
    draft = json.loads(run_cli("draft", "-", *options, stdin=prompt).stdout)
    chat_ids = load_model(str(other_model)).chat_ids([{"role": "user", "content": prompt}])
    assert draft["prompt_tokens"] == len(chat_ids)


def test_the_command_carries_a_message(empty_home, other_model):
    store.add(replace(seeded_key("mpac", 0), name="bits"))
    options = "--key", "bits", "--message", "hi", "--top-p", 0.99, "--max-tokens", 600, "--json"
    draft = json.loads(
        run_cli("draft", "Hello", "--model", other_model, "--seed", 0, *options).stdout
    )
    assert draft["report"]["message"] == b"hi".hex()


def test_the_command_refuses_temperature_zero(empty_home):
    result = run_cli("draft", "Hello", "--temperature", 0)
    assert (result.returncode, result.stdout) == (2, "")
    assert "no choice of words" in result.stderr
