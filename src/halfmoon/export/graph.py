"""A model as an ONNX graph, in float64."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from halfmoon.model import Model
from halfmoon.model.encoder import BEND, Category, Column, Quantity
from halfmoon.tracing import spell

_OPERATORS = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "negative": "Neg", "absolute": "Abs"}
_OPERATORS |= {"maximum": "Max", "minimum": "Min"}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *operands: Any, output: str | None = None, **attributes: Any) -> str:
        """Operands are the names of earlier results, or constants."""
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(np.asarray(operand), f"constant{len(self.constants)}"))
            names.append(operand if isinstance(operand, str) else self.constants[-1].name)
        output = output or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def emit(self, name: str, *operands: Any) -> str:
        if name == "log1p":
            return self.node("Log", self.node("Add", *operands, 1.0))
        return self.node(_OPERATORS.get(name, name.title()), *operands)

    def encode(self, column: Column, place: int) -> str:
        node = self.node
        if isinstance(column, Category):
            keys, count = list(map(str, column.labels)), column.width
            table = {"keys_strings": keys, "values_int64s": range(count), "default_int64": count}
            codes = node("LabelEncoder", node("Gather", "labels", place, axis=1), domain="ai.onnx.ml", **table)  # type: ignore[arg-type]
            return node("Gather", np.vstack([np.eye(count) - column.shares, np.zeros(count)]), codes, axis=0)
        value = node("Gather", "numbers", [place], axis=1)
        z = node(
            "Div", node("Sub", node("Where", node("IsNaN", value), column.fill, value), column.centre), column.spread
        )
        if not column.bent:
            return z
        size = node("Div", node("Abs", z), BEND)  # runtimes lack asinh in float64
        asinh = node("Log", node("Add", size, node("Sqrt", node("Add", node("Mul", size, size), 1.0))))
        return node("Mul", node("Mul", node("Sign", z), BEND), asinh)


def onnx_bytes(model: Model) -> bytes:
    graph, classes, columns = _Graph(), model.encoder.classes, model.encoder.inputs
    node = graph.node
    given = {
        "numbers": [column.name for column in columns if isinstance(column, Quantity)],
        "labels": [column.name for column in columns if isinstance(column, Category)],
    }
    places = {name: place for names in given.values() for place, name in enumerate(names)}
    x, total = node("Concat", *(graph.encode(column, places[column.name]) for column in columns), axis=1), None
    for network in model.networks:
        a = x
        for weights, biases, activation in zip(network.weights, network.biases, network.activations, strict=True):
            a = node("Gemm", a, weights, biases, transB=1)
            a = node("Softmax", a, axis=1) if activation == "softmax" else spell(activation, a, graph.emit)
        total = node("Add", total, a) if total else a
    a = node("Div", total, float(len(model.networks)))

    outputs: dict[str, tuple[int, list[Any]]]
    if classes:
        shares = node("Concat", node("Sub", 1.0, a), a, axis=1) if len(classes) == 2 else a
        shares = node("Min", node("Max", shares, 1e-300), 1.0)
        node("Div", shares, node("ReduceSum", shares, [1]), output="probabilities")
        best = node("ArgMax", "probabilities", axis=1, keepdims=0)
        node("Gather", np.array(list(map(str, classes)), object), best, output="predicted")
        outputs = {
            "predicted": (TensorProto.STRING, ["rows"]),
            "probabilities": (TensorProto.DOUBLE, ["rows", len(classes)]),
        }
    else:
        targets = [target for target in model.encoder.targets if isinstance(target, Quantity)]
        node("Add", node("Mul", a, [one.gain for one in targets]), [one.centre for one in targets], output="predicted")
        outputs = {"predicted": (TensorProto.DOUBLE, ["rows", len(targets)])}

    kinds = {"numbers": TensorProto.DOUBLE, "labels": TensorProto.STRING}
    inputs = [
        helper.make_tensor_value_info(key, kinds[key], ["rows", len(names)]) for key, names in given.items() if names
    ]
    results = [helper.make_tensor_value_info(name, *kind) for name, kind in outputs.items()]
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    whole = helper.make_graph(graph.nodes, "halfmoon", inputs, results, graph.constants)
    proto = helper.make_model(whole, opset_imports=versions, ir_version=8, producer_name="halfmoon")
    names = given | {"targets": model.targets, "classes": classes or []}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in names.items()})
    return bytes(proto.SerializeToString())
