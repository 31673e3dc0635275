"""Files of conditions to predict, with names matched to those of the measured data."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cascadelib import conditions
from cascadelib.files import words
from cascadelib.files.declaration import ROLES, Declaration
from cascadelib.files.design import Design, with_dose
from cascadelib.files.perturbations import require_treatments
from cascadelib.files.reading import Reading, interpret
from cascadelib.files.roles import KINDS, TREATMENTS, refuse_unclear
from cascadelib.files.sheet import Paths, read_sheet
from cascadelib.files.text import fold, listed
from cascadelib.files.words import Treatment

_INHERITED = (*TREATMENTS, "dose", "time", "cell_line_column", "control", "blank", "ignore")


def read_conditions(
    path: Paths, data: pd.DataFrame, declaration: Any = None, **declared: Any
) -> pd.DataFrame:
    """Read conditions to predict: stimuli, inhibitors and, if given, time and cell_line.

    The file at ``path`` is read as the tidy table ``data`` was, unless ``declaration`` or its
    keywords say otherwise. Names are spelt as in ``data``, and one that is not there is refused.
    Repeated conditions are listed once, and measured values are ignored.
    """
    before = Declaration.of(data).stated()
    declared = Declaration.of(declaration, **declared).stated()
    stated = Declaration.of({word: before.get(word) for word in _INHERITED}, **declared)
    reading = interpret(read_sheet(path, stated), absent=(*ROLES, "blank"))
    known = {
        k: sorted({x for xs in data[k].unique() for x in conditions.split(xs)}) for k in KINDS[:2]
    }
    _find_treatments(reading, known, set(map(fold, data["readout"].unique())))
    design = Design(reading)
    found = [
        [_match(one, known, data.attrs.get("doses", {}), design, row) for one in given]
        for row, given in enumerate(design.given)
    ]
    table = pd.DataFrame(
        {k: [conditions.join({x.name for x in row if x.kind == k}) for row in found] for k in known}
    )
    table["cell_line"] = _cell_lines(design, data)
    table = table.iloc[design.codes].assign(time=_times(reading))
    table = table.explode("time").explode("cell_line").astype({"time": float, "cell_line": "str"})
    given = [name for name in ("time", "cell_line") if table[name].notna().any()]
    table = table[[*known, *given]].drop_duplicates(ignore_index=True)
    reading.sheet.notes.append(f"Conditions to predict: {len(table):,}.")
    return reading.describe(table, data["readout"].unique())


def _find_treatments(reading: Reading, known: dict[str, list[str]], readouts: set[str]) -> None:
    """With no values needed, any numbers that are not a readout's may be a treatment's."""
    names = {fold(conditions.without_dose(name)) for names in known.values() for name in names}
    has_names = any(words.header_role(column) for column in reading.where(*TREATMENTS))
    for column in reading.where("signals", "unclear"):
        is_known = fold(words.treatment(words.subject(column)).name) in names
        if fold(column) in readouts or words.midas_parts(column)[0]:
            reading.roles[column] = "ignore"
        elif is_known or not has_names:
            reading.roles[column] = "treatments"
    refuse_unclear(reading.sheet.columns, reading.roles, listed(reading.sheet.files))
    require_treatments(reading)


def _match(
    one: Treatment, known: dict[str, list[str]], doses: dict[str, float], design: Design, row: int
) -> Treatment:
    """A trailing i may be part of the name, and only a header can tell a name's kind."""
    names = (one.name, f"{one.name}i", words.treatment(one.name, "inhibitors").name)
    is_sure = all(words.header_role(c) in KINDS for c in design.reading.where(*TREATMENTS))
    for kind, name in product([one.kind] if is_sure else [one.kind, *known], names):
        dosed = name if one.dose is None else with_dose(name, one.dose)
        for label in known.get(kind, []):
            is_only_dose = one.dose in (None, 1, doses.get(f"{kind} {label}", one.dose))
            if fold(label) == fold(dosed) or fold(label) == fold(name) and is_only_dose:
                return Treatment(kind, label)
    asked = one.name if one.dose in (None, 1) else f"{one.name} at dose {one.dose:g}"
    choice = " and ".join(f"{kind} ({listed(names, 40)})" for kind, names in known.items())
    return design.sheet.refuse(f"{asked} is not in the data as such. Use its {choice}.", row=row)


def _cell_lines(design: Design, data: pd.DataFrame) -> list[list[str]]:
    """The cell lines of each distinct row. A row that names none stands for all of them."""
    known = {fold(line): line for line in data["cell_line"].unique()}
    asked = [list(filter(None, lines)) for lines in design.lines]
    if not any(asked) or not any(known):
        return [[] for _ in asked]
    for row, lines in enumerate(asked):
        for line in (line for line in lines if fold(line) not in known):
            if not Declaration.of(data).cell_line:  # else the others were left out on purpose
                design.sheet.refuse(
                    f"the cell line {line} is not in the data. Use {listed(known.values())}.",
                    row=row,
                )
    return [[known.get(fold(line), line) for line in lines or known] for lines in asked]


def _times(reading: Reading) -> list[list[float]]:
    sheet, clocks = reading.sheet, reading.where("time")
    if not clocks:
        return [[] for _ in sheet.rows]
    times = np.column_stack([sheet.quantities(clock) for clock in clocks])
    blank = np.isnan(times).all(axis=1)
    if not blank.all():
        sheet.refuse_any(blank, clocks[0], "is no time. Give one in every row, or in none.")
    return [sorted(set(row[~np.isnan(row)])) for row in times]
