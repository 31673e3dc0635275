"""The treatments and cell lines in the rows of a plain table."""

import re

import numpy as np

from cascadelib.files.numbers import ERROR
from cascadelib.files.plain import where
from cascadelib.files.roles import NAMES, dosed, role, without_unit
from cascadelib.files.sheet import Sheet
from cascadelib.files.text import fold, listed
from cascadelib.files.tidy import Design
from cascadelib.files.treatments import (
    CONTROL,
    Treatment,
    add_dosed,
    read_doses,
    read_names,
    treatment,
)

_KINDS = {"stimulus": "stimuli", "inhibitor": "inhibitors"}
# A plus that ends a name, or the charge of an ion, parts nothing; nor does the comma in 1,25-D3.
_AND = re.compile(r"(?<!Ca2|Mg2|Zn2|Mn2|Cu2|Fe2|Fe3)\+(?=\s*\w)|[;&]|,(?!\d+'?-)| and ")
_DOSE_AFTER = re.compile(r"(.+?)\s*[@|]\s*(\d*\.?\d+(?:e[+-]?\d+)?)")


def plain_design(sheet: Sheet, roles: list[str]) -> Design:
    """Read columns of names, columns of marks or doses, and a column of cell lines."""
    if not where(roles, *NAMES, "given", "dose"):
        sheet.refuse(
            "no column names a treatment. Add one called stimulus or inhibitor, or one for each "
            f"treatment, of 0 and 1 or called like 'EGF dose'. It has {listed(sheet.header)}."
        )
    design, codes = sheet.distinct(where(roles, *NAMES, "given", "dose", "cell line"))
    named = {column: _named(design, column, roles[column]) for column in where(roles, *NAMES)}
    given: list[list[Treatment]] = [[] for _ in design.rows]
    for column in where(roles, "given", "dose"):
        doses = read_doses(design, column)
        owner = _owner(design, column, doses, named) if roles[column] == "dose" else None
        if owner is None:
            _add_column(design, column, doses, given)
        else:
            named[owner] = [_at(row, dose) for row, dose in zip(named[owner], doses, strict=True)]
    for rows in named.values():
        given = [mine + more for mine, more in zip(given, rows, strict=True)]
    sheet.note("Treatments were read from", sheet.names(where(roles, *NAMES, "given", "dose")))
    lines = [read_names(design, column) for column in where(roles, "cell line")]
    joined = [" ".join(names[row] for names in lines).strip() for row in range(len(given))]
    return Design(design, codes, given, [[line] if line else [] for line in joined])


def _named(sheet: Sheet, column: int, kind: str) -> list[list[Treatment]]:
    cells = sheet.cells[:, column]
    errors = (bool(ERROR.fullmatch(cell)) for cell in cells)
    sheet.refuse_any(errors, column, "hides what was given. Fill it in.")
    rows = [[name.strip() for name in _AND.split(cell)] for cell in cells]
    controls = {name for row in rows for name in row if CONTROL.fullmatch(name)} - {""}
    if not controls and "NA" in cells:
        controls = {"NA"}  # R's blank; beside another word for none, it is noradrenaline
    sheet.note(f"Read as no treatment in {sheet.header[column]}", map(repr, sorted(controls)))
    return [[_one(name, kind) for name in row if name and name not in controls] for row in rows]


def _one(text: str, kind: str) -> Treatment:
    found = _DOSE_AFTER.fullmatch(text)
    what = treatment(found[1] if found else text, _KINDS.get(kind, ""))
    return what._replace(dose=float(found[2])) if found else what


def _at(row: list[Treatment], dose: float) -> list[Treatment]:
    return row if np.isnan(dose) else [one._replace(dose=float(dose)) for one in row if dose > 0]


def _add_column(sheet: Sheet, column: int, doses: np.ndarray, given: list[list[Treatment]]) -> None:
    """A column that is named after its treatment."""
    header = sheet.header[column]
    name = dosed(header) or re.sub(r"[_ ][pnuµμm](M|g[/_]m[lL])$", "", without_unit(header))
    if not CONTROL.fullmatch(name):
        add_dosed(given, treatment(name, _KINDS.get(role(name), "")), doses)


def _owner(
    sheet: Sheet, column: int, doses: np.ndarray, named: dict[int, list[list[Treatment]]]
) -> int | None:
    """The column of names that a column of doses belongs to, if any."""
    header = sheet.header[column]
    of = dosed(header)
    if not named or of and role(of) not in NAMES:
        return None
    owners = [i for i in named if not of or role(sheet.header[i]) == role(of)]
    number = re.findall(r"\d+", without_unit(header))
    for clue in (
        lambda i: fold(sheet.header[i]) == fold(of),
        lambda i: number and re.findall(r"\d+", sheet.header[i]) == number,
        lambda i: all(row for row, dose in zip(named[i], doses, strict=True) if dose > 0),
    ):
        owners = list(filter(clue, owners)) or owners
    if len(owners) != 1:
        sheet.refuse(
            "it is unclear whose dose this is. Name it after its column, as in "
            f"'{sheet.header[next(iter(named))]} dose'.",
            column,
        )
    return owners[0]
