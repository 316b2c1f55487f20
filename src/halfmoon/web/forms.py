"""Controls from the option classes, and keywords from what was typed in them."""

from collections.abc import Iterable, Mapping
from typing import Any

from halfmoon.errors import InputError
from halfmoon.messages import Message, Option
from halfmoon.options import Declaration, declarations, typed
from halfmoon.web.wording import choice_label, label, worded

_PARSERS = {"whole": typed.value, "number": typed.value, "value": typed.value, "share": typed.share}


def _field(option: Declaration) -> dict[str, Any]:
    default = option.default
    return {
        "kind": "flag" if isinstance(default, bool) else option.kind,
        "label": worded(label(option.name)),
        "help": worded(Message(option.help)),
        "choices": [{"value": one, "text": worded(choice_label(one))} for one in option.choices],
        "default": ", ".join(map(str, default)) if isinstance(default, tuple) else default,
    }


def fields(*kinds: Any, without: Iterable[str] = ()) -> dict[str, dict[str, Any]]:
    """What a page needs to build a control for each option of these classes."""
    return {one.name: _field(one) for kind in kinds for one in declarations(kind) if one.name not in without}


def _parsed(option: Declaration, value: Any) -> Any:
    if not isinstance(value, str) or option.kind not in _PARSERS:
        return value
    try:
        return _PARSERS[option.kind](value)
    except ValueError:
        raise InputError("{option} must be a number, not {text!r}", option=Option(option.name), text=value) from None


def keywords(values: Mapping[str, Any], *kinds: Any) -> dict[str, Any]:
    """The options of these classes that a form sets. A file is never named by a page, which can only upload one."""
    known = {one.name: one for kind in kinds for one in declarations(kind) if one.kind != "file"}
    return {name: _parsed(known[name], value) for name, value in values.items() if name in known}
