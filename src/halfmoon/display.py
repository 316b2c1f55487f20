"""How a result shows itself: in a notebook as a small table beside its figures, and to Matplotlib on request."""

import base64
import io
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from halfmoon import checks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Drawing = Callable[["Axes"], object]

_PANEL_INCHES = 4.2, 3.0
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",  # the browser draws the text, so Chinese needs no font here
}


class Displayed(ABC):
    """A subclass says what its table holds and draws its figures, each on one pair of axes."""

    @abstractmethod
    def _table(self) -> Sequence[Sequence[object]]:
        """Rows of cells, each led by its heading. A first row that begins with "" holds the columns' headings."""

    @abstractmethod
    def _figures(self) -> Mapping[str, Drawing]:
        """By name, the main one first."""

    def plot(self, name: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the main figure, or the one of this name, on `ax` or in a new pyplot figure. Returns the axes."""
        figures = self._figures()
        draw = figures[next(iter(figures)) if name is None else checks.choice("name", name, figures)]
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        draw(ax)
        return ax

    def _repr_html_(self) -> str:
        figures = self._figures()
        picture = base64.b64encode(_svg(list(figures.values()))).decode()
        return (
            '<div style="display: flex; flex-wrap: wrap; gap: 1em; align-items: center">'
            f"{_html_table(self._table())}"
            f'<img alt="{escape(", ".join(figures))}" src="data:image/svg+xml;base64,{picture}"></div>'
        )


def literal(text: object) -> str:
    """A user's text for a figure, which Matplotlib must not take for a formula."""
    return str(text).replace("$", r"\$")


def _html_table(rows: Sequence[Sequence[object]]) -> str:
    def cell(tag: str, value: object) -> str:
        text = f"{value:.4g}" if isinstance(value, float) else str(value)
        return f'<{tag} style="text-align: left; padding: 0.2em 0.6em">{escape(text)}</{tag}>'

    lines: list[str] = []
    for heading, *values in rows:
        tag = "td" if lines or heading != "" else "th"
        lines.append(f"<tr>{cell('th', heading)}{''.join(cell(tag, value) for value in values)}</tr>")
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>'


def _svg(drawings: Sequence[Drawing]) -> bytes:
    """Without pyplot, so that nothing else is shown or kept."""
    import matplotlib
    from matplotlib.figure import Figure

    (width, height), svg = _PANEL_INCHES, io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(width * len(drawings), height), layout="constrained")
        for axes, draw in zip(figure.subplots(1, len(drawings), squeeze=False)[0], drawings, strict=True):
            draw(axes)
        figure.savefig(svg, format="svg", dpi=150)
    return svg.getvalue()
