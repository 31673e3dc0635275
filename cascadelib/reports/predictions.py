"""Which conditions a report predicts, which curves it draws, and what it says of them."""

from collections.abc import Iterator
from itertools import combinations, islice, product

import pandas as pd

from cascadelib.combination.model import METHODS, TITRATION, CombinationModel
from cascadelib.conditions import CONDITION_COLUMNS, join, split, without_dose
from cascadelib.errors import InputError
from cascadelib.experiment import validation
from cascadelib.experiment.measurements import Experiment
from cascadelib.files.text import listed
from cascadelib.reports.cell_lines import CellLines
from cascadelib.reports.showing import counted

MAX_DEFAULT_VALUES = 100_000
MAX_RANKING_WORK = 2_000_000  # candidates² × readouts
# Numbers of stimuli and of inhibitors, simplest first, so that a large screen keeps those.
SIZES = [(1, 1), (2, 0), (0, 2), (1, 2), (2, 1), (2, 2)]


def unmeasured_pairs(experiment: Experiment, most: int = MAX_DEFAULT_VALUES) -> pd.DataFrame:
    """An ``experiment``'s new mixes of up to two stimuli and two inhibitors: ``most`` values."""
    mixes = (
        (first, second)
        for stimuli, inhibitors in SIZES
        for first, second in product(
            _sets(experiment.stimuli, stimuli), _sets(experiment.inhibitors, inhibitors)
        )
        if (first, second) not in experiment.row
    )
    times = experiment.times[~experiment.is_start]
    kept = islice(mixes, max(most // (len(times) * len(experiment.readouts)), 1))
    rows = [(join(stimuli), join(inhibitors), t) for stimuli, inhibitors in kept for t in times]
    return pd.DataFrame(rows, columns=CONDITION_COLUMNS)


def wanted(experiments: CellLines, asked: pd.DataFrame | None) -> CellLines:
    """The conditions to predict for each of the ``experiments``: its unmeasured pairs, or else
    the rows of ``asked`` that name its cell line or none, at every time unless they give one."""
    if asked is None:
        return experiments.map(unmeasured_pairs, MAX_DEFAULT_VALUES // len(experiments))
    own = {line: _for_line(asked, line, experiment) for line, experiment in experiments.items()}
    return CellLines(own, experiments.jobs)


def next_experiments(model: CombinationModel, seed: int = 0) -> pd.DataFrame:
    """What ``model`` suggests among its unmeasured pairs. Of many, ``seed`` draws a sample."""
    pairs = unmeasured_pairs(model.experiment_)
    most = max(int((MAX_RANKING_WORK / len(model.experiment_.readouts)) ** 0.5), 10)
    if not (isinstance(seed, int) and 0 <= seed < 2**32):
        raise InputError(f"seed is {seed!r}. Give a whole number from 0 to {2**32 - 1:,}.")
    return model.suggest(pairs.sample(min(most, len(pairs)), random_state=seed).sort_index())


def verdict(scores: CellLines) -> str:
    """One sentence on each line's ``scores`` on hidden mixtures, which agrees with their table."""
    checked = CellLines({line: table for line, table in scores.items() if len(table)})
    if len(scores) == 1 or not checked:
        return validation.verdict(next(iter(scores.values())))
    own = checked.table().query("method == 'CombinationModel'")
    share = own["share"].round(2)
    counts = {"better than": share < 0.95, "as well as": share.between(0.95, 1.05)}
    counts["worse than"] = share > 1.05
    found = [(how, is_so.sum()) for how, is_so in counts.items() if is_so.any()]
    (how, count), *others = found
    rest = "".join(f", {how} it in {count}" for how, count in others)
    return (
        f"On hidden mixtures, the model did {how} linear regression in {count} of "
        f"{counted(len(own), 'cell line')}{rest}, with {share.min():.2f} to {share.max():.2f} "
        f"times its squared error. "
        f"The 90% intervals held {own['coverage'].mean():.0%} of the values."
    )


def clearest_curves(model: CombinationModel, most: int = 9) -> list[pd.DataFrame]:
    """The ``most`` dose curves of a ``model`` that move furthest, each treatment in its turn."""
    curves = model.dose_curves()
    if curves.empty:
        return []
    by_curve = curves.assign(width=curves["upper"] - curves["lower"]).groupby(TITRATION)
    size = (by_curve["predicted"].max() - by_curve["predicted"].min()) / by_curve["width"].mean()
    ranked = size.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    ranked["company"] = (ranked["stimuli"] + "+" + ranked["inhibitors"]).map(split).map(len)
    ranked = ranked.sort_values("company", kind="stable").drop_duplicates(["treatment", "readout"])
    turn = ranked.groupby("treatment").cumcount().sort_values(kind="stable").index[:most]
    return [by_curve.get_group(tuple(key)) for key in ranked.loc[turn, TITRATION].to_numpy()]


def curve_title(curve: pd.DataFrame) -> str:
    """When, and in what company, one of the `clearest_curves` was measured."""
    first = curve.iloc[0]
    company = listed(filter(None, [first["stimuli"], first["inhibitors"]]))
    return f"time {first['time']:g}" + f", with {company}" * (company != "none")


def dose_matrices(synergy: pd.DataFrame, most: int = 4) -> list[pd.DataFrame]:
    """The ``most`` dose matrices in a table of ``synergy`` with the most calls, to draw."""
    is_pair = synergy["inhibitors"].str.count(r"\+") == 1
    pair = synergy["inhibitors"].where(is_pair, synergy["stimuli"])
    company = synergy["stimuli"].where(is_pair, synergy["inhibitors"])
    names = pair.map({text: join(map(without_dose, split(text))) for text in pair.unique()})
    dosed = synergy[(pair.str.count("@") == 2) & (pair.str.count(r"\+") == 1)]
    matrices = dosed.groupby([names, company, "time", "readout", "reference"])
    calls = matrices["q"].agg(lambda q: (q < 0.05).sum())[matrices.size() >= 6]
    return [matrices.get_group(key) for key in calls.nlargest(most).index]


def dose_findings(half_doses: pd.DataFrame, synergy: pd.DataFrame) -> list[str]:
    """What the tables of ``half_doses`` and ``synergy`` come to, if they hold anything."""
    calls, said = synergy.loc[synergy["reference"] == "Bliss", "call"], []
    if len(half_doses):
        told, curves = half_doses["half_dose"].count(), counted(len(half_doses), "dose curve")
        said.append(f"The half-maximal dose can be told for {told:,} of {curves}.")
    if len(calls):
        said.append(
            f"Against Bliss, {(calls == 'synergy').sum():,} of {len(calls):,} values in mixtures "
            f"show synergy, and {(calls == 'antagonism').sum():,} antagonism."
        )
    return [" ".join(said)] if said else []


def methods(scores: CellLines) -> Iterator[str]:
    """The sentences of a methods paragraph on predictions, with each line's held-out ``scores``."""
    yield METHODS
    if any(map(len, scores.values())):
        yield (
            f"Predictions were checked by {validation.FOLDS}-fold cross-validation over whole "
            "mixtures, against linear regression on the treatments."
        )


def _sets(treatments: list[str], size: int) -> list[tuple[str, ...]]:
    """Two doses of one treatment are no pair."""
    return [x for x in combinations(treatments, size) if len({*map(without_dose, x)}) == size]


def _for_line(asked: pd.DataFrame, line: str, experiment: Experiment) -> pd.DataFrame:
    if "cell_line" in asked:
        asked = asked[asked["cell_line"].fillna(line).isin([line, ""])]
    if "time" not in asked:
        times = pd.DataFrame({"time": experiment.times[~experiment.is_start]})
        asked = asked.merge(times, how="cross")
    return asked[CONDITION_COLUMNS].drop_duplicates(ignore_index=True)
