"""A decoder as an ONNX graph with 8-bit weights, in each precision of activations.

Inputs: `ids` [rows, new]; `last` [rows], each row's last position after the step; `total`, the
longest row's length; `keep`, the new positions whose logits are wanted; and `past.N`
[rows, heads, capacity, head size], a layer's keys and then its values.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from wiremark.errors import InputError
from wiremark.models.architecture import Architecture
from wiremark.models.weights import Checkpoint, Stored, quantise

PRECISIONS = ("float32", "float16")
_BLOCKS = (32, 16)
_CONTRIB = "com.microsoft"


class Graph:
    """Built a layer at a time, so that only one layer's weights are ever in memory."""

    def __init__(
        self, shape: Architecture, checkpoint: Checkpoint, store: Callable[[NDArray[Any]], Stored]
    ) -> None:
        self._shape, self._checkpoint, self._store = shape, checkpoint, store
        self._nodes: list[NodeProto] = []
        self._tensors: dict[str, list[TensorProto]] = {name: [] for name in PRECISIONS}
        angles = np.outer(np.arange(shape.context), shape.rope.frequencies(shape.head_dim))
        self._turns = self._floats(np.cos(angles)), self._floats(np.sin(angles))
        self._embedding = self._quantised(checkpoint["model.embed_tokens.weight"])
        self._residual = self._embed()
        self._update: str | None = None

    def add_layer(self, number: int) -> None:
        layer = f"model.layers.{number}"
        normed = self._add_and_norm(f"{layer}.input_layernorm")
        self._update = self._attend(normed, f"{layer}.self_attn", 2 * number)
        normed = self._add_and_norm(f"{layer}.post_attention_layernorm")
        gate = self._node("QuickGelu", self._project(normed, f"{layer}.mlp.gate_proj"), alpha=1.0)
        gated = self._standard("Mul", gate, self._project(normed, f"{layer}.mlp.up_proj"))
        self._update = self._project(gated, f"{layer}.mlp.down_proj")

    def finish(self) -> dict[str, ModelProto]:
        """The whole model in each precision."""
        kept = self._standard("Gather", self._add_and_norm("model.norm"), "keep", axis=1)
        tied = self._shape.tie_word_embeddings
        head = self._embedding if tied else self._quantised(self._checkpoint["lm_head.weight"])
        self._multiply(kept, *head)
        self._nodes[-1].output[0] = "logits"
        return {precision: self._model(precision) for precision in PRECISIONS}

    def _model(self, precision: str) -> ModelProto:
        shape, value = self._shape, helper.make_tensor_value_info
        real = helper.np_dtype_to_tensor_dtype(np.dtype(precision))
        cache = ["rows", shape.num_key_value_heads, "capacity", shape.head_dim]
        slots = range(2 * shape.num_hidden_layers)
        inputs = [
            value("ids", TensorProto.INT64, ["rows", "new"]),
            value("last", TensorProto.INT32, ["rows"]),
            value("total", TensorProto.INT32, []),
            value("keep", TensorProto.INT64, ["kept"]),
            *(value(f"past.{slot}", real, cache) for slot in slots),
        ]
        outputs = [
            value("logits", real, ["rows", "kept", shape.vocab_size]),
            *(value(f"present.{slot}", real, None) for slot in slots),
        ]
        graph = helper.make_graph(self._nodes, "decoder", inputs, outputs, self._tensors[precision])
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _embed(self) -> str:
        codes, scales = self._embedding
        rows, blocks, block = codes.shape
        table = self._shared(replace(codes, shape=(rows, blocks * block)))
        layout = {"bits": 8, "block_size": block, "gather_axis": 0, "quantize_axis": 1}
        return self._node("GatherBlockQuantized", table, "ids", scales, **layout)

    def _attend(self, normed: str, name: str, slot: int) -> str:
        shape = self._shape
        query, key, value = (f"{name}.{part}_proj" for part in "qkv")
        if f"{name}.q_norm.weight" in self._checkpoint:
            parts = [
                self._norm_heads(self._project(normed, query), f"{name}.q_norm"),
                self._norm_heads(self._project(normed, key), f"{name}.k_norm"),
                self._project(normed, value),
            ]
        else:
            parts = [self._project(normed, query, key, value), "", ""]
        attended = self._node(
            "GroupQueryAttention",
            *(*parts, f"past.{slot}", f"past.{slot + 1}", "last", "total", *self._turns),
            more=[f"present.{slot}", f"present.{slot + 1}"],
            num_heads=shape.num_attention_heads,
            kv_num_heads=shape.num_key_value_heads,
            do_rotary=1,
        )
        return self._project(attended, f"{name}.o_proj")

    def _norm_heads(self, heads: str, name: str) -> str:
        apart = self._standard("Reshape", heads, self._integers(0, 0, -1, self._shape.head_dim))
        return self._standard("Reshape", self._norm(apart, name), self._integers(0, 0, -1))

    def _norm(self, source: str, name: str) -> str:
        weight = self._floats(self._checkpoint[f"{name}.weight"])
        epsilon = self._shape.rms_norm_eps
        return self._standard("SimplifiedLayerNormalization", source, weight, epsilon=epsilon)

    def _add_and_norm(self, name: str) -> str:
        """Adds the latest update to the residual stream, and gives the stream normalised."""
        if self._update is None:
            return self._norm(self._residual, name)
        inputs = self._residual, self._update, self._floats(self._checkpoint[f"{name}.weight"])
        self._residual = f"{name}.residual"
        return self._node(
            "SkipSimplifiedLayerNormalization",
            *inputs,
            more=["", "", self._residual],
            epsilon=self._shape.rms_norm_eps,
        )

    def _project(self, source: str, *names: str) -> str:
        """One multiplication by the named matrices, stacked."""

        def stacked(part: str) -> NDArray[Any]:
            return np.concatenate([self._checkpoint[f"{name}.{part}"] for name in names])

        product = self._multiply(source, *self._quantised(stacked("weight")))
        if f"{names[0]}.bias" not in self._checkpoint:
            return product
        return self._standard("Add", product, self._floats(stacked("bias")))

    def _multiply(self, source: str, codes: Stored, scales: str) -> str:
        rows, blocks, block = codes.shape
        # Level 4 multiplies in 8 bits. Without it, every step would first widen all the weights.
        layout = {"N": rows, "K": blocks * block, "bits": 8, "block_size": block}
        inputs = source, self._shared(codes), scales
        return self._node("MatMulNBits", *inputs, accuracy_level=4, **layout)

    def _quantised(self, matrix: NDArray[Any]) -> tuple[Stored, str]:
        block = next((size for size in _BLOCKS if matrix.shape[1] % size == 0), None)
        if block is None:
            raise InputError(f"The model's widths are not multiples of {_BLOCKS[-1]}. Use another.")
        codes, scales = quantise(matrix, block)
        return self._store(codes), self._floats(scales)

    def _floats(self, tensor: NDArray[Any]) -> str:
        return self._constant(lambda name, kind: self._store(tensor.astype(kind)).initializer(name))

    def _shared(self, stored: Stored) -> str:
        return self._constant(lambda name, _: stored.initializer(name))

    def _integers(self, *values: int) -> str:
        tensor = np.array(values, np.int64)
        return self._constant(lambda name, _: numpy_helper.from_array(tensor, name))

    def _constant(self, make: Callable[[str, str], TensorProto]) -> str:
        name = f"constant.{len(self._tensors[PRECISIONS[0]])}"
        for precision, tensors in self._tensors.items():
            tensors.append(make(name, precision))
        return name

    def _standard(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self._node(kind, *inputs, domain="", **attributes)

    def _node(
        self,
        kind: str,
        *inputs: str,
        more: Sequence[str] = (),
        domain: str = _CONTRIB,
        **attributes: Any,
    ) -> str:
        """Adds a node and names its first output. `more` names the others."""
        name = f"{kind}.{len(self._nodes)}"
        node = helper.make_node(kind, inputs, [name, *more], name, domain=domain, **attributes)
        self._nodes.append(node)
        return name
