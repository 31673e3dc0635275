"""Related cell lines, merged into the one line that is most like the line at hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cascadelib.combination.design import canonical, is_simple
from cascadelib.combination.series import Series, gathered
from cascadelib.conditions import TIDY_COLUMNS, without
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Experiment, ratio
from cascadelib.experiment.scale import typical_size

QUIET = 0.1  # the mean line's scatter, as a share of one line's


class Relatives:
    """A tidy ``table`` of other lines, read once for any number of fits."""

    def __init__(self, table: pd.DataFrame) -> None:
        if not isinstance(table, pd.DataFrame) or not set(TIDY_COLUMNS) <= set(table.columns):
            raise InputError(
                f"related must be a table of other lines, with columns {', '.join(TIDY_COLUMNS)}."
            )
        (line, lines), (readout, readouts) = (
            pd.factorize(table[name], use_na_sentinel=False) for name in ("cell_line", "readout")
        )
        self.lines, self._readouts = pd.Index(lines).astype(str), pd.Index(readouts).astype(str)
        self._experiment: Experiment | None = None
        if table["value"].notna().any():
            # With a readout for each line's readout, all the lines are averaged in one pass.
            joint = table[TIDY_COLUMNS[1:]].assign(readout=line * len(readouts) + readout)
            self._experiment = Experiment(joint)
            self._conditions, self._mean, _ = gathered(self._experiment, start=False)

    def merged(
        self, own: Series, experiment: Experiment, lines: np.ndarray
    ) -> tuple[Series, float] | None:
        """The mean of the ``lines`` (positions), weighted by likeness to ``own``, and its trust.

        None if they share too little with it to be compared.
        """
        if self._experiment is None:
            return None
        number = {condition: row for row, condition in enumerate(own.conditions)}
        rows = []
        for condition in self._conditions:
            parts = zip(condition, self._experiment.background, experiment.background, strict=True)
            stimuli, inhibitors = (without((*a, *b), *common) for a, b, common in parts)
            rows.append(number.setdefault(canonical((stimuli, inhibitors)), len(number)))
        readout = self._readouts.get_indexer(experiment.readouts)[own.readout]
        codes = pd.Index(self._experiment.readouts).astype(int)
        column = codes.get_indexer((lines[:, None] * len(self._readouts) + readout).ravel())
        column = column.reshape(len(lines), len(readout))
        time = pd.Index(self._experiment.times).get_indexer(experiment.times)[own.time]
        found = (readout >= 0) & (column >= 0) & (time >= 0)
        levels = np.full((len(number), *column.shape), np.nan)
        levels[rows] = np.where(found, self._mean[:, column, time], np.nan)
        values = _comparable(levels, own).transpose(1, 2, 0)

        shared = slice(len(own.conditions))
        values += _mean(own.values - values[..., shared], axis=2)
        distance = _mean((own.values - values[..., shared]) ** 2, axis=2)
        usable = ~np.isnan(distance).all(axis=(1, 2))
        if not usable.any():
            return None
        distance = distance[usable] / (_mean(distance, axis=0) + 1e-100)
        weight = (_mean(distance, axis=1) + 0.01) ** -0.5 * ~np.isnan(values[usable])
        mean = ratio((weight * np.nan_to_num(values[usable])).sum(axis=0), weight.sum(axis=0))
        kept = ~np.isnan(mean).all(axis=0)
        mean = np.where(np.isnan(mean).all(axis=1, keepdims=True), 0, mean)[:, kept]
        conditions = [condition for condition, keep in zip(number, kept, strict=True) if keep]
        typical = own.working.sum(axis=1) / (own.wells > 0).sum(axis=1)
        wells = 1.0 * ~np.isnan(mean)
        scatter = typical[:, None] * wells * QUIET
        series = own._replace(conditions=conditions, values=mean, wells=wells, known=False)
        series = series._replace(scatter=scatter, working=scatter, given=False)
        return series, _agreement(values[usable][..., [not is_simple(c) for c in number]])


def _comparable(levels: np.ndarray, own: Series) -> np.ndarray:
    """By condition, line and series, on a scale like ``own``'s, with no lone value far out."""
    flat, scale = levels.reshape(len(levels), -1), own.scale
    if scale.knee is not None:
        shared = flat[: len(own.conditions)]
        knee = np.tile(scale.knee / typical_size(scale.back(own.values.T)), levels.shape[1])
        flat = replace(scale, knee=knee * typical_size(shared)).forward(flat)
    ordered, seen = np.sort(flat, axis=0), (~np.isnan(flat)).sum(axis=0)
    lone = (seen > 5).astype(int)
    low, high = (ordered[place, range(len(seen))] for place in (lone, seen - 1 - lone))
    return np.clip(flat, low - (high - low) / 2, high + (high - low) / 2).reshape(levels.shape)


def _agreement(values: np.ndarray) -> float:
    """How much of the lines' mean pattern another line should share (Spearman and Brown).

    ``values`` are by line, series and mixture.
    """
    centred, lines = np.nan_to_num(values - _mean(values, axis=2)), len(values)
    count = (~np.isnan(values)).sum(axis=0)
    squares = (centred**2).sum(axis=0)
    products, most = (centred.sum(axis=0) ** 2 - squares).sum(), ((count - 1) * squares).sum()
    alike = np.clip(products / most, 0.02, 1) if most > 0 else 0.5
    return lines * alike / (1 + (lines - 1) * alike)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    seen = ~np.isnan(values)
    return ratio(values.sum(axis, where=seen, keepdims=True), seen.sum(axis, keepdims=True))
