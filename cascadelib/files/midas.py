"""Writing MIDAS files (Saez-Rodriguez et al. 2008, Bioinformatics 24:840)."""

from pathlib import Path

import pandas as pd

from cascadelib import conditions
from cascadelib.errors import InputError
from cascadelib.files import words
from cascadelib.files.text import listed, unbroken


def write_midas(data: pd.DataFrame, path: str | Path) -> None:
    """Write the tidy table ``data`` to ``path`` as MIDAS, a row per well.

    `read_midas` gives the same rows back, grouped by condition. For CellNOptR and caspo, each dose
    has a column of 0 and 1, and the first column marks a cell line even if the table names none.
    """
    if absent := [name for name in conditions.TIDY_COLUMNS if name not in data]:
        raise InputError(f"The table has no column {listed(absent)}. Give it as read_midas does.")
    keys = [
        "cell_line",
        *conditions.CONDITION_COLUMNS,
        *data.columns.intersection(["plate", "well"]),
    ]
    data = data.assign(nth=data.groupby([*keys, "readout"], dropna=False).cumcount())
    values = data.pivot(index=[*keys, "nth"], columns="readout", values="value")
    values = values[data["readout"].unique()]
    rows = values.index.to_frame(index=False)
    marks = rows["cell_line"].map(words.line_mark)
    # A reader takes a number in brackets for a bead's, so such a name gets a spare one.
    names = [unbroken(f"{name} (0)" if words.BEAD.search(name) else name) for name in values]
    columns = {f"TR:{mark}:CellLine": (marks == mark) * 1 for mark in marks.unique()}
    for kind in ("stimuli", "inhibitors"):
        given = rows[kind].map(conditions.split)
        for name in sorted(set().union(*given)):
            columns[_header(name, kind)] = [int(name in row) for row in given]
    columns |= {f"DA:{name}": rows["time"] for name in names}
    columns |= {f"DV:{name}": x for name, x in zip(names, values.to_numpy().T, strict=True)}
    columns |= {"ID:CellLine": rows["cell_line"]} if (marks != rows["cell_line"]).any() else {}
    columns |= {"ID:plate": rows["plate"]} if "plate" in rows else {}
    pd.DataFrame(columns).to_csv(
        path, index=False, lineterminator="\n", float_format=lambda x: f"{x}".removesuffix(".0")
    )


def _header(name: str, kind: str) -> str:
    """The shortest header that reads back as this treatment."""
    endings = ("i", "_i") if kind == "inhibitors" else ("", ":Stimulus")
    for header in (f"TR:{name}{ending}" for ending in endings):
        _, text, stated = words.midas_parts(header)
        is_same = words.treatment(text, stated)[:2] == (kind, conditions.without_dose(name))
        is_clear = header.endswith("i") == (kind == "inhibitors")  # all that other tools look at
        if is_same and is_clear and not words.CONTROL.fullmatch(text):
            return unbroken(header)
    raise InputError(f"MIDAS would not read {name} back as a treatment. Rename it.")
