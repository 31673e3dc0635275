"""Step 6: the noiseless points that rows are simulated around (paper §3.2)."""

import numpy as np
import pandas as pd

from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.doses import DoseAxis
from cascadelib.hautaniemi.polynomials import Polynomials


def dose_grid(medians: pd.DataFrame, axis: DoseAxis, n_points: int) -> dict[str, np.ndarray]:
    """For each group, doses within the range that was measured in it."""
    doses = medians.index.to_frame(index=False).groupby("group")["dose"]
    return {group: axis.grid(own.min(), own.max(), n_points) for group, own in doses}


def polynomial(
    medians: pd.DataFrame, grid: dict[str, np.ndarray], models: Polynomials
) -> pd.DataFrame:
    """Each variable's polynomial along the grid."""
    blocks = [
        [models[name, group](x) if (name, group) in models else x * np.nan for name in medians]
        for group, x in grid.items()
    ]
    return along(blocks, grid, medians)


def filled(values: np.ndarray, medians: pd.DataFrame) -> np.ndarray:
    """Where a group or a condition lacks a signal, that signal is held at its overall median."""
    gaps = np.isnan(values)
    return np.where(gaps, medians.median().fillna(0).to_numpy(), values) if gaps.any() else values


def along(blocks: list, grid: dict[str, np.ndarray], medians: pd.DataFrame) -> pd.DataFrame:
    """Each group's variables x points as one table, indexed by group and dose."""
    doses, dose_codes = np.unique(np.concatenate(list(grid.values())), return_inverse=True)
    group_codes = np.arange(len(grid)).repeat([len(own) for own in grid.values()])
    index = pd.MultiIndex([list(grid), doses], [group_codes, dose_codes], names=CONDITION)
    return pd.DataFrame(filled(np.hstack(blocks).T, medians), index, medians.columns)
