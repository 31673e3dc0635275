"""What each column holds, for networks and trees alike.

A column is what the user declared. If it is undeclared, it is what its header and cells leave no
real doubt of. Otherwise it is "unclear", and the message gives the options that settle it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files import numbers, words
from cascadelib.files.declaration import ROLES, Declaration, option
from cascadelib.files.numbers import holds_numbers
from cascadelib.files.text import find, fold, listed

Columns = Mapping[str, np.ndarray]
Roles = dict[str, str]

KINDS = ("stimuli", "inhibitors", "knockouts")
TREATMENTS = (*KINDS, "treatments", "group")
CUES = (*TREATMENTS, "dose", "time", "cell_line_column")
_READOUTS = ("measured", "signals", "response")
_MOST_LEVELS = 24
_ALSO_READOUTS = re.compile(r"(?i)blot|gel|membrane|flag|index|label|qc")
_MAY_NAME_CONDITIONS = re.compile(r"(?i)(sample|name|label|id)([ _]?(name|id))?")
_REPLICATE = re.compile(r"(?i)(rep(licate)?|r)[ _.]?\d+")


def column_roles(table: pd.DataFrame, declaration: Any = None, **declared: Any) -> Roles:
    """The role of each column of a wide table, as a word of `Declaration`.

    What a reader recorded in the table's ``attrs`` counts too, unless it is declared otherwise.
    """
    stated = Declaration.of(declaration, **declared)
    columns = {str(name): _cells(column) for name, column in table.items()}
    named = declared_roles(columns, Declaration.of(table), absent=ROLES)
    named |= declared_roles(columns, stated)
    roles = settle(columns, first_roles(columns, named), named, stated, is_wide=True)
    refuse_unclear(columns, roles, "The table")
    return roles


def where(roles: Roles, *wanted: str) -> list[str]:
    """The columns with any of these roles."""
    return [name for name, role in roles.items() if role in wanted]


def row_codes(*arrays: np.ndarray, count: int) -> np.ndarray:
    """A number for each row, shared by the rows that agree in all the arrays."""
    codes = np.zeros(count, dtype=int)
    for cells in arrays:
        own, levels = pd.factorize(cells, use_na_sentinel=False)
        codes = pd.factorize(codes * len(levels) + own)[0]
    return codes


def _cells(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    return column.astype("str").to_numpy(object, na_value="")


def declared_roles(columns: Columns, declared: Declaration, absent: Iterable[str] = ()) -> Roles:
    """The columns that the user named. A name must occur, unless its word may be ``absent``."""
    named: Roles = {}
    yielding, labels = ("measured", "ignore"), None
    for word in sorted(ROLES, key=lambda word: word not in yielding):
        for name in getattr(declared, word):
            found = [name] if name in columns else _called(name, columns, word)
            if word in (*KINDS, *_READOUTS[1:]) and not (found and word in _READOUTS):
                labels = _labels(columns) if labels is None else labels
                if fold(name) in labels and all(_is_measured(columns[c]) for c in found):
                    continue  # a treatment or readout that the cells name
            if not found and (word in (*yielding, *absent) or words.midas_parts(name)[0]):
                continue
            column = found[0] if len(found) == 1 else find(name, columns)
            if named.get(column, word) not in (word, *yielding):
                raise InputError(f"The column {column!r} is given two parts. Give it only one.")
            named[column] = word
    return named


def _called(name: str, columns: Columns, word: str) -> list[str]:
    """The headers that a name may mean: MEK may be TR:MEKi or DV:MEK, as its word says."""
    prefixes = ("", "DV") if word in (*_READOUTS, "ignore") else ("", "TR", "ID")
    key = fold(name)
    return [header for header in columns if fold(header) == key] or [
        header
        for header in columns
        if key in fold(header)
        and words.midas_parts(header)[0] in prefixes
        and (about := words.BEAD.sub("", words.subject(header)))
        and key in (fold(about), fold(words.treatment(about).name))
    ]


def _labels(columns: Columns) -> set[str]:
    cells = {cell for cells in columns.values() if not holds_numbers(cells) for cell in cells}
    names = cells | {name for cell in cells for name, _ in words.parts(cell)}
    return {fold(x) for name in names for x in (name, words.treatment(name).name)}


def first_roles(columns: Columns, named: Roles) -> Roles:
    """What each column is on its own: "measured" and "unclear" are for `settle` to look into."""
    is_midas = any(words.midas_parts(name)[0] in ("TR", "DV") for name in columns)
    taken = {"time", "readout", "value"}.intersection(named.values())
    return {
        name: named.get(name) or _first_role(name, cells, is_midas, taken)
        for name, cells in columns.items()
    }


def _first_role(header: str, cells: np.ndarray, is_midas: bool, taken: set[str]) -> str:
    prefix, name, kind = words.midas_parts(header)
    if prefix in ("DA", "DV"):
        return "time" if prefix == "DA" else "signals"
    if kind == "cell_line_column" and name and not are_amounts(cells):
        return "unclear"  # the names of samples, in place of marks
    if prefix == "TR" or kind:
        return kind or "treatments"
    role = words.header_role(name)
    if prefix == "ID":
        return role if role == "plate" else "ignore"
    if role in taken:
        return "unclear"
    if role in ("", "readout", "value") or _ALSO_READOUTS.fullmatch(name) and _is_measured(cells):
        if not holds_numbers(cells):
            return "readout" if role == "readout" and not is_midas else "unclear"
        return "unclear" if is_midas else "value" if role in ("readout", "value") else "measured"
    return "unclear" if _MAY_NAME_CONDITIONS.fullmatch(name) and not holds_numbers(cells) else role


def settle(
    columns: Columns, roles: Roles, named: Roles, declared: Declaration, is_wide: bool = False
) -> Roles:
    """The final roles, from how the columns vary with one another."""
    roles = dict(roles)
    loose = [c for c in where(roles, "measured", "unclear") if c not in named]
    levels = {c: found for c in loose if (found := _levels(columns[c]))}
    looks = {c: look for c in levels if (look := _look(c, levels[c], columns[c], roles))}
    if set(where(roles, *_READOUTS[:2], "value")) <= {c for c in looks if roles[c] == "measured"}:
        marks = {c: look for c, look in looks.items() if look == "marks" and not declared.response}
        looks = {c: look for c, look in looks.items() if roles[c] != "measured"} | marks
    others = [c for c in loose if c not in looks]
    _shape(columns, roles, named, [c for c in others if roles[c] == "measured"], is_wide)
    by_header = where(roles, *CUES, "plate", "readout")
    texts = [c for c in where(roles, "unclear") if c not in looks]
    for column in texts:
        if not _is_factor(columns, column, by_header, where(roles, "readout")):
            roles[column] = "well" if words.header_role(column) == "well" else "ignore"
        elif declared.response and not holds_numbers(columns[column]):
            roles[column] = "group"  # a tree need not know what kind of cue it is
    design = [*by_header, *(c for c in texts if roles[c] in ("unclear", "group")), *looks]
    for column, look in looks.items():
        rest = by_header if look == "marks" else [c for c in design if c != column]
        apart, alike = _count(columns, [*rest, column]), _count(columns, rest)
        # A measurement that was copied to its duplicates stays within one condition.
        is_copied = look == "levels" and alike > 1 and apart < 1.5 * len(levels[column])
        splits = apart > alike and not is_copied
        if look == "given" or splits and look in ("marks", "doses"):
            roles[column] = "treatments"
        elif roles[column] == "unclear" or "value" in roles.values():
            roles[column] = "unclear" if splits else "ignore"
        elif splits or look != "levels" and len(levels[column]) < 4 and not declared.signals:
            roles[column] = "unclear"
    for column in where(roles, "measured"):
        is_count = column not in named and _counts_rows(columns[column])
        roles[column] = "ignore" if is_count else "signals"
    if "signals" in named.values():
        roles |= {c: "ignore" for c in where(roles, "signals") if named.get(c) != "signals"}
    return roles


def as_amount(cell: str) -> str:
    """A mark or a word for none as a number's text; any other cell as it is."""
    return words.SWITCHES.get(cell.lower(), "0" if cell and words.CONTROL.fullmatch(cell) else cell)


