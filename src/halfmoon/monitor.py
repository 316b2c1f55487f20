"""The one object through which a long job reports its progress, and is cancelled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from halfmoon import checks
from halfmoon.messages import Message, translated
from halfmoon.progress import Progress


class Cancelled(KeyboardInterrupt):
    """The job stopped because its monitor was cancelled."""


class Monitor:
    """`listen` hears the share of the job that is done, and what it is doing. Any thread may call `cancel`."""

    def __init__(self, listen: Callable[[float, Message], object] = lambda *_: None) -> None:
        self._listen, self.cancelled = listen, threading.Event()

    def cancel(self) -> None:
        self.cancelled.set()

    def show(self, fraction: float, stage: Message) -> None:
        """Also a point at which the job may end."""
        if self.cancelled.is_set():
            raise Cancelled
        self._listen(min(fraction, 1), stage)

    def part(self, start: float, end: float) -> "Monitor":
        """For a step that takes the job from `start` to `end`."""
        part = Monitor(lambda fraction, stage: self._listen(start + fraction * (end - start), stage))
        part.cancelled = self.cancelled
        return part

    def parts(self, count: int) -> list["Monitor"]:
        """For equal steps that may run side by side."""
        done, turn = [0.0] * count, threading.Lock()

        def listen(k: int, fraction: float, stage: Message) -> None:
            with turn:
                done[k] = fraction
                self._listen(sum(done) / count, stage)

        parts = [Monitor(partial(listen, k)) for k in range(count)]
        for part in parts:
            part.cancelled = self.cancelled
        return parts


@contextmanager
def watching(progress: bool | Monitor, title: str, language: str = "en") -> Iterator[Monitor]:
    """The caller's own monitor; or one that draws a bar on standard error, if `progress` is true."""
    if isinstance(progress, Monitor):
        yield progress
        return
    with Progress(translated(title, language), checks.flag("progress", progress)) as bar:
        yield Monitor(lambda fraction, stage: bar.show(fraction, stage.worded(language)))
