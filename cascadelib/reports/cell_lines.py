"""Keeping cell lines apart: one fit each, side by side, and one table of results for all."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from itertools import chain
from operator import attrgetter
from typing import Any

import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.declaration import Declaration
from cascadelib.files.text import fold, listed
from cascadelib.reports import showing

MAX_LINES = 500
MAX_DRAWN, FEW = 15, 4
WORKERS_START = 3.0  # seconds of work below which starting other processes costs more than it saves


class CellLines(dict[str, Any]):
    """A dict from each cell line's name to its ``items``: its rows, its model or its result.

    ``jobs`` is the number of lines that are worked on at once. None takes all cores, once the
    first line shows that the work is long enough to gain by it. Results do not depend on it.
    """

    def __init__(self, items: Any = (), jobs: int | None = None) -> None:
        if jobs is not None and (not isinstance(jobs, int) or jobs == 0):
            raise InputError(f"--jobs takes a number of processes, such as 2, and not {jobs!r}.")
        super().__init__(items)
        self.jobs = jobs
        self.left_out: list[str] = []

    @classmethod
    def split(cls, table: pd.DataFrame, jobs: int | None = None) -> "CellLines":
        """The rows of each line in ``table``, to be worked on in so many ``jobs``.

        Without lines, or if they were declared as the groups of one tree, there is one, named "".
        """
        declared = Declaration.of(table)
        names = {fold(name) for name in (*declared.cell_line_column, "cell_line")}
        present = [name for name in table if fold(name) in names - {*map(fold, declared.group)}]
        if not present:
            return cls({"": table}, jobs)
        lines = table.groupby(table[present[0]].fillna("").astype(str), sort=False)
        if lines.ngroups > MAX_LINES:
            raise InputError(f"There are over {MAX_LINES} cell lines. Choose one with --cell-line.")
        return cls(iter(lines), jobs)

    def fit(self, model: Any, **options: Any) -> "CellLines":
        """A copy of ``model`` fitted to each line's rows, with ``options`` passed to its fit."""
        return self._run(f"{type(model).__name__}.fit", _fit, [model], options)._whole()

    def map(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> "CellLines":
        """``function(item, *arguments, **options)`` for each line.

        An argument that is itself a CellLines gives each line its own. The function may run in
        another process, so it must return its result, and not store it in the item.
        """
        return self._run(getattr(function, "__name__", ""), function, arguments, options)._whole()

    def attempt(self, function: Callable[..., Any], *arguments: Any) -> "CellLines":
        """As `map` with ``function`` and ``arguments``, but unless all fail, lines that do are
        left out. The result's ``left_out`` has a sentence on each."""
        results = self._run(function.__name__, function, arguments, {})
        done = CellLines(
            {k: x for k, x in results.items() if not isinstance(x, InputError)}, self.jobs
        )
        done.left_out = [f"{k} was left out: {x}" for k, x in results.items() if k not in done]
        return done or results._whole()

    def spelt_as(self, known: "CellLines") -> "CellLines":
        """These lines under their names in ``known``. Where there is no choice, none is needed."""
        if len(self) == len(known) == 1 and ("" in self or "" in known):
            return CellLines(zip(known, self.values(), strict=True), self.jobs)
        spelling = {fold(line): line for line in known}
        if unknown := [line or "(none)" for line in self if fold(line) not in spelling]:
            raise InputError(
                f"The rows to predict have the cell line {listed(unknown)}, which has no model. "
                f"Give each row one of: {listed(known)}."
            )
        return CellLines({spelling[fold(line)]: item for line, item in self.items()}, self.jobs)

    def select(self, attribute: str | None) -> "CellLines":
        """That ``attribute`` of each line's item, or the item itself for None."""
        items = map(attrgetter(attribute), self.values()) if attribute else self.values()
        return CellLines(zip(self, items, strict=True), self.jobs)

    def table(self, attribute: str | None = None) -> pd.DataFrame:
        """All lines' tables, or that ``attribute`` of each item, with a column ``cell_line``."""
        tables = {
            line: table.reset_index(drop=not any(table.index.names))
            for line, table in self.select(attribute).items()
        }
        filled = {line: table for line, table in tables.items() if len(table)} or tables
        joined = pd.concat(filled or {"": pd.DataFrame()}).drop(
            columns="cell_line", errors="ignore"
        )
        return joined.droplevel(1).rename_axis("cell_line").reset_index()

    def sentences(self, attribute: str | None = None) -> list[str]:
        """All lines' sentences, or that ``attribute`` of each, led by the lines they hold for."""
        lines: dict[str, list[str]] = {}
        for line, sentences in self.select(attribute).items():
            for sentence in dict.fromkeys(sentences):
                lines.setdefault(sentence, []).append(line or "No cell line")
        return [
            sentence if len(names) == len(self) else f"{listed(names, MAX_LINES)}: {sentence}"
            for sentence, names in lines.items()
        ]

    def endings(self) -> dict[str, str]:
        """A distinct, safe ending of a file name for each line, or none if there is only one."""
        stems = {line: re.sub(r"[^\w-]+", "_", line).strip("_")[:40] for line in self}
        if len(stems) == 1:
            return dict.fromkeys(stems, "")
        clash = len({stem.casefold() for stem in stems.values()} - {""}) < len(stems)
        return {
            line: f"_{number}_{stem}" if clash else f"_{stem}"
            for number, (line, stem) in enumerate(stems.items(), start=1)
        }

    def some(self, most: int, done: str) -> "CellLines":
        """Up to ``most`` lines, evenly spaced. Of more, it says that only these were ``done``."""
        names = list(self)[:: -(-len(self) // most)]
        if len(names) < len(self):
            showing.say([f"To save time, {len(names)} of {len(self)} cell lines were {done}."])
        return CellLines({line: self[line] for line in names}, self.jobs)

    def drawn(self, most: int = MAX_DRAWN) -> list[tuple[str, str]]:
        """The first ``most`` lines with their file endings, to draw. It says if any remain.

        Of very many lines, a few are enough to show what the figures are like.
        """
        most = most if len(self) <= 2 * MAX_DRAWN else min(most, FEW)
        other = "--cell-line NAME draws any other."
        return showing.first(self.endings().items(), most, "cell lines", other)

    def _whole(self) -> "CellLines":
        """Raise the first error, under its line's name unless all lines have it."""
        errors = {line: str(x) for line, x in self.items() if isinstance(x, InputError)}
        for line, error in errors.items():
            if list(errors.values()).count(error) == len(self):
                raise InputError(error)
            raise InputError(
                f"Cell line {line}: {error} To go on, choose another with --cell-line."
            )
        return self

    def _run(
        self, label: str, function: Any, arguments: Iterable[Any], options: Mapping[str, Any]
    ) -> "CellLines":
        from joblib import Parallel, delayed
        from tqdm import tqdm

        def task(line: str) -> Any:
            def own(given: Any) -> Any:
                return given[line] if isinstance(given, CellLines) else given

            given = [self[line], *map(own, arguments)], {k: own(x) for k, x in options.items()}
            return delayed(_or_error)(function, *given)

        def results() -> Iterable[Any]:
            start, lines = time.perf_counter(), list(self)
            first = Parallel(1)(map(task, lines[:1])) if self.jobs is None else []
            rest = lines[len(first) :]
            is_long = len(rest) > 1 and (time.perf_counter() - start) * len(rest) > WORKERS_START
            jobs = (self.jobs or (-1 if is_long else 1)) if len(rest) > 1 else 1
            return chain(first, Parallel(jobs, return_as="generator")(map(task, rest)))

        # Under a command, the kernel's own error stream is the user's terminal.
        screen = sys.__stderr__ if showing.RUNNERS_FOLDER else sys.stderr
        style: dict[str, Any] = dict(unit="line", leave=False, file=screen, delay=0.5)
        style["mininterval"] = 0.2 if screen and screen.isatty() else 2  # spare a log
        bar = tqdm(results(), f"    {label}", len(self), disable=len(self) < 2, **style)
        return CellLines(zip(self, bar, strict=True), self.jobs)


def _fit(rows: pd.DataFrame, model: Any, **options: Any) -> Any:
    return deepcopy(model).fit(rows, **options)


def _or_error(function: Any, arguments: list[Any], options: dict[str, Any]) -> Any:
    try:
        return function(*arguments, **options)
    except InputError as error:
        return error
