"""What the app needs of a kind of job. `fitting.py` and `forecasting.py` are the two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from halfmoon.evaluation.account import Line
from halfmoon.messages import Message, amount
from halfmoon.monitor import Monitor
from halfmoon.options import declarations, names_in
from halfmoon.options.reading import Reading
from halfmoon.tables.table import Table

TARGETS = ("target", "regression", "classification")  # the roles of a column that is predicted

Values = dict[str, Any]  # of options, by name

# The fields of a Recipe that the form offers.
_NETWORK = ("hidden", "activation", "optimizer", "init", "weight_decay", "learning_rate", "batch_size", "epochs")


MOST_FIGURES = 4  # of targets, on the results screen; the report has them all
_MEASURES = {
    "rmse": Message("RMSE"),
    "r2": Message("R²"),
    "mae": Message("MAE"),
    "mape": Message("MAPE"),
    "accuracy": Message("Accuracy"),
    "balanced_accuracy": Message("Balanced accuracy"),
    "log_loss": Message("Log loss"),
}


def label_of(measure: str, target: str, targets: int) -> Message:
    return (
        _MEASURES[measure] if targets == 1 else Message("{measure} of {name}", measure=_MEASURES[measure], name=target)
    )


def spelled(measure: str, value: float | None) -> str:
    is_share = measure in ("mape", "accuracy", "balanced_accuracy")
    return f"{value:.1%}" if is_share and value is not None else amount(value)


class Score(NamedTuple):
    label: Message
    text: str
    remark: Message | None = None


class Results(NamedTuple):
    warnings: list[Message]
    figures: list[dict[str, Any]]  # each with the `kind` that draws it
    importance: dict[str, float]
    lines: list[Line]


class JobResult(ABC):
    """A model with its evaluation."""

    model: Any

    @abstractmethod
    def scores(self) -> list[Score]:
        """The headline first."""

    @abstractmethod
    def results(self) -> Results: ...

    @abstractmethod
    def files(self) -> list[str]:
        """The names of the model, the report, and the tables that `write_tables` writes."""

    @abstractmethod
    def write_tables(self, folder: Path, language: str) -> None: ...

    @abstractmethod
    def write_report(self, path: Path, language: str) -> None: ...


class Preparation(NamedTuple):
    """What the library makes of a table and its options, before any training."""

    summary: Message
    targets: list[str]
    roles: dict[str, str]  # of every column
    left_out: dict[str, Message]
    notices: list[Message]
    carry_out: Callable[[Monitor, Values], JobResult]  # with the keywords as they then stand


class AppJob(ABC):
    kinds: ClassVar[tuple[Any, ...]]  # its option classes
    main: ClassVar[tuple[str, ...]]  # the options that are always in view
    unplanned: ClassVar[frozenset[str]] = frozenset()  # those that leave the plan as it is, which can be slow to make
    role_options: ClassVar[dict[str, str]]  # the option that gives a column each role
    python: ClassVar[str]  # a template, with {arguments}

    def form(self) -> dict[str, list[str]]:
        """Options that name columns are set in the table's heading."""
        _, *own, _ = self.kinds
        elsewhere = ("task", *self.main)
        options = [one for kind in own for one in declarations(kind) if one.kind not in ("column", "columns", "file")]
        more = [one.name for one in options if one.name not in elsewhere]
        return {"main": list(self.main), "more": more, "network": list(_NETWORK), "reading": names_in(Reading)}

    @abstractmethod
    def plan(self, table: Table, keywords: Values) -> Preparation: ...

    @abstractmethod
    def roles_for(self, kind: str, is_only_target: bool) -> list[str]:
        """Those that a column of this kind can be given."""

    @abstractmethod
    def assign(self, values: Values, name: str, role: str, before: Preparation | None) -> Values:
        """Give a role to a column that `values` no longer name."""

    def insist(self, values: Values, name: str, role: str, after: Preparation | None) -> Values:
        """If the library still sees the column otherwise."""
        return values
