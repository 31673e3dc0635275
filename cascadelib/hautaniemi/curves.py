"""From a few measured conditions to the noiseless points that rows are simulated around."""

import numpy as np
import pandas as pd

from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.doses import DoseAxis
from cascadelib.hautaniemi.polynomials import Polynomials


def dose_grid(medians: pd.DataFrame, axis: DoseAxis, n_points: int) -> dict[str, np.ndarray]:
    """For each group, doses within the range that was measured in it."""
    doses = medians.index.to_frame(index=False).groupby("group")["dose"]
    return {group: axis.grid(own.min(), own.max(), n_points) for group, own in doses}


def interpolated(
    medians: pd.DataFrame, grid: dict[str, np.ndarray], axis: DoseAxis, stepwise: list[str]
) -> pd.DataFrame:
    """Straight lines between the medians. A ``stepwise`` variable takes its nearest dose's."""
    blocks = []
    for group, block in medians.groupby(level="group"):
        x = axis.position(block.index.get_level_values("dose").to_numpy())
        at = axis.position(grid[group])
        columns = zip(block.columns, block.to_numpy().T, strict=True)
        blocks.append([_join_up(at, x, y, name in stepwise) for name, y in columns])
    return _table(blocks, grid, medians)


def polynomial(
    medians: pd.DataFrame, grid: dict[str, np.ndarray], models: Polynomials
) -> pd.DataFrame:
    """Each variable's polynomial along the grid."""
    blocks = [
        [models[name, group](x) if (name, group) in models else x * np.nan for name in medians]
        for group, x in grid.items()
    ]
    return _table(blocks, grid, medians)


def repeated(medians: pd.DataFrame, times: int) -> pd.DataFrame:
    """With no dose to follow, the measured conditions themselves."""
    values = filled(medians.to_numpy(), medians).repeat(times, axis=0)
    return pd.DataFrame(values, medians.index.repeat(times), medians.columns)


def filled(values: np.ndarray, medians: pd.DataFrame) -> np.ndarray:
    """Where a group or a condition lacks a signal, that signal is held at its overall median."""
    gaps = np.isnan(values)
    return np.where(gaps, medians.median().fillna(0).to_numpy(), values) if gaps.any() else values


def _join_up(at: np.ndarray, x: np.ndarray, y: np.ndarray, stepwise: bool) -> np.ndarray:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if not len(y):
        return at * np.nan
    return y[np.searchsorted((x[1:] + x[:-1]) / 2, at)] if stepwise else np.interp(at, x, y)


def _table(blocks: list, grid: dict[str, np.ndarray], medians: pd.DataFrame) -> pd.DataFrame:
    doses, dose_codes = np.unique(np.concatenate(list(grid.values())), return_inverse=True)
    group_codes = np.arange(len(grid)).repeat([len(own) for own in grid.values()])
    index = pd.MultiIndex([list(grid), doses], [group_codes, dose_codes], names=CONDITION)
    return pd.DataFrame(filled(np.hstack(blocks).T, medians), index, medians.columns)
