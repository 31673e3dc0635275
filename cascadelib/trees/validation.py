"""Accuracy on measured conditions that no step has seen, beside two baselines."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.growth import grow
from cascadelib.hautaniemi.parallel import each
from cascadelib.hautaniemi.tree import Sample
from cascadelib.trees import pipeline
from cascadelib.trees.classes import joint_cost, joint_names
from cascadelib.trees.experiment import Experiment
from cascadelib.trees.settings import Settings

PREDICTORS = ["tree", "cues_only", "majority"]
MAX_LEAVE_ONE_OUT = 100  # with more units than this, they are dealt into N_FOLDS folds
N_FOLDS = 10
MAX_PERMUTATIONS = 100_000
CUE_DEPTH = 3
Z_95 = 1.959964


@dataclass(frozen=True)
class Validation:
    by: str
    predictions: pd.DataFrame  # per held-out condition: fold, measured and each predictor's class
    scores: pd.DataFrame

    @property
    def confusion(self) -> pd.DataFrame:
        """Held-out conditions by measured class (rows) and the tree's class (columns)."""
        table = self.predictions.rename(columns={"tree": "predicted"})
        return table.groupby(["measured", "predicted"], observed=False).size().unstack()

    def chance_of_lead(self, baseline: str) -> float:
        """The one-sided sign test on the conditions that just one of the two gets right."""
        ours, theirs = (
            self.predictions[p] == self.predictions.measured for p in ("tree", baseline)
        )
        return float(bdtrc((ours & ~theirs).sum() - 1, int((ours != theirs).sum()), 0.5))


def validate(
    experiment: Experiment, settings: Settings, by: str | None, n_permutations: int
) -> Validation:
    """Leave out each group, dose or condition in turn, and run every step on the rest."""
    if not 0 <= n_permutations <= MAX_PERMUTATIONS:
        raise InputError(f"n_permutations must be from 0 to {MAX_PERMUTATIONS:,}.")
    by = by or _usual_unit(experiment)
    held = folds(experiment, by)
    inner = replace(settings, n_jobs=1)
    parts = each(partial(_predict_fold, experiment, inner), held, settings.n_jobs)
    numbers = pd.concat(parts, keys=range(1, len(held) + 1), names=["fold"]).reset_index()
    scores = _scores(numbers, joint_cost(experiment.classes))
    if n_permutations:
        generators = np.random.default_rng(settings.random_state).spawn(n_permutations)
        by_chance = each(partial(_by_chance, experiment, inner, by), generators, settings.n_jobs)
        as_good = np.sum(np.array(by_chance) >= scores.accuracy["tree"])
        scores.loc["tree", "p_value"] = (1 + as_good) / (1 + n_permutations)
    names = joint_names(experiment.classes)
    for column in ["measured", *PREDICTORS]:
        numbers[column] = pd.Categorical.from_codes(numbers[column], names, ordered=True)
    return Validation(by, numbers, scores)


def folds(experiment: Experiment, by: str) -> list[np.ndarray]:
    """For each fold, which rows of the experiment are held out."""
    if by not in ("group", "dose", "condition"):
        raise InputError(f"by is {by!r}. Choose from: 'group', 'dose', 'condition'.")
    if by == "dose" and not experiment.design.dose:
        raise InputError("No dose column was named. Name one, or validate by 'condition'.")
    level = CONDITION if by == "condition" else by
    usable = pipeline.condition_estimates(experiment.values, experiment).median
    units = usable.groupby(level=level).size().index
    if len(units) < 2:
        raise InputError(f"There is only one {by} to hold out. Validate by 'condition'.")
    rows = experiment.values.index.droplevel("replicate")
    unit = units.get_indexer(rows if by == "condition" else rows.get_level_values(by))
    n_folds = len(units) if len(units) <= MAX_LEAVE_ONE_OUT else N_FOLDS
    return [(unit % n_folds == fold) & (unit >= 0) for fold in range(n_folds)]


