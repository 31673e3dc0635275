"""Putting lanes and blots on one scale.

On the log2 scale, dividing a blot by one of its lanes is subtracting an offset. The paper takes
that offset from the first lane, whose noise then enters every other lane. ``Scaling`` can take it
from all lanes instead: the median of their differences from the same conditions on other blots.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION
from cascadelib.trees.dataset import Dataset
from cascadelib.trees.settings import Settings

SCATTER_LEFT = 0.4  # blots are aligned if that leaves less than this share of their variance
MIN_LANES = 3
MAX_VOTES = 50  # signals that decide whether blots are aligned
BAND_RANGE = 10  # how many times fainter or darker than the other bands a band may be
STRONG_CLUE = 8  # a ratio of variances


@dataclass(frozen=True)
class Scaling:
    """What was learnt about scale from the training data, to be applied to any measurements."""

    minimum: dict[str, float]  # the variables to log, each with what stands in for zero
    loading_control: str | None = None
    loaded: list[str] = field(default_factory=list)  # divided by the loading control
    reference: pd.DataFrame = field(default_factory=pd.DataFrame)  # conditions x aligned variables
    basal_floor: float | None = None

    def apply(self, values: pd.DataFrame) -> pd.DataFrame:
        """Log2 values, with each replicate shifted to match the reference."""
        scaled = self.logs(values)
        if self.reference.empty:
            return scaled
        offsets = self.offsets(scaled).reindex(scaled.index.get_level_values("replicate"))
        if len(self.reference) > 1:  # still in the table's units, so usable with no shift
            offsets = offsets.fillna(0)
        return scaled - offsets.reindex(columns=scaled.columns, fill_value=0).to_numpy()

    def logs(self, values: pd.DataFrame) -> pd.DataFrame:
        data, minimum = values.to_numpy(copy=True), values.columns.map(self.minimum).to_numpy(float)
        logged = np.isfinite(minimum)
        if self.basal_floor:
            first = values.index.get_level_values("dose") == self.reference.index[0][1]
            basal = np.ix_(first, logged & values.columns.isin(self.reference))
            data[basal] = np.maximum(data[basal], self.basal_floor)
        if (data <= 0).any():  # a new blot may be fainter throughout than the stored minimum
            least = np.fmin(minimum, np.where(data > 0, data, np.inf).min(axis=0) / 2)
            data = np.where((data <= 0) & logged, least, data)
        np.log2(data, out=data, where=logged)
        if self.loaded:
            control = data[:, [values.columns.get_loc(self.loading_control)]]
            data[:, values.columns.isin(self.loaded)] -= control
        return pd.DataFrame(data, values.index, values.columns)

    def offsets(self, logs: pd.DataFrame) -> pd.DataFrame:
        """Replicates x variables. NaN for a replicate with no lane of the reference."""
        expected = self.reference.reindex(logs.index.droplevel("replicate")).to_numpy()
        return (logs[self.reference.columns] - expected).groupby(level="replicate").median()

    def in_units(self, name: str, values: Any) -> Any:
        """Back from the log2 scale."""
        return np.exp2(values) if name in self.minimum else values

    def on_scale(self, name: str, values: Any) -> Any:
        """The inverse of ``in_units``. What has no logarithm counts as the least that has one."""
        if name not in self.minimum:
            return values
        return np.log2(np.maximum(values, np.where(values > 0, values, np.inf).min()))


def learn_scaling(dataset: Dataset, settings: Settings) -> Scaling:
    """Decide what to log, what to divide by the loading control, and how to align replicates."""
    values, columns = dataset.values, dataset.columns
    bands = [*columns.signals, *filter(None, [columns.loading_control])]
    logged = not dataset.linear
    halves = (values.where(values > 0).min().fillna(1) / 2).to_dict()
    scaling = Scaling({name: halves[name] for name in dataset.linear})
    if control := columns.loading_control:
        if not logged and (values[control] <= 0).any():
            raise InputError(f"The loading control {control!r} is zero or less. Empty those cells.")
        every = Scaling({} if logged else {name: halves[name] for name in bands + _own(dataset)})
        asked, logs = settings.response_is_band, every.logs(values)
        divided = [
            r for r in _own(dataset) if asked or asked is None and _is_band(r, logs, dataset)
        ]
        minimum = {name: halves[name] for name in ([] if logged else dataset.linear + divided)}
        scaling = Scaling(minimum, control, [*columns.signals, *divided])
    if settings.normalise == "first_lane":
        return _by_first_lane(replace(scaling, basal_floor=settings.floor), dataset)
    if settings.normalise == "auto" and columns.replicate:
        return _by_all_lanes(scaling, dataset)
    return scaling


def _own(dataset: Dataset) -> list[str]:
    """The responses that were measured like signals: neither classes nor published means."""
    return [] if dataset.columns.response_sd else dataset.numeric


def _is_band(name: str, logs: pd.DataFrame, dataset: Dataset) -> bool:
    """A band is about as large as the others, and dividing it keeps its replicates together.

    A control is noisy too, so the second clue counts only when it is strong.
    """
    control = dataset.columns.loading_control
    both = _polished(pd.DataFrame({"own": logs[name], "divided": logs[name] - logs[control]}))
    scatter = _scatter(both).fillna(both.var())
    if scatter["divided"] * STRONG_CLUE < scatter["own"]:
        return True
    sizes = dataset.values[[name, control, *dataset.columns.signals]].abs().median().to_numpy()
    alike = sizes[1:].min() / BAND_RANGE <= sizes[0] <= sizes[1:].max() * BAND_RANGE
    return bool(alike and scatter["divided"] < STRONG_CLUE * scatter["own"])


def _by_first_lane(scaling: Scaling, dataset: Dataset) -> Scaling:
    values, signals = dataset.values, dataset.columns.signals
    first = values[values.index.get_level_values("group") == values.index[0][0]].index.min()[:2]
    lane = pd.MultiIndex.from_tuples([first], names=CONDITION)
    scaling = replace(scaling, reference=pd.DataFrame(0.0, lane, signals))
    measured = values[signals].groupby(level="replicate").count() > 0
    lacking = scaling.offsets(scaling.logs(values)).isna() & measured
    if 2 * lacking.sum(axis=None) >= measured.sum(axis=None):
        raise InputError(
            f"Most replicates lack the first lane (group {first[0]}, dose {first[1]:g}). "
            "Use normalise='auto', which takes whichever lanes there are."
        )
    return scaling


def _by_all_lanes(scaling: Scaling, dataset: Dataset) -> Scaling:
    """Align replicates by median polish, if they differ in scale as blots do."""
    signals, responses, logs = dataset.columns.signals, _own(dataset), scaling.logs(dataset.values)
    if len(logs) < MIN_LANES * len(logs.index.unique("replicate")):
        return scaling
    voters = signals[:: len(signals) // MAX_VOTES + 1]
    before = logs[voters + responses]
    differs = _scatter(_polished(before)) < SCATTER_LEFT * _scatter(before).round(20)
    chosen = (signals if differs[voters].mean() >= 0.5 else []) + [
        r for r in responses if differs[r]
    ]
    if not chosen:
        return scaling
    return replace(scaling, reference=_polished(logs[chosen]).groupby(level=CONDITION).median())


def _polished(logs: pd.DataFrame) -> pd.DataFrame:
    condition, replicate = logs.groupby(level=CONDITION).ngroup().to_numpy(), logs.index.codes[-1]
    aligned = bare = logs.reset_index(drop=True)  # grouping by numbers is the quicker
    for _ in range(2):
        residuals = bare - aligned.groupby(condition).transform("median")
        aligned = bare - residuals.groupby(replicate).transform("median")
    return aligned.set_axis(logs.index)


def _scatter(values: pd.DataFrame) -> pd.Series:
    """The variance among replicates, but for the condition with most: it may be one bad well."""
    each = values.groupby(level=CONDITION).var()
    return (each.sum() - each.max()) / (each.count() - 1)
