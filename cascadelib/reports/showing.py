"""Sentences and tables in a notebook, with users' text kept as text."""

import re
from collections.abc import Iterable
from html import escape

import pandas as pd
from IPython.display import display

from cascadelib.files.results import output_folder, write_csv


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
    options = {"index": any(table.index.names), "float_format": _number, "na_rep": ""}
    extent = f"The first {rows} of {len(table):,} rows. " if len(table) > rows else ""
    note = f"<p><small>{extent}Saved as tables/{escape(name)}.csv.</small></p>"
    _show((shown.to_html(**options) if len(table) else "<p>None.</p>") + note, f"tables/{name}.csv")


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a sentence, cut short if there are many."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "none") + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def file_suffixes(names: Iterable[str]) -> dict[str, str]:
    """A distinct, safe ending of a file name for each cell line, or none if there is only one."""
    stems = {name: re.sub(r"[^\w-]+", "_", name).strip("_")[:40] for name in names}
    if len(stems) == 1:
        return dict.fromkeys(stems, "")
    clash = len({stem.casefold() for stem in stems.values()} - {""}) < len(stems)
    return {
        name: f"_{index}_{stem}" if clash else f"_{stem}"
        for index, (name, stem) in enumerate(stems.items(), start=1)
    }


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


def _show(html: str, text: str) -> None:
    wrapped = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": wrapped, "text/plain": text}, raw=True)
