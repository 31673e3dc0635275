"""What each column holds, for networks and trees alike.

A column is what the user declared. If it is undeclared, it is what its header and cells leave no
real doubt of. Otherwise it is "unclear", and the message gives the options that settle it.
"""

import re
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
_ANSWERS = ("cell_line_column", "readout", "inhibitors", "time", "plate", "replicate", "ignore")
_MOST_LEVELS = 24
_ALSO_READOUTS = re.compile(r"(?i)blot|gel|membrane|flag|index|label|qc|tp|amount|.*(bi|la)tion")
_MAY_NAME_CONDITIONS = re.compile(
    r"(?i)(sample|name|label|cell|description|status)?[ _]?(name|id)?"
)
_VERDICT = re.compile(r"(?i)(ex|in)clud\w*|outliers?|omit\w*|valid|use|keep|pass\w*|fail\w*")
_REPLICATE = re.compile(r"(?i)(rep(licate)?|r|value|mfi|intensity)[ _.]?\d+")


def column_roles(table: pd.DataFrame, declaration: Any = None, **declared: Any) -> Roles:
    """The role of each column of a wide table, as a word of `Declaration`.

    What a reader recorded in the table's ``attrs`` counts too, unless it is declared otherwise.
    """
    stated = Declaration.of(declaration, **declared)
    columns = {str(name): _cells(column) for name, column in table.items()}
    named = declared_roles(columns, Declaration.of(table), absent=ROLES)
    named |= declared_roles(columns, stated)
    wide = {"readout": "unclear", "value": "measured"}
    roles = {c: wide.get(role, role) for c, role in first_roles(columns, named).items()}
    roles = settle(columns, roles, named, stated)
    refuse_unclear(columns, roles, "The table")
    return roles


def where(roles: Roles, *wanted: str) -> list[str]:
    """The columns with any of these roles."""
    return [name for name, role in roles.items() if role in wanted]


def row_codes(*arrays: Any) -> np.ndarray:
    """A number for each row, shared by the rows that agree in all the arrays."""
    codes = np.zeros(len(arrays[0]), dtype=int)
    for cells in arrays:
        own, levels = pd.factorize(cells)  # NaN is -1
        codes = pd.factorize(codes * (len(levels) + 1) + own)[0]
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
            if word in KINDS or not found and word in ("signals", "response", "ignore"):
                labels = _labels(columns) if labels is None else labels
                if fold(name) in labels and all(_is_measured(columns[c]) for c in found):
                    continue  # a treatment or readout that the cells name
            is_aside = word == "ignore" and words.header_role(name)
            if not found and (
                word in ("measured", *absent) or is_aside or words.midas_parts(name)[0]
            ):
                continue  # the next plate may have other readouts, remarks and MIDAS columns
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
    names = cells.union(*words.mixtures(cells).values())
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
    if kind == "cell_line_column" and name and not words.are_amounts(cells):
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
    if _MAY_NAME_CONDITIONS.fullmatch(name) and not holds_numbers(cells):
        stems = {re.sub(r"^.$|\d+", "", cell) for cell in set(cells)}  # S1 or B only counts
        return "unclear" if len(stems) > 1 or "" in cells else role
    return "well" if role == "plate" and len(set(cells)) == len(cells) > 3 else role


