"""Long drafts for the benchmarks of shared keys, kept on disk because they are slow to write."""

import json
from pathlib import Path

MODEL_360M = "HuggingFaceTB/SmolLM2-360M-Instruct"

_STORIES = ["a lighthouse keeper", "a lost dog", "two rival bakers", "a night train", "a flood"]
_ESSAYS = [
    "whether schools should have uniforms",
    "why the Roman Empire fell",
    "how cities change when cars arrive",
    "what makes a good friend",
    "the value of learning a language",
]
_PROMPTS = [
    prompt
    for story, essay in zip(_STORIES, _ESSAYS, strict=True)
    for prompt in (f"Write a long story about {story}.", f"Write a long essay on {essay}.")
]


def prompt(number):
    """Stories have even numbers, and essays odd."""
    return _PROMPTS[number % len(_PROMPTS)]


def on_file(folder, name, make):
    """What `make` returns, as JSON, made only if `folder` does not hold it yet."""
    path = Path(folder, f"{name}.json")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(make()))
    return json.loads(path.read_text())
