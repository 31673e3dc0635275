"""Perturbation experiments, in MIDAS or plain tables, as the tidy table."""

from typing import Any

import numpy as np
import pandas as pd

from cascadelib.files import numbers, words
from cascadelib.files.declaration import Declaration, option
from cascadelib.files.design import Design
from cascadelib.files.reading import Reading, interpret
from cascadelib.files.roles import TREATMENTS, refuse_unclear, row_codes
from cascadelib.files.sheet import Paths, Sheet, read_sheet
from cascadelib.files.text import find, listed


def read_perturbations(
    path: Paths, sheet: str | int | None = None, declaration: Any = None, **declared: Any
) -> pd.DataFrame:
    """Read a MIDAS file, or a plain long or wide table, with one row per measured value.

    ``path`` is a CSV, TSV or Excel file, or a list of those that make one experiment, and
    ``sheet`` a workbook's sheet. ``declaration`` is a `Declaration` or the path of its TOML file,
    and any of its fields may be given as keywords, as in ``stimuli="oxygen", control="21%"``.

    The columns are cell_line, stimuli, inhibitors, time, readout and value; also plate if there
    are several, and well if the order of the values would not tell which share a well. Nothing is
    averaged. ``attrs["notes"]`` and ``Declaration.of(table)`` say how the file was read.
    """
    return _tidy(read_sheet(path, Declaration.of(declaration, sheet=sheet, **declared)))


def read_midas(
    path: Paths, sheet: str | int | None = None, declaration: Any = None, **declared: Any
) -> pd.DataFrame:
    """Read a MIDAS file as `read_perturbations` does, with its parameters. Others are refused."""
    table = read_sheet(path, Declaration.of(declaration, sheet=sheet, **declared))
    if not any(words.midas_parts(name)[0] == "DV" for name in table.columns):
        table.refuse(
            f"no column starts with DV:, as MIDAS values do. It has {listed(table.columns)}."
        )
    return _tidy(table)


def _tidy(sheet: Sheet) -> pd.DataFrame:
    reading = interpret(sheet)
    sheet = reading.sheet
    refuse_unclear(sheet.columns, reading.roles, listed(sheet.files))
    require_treatments(reading)
    values, readouts = reading.values()
    if sheet.declared.signals and reading.where("readout"):
        chosen = [find(name, set(readouts.flat), "readout") for name in sheet.declared.signals]
        values[~np.isin(readouts[:, 0], chosen)] = np.nan
    times = reading.times(values)
    labels, rows = Design(reading).labels()
    kept, column = np.nonzero(~np.isnan(values)[rows])
    if not kept.size:
        sheet.refuse("there are no measured values. Export the table again.")
    row = rows[kept]
    table = labels.take(kept).reset_index(drop=True)
    table["time"] = times[row, column]
    table["readout"] = np.broadcast_to(readouts, values.shape)[row, column]
    table["value"] = values[row, column]
    plates = sheet.names(*reading.where("plate"))
    if len(set(plates[rows])) > 1:
        table["plate"] = plates[row]
        sheet.note("Plates", pd.unique(plates[rows]))
    if reading.where("readout"):
        _add_wells(table, reading.codes(reading.sample_columns(readouts[:, 0]))[row], column)
    elif len(table) < len(rows) * values.shape[1]:
        earlier = pd.Series(readouts[0]).groupby(readouts[0]).cumcount().to_numpy()
        _add_wells(table, row, earlier[column])
    names = pd.unique(readouts[rows].ravel() if len(readouts) > 1 else readouts[0])
    sheet.note("Readouts", names)
    sheet.note("Times", (f"{time:g}" for time in np.sort(table["time"].unique())))
    sheet.notes.append(
        f"Values read: {len(table):,}. Empty or missing, and left out: "
        f"{len(rows) * values.shape[1] - len(table):,}. Values that share a cell line, treatment, "
        "time and readout count as replicates."
    )
    return reading.describe(table, readouts.flat)


def require_treatments(reading: Reading) -> None:
    """Refuse a plain table that has no column of treatments, and suggest one."""
    columns = reading.sheet.columns
    if not reading.where(*TREATMENTS, "dose") and not any(words.midas_parts(c)[0] for c in columns):
        texts = [
            c for c in reading.where("well", "ignore") if not numbers.holds_numbers(columns[c])
        ]
        reading.sheet.refuse(
            f"no column names a treatment. Name those that do, as in "
            f"{option('treatments', [*texts, *columns][0])}. It has {listed(columns)}."
        )


def _add_wells(table: pd.DataFrame, samples: np.ndarray, repeats: np.ndarray) -> None:
    """Number the wells, unless the nth value of each readout is from the nth well anyway."""

    def codes(*arrays: Any) -> np.ndarray:
        return row_codes(*arrays, count=len(table))

    def nth(groups: np.ndarray) -> np.ndarray:
        return pd.Series(groups).groupby(groups).cumcount().to_numpy()

    condition = codes(*(table[name] for name in table.columns.drop(["readout", "value"])))
    readouts = codes(table["readout"])
    samples = codes(condition, samples, repeats)
    wells = codes(samples, nth(codes(samples, readouts)))
    assumed = codes(condition, nth(codes(condition, readouts)))
    if codes(wells, assumed).max() > min(wells.max(), assumed.max()):
        table["well"] = wells + 1
