"""A model as an ONNX graph, in float64."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from halfmoon.errors import InputError
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.model.schema import UNSEEN, Category, Schema
from halfmoon.program import Program, Step, formula

_OPERATORS = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "negative": "Neg", "absolute": "Abs"}
_OPERATORS |= {"maximum": "Max", "minimum": "Min", "isnan": "IsNaN"}
_TESTS = ("equal", "greater", "less", "isnan")


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._truths: set[str] = set()  # results that are not numbers

    def name_of(self, operand: Any) -> str:
        """An operand is the name of an earlier result, or a constant."""
        if isinstance(operand, str):
            return operand
        self.constants.append(numpy_helper.from_array(np.asarray(operand), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def node(self, operator: str, *operands: Any, output: str | None = None, **attributes: Any) -> str:
        names = [self.name_of(one) for one in operands]
        output = output or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _number(self, term: str) -> str:
        return self.node("Cast", term, to=TensorProto.DOUBLE) if term in self._truths else term

    def emit(self, name: str, *terms: str) -> str:
        node = self.node
        if name == "where":
            test = terms[0] if terms[0] in self._truths else node("Cast", terms[0], to=TensorProto.BOOL)
            return node("Where", test, *map(self._number, terms[1:]))
        x, *rest = map(self._number, terms)
        if name == "log1p":
            return node("Log", node("Add", x, 1.0))
        if name == "cos":  # runtimes lack this and the next two in float64
            return node("Sin", node("Add", x, np.pi / 2))
        if name == "arcsinh":
            size = node("Min", node("Abs", x), 1e150)
            root = node("Sqrt", node("Add", node("Mul", size, size), 1.0))
            return node("Mul", node("Sign", x), node("Log", node("Add", size, root)))
        if name == "arctan":
            raise InputError("ONNX runtimes have no arctan in float64; export this model as Python, C or MATLAB")
        result = node(_OPERATORS.get(name, name.title()), x, *rest)
        if name in _TESTS:
            self._truths.add(result)
        return result

    def values(self, schema: Schema) -> str:
        """The model's matrix of values, from the graph's inputs `numbers` and `labels`."""
        node, is_label = self.node, np.array([isinstance(one, Category) for one in schema.columns])
        parts = [] if is_label.all() else ["numbers"]
        for place, column in enumerate(one for one in schema.columns if isinstance(one, Category)):
            keys = {"keys_strings": ["", *map(str, column.labels)], "default_float": float(UNSEEN)}
            codes = {"values_floats": [np.nan, *map(float, range(len(column.labels)))], "domain": "ai.onnx.ml"}
            found = node("LabelEncoder", node("Gather", "labels", [place], axis=1), **keys, **codes)  # type: ignore[arg-type]
            parts.append(node("Cast", found, to=TensorProto.DOUBLE))
        return node("Gather", node("Concat", *parts, axis=1), is_label.argsort(kind="stable").argsort(), axis=1)

    def run(self, program: Program, values: str) -> str:
        results = {id(program.steps[0]): values}

        def term(operand: Any) -> str:
            return results[id(operand)] if isinstance(operand, Step) else self.name_of(operand)

        for step in program.steps[1:]:
            if step.is_elementwise:
                results[id(step)] = formula(step, results, term, self.emit)
            else:
                results[id(step)] = self._structural(step.operation, [self._number(term(one)) for one in step.operands])
        return results[id(program.steps[-1])]

    def _structural(self, operation: str, terms: list[str]) -> str:
        if operation == "affine":
            return self.node("Gemm", *terms, transB=1)
        if operation == "sum":
            return self.node("ReduceSum", *terms, [1])
        if operation == "max":
            return self.node("ReduceMax", *terms, axes=[1])
        return self.node("Gather" if operation == "take" else "Concat", *terms, axis=1)


def onnx_bytes(model: Model) -> bytes:
    graph, head, columns = _Graph(), model.head, model.schema.columns
    results = graph.run(model.program(), graph.values(model.schema))
    outputs: dict[str, tuple[int, list[Any]]]
    classes = list(head.column.labels) if isinstance(head, Classes) else []
    if isinstance(head, Classes):
        graph.node("Identity", results, output="probabilities")
        best = graph.node("ArgMax", graph.node("Mul", results, head.weights.astype(float)), axis=1, keepdims=0)
        graph.node("Gather", np.array(list(map(str, classes)), object), best, output="predicted")
        outputs = {
            "predicted": (TensorProto.STRING, ["rows"]),
            "probabilities": (TensorProto.DOUBLE, ["rows", len(classes)]),
        }
    else:
        graph.node("Identity", results, output="predicted")
        outputs = {"predicted": (TensorProto.DOUBLE, ["rows", head.width])}

    given = {
        "numbers": [column.name for column in columns if not isinstance(column, Category)],
        "labels": [column.name for column in columns if isinstance(column, Category)],
    }
    kinds = {"numbers": TensorProto.DOUBLE, "labels": TensorProto.STRING}
    inputs = [
        helper.make_tensor_value_info(key, kinds[key], ["rows", len(names)]) for key, names in given.items() if names
    ]
    shapes = [helper.make_tensor_value_info(name, *kind) for name, kind in outputs.items()]
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    whole = helper.make_graph(graph.nodes, "halfmoon", inputs, shapes, graph.constants)
    proto = helper.make_model(whole, opset_imports=versions, ir_version=8, producer_name="halfmoon")
    names = given | {"targets": model.targets, "classes": classes}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in names.items()})
    return bytes(proto.SerializeToString())
