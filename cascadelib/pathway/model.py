"""The pathway model that users meet: tables in, tables out."""

from collections.abc import Iterator
from itertools import product
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from cascadelib.combination.model import CombinationModel
from cascadelib.conditions import CONDITION_COLUMNS
from cascadelib.errors import InputError
from cascadelib.experiment import validation
from cascadelib.experiment.measurements import require_room
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.quality import Checked
from cascadelib.model import Model
from cascadelib.pathway import estimates, revisions
from cascadelib.pathway.fitting import Fit
from cascadelib.pathway.layout import EDGE_COLUMNS, Layout, checked_edges
from cascadelib.pathway.lines import Line, Logs

BATCH = 256  # conditions solved at once, to bound the memory


class PathwayModel(Model):
    """Fits the strength of each edge of a prior network: see ``docs/pathway-model.md``.

    Parameters
    ----------
    prior : A table of source, sign and target, as from ``read_sif``.
    time : When the strengths are read. None takes the time at which readouts respond most.
    noise : The assay's `NoiseModel`. None estimates it.

    Attributes
    ----------
    edges_ : Each edge's strength, 90% interval and verdict, and whether it is feedback.
    paths_ : The same for the routes through unmeasured nodes between two others.
    inhibitors_ : The share of its target's signal that each blocks, and its effect at rest.
    rewired_ : The edges on which one cell line differs from the others.
    nodes_ : Whether each node is a stimulus, is measured, and is inhibited.
    unmatched_ : Names in the data that are not in the prior, each with the nearest that is.
    time_, notes_ : The time that was fitted, and sentences on how the data was taken.
    """

    def __init__(
        self, prior: pd.DataFrame, time: float | None = None, noise: NoiseModel | None = None
    ) -> None:
        self.prior = prior
        self.time = time
        self.noise = noise

    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from the tidy table ``data``. Several cell lines share all but ``rewired_``."""
        names = data["cell_line"].fillna("") if "cell_line" in data else np.full(len(data), "")
        self._data = data
        self._tables = {str(n): t for n, t in data.groupby(names, sort=False)} or {"": data}
        experiments = {name: Checked(table, self.noise) for name, table in self._tables.items()}
        if len({experiment.scale.name for experiment in experiments.values()}) > 1:
            for name, table in self._tables.items():  # the lines must share one scale
                table.attrs["scale"] = "difference"
                experiments[name] = Checked(table, self.noise)
        self._logs = {name: Logs(experiment) for name, experiment in experiments.items()}
        self._layout = layout = Layout(self.prior, experiments)
        time, notes = self._choose_time()
        lines = [line for name in experiments if (line := self._line(name, time)).levels.size]
        alone = [self._fitted([line]).tamed() for line in lines]
        self._forecasters = {(fit.lines[0].name, time, True): fit for fit in alone}
        together = self._fitted([fit.lines[0] for fit in alone]) if alone[1:] else alone[0]
        self._fit, changes = revisions.rewire(together)
        self.edges_, self.paths_, self.inhibitors_ = estimates.tables(self._fit, layout)
        self.rewired_ = estimates.rewired(self._fit, layout, changes)
        self.nodes_, self.unmatched_, self.time_ = layout.roles, layout.unmatched, time
        self.notes_ = [*notes, *layout.notes]
        for line in self._fit.lines:
            self.notes_ += self._left_out(line, time)
        for name, experiment in experiments.items():
            self.notes_ += [f"{name}: {note}".removeprefix(": ") for note in experiment.notes]
            if name not in (line.name for line in lines):
                self.notes_.append(f"{name} has no value on the prior at time {time:g}.")
        return self

    def missing_edges(self, n: int = 10) -> pd.DataFrame:
        """The ``n`` edges whose absence from the prior is felt most, best first.

        They are ranked by how well each, added alone, explains the data. ``gain`` is the share of
        the network's error on hidden conditions that it removes. ``alike`` names other
        edges that would do the same.
        """
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"n is {n!r}. Ask for a whole number of edges, 1 or more.")
        _ = self.edges_  # raises before fit
        found = revisions.missing_edges(self._fit, self._layout, n)
        return estimates.missing(found, self._layout)

    def accept(self, edges: pd.DataFrame) -> "PathwayModel":
        """A new model, fitted to the same data with ``edges``, rows of `missing_edges`, added."""
        prior = pd.concat([self.edges_[EDGE_COLUMNS], checked_edges(edges)], ignore_index=True)
        return PathwayModel(prior, self.time_, self.noise).fit(self._data)

    def predict(self, conditions: pd.DataFrame) -> pd.DataFrame:
        """A row for each of the ``conditions`` and each readout that was measured at its time.

        ``lower`` and ``upper`` bound one new measurement nine times in ten. Each time and cell
        line has strengths of its own here, which is what `validate` checks. With several lines,
        a ``cell_line`` column chooses among them; without it, all are predicted.
        """
        _ = self.edges_  # raises before fit
        if len(self._logs) == 1:
            return self._predict(next(iter(self._logs)), conditions)
        parts = dict.fromkeys(self._logs, conditions)
        if "cell_line" in conditions and len(conditions):
            parts = {
                str(n): t for n, t in conditions.groupby("cell_line", sort=False, dropna=False)
            }
        for name in sorted(parts.keys() - self._logs.keys()):
            raise InputError(f"{name!r} was not fitted. Choose from: {', '.join(self._logs)}.")
        tables = {name: self._predict(name, part) for name, part in parts.items()}
        return pd.concat(tables, names=["cell_line"]).reset_index(level=0).reset_index(drop=True)

    def validate(self) -> pd.DataFrame:
        """The error on hidden mixtures, beside `CombinationModel`'s and linear regression's.

        Only the prior's readouts at ``time_`` are scored. Several cell lines are pooled.
        """
        models = {"PathwayModel": PathwayModel(self.prior, self.time_, self.noise)}
        rivals = {"CombinationModel": CombinationModel(noise=self.noise)}
        held = []
        for line in self._fit.lines:
            table, experiment = self._tables[line.name], self._logs[line.name].experiment
            times = [self.time_, *experiment.times[experiment.is_start]]
            use = table["time"].astype(float).isin(times)
            use &= table["readout"].astype(str).isin(self._layout.node)
            table = table[use]
            table.attrs["scale"] = experiment.scale.name
            held.append(validation.held_out(models | rivals, table))
        return validation.summarise(pd.concat([h for h in held if len(h)] or held))

    def _choose_time(self) -> tuple[float, list[str]]:
        """The time to fit, and what the user should know about it and about the scale."""
        responses = [
            (time, line.variance)
            for name, logs in self._logs.items()
            for time in logs.experiment.times[~logs.experiment.is_start]
            if (line := self._line(name, time)).levels.size and len(line.exposure) > 1
        ]
        if not responses:
            raise InputError("A pathway needs two conditions or more, measured at one time.")
        sizes = pd.DataFrame(responses).groupby(0)[1].agg(["size", "mean"])
        measured = ", ".join(f"{time:g}" for time in sizes.index)
        if self.time is not None and self.time not in sizes.index.tolist():
            raise InputError(
                f"There is no response at time {self.time!r}. Choose from: {measured}."
            )
        time = float(
            sizes.sort_values(["size", "mean"]).index[-1] if self.time is None else self.time
        )
        why = ", when the readouts respond most" * (self.time is None)
        notes = [f"Strengths are those at time {time:g}{why}. Times measured: {measured}."]
        return time, notes * (len(sizes) > 1)

    def _left_out(self, line: Line, time: float) -> Iterator[str]:
        readouts = self._readouts(line.name, time, True)
        names = np.array([f"{role} {name}" for role, name in self._layout.treatments])
        for row, column in np.argwhere(line.lone & np.isinf(line.noise)):
            readout = self._logs[line.name].experiment.readouts[readouts[row]]
            given = " and ".join(names[line.exposure[column] > 0]) or "no treatment"
            value = f"{line.name} {readout} with {given}".lstrip()
            yield f"{value} was left out: it has no replicate, and lies far from the rest."

    def _readouts(self, name: str, time: float, on_prior: bool) -> np.ndarray:
        experiment = self._logs[name].experiment
        seen = experiment.count[:, :, experiment.times == time].any(axis=(0, 2))
        return np.flatnonzero(
            seen & (np.isin(experiment.readouts, [*self._layout.node]) == on_prior)
        )

    def _line(self, name: str, time: float, on_prior: bool = True) -> Line:
        return self._logs[name].line(name, time, self._readouts(name, time, on_prior), self._layout)

    def _fitted(self, lines: list[Line]) -> Fit:
        unit = 1.0
        if any(self._logs[line.name].scale.name == "difference" for line in lines):
            unit = float(np.sqrt(np.mean([line.variance for line in lines])))
        terms = self._layout.terms([line.name for line in lines], unit)
        start = np.array([term.mean for term in terms])
        return Fit(terms, lines, len(self._layout.nodes) + 1, start, unit).settled()

    def _predict(self, name: str, conditions: pd.DataFrame) -> pd.DataFrame:
        logs = self._logs[name]
        experiment, asked = logs.experiment, logs.experiment.parse(conditions, any_dose=True)
        require_room((len(asked), len(experiment.readouts)), "conditions and readouts")
        times = np.array([time for _, time in asked])
        exposure = self._layout.exposure([condition for condition, _ in asked])
        mean, variance = np.full((2, len(asked), len(experiment.readouts)), np.nan)
        for time, on_prior in product(np.unique(times), [True, False]):
            if not len(readouts := self._readouts(name, time, on_prior)):
                continue
            if (key := (name, time, on_prior)) not in self._forecasters:
                self._forecasters[key] = self._fitted([self._line(*key)]).tamed()
            fit, wanted = self._forecasters[key], np.flatnonzero(times == time)
            for rows in np.array_split(wanted, len(wanted) // BATCH + 1):
                cells = np.ix_(rows, readouts)
                mean[cells], variance[cells] = (each.T for each in fit.forecast(exposure[rows]))
        margin = estimates.Z90 * np.sqrt(variance + logs.noise(mean))
        row, readout = np.nonzero(~np.isnan(mean))
        table = conditions[CONDITION_COLUMNS].take(row).reset_index(drop=True)
        table["readout"] = pd.Index(experiment.readouts)[readout]
        for column, side in {"predicted": 0, "lower": -1, "upper": 1}.items():
            table[column] = logs.back(mean + side * margin)[row, readout]
        return table
