"""The paper's ten steps in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import (
    curves,
    masking,
    normalisation,
    polynomials,
    pruning,
    quality,
    rules,
    validation,
)
from cascadelib.hautaniemi.blots import Blots
from cascadelib.hautaniemi.cells import values_per_set
from cascadelib.hautaniemi.estimates import Estimates, point_estimates, pooled_sd, with_response
from cascadelib.hautaniemi.lloyd import lloyd_cuts
from cascadelib.hautaniemi.selection import select
from cascadelib.hautaniemi.simulation import Population
from cascadelib.hautaniemi.tree import Tree, ordinal_cost

__all__ = ["Analysis", "Steps", "analyse", "choose_tree", "prepare"]

N_ROWS, N_TREES = 58_002, 10_000  # the paper's
SET_VALUES = 3_000_000  # by default, in one simulated set
ALL_VALUES = 20_000_000  # by default, in all of them: a few seconds' work
CLASSES = ("low", "medium", "high")


@dataclass(frozen=True)
class Steps:
    """What steps 1 to 7 gave. Signals are log2 ratios to the first lane."""

    blots: Blots
    scaled: pd.DataFrame
    removals: pd.DataFrame
    estimates: Estimates
    polynomials: polynomials.Polynomials
    tests: pd.DataFrame
    curves: pd.DataFrame
    population: Population
    classes: list[str]


@dataclass(frozen=True)
class Analysis:
    """The chosen ``tree``, the ``ranking`` of all distinct ones, and the ``steps`` before them."""

    steps: Steps
    tree: Tree
    ranking: pd.DataFrame
    n_rows: int  # that each tree was grown on

    @property
    def rules(self) -> pd.DataFrame:
        """A row per leaf."""
        return rules.rule_table(self.tree, list(self.steps.blots.signals), self.steps.classes)

    @property
    def nodes(self) -> pd.DataFrame:
        """A row per node, to draw from."""
        return rules.node_table(self.tree, list(self.steps.blots.signals), self.steps.classes)

    @property
    def root(self) -> str | None:
        """The signal of the first split."""
        names = self.steps.blots.signals.columns
        return names[self.tree.feature[0]] if self.tree.splits.size else None

    def simplified(self, max_leaves: int) -> "Analysis":
        """With the tree's weakest links cut until it has at most ``max_leaves`` leaves."""
        cost = ordinal_cost(len(self.steps.classes))
        return replace(self, tree=pruning.at_most(self.tree, cost, max_leaves))

    def stand_ins(self) -> pd.DataFrame:
        """The splits on other signals that best imitate the root's."""
        rows = self.steps.population.thinned().draw(np.random.default_rng(0))[:-1]
        found = [own for own in masking.surrogates(self.tree, rows) if own.node == 0]
        table = pd.DataFrame(found, columns=masking.Surrogate._fields)
        names = self.steps.blots.signals.columns[list(table["feature"])].rename("signal")
        return table.set_axis(names)[["threshold", "agreement", "association"]]

    @property
    def accuracy(self) -> float:
        """On simulated rows, as in the paper. It is no test of prediction."""
        return float(self.tree.confusion().trace() / self.tree.counts[0].sum())


def analyse(
    table: pd.DataFrame,
    response: str,
    dose: str | None = None,
    group: str | Sequence[str] | None = None,
    replicate: str | None = None,
    *,
    alpha: float | None = 0.05,
    classes: Sequence[str] = CLASSES,
    n_rows: int | None = None,
    n_trees: int | None = None,
    random_state: int | None = 0,
    **reading: Any,
) -> Analysis:
    """The paper's whole method on a ``table``.

    ``response``, ``dose``, ``group``, ``replicate`` and ``reading`` go to ``Blots.of``; ``alpha``,
    ``classes`` and ``n_rows`` to ``prepare``; ``n_trees`` and ``random_state`` to
    ``choose_tree``.
    """
    blots = Blots.of(table, response, dose, group, replicate, **reading)
    return choose_tree(prepare(blots, alpha, classes, n_rows), n_trees, random_state)


