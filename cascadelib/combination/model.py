"""The predictor that users meet: tables in, tables out."""

from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from cascadelib.combination.design import canonical
from cascadelib.combination.doses import Hill, Titration, titrations
from cascadelib.combination.related import Relatives
from cascadelib.combination.selection import choose
from cascadelib.combination.series import series_of
from cascadelib.combination.surface import Z90, Surface
from cascadelib.combination.synergy import synergy
from cascadelib.conditions import CONDITION_COLUMNS, join
from cascadelib.errors import InputError
from cascadelib.experiment import validation
from cascadelib.experiment.measurements import Condition, require_room
from cascadelib.experiment.noise import NoiseModel
from cascadelib.experiment.quality import Checked
from cascadelib.model import Model

METHODS = (
    "Unmeasured conditions were predicted with cascadelib's CombinationModel: Gaussian processes "
    "smoothed each readout over treatments and doses, simple rules of combination (strongest "
    "treatment, Bliss independence and others) were blended by their evidence in the measured "
    "mixtures, and any related cell lines served as a prior."
)
FORECAST = ["predicted", "lower", "upper"]
TITRATION = ["treatment", "role", "stimuli", "inhibitors", "time", "readout"]
CURVE_POINTS = 24
SHADE = 0.15  # SDs
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


