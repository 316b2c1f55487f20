"""A model as source code. A user's text appears only as escaped ASCII, in strings and comments alike."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import jinja2
import numpy as np

from halfmoon.model import Model
from halfmoon.model.encoder import BEND
from halfmoon.tracing import spell

_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}


def _c_string(text: Any) -> str:
    """Octal escapes for all but plain letters, which also rules out trigraphs and the end of a comment."""
    return '"' + re.sub(rb"[^\w .,()-]", lambda byte: b"\\%03o" % byte[0][0], str(text).encode()).decode() + '"'


def _matlab_string(text: Any) -> str:
    if str(text).isascii() and str(text).isprintable():
        return "'" + str(text).replace("'", "''") + "'"
    return f"native2unicode(uint8({list(str(text).encode())}), 'UTF-8')"


class Language(NamedTuple):
    string: Callable[[Any], str]
    functions: dict[str, str]  # where its name differs from NumPy's
    prefix: str = ""  # of a function
    elementwise: str = ""  # of * and /

    def emit(self, name: str, *operands: Any) -> str:
        if name == "negative":
            return f"(-{operands[0]})"
        if sign := _OPERATORS.get(name):
            return f"({operands[0]} {self.elementwise * (sign in '*/')}{sign} {operands[1]})"
        return f"{self.prefix}{self.functions.get(name, name)}({', '.join(map(str, operands))})"


LANGUAGES = {
    "c": Language(_c_string, {"absolute": "fabs", "maximum": "fmax", "minimum": "fmin"}),
    "python": Language(ascii, {}, prefix="np."),
    "matlab": Language(_matlab_string, {"absolute": "abs", "maximum": "max", "minimum": "min"}, elementwise="."),
}


def source_code(model: Model, to: str, name: str) -> str:
    language = LANGUAGES[to]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("halfmoon.export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "string": language.string,
        "remark": json.dumps,  # one line of ASCII, for a comment that runs to the end of the line
        "numbers": lambda values: ", ".join(map(repr, np.ravel(values).tolist())),
    }
    used = dict.fromkeys(one for network in model.networks for one in network.activations if one != "softmax")
    return environment.get_template(f"{to}.txt").render(
        name=name,
        networks=model.networks,
        inputs=model.encoder.inputs,
        targets=model.encoder.targets,
        classes=model.encoder.classes,
        activations={one: spell(one, "n", language.emit) for one in used},
        bend=BEND,
        widest=max(max(network.sizes) for network in model.networks),
    )
