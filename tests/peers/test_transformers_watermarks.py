"""Round trips with the real transformers, under keys drawn from a seeded generator."""

import json

import numpy as np
import pytest
import torch
import transformers

from tests.support import MODEL, STORY
from wiremark import Detector, Drafter, Key
from wiremark.draft.drafter import Request
from wiremark.engines import fresh_fields
from wiremark.engines.base.native import ScoredText

GPT2 = "distilbert/distilgpt2"
RNG = np.random.default_rng(2027)

# On a busy machine, torch's threads spend their time waiting for each other.
torch.set_num_threads(1)


def secret():
    return int(RNG.integers(2**62))


CONFIGS = [
    {"hashing_key": secret(), "greenlist_ratio": 0.37, "bias": 3.5, "context_width": 2},
    {"hashing_key": secret(), "seeding_scheme": "selfhash", "bias": 4.0, "context_width": 3},
    {"keys": [secret() for _ in range(20)], "ngram_len": 4, "sampling_table_seed": secret()},
]


def theirs(fields):
    return transformers.GenerationConfig(watermarking_config=fields).watermarking_config


@pytest.fixture(scope="module")
def gpt2():
    model = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
    return model, transformers.AutoTokenizer.from_pretrained(GPT2)


@pytest.mark.parametrize("fields", CONFIGS, ids=["lefthash", "selfhash", "synthid"])
def test_we_find_what_transformers_generates(gpt2, fields, tmp_path):
    model, tokenizer = gpt2
    settings = transformers.GenerationConfig(
        watermarking_config=fields, do_sample=True, min_new_tokens=90, max_new_tokens=90
    )
    settings.save_pretrained(tmp_path)
    prompt = tokenizer("The keeper of the lighthouse", return_tensors="pt")
    torch.manual_seed(0)
    reply = model.generate(**prompt, generation_config=settings)[0, prompt.input_ids.shape[1] :]
    text = tokenizer.decode(reply)

    def verdict(device):
        config = tmp_path / "generation_config.json"
        key = Key.from_engine("school", "transformers", config, GPT2, rng_device=device)
        return Detector([key], assistant=None).check(text).verdict

    assert (verdict("cpu"), verdict("cuda")) == ("found", "none")


def test_transformers_finds_what_we_draft():
    keys = [Key.from_engine("school", "transformers", fields, MODEL) for fields in CONFIGS]
    requests = [Request(STORY, key=key, max_tokens=100, temperature=1.0, seed=1) for key in keys]
    shape = transformers.AutoConfig.from_pretrained(MODEL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    for fields, draft in zip(CONFIGS, Drafter(MODEL).draft_many(requests), strict=True):
        ids = tokenizer(draft.text, add_special_tokens=False, return_tensors="pt").input_ids
        if "keys" in fields:
            # It ships no trained SynthID detector, so this is the z-score of its own g-values.
            bits = theirs(fields).construct_processor(shape.vocab_size, "cpu").compute_g_values(ids)
            z = (2 * bits.sum() - bits.numel()) / bits.numel() ** 0.5
        else:
            detector = transformers.WatermarkDetector(shape, "cpu", theirs(fields), True)
            z = detector(ids, return_dict=True).z_score[0]
        assert z > 5, fields


@pytest.mark.parametrize("scheme", ["synthid", "lefthash", "selfhash"])
def test_transformers_takes_an_exported_key_and_gives_the_same_values(scheme):
    key = Key.from_engine("school", "transformers", fresh_fields("transformers", scheme), GPT2)
    config = theirs(json.loads(key.engine_config.to_json()))
    processor, ids = config.construct_processor(50257, "cpu"), torch.randint(50257, (60,))
    ours = ScoredText(key.mark.prf, ids.numpy()).values().tolist()
    if scheme == "synthid":
        bits = processor.compute_g_values(ids[None])[0]
        assert ours == (bits << torch.arange(30)).sum(dim=1).tolist()
    else:
        own = scheme == "selfhash"
        places = range(config.context_width - own, len(ids))
        assert ours == [ids[i] in processor._get_greenlist_ids(ids[: i + own]) for i in places]
