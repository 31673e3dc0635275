"""Putting blots on one scale (paper §2.6)."""

import pandas as pd

from cascadelib.hautaniemi import CONDITION


def within_band(logs: pd.DataFrame) -> pd.DataFrame:
    """For quality control: each lane less the first lane of its own group on its own blot."""
    dose = pd.Series(logs.index.get_level_values("dose"), logs.index)
    is_lowest = (dose == dose.groupby(level="group").transform("min")).to_numpy()
    basal = logs[is_lowest].groupby(level=["group", "replicate"]).mean()
    return logs - basal.reindex(logs.index.droplevel("dose")).to_numpy()


def by_lane(signal: pd.Series) -> pd.DataFrame:
    """One signal laid out as on the blots: replicates x (group, dose)."""
    return signal.dropna().groupby(level=["replicate", *CONDITION]).mean().unstack(CONDITION)
