"""Text to verdict on one thread, beside the engines' own detectors.

    python -m tests.benchmarks.engine_speed VLLM_WHEEL

It needs the `peers` extra, and the file from `pip download --no-deps vllm==0.36.0`. Every run has
a key and a text that neither side has seen, and includes tokenising. Our time includes making the
key and the detector; the peers' does not.
"""

import importlib
import statistics
import sys
import time
import types
from unittest.mock import MagicMock

import numpy as np
import torch
import transformers

from tests.support import human_prose
from wiremark import Detector, Key

GPT2 = "distilbert/distilgpt2"
WORDS = 1500
RUNS = 7

tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2, model_max_length=10**6)
shape = transformers.AutoConfig.from_pretrained(GPT2)
rng = np.random.default_rng(0)


def encode(text):
    """By the tokenizer library directly, which is faster than through transformers."""
    return tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).ids


def vllm_watermarking(wheel):
    """vLLM's watermark module, without the engine around it."""
    for package in ("vllm", "vllm.config", "vllm.v1", "vllm.v1.watermarking"):
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [f"{wheel}/{package.replace('.', '/')}"]
    for module in ("vllm.config.utils", "vllm.logger", "vllm.v1.worker.gpu.sample.gumbel"):
        sys.modules[module] = MagicMock()
    return importlib.import_module("vllm.v1.watermarking.gumbel")


def green_list(**fields):
    fields["hashing_key"] = int(rng.integers(2**40))
    config = transformers.WatermarkingConfig(**fields)
    detector = transformers.WatermarkDetector(shape, "cpu", config)
    return (
        "transformers",
        fields,
        lambda text: detector(torch.tensor([encode(text)]), return_dict=True),
    )


def synthid():
    fields = {"keys": rng.choice(2**16, 30, replace=False).tolist(), "ngram_len": 5}
    config = transformers.SynthIDTextWatermarkingConfig(**fields)
    processor = config.construct_processor(shape.vocab_size, "cpu")

    def score(text):
        ids = torch.tensor([encode(text)])
        return processor.compute_g_values(ids), processor.compute_context_repetition_mask(ids)

    return "transformers", fields, score


def gumbel(kind, algorithm):
    fields = {"key": int(rng.integers(2**62)), "algorithm": algorithm}
    detector = kind(fields["key"])
    return "vllm", fields, lambda text: detector.detect(encode(text))


def check(engine, fields, text):
    key = Key.from_engine("school", engine, fields, GPT2, 50257, "cpu")
    return Detector([key], assistant=None).check(text)


def seconds(function, *arguments):
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def compare(label, make):
    ours, theirs = [], []
    for run in range(RUNS + 1):
        text = human_prose(WORDS, start=run * WORDS)
        engine, fields, peer = make()
        theirs.append(len(encode(text)) / seconds(peer, text))
        ours.append(len(encode(text)) / seconds(check, engine, fields, text))
    # The first run loads code and the tokenizer.
    our, their = statistics.median(ours[1:]), statistics.median(theirs[1:])
    print(f"{label:34} {our:12,.0f} {their:12,.0f} {our / their:7.1f}x", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    vllm = vllm_watermarking(sys.argv[1])
    print(f"{'tokens a second':34} {'wiremark':>12} {'peer':>12}")
    compare("transformers lefthash", green_list)
    compare(
        "transformers selfhash, width 4",
        lambda: green_list(seeding_scheme="selfhash", context_width=4),
    )
    compare("transformers SynthID, 30 keys", synthid)
    compare("vLLM gumbel", lambda: gumbel(vllm.GumbelWatermarkDetector, "gumbel"))
    compare(
        "vLLM dual_key_gumbel",
        lambda: gumbel(vllm.DualKeyGumbelWatermarkDetector, "dual_key_gumbel"),
    )
