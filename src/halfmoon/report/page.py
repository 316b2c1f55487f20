"""A self-contained HTML page in one language, with its figures also saved as files."""

import base64
import io
import logging
import re
import threading
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine

from halfmoon.files import OutputFolder, write
from halfmoon.report.labels import fix_ticks, shortened, tidy_ticks
from halfmoon.tables.writing import Output

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#555555"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31", "#7b3294", "#999999")

_CHINESE_FONTS = (
    "Microsoft YaHei",
    "PingFang SC",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "SimHei",
    "WenQuanYi Zen Hei",
)
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,  # so that no title looks for room
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the viewer draws the text, so Chinese needs no font here
    "svg.hashsalt": "halfmoon",
}
_DRAWING = threading.Lock()  # Matplotlib's style is global
_SVG: Any = {"format": "svg", "dpi": 150, "metadata": dict.fromkeys(["Date", "Creator", "Type", "Format"])}


def plain(text: object, most: int = 28) -> str:
    """A user's text for a figure: on one line, shortened, and never taken for a formula."""
    return shortened([text], most)[0]


@cache
def _fonts() -> list[str]:
    installed = font_manager.fontManager.get_font_names()
    return ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)]


@contextmanager
def _own_warnings() -> Iterator[list[str]]:
    """Collects this thread's warnings. Those of other threads are shown as ever."""
    caught, thread, show = list[str](), threading.current_thread(), warnings.showwarning

    def sort(warning: Warning | str, *details: Any) -> None:
        if threading.current_thread() is thread:
            caught.append(str(warning))
        else:
            show(warning, *details)

    with warnings.catch_warnings():
        warnings.filterwarnings("always", "Glyph")
        warnings.showwarning = sort  # type: ignore[assignment]
        yield caught


def _data_address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _equation(latex: str) -> Markup:
    figure, svg = Figure(), io.BytesIO()
    figure.text(0, 0, f"${latex}$", fontsize=13, math_fontfamily="cm")
    figure.savefig(svg, bbox_inches="tight", pad_inches=0.03, transparent=True, **_SVG)
    return Markup('<img class="equation" alt="{}" src="{}">').format(latex, _data_address(svg.getvalue()))


class Page:
    """`package` holds templates/, with the words of each language in en.toml and zh.toml."""

    def __init__(self, package: str, language: str, png: bool = False) -> None:
        self._package, self._language, self._png = package, language, png
        self._words = tomllib.loads((files(package) / "templates" / f"{language}.toml").read_text(encoding="utf-8"))
        self._files: dict[str, bytes] = {}

    def _lookup(self, key: str, values: dict[str, Any]) -> str:
        """Where `count` is 1, the words under "name_one" serve, if the language has any."""
        section, name = key.split(".", 1)
        singular = self._words[section].get(f"{name}_one") if values.get("count") == 1 else None
        return str(singular or self._words[section][name])

    def say(self, key: str, **values: Any) -> str:
        """The words "section.name", for a figure or the terminal."""
        return self._lookup(key, values).format(**values)

    @contextmanager
    def figure(self, name: str, width: float = 8, height: float = 3, simple: bool = False) -> Iterator[Figure]:
        """Yields a figure to draw on, in inches, and keeps the result under `name`.

        A `simple` one is laid out in half the time. It is one grid of axes, and every legend belongs to one of them.
        """
        logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
        with (
            _DRAWING,
            matplotlib.rc_context(_STYLE | {"font.family": _fonts()}),
            _own_warnings() as caught,
        ):
            layout = TightLayoutEngine(pad=0.6, h_pad=1.2, w_pad=1) if simple else ConstrainedLayoutEngine()
            figure, svg, png = Figure(figsize=(width, height), layout=layout), io.BytesIO(), io.BytesIO()
            yield figure
            panels = [one for axes in figure.axes for one in (axes, *axes.child_axes)]
            for axes in panels:
                tidy_ticks(axes)
            layout.execute(figure)  # savefig would draw it all once more to do this
            figure.set_layout_engine(None)
            for axes in panels:
                fix_ticks(axes)
            figure.savefig(svg, **_SVG)
            fonts = b"'DejaVu Sans', Verdana, 'Microsoft YaHei', 'PingFang SC', sans-serif"
            self._files[f"{name}.svg"] = re.sub(
                rb"(?:(?<=font-family: )|(?<=px ))'DejaVu Sans'[^;\"]*", fonts, svg.getvalue()
            )
            if self._png and not any("Glyph" in warning for warning in caught):
                figure.savefig(png, format="png", dpi=200, pil_kwargs={"compress_level": 1})
                self._files[f"{name}.png"] = png.getvalue()

    def data(self, name: str, frame: pd.DataFrame) -> None:
        """Keeps the numbers behind a figure, to be written beside it for a spreadsheet."""
        text = io.StringIO()
        Output(None, frame).write_csv(text)
        self._files[f"{name}.csv"] = text.getvalue().encode("utf-8-sig")

    def write(self, template: str, path: Path, **context: Any) -> None:
        """Write the page, and the figures in a folder beside it, in place of the earlier page's."""
        loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (self._package, "halfmoon.report")])
        environment = jinja2.Environment(
            loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.globals |= {
            "language": self._language,
            "say": lambda key, **values: Markup(self._lookup(key, values)).format(**values),
            "equation": _equation,
            "picture": lambda name: _data_address(self._files[f"{name}.svg"]),
        }
        html = environment.get_template(template).render(context)
        with OutputFolder(path.parent, [path.name], force=True, stale="figures/*") as output:
            self.write_figures(output.draft / "figures")
            write(output.draft / path.name, html)

    def write_figures(self, folder: Path) -> None:
        for name, content in self._files.items():
            write(folder / name, content)
