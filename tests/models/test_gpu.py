"""These need a real GPU, and skip each provider that this computer lacks."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.keys.seeded import named_key
from tests.models.jobs import crowd, worst_divergence
from tests.models.tiny import SHAPES, divergence, write_model
from wiremark import Detector, Drafter, UnavailableError
from wiremark.models import library
from wiremark.models.runtime import placement
from wiremark.models.runtime.model import Model, load_model
from wiremark.models.runtime.providers import CUDA, WEBGPU

QWEN3 = {"model_type": "qwen3", "hidden_size": 1024, "intermediate_size": 3072}
QWEN3 |= {"num_attention_heads": 8, "num_key_value_heads": 4}


@pytest.fixture(params=[CUDA, WEBGPU], ids=lambda provider: provider.name)
def provider(request):
    try:
        request.param.require()
    except UnavailableError as reason:
        pytest.skip(f"{request.param.name}: {reason}")
    return request.param


@pytest.fixture(params=[*SHAPES.values(), QWEN3], ids=[*SHAPES, "qwen3"])
def models(request, provider, empty_cache, tmp_path, monkeypatch):
    """A few layers of a life-sized model, on the GPU and on the CPU."""
    shape = request.param | {"num_hidden_layers": 3}
    folder = write_model(tmp_path / "model", **shape)
    monkeypatch.setenv(placement.SETTING, "cpu")
    on_cpu = Model(library.install(folder))
    monkeypatch.setenv(placement.SETTING, provider.name)
    on_gpu = load_model(folder)
    assert on_gpu.network.provider is provider, on_gpu.passed_over
    return on_gpu, on_cpu


def test_a_gpu_reads_and_writes_as_the_cpu_does(models):
    on_gpu, on_cpu = models
    ids = np.random.default_rng(0).integers(0, 90, 600)
    expected = on_cpu.logits(ids)
    with ThreadPoolExecutor() as pool:
        readings = pool.map(on_gpu.logits, [ids] * 3)
        assert worst_divergence(on_gpu, crowd(), on_cpu) < 0.02
        assert max(divergence(expected, logits) for logits in readings) < 0.01


def test_a_mark_made_on_a_gpu_is_found_without_one(models):
    key = named_key("mine", tokenizer=models[0].name)
    draft = Drafter(models[0].name).draft("Hello", key=key, max_tokens=200, temperature=1.0)
    assert Detector([key], assistant=None).check(draft.text).verdict == "found"
