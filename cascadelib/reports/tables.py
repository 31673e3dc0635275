"""A result table twice over: its first rows as HTML, and all of it for the page's script."""

import math
from html import escape
from typing import Any
from urllib.parse import quote

import pandas as pd

PREVIEW_ROWS, PREVIEW_COLUMNS = 10, 40
MAX_CELLS = 200_000  # of one table on the page, which then stays quick to open and to search
MAX_CELLS_BEHIND = 1_000_000  # measurements are only shown a few at a time


def preview(table: pd.DataFrame, name: str, show: bool) -> str:
    """What a notebook shows, and a browser without scripts. It names the file, and what is cut."""
    file = f"tables/{name}.csv"
    # In a notebook the file is still in a draft folder, so only the page makes this a link.
    saved = f'<a data-file="./{quote(file)}">{escape(file)}</a>'
    if not show or table.empty:
        return f"<p><small>{'No rows' if table.empty else 'Saved'} in {saved}.</small></p>"
    shown = _filled(table).head(PREVIEW_ROWS)
    html = shown.map(_text).to_html(index=False, max_cols=PREVIEW_COLUMNS, border=0)
    is_cut = len(shown) < len(table) or shown.shape[1] > PREVIEW_COLUMNS
    extent = f"The start of {len(table):,} rows. All are" if is_cut else "Saved"
    note = f"<p><small>{extent} in {saved}.</small></p>"
    return f'<div data-table="{escape(name)}">{html}{note}</div>'


def encoded(table: pd.DataFrame, name: str, cells: int = MAX_CELLS) -> dict[str, Any]:
    """Each column as its distinct texts in their order of sorting, and each row's place in them."""
    filled = _filled(table)
    shown = filled.iloc[:, :PREVIEW_COLUMNS]
    shown = shown.head(cells // max(shown.shape[1], 1))
    columns = []
    for title, column in shown.items():
        is_number = column.dtype.kind in "iuf"
        is_plain = is_number or column.dtype != object  # else its cells may not sort together
        codes, values = pd.factorize(column if is_plain else column.map(_text), sort=True)
        merged, labels = pd.factorize(
            pd.Series(["", *map(_text, values.tolist())])
        )  # -1, missing, is ""
        ranks = merged[codes + 1].tolist()
        columns.append(dict(title=str(title), labels=list(labels), codes=ranks, number=is_number))
    is_cut = shown.shape != filled.shape
    return dict(file=f"tables/{name}.csv", columns=columns, total=len(table), cut=is_cut)


def linked(table: pd.DataFrame, behind: pd.DataFrame, on: list[str], name: str) -> dict[str, Any]:
    """The measurements of a table's rows. A row and its measurements have the same key."""
    both = pd.concat([table[on], behind[on]])
    keys = both.groupby(on, sort=False, dropna=False).ngroup().to_numpy()
    order = keys[len(table) :].argsort(kind="stable")  # so a cut spares the table's first rows
    measurements = encoded(behind.drop(columns=on).iloc[order], name, MAX_CELLS_BEHIND)
    kept = len(measurements["columns"][0]["codes"]) if measurements["columns"] else 0
    measurements["keys"] = keys[len(table) :][order][:kept].tolist()
    return dict(keys=keys[: len(table)].tolist(), on=on, behind=measurements)


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table != "")).any().to_numpy()]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and not math.isnan(cell):
        return f"{cell:.0f}" if 999.5 <= abs(cell) < 1e12 else f"{cell + 0.0:.3g}"
    return "" if pd.isna(cell) is True else str(cell)
