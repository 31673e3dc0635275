"""Replaying a finished experiment as if only its single treatments had been measured."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cascadelib.combination.model import CombinationModel
from cascadelib.conditions import CONDITION_COLUMNS, TIDY_COLUMNS, split
from cascadelib.eduati.model import BooleanLinear
from cascadelib.experiment.noise import NoiseModel

__all__ = ["compare", "hide_combinations", "replay"]


def hide_combinations(data: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows, and the replicate means of the hidden conditions of ``data``.

    Training holds every baseline, and whatever has at most one stimulus and one inhibitor.
    Of the rest, the stimulated conditions are hidden.
    """
    sizes = data[["stimuli", "inhibitors"]].map(lambda text: len(split(text)))
    seen = (data["time"] <= 0) | (sizes.max(axis=1) <= 1)
    hidden = data[~seen & (sizes["stimuli"] > 0)]
    return data[seen], hidden.groupby(TIDY_COLUMNS[:-1], as_index=False)["value"].mean()


def compare(
    model: CombinationModel | BooleanLinear, test: pd.DataFrame, noise: NoiseModel
) -> pd.DataFrame:
    """Each ``test`` value beside the fitted ``model``'s prediction, and NE² in SDs of ``noise``."""
    table = test.merge(model.predict(test[CONDITION_COLUMNS].drop_duplicates()))
    return table.assign(squared_ne=noise.normalised_error(table["predicted"], table["value"]) ** 2)


def replay(
    train: pd.DataFrame, test: pd.DataFrame, noise: NoiseModel, n: int = 5, draws: int = 20
) -> pd.DataFrame:
    """Add ``n`` ``test`` conditions to ``train``: the suggested ones, then ``draws`` random sets.

    ``before`` and ``after`` are mean NE², by ``noise``, on those that stay hidden. Taking hard
    conditions away lowers both, so only the ``cut`` between them shows what was learnt.
    ``overall`` is the error after refitting on all test conditions, the revealed ones included.
    """
    model = CombinationModel(noise).fit(train)
    table = compare(model, test, noise)
    conditions = pd.MultiIndex.from_frame(table[CONDITION_COLUMNS])

    def reveal(chosen: Iterable[tuple]) -> tuple[float, ...]:
        shown = conditions.isin(chosen)
        wiser = CombinationModel(noise).fit(pd.concat([train, table.loc[shown, test.columns]]))
        before, after = (
            table["squared_ne"],
            compare(wiser, table[test.columns], noise)["squared_ne"],
        )
        return before[~shown].mean(), after[~shown].mean(), after.mean()

    suggested = pd.MultiIndex.from_frame(model.suggest(test, n)[CONDITION_COLUMNS])
    pool, rng = conditions.unique(), np.random.default_rng(0)
    random = [pool[rng.permutation(len(pool))[:n]] for _ in range(draws)]
    result = pd.DataFrame(map(reveal, [suggested, *random]), columns=["before", "after", "overall"])
    result.insert(0, "choice", ["suggested"] + ["random"] * draws)
    return result.assign(cut=result["before"] - result["after"])
