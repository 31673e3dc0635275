"""Putting blots on one scale (paper §2.6).

On the log2 scale, dividing a blot by one of its lanes is subtracting an offset. The paper takes
that offset from the first lane, whose noise then enters every other lane. ``Scaling`` can take it
from all lanes instead: the median of their differences from the same conditions on other blots.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import listed
from cascadelib.hautaniemi import CONDITION
from cascadelib.trees.experiment import Experiment
from cascadelib.trees.settings import Settings

NEGATIVE_REACH = 0.1  # of the largest value: background subtraction leaves only slight negatives
SCATTER_LEFT = 0.4  # blots are aligned if that leaves less than this share of their variance
MIN_LANES = 3
BAND_RANGE = 10  # how many times fainter or darker than the other bands a band may be
STRONG_CLUE = 8  # a ratio of variances
SCATTER_SLOPE = 0.25  # of log SD on log mean: 0 for additive noise, 1 for multiplicative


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
        positive = np.where(data > 0, data, np.inf)
        least = np.fmin(minimum, positive.min(axis=0) / 2)  # a new blot may be fainter throughout
        data[:, logged] = np.log2(np.where(data <= 0, least, data)[:, logged])
        if self.loaded:
            control = data[:, [values.columns.get_loc(self.loading_control)]]
            data[:, values.columns.isin(self.loaded)] -= control
        return pd.DataFrame(data, values.index, values.columns)

    def offsets(self, logs: pd.DataFrame) -> pd.DataFrame:
        """Replicates x variables. NaN for a replicate with no lane of the reference."""
        expected = self.reference.reindex(logs.index.droplevel("replicate")).to_numpy()
        return (logs[self.reference.columns] - expected).groupby(level="replicate").median()

    def in_units(self, name: str, value: np.ndarray) -> np.ndarray:
        """Back from the log2 scale."""
        return np.exp2(value) if name in self.minimum else value


def learn_scaling(experiment: Experiment, settings: Settings) -> Scaling:
    """Decide what to log, what to divide by the loading control, and how to align replicates."""
    values, design = experiment.values, experiment.design
    positive = values.where(values > 0).min().fillna(1)
    scaling = Scaling({name: positive[name] / 2 for name in _to_log(experiment, settings.logged)})
    if design.loading_control:
        scaling = _with_loading_control(scaling, experiment, settings.response_is_band)
    if settings.normalise == "first_lane":
        return _by_first_lane(replace(scaling, basal_floor=settings.floor), experiment)
    if settings.normalise == "auto" and design.replicate:
        return _by_all_lanes(scaling, experiment)
    return scaling


def within_band(logs: pd.DataFrame) -> pd.DataFrame:
    """For quality control: each lane less the first lane of its own group on its own blot."""
    dose = pd.Series(logs.index.get_level_values("dose"), logs.index)
    is_lowest = (dose == dose.groupby(level="group").transform("min")).to_numpy()
    basal = logs[is_lowest].groupby(level=["group", "replicate"]).mean()
    return logs - basal.reindex(logs.index.droplevel("dose")).to_numpy()


def by_lane(signal: pd.Series) -> pd.DataFrame:
    """One signal laid out as on the blots: replicates x (group, dose)."""
    return signal.dropna().groupby(level=["replicate", *CONDITION]).mean().unstack(CONDITION)


def _numeric_responses(experiment: Experiment) -> list[str]:
    """Those that were measured like signals: neither classes nor published means."""
    given = experiment.design.response_sd
    return [name for name, own in experiment.classes.items() if not (own.given or given)]


def _to_log(experiment: Experiment, logged: bool | None) -> list[str]:
    if logged:
        return []
    values, design = experiment.values, experiment.design
    bands = values[[*design.signals, *filter(None, [design.loading_control])]]
    signed = (bands.min() < -NEGATIVE_REACH * bands.max()) & (logged is None)
    if signed.mean() >= 0.5:
        return []
    # A response that reaches zero has no logarithm, and a floor would make a class of its own.
    positive = [name for name in _numeric_responses(experiment) if values[name].min() > 0]
    return [*bands.columns[~signed], *(name for name in positive if _suits_logs(values[name]))]


def _suits_logs(values: pd.Series) -> bool:
    """Does scatter grow with the value, as in most assays?

    With no replicates to tell, the scale of the higher Box-Cox likelihood wins.
    """
    replicates = values.groupby(level=CONDITION)
    mean, sd = replicates.mean().to_numpy(), replicates.std().to_numpy()
    if (varies := sd > 1e-9 * mean).sum() < 3:
        logs = np.log(values)
        return bool(logs.std() * np.exp(logs.mean()) < values.std())
    covariance = np.cov(np.log(mean[varies]), np.log(sd[varies]))
    return bool(covariance[0, 1] > SCATTER_SLOPE * covariance[0, 0])


def _with_loading_control(
    scaling: Scaling, experiment: Experiment, is_band: bool | None
) -> Scaling:
    """Divide the signals, and those responses that are bands too."""
    design, control = experiment.design, experiment.design.loading_control
    on_log_scale = control in scaling.minimum
    if on_log_scale and (experiment.values[control] <= 0).any():
        raise InputError(f"The loading control {control!r} is zero or less. Empty those cells.")
    if on_log_scale and (signed := [s for s in design.signals if s not in scaling.minimum]):
        raise InputError(
            f"{listed(signed)} falls well below zero, but the loading control does not. "
            "Pass logged=True if all are logarithms, or logged=False if none is."
        )
    responses = experiment.values[_numeric_responses(experiment)]
    least = responses.where(responses > 0).min().dropna()
    halves = dict(least / 2) if on_log_scale else {}
    logs = Scaling(scaling.minimum | halves).logs(experiment.values)
    bands = [] if is_band is False else list(halves if on_log_scale else responses)
    bands = [name for name in bands if is_band or _is_band(name, logs, experiment)]
    minimum = scaling.minimum | {name: halves[name] for name in bands if on_log_scale}
    return Scaling(minimum, control, [*design.signals, *bands])


def _is_band(name: str, logs: pd.DataFrame, experiment: Experiment) -> bool:
    """A band is about as large as the others, and dividing it keeps its replicates together.

    A control is noisy too, so the second clue counts only when it is strong.
    """
    control = experiment.design.loading_control
    both = _polished(pd.DataFrame({"own": logs[name], "divided": logs[name] - logs[control]}))
    scatter = _scatter(both).fillna(both.var())
    if scatter["divided"] * STRONG_CLUE < scatter["own"]:
        return True
    sizes = experiment.values[[name, control, *experiment.design.signals]].abs().median().to_numpy()
    alike = sizes[1:].min() / BAND_RANGE <= sizes[0] <= sizes[1:].max() * BAND_RANGE
    return bool(alike and scatter["divided"] < STRONG_CLUE * scatter["own"])


def _by_first_lane(scaling: Scaling, experiment: Experiment) -> Scaling:
    values, signals = experiment.values, experiment.design.signals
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


def _by_all_lanes(scaling: Scaling, experiment: Experiment) -> Scaling:
    """Align replicates by median polish, if they differ in scale as blots do."""
    signals, responses = experiment.design.signals, _numeric_responses(experiment)
    logs = scaling.logs(experiment.values)[[*signals, *responses]]
    if len(logs) < MIN_LANES * len(logs.index.unique("replicate")):
        return scaling
    aligned = _polished(logs)
    left = _scatter(aligned) / _scatter(logs).round(20)
    chosen = [name for name in responses if left[name] < SCATTER_LEFT]
    if (left[signals] < SCATTER_LEFT).mean() >= 0.5:
        chosen = [*signals, *chosen]
    if not chosen:
        return scaling
    return replace(scaling, reference=aligned[chosen].groupby(level=CONDITION).median())


def _polished(logs: pd.DataFrame) -> pd.DataFrame:
    condition, replicate = logs.groupby(level=CONDITION).ngroup().to_numpy(), logs.index.codes[-1]
    aligned = bare = logs.reset_index(drop=True)  # grouping by numbers is the quicker
    for _ in range(2):
        residuals = bare - aligned.groupby(condition).transform("median")
        aligned = bare - residuals.groupby(replicate).transform("median")
    return aligned.set_axis(logs.index)


def _scatter(values: pd.DataFrame) -> pd.Series:
    return values.groupby(level=CONDITION).var().mean()
