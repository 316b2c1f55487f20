"""Controls from the option classes, and keywords from what was typed in them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from halfmoon.activations import ACTIVATIONS
from halfmoon.errors import InputError
from halfmoon.messages import Message, Option
from halfmoon.options import Declaration, declarations, typed
from halfmoon.recipe import STARTS, Recipe
from halfmoon.web.wording import label, value_label, worded

_PARSERS = {"whole": typed.value, "number": typed.value, "value": typed.value, "share": typed.share}
_USUAL_CHOICES = {"activation": tuple(ACTIVATIONS), "init": STARTS}  # a menu, where a flag takes much else too


def _field(option: Declaration, is_searched: bool) -> dict[str, Any]:
    choices = option.choices or _USUAL_CHOICES.get(option.name, ())
    return {
        "kind": option.kind,
        "label": worded(label(option.name)),
        "help": worded(Message(option.help)),
        "choices": [{"value": one, "text": worded(value_label(Option(option.name, one)))} for one in choices],
        "default": None if is_searched else option.default,
    }


def _offered(kind: Any) -> list[Declaration]:
    """A page never names a file on the server's disk. It can only upload one."""
    return [one for one in declarations(kind) if one.kind != "file"]


def fields(*kinds: Any) -> dict[str, dict[str, Any]]:
    """What a page needs to build a control for each option of these classes. A Recipe's are searched unless set."""
    return {one.name: _field(one, is_searched=kind is Recipe) for kind in kinds for one in _offered(kind)}


def _parsed(option: Declaration, value: Any) -> Any:
    if isinstance(value, str) and option.kind in _PARSERS:
        with suppress(ValueError):  # the check says what was expected
            value = _PARSERS[option.kind](value)
    try:
        option.check(option.name, value)
    except InputError as error:
        if (
            error.problem.values.get("name") == option.name
        ):  # so that it is named as its control is, beside that control
            error.problem.values["name"] = Option(option.name)
        raise
    return value


def keywords(values: Mapping[str, Any], *kinds: Any) -> dict[str, Any]:
    """The options of these classes that a form sets."""
    known = {one.name: one for kind in kinds for one in _offered(kind)}
    return {name: _parsed(known[name], value) for name, value in values.items() if name in known}
