"""Print what torch and transformers draw on a CUDA card, as kept in cuda.json.

It needs only those two: python tests/engines/record_cuda.py > tests/engines/cuda.json
"""

import hashlib
import json

import torch
import transformers

SIZES = (10, 300, 5000, 30083, 30084, 50257, 151936, 270337, 1_000_003)
# Under the first five, ties are shuffled in one of these permutations or another.
SEEDS = (4, 5, 10, 13, 16, 15485863 * 50256, 2**64 - 2)
MARKS = (
    (50257, {"seeding_scheme": "lefthash"}),
    (151936, {"seeding_scheme": "lefthash", "greenlist_ratio": 0.5, "hashing_key": 2**61 + 1}),
    (300_000, {"seeding_scheme": "lefthash", "hashing_key": 977}),
    (50257, {"seeding_scheme": "selfhash", "context_width": 4}),
    (128256, {"seeding_scheme": "selfhash", "context_width": 2, "hashing_key": 2**62 + 135}),
    (50257, {"keys": [654, 400, 836, 123, 340, 443, 597, 160, 57], "ngram_len": 5}),
    (
        151936,
        {
            "keys": [5, -6, 2**40],
            "ngram_len": 3,
            "sampling_table_seed": 2**62,
            "sampling_table_size": 1_500_001,
        },
    ),
)


def digest(draw):
    """Of the tensors drawn under each seed, one after another, as doubles."""
    whole = hashlib.sha256()
    for seed in SEEDS:
        generator = torch.Generator("cuda").manual_seed(seed)
        whole.update(draw(generator=generator, device="cuda").double().cpu().numpy().tobytes())
    return whole.hexdigest()[:16]


def tensors(size):
    return {
        "size": size,
        "randperm": digest(lambda **options: torch.randperm(size, **options)),
        "rand": digest(lambda **options: torch.rand(size, **options)),
        "randint": digest(lambda **options: torch.randint(0, 2, (size,), **options)),
    }


def generated(size, fields):
    """A reply by a model with random weights, and each token's value by transformers' own code."""
    shape = transformers.GPT2Config(vocab_size=size, n_embd=16, n_layer=1, n_head=1)
    model = transformers.GPT2LMHeadModel(shape).cuda().eval()
    if "keys" in fields:
        config = transformers.SynthIDTextWatermarkingConfig(**fields)
    else:
        config = transformers.WatermarkingConfig(**fields)
    prompt = torch.tensor([[1, 2, 3, 4, 5]], device="cuda")
    ids = model.generate(prompt, watermarking_config=config, do_sample=True, max_new_tokens=60)
    ids = ids[0, prompt.shape[1] :]
    processor = config.construct_processor(size, "cuda")
    if "keys" in fields:
        bits = processor.compute_g_values(ids[None])[0].tolist()
        values = [sum(bit << layer for layer, bit in enumerate(row)) for row in bits]
    else:
        own = fields["seeding_scheme"] == "selfhash"
        positions = range(config.context_width - own, len(ids))
        values = [int(ids[i] in processor._get_greenlist_ids(ids[: i + own])) for i in positions]
    return {"vocab_size": size, "config": fields, "token_ids": ids.tolist(), "values": values}


if __name__ == "__main__":
    torch.manual_seed(0)
    card = torch.cuda.get_device_properties()
    record = {
        "card": card.name,
        "device": f"cuda:{card.multi_processor_count}x{card.max_threads_per_multi_processor}",
        "torch": torch.__version__,
        "transformers": transformers.__version__,
        "seeds": SEEDS,
        "tensors": [tensors(size) for size in SIZES],
        "replies": [generated(size, fields) for size, fields in MARKS],
    }
    print(json.dumps(record))
