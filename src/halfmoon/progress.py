"""Progress on standard error, shown only once a job has proved to be long."""

import sys
import time
from typing import Any, Self

PATIENCE_SECONDS = 2.0


class Progress:
    """A bar in a terminal or notebook. Elsewhere it prints a line, at times that double so that logs stay short."""

    def __init__(self, title: str, enabled: bool = True, at_once: bool = False) -> None:
        self._title, self._began = title, time.monotonic()
        self._due = (0 if at_once else PATIENCE_SECONDS) if enabled else float("inf")
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, fraction: float, note: str = "") -> None:
        elapsed = time.monotonic() - self._began
        if elapsed < self._due:
            return
        self._bar = self._bar or self._start_bar()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=fraction, note=note)
        else:
            print(f"{self._title}: {fraction:.0%} after {elapsed:.0f} s  {note}".rstrip(), file=sys.stderr)
            self._due = max(2 * elapsed, PATIENCE_SECONDS)

    def _start_bar(self) -> Any:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        if not (console.is_terminal or console.is_jupyter):
            return None
        note = progress.TextColumn("{task.fields[note]}", markup=False)
        bar = progress.Progress(*progress.Progress.get_default_columns(), note, console=console, transient=True)
        bar.add_task(self._title, total=1, note="")
        bar.start()
        return bar
