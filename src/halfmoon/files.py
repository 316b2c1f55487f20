"""Writing files so that nothing is lost.

`write` and `replacing` never leave half a file. `OutputFile` and `OutputFolder` also replace only what halfmoon wrote
and nobody has changed since, which they know from a ledger of digests.
"""

import errno
import fnmatch
import glob
import hashlib
import json
import os
import shutil
import stat
import uuid
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, product
from pathlib import Path
from typing import Self

from halfmoon.errors import Doubt, InputError, Notice
from halfmoon.messages import Message, Option

PathLike = str | os.PathLike[str]
Digests = dict[str, str]  # of the files that one run wrote, by name

LEDGER = ".halfmoon-outputs"

# Version 0.2 kept no ledger. The file that each command wrote last, one that only it wrote, and the rest:
_UNRECORDED_RUNS = (
    ("model.halfmoon", "figures/importance.svg", ("report.html", "predictions.csv", "figures/*")),
    ("results.json", "figures/data.svg", ("index.html", "figures/*")),
    ("sweep.svg", "ranking.csv", ("sweep.csv", "ranking.csv")),
)
_WRITING_SECONDS = 120


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """An error names this path, and not a draft that the user has never heard of."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def check_writable(path: Path) -> None:
    """Raise now what writing the file would raise later. Nothing is changed."""
    with _blaming(path):
        if path.exists():
            if not path.is_file():
                raise InputError("{path} is a folder or a device, so it cannot be written as a file", path=path)
            if not path.stat().st_mode & stat.S_IWUSR:
                raise InputError("{path} is read-only; choose another {out}", path=path, out=Option("out"))
            path.open("r+b").close()
            path.rename(path)  # Windows refuses this while any program has the file open
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not folder.is_dir():
            raise InputError("{path} is a file, so it cannot be used as a folder", path=folder)
        probe = folder / _draft_name()
        probe.touch()
        probe.unlink()


def _draft_name() -> str:
    return f".halfmoon-{uuid.uuid4().hex[:12]}"


def _move(draft: Path, path: Path) -> None:
    """The file keeps its mode, and a link still leads to it."""
    check_writable(path)
    with _blaming(path):
        real = path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        if real.exists():
            with suppress(PermissionError):  # some shared drives have no modes
                shutil.copymode(real, draft)
        try:
            draft.replace(real)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            write(real, draft.read_bytes())


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only once it has been written in full."""
    path = Path(path)
    check_writable(path)
    draft = path.resolve().with_name(_draft_name() + path.suffix)
    try:
        with _blaming(path):
            draft.parent.mkdir(parents=True, exist_ok=True)
            yield draft
        _move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: PathLike, content: str | bytes) -> None:
    """Text is written as UTF-8."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path]) -> None:
    for given, written in product(filter(None, inputs), outputs):
        if given.exists() and written.exists() and given.samefile(written):
            raise InputError(
                "{path} is also an input, and would be overwritten; choose another {out}",
                path=written,
                out=Option("out"),
            )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unrecorded_runs(folder: Path) -> Iterator[Digests]:
    """A file that somebody has edited is newer than the run's last."""
    for last, sign, patterns in _UNRECORDED_RUNS:
        if (folder / last).is_file() and (folder / sign).is_file():
            end = (folder / last).stat().st_mtime
            paths = [path for pattern in (last, *patterns) for path in folder.glob(pattern) if path.is_file()]
            yield {
                path.relative_to(folder).as_posix(): _digest(path)
                for path in paths
                if end - _WRITING_SECONDS <= path.stat().st_mtime <= end
            }


