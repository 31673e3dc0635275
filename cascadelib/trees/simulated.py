"""The paper's steps 4 to 10 with the settings of ``SignalResponse``: trees on simulated rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import find
from cascadelib.hautaniemi import CONDITION, curves, polynomials
from cascadelib.hautaniemi.doses import DoseAxis
from cascadelib.hautaniemi.estimates import Estimates, point_estimates, pooled_sd
from cascadelib.hautaniemi.lloyd import lloyd_cuts
from cascadelib.hautaniemi.selection import select
from cascadelib.hautaniemi.simulation import Population
from cascadelib.hautaniemi.tree import Tree
from cascadelib.trees.classes import joint_cost
from cascadelib.trees.dataset import Dataset
from cascadelib.trees.settings import Settings
from cascadelib.trees.splitting import blur

DEFAULT_ROWS = 2000
MAX_SIMULATED = 30_000_000  # values in one simulated set
MAX_LEVELS = 16


def best_tree(
    scaled: pd.DataFrame,
    medians: pd.DataFrame,
    cuts: dict[str, np.ndarray],
    dataset: Dataset,
    settings: Settings,
) -> tuple[Tree, pd.DataFrame, dict[str, np.ndarray], np.ndarray]:
    """The chosen tree, the ranking of all, every response's cuts, and some simulated signals."""
    columns = dataset.columns
    rows = scaled[scaled.index.droplevel("replicate").isin(medians.index)]
    mean, sd = noisy_curves(rows, dataset, settings, medians)
    learnt = {r: own.cuts(mean[r], medians[r]) for r, own in dataset.classes.items()}
    n_levels = pd.Series(int(np.clip(2 * len(medians) // 5, 3, MAX_LEVELS)), columns.signals)
    if models := _polynomials(medians, dataset, settings):
        n_levels = (
            pd.Series({key: own.order + 1 for key, own in models.items()}).groupby(level=0).sum()
        )
    levels = [lloyd_cuts(mean[name], n_levels.get(name, 1)) for name in columns.signals]
    codes = np.array(mean.index.codes[: 1 if _axis(medians, dataset, settings) else 2])
    population = Population(
        np.array(mean.to_numpy().T, order="C"),
        np.array(sd.to_numpy().T, order="C"),
        np.append(0, np.cumsum(np.diff(codes).any(axis=0))),
        levels if settings.discretise and columns.dose else None,
        list((learnt | cuts).values()),
        tuple(len(own.names) for own in dataset.classes.values()),
    )
    (tree, *_), ranking = select(
        population,
        joint_cost(dataset.classes),
        settings.n_trees,
        max_depth=settings.max_depth,
        min_alpha=settings.min_gain * len(mean),
        random_state=settings.random_state,
        n_jobs=settings.n_jobs,
    )
    few = population.thinned(max(1, len(mean) // DEFAULT_ROWS))
    drawn = few.draw(np.random.default_rng(settings.random_state))
    return tree, ranking, learnt | cuts, drawn[: len(columns.signals)]


def noisy_curves(
    rows: pd.DataFrame, dataset: Dataset, settings: Settings, medians: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Points along each group's doses, or else the conditions themselves, and the SD at each.

    Adaptive noise is the error of a median and the blur of ``splitting``; a response gets none.
    """
    medians = rows.groupby(level=CONDITION).median() if medians is None else medians
    columns, axis = dataset.columns, _axis(medians, dataset, settings)
    if settings.noise == "bootstrap":
        estimates = point_estimates(rows[medians.columns])
    else:
        replicates = rows[medians.columns].groupby(level=CONDITION)
        estimates = Estimates(replicates.median(), replicates.std(), replicates.count())
    if columns.response_sd and columns.responses[0] in medians:
        summary = (
            rows[[columns.response_sd, columns.response_count]].groupby(level=CONDITION).median()
        )
        estimates.sd[columns.responses[0]], estimates.n[columns.responses[0]] = summary.to_numpy().T
    sd = pooled_sd(estimates).fillna(0)
    noisy = medians.columns.isin(columns.responses)
    if settings.noise == "adaptive":
        as_one = Estimates(*(t.rename(lambda _: "all", level="group") for t in estimates))
        sd[:] = pooled_sd(as_one).fillna(0).to_numpy().repeat(len(sd), axis=0)
        width = blur(curves.filled(medians.to_numpy(), medians))
        sd = np.hypot(sd / np.sqrt(estimates.n.mean().clip(1)), width) * ~noisy
    sd = sd * ~(noisy & ~medians.columns.isin(dataset.numeric))
    n_curves = len(medians.index.unique("group")) if axis else len(medians)
    usual = max(DEFAULT_ROWS // n_curves, 4 * len(medians) // n_curves if axis else 1)
    n_points = (axis and settings.n_points) or (usual if noisy.any() else 1)
    if n_curves * n_points * medians.shape[1] > MAX_SIMULATED:
        raise InputError(
            f"{n_curves:,} groups of {n_points:,} points and {medians.shape[1]:,} variables are "
            f"over the limit of {MAX_SIMULATED:,} simulated values. Lower n_points."
        )
    if axis is None:
        mean = pd.DataFrame(
            curves.filled(medians.to_numpy(), medians), medians.index, medians.columns
        )
        mean = mean.iloc[np.arange(len(mean)).repeat(n_points)]
    elif models := _polynomials(medians, dataset, settings):
        mean = curves.polynomial(medians, curves.dose_grid(medians, axis, n_points), models)
    else:
        given = [name for name in columns.responses if name not in dataset.numeric]
        mean = _interpolated(medians, curves.dose_grid(medians, axis, n_points), axis, given)
    groups = sd.index.get_indexer(mean.index.levels[0])[mean.index.codes[0]]
    return mean, pd.DataFrame(sd.to_numpy()[groups], mean.index, mean.columns)


def _axis(medians: pd.DataFrame, dataset: Dataset, settings: Settings) -> DoseAxis | None:
    if dataset.columns.dose is None or medians.index.get_level_values("group").is_unique:
        return None
    return DoseAxis.of(medians.index.get_level_values("dose").to_numpy(), settings.grid)


def _polynomials(medians: pd.DataFrame, dataset: Dataset, settings: Settings) -> dict:
    axis = _axis(medians, dataset, settings)
    if axis is None or settings.curves != "polynomial":
        return {}
    if given := [name for name in dataset.classes if name not in dataset.numeric]:
        raise InputError(f"{given[0]!r} holds classes, not numbers. Use curves='interpolated'.")
    asked, names = settings.space, dataset.columns.measured
    asked = asked if isinstance(asked, Mapping) else dict.fromkeys(names, asked or "")
    own = {find(name, names, "variable"): space for name, space in asked.items()}
    usual = "log" if axis.logarithmic else "linear"
    return polynomials.fit_all(medians, {name: own.get(name) or usual for name in medians})


def _interpolated(
    medians: pd.DataFrame, grid: dict[str, np.ndarray], axis: DoseAxis, stepwise: list[str]
) -> pd.DataFrame:
    """Straight lines between the medians. A ``stepwise`` variable takes its nearest dose's."""
    blocks = []
    for group, block in medians.groupby(level="group"):
        x = axis.position(block.index.get_level_values("dose").to_numpy())
        at = axis.position(grid[group])
        columns = zip(block.columns, block.to_numpy().T, strict=True)
        blocks.append([_join_up(at, x, y, name in stepwise) for name, y in columns])
    return curves.along(blocks, grid, medians)


def _join_up(at: np.ndarray, x: np.ndarray, y: np.ndarray, stepwise: bool) -> np.ndarray:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if not len(y):
        return at * np.nan
    return y[np.searchsorted((x[1:] + x[:-1]) / 2, at)] if stepwise else np.interp(at, x, y)