def prepare(
    blots: Blots,
    alpha: float | None = 0.05,
    classes: Sequence[str] = CLASSES,
    n_rows: int | None = None,
) -> Steps:
    """Steps 1 to 7, from ``blots`` to what the trees' rows are drawn from.

    Parameters
    ----------
    alpha : The significance level of quality control. None removes nothing.
    classes : The names of the response's classes, from low to high.
    n_rows : In a simulated set, shared equally among the groups. By default the paper's 58,002.
    """
    scaled = normalisation.between_band(blots.signals, blots.floor, blots.logged)
    removals = quality.control(normalisation.within_band(scaled), alpha)
    estimates = point_estimates(quality.without(scaled, removals))
    estimates = with_response(estimates, blots.response, blots.summary)
    medians = estimates.median
    spaces = validation.choose_spaces(validation.tests_by_space(estimates), blots.response.name)
    models = polynomials.fit_all(medians, spaces)
    tests = validation.z_tests(models, estimates)

    n_rows = min(N_ROWS, SET_VALUES // medians.shape[1]) if n_rows is None else n_rows
    _check_count("n_rows", n_rows, 10)
    per_group = max(10, n_rows // len(medians.index.unique("group")))
    noiseless = curves.polynomial(medians, curves.dose_grid(medians, blots.axis, per_group), models)
    n_levels = polynomials.n_coefficients(models)
    signal_cuts = [lloyd_cuts(noiseless[name], n_levels[name]) for name in blots.signals]
    class_cuts = _class_cuts(noiseless[blots.response.name], medians[blots.response.name], classes)
    population = Population.around(noiseless, pooled_sd(estimates), signal_cuts, class_cuts)
    parts = scaled, removals, estimates, models, tests, noiseless, population
    return Steps(blots, *parts, list(classes))


def choose_tree(
    steps: Steps,
    n_trees: int | None = None,
    random_state: int | None = 0,
    *,
    discretise: bool = True,
    n_jobs: int | None = None,
) -> Analysis:
    """Steps 8 to 10: grow and prune trees on rows simulated from ``steps``, and take the best.

    Parameters
    ----------
    n_trees : By default the paper's 10,000, if the signals' levels form few enough cells to
        count. Otherwise fewer, on a tenth of the rows, so that the run takes seconds.
    random_state : The seed of the simulated rows.
    discretise : False leaves the signals continuous, as in the paper's remark on masking.
    n_jobs : How many joblib workers share the trees. The result is the same.
    """
    population = steps.population if discretise else steps.population.continuous()
    if n_trees is None:
        if values_per_set(population) == population.mean.size:
            population = population.thinned()
        n_trees = int(np.clip(ALL_VALUES // values_per_set(population), 10, N_TREES))
    _check_count("n_trees", n_trees, 1)
    cost = ordinal_cost(len(steps.classes))
    trees, ranking = select(population, cost, n_trees, random_state=random_state, n_jobs=n_jobs)
    return Analysis(steps, trees[0], ranking, len(population.curve))


def _class_cuts(noiseless: pd.Series, medians: pd.Series, classes: Sequence[str]) -> np.ndarray:
    """Cut the curves; or the medians, where flat curves have fewer values than classes."""
    if len(set(classes)) < max(2, len(classes)):
        raise InputError("Give two or more classes, each with a name of its own.")
    for values in (noiseless, medians):
        if len(cuts := lloyd_cuts(values, len(classes))) == len(classes) - 1:
            return cuts
    raise InputError(f"{medians.name!r} has too few values for {len(classes)} classes.")


def _check_count(name: str, value: object, least: int) -> None:
    if not (isinstance(value, int | np.integer) and least <= value <= 1_000_000):
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to 1,000,000.")