def fit_without(
    experiment: Experiment, settings: Settings, held: np.ndarray
) -> tuple[pipeline.Fit, pd.DataFrame]:
    """A fit to the other rows, and the held-out conditions' medians on its scale."""
    fit = pipeline.fit(experiment.having(experiment.values[~held]), settings)
    scaled = fit.model.scaling.apply(experiment.values)[held]
    return fit, pipeline.condition_estimates(scaled, experiment).median


def wilson_interval(share: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for a proportion."""
    centre, scale = share + Z_95**2 / (2 * n), 1 + Z_95**2 / n
    reach = Z_95 * np.sqrt(share * (1 - share) / n + Z_95**2 / (4 * n**2))
    return ((centre - reach) / scale).clip(0), ((centre + reach) / scale).clip(max=1)


def _usual_unit(experiment: Experiment) -> str:
    """With two groups, one left out leaves too little to learn from."""
    units = ["group", "dose"] if experiment.design.dose else ["group"]
    index = experiment.values.index
    return next((unit for unit in units if len(index.unique(unit)) > 2), "condition")


def _predict_fold(experiment: Experiment, settings: Settings, held: np.ndarray) -> pd.DataFrame:
    fit, test = fit_without(experiment, settings, held)
    model, train = fit.model, fit.steps.estimates.median
    known, cues = model.true_classes(train), experiment.cues
    classes = {
        "measured": model.true_classes(test),
        "tree": model.tree.label[model.leaves(test)],
        "cues_only": _from_cues(cues.loc[train.index], known, cues.loc[test.index]),
        "majority": np.bincount(known).argmax(),
    }
    return pd.DataFrame(classes, test.index)


def _from_cues(train: pd.DataFrame, known: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    """A plain tree that sees how each condition was treated, and no signal."""
    coded = [_cue_as_number(train[cue], known, test[cue]) for cue in train]
    features = np.array([np.zeros(len(train) + len(test)), *coded])
    n_classes = known.max() + 1
    sample = Sample.of(features.T[: len(train)], known, n_classes)
    tree = grow(sample, 1 - np.eye(n_classes), min_samples_split=2, max_depth=CUE_DEPTH)
    return tree.label[tree.apply(features)[len(train) :]]


def _cue_as_number(train: pd.Series, known: np.ndarray, test: pd.Series) -> np.ndarray:
    """An amount becomes its rank, and a label its mean class. New labels tell nothing."""
    both = pd.concat([train, test])
    if train.dtype.kind == "f":
        return np.interp(both, np.unique(train), np.arange(train.nunique()))
    mean_class = pd.Series(known).groupby(train.to_numpy()).mean()
    return both.map(mean_class).fillna(known.mean()).to_numpy() * test.isin(train).any()


def _scores(numbers: pd.DataFrame, cost: np.ndarray) -> pd.DataFrame:
    measured, predicted = numbers[["measured"]].to_numpy(), numbers[PREDICTORS].to_numpy()
    accuracy = (predicted == measured).mean(axis=0)
    lower, upper = wilson_interval(accuracy, len(numbers))
    columns = {"accuracy": accuracy, "lower": lower, "upper": upper}
    table = pd.DataFrame(columns, pd.Index(PREDICTORS, name="predictor"))
    return table.assign(mean_cost=cost[measured, predicted].mean(axis=0), conditions=len(numbers))


def _by_chance(
    experiment: Experiment, settings: Settings, by: str, rng: np.random.Generator
) -> float:
    return validate(_shuffled(experiment, rng), settings, by, 0).scores.accuracy["tree"]


def _shuffled(experiment: Experiment, rng: np.random.Generator) -> Experiment:
    """Deal the responses out among the conditions, each with its replicates and their controls."""
    design, values = experiment.design, experiment.values
    responses = values.drop(columns=design.signals).dropna(how="all", subset=design.responses)
    own, conditions = responses.index.droplevel("replicate").factorize()
    labels = conditions[rng.permutation(len(conditions))[own]].to_frame(False, CONDITION)
    labels["replicate"] = responses.index.get_level_values("replicate")
    signals = values[[*design.signals, *filter(None, [design.loading_control])]]
    both = pd.concat([signals, responses.set_axis(pd.MultiIndex.from_frame(labels))])
    return experiment.having(both[values.columns])
