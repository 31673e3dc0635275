"""Error, coverage and next experiments: ``python -m benchmarks.prediction_accuracy --data PATH``.

PATH holds ``studies/``, ``melanoma_rppa/`` and ``as_saved/fujita_doses.csv``. Without it, only
bundled and synthetic data is used.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.rivals import RIVALS, between_neighbours, regression
from benchmarks.tables import show
from cascadelib import BooleanLinear, CombinationModel, datasets
from cascadelib.combination.replay import compare, hide_combinations
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.conditions import CONDITION_COLUMNS, dose_of
from cascadelib.experiment.noise import DREAM4_NOISE as NOISE

Split = tuple[pd.DataFrame, pd.DataFrame]
KEYS = [*CONDITION_COLUMNS, "readout"]
STUDIES = [
    "breast",
    "colorectal",
    "macrophage",
    "melanoma",
    "pancreas",
    "prostate",
    "erbb",
    "liver",
]
LINEAR, GRIDS = {"breast", "erbb", "liver"}, {"breast", "colorectal"}


def splits(line: pd.DataFrame, grid: bool) -> Iterator[Split]:
    """Hide every mixture or, in turn, each third of the pairs of a stimulus and an inhibitor."""
    mixed = (line["stimuli"] + line["inhibitors"]).str.contains("+", regex=False)
    masks = [mixed & (line["time"] > 0)]
    if grid:
        line = line[~mixed]
        paired = (line["stimuli"] != "") & (line["inhibitors"] != "")
        place = sum(pd.factorize(line[key].where(paired), sort=True)[0] for key in KEYS[:2])
        masks = [paired & (place % 3 == third) for third in range(3)]
    for hidden in masks:
        test = line[hidden & (line["time"] > 0)].groupby(["cell_line", *KEYS], as_index=False)
        yield line[~hidden], test["value"].mean()


def scaled(values: pd.Series, readouts: pd.Series, train: pd.DataFrame, linear: bool) -> pd.Series:
    """log2 for linear data, kept finite by a twentieth of the readout's median."""
    offset = 0.05 * train.groupby("readout")["value"].median().abs()
    return np.log2(values.clip(lower=0) + readouts.map(offset)) if linear else values


def scored(
    model: CombinationModel, train: pd.DataFrame, test: pd.DataFrame, linear: bool
) -> pd.DataFrame:
    table = test.merge(model.predict(test[CONDITION_COLUMNS].drop_duplicates()), how="left")
    found, truth = (
        scaled(table[x], table["readout"], train, linear) for x in ("predicted", "value")
    )
    inside = table["value"].between(table["lower"], table["upper"])
    return table.assign(truth=truth, error=(found - truth) ** 2, inside=inside)


def revealed(
    model: CombinationModel, train: pd.DataFrame, test: pd.DataFrame, linear: bool
) -> np.ndarray:
    """Error on what stays hidden, after and before five suggested and five random conditions."""
    pool, before = test[CONDITION_COLUMNS].drop_duplicates(), scored(model, train, test, linear)
    count, errors = min(5, len(pool) // 3), []
    for chosen in [
        model.suggest(pool, count),
        *(pool.sample(count, random_state=k) for k in range(8)),
    ]:
        shown = test.merge(chosen[CONDITION_COLUMNS], "left", indicator=True)["_merge"] == "both"
        after = scored(CombinationModel().fit(pd.concat([train, test[shown]])), train, test, linear)
        errors.append([table["error"][~shown].mean() for table in (after, before)])
    return np.array([errors[0], np.mean(errors[1:], axis=0)])


def study(table: pd.DataFrame, name: str) -> dict[str, float]:
    parts, runs, linear = [], [], name in LINEAR
    for _, line in table.groupby("cell_line"):
        for number, (train, test) in enumerate(splits(line, name in GRIDS)):
            model = CombinationModel().fit(train)
            part = scored(model, train, test, linear)
            helped = CombinationModel().fit(model.experiment_, related=table)
            part["related"] = scored(helped, train, test, linear)["error"]
            logs = train.assign(value=scaled(train["value"], train["readout"], train, linear))
            for penalty in (0.001, 0.5):
                part[f"ridge {penalty}"] = (regression(logs, test, penalty) - part["truth"]) ** 2
            parts.append(part)
            if not number:
                runs.append(revealed(model, train, test, linear))
    means = pd.concat(parts).dropna().mean(numeric_only=True)
    best, (suggested, random) = means.filter(like="ridge").min(), np.sum(runs, axis=0)
    return {
        "Error": means["error"] / best,
        "With related lines": means["related"] / best,
        "Coverage": means["inside"],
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


def inner_doses(table: pd.DataFrame) -> dict[str, float]:
    """Each inner dose is hidden in turn, for every drug at once."""
    dose, parts = (table["stimuli"] + table["inhibitors"]).map(dose_of), []
    for hidden in np.unique(dose)[1:-1]:
        train, test = table[dose != hidden], table[(dose == hidden) & (table["time"] > 0)]
        test = test.groupby(KEYS, as_index=False)["value"].mean()
        part = scored(CombinationModel().fit(train), train, test, linear=True)
        line = scaled(between_neighbours(train, test), test["readout"], train, linear=True)
        parts.append(part.assign(line=(line - part["truth"]) ** 2))
    means = pd.concat(parts).dropna().mean(numeric_only=True)
    return {"CombinationModel": means["error"], "Lines": means["line"], "Coverage": means["inside"]}


def titrations(path: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    table = pd.read_csv(path / "as_saved" / "fujita_doses.csv")
    yield "Fujita", table.assign(stimuli=table["dose"].map("EGF@{:g}".format), inhibitors="")
    for file in sorted((path / "melanoma_rppa").glob("*.csv")):
        table = pd.read_csv(file).melt(["drug", "dose_uM", "replicate"], var_name="readout")
        names = table["drug"] + table["dose_uM"].map("@{:g}".format)
        yield file.stem, table.assign(stimuli="", inhibitors=names, time=24).dropna()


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
    path, later = parser.parse_args().data, datasets.hepg2_followup()
    lines = {"Later HepG2": later[~later["readout"].isin(datasets.dream4().train["readout"])]}
    lines["Synthetic"] = simulate_cascade(n_readouts=40, together=2, random_state=200).data
    if path:
        tables = {
            n: pd.read_csv(path / "studies" / f"{n}.csv", keep_default_na=False) for n in STUDIES
        }
        titled("As a share of regression's", {n: study(table, n) for n, table in tables.items()})
        titled("Inner doses", {name: inner_doses(table) for name, table in titrations(path)}, 4)
        lines |= dict(list(tables["liver"].groupby("cell_line")))
    titled("Mean NE²", {name: in_noise_sds(*hide_combinations(x)) for name, x in lines.items()})
    titled("DREAM4 test set", dict(dream4()))


if __name__ == "__main__":
    main()
