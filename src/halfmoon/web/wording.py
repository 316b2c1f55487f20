"""Messages as a page shows them: in every language, so that it can change language without asking again.

An option is spelled as its control is labelled, never as a flag or a keyword.
"""

from functools import partial
from typing import Any

from halfmoon.errors import InputError
from halfmoon.messages import LANGUAGES, Message, Option

Words = dict[str, str]  # by language

# Where an option's or a choice's own name would not do as its label.
_LABELS = {
    "header": "Header row",
    "transpose": "Samples in columns",
    "decimal": "Decimal mark",
    "dates": "Order of dates",
    "case": "Letter case",
    "range": "Range of cells",
    "split": "Test share",
    "split_by": "Split by",
    "ignore": "Leave out",
    "categorical": "Treat as labels",
    "single": "One small network",
    "hidden": "Hidden layers",
    "init": "Initialisation",
}
_CHOICES = {
    ".": "point: 1.5",
    ",": "comma: 1,5",
    "dmy": "day/month/year",
    "mdy": "month/day/year",
    "ymd": "year/month/day",
    "keep": "keep apart",
    "classification": "classes",
    "regression": "a quantity",
}


def label(name: str) -> Message:
    return Message(_LABELS.get(name, name.replace("_", " ").capitalize()))


def choice_label(choice: str) -> Message:
    return Message(_CHOICES.get(choice, choice))


def setting(option: Option) -> Message:
    """An option's label, with its value if it has one. Only our own choices are translated, never a user's text."""
    value = option.value
    if value is None or value is True:
        return label(option.name)
    if value is False:
        value = Message("no")
    elif isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    elif value in _CHOICES and option.name in ("decimal", "dates", "case", "task"):
        value = choice_label(value)
    return Message("{label}: {value}", label=label(option.name), value=value)


def _spelled(language: str, option: Option) -> str:
    return f"“{setting(option).worded(language)}”"


def worded(message: Message) -> Words:
    return {language: message.worded(language, partial(_spelled, language)) for language in LANGUAGES}


def complaint(error: InputError) -> dict[str, Any]:
    """The problem; the answers that settle it, each a button; and the other options that it names, each a control."""
    answers = [one for one in error.answers if one.value is not None]
    named = [*error.problem.options(), *(one for one in error.answers if one.value is None)]
    return {
        "text": worded(error.problem),
        "answers": [{"name": one.name, "value": one.value, "text": worded(setting(one))} for one in answers],
        "options": list(dict.fromkeys(one.name for one in named)),
    }
