"""An encoder's layers as an ONNX graph, with its adapters merged, in float32 or in int8.

Each piece is rounded on a scale of its own, so its result does not depend on the other texts of a
batch. A few channels hold values a hundred times the others, which would set that scale, so those
stay in float32 (Dettmers et al. 2022).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from corefkit.encoder.published import ADAPTER_SCALE, Published

Arrays = Mapping[str, np.ndarray]

_OUTLIERS = 8
_GELU_DIP, _GELU_ZERO = 0.17, 24
"""GELU never falls further below zero than its dip, so few of a byte's values need be negative."""
_RUNTIME = "com.microsoft"
"""The operators that ONNX Runtime adds to the standard ones."""


class Graph:
    """It takes `embedded`, of shape (windows, pieces, width).

    It gives the last layer's states, and then the queries and the keys of each of the top
    `attended` layers, lowest first. Without `sizes`, it is in float32. They are the mean
    sizes of the values that such a graph has in `linear_inputs`, channel by channel.
    """

    def __init__(
        self,
        encoder: Published,
        adapters: Arrays,
        attended: int,
        sizes: Arrays | None = None,
    ) -> None:
        self._encoder, self._adapters, self._sizes = encoder, adapters, sizes
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [_floats("embedded")], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
            ir_version=8,
        )
        self.linear_inputs: dict[str, str] = {}
        # Only attention knows of windows. To all else, a batch is one table with a row a piece.
        self._by_window = self._add("Shape", "embedded")
        states = self._norm("embeddings.LayerNorm", self._add("Flatten", "embedded", axis=2))
        heard = []
        for layer in range(encoder.layers):
            states, queries, keys = self._layer(f"encoder.layer.{layer}", states)
            heard += [queries, keys]
        self.outputs = [states, *heard[max(len(heard) - 2 * attended, 0) :]]

    def serialised(self, outputs: list[str]) -> bytes:
        self._model.graph.output.extend(map(_floats, outputs))
        return self._model.SerializeToString()

    def _layer(self, name: str, states: str) -> tuple[str, str, str]:
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        queries, keys, values = self._from_states(states, *parts)
        mixed = self._add(
            "MultiHeadAttention",
            *(self._add("Reshape", one, self._by_window) for one in (queries, keys, values)),
            num_heads=self._encoder.config["num_attention_heads"],
            domain=_RUNTIME,
        )
        mixed = self._add("Flatten", mixed, axis=2)
        states = self._to_states(f"{name}.attention.output", mixed, states, is_signed=True)
        [wide] = self._from_states(states, f"{name}.intermediate.dense")
        wide = self._add("Gelu", wide, domain=_RUNTIME)
        return self._to_states(f"{name}.output", wide, states, is_signed=False), queries, keys

    def _norm(self, name: str, values: str) -> str:
        epsilon = self._encoder.config.get("layer_norm_eps", 1e-12)
        weights = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._add("LayerNormalization", values, *weights, epsilon=epsilon)

    def _from_states(self, states: str, *names: str) -> list[str]:
        """The outputs of some linear layers that take the states, which have the outliers."""
        self.linear_inputs[names[0]] = states
        layers = [(self._merged(name), self._weight(f"{name}.bias")) for name in names]
        if self._sizes is None:
            return [self._add("Gemm", states, *layer) for layer in layers]
        outliers = np.sort(np.argsort(self._sizes[names[0]])[-_OUTLIERS:])
        is_usual = np.ones(len(self._sizes[names[0]]), np.float32)
        is_usual[outliers] = 0
        rounded = self._rounded(self._add("Mul", states, is_usual), is_signed=True)
        # A column of ones beside the outliers lets one product add the bias too.
        exact = self._add("Gather", states, outliers, axis=1)
        exact = self._add("Pad", exact, np.array([0, 0, 0, 1]), np.float32(1))
        outputs = []
        for weights, bias in layers:
            rough = self._product(rounded, weights * is_usual[:, None])
            outputs.append(self._add("Gemm", exact, np.vstack([weights[outliers], bias]), rough))
        return outputs

    def _to_states(self, name: str, values: str, states: str, is_signed: bool) -> str:
        """The next states: a linear layer's output is added to them, and they are normalised."""
        weights = self._merged(f"{name}.dense")
        if self._sizes is None:
            change = self._add("MatMul", values, weights)
        else:
            change = self._product(self._rounded(values, is_signed), weights)
        change = self._add("Add", change, self._weight(f"{name}.dense.bias"))
        return self._norm(f"{name}.LayerNorm", self._add("Add", states, change))

    def _rounded(self, values: str, is_signed: bool) -> tuple[str, str, np.uint8]:
        """The values as bytes, each row's step, and the byte that stands for zero."""
        zero, least = (128, 1e-6) if is_signed else (_GELU_ZERO, _GELU_DIP / _GELU_ZERO)
        largest = self._add(
            "ReduceMax", self._add("Abs", values) if is_signed else values, axes=[1]
        )
        steps = self._add("Div", largest, np.float32(255 - zero))
        steps = self._add("Max", steps, np.float32(least))
        flat = self._add("Reshape", steps, np.array([-1]))
        zeros = self._add("Expand", np.uint8(zero), self._add("Shape", flat))
        return self._add("QuantizeLinear", values, flat, zeros, axis=0), steps, np.uint8(zero)

    def _product(self, rounded: tuple[str, str, np.uint8], weights: np.ndarray) -> str:
        (values, row_steps, zero), (whole, column_steps) = rounded, _int8(weights)
        inputs = values, whole, row_steps, column_steps, zero
        return self._add("MatMulIntegerToFloat", *inputs, domain=_RUNTIME)

    def _merged(self, name: str) -> np.ndarray:
        """A linear layer's weights, of shape (inputs, outputs)."""
        weights = self._weight(f"{name}.weight")
        if f"{name}.up.weight" in self._adapters:
            up, down = (self._adapters[f"{name}.{side}.weight"] for side in ("up", "down"))
            weights += ADAPTER_SCALE * up.astype(np.float32) @ down.astype(np.float32)
        return weights.T

    def _weight(self, name: str) -> np.ndarray:
        return self._encoder.weight(name).astype(np.float32)

    def _add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and name its output. An input is another's output, or a constant."""
        graph, names = self._model.graph, []
        for one in inputs:
            names.append(one if isinstance(one, str) else f"constant {len(graph.initializer)}")
            if not isinstance(one, str):
                graph.initializer.append(numpy_helper.from_array(np.asarray(one), names[-1]))
        output = f"{operator} {len(graph.node)}"
        graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output


def _int8(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and each column's step.

    A processor without VNNI adds each two neighbouring products in 16 bits. So that this never
    overflows, the sum of two neighbouring weights must fit into a byte too.
    """
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    steps = np.maximum(abs(weights).max(axis=0), abs(pairs).max(axis=0)).clip(1e-8) / 127
    return (weights / steps).round().astype(np.int8), steps


def _floats(name: str) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
