"""Error, coverage and next experiments: ``python -m benchmarks.prediction_accuracy --data PATH``.

PATH holds ``studies/``, ``melanoma_rppa/`` and ``as_saved/fujita_doses.csv``. Without it, only
bundled and synthetic data is used.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.prediction_trials import Split, Trial, headline, later_hepg2, real_studies
from benchmarks.rivals import RIVALS
from benchmarks.tables import show
from cascadelib import BooleanLinear, CombinationModel, datasets
from cascadelib.combination.replay import compare, hide_combinations
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.conditions import CONDITION_COLUMNS
from cascadelib.experiment.noise import DREAM4_NOISE as NOISE


def revealed(split: Split) -> np.ndarray:
    """Error on what stays hidden, after and before five suggested and five random conditions."""
    model, test, errors = split.fit(), split.test, []
    pool, before = test[CONDITION_COLUMNS].drop_duplicates(), split.misses(model)[0]
    count = min(5, len(pool) // 3)
    draws = (pool.sample(count, random_state=seed) for seed in range(8))
    for chosen in [model.suggest(pool, count), *draws]:
        shown = test.merge(chosen[CONDITION_COLUMNS], "left", indicator=True)["_merge"] == "both"
        after = split.misses(CombinationModel().fit(pd.concat([split.train, test[shown]])))[0]
        errors.append([np.mean(each[~shown] ** 2) for each in (after, before)])
    return np.array([errors[0], np.mean(errors[1:], axis=0)])


def suggestions(trial: Trial) -> dict[str, float]:
    each_line = {split.test["cell_line"].iloc[0]: split for split in trial.splits[::-1]}
    suggested, random = np.sum([revealed(split) for split in each_line.values()], axis=0)
    return {
        "Suggested ÷ random": suggested[0] / random[0],
        "After ÷ before, suggested": suggested[0] / suggested[1],
        "After ÷ before, random": random[0] / random[1],
    }


def in_noise_sds(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    def error(model: BooleanLinear | CombinationModel, data: pd.DataFrame) -> float:
        return compare(model.fit(data), test, NOISE)["squared_ne"].mean()

    measured = test.pivot_table("value", CONDITION_COLUMNS, "readout")
    result = {"The paper's method": error(BooleanLinear(noise=NOISE), train)}
    for name, rival in RIVALS.items():
        predicted = rival(train, measured.index.to_frame(index=False))
        result[name] = np.nanmean(NOISE.normalised_error(predicted, measured.to_numpy()) ** 2)
    alone = (train["inhibitors"] == "") & (train["time"] > 0)
    wells = (alone & (train["stimuli"] == name) for name in set(train["stimuli"][alone]) - {""})
    cut = (train.assign(value=train["value"] / np.where(well, 5, 1)) for well in wells)
    result["CombinationModel"] = error(CombinationModel(NOISE), train)
    result["… with the worst ligand well cut"] = max(error(CombinationModel(NOISE), x) for x in cut)
    return result


def dream4() -> Iterator[tuple[str, dict[str, float]]]:
    challenge, paper = datasets.dream4(), BooleanLinear(noise=NOISE, mediate_targets=False)
    for name, model in [
        ("The paper's method", paper),
        ("CombinationModel", CombinationModel(NOISE)),
    ]:
        score = challenge.score(model.fit(challenge.train).predict(challenge.conditions))
        yield (
            name,
            {
                "Prediction Score": score.prediction_score,
                "Mean NE": score.mean_ne,
                "Median NE": score.errors["ne"].median(),
            },
        )


def titled(title: str, rows: dict[str, dict[str, float]], digits: int = 2) -> None:
    print(f"### {title}\n")
    show(pd.DataFrame(rows).T.rename_axis(""), digits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="PATH")
    path, lines = parser.parse_args().data, {"Later HepG2": later_hepg2()}
    lines["Synthetic"] = simulate_cascade(n_readouts=40, together=2, random_state=200).data
    if path:
        studies = real_studies(path)
        doses = {x.table["cell_line"].iloc[0]: x.score() for x in studies.pop("titrations")}
        scores = {name: headline(x) | suggestions(x[0]) for name, x in studies.items()}
        titled("As a share of regression's", scores)
        titled("Inner doses, as a share of straight lines'", doses)
        lines |= dict(list(studies["liver"][0].table.groupby("cell_line")))
    titled("Mean NE²", {name: in_noise_sds(*hide_combinations(x)) for name, x in lines.items()})
    titled("DREAM4 test set", dict(dream4()))


if __name__ == "__main__":
    main()
