"""`wiremark scan` beside the tokenizer alone, and its memory, from 10 MB to 1 GB.

    python -m tests.benchmarks.scan

Rows are 400 words of human prose. The tokenizer is given the texts ready in memory, on all cores.
Run it under each version of the tokenizers library, which differ some forty times in speed.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import orjson
import psutil
import tokenizers

from tests.support import MODEL, human_prose
from wiremark.keys import store
from wiremark.models import hub

MEGABYTES = [10, 100, 1000] if tokenizers.__version__ >= "1" else [10, 40]


def tokenizer_speed(texts):
    """Tokens a second, and tokens in all."""
    tokenizer = tokenizers.Tokenizer.from_file(str(hub.fetch(MODEL, "tokenizer.json")))
    compiled = hasattr(tokenizer, "compile")
    encode = tokenizer.compile().encode_batch if compiled else tokenizer.encode_batch_fast
    encode(texts[:200])
    started = time.perf_counter()
    tokens = sum(map(len, encode(texts)))
    return tokens / (time.perf_counter() - started), tokens


def scanned(corpus, *options):
    """Seconds, and the most megabytes that all its processes held."""
    out = corpus.with_name(f"{time.time_ns()}.jsonl")
    command = [sys.executable, "-m", "wiremark", "scan", corpus, "--out", out, *options]
    started, most = time.perf_counter(), 0
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children()]
            most = max(most, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - started, most / 1e6


def main(folder):
    os.environ |= {
        "WIREMARK_HOME": folder,
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    }
    rng, key = random.Random(0), store.own_key()
    texts = [human_prose(400, rng.randrange(20_000)) for _ in range(4000)]
    block = b"".join(orjson.dumps({"text": text}) + b"\n" for text in texts)
    alone, tokens = tokenizer_speed(texts)
    print(f"tokenizers {tokenizers.__version__} alone: {alone / 1e6:.1f}M tokens/s")
    corpus = Path(folder, "corpus.jsonl")
    for megabytes in MEGABYTES:
        with corpus.open("wb") as file:
            file.writelines([block] * (blocks := round(megabytes * 1e6 / len(block))))
        seconds, memory = scanned(corpus, "--key", key.name)
        speed = blocks * tokens / seconds
        print(
            f"{corpus.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, {speed / 1e6:.1f}M tokens/s, "
            f"{speed / alone:.0%} of the tokenizer, {memory:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
