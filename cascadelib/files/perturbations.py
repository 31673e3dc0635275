"""Perturbation experiments, and the conditions to predict from them, in MIDAS or plain tables."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cascadelib.conditions import without_dose
from cascadelib.files.matching import known_treatments, match_cell_lines, match_treatments
from cascadelib.files.midas import is_midas, midas_design, midas_values, prefixed
from cascadelib.files.plain import column_roles, where
from cascadelib.files.plain_design import plain_design
from cascadelib.files.roles import ASIDES, NAMES, without_unit
from cascadelib.files.sheet import Sheet, read_sheet
from cascadelib.files.text import fold, listed
from cascadelib.files.tidy import Design, tidy
from cascadelib.files.treatments import read_names, read_quantities, treatment

_REPLICATE_SUFFIX = re.compile(r"(?i)[ _.-]rep(licate)?[ _]?\d+$")
_A_TIME = re.compile(r"(?i)t? ?[\d.]+ ?(s|min|h)?")


def read_perturbations(path: str | Path, sheet: str | int | None = None) -> pd.DataFrame:
    """Read a MIDAS file, or a plain long or wide table, as the tidy table of `read_midas`."""
    table = read_sheet(path, sheet)
    if is_midas(table):
        return tidy(midas_design(table), *midas_values(table))
    roles = column_roles(table)
    design = plain_design(table, roles)
    readouts, values = _plain_values(table, roles)
    times = _plain_times(table, roles, ~np.isnan(values).all(axis=1))
    unknown = where(roles, "text") + (where(roles, "measured") if "value" in roles else [])
    _check_not_factors(table, unknown, design)
    ignored = sorted(where(roles, *ASIDES) + unknown)
    table.note("Columns ignored, as they hold no treatment, time or value", table.names(ignored))
    return tidy(design, times[:, None], readouts, values)


def _plain_values(sheet: Sheet, roles: list[str]) -> tuple[np.ndarray, np.ndarray]:
    columns = where(roles, "value") or where(roles, "measured")
    if not columns:
        sheet.refuse(
            "no column holds measurements. Add one for each readout, or two called readout and "
            f"value. It has {listed(sheet.header)}."
        )
    values = np.column_stack([sheet.numbers(column) for column in columns])
    if "value" not in roles:
        for column in (i for i in columns if _A_TIME.fullmatch(sheet.header[i])):
            sheet.refuse("this names no readout. Put times in one column called time.", column)
        names = [_REPLICATE_SUFFIX.sub("", name) for name in sheet.names(columns)]
        return np.array(names, dtype=object), values
    readouts = read_names(sheet, roles.index("readout"))
    unnamed = (readouts == "") & ~np.isnan(values).all(axis=1)
    sheet.refuse_any(unnamed, roles.index("readout"), "names no readout. Fill it in.")
    return readouts[:, None], values


def _plain_times(sheet: Sheet, roles: list[str], measured: np.ndarray) -> np.ndarray:
    clocks = where(roles, "time")
    if len(clocks) > 1:
        sheet.refuse(f"several columns hold a time: {listed(sheet.names(clocks))}. Keep one.")
    if not clocks:
        sheet.notes.append("No column gives a time, so all rows count as one, shown as time 1.")
        return np.ones(len(sheet.rows))
    times = read_quantities(sheet, clocks[0])
    sheet.refuse_any(np.isnan(times) & measured, clocks[0], "is no time. Fill it in.")
    return times


def _check_not_factors(sheet: Sheet, columns: list[int], design: Design) -> None:
    """To ignore a factor of the experiment, such as oxygen, would pool unlike conditions."""
    for column in columns:
        cells = sheet.cells[:, column]
        levels = set(cells)
        splits = len(set(zip(design.codes, cells, strict=True))) >= 1.5 * len(design.given)
        if splits and "" not in levels and 3 * len(levels) <= len(cells):
            sheet.refuse(
                f"it is unclear what {listed(cells, 4)} mean. Rename the column: treatment, "
                "cell line (to analyse them apart), replicate (to pool them) or notes.",
                column,
            )


def read_conditions(path: str | Path, data: pd.DataFrame) -> pd.DataFrame:
    """Read conditions to predict: stimuli, inhibitors and, if given, time and cell_line.

    Names are spelt as in the tidy table ``data``, and one that is not there is refused.
    Repeated conditions are listed once, and measured values are ignored.
    """
    sheet = read_sheet(path)
    if is_midas(sheet):
        design, clocks = midas_design(sheet), list(prefixed(sheet, "DA"))
    else:
        roles = _condition_roles(sheet, data)
        design, clocks = plain_design(sheet, roles), where(roles, "time")
    table = pd.DataFrame(match_treatments(design, data))
    table["cell_line"] = match_cell_lines(design, data)
    table = table.iloc[design.codes].assign(time=_asked_times(sheet, clocks))
    table = table.explode("time").explode("cell_line").astype({"time": float, "cell_line": "str"})
    stated = [name for name in ("time", "cell_line") if table[name].notna().any()]
    table = table[["stimuli", "inhibitors", *stated]].drop_duplicates(ignore_index=True)
    table.attrs["notes"] = [*sheet.notes, f"Conditions to predict: {len(table):,}."]
    return table


def _condition_roles(sheet: Sheet, data: pd.DataFrame) -> list[str]:
    """With no values needed, any numbers that are not a readout's may be a treatment's."""
    roles = column_roles(sheet)
    readouts = {fold(name) for name in data["readout"].unique()}
    known = {
        fold(without_dose(name)) for names in known_treatments(data).values() for name in names
    }
    for column in where(roles, "measured"):
        name = sheet.header[column]
        is_known = fold(treatment(without_unit(name)).name) in known
        if fold(name) not in readouts and (is_known or not where(roles, *NAMES)):
            roles[column] = "given"
    return roles


def _asked_times(sheet: Sheet, clocks: list[int]) -> list[list[float]]:
    if not clocks:
        return [[] for _ in sheet.rows]
    times = np.column_stack([read_quantities(sheet, clock) for clock in clocks])
    blank = np.isnan(times).all(axis=1)
    if not blank.all():
        sheet.refuse_any(blank, clocks[0], "is no time. Give one in every row, or in none.")
    return [sorted(set(row[~np.isnan(row)])) for row in times]
