"""Keeping cell lines apart: one fit each, and one table of results for all."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.roles import role
from cascadelib.files.text import fold, listed

MAX_LINES = 500
MAX_DRAWN = 12
Item = TypeVar("Item")
Result = TypeVar("Result")


def split_lines(
    table: pd.DataFrame, only: str | None = None, group: str | None = None
) -> dict[str, pd.DataFrame]:
    """The rows of each cell line, or of ``only``. A table without lines has one, named "".

    So has a table whose lines the user chose as the ``group`` of one tree.
    """
    named = [
        name for name in table if role(name) == "cell line" and fold(name) != fold(group or "")
    ]
    names = table[named[0]].fillna("").astype(str) if named else pd.Series("", table.index)
    lines = {str(name): rows for name, rows in table.groupby(names, sort=False)}
    if only is not None:
        chosen = {name: lines[name] for name in lines if fold(name) == fold(only)}
        if not chosen:
            known = listed(filter(None, lines))
            raise InputError(f"There is no cell line {only!r}. The file names: {known}.")
        return chosen
    if len(lines) > MAX_LINES:
        raise InputError(f"There are over {MAX_LINES} cell lines. Choose one with --cell-line.")
    return lines


def each(lines: Mapping[str, Item], work: Callable[[Item], Result]) -> dict[str, Result]:
    """Do the same work for each line, and name the line if its data will not serve."""
    results = {}
    for line, item in lines.items():
        try:
            results[line] = work(item)
        except InputError as error:
            if len(lines) == 1:
                raise
            remedy = "To leave this line out, choose another with --cell-line."
            raise InputError(f"Cell line {line}: {error} {remedy}") from None
    return results


def matched(
    models: Mapping[str, Item], tables: Mapping[str, pd.DataFrame]
) -> dict[str, tuple[Item, pd.DataFrame]]:
    """Each line's new rows with its model. Where neither side has a choice, names may be absent."""
    if len(models) == len(tables) == 1 and ("" in models or "" in tables):
        return {line: (models[line], rows) for line in models for rows in tables.values()}
    spelling = {fold(line): line for line in models}
    if unknown := [line or "(none)" for line in tables if fold(line) not in spelling]:
        raise InputError(
            f"The rows to predict have the cell line {listed(unknown)}, which has no tree. "
            f"Give each row one of: {listed(models)}."
        )
    return {line: (models[spelling[fold(line)]], rows) for line, rows in tables.items()}


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table with a first column ``cell_line``."""
    flat = {
        line: table.reset_index() if any(table.index.names) else table
        for line, table in tables.items()
    }
    joined = pd.concat(
        [table.drop(columns="cell_line", errors="ignore") for table in flat.values()]
    )
    joined.insert(0, "cell_line", [line for line, table in flat.items() for _ in table.index])
    return joined.reset_index(drop=True)


def labelled(sentences: Mapping[str, Iterable[str]]) -> list[str]:
    """All lines' sentences, each led by its line's name if there are several."""
    lead = {line: f"{line or 'No cell line'}: " if len(sentences) > 1 else "" for line in sentences}
    return [lead[line] + sentence for line, said in sentences.items() for sentence in said]


def file_endings(lines: Iterable[str]) -> dict[str, str]:
    """A distinct, safe ending of a file name for each line, or none if there is only one."""
    stems = {line: re.sub(r"[^\w-]+", "_", line).strip("_")[:40] for line in lines}
    if len(stems) == 1:
        return dict.fromkeys(stems, "")
    clash = len({stem.casefold() for stem in stems.values()} - {""}) < len(stems)
    return {
        line: f"_{number}_{stem}" if clash else f"_{stem}"
        for number, (line, stem) in enumerate(stems.items(), start=1)
    }


def drawn(lines: Iterable[str]) -> list[tuple[str, str]]:
    """The lines that get figures of their own, with their file endings."""
    return list(file_endings(lines).items())[:MAX_DRAWN]
