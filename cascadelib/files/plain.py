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
    for column in where(roles, "measured", "text"):
        cells = sheet.cells[:, column]
        is_constant_signal = where(roles, "stimulus", "treatment") and len(_few(cells)) == 1
        if _are_marks(cells) and not is_constant_signal:
            roles[column] = "given"
    doses = [column for column in where(roles, "measured", "text") if _are_doses(sheet, column)]
    if set(where(roles, "measured", "value")) - set(doses):  # something must have been measured
        roles = ["given" if column in doses else kind for column, kind in enumerate(roles)]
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
        return "given" if _are_marks(sheet.cells[:, column]) else kind
    if not sheet.is_numeric(column):
        return kind or "text"
    return "value" if kind else "measured"


def _few(cells: np.ndarray) -> set[str]:
    """The distinct cells of a column, or none if they are too many to be settings."""
    return set() if len(set(cells[:1000])) > 16 or len(distinct := set(cells)) > 16 else distinct


def _are_marks(cells: np.ndarray) -> bool:
    marks = {SWITCHES.get(cell.lower(), re.sub(r"[.,]0+$", "", cell)) for cell in _few(cells)}
    return "1" in marks and all(mark in ("0", "1") or MISSING.fullmatch(mark) for mark in marks)


def _are_doses(sheet: Sheet, column: int) -> bool:
    """A few round numbers beside none, which repeat or stand under a treatment's header."""
    name, cells = sheet.header[column], sheet.cells[:, column]
    distinct = _few(cells)
    zeros = {cell for cell in distinct if re.fullmatch(r"0[.,]?0*", cell)}
    doses = distinct - zeros - {"", "-"}
    digits = [re.fullmatch(r"([\d.,]+) ?[^\d]*", dose) for dose in doses]
    if doses == distinct or not all(
        d and len(re.sub(r"\D", "", d[1]).strip("0")) <= 3 for d in digits
    ):
        return False
    if treatment(name).kind == "inhibitors" or _DOSE_UNIT.search(name) and len(doses) <= 2:
        return True
    are_counts = len(doses) > 1 and doses <= {str(n) for n in range(len(doses) + 1)}
    return bool(zeros) and not are_counts and np.isin(cells, list(doses)).sum() >= 2 * len(doses)


def _long_values(sheet: Sheet, roles: list[str]) -> list[int]:
    """The columns of values beside a column of readouts' names; none if the table is wide."""
    if "readout" not in roles:
        return []
    measured = where(roles, "measured")
    varied = [i for i in measured if 2 * len(set(sheet.cells[:, i])) > len(sheet.rows)]
    replicates = [i for i, name in enumerate(sheet.header) if _REPLICATE_COLUMN.fullmatch(name)]
    amounts = [i for i in where(roles, "dose") if sheet.header[i].lower().startswith("conc")]
    stated = where(roles, "value") or replicates
    if varied and _describes_treatment(sheet, roles) or len(varied) > 1 and not stated:
        return []
    values = stated or varied or measured or amounts
    if values and roles.count("readout") > 1:
        names = " and ".join(sheet.names(where(roles, "readout")))
        sheet.refuse(f"both {names} may name the readout. Merge them, or delete one.")
    if len(values) > 1 and not all(name[-1].isdigit() for name in sheet.names(values)):
        sheet.refuse(f"both {' and '.join(sheet.names(values))} may be the value. Keep one.")
    return values


def _describes_treatment(sheet: Sheet, roles: list[str]) -> bool:
    """Whether the names are fixed by the treatment, as a drug's target is, and so no readouts."""
    names, column = where(roles, *NAMES), roles.index("readout")
    treatments, pairs = (len(sheet.distinct(names + more)[0].rows) for more in ([], [column]))
    return treatments == pairs and len(set(sheet.cells[:, column])) > 1
