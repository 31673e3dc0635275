"""Which conditions a report predicts."""

from itertools import combinations, islice, product

import pandas as pd

from cascadelib.conditions import CONDITION_COLUMNS, join, without_dose
from cascadelib.experiment.measurements import Experiment

MAX_DEFAULT_VALUES = 100_000
MAX_RANKING_WORK = 5_000_000  # candidates² × readouts
# Numbers of stimuli and of inhibitors, simplest first, so that a large screen keeps those.
SIZES = [(1, 1), (2, 0), (0, 2), (1, 2), (2, 1), (2, 2)]


def unmeasured_pairs(experiment: Experiment) -> pd.DataFrame:
    """Each new mix of up to two stimuli and two inhibitors at each time, up to a limit."""
    mixes = (
        condition
        for stimuli, inhibitors in SIZES
        for condition in product(
            combinations(experiment.stimuli, stimuli),
            combinations(experiment.inhibitors, inhibitors),
        )
        if condition not in experiment.row and all(map(_one_dose_each, condition))
    )
    times = experiment.times[~experiment.is_start]
    kept = islice(mixes, max(MAX_DEFAULT_VALUES // (len(times) * len(experiment.readouts)), 1))
    rows = [(join(stimuli), join(inhibitors), t) for stimuli, inhibitors in kept for t in times]
    return pd.DataFrame(rows, columns=CONDITION_COLUMNS)


def candidates(pairs: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    """The pairs to rank as next experiments. Ranking is quadratic, so many are sampled from."""
    most = max(int((MAX_RANKING_WORK / len(experiment.readouts)) ** 0.5), 10)
    return pairs.sample(most, random_state=0).sort_index() if len(pairs) > most else pairs


def for_line(asked: pd.DataFrame, line: str, experiment: Experiment) -> pd.DataFrame:
    """The rows that name this cell line or none, at every measured time unless they give one."""
    if "cell_line" in asked:
        asked = asked[asked["cell_line"].fillna(line).isin([line, ""])]
    if "time" not in asked:
        times = pd.DataFrame({"time": experiment.times[~experiment.is_start]})
        asked = asked.merge(times, how="cross")
    return asked[CONDITION_COLUMNS].drop_duplicates(ignore_index=True)


def _one_dose_each(treatments: tuple[str, ...]) -> bool:
    return len(set(map(without_dose, treatments))) == len(treatments)
