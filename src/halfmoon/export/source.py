"""A model as source code: its program, and around it the little that reads cells and names classes."""

import json
import re
from typing import Any

import jinja2
import numpy as np

from halfmoon.errors import InputError
from halfmoon.export.languages import PRINTERS
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.model.schema import Category, Column
from halfmoon.model.transforms import FLAT

# MATLAB's and Octave's keywords, and the functions that an export calls. A file of such a name would hide them.
_RESERVED = re.compile(
    "arguments|break|case|catch|classdef|continue|do|else|elseif|end|end(_try_catch|_unwind_protect|arguments|classdef|"
    "enumeration|events|for|function|if|methods|parfor|properties|spmd|switch|while)|enumeration|events|for|function|"
    "global|if|methods|otherwise|parfor|persistent|properties|return|spmd|switch|try|until|unwind_protect(_cleanup)?|"
    "while|abs|any|asinh|atan|cellfun|char|cos|double|error|exp|Inf|iscell|ischar|isempty|ismember|isnan|log|"
    "log1p|max|min|NaN|nargin|native2unicode|num2cell|num2str|sin|size|sqrt|strcmp|sum|tanh|uint8|warning|zeros|"
    r"halfmoon_\w+"
)


def function_name(to: str, stem: str) -> str:
    """From the file's name. MATLAB calls a function by that very name, so there it must be one."""
    if to != "matlab":
        name = re.sub(r"\W", "_", stem, flags=re.ASCII).strip("_")[:40]
        return name if name[:1].isalpha() else f"model_{name}".rstrip("_")
    if not re.fullmatch(r"[A-Za-z]\w{0,40}", stem, re.ASCII):
        problem = "the file gives the function its name, so use a letter and then letters, digits or _, not {name!r}"
        raise InputError(problem, name=stem)
    if _RESERVED.fullmatch(stem):
        problem = "the file gives the function its name, and MATLAB has its own use for {name!r}; try {other!r}"
        raise InputError(problem, name=stem, other=f"{stem}_model")
    return stem


def render(package: str, to: str, **context: Any) -> str:
    """The template for a language, from a package's templates/. It may include one of this package's."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(one) for one in (package, __package__)]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "string": PRINTERS[to].string,
        "remark": json.dumps,  # one line of ASCII, for a comment that runs to the end of the line
        "numbers": lambda values: ", ".join(map(repr, np.ravel(values).tolist())),
    }
    return environment.get_template(f"{to}.txt").render(context)


def _range(column: Column) -> tuple[float, float]:
    """Labels have one if they are numbers."""
    if not isinstance(column, Category):
        return column.low, column.high
    numbers = [float(label) for label in column.labels if not isinstance(label, str)]
    return min(numbers, default=-FLAT), max(numbers, default=FLAT)


def source_code(to: str, model: Model, stem: str) -> str:
    name, head, columns = function_name(to, stem), model.head, model.schema.columns
    return render(
        "halfmoon.export",
        to,
        name=name,
        function=PRINTERS[to](model.program(), "results" if to == "python" else f"{name}_results").function(),
        inputs=columns,
        is_number=[int(not isinstance(one, Category)) for one in columns],
        ranges=np.transpose([_range(one) for one in columns]),
        targets=model.targets,
        classes=head.column.labels if isinstance(head, Classes) else None,
        weights=head.weights if isinstance(head, Classes) else None,
    )
