"""Randomly initialised models, for whatever needs no sense in the text."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from scipy.special import log_softmax, ndtri

CONFIG = {
    "model_type": "llama",
    "vocab_size": 128,  # wider than the tokenizer, as in many real models
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 1024,
}
_FIELDS = "hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads"
# SmolLM2's.
SHAPES = {
    name: dict(zip(_FIELDS.split(), sizes, strict=True), vocab_size=49152)
    for name, sizes in {"360M": (960, 2560, 32, 15, 5), "1.7B": (2048, 8192, 24, 32, 32)}.items()
}
LETTERS = string.ascii_letters + string.digits + string.punctuation + "ĠĊ"


def write_tokenizer(folder):
    """One token for each ASCII character, and none that ends a reply."""
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    vocabulary = {letter: number for number, letter in enumerate(LETTERS)}
    definition = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    }
    (folder / "tokenizer.json").write_text(json.dumps(definition))


def random_weights(config, seed=0):
    rng = np.random.default_rng(seed)
    width, inner = config["hidden_size"], config["intermediate_size"]
    shared = width * config["num_key_value_heads"] // config["num_attention_heads"]

    def matrix(rows, columns, gain=1.0):
        levels = (ndtri(np.linspace(0.002, 0.998, 256)) * gain / columns**0.5).astype("f2")
        return levels[rng.integers(0, 256, (rows, columns), np.uint8)]

    def norm(size=width):
        return rng.uniform(0.5, 1.5, size).astype("f2")

    weights = {
        "model.embed_tokens": matrix(config["vocab_size"], width, width**0.5),
        "model.norm": norm(),
        "lm_head": matrix(config["vocab_size"], width, 2),
    }
    for number in range(config["num_hidden_layers"]):
        layer = {
            "input_layernorm": norm(),
            "self_attn.q_proj": matrix(width, width, 2),
            "self_attn.k_proj": matrix(shared, width),
            "self_attn.v_proj": matrix(shared, width),
            "self_attn.o_proj": matrix(width, width),
            "post_attention_layernorm": norm(),
            "mlp.gate_proj": matrix(inner, width),
            "mlp.up_proj": matrix(inner, width),
            "mlp.down_proj": matrix(width, inner),
        }
        if config["model_type"] == "qwen3":
            size = width // config["num_attention_heads"]
            layer |= {"self_attn.q_norm": norm(size), "self_attn.k_norm": norm(size)}
        weights |= {f"model.layers.{number}.{name}": tensor for name, tensor in layer.items()}
    return {f"{name}.weight": tensor for name, tensor in weights.items()}


def write_model(folder, seed=0, **changes):
    config = CONFIG | changes
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    write_tokenizer(folder)
    save_file(random_weights(config, seed), folder / "model.safetensors")
    return str(folder)


def divergence(reference, logits):
    """The mean KL divergence, in nats, of each row of `logits` from that of `reference`."""
    expected, found = log_softmax(reference, axis=-1), log_softmax(logits, axis=-1)
    return float((np.exp(expected) * (expected - found)).sum(axis=-1).mean())
