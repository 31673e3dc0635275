"""Setting up the simulation: the classes, the levels and the noise around the curves."""

import numpy as np
import pandas as pd

from cascadelib.hautaniemi import curves
from cascadelib.hautaniemi.doses import DoseAxis
from cascadelib.hautaniemi.estimates import Estimates, pooled_sd
from cascadelib.hautaniemi.lloyd import lloyd_cuts
from cascadelib.hautaniemi.polynomials import Polynomials
from cascadelib.hautaniemi.simulation import Population, joint_class
from cascadelib.trees.classes import Classes
from cascadelib.trees.experiment import Experiment
from cascadelib.trees.noise import adaptive_sd
from cascadelib.trees.settings import Settings
from cascadelib.trees.shortlist import shortlist

MAX_LEVELS = 16


def build_population(
    estimates: Estimates,
    noiseless: pd.DataFrame,
    axis: DoseAxis | None,
    models: Polynomials,
    experiment: Experiment,
    settings: Settings,
) -> tuple[Population, np.ndarray]:
    """What rows are drawn from, and the signals that may be split on."""
    medians, n_signals = estimates.median, len(experiment.design.signals)
    # Among few medians, a single extreme one would take a class to itself.
    source = noiseless if models or len(medians) < 5 * settings.n_classes else medians
    cuts = [_response_cuts(source[r], medians[r], own) for r, own in experiment.classes.items()]
    shape = tuple(len(own.names) for own in experiment.classes.values())
    if settings.noise == "bootstrap":
        sd, candidates = pooled_sd(estimates).fillna(0), np.arange(n_signals)
    else:
        signals, responses = np.hsplit(curves.filled(medians.to_numpy(), medians), [n_signals])
        classes = joint_class(responses.T, cuts, shape)
        sd = adaptive_sd(estimates, signals, classes)
        ordered = all(own.ordered for own in experiment.classes.values())
        candidates = shortlist(
            signals, responses if ordered else classes[:, None] == np.unique(classes)
        )
    levels = _signal_cuts(noiseless, medians, experiment, models, settings)
    mean, curve = np.array(noiseless.to_numpy().T, order="C"), _curve_numbers(noiseless, axis)
    return Population(mean, _at_points(sd, noiseless), curve, levels, cuts, shape), candidates


def _curve_numbers(noiseless: pd.DataFrame, axis: DoseAxis | None) -> np.ndarray:
    codes = np.array(noiseless.index.codes[: 1 if axis else 2])
    return np.append(0, np.cumsum(np.diff(codes).any(axis=0)))


def _at_points(by_group: pd.DataFrame, noiseless: pd.DataFrame) -> np.ndarray:
    groups = by_group.index.get_indexer(noiseless.index.levels[0])[noiseless.index.codes[0]]
    return by_group.to_numpy().T.take(groups, axis=1)


def _signal_cuts(
    noiseless: pd.DataFrame,
    medians: pd.DataFrame,
    experiment: Experiment,
    models: Polynomials,
    settings: Settings,
) -> list[np.ndarray] | None:
    """A level per polynomial coefficient, or else a number that grows with the conditions."""
    if not settings.discretise or experiment.design.dose is None:
        return None
    usual = max(3, 2 * len(medians) // 5, len(medians.index.unique("dose")) - 1)
    n_levels = dict.fromkeys(medians, 0 if models else min(usual, MAX_LEVELS))
    for (name, _), model in models.items():
        n_levels[name] += model.order + 1
    return [lloyd_cuts(noiseless[s], n_levels[s] or 1) for s in experiment.design.signals]


def _response_cuts(noiseless: pd.Series, medians: pd.Series, classes: Classes) -> np.ndarray:
    n_classes = len(classes.names)
    if classes.given:
        return np.arange(n_classes - 1) + 0.5
    for values in (noiseless, medians):  # flat polynomials can have too few values
        if len(cuts := lloyd_cuts(values, n_classes)) == n_classes - 1:
            return cuts
    # So can a fold. The spare classes then take whatever lies outside the values that it saw.
    low, high = medians.min(), medians.max()
    beyond = [np.nextafter(low, -np.inf), *[high] * n_classes]
    return np.sort([*cuts, *beyond][: n_classes - 1])
