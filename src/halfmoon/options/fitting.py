"""What is learnt from a table, how hard it is searched for, and how it is tested."""

from dataclasses import dataclass
from typing import Any

from halfmoon.checks import LARGEST_SEED
from halfmoon.options import Options, choice, declare, flag, number, share, whole

REGRESSION, CLASSIFICATION = "regression", "classification"


@dataclass(frozen=True, kw_only=True)
class Roles(Options):
    """What to learn; a COLUMN is a name, or a number counted from 1."""

    target: Any = declare("columns", "what to predict; by default the last column that holds values")
    inputs: Any = declare("columns", "use exactly these columns, whatever they look like")
    ignore: Any = declare("columns", "columns to leave out")
    categorical: Any = declare("columns", "columns whose numbers are labels")
    task: str | None = choice((REGRESSION, CLASSIFICATION), "whether the target is a quantity or classes")
    group: Any = declare("columns", "rows that agree in this column belong together, as a subject's do")
    time: Any = declare("columns", "the column that says which rows are later")
    split_by: str | None = choice(
        ("time", "random"), "test on the latest rows, or on any; by default as the table says"
    )
    wild: str | None = choice(
        ("blank", "keep"),
        "what to do with a number far from the rest of its column; keep also keeps rows made by SMOTE",
    )


@dataclass(frozen=True, kw_only=True)
class Fitting(Options):
    """Choosing the model."""

    effort: str = choice(("quick", "normal", "thorough"), "how much work the search may do", "normal")
    time_limit: float | None = number("scale the work down to this many seconds", above=0)
    single: bool = flag("one small network in place of an ensemble")
    preset: str | None = choice(("fitnet", "patternnet"), "do what this function of MATLAB's does by default")
    class_weight: str | None = choice(("balanced",), "name classes as if they were equally common")
    threshold: float | None = share("of two classes, name the rarer when its probability is at least this")
    keep_rows: bool = flag("keep a sample of the rows in the model, to judge whether a new row is like them", True)
    seed: int = whole("the same data and seed give the same model", 0, low=0, high=LARGEST_SEED)


@dataclass(frozen=True, kw_only=True)
class Testing(Options):
    """Scoring; by default cross-validation up to 2,000 rows, and a fifth held out of more."""

    folds: int | None = whole("cross-validate in this many folds", low=2, high=1000)
    repeats: int = whole("cross-validate this many times, each with other folds", 1, low=1, high=100)
    split: float | None = share("hold out this share of the rows")
    test: Any = declare("file", "a table of test rows")
    test_sheet: str | None = declare("text", "the test table's sheet, which may be in the same file")
    refit: bool = flag("after scoring, fit again on all the rows; otherwise keep the very model that was scored", True)
