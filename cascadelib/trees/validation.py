"""Accuracy and Q² on measured conditions that no step has seen, beside the baselines."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.special import betainc

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.parallel import each
from cascadelib.trees import baselines, pipeline
from cascadelib.trees.classes import joint_cost
from cascadelib.trees.dataset import Dataset, at_most
from cascadelib.trees.pipeline import Fit
from cascadelib.trees.settings import Settings, check_range
from cascadelib.trees.splitting import filled, tamed, wild

PREDICTORS = ["tree", "cues_only", "majority"]
MAX_LEAVE_ONE_OUT = 100  # with more units than this, they are dealt into N_FOLDS folds
N_FOLDS = 10
MAX_PERMUTATIONS = 100_000
COVERAGE = 0.9


@dataclass(frozen=True)
class Validation:
    """Held-out results. ``by`` is what was held out, and ``best_cue`` what cues_only used."""

    by: str
    best_cue: str
    predictions: pd.DataFrame  # per condition: fold, measured and each predictor's class
    scores: pd.DataFrame
    numbers: pd.DataFrame  # per condition and numeric response: measured, tree and pls
    q2: pd.DataFrame  # per numeric response: tree, pls and cues_only
    reach: dict[str, float]  # how far the tree's number may miss, on the model's scale
    boundaries: dict[str, str]  # of the whole table's classes; each fold learns its own

    @property
    def confusion(self) -> pd.DataFrame:
        """Held-out conditions by measured class (rows) and the tree's class (columns)."""
        table = self.predictions.rename(columns={"tree": "predicted"})
        counts = table.groupby(["measured", "predicted"], observed=False).size().unstack()
        counts.attrs["boundaries"] = self.boundaries
        return counts

    def chance_of_lead(self, baseline: str) -> float:
        """The one-sided sign test on the conditions that just one of the two gets right.

        Conditions held out together tend to fail together, so the counts are divided by how much
        more the folds' leads vary than independent conditions would make them (Rao and Scott).
        """
        own = self.predictions
        lead = (own["tree"] == own["measured"]).astype(int) - (own[baseline] == own["measured"])
        if lead.max() < 1:
            return 1.0
        folds = (lead - lead.mean()).groupby(own["fold"]).sum()
        effect = max(1, np.nan_to_num(folds.var()) * len(folds) / lead.abs().sum())
        return float(betainc((lead > 0).sum() / effect, (lead < 0).sum() / effect + 1, 0.5))


def validate(
    dataset: Dataset, settings: Settings, whole: Fit, by: str | None, n_permutations: int = 0
) -> Validation:
    """Leave out each group, dose or condition in turn, and run every step on the rest."""
    check_range("n_permutations", n_permutations, Integral, 0, MAX_PERMUTATIONS)
    by, inner = by or usual_unit(dataset), replace(settings, n_jobs=1)
    columns, medians = dataset.columns, whole.medians.iloc[at_most(len(whole.medians))]
    signals, responses = medians[columns.signals].to_numpy(), medians[columns.responses].to_numpy()
    uneven = len(columns.courses) != 1 and baselines.may_be_loading(
        filled(signals, signals), responses
    )
    work = partial(_predict_fold, dataset, baselines.words(dataset.cues), uneven, inner)
    parts = each(work, folds(dataset, by), settings.n_jobs)
    guesses, values = (
        pd.concat(own, keys=range(1, len(parts) + 1), names=["fold"])
        for own in zip(*parts, strict=True)
    )
    # The training folds' majority would be unfair: leaving one out unbalances tied classes.
    guesses["no cue", 0] = guesses["measured", 0].mode()[0]
    rivals = guesses.drop(columns=[("measured", 0), ("tree", 0)]).iloc[:, ::-1]
    best = rivals.eq(guesses["measured", 0], axis=0).sum().idxmax()
    classes = guesses[[("measured", 0), ("tree", 0), best, ("no cue", 0)]]
    classes = classes.set_axis(["measured", *PREDICTORS], axis=1).astype(int)
    scores = _scores(classes, joint_cost(dataset.classes))
    if n_permutations:
        generators = np.random.default_rng(settings.random_state).spawn(n_permutations)
        by_chance = each(partial(_by_chance, dataset, inner, by), generators, settings.n_jobs)
        as_good = np.sum(np.array(by_chance) >= scores.accuracy["tree"])
        scores.loc["tree", "p_value"] = (1 + as_good) / (1 + n_permutations)
    named = pd.DataFrame({c: whole.model.named(own) for c, own in classes.items()}, classes.index)
    numeric, ranges = _numeric_scores(values, whole), whole.model.boundaries().to_dict()
    return Validation(by, best[0].strip(), named.reset_index(), scores, *numeric, ranges)


def usual_unit(dataset: Dataset) -> str:
    """The first with three values: with two groups, one left out leaves too little to learn."""
    columns, cues = dataset.columns, dataset.cues
    units = {"group": columns.groups, "dose": list(filter(None, [columns.dose]))}
    several = (unit for unit, own in units.items() if own and len(cues[own].drop_duplicates()) > 2)
    return next(several, "condition")


def folds(dataset: Dataset, by: str) -> list[np.ndarray]:
    """For each fold, which rows of the dataset are held out."""
    if by not in ("group", "dose", "condition"):
        raise InputError(f"by is {by!r}. Choose from: 'group', 'dose', 'condition'.")
    if by == "dose" and not dataset.columns.dose:
        raise InputError("No dose column was named. Name one, or validate by 'condition'.")
    cues = dataset.cues.loc[pipeline.condition_medians(dataset.values, dataset).index]
    names = dataset.columns.groups if by == "group" else [dataset.columns.dose]
    keys = CONDITION if by == "condition" else [cues[name] for name in names] or np.zeros(len(cues))
    unit = cues[[]].groupby(keys).ngroup()
    if (n_units := unit.max() + 1) < 2:
        raise InputError(f"There is only one {by} to hold out. Validate by 'condition'.")
    n_folds = n_units if n_units <= MAX_LEAVE_ONE_OUT else N_FOLDS
    fold = (unit % n_folds).reindex(dataset.values.index.droplevel("replicate")).to_numpy()
    return [fold == number for number in range(n_folds)]


