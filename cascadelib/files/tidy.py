"""From a file's rows to the tidy table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cascadelib.files.sheet import Sheet
from cascadelib.files.text import listed
from cascadelib.files.treatments import Treatment, spell


@dataclass
class Design:
    """What was done in each distinct row of a sheet, and which of those each row repeats."""

    sheet: Sheet
    codes: np.ndarray
    given: list[list[Treatment]]
    cell_lines: list[list[str]]

    def labels(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Row positions, once per cell line, with their cell line, stimuli and inhibitors."""
        lines = [row or [""] for row in self.cell_lines]
        self.sheet.note("Cell lines, kept apart", (x for row in self.cell_lines for x in row))
        if any(self.cell_lines):
            unmarked = self.sheet.rows[[not row for row in self.cell_lines]]
            self.sheet.note("Rows with no cell line, kept apart from the rest, such as", unmarked)
        counts = np.array([len(row) for row in lines])
        rows = np.repeat(np.arange(len(self.codes)), counts[self.codes])
        codes = self.codes[rows]
        nth = np.arange(len(rows)) - np.searchsorted(rows, rows)
        names = np.array([line for row in lines for line in row], dtype=object)
        spelt = {kind: spelling[codes] for kind, spelling in spell(self.sheet, self.given).items()}
        return rows, {"cell_line": names[(counts.cumsum() - counts)[codes] + nth], **spelt}


def tidy(
    design: Design, times: np.ndarray, readouts: np.ndarray, values: np.ndarray
) -> pd.DataFrame:
    """One row per measured value. Times and readouts are broadcast against the values."""
    sheet = design.sheet
    rows, labels = design.labels()
    kept, column = np.nonzero(~np.isnan(values)[rows])
    if not kept.size:
        sheet.refuse("there are no measured values. Export the table again.")
    row = rows[kept]
    columns = {name: label[kept] for name, label in labels.items()}
    columns["time"] = np.broadcast_to(times, values.shape)[row, column]
    columns["readout"] = np.broadcast_to(readouts, values.shape)[row, column]
    table = pd.DataFrame({**columns, "value": values[row, column]})
    sheet.note("Readouts", pd.unique(readouts.ravel()))
    sheet.notes.append(f"Times: {listed(f'{t:g}' for t in np.unique(columns['time']))}.")
    sheet.notes.append(
        f"Values read: {len(table):,}. Empty or missing, and left out: {np.isnan(values).sum():,}."
        " Values that share a cell line, treatment, time and readout count as replicates."
    )
    table.attrs["notes"] = sheet.notes
    if sheet.doses:
        table.attrs["doses"] = sheet.doses
    return table
