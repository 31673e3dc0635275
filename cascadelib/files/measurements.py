"""Measurements for the tree method: a row per sample and a column per signal."""

from typing import Any

import numpy as np
import pandas as pd

from cascadelib.files import words
from cascadelib.files.declaration import Declaration
from cascadelib.files.design import Design
from cascadelib.files.reading import Reading, interpret
from cascadelib.files.roles import TREATMENTS
from cascadelib.files.sheet import Paths, Sheet, read_sheet
from cascadelib.files.table import as_frame
from cascadelib.files.text import check_size, find, listed

_OF_THE_RESULT = ("response", "signals", "group", "dose")  # may name what reshaping makes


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
    if any(words.midas_parts(name)[0] == "DV" for name in reading.roles):
        wide = _from_midas(reading)
    else:
        _tidy_labels(reading)
        is_long = reading.where("readout")
        wide = _from_long(reading) if is_long else as_frame(reading.sheet, reading.roles)
    return reading.describe(wide, wide.columns)


def _tidy_labels(reading: Reading) -> None:
    """Give each label one spelling, and keep the chosen cell line."""
    sheet, lines = reading.sheet, reading.where("cell_line_column")
    for column in reading.where(*TREATMENTS, "cell_line_column", "unclear"):
        sheet.columns[column] = sheet.names(column)
    if only := sheet.declared.cell_line:
        names = sheet.names(*lines)
        reading.sheet = sheet.take(names == find(only, sorted(set(names) - {""}), "cell line"))


def _from_long(reading: Reading) -> pd.DataFrame:
    sheet, (values, readouts) = reading.sheet, reading.values()
    keys = reading.sample_columns(readouts[:, 0])
    reading.roles |= {c: "ignore" for c in reading.where("replicate", "well") if c not in keys}
    sheet.notes.append(
        f"A long table: each {listed(reading.where('readout'))} became a column. Repeats of a "
        "condition stay separate rows, paired across signals in the file's order."
    )
    samples, (columns, names) = reading.codes(keys), pd.factorize(readouts[:, 0])
    nth = pd.Series(columns).groupby([samples, columns]).cumcount().to_numpy()
    rows = pd.factorize(samples * (nth.max() + 1) + nth)[0]
    check_size(listed(sheet.files), (rows.max() + 1) * values.shape[1], len(names))
    wide = np.full((rows.max() + 1, values.shape[1], len(names)), np.nan)
    wide[rows, :, columns] = values
    first = np.unique(rows, return_index=True)[1].repeat(values.shape[1])
    table = as_frame(sheet.take(first), {key: reading.roles[key] for key in keys})
    signals = pd.DataFrame(wide.reshape(len(first), -1), columns=names)
    return _beside(sheet, table, signals.dropna(axis=1, how="all"), reading.where("time"))


def _from_midas(reading: Reading) -> pd.DataFrame:
    sheet = reading.sheet
    reading.roles |= {
        c: "signals" for c in reading.where("ignore") if words.midas_parts(c)[0] == "DV"
    }
    values, (names,) = reading.values()
    times = np.where(np.isnan(values), np.nan, reading.times(values))
    clock = _row_times(times)
    differs = (~np.isnan(times) & (times != clock[:, None])).any(axis=0)
    sheet.note("Taken at another time than the rest of their row, and kept in it", names[differs])
    samples, rows = Design(reading).labels()
    samples["time"] = clock[rows]
    for column in reading.where("plate", "replicate", "unclear"):
        samples[words.subject(column)] = sheet.columns[column][rows]
    measured = ~np.isnan(clock[rows])
    signals = pd.DataFrame(values[rows][measured], columns=names)
    wide = _beside(sheet, samples[measured], signals, ["time"])
    wide.attrs = samples.attrs
    return wide


def _row_times(times: np.ndarray) -> np.ndarray:
    """The time that most of a row's readouts share, or the earliest of equals."""
    clock = np.fmin.reduce(times, axis=1)
    for row in np.flatnonzero(np.fmax.reduce(times, axis=1) > clock):
        distinct, counts = np.unique(times[row][~np.isnan(times[row])], return_counts=True)
        clock[row] = distinct[counts.argmax()]
    return clock


def _beside(
    sheet: Sheet, samples: pd.DataFrame, signals: pd.DataFrame, clocks: list[str]
) -> pd.DataFrame:
    for name in samples.columns.intersection(signals.columns):
        sheet.refuse(f"{name} names both a signal and a column. Rename one.")
    if signals.isna().all(axis=None):
        sheet.refuse("there are no measured values. Export the table again.")
    wide = pd.concat([samples.reset_index(drop=True), signals], axis=1)
    if len(clocks) != 1:
        return wide
    late = _late_signals(wide[clocks[0]], signals.notna())
    sheet.note(
        "Taken at a later time, and joined to each condition's rows in replicate order",
        late,
    )
    for name in late:
        wide = _join_late(
            wide, name, list(samples.columns.drop(clocks)), clocks[0], signals.columns
        )
    return wide


def _late_signals(times: pd.Series, measured: pd.DataFrame) -> list[str]:
    """Signals with one time, at which none of those with the earliest time was measured."""
    at = measured.groupby(times).any()
    at = at[at.any(axis=1)]
    if at.empty:
        return []
    early = at.loc[:, at.iloc[0]].any(axis=1)
    return list(at.columns[(at.sum() == 1) & ~at[early].any()])


def _join_late(
    wide: pd.DataFrame, name: str, keys: list[str], clock: str, signals: pd.Index
) -> pd.DataFrame:
    """Give the nth value of a condition to its nth row at each time; any left keep their row."""
    condition = wide.groupby(keys, dropna=False).ngroup() if keys else pd.Series(0, wide.index)
    hosts = wide[name].isna() & (wide[clock] < wide[clock][wide[name].notna()].min())
    late = wide[name].dropna()
    source = pd.MultiIndex.from_arrays([condition[late.index], late.groupby(condition).cumcount()])
    nth = wide[hosts].groupby([condition, clock]).cumcount()
    found = source.get_indexer(pd.MultiIndex.from_arrays([condition[hosts], nth]))
    wide.loc[late.index[found[found >= 0]], name] = np.nan
    wide.loc[nth.index[found >= 0], name] = late.to_numpy()[found[found >= 0]]
    return wide.dropna(subset=signals, how="all", ignore_index=True)
