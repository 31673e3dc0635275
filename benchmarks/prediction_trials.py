"""The ways in which each study's values are hidden from a predictor, and its errors on them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.dose_matrices import KINDS, dose_matrix
from benchmarks.rivals import between_neighbours, regression
from cascadelib import CombinationModel, NoiseModel, datasets
from cascadelib.combination.related import Relatives
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.conditions import CONDITION_COLUMNS, dose_of
from cascadelib.experiment.noise import DREAM4_NOISE
from cascadelib.experiment.quality import Checked

KEYS = [*CONDITION_COLUMNS, "readout"]
LINE_KEYS = ["cell_line", *KEYS]
Hide = Callable[[pd.DataFrame], list[pd.Series]]


def mixtures(line: pd.DataFrame) -> list[pd.Series]:
    return [(line["stimuli"] + line["inhibitors"]).str.contains("+", regex=False)]


def pairs(line: pd.DataFrame) -> list[pd.Series]:
    """Each third of the pairs of a stimulus and an inhibitor."""
    paired = (line["stimuli"] != "") & (line["inhibitors"] != "")
    place = sum(pd.factorize(line[key].where(paired), sort=True)[0] for key in KEYS[:2])
    return [paired & (place % 3 == third) for third in range(3)]


def some_mixtures(line: pd.DataFrame) -> list[pd.Series]:
    """A third of the mixtures, and then all but five."""
    (mixed,) = mixtures(line)
    code = pd.factorize((line["stimuli"] + "|" + line["inhibitors"]).where(mixed), sort=True)[0]
    place = np.random.default_rng(0).permutation(code.max() + 1)[code]
    return [mixed & (place % 3 == 0), mixed & (place >= 5)]


def inner_doses(line: pd.DataFrame) -> list[pd.Series]:
    """Each inner dose, of every drug at once."""
    dose = (line["stimuli"] + line["inhibitors"]).map(dose_of)
    return [dose == hidden for hidden in np.unique(dose.dropna())[1:-1]]


@dataclass
class Split:
    """One line's ``train`` rows, and the means of its hidden ``test`` conditions."""

    trial: "Trial"
    train: pd.DataFrame
    test: pd.DataFrame

    @cached_property
    def checked(self) -> Checked:
        return Checked(self.train, self.trial.noise)

    @cached_property
    def _offset(self) -> pd.Series:
        return 0.05 * self.train.groupby("readout")["value"].median().abs()

    def scaled(self, table: pd.DataFrame, column: str) -> pd.Series:
        """log2 for linear data, kept finite by a twentieth of the readout's median."""
        if not self.trial.linear:
            return table[column]
        return np.log2(table[column].clip(lower=0) + table["readout"].map(self._offset))

    def fit(self) -> CombinationModel:
        return CombinationModel(self.trial.noise).fit(self.checked, self.trial.relatives)

    def misses(self, model: CombinationModel) -> np.ndarray:
        """How far the prediction and its two bounds lie above each test value."""
        asked = self.test[CONDITION_COLUMNS].drop_duplicates()
        table, columns = self.test.merge(model.predict(asked)), ["predicted", "lower", "upper"]
        if self.trial.noise:
            sd = np.sqrt(self.trial.noise.variance(table["value"].to_numpy()))
            return np.array([(table[x] - table["value"]) / sd for x in columns])
        return np.array([self.scaled(table, x) - self.scaled(table, "value") for x in columns])

    def rivals(self) -> np.ndarray:
        """The summed squares of straight lines between doses, or else of two regressions."""
        if self.trial.hide is inner_doses:
            lines = self.test.assign(value=between_neighbours(self.train, self.test))
            found = [self.scaled(lines, "value")]
        else:
            train = self.train.assign(value=self.scaled(self.train, "value"))
            found = [regression(train, self.test, penalty) for penalty in (0.001, 0.5)]
        return np.array([((x - self.scaled(self.test, "value")) ** 2).sum() for x in found])


@dataclass
class Trial:
    """A ``table`` of ``linear`` or other values, and what to ``hide`` in each of its lines.

    With a ``noise``, the model is told it, and errors are in its SDs. The manual reports each
    study's ``first`` trial.
    """

    table: pd.DataFrame
    linear: bool
    hide: Hide
    related: bool = False
    noise: NoiseModel | None = None
    first: bool = False

    @cached_property
    def relatives(self) -> Relatives | None:
        return Relatives(self.table) if self.related else None

    @cached_property
    def splits(self) -> list[Split]:
        return [split for _, line in self.table.groupby("cell_line") for split in self._split(line)]

    def score(self) -> dict[str, float]:
        """The model's error as a share of the better rival's, and its intervals' coverage."""
        error, lower, upper = self.misses()
        rival = np.sum([split.rivals() for split in self.splits], axis=0).min()
        return {"Error": error @ error / rival, "Coverage": np.mean((lower <= 0) & (upper >= 0))}

    def misses(self) -> np.ndarray:
        return np.hstack([split.misses(split.fit()) for split in self.splits])

    def _split(self, line: pd.DataFrame) -> Iterator[Split]:
        if self.hide in (pairs, inner_doses):
            line = line[~mixtures(line)[0]]
        for hidden in self.hide(line):
            later = line["time"] > 0
            train = line[~(hidden if self.hide is pairs else hidden & later)]
            test = line[hidden & later].groupby(LINE_KEYS, as_index=False)["value"].mean()
            series = ["time", "readout"]
            yield Split(self, train, test.merge(train[series].drop_duplicates(), on=series))


