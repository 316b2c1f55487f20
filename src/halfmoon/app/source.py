"""The open table: its files, the options that the user has set, and what the library makes of them."""

from dataclasses import dataclass, replace
from typing import Any, Self

from halfmoon import checks
from halfmoon.app.fitting import TableJob
from halfmoon.app.forecasting import SeriesJob
from halfmoon.app.job import TARGETS, AppJob, Preparation
from halfmoon.errors import InputError
from halfmoon.options import names_in
from halfmoon.options.reading import Reading
from halfmoon.tables.table import Table
from halfmoon.web import forms
from halfmoon.web.uploads import File, read_tables

PLACES = ("table", "targets", "test")  # the files that a job may have
JOBS: dict[str, AppJob] = {"fit": TableJob(), "forecast": SeriesJob()}  # by the name of the command


@dataclass(frozen=True, eq=False)
class Source:
    """Each change gives a new one, so a run keeps the one that it began with."""

    files: dict[str, File]
    mode: str
    values: dict[str, Any]  # as the form holds them
    table: Table | None = None
    plan: Preparation | None = None
    doubt: InputError | None = None  # why there is no table, or no plan

    @classmethod
    def read(cls, files: dict[str, File], mode: str, values: dict[str, Any]) -> Self:
        source = cls(files, mode, values)
        try:
            table = read_tables(files["table"], files.get("targets"), Reading(**forms.keywords(values, Reading)))
        except InputError as error:
            return replace(source, doubt=error)
        return replace(source, table=table)._planned()

    def _planned(self, unchanged: Preparation | None = None) -> Self:
        if self.table is None:
            return self
        try:
            keywords = self.keywords
            return replace(self, plan=unchanged or self.job.plan(self.table, keywords), doubt=None)
        except InputError as error:
            return replace(self, plan=None, doubt=error)

    @property
    def job(self) -> AppJob:
        return JOBS[self.mode]

    @property
    def keywords(self) -> dict[str, Any]:
        return forms.keywords(self.values, *self.job.kinds)

    def with_file(self, place: str, file: File | None) -> Self:
        files = {name: one for name, one in (self.files | {place: file}).items() if one}
        return replace(self, files=files) if place == "test" else self.read(files, self.mode, self._for_any_table())

    def with_mode(self, mode: str) -> Self:
        return replace(self, mode=mode)._planned()

    def with_options(self, values: dict[str, Any]) -> Self:
        changed = {name for name in values | self.values if values.get(name) != self.values.get(name)}
        if changed.isdisjoint(names_in(Reading)):
            return replace(self, values=values)._planned(self.plan if changed <= self.job.unplanned else None)
        source = self.read(self.files, self.mode, values)
        if self.table is not None and source.table is not None and source.table.names != self.table.names:
            return replace(source, values=source._for_any_table())._planned()
        return source

    def _for_any_table(self) -> dict[str, Any]:
        """Without the options that name columns."""
        named = {"task", *(option for job in JOBS.values() for option in job.role_options.values())}
        return {name: value for name, value in self.values.items() if name not in named}

    def role_of(self, name: str) -> str:
        """Until there is a plan, only what the user has said is known."""
        if self.plan:
            return self.plan.roles[name]
        said = [role for role, option in self.job.role_options.items() if name in self._columns(option)]
        if said and said[0] in TARGETS and self.values.get("task") in said:
            return str(self.values["task"])
        return said[0] if said else "automatic"

    def _columns(self, option: str) -> list[str]:
        given = self.values.get(option) or []
        return [given] if isinstance(given, str) else list(given)

    def with_role(self, place: int, role: str) -> Self:
        if self.table is None:
            raise InputError("open a table first")
        name = self.table.names[checks.whole("place", place, 0, len(self.table.names) - 1)]
        options = self.job.role_options
        checks.choice("role", role, options)
        lists = {option: [one for one in self._columns(option) if one != name] for option in options.values()}
        if self.plan:  # what was chosen for the user stays, unless it is this column
            lists["target"] = [one for one, its in self.plan.roles.items() if its in TARGETS and one != name]
        kept = {option: value for option, value in (self.values | lists).items() if value != []}
        values = self.job.assign(kept, name, role, self.plan)
        if "target" in values:
            values["target"] = [one for one in self.table.names if one in values["target"]]
        source = self.with_options(values)
        return source.with_options(self.job.insist(source.values, name, role, source.plan))