def are_amounts(cells: np.ndarray) -> bool:
    """Whether a column of treatments holds marks or doses, and no names."""
    bare = [_bare(cell) for cell in set(cells)]
    return holds_numbers(np.array(bare, dtype=object))


def _bare(cell: str) -> str:
    found = numbers.QUANTITY.fullmatch(cell)
    return found[1] if found and _UNIT.fullmatch(found[2]) else as_amount(cell)


_UNIT = re.compile(r"(?i)%|x|gy|[pnuµμmk]?(m|g|i?u|mol|pa)(/\w+)?")


def _levels(cells: np.ndarray) -> Counter[float | None]:
    """How often each amount occurs, with None for blank; empty unless they could be settings."""
    if len(set(cells[:500].tolist())) > _MOST_LEVELS:
        return Counter()
    levels: Counter[float | None] = Counter()
    for cell, count in (
        pd.Series(cells).value_counts(dropna=False).items()
        if len(cells) > 500
        else Counter(cells.tolist()).items()
    ):
        amount = numbers.parse(as_amount(cell)) if isinstance(cell, str) else cell
        if amount is None or amount < 0:
            return Counter()
        levels[None if amount != amount else amount] += count
    return levels if len(levels) <= _MOST_LEVELS else Counter()


def _look(header: str, levels: Counter[float | None], cells: np.ndarray, roles: Roles) -> str:
    """How far a column of few amounts looks like a setting: "" for not at all."""
    doses = sorted(filter(None, levels))
    counts, has_none = [levels[dose] for dose in doses], len(doses) < len(levels)
    if not doses:
        return ""
    repeat = min(counts) > 1
    if doses == [1] and not holds_numbers(cells):
        return "given"  # + and -, or yes and no
    if (
        has_none
        and (repeat or len(doses) < 3)
        and words.treatment(words.subject(header)).kind == "inhibitors"
    ):
        return "given"
    if doses == [1]:
        return "marks" if has_none else "" if where(roles, "stimuli", "treatments") else "given"
    is_planned = repeat and max(counts) <= 2 * min(counts)
    if not levels[0] and len(doses) > 1:
        return "levels" if is_planned else ""
    are_counts = len(doses) > 2 and np.allclose(np.diff([0, *doses]), doses[0], atol=0)
    if levels[0] and is_planned and not are_counts:
        return "doses"
    has_unit = words.without_unit(header) != header
    return "sparse" if has_none and repeat or levels[0] > 1 and len(doses) <= 1 + has_unit else ""