def settle(columns: Columns, roles: Roles, named: Roles, declared: Declaration) -> Roles:
    """The final roles, from how the columns vary with one another."""
    assayed = [c for c in where(roles, "dose") if c not in named and _is_assayed(c, columns, roles)]
    if not where(roles, "value", *_READOUTS):
        roles, assayed = roles | dict.fromkeys(assayed, "measured"), []
    roles = dict(roles)
    loose = [c for c in where(roles, "measured", "unclear") if c not in named]
    has_stimuli = bool(where(roles, "stimuli", "treatments"))
    looks = {c: look for c in loose if (look := _look(c, columns[c], has_stimuli))}
    if looks.keys() >= set(where(roles, "measured", "signals", "value")):  # something was measured
        kept = () if declared.response else ("marks", "certain")
        looks = {c: look for c, look in looks.items() if look in kept or roles[c] == "unclear"}
    _shape(columns, roles, named, [c for c in loose if roles[c] == "measured" and c not in looks])
    known, readout = where(roles, *CUES, "plate", "readout"), where(roles, "readout")
    for c in (c for c in where(roles, "unclear") if c not in looks):
        # Labels that repeat, and part rows that are otherwise alike, must not be pooled.
        repeats = _count(columns, [c, *readout]) <= 0.8 * len(columns[c])
        is_label = not holds_numbers(columns[c]) and np.count_nonzero(columns[c] != "") > 1
        if not (is_label and repeats and _count(columns, [*known, c]) > _count(columns, known)):
            roles[c] = "well" if words.header_role(c) == "well" else "ignore"
        elif declared.response:
            roles[c] = "group"  # a tree need not know what kind of cue it is
    design = {*known, *where(roles, "unclear", "group"), *sorted(looks)[:_MOST_LEVELS]}
    for c, look in looks.items():
        splits = _splits(columns, c, known if look == "marks" else list(design - {c}), look)
        if look == "certain" or splits and look in ("marks", "likely"):
            roles[c] = "treatments"
        elif splits:
            roles[c] = "unclear"
        elif roles[c] == "unclear" or readout:
            roles[c] = "ignore"
        elif look in ("marks", "likely") and _count(columns, [c]) < 4 and not declared.signals:
            roles[c] = "unclear"  # a dose that follows from the treatment, or a rare response
    has_choice = "signals" in named.values()
    for c in where(roles, "measured", "signals"):
        is_spare = has_choice or c not in named and _counts_rows(columns[c])
        roles[c] = "ignore" if is_spare and named.get(c) != "signals" else "signals"
    return roles | dict.fromkeys(assayed, "unclear")


def _is_assayed(header: str, columns: Columns, roles: Roles) -> bool:
    """Whether a concentration varies as results do, in a long table or under a name of its own."""
    about, cells = words.subject(header), columns[header]
    if "dos" in header.lower() or words.header_role(about) in TREATMENTS or not _is_measured(cells):
        return False
    names = where(roles, "readout")
    is_long = names and (_count(columns, names) > 1 or not where(roles, "value", *_READOUTS))
    return bool(is_long or about and all(numbers.parse(str(cell)) for cell in cells))


def _look(header: str, cells: np.ndarray, has_stimuli: bool) -> str:
    """How far a column's few amounts look like a treatment's, or "" for not at all.

    From most to least: "certain", "marks" of 0 and 1, "likely" doses that were planned beside
    zero, "possible" ones, and planned "levels" with no zero.
    """
    if len(set(cells[:500].tolist())) > _MOST_LEVELS:
        return ""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    amounts = [numbers.parse(words.as_amount(str(cell))) for cell in distinct[:500]]
    if len(amounts) > _MOST_LEVELS or None in amounts:
        return ""
    values = np.array(amounts)[codes]
    doses, counts = np.unique(values[abs(values) > 0], return_counts=True)
    if not doses.size or doses[0] < 0:  # logged doses, or changes
        return "levels" if doses.size > 1 and 1 < counts.min() == counts.max() else ""
    zeros, has_none, repeat = np.sum(values == 0), counts.sum() < len(cells), counts.min() > 1
    is_inhibitor = words.treatment(words.subject(header)).kind == "inhibitors"
    if has_none and is_inhibitor and (repeat or len(doses) < 3):
        return "certain"
    if _VERDICT.fullmatch(header):
        return "possible"
    if list(doses) == [1] and has_none:
        return "marks" if holds_numbers(cells) else "certain"
    if list(doses) == [1]:  # a stimulus in every well, or a signal divided by itself
        return "" if has_stimuli else "certain"
    is_planned = repeat and counts.max() <= 2 * counts.min()
    are_counts = len(doses) > 2 and np.allclose(np.diff([0, *doses]), doses[0], atol=0)
    is_molar = re.search(r"[\W_][nuµμ]M\W?$", header)
    if is_planned and (is_molar or zeros and not are_counts):
        return "likely"
    are_round = all(re.match(r"(\d\.0|[12]\.5)0+e", f"{dose:e}") for dose in doses)
    return "possible" if zeros and (repeat or are_round) else "levels" if is_planned else ""


