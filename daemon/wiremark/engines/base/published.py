"""The default and example keys that engines publish."""

from typing import Any

MILLIONTH_PRIME = 15485863
PUBLISHED = {0, 42, 35317, 123456789, MILLIONTH_PRIME, 0x0123456789ABCDEF}
DEMO_KEYS = (
    *(654, 400, 836, 123, 340, 443, 597, 160, 57, 29, 590, 639, 13, 715, 468),
    *(990, 966, 226, 324, 585, 118, 504, 421, 521, 129, 669, 732, 225, 90, 960),
)

# name: (engine, fields)
Examples = dict[str, tuple[str, dict[str, Any]]]

_SGLANG = {"key": "0123456789abcdef"}
OF_SERVERS: Examples = {
    "vllm-example": ("vllm", {"key": 42}),
    "vllm-dual-example": ("vllm", {"key": 42, "algorithm": "dual_key_gumbel"}),
    "sglang-example": ("sglang", _SGLANG),
    "sglang-dual-example": ("sglang", {**_SGLANG, "key_b": "fedcba9876543210"}),
    "sglang-synthid-example": ("sglang", {"keys": DEMO_KEYS[:4]}),
    "tensorrt-llm-example": ("tensorrt-llm", {"key": 123456789}),
    "synthid-hash-demo": ("synthid-text", {"keys": DEMO_KEYS}),
    "synthid-table-demo": ("transformers", {"keys": DEMO_KEYS}),
    "transformers-synthid-example": ("transformers", {"keys": DEMO_KEYS[:9]}),
    "transformers-default": ("transformers", {}),
    "tgi-default": ("text-generation-inference", {}),
}
OF_RESEARCH: Examples = {
    "lm-watermarking-default": ("lm-watermarking", {}),
    "markllm-kgw-default": ("markllm", {"algorithm_name": "KGW", "f_scheme": "time"}),
    "markllm-exp-default": ("markllm", {"algorithm_name": "EXP"}),
    "three-bricks-default": ("three_bricks", {"method": "openai"}),
    "textseal-default": ("textseal", {}),
    # Its first key alone, which also reads TextSeal2.
    "textseal-hires-example": ("textseal-repo", {"prf": "hires", "ngram": 3}),
}
