"""Error, coverage and next experiments: ``python -m benchmarks.prediction_accuracy --data PATH``.

PATH is the liver panel's MIDAS file, or a folder with ``liver_panel/two_cell_lines.csv``. Without
it, only bundled and synthetic data is used. Every method learns from the baselines and the single
treatments, and predicts the combinations.
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.rivals import RIVALS, Rival
from benchmarks.tables import show
from cascadelib import BooleanLinear, CombinationModel, datasets, read_midas
from cascadelib.combination.replay import compare, hide_combinations, replay
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.conditions import CONDITION_COLUMNS, split
from cascadelib.eduati.scoring import Challenge
from cascadelib.experiment.noise import DREAM4_NOISE as NOISE

Split = tuple[pd.DataFrame, pd.DataFrame]
Method = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]
PAPER, OURS = "The paper's method", "CombinationModel"


def load(path: Path | None) -> dict[str, list[Split]]:
    tables: dict[str, list[pd.DataFrame]] = {}
    if path:
        panel = read_midas(path / "liver_panel" / "two_cell_lines.csv" if path.is_dir() else path)
        tables = {f"Panel, {line}": [rows] for line, rows in panel.groupby("cell_line")}
    later = datasets.hepg2_followup()
    tables["Later HepG2"] = [later[~later["readout"].isin(datasets.dream4().train["readout"])]]
    seeds = range(200, 210)  # none of these was used to choose the model
    tables["Synthetic"] = [simulate_cascade(together=2, random_state=seed).data for seed in seeds]
    return {name: list(map(hide_combinations, group)) for name, group in tables.items()}


def run_model(
    model: BooleanLinear | CombinationModel, train: pd.DataFrame, test: pd.DataFrame
) -> pd.DataFrame:
    return compare(model.fit(train), test, NOISE)


def run_rival(rival: Rival, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    measured = test.pivot_table("value", CONDITION_COLUMNS, "readout")
    predicted = rival(train, measured.index.to_frame(index=False))
    errors = NOISE.normalised_error(predicted, measured.to_numpy())
    return pd.DataFrame({"squared_ne": errors.ravel() ** 2})


METHODS: dict[str, Method] = {
    PAPER: partial(run_model, BooleanLinear(noise=NOISE)),
    **{name: partial(run_rival, rival) for name, rival in RIVALS.items()},
    OURS: partial(run_model, CombinationModel(NOISE)),
    f"{OURS}, noise estimated": partial(run_model, CombinationModel()),
}
CONTESTANTS: dict[str, BooleanLinear | CombinationModel] = {
    PAPER: BooleanLinear(noise=NOISE, mediate_targets=False),
    OURS: CombinationModel(NOISE),
}


def accuracy(splits: list[Split]) -> pd.Series:
    tables = {name: pd.concat(method(*pair) for pair in splits) for name, method in METHODS.items()}
    result = {name: table["squared_ne"].mean() for name, table in tables.items()}
    result[f"{OURS} ÷ the paper's"] = result[OURS] / result[PAPER]
    for name, table in tables.items():
        if "lower" in table:
            inside = table["value"].between(table["lower"], table["upper"])
            result[f"Coverage of {name}"] = inside.mean()
    return pd.Series(result)


def next_experiments(splits: list[Split]) -> pd.Series:
    runs = pd.concat(replay(*pair, NOISE, draws=max(10, 50 // len(splits))) for pair in splits)
    means = runs.groupby("choice", sort=False).mean().stack()
    return means.set_axis([f"Five {choice}: {what}" for choice, what in means.index])


def speed(pair: Split) -> pd.Series:
    seconds = {
        name: min(timeit.repeat(partial(METHODS[name], *pair), number=1, repeat=3))
        for name in [PAPER, "Gaussian process on logs", OURS]
    }
    return pd.Series(seconds) / seconds[OURS]


def rehearsal() -> Challenge:
    """DREAM4's task, set on the eight readouts of the same two experiments that it did not use."""
    real, keys = datasets.dream4(), [*CONDITION_COLUMNS, "readout"]
    first, later = datasets.hepg2(), datasets.hepg2_followup()
    later = later[~later["readout"].isin(real.train["readout"])]
    first = first[first["readout"].isin(later["readout"])]
    given = real.train[CONDITION_COLUMNS].drop_duplicates()
    paired = later["inhibitors"].map(split).map(len) > 1
    train = pd.concat([first, later[paired]]).merge(given)
    levels = {"train": first, "test": later}
    means = pd.DataFrame(
        {name: rows.groupby(keys)["value"].mean() for name, rows in levels.items()}
    )
    shared = real.common[CONDITION_COLUMNS]
    # The challenge lists each baseline once for every stimulus.
    shared = shared.drop_duplicates().assign(
        stimuli=shared["stimuli"].where(shared["time"] > 0, "")
    )
    test = means["test"].rename("value").reset_index().merge(real.conditions)
    return Challenge(train, test, NOISE, means.reset_index().merge(shared), {})


def across_experiments() -> pd.DataFrame:
    """With no null densities to score by, a geometric mean weighs the readouts alike."""
    challenge, rows = rehearsal(), {}
    for name, model in CONTESTANTS.items():
        table = challenge.test.merge(model.fit(challenge.train).predict(challenge.conditions))
        predicted = challenge.calibrate(table["readout"], table["predicted"])
        errors = pd.Series(NOISE.normalised_error(predicted, table["value"]))
        typical = np.exp(np.log((errors**2).groupby(table["readout"]).mean()).mean())
        rows[name] = errors.mean(), typical
    return pd.DataFrame(rows, ["Mean NE", "Geometric mean of the readouts' NE²"]).T


def dream4() -> pd.DataFrame:
    challenge = datasets.dream4()
    scores = (
        challenge.score(model.fit(challenge.train).predict(challenge.conditions))
        for model in CONTESTANTS.values()
    )
    rows = [
        (score.prediction_score, score.mean_ne, score.errors["ne"].median()) for score in scores
    ]
    return pd.DataFrame(rows, list(CONTESTANTS), ["Prediction Score", "Mean NE", "Median NE"])


def titled(title: str, table: pd.DataFrame) -> None:
    print(f"### {title}\n")
    show(table.rename_axis(""), digits=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="PATH")
    groups = load(parser.parse_args().data)
    for title, measure in [("Mean squared NE", accuracy), ("Next experiments", next_experiments)]:
        titled(title, pd.DataFrame({name: measure(splits) for name, splits in groups.items()}))
    times = {name: speed(splits[0]) for name, splits in groups.items()}
    titled(f"Time to fit and predict, relative to {OURS}", pd.DataFrame(times))
    titled("DREAM4's task on other readouts", across_experiments())
    titled("DREAM4 test set", dream4())


if __name__ == "__main__":
    main()
