"""Writing MIDAS files (Saez-Rodriguez et al. 2008, Bioinformatics 24:840)."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from cascadelib import conditions
from cascadelib.errors import InputError
from cascadelib.files import words
from cascadelib.files.text import listed


def write_midas(data: pd.DataFrame, path: str | Path) -> None:
    """Write the tidy table ``data`` to ``path`` as MIDAS, a row per well.

    `read_midas` gives the same rows back, grouped by condition. Other tools need a cell line, so
    a table without one gets the line "unnamed".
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
    lines = rows["cell_line"].replace("", words.NO_LINE)
    # A reader takes a number in brackets for a bead's, so such a name gets a spare one.
    names = [f"{name} (0)" if words.BEAD.search(name) else name for name in values]
    columns = {
        **{f"TR:{line}:CellLine": (lines == line) * 1 for line in lines.unique()},
        **_dose_columns(rows["stimuli"], "stimuli"),
        **_dose_columns(rows["inhibitors"], "inhibitors"),
        **{f"DA:{name}": rows["time"] for name in names},
        **{f"DV:{name}": column for name, column in zip(names, values.to_numpy().T, strict=True)},
        **({"ID:plate": rows["plate"]} if "plate" in rows else {}),
    }
    pd.DataFrame(columns).to_csv(
        path, index=False, lineterminator="\n", float_format=lambda x: f"{x}".removesuffix(".0")
    )


def _dose_columns(spellings: pd.Series, kind: str) -> dict[str, pd.Series]:
    doses: dict[str, dict[str, float]] = defaultdict(dict)
    for spelling in spellings.unique():
        for label in conditions.split(spelling):
            name = conditions.without_dose(label)
            doses[name][spelling] = float(label[len(name) + 1 :] or 1)
    return {_header(name, kind): spellings.map(doses[name]).fillna(0) for name in sorted(doses)}


def _header(name: str, kind: str) -> str:
    """The shortest header that reads back as this treatment."""
    plain = name if kind == "stimuli" else f"{name}i"
    for header in (f"TR:{plain}", f"TR:{plain}:{kind.title()}"):
        _, read, stated = words.midas_parts(header)
        if words.treatment(read, stated)[:2] == (kind, name) and not words.CONTROL.fullmatch(read):
            return header
    raise InputError(f'MIDAS would not read {name} back as a treatment. Rename it, or use "".')
