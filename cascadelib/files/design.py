"""What was done in each row of a file: its treatments, doses and cell lines."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from cascadelib import conditions
from cascadelib.files import numbers, words
from cascadelib.files.declaration import option
from cascadelib.files.reading import Reading, matched
from cascadelib.files.roles import KINDS, TREATMENTS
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
        self.named = {fold(x): kind for kind in KINDS for x in getattr(self.declared, kind)}
        self.none = {fold(label) for label in self.declared.control}
        self.controls: set[str] = set()
        self.given = self._treatments()
        self.lines = self._cell_lines()
        reading.found["control"] = sorted(self.controls)
        self.sheet.note("Read as no treatment", sorted(self.controls))

    def _treatments(self) -> Given:
        columns = self.reading.where(*TREATMENTS)
        for column in self.sheet.columns:
            self._check_filled(column)
        named = {column: self._names(column) for column in columns if self._has_names(column)}
        sources = [self._dosed(column) for column in columns if column not in named]
        for column in self.reading.where("dose"):
            doses = self._amounts(column)
            if owner := self._owner(column, doses, named):
                self.reading.found.setdefault("dose_of", {})[column] = owner
                unnamed = (self.sheet.columns[owner] == "") & (doses > 0)
                self.sheet.refuse_any(unnamed, column, f"is the dose of nothing. Fill in {owner}.")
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
        errors = list(filter(numbers.ERROR.fullmatch, distinct))
        sheet.refuse_any(np.isin(cells, errors), column, "hides what was given. Fill it in.")
        filled = cells != ""
        has_none = len(distinct) > 2 and "0" in map(words.as_amount, distinct)
        if has_none and filled[0] and not filled[-1] and not (filled[1:] & filled[:-1]).any():
            sheet.refuse_any(~filled, column, "may mean none, or the same as above. Fill it in.")

    def _has_names(self, column: str) -> bool:
        """Under a header such as drug, numbers are names, unless they are marks or include 0."""
        cells, (prefix, title, _) = self.sheet.columns[column], words.midas_parts(column)
        are_letters = {"X", "Y"} & set(cells) and "N" not in cells and words.header_role(column)
        if are_letters or not words.are_amounts(cells):
            return not prefix or words.header_role(title) in TREATMENTS
        amounts = {numbers.parse(words.as_amount(cell)) or 0 for cell in cells if cell}
        are_doses = prefix or amounts - {0} == {1} or 0 in map(numbers.parse, cells)
        return words.header_role(title) in TREATMENTS and not are_doses

    def _is_control(self, name: str) -> bool:
        usual = fold(name) not in self.named and words.CONTROL.fullmatch(name)
        if usual or fold(name) in self.none:
            self.controls.add(name)
        return name in self.controls

    def _one(self, name: str, column: str) -> Treatment:
        """The kind is the declared one, or else the column's, or else what the name shows."""
        key, about = fold(words.name_and_dose(name)[0]), words.header_role(words.subject(column))
        kinds = [
            self.named.get(key),
            self.reading.roles[column],
            words.midas_parts(column)[2],
            about,
        ]
        is_drug = words.DRUG.fullmatch(key) and not words.midas_parts(column)[0]
        kinds += ["inhibitors"] if is_drug or key in map(fold, self.declared.targets) else []
        kind = next((kind for kind in kinds if kind in KINDS), "")
        if words.knocked(f"x {name}"):  # KO, under the gene's name
            name = f"{column} {name}"
        elif kind == "knockouts" and not words.knocked(name):
            name += " KD" if re.search(r"(?i)s[ih]rna|rnai|down", column) else " KO"
        return words.treatment(name, "inhibitors" if kind == "knockouts" else kind)

    def _names(self, column: str) -> Given:
        """A column whose cells name treatments."""
        cells = self.sheet.columns[column].tolist()
        mixed = words.mixtures(set(cells))
        rows = [[cell] if fold(cell) in self.none else mixed[cell] for cell in cells]
        names = {name for row in rows for name in row}
        if {"low", "high"} & set(map(fold, names)):
            self.named["medium"] = ""  # a level, and not the culture's
        if not set(filter(self._is_control, names)):  # beside a word for none, these are real
            undeclared = sorted(name for name in names if fold(name) not in self.named)
            self.controls.update({"NA"}.intersection(undeclared))  # R's blank, or noradrenaline
            for name in filter(words.MAY_BE_CONTROL.fullmatch, undeclared if all(rows) else []):
                self.sheet.refuse(
                    f"is {name} untreated? Add {option('control', name)} if so, or else "
                    f"{option('stimuli', name)} or {option('inhibitors', name)}.",
                    column,
                )
        # Levels such as low and high, under a header of the user's own, are of that header.
        others = [c for c in self.reading.where(*TREATMENTS) if c != column]
        is_shared = any((names - self.controls) & set(self.sheet.columns[c]) for c in others)
        lead = f"{column} " if is_shared and not words.header_role(column) else ""
        read = {name: self._one(lead + name, column) for name in names - self.controls}
        return [[read[name] for name in row if name in read] for row in rows]

    def _amounts(self, column: str) -> np.ndarray:
        """A column of doses, or of marks such as + and yes. NaN is a cell left blank."""
        cells = [
            "0" if fold(cell) in self.none and self._is_control(cell) else words.as_amount(cell)
            for cell in self.sheet.columns[column]
        ]
        if re.match(r"(?i)log(10|2)?(?![a-z])", column):
            self.sheet.refuse("these doses are logarithms. Give them unlogged.", column)
        doses = self.sheet.quantities(column, cells)
        self.sheet.refuse_any(doses < 0, column, "is a negative dose. Give doses unlogged.")
        return doses

    def _dosed(self, column: str) -> Given:
        """A column that is named after its one treatment. A vehicle has only one dose."""
        name, doses = words.subject(column) or column, self._amounts(column)
        if (len(set(doses[doses > 0])) < 2 or fold(name) in self.none) and self._is_control(name):
            return [[] for _ in doses]
        one = self._one(name, column)
        if one.kind and self.reading.roles[column] == "treatments":
            self.reading.roles[column] = one.kind
        return [
            [one._replace(dose=one.dose or dose)] if dose > 0 else [] for dose in doses.tolist()
        ]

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
        owners, tag = list(named), words.tag(column)
        for clue in (
            lambda c: fold(c) == fold(of),
            lambda c: of and words.header_role(c) == words.header_role(of),
            lambda c: tag and words.tag(c) == tag,
            lambda c: c in fitting,
            lambda c: list(map(bool, named[c])) == list(doses > 0),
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
            self.sheet.refuse_any((marks > 0) & (marks != 1), column, "is no mark. Use 1.")
            for row in np.flatnonzero(marks > 0):
                lines[row].append(name)
        names = self.sheet.names(*(c for c in columns if c not in marked))
        is_spelt = len(marked) < len(columns)
        return [
            [name] if not row or is_spelt and row == [words.line_mark(name)] else row
            for row, name in zip(lines, names, strict=True)
        ]

    def labels(self) -> pd.DataFrame:
        """Each row's position, cell line, stimuli and inhibitors, once for each of its lines."""
        self._check_names()
        spelt, attrs = self._spelt()
        table = pd.DataFrame({"cell_line": self.lines, **spelt}).explode("cell_line")
        lines = list(filter(None, table["cell_line"].unique()))
        if only := self.declared.cell_line:
            lines = [find(only, lines, "cell line")]
            table = table[table["cell_line"] == lines[0]]
        self.sheet.note("Cell lines, kept apart", [x or "none" for x in table.cell_line if lines])
        rows = pd.DataFrame({"row": np.arange(len(self.codes)), "code": self.codes})
        table = rows.merge(table.astype("category"), left_on="code", right_index=True)
        table.attrs = attrs
        return table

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
                find(label, sorted(labels), "label of a treatment")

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
            self.sheet.note(kind.capitalize(), sorted(set().union(*labels)) or ["none"])
            spelt[kind] = [conditions.join(row) for row in labels]
        if "treatments" in map(words.header_role, self.sheet.columns) and any(spelt["stimuli"]):
            self.sheet.notes.append("If one of those stimuli is a drug, add --inhibitors NAME.")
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
