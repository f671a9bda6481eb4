"""Turns the encoder's published weights into small files that ONNX Runtime runs without torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors import safe_open

LAYERS, HEADS, WIDTH = 12, 12, 384
MICROSOFT = "com.microsoft"
# How many tokens' vectors are converted at once, so that little memory is needed.
STEP = 10_000


def convert(weights: Path, graph: Path, tokens: Path) -> None:
    """Write the network as an ONNX graph, and its tokens' vectors as a table, both in 8 bits."""
    with safe_open(weights, "np") as file:
        onnx.save(_Graph(file.get_tensor).encoder(), graph)
        vectors = file.get_slice("embeddings.word_embeddings.weight")
        table = np.zeros(vectors.get_shape()[0], [("row", "i1", WIDTH), ("scale", "f4")])
        for start in range(0, len(table), STEP):
            part = table[start : start + STEP]
            part["row"], part["scale"] = _quantised(vectors[start : start + len(part)])
    np.save(tokens, table)


def write_probe(file: Path) -> None:
    """Write one dense layer whose weights are as large as a byte allows, and which averages."""
    weights = {"weight": np.full((WIDTH, WIDTH), 1 / WIDTH, "f4"), "bias": np.zeros(WIDTH, "f4")}
    graph = _Graph(lambda name: weights[name.lstrip(".")])
    onnx.save(graph.model([_states("tokens")], [graph.dense("tokens", "")]), file)


def _states(name: str) -> onnx.ValueInfoProto:
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, "n", WIDTH])


def _quantised(rows: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.abs(rows).max(axis=1).clip(1e-12) / 127
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class _Graph:
    """BERT for one text at a time, which needs no padding or mask. Each layer is an output."""

    def __init__(self, weight: Callable[[str], NDArray[np.float32]]) -> None:
        self.weight = weight
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def encoder(self) -> onnx.ModelProto:
        places = self.weight("embeddings.position_embeddings.weight")
        places = places + self.weight("embeddings.token_type_embeddings.weight")[0]
        state = self.norm("tokens", self.node("Gather", places, "positions"), "embeddings")
        for number in range(LAYERS):
            state = self.layer(state, f"encoder.layer.{number}")
            state = self.node("Identity", state, name=f"layer{number + 1}")
        positions = onnx.helper.make_tensor_value_info(
            "positions", onnx.TensorProto.INT64, [1, "n"]
        )
        return self.model([_states("tokens"), positions], [f"layer{n + 1}" for n in range(LAYERS)])

    def model(self, inputs: list[onnx.ValueInfoProto], outputs: list[str]) -> onnx.ModelProto:
        graph = onnx.helper.make_graph(
            self.nodes, "encoder", inputs, list(map(_states, outputs)), self.constants
        )
        operators = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid(MICROSOFT, 1)]
        return onnx.helper.make_model(graph, opset_imports=operators, ir_version=8)

    def layer(self, state: str, name: str) -> str:
        parts = (self.dense(state, f"{name}.attention.self.{p}") for p in ("query", "key", "value"))
        attended = self.node("MultiHeadAttention", *parts, domain=MICROSOFT, num_heads=HEADS)
        attended = self.dense(attended, f"{name}.attention.output.dense")
        state = self.norm(attended, state, f"{name}.attention.output")
        inner = self.node("Gelu", self.dense(state, f"{name}.intermediate.dense"), domain=MICROSOFT)
        return self.norm(self.dense(inner, f"{name}.output.dense"), state, f"{name}.output")

    def dense(self, state: str, name: str) -> str:
        rows, scales = _quantised(self.weight(f"{name}.weight"))
        inputs = state, rows.T, scales, np.zeros(len(rows), np.int8), self.weight(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", *inputs, domain=MICROSOFT)

    def norm(self, state: str, skip: str, name: str) -> str:
        gain, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self.node("Add", state, skip)
        return self.node("LayerNormalization", total, gain, bias, epsilon=1e-12)

    def node(self, operator: str, *inputs: str | NDArray[Any], name: str = "", **more: Any) -> str:
        """Add an operation on earlier results and constants, and return its result's name."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        name = name or f"node{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, names, [name], **more))
        return name

    def constant(self, values: NDArray[Any]) -> str:
        self.constants.append(onnx.numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name
