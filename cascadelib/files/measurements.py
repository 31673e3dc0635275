"""Measurements for the tree method: a row per sample and a column per signal."""

from pathlib import Path

import numpy as np
import pandas as pd

from cascadelib.files.midas import is_midas, midas_design, midas_values
from cascadelib.files.plain import column_roles, where
from cascadelib.files.roles import NAMES
from cascadelib.files.sheet import Sheet, read_sheet
from cascadelib.files.table import as_frame
from cascadelib.files.text import check_size
from cascadelib.files.treatments import read_names


def read_measurements(path: str | Path, sheet: str | int | None = None) -> pd.DataFrame:
    """Read a wide, long or MIDAS table as a wide one. Replicates stay rows of their own.

    A signal that was measured at one time of its own, as a late response is, joins the other
    signals of its condition. ``attrs["notes"]`` says how the file was read.
    """
    table = read_sheet(path, sheet)
    wide = _from_midas(table) if is_midas(table) else _from_plain(table)
    wide.attrs["notes"] = table.notes
    return wide


def _from_plain(sheet: Sheet) -> pd.DataFrame:
    roles = column_roles(sheet)
    for column in where(roles, *NAMES, "cell line", "readout", "text"):
        sheet.cells[:, column] = read_names(sheet, column)
    return _from_long(sheet, roles) if "value" in roles else as_frame(sheet)


def _from_long(sheet: Sheet, roles: list[str]) -> pd.DataFrame:
    table, named = as_frame(sheet), roles.index("readout")
    signals = pd.Series(sheet.cells[:, named])
    sheet.refuse_any((signals == "").to_numpy(), named, "names no signal. Fill it in.")
    others = [i for i, kind in enumerate(roles) if kind not in ("readout", "value")]
    keys = [i for i in others if _describes_sample(sheet, i, roles[i], signals)]
    sheet.note(
        "Columns ignored, as they describe single values",
        sheet.names(i for i in others if i not in keys),
    )
    sheet.notes.append(
        f"A long table: each {sheet.header[named]} became a column. Repeats of a condition stay "
        "separate rows, paired across signals in the file's order."
    )
    samples = sheet.distinct(keys)[1]
    nth = signals.groupby([samples, signals]).cumcount().to_numpy()
    rows = pd.factorize(samples * (nth.max() + 1) + nth)[0]
    columns, names = pd.factorize(signals)
    values = np.column_stack([sheet.numbers(column) for column in where(roles, "value")])
    check_size(sheet.name, (rows.max() + 1) * values.shape[1], len(names))
    wide = np.full((rows.max() + 1, values.shape[1], len(names)), np.nan)
    wide[rows, :, columns] = values
    first = np.unique(rows, return_index=True)[1].repeat(values.shape[1])
    clocks = [sheet.header[i] for i in keys if roles[i] == "time"]
    return _beside(
        sheet,
        table.iloc[first, keys],
        pd.DataFrame(wide.reshape(len(first), -1), columns=names),
        clocks,
    )


def _describes_sample(sheet: Sheet, column: int, kind: str, signals: pd.Series) -> bool:
    """Unlike a well or an antibody's lot, what describes a sample is shared by its signals."""
    if kind in ("note", "spread"):
        return False
    if kind in (*NAMES, "given", "dose", "time", "cell line") or signals.nunique() == 1:
        return True
    return (signals.groupby(sheet.cells[:, column]).transform("nunique") > 1).mean() > 0.5


def _from_midas(sheet: Sheet) -> pd.DataFrame:
    times, names, values = midas_values(sheet)
    rows, labels = midas_design(sheet).labels()
    rows_measured = ~np.isnan(values[rows]).all(axis=1)
    times = np.where(np.isnan(values), np.nan, times)
    clock = _row_times(times)
    differs = (~np.isnan(times) & (times != clock[:, None])).any(axis=0)
    sheet.note("Taken at another time than the rest of their row, and kept in it", names[differs])
    samples = pd.DataFrame({**labels, "time": clock[rows]})[rows_measured]
    return _beside(
        sheet, samples, pd.DataFrame(values[rows][rows_measured], columns=names), ["time"]
    )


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