def headline(trials: list[Trial]) -> dict[str, float]:
    """The score of a study's first trial, and its error with related lines."""
    related = next((trial.score()["Error"] for trial in trials if trial.related), np.nan)
    return trials[0].score() | {"With related lines": related}


def later_hepg2() -> pd.DataFrame:
    """The bundled follow-up without DREAM4's readouts, which are its test set."""
    later = datasets.hepg2_followup()
    return later[~later["readout"].isin(datasets.dream4().train["readout"])]


def titrations(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path / "as_saved" / "fujita_doses.csv")
    doses = table["dose"].map("EGF@{:g}".format)
    tables = [table.assign(cell_line="Fujita", stimuli=doses, inhibitors="")]
    for file in sorted((path / "melanoma_rppa").glob("*.csv")):
        table = pd.read_csv(file).melt(["drug", "dose_uM", "replicate"], var_name="readout")
        doses = table["drug"] + table["dose_uM"].map("@{:g}".format)
        tables.append(table.assign(cell_line=file.stem, stimuli="", inhibitors=doses, time=24))
    return pd.concat(tables, ignore_index=True)[[*LINE_KEYS, "value"]].dropna()


def real_studies(path: Path) -> dict[str, list[Trial]]:
    def trials(name: str, linear: bool, *hides: Hide) -> list[Trial]:
        table = pd.read_csv(path / "studies" / f"{name}.csv", keep_default_na=False)
        related = [False, True][: table["cell_line"].nunique()]
        first, *rest = (Trial(table, linear, hide, each) for hide in hides for each in related)
        return [replace(first, first=True), *rest]

    studies = {
        "breast": trials("breast", True, pairs),
        "colorectal": trials("colorectal", False, pairs),
        "macrophage": trials("macrophage", False, mixtures, some_mixtures),
        "melanoma": trials("melanoma", False, mixtures, some_mixtures),
        "pancreas": trials("pancreas", False, mixtures, some_mixtures),
        "prostate": trials("prostate", False, mixtures, pairs),
        "erbb": trials("erbb", True, mixtures),
        "liver": trials("liver", True, mixtures, some_mixtures),
    }
    liver = studies["liver"][0].table
    screens = pd.concat([datasets.hepg2(), datasets.primary_hepatocytes()], ignore_index=True)
    studies["liver"] += [Trial(screens, True, pairs), Trial(later_hepg2(), True, mixtures)]
    studies["liver"] += [
        Trial(table, True, mixtures, noise=DREAM4_NOISE)
        for table in [later_hepg2(), *(line for _, line in liver.groupby("cell_line"))]
    ]
    doses = titrations(path)
    studies["titrations"] = [Trial(x, True, inner_doses) for _, x in doses.groupby("cell_line")]
    return studies


def synthetic_studies() -> dict[str, list[Trial]]:
    cascades = [simulate_cascade(together=2, random_state=300 + seed).data for seed in range(6)]
    matrices, curves = [], []
    for seed, kind in enumerate([*KINDS, "viability"] * 4):
        table, linear = dose_matrix(kind, 2, seed), seed % 4 > 0
        hides = [pairs] * 2 if kind == "ligand and inhibitor" else [mixtures, some_mixtures]
        control = (table["stimuli"] + table["inhibitors"] == "") & ~table.duplicated(LINE_KEYS)
        failed = table.assign(value=table["value"] * np.where(control, 0.4, 1))
        matrices += [Trial(table, linear, hides[0], related) for related in (False, True)]
        matrices.append(Trial([table, failed][seed % 2], linear, hides[1 - seed % 2]))
        if kind in KINDS[:2]:
            curves.append(Trial(table, linear, inner_doses))
    return {
        "synthetic cascades": [
            Trial(table, True, hide, noise=noise)
            for table, noise in zip(cascades, [None, DREAM4_NOISE] * 3, strict=True)
            for hide in (mixtures, some_mixtures)
        ],
        "synthetic matrices": matrices,
        "synthetic titrations": curves,
    }
