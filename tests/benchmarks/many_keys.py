"""A running daemon with ten of the user's keys and the well-known ones: time and memory.

    python -m tests.benchmarks.many_keys

Where a well-known tokenizer cannot be downloaded, one of the same size stands in for it.
"""

import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from tests.server.daemons import Daemon
from tests.support import MODEL, human_prose, run_cli
from wiremark import Key
from wiremark.engines import fresh_fields
from wiremark.home import cache_folder
from wiremark.keys import store, well_known
from wiremark.models import hub, library

GPT2 = well_known.FAMILIES["gpt2"][0]
WORDS = 500
RUNS = 15


def stand_in(size, every_split):
    """GPT-2's tokenizer, cut or grown to `size` tokens. Llama and Mistral merge every split."""
    definition = json.loads(hub.fetch(GPT2, "tokenizer.json").read_bytes())
    model, rng = definition["model"], random.Random(0)
    tokens = sorted(model["vocab"], key=model["vocab"].get)[:-1][:size]
    vocab = {token: number for number, token in enumerate(tokens)}
    merges = [merge.split() for merge in model["merges"][: size - 256]]
    while len(vocab) < size:
        pair = [rng.choice(tokens[:12000]), rng.choice(tokens[:1500])]
        if "".join(pair) not in vocab:
            vocab["".join(pair)] = len(vocab)
            merges.append(pair)
    if every_split:
        splits = ([token[:cut], token[cut:]] for token in vocab for cut in range(1, len(token)))
        merges = [pair for pair in splits if pair[0] in vocab and pair[1] in vocab]
    model |= {"vocab": vocab, "merges": merges}
    return json.dumps(definition | {"added_tokens": []}, indent=2, ensure_ascii=False)


def full_cache(folder):
    """A hub cache that has what this computer's has, and every well-known tokenizer."""
    well_known.fetch_tokenizers()
    folder.mkdir()
    for family, (model, size) in well_known.FAMILIES.items():
        entry = folder / f"models--{model.replace('/', '--')}"
        if hub.local_file(model, "tokenizer.json"):
            entry.symlink_to(Path(HF_HUB_CACHE, entry.name))
            continue
        print(f"A stand-in for the tokenizer of {model}")
        for name, content in {
            "refs/main": "0" * 40,
            f"snapshots/{'0' * 40}/tokenizer.json": stand_in(size, family != "qwen"),
        }.items():
            (entry / name).parent.mkdir(parents=True)
            (entry / name).write_text(content, "utf-8")
    return str(folder)


def add_ten_keys():
    for scheme in ("gumbel", "kgw", "unigram", "synthid"):
        store.add(Key.new(scheme, scheme))
    for engine, scheme, device in (
        ("vllm", "dual_key_gumbel", "cuda"),
        ("sglang", "synthid", "cuda"),
        ("tensorrt-llm", "gumbel", "cuda"),
        ("transformers", "lefthash", "cuda"),
        ("transformers", "selfhash", "cpu"),
        ("transformers", "synthid", "cuda"),
    ):
        fields = fresh_fields(engine, scheme)
        store.add(Key.from_engine(f"{engine} {scheme}", engine, fields, MODEL, None, device))


def measure(label, daemon, quick):
    # The daemon warms up in the background.
    while daemon.process.cpu_percent(1.5) > 5:
        pass
    times, assisted = [], 0
    for run in range(RUNS + 1):
        request = {"text": human_prose(WORDS, start=run * WORDS), "quick": quick}
        began = time.perf_counter()
        report = daemon.get("/v1/check", request)
        times.append(1000 * (time.perf_counter() - began))
        assisted += bool(report["assistant"])
    assert not report["not_checked"]
    print(
        f"{label}: median {statistics.median(times):.0f} ms, first {times[0]:.0f} ms, "
        f"worst of the rest {max(times[1:]):.0f} ms, model run for {assisted} of {len(times)}, "
        f"{daemon.process.memory_info().rss / 1e6:.0f} MB resident"
    )


def command_line(label, *options):
    began = time.perf_counter()
    run_cli("check", "-", "--keys-only", *options, stdin=human_prose(WORDS), check=True)
    print(f"wiremark check --keys-only, {label}: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    library.install(MODEL)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        Path(scratch, "models").symlink_to(cache_folder("models"))
        os.environ["HF_HUB_CACHE"] = full_cache(Path(scratch, "hub"))
        os.environ["WIREMARK_HOME"], os.environ["WIREMARK_CACHE"] = str(home), scratch
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        add_ten_keys()
        command_line("packing the tokenizers")
        command_line("all keys")
        command_line("one key", "--key", "gumbel")
        with Daemon(home, "--port", 0, "--idle-seconds", 1) as daemon:
            measure("keys alone, the assistant released", daemon, quick=True)
        with Daemon(home, "--port", 0) as daemon:
            measure("full check, the assistant loaded", daemon, quick=False)
