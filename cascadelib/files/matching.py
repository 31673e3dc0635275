"""Names in a file of conditions, matched to those of the measured data."""

from collections import defaultdict

import pandas as pd

from cascadelib import conditions
from cascadelib.files.text import fold, listed
from cascadelib.files.tidy import Design
from cascadelib.files.treatments import Treatment, with_dose

_KINDS = ("stimuli", "inhibitors")


def known_treatments(data: pd.DataFrame) -> dict[str, list[str]]:
    """The stimuli and the inhibitors of a tidy table."""
    return {
        kind: sorted({name for names in data[kind].unique() for name in conditions.split(names)})
        for kind in _KINDS
    }


def match_treatments(design: Design, data: pd.DataFrame) -> dict[str, list[str]]:
    """The stimuli and inhibitors of each distinct row, as the data spell them."""
    known = known_treatments(data)
    spelt = defaultdict(list)
    for row, given in enumerate(design.given):
        found = [_match(one, known, data.attrs.get("doses", {})) for one in given]
        for one in (one for one, match in zip(given, found, strict=True) if not match):
            asked = one.name if one.dose in (None, 1) else f"{one.name} at dose {one.dose:g}"
            choice = " and ".join(f"{kind} ({listed(known[kind], 40)})" for kind in _KINDS)
            design.sheet.refuse(
                f"{asked} is not among the data's {one.kind}. Use its {choice}.", row=row
            )
        for kind in _KINDS:
            spelt[kind].append(conditions.join({m.name for m in found if m and m.kind == kind}))
    return spelt


def _match(
    one: Treatment, known: dict[str, list[str]], doses: dict[str, float]
) -> Treatment | None:
    for kind, name in _readings(one):
        dosed = name if one.dose is None else with_dose(name, one.dose)
        for label in known[kind]:
            is_only_dose = one.dose in (None, 1, doses.get(f"{kind} {label}", one.dose))
            if fold(label) == fold(dosed) or fold(label) == fold(name) and is_only_dose:
                return Treatment(kind, label)
    return None


def _readings(one: Treatment) -> list[tuple[str, str]]:
    """A trailing i may be part of the name, and a name alone may be of either kind."""
    kinds = [one.kind, *_KINDS] if one.is_guess else [one.kind]
    names = [one.name, f"{one.name}i"] if one.kind == "inhibitors" else [one.name]
    readings = [(kind, name) for kind in kinds for name in names]
    return [pair for pair in readings if one.kind == "stimuli" or pair != ("stimuli", one.name)]


def match_cell_lines(design: Design, data: pd.DataFrame) -> list[list[str]]:
    """The cell lines of each distinct row. A row that names none stands for all of them."""
    known = {fold(line): line for line in data["cell_line"].unique()}
    if not any(design.cell_lines) or not any(known):
        return [[] for _ in design.cell_lines]
    for row, lines in enumerate(design.cell_lines):
        for line in (line for line in lines if fold(line) not in known):
            design.sheet.refuse(
                f"the cell line {line} is not in the data. Use {listed(known.values())}.", row=row
            )
    return [[known[fold(line)] for line in lines or known] for lines in design.cell_lines]
