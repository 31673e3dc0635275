"""What was done in each row of a file: its treatments, doses and cell lines."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from cascadelib import conditions
from cascadelib.files import numbers, words
from cascadelib.files.declaration import option
from cascadelib.files.reading import Reading, matched
from cascadelib.files.roles import KINDS, TREATMENTS, are_amounts, as_amount
from cascadelib.files.text import find, fold, listed, usual_spellings
from cascadelib.files.words import Treatment

Given = list[list[Treatment]]


class Design:
    """The treatments and cell lines of a file's distinct rows, and which of them each row is."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.declared = reading, reading.sheet.declared
        columns = reading.where(*TREATMENTS, "dose", "cell_line_column")
        self.codes = reading.codes(columns)
        self.sheet = reading.sheet.take(np.unique(self.codes, return_index=True)[1], columns)
        self.kinds = {fold(drug): "inhibitors" for drug in self.declared.targets}
        self.named = {fold(x): kind for kind in KINDS for x in getattr(self.declared, kind)}
        self.none = {fold(label) for label in self.declared.control}
        self.controls: set[str] = set()
        self.stated_stimuli: set[str] = set()
        self.given = self._treatments()
        self.lines = self._cell_lines()
        reading.found["control"] = sorted(self.controls)
        self.sheet.note("Read as no treatment", sorted(self.controls))

    def _treatments(self) -> Given:
        columns = self.reading.where(*TREATMENTS)
        for column in self.reading.where(*TREATMENTS, "dose"):
            self._check_filled(column)
        named = {column: self._names(column) for column in columns if self._has_names(column)}
        sources = [self._dosed(column) for column in columns if column not in named]
        for column in self.reading.where("dose"):
            doses = self._amounts(column)
            if owner := self._owner(column, doses, named):
                self.reading.found.setdefault("dose_of", {})[column] = owner
                named[owner] = [
                    row if np.isnan(dose) else [one._replace(dose=dose) for one in row]
                    for row, dose in zip(named[owner], doses.tolist(), strict=True)
                ]
            else:
                sources.append(self._dosed(column))
        sources += named.values()
        rows = range(len(self.sheet.rows))
        return [[one for given in sources for one in given[row] if one.dose != 0] for row in rows]

    def _check_filled(self, column: str) -> None:
        """A blank cell means no treatment, unless it is broken or stands for the one above."""
        sheet = self.reading.sheet
        cells, distinct = sheet.columns[column], set(self.sheet.columns[column])
        if errors := set(filter(numbers.ERROR.fullmatch, distinct)):
            sheet.refuse_any(
                (c in errors for c in cells), column, "hides what was given. Fill it in."
            )
        filled = cells != ""
        has_none = len(distinct) > 2 and "0" in map(as_amount, distinct)
        if has_none and filled[0] and not filled[-1] and not (filled[1:] & filled[:-1]).any():
            sheet.refuse_any(~filled, column, "may mean none, or the same as above. Fill it in.")

    def _has_names(self, column: str) -> bool:
        cells = self.sheet.columns[column]
        if words.header_role(words.midas_parts(column)[1]) in TREATMENTS:
            marks = {re.sub(r"[.,]0+$", "", as_amount(cell)) for cell in cells}
            has_doses = words.midas_parts(column)[0] and are_amounts(cells)
            return not has_doses and not ("1" in marks and marks <= {"", "0", "1"})
        return not words.midas_parts(column)[0] and not are_amounts(cells)

    def _is_control(self, name: str) -> bool:
        usual = fold(name) not in self.named and words.CONTROL.fullmatch(name)
        if usual or fold(name) in self.none:
            self.controls.add(name)
        return name in self.controls

    def _one(self, name: str, column: str) -> Treatment:
        """The kind is the declared one, or else the column's, or else what the name shows."""
        role, stated = self.reading.roles[column], words.midas_parts(column)[2]
        of_column = [
            r for r in (role, stated, words.header_role(words.subject(column))) if r in KINDS
        ]
        kinds = [self.named.get(fold(name)), *of_column, self.kinds.get(fold(name)), ""]
        kind = next(kind for kind in kinds if kind is not None)
        if kind == "knockouts" and not words.knocked(name):
            is_down = re.search(r"(?i)s[ih]rna|rnai|down", column)
            name = (
                f"{column} {name}"
                if words.knocked(f"x {name}")
                else f"{name} K{'D' if is_down else 'O'}"
            )
        one = words.treatment(name, "inhibitors" if kind == "knockouts" else kind)
        self.stated_stimuli.update([one.name] if kind == "stimuli" else [])
        return one

    def _names(self, column: str) -> Given:
        """A column whose cells name treatments."""
        cells = self.sheet.columns[column].tolist()
        rows = [[(cell, None)] if fold(cell) in self.none else words.parts(cell) for cell in cells]
        names = {name for row in rows for name, _ in row}
        if not set(filter(self._is_control, names)) and "NA" in names and "na" not in self.named:
            self.controls.add("NA")  # R's blank; beside another word for none, it is noradrenaline
        # Levels such as low and high, under a header of the user's own, are of that header.
        others = [c for c in self.reading.where(*TREATMENTS) if c != column]
        is_shared = any((names - self.controls) & set(self.sheet.columns[c]) for c in others)
        lead = f"{column} " if is_shared and not words.header_role(column) else ""
        read = {name: self._one(lead + name, column) for name in names - self.controls}
        return [[read[x]._replace(dose=dose) for x, dose in row if x in read] for row in rows]

    def _amounts(self, column: str) -> np.ndarray:
        """A column of doses, or of marks such as + and yes. NaN is a cell left blank."""
        cells = [
            "0" if fold(cell) in self.none and self._is_control(cell) else as_amount(cell)
            for cell in self.sheet.columns[column]
        ]
        doses = self.sheet.quantities(column, cells)
        self.sheet.refuse_any(
            doses < 0, column, "is a negative dose. Give it unlogged, 0 for none."
        )
        return doses

    def _dosed(self, column: str) -> Given:
        """A column that is named after its one treatment. A vehicle has only one dose."""
        name, doses = words.subject(column) or column, self._amounts(column)
        if (len(set(doses[doses > 0])) < 2 or fold(name) in self.none) and self._is_control(name):
            return [[] for _ in doses]
        one = self._one(name, column)
        if one.kind and self.reading.roles[column] == "treatments":
            self.reading.roles[column] = one.kind
        return [[one._replace(dose=dose)] if dose > 0 else [] for dose in doses.tolist()]

    def _owner(self, column: str, doses: np.ndarray, named: dict[str, Given]) -> str:
        """The column of names that a column of doses belongs to, or "" if it names its own."""
        for dose, owner in self.declared.dose_of.items():
            if fold(dose) == fold(column):
                return find(owner, named, "column of treatments' names")
        of = words.subject(column)
        fitting = [
            c for c in named if all(row for row, x in zip(named[c], doses, strict=True) if x > 0)
        ]
        if of and fold(of) not in map(fold, named) and words.header_role(of) not in TREATMENTS:
            return fitting[0] if len(fitting) == 1 and not words.header_role(column) else ""
        owners, number = list(named), re.findall(r"\d+", words.without_unit(column))
        for clue in (
            lambda c: fold(c) == fold(of),
            lambda c: of and words.header_role(c) == words.header_role(of),
            lambda c: number and re.findall(r"\d+", c) == number,
            lambda c: c in fitting,
        ):
            owners = list(filter(clue, owners)) or owners
        if len(owners) > 1:
            choice = " or ".join(option("dose_of", f"{column}={owner}") for owner in owners)
            self.sheet.refuse(f"it is unclear whose dose this is. Add {choice}.", column)
        return owners[0] if owners else ""

    def _cell_lines(self) -> list[list[str]]:
        """MIDAS marks under each line's name, or else the names in a column."""
        columns = self.reading.where("cell_line_column")
        marked = [c for c in columns if all(words.midas_parts(c))]
        lines: list[list[str]] = [[] for _ in self.sheet.rows]
        for column in marked:
            marks, name = self._amounts(column), words.subject(column)
            self.sheet.refuse_any(
                (marks > 0) & (marks != 1), column, "is no mark of a cell line. Use 1."
            )
            for row in np.flatnonzero(marks > 0):
                lines[row].append("" if name == words.NO_LINE else name)
        names = self.sheet.names(*(c for c in columns if c not in marked))
        return [row or [name] for row, name in zip(lines, names, strict=True)]

    def labels(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The cell line, stimuli and inhibitors of the rows, and the rows' positions.

        A row that is marked for two cell lines stands once for each.
        """
        self._check_names()
        spelt, attrs = self._spelt()
        table = pd.DataFrame({"cell_line": self.lines, **spelt}).explode("cell_line")
        if only := self.declared.cell_line:
            table = table[
                table.cell_line
                == find(only, list(filter(None, table.cell_line.unique())), "cell line")
            ]
        self.sheet.note("Cell lines, kept apart", filter(None, table["cell_line"].unique()))
        rows = pd.DataFrame({"row": np.arange(len(self.codes))}, self.codes)
        table = rows.join(table.astype("str"), how="inner").sort_values("row", kind="stable")
        positions = table.pop("row").to_numpy()
        table.attrs = attrs
        return table.reset_index(drop=True), positions

    def _check_names(self) -> None:
        sheet = self.reading.sheet
        if doubtful := sorted({one.name for row in self.given for one in row if not one.kind}):
            sheet.refuse(
                f"does the last letter of {listed(doubtful)} mark an inhibitor? "
                f"Add {option('inhibitors', *doubtful)} or {option('stimuli', *doubtful)}."
            )
        for label in self.declared.control:
            if not words.CONTROL.fullmatch(label) and fold(label) not in map(fold, self.controls):
                labels = {x for cells in self.sheet.columns.values() for x in cells if x}
                find(label, sorted(labels), "treatment to be the control called")

    def _spelt(self) -> tuple[dict[str, list[str]], dict[str, dict]]:
        """Each row's stimuli and inhibitors. Only a treatment with several doses shows them."""
        usual = usual_spellings(one.name for row in self.given for one in row)
        doses: dict[tuple[str, str], set[float]] = defaultdict(set)
        for one in {one for row in self.given for one in row}:
            doses[one.kind, usual[one.name]].update([one.dose] if one.dose else [])

        def label(one: Treatment, row: int) -> str:
            name = usual[one.name]
            if len(doses[one.kind, name]) < 2:
                return name
            if one.dose is None:
                self.sheet.refuse(f"{name} has several doses, but none here. Add it.", row=row)
            return with_dose(name, one.dose)

        spelt = {}
        for kind in KINDS[:2]:
            labels = [
                {label(t, i) for t in row if t.kind == kind} for i, row in enumerate(self.given)
            ]
            self.sheet.notes.append(
                f"{kind.capitalize()}: {listed(sorted(set().union(*labels)), 20)}."
            )
            spelt[kind] = [conditions.join(row) for row in labels]
        only = {f"{kind} {name}": min(xs) for (kind, name), xs in doses.items() if len(xs) == 1}
        nodes = {name: words.knocked(name) for _, name in sorted(doses) if words.knocked(name)}
        attrs: dict[str, dict] = {
            "doses": {name: dose for name, dose in sorted(only.items()) if dose != 1},
            "nodes": nodes | matched(self.sheet, "targets", usual.values()),
        }
        return spelt, {word: found for word, found in attrs.items() if found}


def with_dose(name: str, dose: float) -> str:
    """The tidy spelling of one of several doses."""
    return f"{name}@{np.format_float_positional(dose, trim='-')}"