class OutputFolder:
    """The files of one run. Make it before the work, since it tests that `names` can be written.

    Within `with`, write anything beneath `draft`. At the end it all moves into the folder, and whatever else the
    earlier run of these names wrote is deleted. If the block fails, the folder stays as it was.
    Only files that match the pattern `stale` are deleted. `inputs` are never touched; nor, even with `force`, are
    the names in `keep` once the user has edited them.
    """

    def __init__(
        self,
        folder: PathLike,
        names: Sequence[str],
        *,
        force: bool = False,
        inputs: Iterable[PathLike | None] = (),
        keep: Sequence[str] = (),
        stale: str = "*",
    ) -> None:
        self.folder, self._names, self._force, self._keep = Path(folder), names, force, keep
        self._stale = stale
        self._inputs = [Path(one) for one in inputs if one]
        self._runs = self._earlier_runs()
        self._written: Digests = {}
        self._folder_of_drafts: Path | None = None
        for name in names:
            self._check(name)

    @property
    def _ledger(self) -> Path:
        return self.folder / LEDGER

    def _earlier_runs(self) -> list[Digests]:
        try:
            return [dict(run) for run in json.loads(self._ledger.read_bytes())]
        except (OSError, ValueError, TypeError):
            return list(_unrecorded_runs(self.folder))

    def _is_ours(self, name: str) -> bool:
        digests = [run[name] for run in self._runs if name in run]
        return bool(digests) and (self.folder / name).is_file() and _digest(self.folder / name) in digests

    def _is_users(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and path.stat().st_size > 0 and not self._is_ours(name)

    def _check(self, name: str) -> None:
        path = self.folder / name
        refuse_overwriting(self._inputs, [path])
        check_writable(path)
        if not self._force and self._is_users(name):
            raise Doubt(
                "{path} would be lost, and halfmoon did not write it as it is now. Choose another {out}, or replace it",
                path=path,
                out=Option("out"),
                answers=[Option("force", True)],
            )

    @property
    def draft(self) -> Path:
        if self._folder_of_drafts is None:
            with _blaming(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                self._folder_of_drafts = self.folder / _draft_name()
                self._folder_of_drafts.mkdir()
        return self._folder_of_drafts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._folder_of_drafts is None:
            return
        try:
            if error is None:
                self.publish()
            elif isinstance(error, OSError) and Path(str(error.filename)).is_relative_to(self.draft):
                error.filename = str(self.folder / Path(error.filename).relative_to(self.draft))
        finally:
            shutil.rmtree(self.draft, ignore_errors=True)

    def publish(self) -> None:
        """Move what is written so far into place: a model, say, which must outlast a failure of its report."""
        try:
            for draft in sorted(self.draft.rglob("*")):
                name = draft.relative_to(self.draft).as_posix()
                if draft.is_file() and name != LEDGER and not (name in self._keep and self._is_users(name)):
                    name, digest = self._free_name(name), _digest(draft)
                    _move(draft, self.folder / name)
                    self._written[name] = digest
            self._drop_stale_files()
        finally:
            self._record()

    def _free_name(self, name: str) -> str:
        """A file that was opened or edited during the work costs neither itself nor the work."""
        try:
            self._check(name)
        except (InputError, PermissionError):
            others = (Path(name).with_stem(f"{Path(name).stem} ({number})").as_posix() for number in count(2))
            other = next(other for other in others if not (self.folder / other).exists())
            paths = {"path": self.folder / name, "other": self.folder / other}
            warnings.warn(Notice(Message("{path} cannot be replaced, so see {other}", **paths)), stacklevel=2)
            return other
        return name

    def _drop_stale_files(self) -> None:
        inside = self.folder.resolve()
        for run in self._runs:
            if run.keys().isdisjoint(self._names):
                continue
            for name in fnmatch.filter(run, self._stale):
                path = self.folder / name
                with suppress(InputError, OSError):  # an input, or a file that is read-only or open, stays
                    if name not in self._written and path.resolve().is_relative_to(inside) and self._is_ours(name):
                        self._check(name)
                        path.unlink()
                    del run[name]

    def _record(self) -> None:
        with suppress(InputError, OSError):  # without the ledger, the next run only has to ask
            write(self._ledger, json.dumps([run for run in (*self._runs, self._written) if run], indent=1))


class OutputFile(OutputFolder):
    """One file among the user's own, to be written at `draft_path`. Its ledger lies in the user's cache."""

    def __init__(self, path: PathLike, *, force: bool = False, inputs: Iterable[PathLike | None] = ()) -> None:
        self.path = Path(path)
        super().__init__(
            self.path.parent, [self.path.name], force=force, inputs=inputs, stale=glob.escape(self.path.name)
        )

    @property
    def _ledger(self) -> Path:
        from platformdirs import user_cache_path

        key = hashlib.sha256(os.fsencode(os.path.normcase(self.path.resolve()))).hexdigest()
        return user_cache_path("halfmoon", appauthor=False) / "outputs" / key[:32]

    @property
    def draft_path(self) -> Path:
        return self.draft / self.path.name
