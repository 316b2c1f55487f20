"""The optimiser's answers as the page shows them."""

from typing import Any

import numpy as np

from halfmoon.app import repeat
from halfmoon.app.explore import plain
from halfmoon.app.predicting import added_columns
from halfmoon.messages import LANGUAGES, listed
from halfmoon.optimizing import Optimum
from halfmoon.web.wording import worded


def _headings(optimum: Optimum, names: list[str]) -> list[Any]:
    """The library's headings of predictions are in English, as they are in files."""
    model = optimum.question.model
    *added, caution = (column["name"] for column in added_columns(model))
    known = dict(zip(model.frame(optimum.values[:1]).columns, added, strict=False)) | {"caution": caution}
    first = 1 + len(model.inputs)
    return [known[name] if k >= first and name in known else worded(listed([name])) for k, name in enumerate(names)]


def _front(optimum: Optimum) -> dict[str, Any]:
    up, across = optimum.question.goals
    points = np.hstack([optimum.values, optimum.question.model.results(optimum.values)])
    answers, measured = ([plain(goal.formula(rows)) for goal in (across, up)] for rows in (points, optimum.measured))
    return {"titles": [across.text, up.text], "answers": answers, "measured": measured}


def describe(optimum: Optimum, keywords: dict[str, Any]) -> dict[str, Any]:
    rows = {language: optimum.rows(language) for language in LANGUAGES}
    return {
        "headings": _headings(optimum, rows["en"][0]),
        "rows": {language: lines[1:] for language, lines in rows.items()},
        "points": plain(optimum.values),
        "notices": list(map(worded, optimum.notices)),
        "front": _front(optimum) if optimum.is_front else None,
        "repeat": repeat.of_optimum(keywords),
    }
