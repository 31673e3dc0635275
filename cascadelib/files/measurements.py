"""Measurements for the tree method: a row per sample and a column per signal."""

from typing import Any

import numpy as np
import pandas as pd

from cascadelib.files import words
from cascadelib.files.declaration import Declaration
from cascadelib.files.design import Design
from cascadelib.files.reading import interpret
from cascadelib.files.roles import row_codes
from cascadelib.files.sheet import Paths, Sheet, read_sheet
from cascadelib.files.table import as_frame
from cascadelib.files.text import check_size, find, listed

# These may name a column that only reshaping makes, or that a table to classify lacks.
_OF_THE_RESULT = ("response", "signals", "group", "dose", "replicate")


def read_measurements(
    path: Paths, sheet: str | int | None = None, declaration: Any = None, **declared: Any
) -> pd.DataFrame:
    """Read a wide, long or MIDAS table as a wide one, with `read_perturbations`' parameters.

    Replicates stay rows of their own, and blank wells are left out. A signal that was measured at
    one time of its own, as a late response is, joins the other signals of its condition.
    ``attrs["notes"]`` and ``Declaration.of(table)`` say how the file was read.
    """
    stated = Declaration.of(declaration, sheet=sheet, **declared)
    reading = interpret(read_sheet(path, stated), absent=_OF_THE_RESULT)
    source = reading.sheet
    if any(words.midas_parts(name)[0] == "DV" for name in reading.roles):
        reading.roles |= {c: "signals" for c in reading.roles if words.midas_parts(c)[0] == "DV"}
        labels = Design(reading).labels()
        samples = labels.drop(columns="code").set_index("row").astype("str")
        for column in reading.where("plate", "replicate", "unclear"):
            samples[words.subject(column)] = source.columns[column][samples.index]
        values = reading.values()
        samples.insert(3, "time", _row_times(values.assign(time=reading.times(values)), source))
        wide = _widened(source, samples, values, ["time"])
        wide.attrs = labels.attrs
        reading.found["measured"] = list(wide.columns.drop(samples.columns))
        return reading.describe(wide, wide.columns)
    if stated.cell_line:
        lines = source.names(*reading.where("cell_line_column"))
        chosen = find(stated.cell_line, sorted(set(lines) - {""}), "cell line")
        source = reading.sheet = source.take(lines == chosen)
    if reading.where("readout"):
        keys = {column: reading.roles[column] for column in reading.sample_columns()}
        source.note("A long table, made wide with a row for each", [*keys, "repeat of those"])
        wide = _widened(source, as_frame(source, keys), reading.values(), reading.where("time"))
        reading.found["measured"] = list(wide.columns.drop(list(keys)))
    else:
        wide = as_frame(source, reading.roles)
    return reading.describe(wide, wide.columns)


def _row_times(values: pd.DataFrame, sheet: Sheet) -> pd.Series:
    """The time that most of a MIDAS row's readouts share, or the earliest of equals."""
    counts = values.groupby(["row", "time"]).size().sort_values(ascending=False, kind="stable")
    times = counts.reset_index().drop_duplicates("row").set_index("row")["time"]
    others = values["readout"][values["time"] != values["row"].map(times)].unique()
    sheet.note("Taken at another time than the rest of their row, and kept in it", others)
    return times


def _widened(
    sheet: Sheet, samples: pd.DataFrame, values: pd.DataFrame, clocks: list[str]
) -> pd.DataFrame:
    """A row for each well, with what ``samples`` says of the file's row that it stands in."""
    if values.empty:
        sheet.refuse("there are no measured values. Export the table again.")
    rows, (columns, names) = row_codes(values["well"]), pd.factorize(values["readout"], sort=True)
    for name in samples.columns.intersection(names):
        sheet.refuse(f"{name} names both a signal and a column. Rename one.")
    check_size(listed(sheet.files), rows.max() + 1, len(names))
    grid = np.full((rows.max() + 1, len(names)), np.nan)
    grid[rows, columns] = values["value"]
    first = values["row"].to_numpy()[np.unique(rows, return_index=True)[1]]
    signals = pd.DataFrame(grid, first, list(names))
    wide = signals.join(samples, how="inner")[[*samples, *signals]].reset_index(drop=True)
    if len(clocks) == 1:
        late = _late_signals(wide[clocks[0]], wide[signals.columns].notna())
        sheet.note(
            "Taken at a later time, and joined to each condition's rows in replicate order", late
        )
        for name in late:
            _join_late(wide, name, list(samples.columns.drop(clocks)), clocks[0])
    return wide.dropna(subset=signals.columns, how="all", ignore_index=True)


def _late_signals(times: pd.Series, measured: pd.DataFrame) -> list[str]:
    """Signals with one time, at which none of those with the earliest time was measured."""
    at = measured.groupby(times).any()
    early = at.loc[:, at.iloc[:1].any()].any(axis=1)
    return list(at.columns[(at.sum() == 1) & ~at[early].any()])


def _join_late(wide: pd.DataFrame, name: str, keys: list[str], clock: str) -> None:
    """Give the nth value of a condition to its nth row at each time; any left keep their row."""
    condition = wide.groupby(keys, dropna=False).ngroup() if keys else pd.Series(0, wide.index)
    hosts = wide[name].isna() & (wide[clock] < wide[clock][wide[name].notna()].min())
    late = wide[name].dropna()
    source = pd.MultiIndex.from_arrays([condition[late.index], late.groupby(condition).cumcount()])
    nth = wide[hosts].groupby([condition, clock]).cumcount()
    found = source.get_indexer(pd.MultiIndex.from_arrays([condition[hosts], nth]))
    wide.loc[late.index[found[found >= 0]], name] = np.nan
    wide.loc[nth.index[found >= 0], name] = late.to_numpy()[found[found >= 0]]
