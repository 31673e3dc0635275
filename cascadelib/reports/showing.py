"""Sentences and tables in a notebook, with users' text kept as text."""

from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd
from IPython.display import display

from cascadelib.files.results import output_folder, write_csv

LONG_TEXT = 40  # characters in a cell, beyond which the report wraps a table's lines


def say(sentences: Iterable[str]) -> None:
    """Show sentences as a list."""
    lines = list(sentences)
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    _show(f"<ul>{items}</ul>", "\n".join(lines))


def keep(table: pd.DataFrame, name: str, rows: int = 15) -> None:
    """Save a table as ``tables/NAME.csv`` and show its first rows."""
    write_csv(table, output_folder() / "tables" / f"{name}.csv")
    shown = table.head(rows)
    shown = shown.loc[:, (table != "").any()]
    options: dict[str, Any] = {
        "index": any(table.index.names),
        "float_format": _number,
        "na_rep": "",
    }
    has_long_text = any(len(str(cell)) > LONG_TEXT for cell in shown.to_numpy().flat)
    options["classes"] = "wrapped" if has_long_text else None
    extent = f"Showing {rows} of {len(table):,} rows. " if 0 < rows < len(table) else ""
    body = shown.to_html(**options) if len(shown) else "<p>None.</p>" if rows else ""
    note = f"<p><small>{extent}Saved as tables/{escape(name)}.csv.</small></p>"
    _show(body + note, f"tables/{name}.csv")


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


def _show(html: str, text: str) -> None:
    wrapped = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": wrapped, "text/plain": text}, raw=True)