def _splits(columns: Columns, name: str, others: list[str], look: str) -> bool:
    """Whether a column of few amounts parts rows that agree in the others."""
    gaps = pd.isna(columns[name]) | (columns[name] == "")
    if look != "marks" and _count(columns, [name]) > 3:
        columns = {c: columns[c][~gaps] for c in [name, *others]}
    apart, alike = _count(columns, [*others, name]), _count(columns, others)
    # A measurement that was copied to its duplicates stays within one condition.
    is_copied = look == "levels" and alike > 1 and 3 < apart < 1.5 * _count(columns, [name])
    return apart > alike and not is_copied


def _shape(columns: Columns, roles: Roles, named: Roles, varied: list[str]) -> None:
    """Tell a long table, with a column of readouts' names and one of values, from a wide one."""
    given, names = where(roles, *TREATMENTS), where(roles, "readout")
    if given and (varied or len(names) > 1):  # names that the treatment fixes are its targets
        fixed = [c for c in names if _count(columns, [*given, c]) == _count(columns, given)]
        names = [c for c in names if c in named or c not in fixed or _count(columns, [c]) == 1]
    values = where(roles, "value") or list(filter(_REPLICATE.fullmatch, columns)) or varied
    roles |= dict.fromkeys(where(roles, "readout"), "unclear")
    roles |= dict.fromkeys(where(roles, "value"), "measured")
    if not (names and values):
        return
    are_repeats = all(_REPLICATE.fullmatch(name) for name in values)
    for word, found in (("readout", names), ("value", values[:1] if are_repeats else values)):
        if len(found) > 1 and found[0] not in named:
            choice = " or ".join(option(word, name) for name in found[:6])
            rest = "If those are conditions, turn the table so that each has a row."
            rest = "Give both to join them." if word == "readout" else rest
            raise InputError(f"Several columns may hold the {word}. Add {choice}. {rest}")
    roles |= dict.fromkeys(varied, "unclear")
    roles |= dict.fromkeys(names, "readout") | dict.fromkeys(values, "value")


def _count(columns: Columns, names: list[str]) -> int:
    """The number of distinct rows in some columns."""
    return int(row_codes(*(columns[name] for name in names)).max()) + 1 if names else 1


def _is_measured(cells: np.ndarray) -> bool:
    many = 2 * len(pd.unique(cells)) > len(cells) > 2
    return many and holds_numbers(cells) and not _counts_rows(cells)


def _counts_rows(cells: np.ndarray) -> bool:
    """Whether a column holds each whole number from 0 or 1 up, once."""
    if len(cells) < 8 or not all(str(x).removesuffix(".0").isdecimal() for x in cells[:8]):
        return False
    values = numbers.parse_plain(cells.tolist()) if cells.dtype.kind == "O" else cells
    return values is not None and values.min() < 2 and bool((np.diff(np.sort(values)) == 1).all())


def refuse_unclear(columns: Columns, roles: Roles, source: str) -> None:
    """Ask what the unclear columns are, all in one message."""
    asked = []
    for name in where(roles, "unclear")[:12]:
        cells = list(filter(None, map(str, columns[name][:5000])))
        is_text = not holds_numbers(columns[name])
        untreated = [c for c in cells if any(map(words.CONTROL.fullmatch, c.split()))] or cells
        lacks_none = is_text and not any(map(words.CONTROL.fullmatch, cells))
        control = f" (and {option('control', untreated[0])} if that is untreated)" * lacks_none
        answers = [f"{option('measured', name)} if it is a readout"] * (not is_text)
        answers += [f"{option('treatments', name)} if it is a treatment{control}"]
        answers += [
            option(word, name) for word in (_ANSWERS if is_text else ("dose", *_ANSWERS[2:]))
        ]
        asked.append(f"{name} holds {listed(cells, 5)}. Add {', or '.join(answers)}.")
    if asked:
        raise InputError(f"{source}: it is unclear what a column is. {' '.join(asked)}")
