"""Messages as a page shows them: in every language, so that it can change language without asking again.

An option is spelled as its control is labelled, never as a flag or a keyword.
"""

from functools import partial
from typing import Any

from halfmoon.errors import InputError
from halfmoon.messages import LANGUAGES, Message, Option, listed

Words = dict[str, str]  # by language

# Where an option's or a choice's own name would not do as its label.
_LABELS = {
    "header": "Header row",
    "transpose": "Samples in columns",
    "decimal": "Decimal mark",
    "dates": "Order of dates",
    "case": "Letter case",
    "missing": "Treat as blank",
    "range": "Range of cells",
    "task": "Kind of target",
    "ignore": "Leave out",
    "categorical": "Treat as labels",
    "wild": "Wild values",
    "split": "Test share",
    "time_limit": "Time limit (s)",
    "single": "One small network",
    "refit": "Refit on all rows",
    "hidden": "Hidden layers",
    "init": "Initialisation",
    "horizon": "Steps ahead",
    "simulate": "Simulate a system",
    "known": "Known ahead",
    "level": "Interval level",
    "maximize": "Maximise",
    "minimize": "Minimise",
    "aim": "Aim for",
    "fix": "Hold",
    "where": "Conditions",
    "whole": "Whole numbers",
    "continuous": "Any numbers",
    "answers": "Number of answers",
    "intervals": "With intervals",
    "sums": "Keep sums",
}
_CHOICES = {
    "decimal": {".": "point, as in 1.5", ",": "comma, as in 1,5"},
    "dates": {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"},
    "case": {"keep": "keep apart", "merge": "merge"},
    "task": {"classification": "classes", "regression": "a quantity"},
    "split_by": {"time": "the latest rows", "random": "at random"},
    "wild": {"blank": "treat as blank", "keep": "keep as they are"},
    "effort": {"quick": "quick", "normal": "normal", "thorough": "thorough"},
    "class_weight": {"balanced": "balanced"},
    "init": {"ga": "genetic algorithm", "pso": "particle swarm"},
    "optimizer": {"sgd": "gradient descent", "lm": "Levenberg-Marquardt", "bayes": "Bayesian regularisation"},
}


def label(name: str) -> Message:
    return Message(_LABELS.get(name, name.replace("_", " ").capitalize()))


def labelled(name: Message, value: Any) -> Message:
    return Message("{label}: {value}", label=name, value=value)


def value_label(option: Option) -> Message:
    """Only our own choices are translated, never a user's text."""
    value = option.value
    if value is False:
        return Message("no")
    if isinstance(value, str) and value in _CHOICES.get(option.name, {}):
        return Message(_CHOICES[option.name][value])
    return listed(value if isinstance(value, list | tuple) else [value], 6)


def setting(option: Option) -> Message:
    """An option's label, with its value if it has one."""
    if option == Option("transpose", False):
        return Message("Samples in rows")
    if option.value is None or option.value is True:
        return label(option.name)
    return labelled(label(option.name), value_label(option))


def as_control(language: str, option: Option) -> str:
    return f"“{setting(option).worded(language)}”"


def worded(message: Message) -> Words:
    words = {language: message.worded(language, partial(as_control, language)) for language in LANGUAGES}
    return words | {"en": words["en"].replace(" pass “", " choose “")}  # one passes a flag, but chooses a control


def complaint(error: InputError) -> dict[str, Any]:
    """The problem; the answers that settle it, each a button; and the other options that it names, each a control."""
    answers = [one for one in error.answers if one.value is not None]
    named = dict.fromkeys(one.name for one in (*error.problem.options(), *error.answers) if one not in answers)
    for one in error.problem.options():
        if one.name == "missing":  # for the cell's own text
            del named[one.name]
            answers.append(one)
    for name in ("ignore", "categorical"):
        if error.cell and name in named:  # for the cell's own column
            del named[name]
            answers.append(Option(name, error.cell.column))
    return {
        "text": worded(error.problem),
        "answers": [{"name": one.name, "value": one.value, "text": worded(setting(one))} for one in answers],
        "options": list(named),
    }
