"""Treatments as users name and dose them, and as the tidy table spells them."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cascadelib import conditions
from cascadelib.files.numbers import ERROR, QUANTITY
from cascadelib.files.sheet import Sheet
from cascadelib.files.text import fold, listed, usual_spellings

CONTROL = re.compile(
    r"(?i:|[-–—0]|none|nan|n/a|null|(neg(ative)?|vehicle|dmso|untreated)?[ _-]?(control|ctr?l)"
    r"|([\d.,]+ ?% ?)?dmso|veh(icle)?|pbs|mock|basal|baseline|medi(um|a)|un(treated|stim\w*)|no"
    r"|no[ _-]?(cyto|lig|inh|stim|drug|treat|pep)\w*)|[Nn]o[ _]\w+"
)
SWITCHES = {
    **dict.fromkeys(["+", "x", "y", "yes", "true", "on", "✓"], "1"),
    **dict.fromkeys(["-", "–", "n", "no", "false", "off"], "0"),
}
_INHIBITOR = re.compile(
    r"(.+?)(?:[ _-]?(?i:inhibitor)|[ _-](?i:inh(?:ib)?)|[ _-]?i|(?<=\w\w[A-HJ-Z\d])(?<!IGF)I)"
)
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0}
_SECONDS = {"s sec": 1, "min mins minutes": 60, "h hr hrs hour hours": 3600, "d day days": 86400}
_UNITS = {
    **{unit: ("s", float(size)) for units, size in _SECONDS.items() for unit in units.split()},
    **{p + base: (base, size) for p, size in _PREFIXES.items() for base in ("m", "g/ml")},
}


class Treatment(NamedTuple):
    """One stimulus or inhibitor in one row. A dose of None was not stated."""

    kind: str  # "stimuli" or "inhibitors"
    name: str
    dose: float | None = None
    is_guess: bool = False  # only the name told the kind


def treatment(name: str, kind: str = "") -> Treatment:
    """Name an inhibitor by its target. With no kind given, a trailing i marks one."""
    found = None if kind == "stimuli" or fold(name).endswith("coli") else _INHIBITOR.fullmatch(name)
    guess = "inhibitors" if found else "stimuli"
    return Treatment(kind or guess, protect(found[1] if found else name), None, not kind)


def protect(name: str) -> str:
    """Respell the two signs that the tidy table reserves, so that Ca2+ stays one name."""
    return " ".join(name.split()).replace("+", "⁺").replace("@", "(at)")


def with_dose(name: str, dose: float) -> str:
    """The tidy spelling of one of several doses."""
    return f"{name}@{np.format_float_positional(dose, trim='-')}"


def read_names(sheet: Sheet, column: int) -> np.ndarray:
    """A column of names, each in its commonest spelling."""
    cells = sheet.cells[:, column].tolist()
    usual = usual_spellings(cells)
    sheet.note("Read as the same name", (f"{a} = {b}" for a, b in usual.items() if a != b))
    return np.array([usual[cell] for cell in cells], dtype=object)


def read_quantities(sheet: Sheet, column: int, cells: np.ndarray | None = None) -> np.ndarray:
    """Times or doses, which may carry units. Mixed units become the smallest of them."""
    texts = (sheet.cells[:, column] if cells is None else cells).tolist()
    found = {cell: match for cell in set(texts) if (match := QUANTITY.fullmatch(cell))}
    if not found:
        return sheet.numbers(column, cells)
    units = [found[cell][2].casefold() if cell in found else "" for cell in texts]
    bare = np.array([found[cell][1] if cell in found else cell for cell in texts], dtype=object)
    values, factors = sheet.numbers(column, bare), _conversions(set(units))
    if len(factors) > 2:
        unitless = (values > 0) & (np.array(units) == "")
        sheet.refuse_any(unitless, column, "has no unit, where others differ in theirs. Add it.")
    return (values * [factors[unit] for unit in units]).round(12)


def _conversions(units: set[str]) -> dict[str, float]:
    sizes = {unit: _UNITS.get(unit, (unit, 1.0)) for unit in units | {""}}
    return {
        unit: round(size / min(other for same, other in sizes.values() if same == base))
        for unit, (base, size) in sizes.items()
    }


def read_doses(sheet: Sheet, column: int) -> np.ndarray:
    """A column of doses, or of marks such as + and yes. NaN is a cell left blank."""
    cells = sheet.cells[:, column].tolist()
    if errors := {cell for cell in set(cells) if ERROR.fullmatch(cell)}:
        sheet.refuse_any((c in errors for c in cells), column, "hides what was given. Fill it in.")
    meaning = {
        cell: SWITCHES.get(cell.lower(), "0" if cell and CONTROL.fullmatch(cell) else cell)
        for cell in set(cells)
    }
    doses = read_quantities(sheet, column, np.array([meaning[c] for c in cells], dtype=object))
    sheet.refuse_any(doses < 0, column, "is a negative dose. Give doses unlogged, 0 for none.")
    return doses


def add_dosed(given: list[list[Treatment]], what: Treatment, doses: np.ndarray) -> None:
    """Add a treatment to the rows where its dose is above zero."""
    for row in np.flatnonzero(doses > 0).tolist():
        given[row].append(Treatment(what.kind, what.name, float(doses[row]), what.is_guess))


def spell(sheet: Sheet, given: list[list[Treatment]]) -> dict[str, np.ndarray]:
    """The stimuli and inhibitors of each row. Only a treatment with several doses shows them."""
    given = [[one for one in row if one.dose != 0] for row in given]
    usual = usual_spellings(one.name for row in given for one in row)
    doses: dict[tuple[str, str], set[float]] = defaultdict(set)
    for one in {one for row in given for one in row}:
        doses[one.kind, usual[one.name]].update([one.dose] if one.dose else [])

    def label(one: Treatment, row: int) -> str:
        name = usual[one.name]
        if len(doses[one.kind, name]) < 2:
            return name
        if one.dose is None:
            sheet.refuse(f"{name} has several doses, but none here. Add it.", row=row)
        return with_dose(name, one.dose)

    only = {f"{kind} {name}": min(all_) for (kind, name), all_ in doses.items() if len(all_) == 1}
    sheet.doses.update({label: dose for label, dose in only.items() if dose != 1})
    spelt = {}
    for kind in ("stimuli", "inhibitors"):
        labels = [{label(t, i) for t in row if t.kind == kind} for i, row in enumerate(given)]
        sheet.notes.append(f"{kind.capitalize()}: {listed(sorted(set().union(*labels)), 20)}.")
        spelt[kind] = np.array([conditions.join(row) for row in labels], dtype=object)
    return spelt
