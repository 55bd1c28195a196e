"""Keys that an engine accepts, but under which its randomness is far from ideal."""

from tests.support import MODEL
from wiremark import Key

HUNDREDS = list(range(100, 3001, 100))
COUNTING = list(range(1, 31))

# name: (engine, fields)
POOR_KEYS = {
    "hashed layers 100, 200...": ("synthid-text", {"keys": HUNDREDS}),
    "hashed layers 1, 2...": ("sglang", {"keys": COUNTING, "ngram_len": 3}),
    "hashed layers 2^58 apart": ("sglang", {"keys": [number << 58 for number in COUNTING]}),
    "table layers 100, 200...": ("transformers", {"keys": HUNDREDS}),
    "table of 1,024": ("transformers", {"keys": COUNTING, "sampling_table_size": 1024}),
    "table of 1,025": ("transformers", {"keys": HUNDREDS, "sampling_table_size": 1025}),
    "table of 1,024, short context": (
        "transformers",
        {"keys": HUNDREDS, "sampling_table_size": 1024, "ngram_len": 3},
    ),
    "two equal keys, fused": (
        "textseal-repo",
        {"watermark_type": "textseal2", "secret_key": 7, "secret_key_b": 7, "ngram": 3},
    ),
    "two equal keys, either": (
        "textseal-repo",
        {"watermark_type": "textseal", "secret_key": 7, "secret_key_b": 7, "ngram": 3},
    ),
    "two keys 1 apart": (
        "textseal-repo",
        {"watermark_type": "textseal2", "secret_key": 0, "secret_key_b": 1, "ngram": 2},
    ),
    "64 strided layers": ("textseal-repo", {"watermark_type": "synthid", "depth": 64, "ngram": 2}),
    "one block": (
        "textseal-repo",
        {"watermark_type": "textgrain", "ngram": 2, "textgrain_blocks": 1, "textgrain_columns": 1},
    ),
    "vllm 0": ("vllm", {"key": 0, "algorithm": "dual_key_gumbel"}),
    "sglang 0 twice": ("sglang", {"key": "0", "key_b": "0"}),
    "tensorrt 0": ("tensorrt-llm", {"key": 0}),
    "left hash 0": ("transformers", {"hashing_key": 0}),
    "added, 2^28": ("lm-watermarking", {"seeding_scheme": f"ff-additive_prf-4-False-{2**28}"}),
    "added, 1": ("lm-watermarking", {"seeding_scheme": "ff-additive_prf-2-False-1"}),
    "rolling 0": ("three_bricks", {"method": "openai", "hash_key": 0}),
    "rolling 1": ("three_bricks", {"method": "openai", "hash_key": 1}),
    "product of 64": ("markllm", {"algorithm_name": "EXP", "prefix_length": 64}),
}


def poor_key(name, vocab_size=49152):
    return Key.from_engine("school", *POOR_KEYS[name], MODEL, vocab_size, "cpu")
