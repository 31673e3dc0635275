"""The steps in order, from an experiment to a model. Whatever learns from data is called here."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION, curves, masking, polynomials, quality
from cascadelib.hautaniemi.doses import DoseAxis
from cascadelib.hautaniemi.estimates import Estimates, point_estimates
from cascadelib.hautaniemi.normalisation import Scaling, learn_scaling, within_band
from cascadelib.hautaniemi.polynomials import Polynomials
from cascadelib.hautaniemi.selection import select
from cascadelib.hautaniemi.simulation import Population
from cascadelib.hautaniemi.tree import Tree
from cascadelib.trees import columns
from cascadelib.trees.classes import joint_cost
from cascadelib.trees.experiment import Experiment
from cascadelib.trees.model import Model
from cascadelib.trees.population import build_population
from cascadelib.trees.settings import Settings

DEFAULT_ROWS = 2000
DEFAULT_VALUES = 5_000_000  # so thousands of signals get fewer rows
MAX_SIMULATED = 30_000_000  # values in one simulated set
SURROGATE_ROWS = 2000


@dataclass(frozen=True)
class Steps:
    """What each step before the trees gave."""

    scaling: Scaling
    scaled: pd.DataFrame
    removals: pd.DataFrame
    estimates: Estimates
    axis: DoseAxis | None  # None where the conditions are not joined by curves
    polynomials: Polynomials
    curves: pd.DataFrame
    population: Population
    candidates: np.ndarray  # the numbers of the signals that trees may split on


@dataclass(frozen=True)
class Fit:
    steps: Steps
    ranking: pd.DataFrame
    model: Model


def fit(experiment: Experiment, settings: Settings) -> Fit:
    """Run all ten steps."""
    steps = prepare(experiment, settings)
    (tree, *_), ranking = select(
        steps.population.with_signals(steps.candidates),
        joint_cost(experiment.classes),
        settings.n_trees,
        max_depth=settings.max_depth,
        min_alpha=settings.min_gain * len(steps.curves),
        random_state=settings.random_state,
        n_jobs=settings.n_jobs,
    )
    tree.feature[tree.splits] = steps.candidates[tree.feature[tree.splits]]
    return Fit(steps, ranking, _model(tree, steps, experiment, settings))


def prepare(experiment: Experiment, settings: Settings) -> Steps:
    """Steps 1 to 7: all that comes before the first tree."""
    scaling = learn_scaling(experiment, settings)
    scaled = scaling.apply(experiment.values)
    removals = _quality_control(scaled, experiment, settings.qc_alpha)
    cleaned = quality.without(scaled, removals) if len(removals) else scaled
    estimates = condition_estimates(cleaned, experiment, bootstrap=settings.noise == "bootstrap")
    axis = _axis(estimates.median, experiment, settings)
    models = _polynomials(estimates.median, experiment, settings, axis)
    noiseless = _curves(estimates.median, experiment, settings, axis, models)
    simulated = build_population(estimates, noiseless, axis, models, experiment, settings)
    return Steps(scaling, scaled, removals, estimates, axis, models, noiseless, *simulated)


def condition_estimates(
    scaled: pd.DataFrame, experiment: Experiment, *, bootstrap: bool = False
) -> Estimates:
    """Point estimates of the conditions that have every response and some signal."""
    design = experiment.design
    median, sd, n = point_estimates(scaled[design.signals + design.responses], bootstrap=bootstrap)
    for name in _given_classes(experiment):
        votes = scaled[name].groupby(level=CONDITION).value_counts().unstack()
        median[name], sd[name] = votes.idxmax(axis=1) if len(votes) else np.nan, 0.0
    if design.response_sd:
        summary = (
            scaled[[design.response_sd, design.response_count]].groupby(level=CONDITION).median()
        )
        sd[design.responses[0]], n[design.responses[0]] = summary.to_numpy().T
    known = median.notna()
    usable = known[design.responses].all(axis=1) & known[design.signals].any(axis=1)
    return Estimates(median[usable], sd[usable], n[usable])


def _given_classes(experiment: Experiment) -> list[str]:
    return [name for name, own in experiment.classes.items() if own.given]


def _quality_control(
    scaled: pd.DataFrame, experiment: Experiment, alpha: float | None
) -> pd.DataFrame:
    design = experiment.design
    if alpha is None or not (design.dose and design.replicate):
        return pd.DataFrame(columns=quality.REMOVAL_COLUMNS)
    return quality.control(within_band(scaled[design.signals]), alpha)


def _axis(medians: pd.DataFrame, experiment: Experiment, settings: Settings) -> DoseAxis | None:
    if experiment.design.dose is None or medians.index.get_level_values("group").is_unique:
        return None
    return DoseAxis.of(medians.index.get_level_values("dose").to_numpy(), settings.grid)


def _polynomials(
    medians: pd.DataFrame, experiment: Experiment, settings: Settings, axis: DoseAxis | None
) -> Polynomials:
    if axis is None or settings.curves != "polynomial":
        return {}
    if given := _given_classes(experiment):
        raise InputError(f"{given[0]!r} holds classes, not numbers. Use curves='interpolated'.")
    asked = settings.space
    asked = asked if isinstance(asked, Mapping) else dict.fromkeys(medians, asked or "")
    own = {columns.find(name, medians, "variable"): space for name, space in asked.items()}
    usual = "log" if axis.logarithmic else "linear"
    return polynomials.fit_all(medians, {name: own.get(name) or usual for name in medians})


def _curves(
    medians: pd.DataFrame,
    experiment: Experiment,
    settings: Settings,
    axis: DoseAxis | None,
    models: Polynomials,
) -> pd.DataFrame:
    n_curves = len(medians.index.unique("group")) if axis else len(medians)
    least = 4 * len(medians) // n_curves if axis else 1
    n_rows = min(DEFAULT_ROWS, DEFAULT_VALUES // medians.shape[1])
    n_points = (axis and settings.n_points) or max(n_rows // n_curves, least)
    if n_curves * n_points * medians.shape[1] > MAX_SIMULATED:
        raise InputError(
            f"{n_curves:,} groups of {n_points:,} points and {medians.shape[1]:,} variables are "
            f"over the limit of {MAX_SIMULATED:,} simulated values. Lower n_points."
        )
    if axis is None:
        return curves.repeated(medians, n_points)
    grid = curves.dose_grid(medians, axis, n_points)
    if models:
        return curves.polynomial(medians, grid, models)
    return curves.interpolated(medians, grid, axis, _given_classes(experiment))


def _model(tree: Tree, steps: Steps, experiment: Experiment, settings: Settings) -> Model:
    design, population = experiment.design, steps.population
    thinned = population.thinned(max(1, len(steps.curves) // SURROGATE_ROWS))
    rows = thinned.draw(np.random.default_rng(settings.random_state))[: population.n_signals]
    surrogates, measured = masking.surrogates(tree, rows), steps.scaled[design.signals]
    limits = np.nan_to_num(np.column_stack([measured.min(), measured.max()]))
    cuts = population.response_cuts
    return Model(design, steps.scaling, experiment.classes, cuts, tree, surrogates, limits)
