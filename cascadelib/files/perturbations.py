"""Perturbation experiments, in MIDAS or plain tables, as the tidy table."""

from typing import Any

import numpy as np
import pandas as pd

from cascadelib.conditions import CONDITION_COLUMNS, TIDY_COLUMNS
from cascadelib.files import numbers, words
from cascadelib.files.declaration import Declaration, option
from cascadelib.files.design import Design
from cascadelib.files.reading import UNLABELLED, Reading, interpret, unlabelled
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
    values = reading.values()
    if sheet.declared.signals and reading.where("readout"):
        known = list(values["readout"].unique())
        chosen = [find(name, known, "readout") for name in sheet.declared.signals]
        values = values[values["readout"].isin(chosen)]
    labels, plates = Design(reading).labels(), sheet.names(*reading.where("plate"))
    table = values.assign(time=reading.times(values)).merge(labels, on="row")
    if table.empty:
        sheet.refuse("there are no measured values. Export the table again.")
    _check_unlabelled(reading, table)
    keys = ["cell_line", *CONDITION_COLUMNS]
    extra = ["plate"] if len(set(plates[labels["row"]])) > 1 else []
    table["plate"] = pd.Categorical(plates)[table["row"]]
    is_full = len(values) == len(sheet.rows) * len(values["readout"].cat.categories)
    extra += ["well"] if not is_full and _needs_wells(table, [*keys, *extra]) else []
    table = table[[*TIDY_COLUMNS, *extra]]
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
    table.attrs = labels.attrs
    sheet.note("Readouts", readouts := table["readout"].unique())
    sheet.note("Times", (f"{time:g}" for time in np.sort(table["time"].unique())))
    sheet.note("Plates", table["plate"].unique() if "plate" in table else [])
    sheet.notes.append(
        f"Values read: {len(table):,}. Those that share a cell line, treatment, time and readout "
        "count as replicates."
    )
    return reading.describe(table, readouts)


def require_treatments(reading: Reading) -> None:
    """Refuse a plain table that has no column of treatments, and suggest one."""
    columns = reading.sheet.columns
    if not reading.where(*TREATMENTS, "dose") and not any(words.midas_parts(c)[0] for c in columns):
        texts = [name for name in columns if not numbers.holds_numbers(columns[name])]
        with_none = [
            c for c in texts if any(map(words.CONTROL.fullmatch, filter(None, columns[c])))
        ]
        likeliest = [*with_none, *texts, *columns][0]
        reading.sheet.refuse(
            f"no column names a treatment. Name those that do, as in "
            f"{option('treatments', likeliest)}. It has {listed(columns)}."
        )


def _check_unlabelled(reading: Reading, table: pd.DataFrame) -> None:
    """Wells with no label, far below the wells labelled untreated, may hold no cells."""
    is_bare = unlabelled(reading.sheet, reading.roles)[table["row"]]
    if not is_bare.any() or UNLABELLED in reading.sheet.declared.control:
        return
    untreated = table[(table["stimuli"] == "") & (table["inhibitors"] == "")]
    levels = untreated.groupby([is_bare[untreated.index], "readout"])["value"].median().unstack()
    if len(levels) > 1 and (levels.loc[True] / levels.loc[False]).abs().median() < 1 / 3:
        reading.sheet.refuse(
            f"wells with no label lie far below the untreated ones. Add --blank {UNLABELLED} if "
            f"they are background, or --control {UNLABELLED} if they are untreated.",
            row=table["row"][is_bare].iloc[0],
        )


def _needs_wells(table: pd.DataFrame, keys: list[str]) -> bool:
    """Whether the nth values of a condition's readouts may be from different wells."""
    condition = row_codes(*(table[key] for key in keys))
    nth = table.groupby(row_codes(condition, table["readout"]), sort=False).cumcount()
    return bool((row_codes(condition, nth) != row_codes(condition, table["well"])).any())
