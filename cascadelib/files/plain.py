"""What the columns of a plain table, long or wide, hold."""

import re

import numpy as np

from cascadelib.files.numbers import MISSING
from cascadelib.files.roles import NAMES, role
from cascadelib.files.sheet import Sheet
from cascadelib.files.treatments import SWITCHES, treatment

_REPLICATE_COLUMN = re.compile(r"(?i)(rep(licate)?|r)[ _.]?\d+")
_DOSE_UNIT = re.compile(r"(?i)[(\[_ ][pnuµμm](m|g/ml)[)\]]?$")


def column_roles(sheet: Sheet) -> list[str]:
    """A role for each column, from its header and cells.

    Beyond those of `role`: "given" is a column named after one treatment, "measured" one named
    after a readout, and "text" any other. A long table has one "readout" and some "value".
    """
    roles = [_checked_role(sheet, column) for column in range(len(sheet.header))]
    has_names = any(kind in NAMES for kind in roles)
    for column in where(roles, "measured", "text"):
        if _is_treatment(sheet, column, has_names):
            roles[column] = "given"
    if values := _long_values(sheet, roles):
        return ["value" if column in values else kind for column, kind in enumerate(roles)]
    return [{"value": "measured", "readout": "text"}.get(kind, kind) for kind in roles]


def where(roles: list[str], *kinds: str) -> list[int]:
    """The positions of the columns with any of these roles."""
    return [column for column, kind in enumerate(roles) if kind in kinds]


def _checked_role(sheet: Sheet, column: int) -> str:
    name = sheet.header[column]
    kind = role(name)
    if kind not in ("", "readout", "value", *NAMES):
        return kind
    if kind in NAMES:
        return "given" if _are_marks(set(sheet.cells[:, column])) else kind
    if not sheet.is_numeric(column):
        return kind or "text"
    return "value" if kind else "measured"


def _are_marks(cells: set[str]) -> bool:
    marks = {SWITCHES.get(cell.lower(), re.sub(r"[.,]0+$", "", cell)) for cell in cells}
    return "1" in marks and all(mark in ("0", "1") or MISSING.fullmatch(mark) for mark in marks)


def _is_treatment(sheet: Sheet, column: int, has_names: bool) -> bool:
    """Marks are treatments. So are a few round, repeated doses beside none."""
    name, cells = sheet.header[column], sheet.cells[:, column]
    distinct = set(cells)
    if len(distinct) > 16:
        return False
    if _are_marks(distinct):
        return True
    doses = {cell for cell in distinct if re.match(r"[\d.,]*[1-9]", cell)}
    nothing = {cell for cell in distinct if re.fullmatch(r"|-|0[.,]?0*", cell)}
    is_hinted = treatment(name).kind == "inhibitors" or _DOSE_UNIT.search(name)
    if distinct != doses | nothing or not nothing or has_names and not is_hinted:
        return False
    are_round = all(len(re.sub(r"\D", "", dose).strip("0")) <= 3 for dose in doses)
    repeats = np.isin(cells, list(doses)).sum() / max(len(doses), 1)
    return (
        not doses
        or are_round
        and (repeats >= 2 or bool(is_hinted) and nothing != {""} and len(doses) <= 2)
    )


def _long_values(sheet: Sheet, roles: list[str]) -> list[int]:
    """The columns of values beside a column of readouts' names; none if the table is wide."""
    if "readout" not in roles:
        return []
    varied = [
        i for i in where(roles, "measured") if 2 * len(set(sheet.cells[:, i])) > len(sheet.rows)
    ]
    side_by_side = [
        i
        for i in where(roles, "replicate", "measured")
        if _REPLICATE_COLUMN.fullmatch(sheet.header[i])
    ]
    amounts = [i for i in where(roles, "dose") if sheet.header[i].lower().startswith("conc")]
    values = where(roles, "value") or side_by_side or varied or where(roles, "measured") or amounts
    if len(set(varied) - set(side_by_side)) > 1:
        return []
    if values and roles.count("readout") > 1:
        names = " and ".join(sheet.names(where(roles, "readout")))
        sheet.refuse(f"both {names} may name the readout. Merge them, or delete one.")
    if len(values) > 1 and not all(re.search(r"\d$", name) for name in sheet.names(values)):
        sheet.refuse(f"both {' and '.join(sheet.names(values))} may be the value. Keep one.")
    return values