def fit_without(dataset: Dataset, settings: Settings, held: np.ndarray) -> tuple[Fit, pd.DataFrame]:
    """A fit to the other rows, and the held-out conditions' medians on its scale."""
    fit = pipeline.fit(dataset.having(dataset.values[~held]).thinned(), settings)
    scaling, values = fit.model.scaling, dataset.values
    scaled = scaling.apply(values[held]) if scaling.reference.empty else scaling.apply(values)[held]
    return fit, pipeline.condition_medians(scaled, dataset)


def _predict_fold(
    dataset: Dataset, words: pd.DataFrame, uneven: bool, settings: Settings, held: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Classes by (predictor, variant), and numbers in units by (response, predictor)."""
    fit, test = fit_without(dataset, settings, held)
    model, train, columns = fit.model, fit.medians, dataset.columns
    both, known, leaves = pd.concat([train, test]), model.true_classes(train), model.leaves(test)
    signals, responses = both[columns.signals].to_numpy(), train[columns.responses].to_numpy()
    responses = tamed(responses)
    signals = filled(signals, signals[: len(train)])
    at = dataset.cues.index.get_indexer(both.index)
    cues = dataset.cues.iloc[at]
    if uneven:
        cues = cues.assign(**{baselines.LOADING: signals.mean(axis=1)})
    guesses = {("measured", 0): model.true_classes(test), ("tree", 0): model.tree.label[leaves]}
    numbers = {}
    for name, response in zip(columns.responses, responses.T, strict=True):
        if name in dataset.numeric:
            numbers[name, "measured"] = test[name]
            numbers[name, "tree"] = model.levels[name][leaves]
            numbers[name, "pls"] = baselines.pls(signals, response)
    for cue, features in baselines.uses(cues, words.to_numpy()[at], known):
        line = pd.DataFrame(baselines.additive(features, responses), columns=columns.responses)
        ways = [model.true_classes(line), *baselines.small_trees(features, known)]
        guesses |= {(f"{cue} ", way): own for way, own in enumerate(ways)}
        numbers |= {(name, f"{cue} "): line[name] for name in dataset.numeric}
    in_units = {key: model.in_units(key[0], np.asarray(own)) for key, own in numbers.items()}
    return pd.DataFrame(guesses, test.index), pd.DataFrame(in_units, test.index)


def _scores(classes: pd.DataFrame, cost: np.ndarray) -> pd.DataFrame:
    from statsmodels.stats.proportion import proportion_confint

    measured, predicted = classes[["measured"]].to_numpy(), classes[PREDICTORS].to_numpy()
    right = (predicted == measured).sum(axis=0)
    lower, upper = proportion_confint(right, len(classes), method="wilson")
    columns = {"accuracy": right / len(classes), "lower": lower, "upper": upper}
    table = pd.DataFrame(columns, pd.Index(PREDICTORS, name="method"))
    return table.assign(mean_cost=cost[measured, predicted].mean(axis=0), conditions=len(classes))


def _numeric_scores(
    values: pd.DataFrame, whole: Fit
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, float]]:
    """The numbers, Q² = 1 - PRESS / TSS, and the miss that 90% of new conditions stay within."""
    kept, q2, reach = {}, {}, {}
    for name in whole.model.levels:
        kept[name] = values[name][["measured", "tree", "pls"]]
        own = whole.model.scaling.on_scale(name, values[name])
        measured = own.pop("measured")
        sound = measured.mask(wild(measured.to_numpy()), tamed(measured.to_numpy()))
        misses = own.sub(sound, axis=0).abs()
        explained = 1 - (misses**2).sum() / (((sound - sound.mean()) ** 2).sum() or np.nan)
        cues_only = explained.drop(["tree", "pls"]).max()
        q2[name] = explained["tree"], explained["pls"], cues_only
        rank = min(int(np.ceil(COVERAGE * (len(own) + 1))), len(own))
        reach[name] = float(np.sort(misses["tree"])[rank - 1])
    numbers = pd.concat(kept, names=["response"]).reset_index() if kept else pd.DataFrame()
    table = pd.DataFrame(q2, ["tree", "pls", "cues_only"]).T.rename_axis("response")
    return numbers, table, reach


def _by_chance(dataset: Dataset, settings: Settings, by: str, rng: np.random.Generator) -> float:
    shuffled, right = _shuffled(dataset, rng), []
    for held in folds(shuffled, by):
        fit, test = fit_without(shuffled, settings, held)
        right += list(fit.model.tree.label[fit.model.leaves(test)] == fit.model.true_classes(test))
    return float(np.mean(right))


def _shuffled(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Deal the responses out among the conditions, each with its replicates and their controls."""
    columns, values = dataset.columns, dataset.values
    responses = values.drop(columns=columns.signals).dropna(how="all", subset=columns.responses)
    own, conditions = responses.index.droplevel("replicate").factorize()
    labels = conditions[rng.permutation(len(conditions))[own]].to_frame(False, CONDITION)
    labels["replicate"] = responses.index.get_level_values("replicate")
    signals = values[[*columns.signals, *filter(None, [columns.loading_control])]]
    both = pd.concat([signals, responses.set_axis(pd.MultiIndex.from_frame(labels))])
    return dataset.having(both[values.columns])