class CombinationModel(Model):
    """Predicts any mix of the treatments in the data, at any dose, with 90% intervals.

    It needs no network: see ``docs/combination-model.md``. ``noise`` is the assay's `NoiseModel`,
    and is estimated if not given. After ``fit``, ``experiment_.flags`` lists the wells and values
    that were set aside, and ``notes_`` says what else the reader should know.
    """

    def __init__(self, noise: NoiseModel | None = None) -> None:
        self.noise = noise

    def fit(
        self, data: pd.DataFrame | Checked, related: pd.DataFrame | Relatives | None = None
    ) -> Self:
        """Learn from ``data``, one cell line's tidy table, and from ``related``, other lines'.

        Rows of ``related`` that are of the same line are passed over.
        """
        self.experiment_ = data if isinstance(data, Checked) else Checked(data, self.noise)
        self.notes_ = list(self.experiment_.notes)
        series, guide, trust = series_of(self.experiment_), None, 0.0
        self._baselines: Surface | None = None
        self._relatives = related if isinstance(related, Relatives | None) else Relatives(related)
        if self._relatives is not None:
            table = data.kept if isinstance(data, Checked) else data
            own = table["cell_line"][:1].astype(str) if "cell_line" in table else []
            others = np.flatnonzero(~self._relatives.lines.isin(own))
            if len(others) and (merged := self._relatives.merged(series, self.experiment_, others)):
                guide, trust = Surface(merged[0]), merged[1]
            elif len(self._relatives.lines):
                self.notes_.append(
                    "No other line shares a condition, readout and time with this one, so nothing "
                    "was borrowed."
                )
        self._surface = Surface(series, guide, trust)
        if series.wild:
            self.notes_.append(self._wild_note())
        return self

    @property
    def noise_(self) -> NoiseModel:
        """The given noise, or the one formula that is nearest to the estimate."""
        return self.noise or NoiseModel.summary(self.experiment_)

    def predict(self, conditions: pd.DataFrame) -> pd.DataFrame:
        """A row for each of the ``conditions`` and each readout that was measured at its time.

        ``lower`` and ``upper`` bound one new measurement, noise included, nine times in ten.
        """
        experiment, asked = self.experiment_, self._parse(conditions)
        require_room((len(asked), len(experiment.readouts)), "conditions and readouts")
        numbers = np.full((3, len(asked), len(experiment.readouts)), np.nan)
        times = np.array([time for _, time in asked], dtype=int)
        for start in np.unique(experiment.is_start[times]):
            surface = self._start() if start else self._surface
            rows = np.flatnonzero(experiment.is_start[times] == start)
            keys = [((), asked[row][0][1]) if start else asked[row][0] for row in rows]
            number = {key: place for place, key in enumerate(dict.fromkeys(keys))}
            answers, places = (
                self._forecast(surface, list(number)),
                np.array([number[k] for k in keys]),
            )
            for time in np.unique(times[rows]):
                now, series = times[rows] == time, np.flatnonzero(surface.series.time == time)
                cells = rows[now, None], surface.series.readout[series]
                numbers[:, cells[0], cells[1]] = answers[:, places[now, None], series]
        row, readout = np.nonzero(~np.isnan(numbers[0]))
        table = conditions[CONDITION_COLUMNS].take(row).reset_index(drop=True)
        table["readout"] = pd.Index(experiment.readouts)[readout]
        table[FORECAST] = numbers[:, row, readout].T
        return table

    def held_out(self) -> pd.DataFrame:
        """Each measured mixture beside what this model and linear regression predict without it."""
        models = {"CombinationModel": self}
        return validation.held_out(models, self.experiment_.kept, related=self._relatives)

    def validate(self) -> pd.DataFrame:
        """The error on hidden mixtures, and its ``share`` of linear regression's, by method."""
        return validation.summarise(self.held_out())

    def effects(self) -> pd.DataFrame:
        """What the model believes that each treatment does to each readout at each time.

        A row without an inhibitor compares its stimulus with no treatment. The others compare the
        stimulus (or "", none) with and without the inhibitor. The level goes from ``before`` to
        ``after``, and ``lower`` and ``upper`` bound that ``change`` with 90% probability.
        """
        experiment, series = self.experiment_, self._surface.series
        stimuli, inhibitors = ["", *experiment.stimuli], ["", *experiment.inhibitors]
        require_room((len(stimuli), len(inhibitors), len(series.time)), "treatments and readouts")
        keys = [(s, i) for s in stimuli for i in inhibitors][1:]
        after = [canonical(((s,) * bool(s), (i,) * bool(i))) for s, i in keys]
        before: list[Condition] = [
            (c[0] if i else (), ()) for c, (_, i) in zip(after, keys, strict=True)
        ]
        first, second, lower, upper = self._surface.contrast(before, after)
        order = np.lexsort((series.readout, series.time))
        table = pd.DataFrame(keys, columns=["stimulus", "inhibitor"])
        table = table.take(np.repeat(table.index, len(order))).reset_index(drop=True)
        table = table.assign(**self._series_keys(np.tile(order, len(keys))))
        columns = {"before": first, "after": second, "change": second - first}
        columns |= {"lower": lower, "upper": upper}
        return table.assign(**{name: part[:, order].ravel() for name, part in columns.items()})

    def dose_curves(self) -> pd.DataFrame:
        """Predictions along each titration, with the measured mean ``value`` where there is one.

        ``stimuli`` and ``inhibitors`` are the company in which the ``treatment`` was titrated.
        """
        series, parts = self._surface.series, []
        for each in titrations(series.conditions):
            between = np.geomspace(each.doses[each.doses > 0][0], each.doses[-1], CURVE_POINTS)
            doses = np.union1d(each.doses, between[1:-1])
            numbers = self._forecast(self._surface, [each.at(dose) for dose in doses])
            value = np.full(numbers.shape[1:], np.nan)
            value[np.isin(doses, each.doses)] = series.scale.back(series.values[:, each.rows].T)
            table = self._titration_keys(each, np.repeat(np.arange(len(series.time)), len(doses)))
            table["dose"] = np.tile(doses, len(series.time))
            table[[*FORECAST, "value"]] = np.array([*numbers, value]).T.reshape(-1, 4)
            parts.append(table)
        return _stacked(parts, [*TITRATION, "dose", *FORECAST, "value"])

    def half_doses(self) -> pd.DataFrame:
        """Each titration's ``half_dose`` with 90% bounds, Hill ``slope`` and full ``change``.

        Where they cannot be told, they are NaN and a ``note`` says why.
        """
        series = self._surface.series
        parts = [
            self._titration_keys(each, np.arange(len(series.time))).assign(
                **Hill(each, series).summary()
            )
            for each in titrations(series.conditions)
        ]
        return _stacked(
            parts, [*TITRATION, "half_dose", "lower", "upper", "slope", "change", "note"]
        )

    def synergy(self) -> pd.DataFrame:
        """Each measured mixture's ``value`` beside what is ``expected`` by Bliss and by Loewe.

        ``excess`` is how much further it went, in the data's units, with 90% bounds. ``call`` is
        "synergy" or "antagonism" where ``q``, the false discovery rate, is under 5%. Bliss needs
        each part measured alone, and Loewe a titration of each.
        """
        series = self._surface.series
        table = synergy(series, self.experiment_.scatter.dof[series.readout])
        names = np.array([tuple(map(join, each)) for each in series.conditions])[table.pop("row")]
        keys = pd.DataFrame(names, columns=["stimuli", "inhibitors"])
        return pd.concat(
            [keys.assign(**self._series_keys(table.pop("series").to_numpy())), table], axis=1
        )

    def suggest(self, candidates: pd.DataFrame, n: int = 5) -> pd.DataFrame:
        """The ``n`` unmeasured ``candidates`` that leave least doubt about them all, best first.

        ``gain`` is the share of the candidates' present variance that the experiment should
        remove once those above it are done.
        """
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"n is {n!r}. Ask for a whole number of experiments, 1 or more.")
        experiment = self.experiment_
        seen = zip(*np.nonzero(experiment.count.any(axis=1)), strict=True)
        measured = {(canonical(experiment.conditions[row]), time) for row, time in seen}
        position: dict[tuple[Condition, int], int] = {}
        for row, key in enumerate(self._parse(candidates)):
            if key not in measured and not experiment.is_start[key[1]]:
                position.setdefault(key, row)
        keys = sorted(position)
        chosen = choose(self._surface, keys, n)
        table = candidates[CONDITION_COLUMNS].take([position[keys[index]] for index, _ in chosen])
        table = table.reset_index(drop=True).assign(gain=np.array([gain for _, gain in chosen]))
        table.insert(0, "rank", table.index + 1)
        return table

    def _parse(self, conditions: pd.DataFrame) -> list[tuple[Condition, int]]:
        """Each row's condition, and the position of its time."""
        asked = self.experiment_.parse(conditions, any_dose=True)
        spelt = {condition: canonical(condition) for condition in {c for c, _ in asked}}
        place = {time: number for number, time in enumerate(self.experiment_.times)}
        return [(spelt[condition], place[time]) for condition, time in asked]

    def _series_keys(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        experiment, series = self.experiment_, self._surface.series
        readouts = np.array(experiment.readouts, dtype=object)[series.readout[numbers]]
        return {"time": experiment.times[series.time[numbers]], "readout": readouts}

    def _titration_keys(self, titration: Titration, numbers: np.ndarray) -> pd.DataFrame:
        role = ["stimulus", "inhibitor"][titration.role]
        keys = zip(TITRATION, [titration.drug, role, *map(join, titration.company)], strict=False)
        return pd.DataFrame(dict(keys) | self._series_keys(numbers))

    def _wild_note(self) -> str:
        conditions, numbers = zip(*self._surface.series.wild, strict=True)
        keys = self._series_keys(np.array(numbers))
        places = [
            f"{readout} under {join(sum(condition, ()))} at time {time:g}"
            for condition, time, readout in zip(conditions, *keys.values(), strict=True)
        ]
        more = f", and {len(places) - 5} more" * (len(places) > 5)
        return (
            "Predictions leave out lone values far outside their readout's others. Repeat them "
            f"if they matter: {'; '.join(places[:5])}{more}."
        )

    def _start(self) -> Surface:
        self._baselines = self._baselines or Surface(series_of(self.experiment_, start=True))
        return self._baselines

    def _forecast(self, surface: Surface, conditions: list[Condition]) -> np.ndarray:
        """The prediction and its bounds, by condition and series.

        With a given noise, errors count in its SDs. The least expected square is then at
        E[x / var(x)] / E[1 / var(x)], and the prediction is shaded toward that.
        """
        mean, variance = (part.T for part in surface.at(conditions))
        sd, back = np.sqrt(variance), surface.series.scale.back
        best, lower, upper = back(mean), back(mean - Z90 * sd), back(mean + Z90 * sd)
        if self.noise is not None:
            least = Z90 * np.sqrt(self.noise.variance(best))
            lower, upper = np.minimum(lower, best - least), np.maximum(upper, best + least)
            possible = back(mean + sd * NODES[:, None, None])
            weights = WEIGHTS[:, None, None] / (self.noise.variance(possible) + 1e-100)
            ends = back(mean - SHADE * sd), back(mean + SHADE * sd)
            best = np.clip(np.average(possible, axis=0, weights=weights), *ends)
        is_signed = np.nanmin(self.experiment_.mean) < 0 or surface.series.scale.knee is None
        return np.array([best, lower, upper]).clip(min=-np.inf if is_signed else 0)


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
