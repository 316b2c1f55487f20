"""The half-moon experiment as a script for students, built from the textbook module."""

import inspect
from importlib.resources import files
from string import Template
from typing import Any

from halfmoon import textbook
from halfmoon.activations import ACTIVATIONS
from halfmoon.losses import squared

_INCLUDED = ("linear", "sigmoid", "tanh", "relu")


def student_script() -> str:
    pairs = {name: (ACTIVATIONS[name].function, ACTIVATIONS[name].slope) for name in _INCLUDED}
    steps: tuple[Any, ...] = textbook.forward, textbook.error, textbook.backward, textbook.gradient, textbook.step
    template = Template((files(__package__) / "templates" / "script.txt").read_text(encoding="utf-8"))
    return template.substitute(
        activations="\n\n".join(inspect.getsource(function) for pair in pairs.values() for function in pair),
        table="\n".join(
            f'    "{name}": Activation({f.__name__}, {slope.__name__}),' for name, (f, slope) in pairs.items()
        ),
        loss=inspect.getsource(squared),
        textbook="\n\n".join(map(inspect.getsource, steps)),
    )
