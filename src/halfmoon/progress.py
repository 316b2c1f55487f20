"""Progress on standard error, shown only once a job has proved to be long."""

import sys
import time
from html import escape
from typing import Any, Self

PATIENCE_SECONDS = 2.0
_NOTEBOOK_SECONDS = 0.2  # between updates


class Progress:
    """A bar in a terminal or notebook. Elsewhere it prints a line, at times that double so that logs stay short."""

    def __init__(self, title: str, enabled: bool = True, at_once: bool = False) -> None:
        self._title, self._began = title, time.monotonic()
        self._due = (0 if at_once else PATIENCE_SECONDS) if enabled else float("inf")
        self._bar: _TerminalBar | _NotebookBar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, fraction: float, note: str = "") -> None:
        elapsed = time.monotonic() - self._began
        if elapsed < self._due:
            return
        self._bar = self._bar or _start_bar(self._title)
        if self._bar:
            self._bar.show(fraction, note)
        else:
            print(f"{self._title}: {fraction:.0%} after {elapsed:.0f} s  {note}".rstrip(), file=sys.stderr)
            self._due = max(2 * elapsed, PATIENCE_SECONDS)


class _TerminalBar:
    def __init__(self, title: str, console: Any) -> None:
        from rich import progress

        note = progress.TextColumn("{task.fields[note]}", markup=False)
        self._bar = progress.Progress(*progress.Progress.get_default_columns(), note, console=console, transient=True)
        self._task = self._bar.add_task(title, total=1, note="")
        self._bar.start()

    def show(self, fraction: float, note: str) -> None:
        self._bar.update(self._task, completed=fraction, note=note)

    def stop(self) -> None:
        self._bar.stop()


class _NotebookBar:
    """One output of the cell, rewritten in place and emptied at the end. It needs no widgets."""

    def __init__(self, title: str) -> None:
        self._title, self._due = title, 0.0
        self._output = sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, fraction: float, note: str) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _NOTEBOOK_SECONDS
            html = f'{escape(self._title)} <progress value="{fraction:.3f}"></progress> {fraction:.0%} {escape(note)}'
            self._output.update({"text/html": html, "text/plain": f"{self._title}: {fraction:.0%} {note}"}, raw=True)

    def stop(self) -> None:
        self._output.update({"text/plain": ""}, raw=True)


def _start_bar(title: str) -> _TerminalBar | _NotebookBar | None:
    if "IPython.display" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return _NotebookBar(title)
    from rich.console import Console

    console = Console(stderr=True)
    return _TerminalBar(title, console) if console.is_terminal else None