def _shape(columns: Columns, roles: Roles, named: Roles, varied: list[str], is_wide: bool) -> None:
    """Tell a long table, with a column of readouts' names and one of values, from a wide one."""
    given = where(roles, *TREATMENTS)
    names = [
        c
        for c in where(roles, "readout")
        if c in named
        # Names that the treatment fixes are a drug's targets, where something else was measured.
        or not (
            given
            and _count(columns, [c]) > 1
            and _count(columns, [*given, c]) == _count(columns, given)
            and (varied or len(where(roles, "readout")) > 1)
        )
    ]
    values = (
        where(roles, "value")
        or [c for c in columns if _REPLICATE.fullmatch(c) and c not in named]
        or varied
        or [c for c in where(roles, "dose") if c.lower().startswith("conc") and c not in named]
    )
    is_long = bool(names and values) and not is_wide
    roles |= dict.fromkeys(where(roles, "readout"), "unclear")
    roles |= dict.fromkeys(where(roles, "value"), "measured")
    if not is_long:
        return
    are_repeats = len({re.sub(r"\d+$", "", name) for name in values}) == 1
    for word, found in (("readout", names), ("value", values[:1] if are_repeats else values)):
        if len(found) > 1 and found[0] not in named:
            choice = " or ".join(option(word, name) for name in found[:6])
            rest = f", or {option('ignore', *names)} if the table is wide" if varied else ""
            raise InputError(f"Several columns may hold the {word}. Add {choice}{rest}.")
    roles |= dict.fromkeys(varied, "unclear")
    roles |= dict.fromkeys(names, "readout") | dict.fromkeys(values, "value")


def _count(columns: Columns, names: list[str]) -> int:
    """The number of distinct rows in some columns."""
    height = len(next(iter(columns.values())))
    return int(row_codes(*(columns[name] for name in names), count=height).max()) + 1


def _is_factor(columns: Columns, name: str, design: list[str], readout: list[str]) -> bool:
    """Labels that repeat and part rows that are otherwise alike, which must not be pooled."""
    cells = columns[name]
    if np.count_nonzero(cells != "") < 2 or 3 * _count(columns, [name, *readout]) > 2 * len(cells):
        return False
    if holds_numbers(cells) and not _levels(cells):
        return False
    return _count(columns, [*design, name]) > _count(columns, design)


def _is_measured(cells: np.ndarray) -> bool:
    many = 2 * len(set(cells[:500].tolist())) > len(cells[:500]) > 2
    return many and holds_numbers(cells) and not _counts_rows(cells)


def _counts_rows(cells: np.ndarray) -> bool:
    """Whether a column holds each whole number from 0 or 1 up, once."""
    if len(cells) < 8 or not all(str(x).removesuffix(".0").isdecimal() for x in cells[:8]):
        return False
    values = numbers.parse_plain(cells.tolist()) if cells.dtype.kind == "O" else cells
    return values is not None and values.min() < 2 and bool((np.diff(np.sort(values)) == 1).all())


def refuse_unclear(columns: Columns, roles: Roles, source: str) -> None:
    """Ask what the unclear columns are, all in one message."""
    unclear = where(roles, "unclear")
    amounts = [name for name in unclear if holds_numbers(columns[name])]
    questions = []
    for names in filter(None, (amounts, [name for name in unclear if name not in amounts])):
        held = "; ".join(
            f"{name} holds {listed(filter(None, map(str, columns[name][:5000])), 5)}"
            for name in names[:6]
        )
        if names is amounts:
            questions.append(
                f"{held}: doses or measurements? Add {option('measured', *names)} for readouts, "
                f"{option('stimuli', *names)} or {option('inhibitors', *names)} for treatments, "
                f"or {option('ignore', *names)}."
            )
        else:
            questions.append(
                f"{held}, in rows that are otherwise alike. Add {option('treatments', *names)} for "
                f"treatments (with {option('control', columns[names[0]][0] or 'LABEL')}, or "
                f"whichever label is untreated), {option('knockouts', *names)} for knock-outs, "
                f"{option('cell_line_column', names[0])} to analyse them apart, "
                f"{option('plate', names[0])} for batches, or {option('ignore', *names)}."
            )
    if questions:
        raise InputError(f"{source}: it is unclear what some columns are. {' '.join(questions)}")


NAMES = (*KINDS, "treatments")
ASIDES = ("replicate", "well", "ignore")


def role(header: str) -> str:
    """The role that a header alone shows."""
    found = words.header_role(header)
    return {"cell_line_column": "cell line", "plate": "replicate"}.get(found, found)
