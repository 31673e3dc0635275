"""The predictor that users meet: tables in, tables out."""

from collections.abc import Callable
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from cascadelib.combination.activity import Row
from cascadelib.combination.blocks import check_mixture, fit_blocks
from cascadelib.combination.forecast import contrast, forecast
from cascadelib.combination.selection import choose
from cascadelib.conditions import CONDITION_COLUMNS
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition, Experiment, require_room
from cascadelib.experiment.noise import NoiseModel
from cascadelib.model import Model

BATCH = 1_024  # rows asked about at once, to bound the memory


class CombinationModel(Model):
    """Predicts any mix of the stimuli and inhibitors in the data, with 90% intervals.

    Stimuli add activity, inhibitors scale it, and the assay saturates: see
    ``docs/combination-model.md``. It needs no network. ``noise`` is estimated if not given.
    """

    def __init__(self, noise: NoiseModel | None = None) -> None:
        self.noise = noise

    def fit(self, data: pd.DataFrame) -> Self:
        """Learn from every row of one cell line, combinations included."""
        self._experiment = Experiment(data)
        self.noise_ = self.noise or NoiseModel.estimate(data)
        self._blocks = list(fit_blocks(self._experiment, self.noise_))
        return self

    def predict(self, conditions: pd.DataFrame) -> pd.DataFrame:
        """A row for each condition and each readout that was measured at its time.

        ``lower`` and ``upper`` bound one new measurement, noise included, nine times in ten.
        """
        asked = self._parse(conditions)
        distinct = {key: number for number, key in enumerate(dict.fromkeys(asked))}
        start = self._experiment.times[self._experiment.is_start]
        rows = [Row((), c[1], start=True) if time in start else Row(*c) for c, time in distinct]
        times = np.array([np.nan if time in start else time for _, time in distinct])
        require_room((len(asked), len(self._experiment.readouts)), "conditions and readouts")
        numbers = self._ask(forecast, 3, times, rows)[:, [distinct[key] for key in asked]]
        return self._table(conditions[CONDITION_COLUMNS], numbers, ["predicted", "lower", "upper"])

    def effects(self) -> pd.DataFrame:
        """What the model believes that each treatment does to each readout at each time.

        A row without an inhibitor compares its stimulus with no treatment. The others compare the
        stimulus (or "", none) with and without the inhibitor. The level goes from ``before`` to
        ``after``, and ``lower`` and ``upper`` bound that ``change`` with 90% probability.
        """
        experiment = self._experiment
        levels = [["", *experiment.stimuli], ["", *experiment.inhibitors]]
        times = experiment.times[~experiment.is_start]
        shape = *map(len, levels), len(times), len(experiment.readouts)
        require_room(shape, "stimuli, inhibitors, times and readouts")
        grid = pd.MultiIndex.from_product([*levels, times], names=["stimulus", "inhibitor", "time"])
        keys = grid[len(times) :].to_frame(index=False)
        after = [Row((s,) if s else (), (i,) if i else ()) for s, i, _ in grid[len(times) :]]
        before = [Row(row.stimuli if row.inhibitors else (), ()) for row in after]
        numbers = self._ask(contrast, 4, keys["time"].to_numpy(), before, after)
        table = self._table(keys, numbers, ["before", "after", "lower", "upper"])
        table.insert(6, "change", table["after"] - table["before"])
        return table

    def suggest(self, candidates: pd.DataFrame, n: int = 5) -> pd.DataFrame:
        """The ``n`` unmeasured candidates that leave the least doubt about them all, best first.

        ``gain`` is the share of the candidates' present variance, in units of the noise, that the
        experiment should remove once those above it are done.
        """
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"n is {n!r}. Ask for a whole number of experiments, 1 or more.")
        position: dict[tuple[Condition, float], int] = {}
        for row, key in enumerate(self._parse(candidates)):
            if self._is_new(*key):
                position.setdefault(key, row)
        keys = sorted(position)
        chosen = choose(self._blocks, keys, n)
        table = candidates[CONDITION_COLUMNS].take([position[keys[index]] for index, _ in chosen])
        table = table.reset_index(drop=True).assign(gain=np.array([gain for _, gain in chosen]))
        table.insert(0, "rank", table.index + 1)
        return table

    def _parse(self, conditions: pd.DataFrame) -> list[tuple[Condition, float]]:
        asked = self._experiment.parse(conditions)
        for condition, _ in dict.fromkeys(asked):
            check_mixture(condition)
        return asked

    def _is_new(self, condition: Condition, time: float) -> bool:
        experiment = self._experiment
        row, column = experiment.row.get(condition), np.searchsorted(experiment.times, time)
        measured = row is not None and experiment.count[row, :, column].any()
        return not (measured or experiment.is_start[column])

    def _ask(
        self, question: Callable[..., np.ndarray], width: int, times: np.ndarray, *rows: list[Row]
    ) -> np.ndarray:
        """Answers by row and readout. A baseline, whose time is NaN, goes to the earliest fit."""
        answers = np.full((width, len(times), len(self._experiment.readouts)), np.nan)
        for time, readouts, posterior in self._blocks:
            waiting = np.isnan(answers[0][:, readouts]).any(axis=1)
            wanted = np.flatnonzero((times == time) | np.isnan(times) & waiting)
            for first in range(0, len(wanted), BATCH):
                batch = wanted[first : first + BATCH]
                answers[:, batch[:, None], readouts] = question(
                    posterior, *([part[index] for index in batch] for part in rows)
                )
        return answers

    def _table(self, keys: pd.DataFrame, numbers: np.ndarray, names: list[str]) -> pd.DataFrame:
        row, readout = np.nonzero(~np.isnan(numbers[0]))
        table = keys.take(row).reset_index(drop=True)
        table["readout"] = pd.Index(self._experiment.readouts)[readout]
        table[names] = numbers[:, row, readout].T
        return table
