"""Step 1: putting blots on one scale (paper §2.6)."""

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION

__all__ = ["between_band", "by_lane", "within_band"]

MAX_NEGATIVE = 0.2  # of all values: subtracting background leaves only a few below zero


def within_band(logs: pd.DataFrame) -> pd.DataFrame:
    """For quality control: ``logs`` less the first lane of their own group on their own blot."""
    dose = pd.Series(logs.index.get_level_values("dose"), logs.index)
    is_lowest = (dose == dose.groupby(level="group").transform("min")).to_numpy()
    basal = logs[is_lowest].groupby(level=["group", "replicate"]).mean()
    return logs - basal.reindex(logs.index.droplevel("dose")).to_numpy()


def between_band(
    bands: pd.DataFrame, floor: float | None = None, logged: bool = False
) -> pd.DataFrame:
    """x = log2(band / first lane of its blot), for ``bands`` indexed as in ``Blots``.

    Bands at the lowest dose are first raised to ``floor``, and any of zero or less to half the
    signal's least positive one. ``logged`` values are only subtracted.

    A blot that lacks its first lane is left out. If most do, each signal has one divisor for all.
    """
    groups, doses = (bands.index.get_level_values(level) for level in CONDITION)
    if floor:
        bands = bands.mask(bands.lt(floor).mul(doses == doses.min(), axis=0), floor)
    if not logged and (bands < 0).mean(axis=None) > MAX_NEGATIVE:
        raise InputError("Many signals are negative. If they are logarithms, pass logged=True.")
    least = bands.where(bands > 0).min() / 2
    logs = bands if logged else np.log2(bands.mask(bands <= 0, least, axis=1))
    first = logs[(groups == groups[0]) & (doses == doses[groups == groups[0]].min())]
    measured = logs.groupby(level="replicate").count() > 0
    divisor = first.groupby(level="replicate").median().reindex(measured.index)
    shared = first.median().fillna(logs.median()).where(2 * divisor.count() <= measured.sum())
    divisor = divisor.mask(divisor.isna() | shared.notna(), shared, axis=1)
    return logs - divisor.reindex(logs.index.get_level_values("replicate")).to_numpy()


def by_lane(signal: pd.Series) -> pd.DataFrame:
    """One ``signal`` laid out as on the blots: replicates x (group, dose)."""
    lanes = signal.dropna().groupby(level=["replicate", *CONDITION]).mean()
    return lanes.unstack(CONDITION).sort_index(axis=1)
