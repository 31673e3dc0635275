"""Held-out accuracy of SignalResponse beside scikit-learn, on the same folds and classes.

    python -m benchmarks.tree_accuracy [--data PATH]

PATH holds melanoma_rppa (Fallahi-Sichani et al. 2015) and melanoma_combinations (Korkut et al.
2015). Without it, only the synthetic checks run. With it, allow a quarter of an hour.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.tables import show
from cascadelib.hautaniemi import quality, synthetic
from cascadelib.trees import validation
from cascadelib.trees.study import SignalResponse

FIVE = ["pMEK(S217/221)", "pERK(T202/Y204)", "p-AKT(S473)", "p-S6(S235/236)", "Total c-Jun"]
SEEDS = range(5)
PAPER_STEPS: dict[str, dict[str, Any]] = {
    "first-lane normalisation": {"normalise": "first_lane"},
    "quality control": {"qc_alpha": 0.05},
    "polynomials and their levels": {"curves": "polynomial"},
    "bootstrap noise": {"noise": "bootstrap"},
    "no limit on tree size": {"max_depth": None, "min_gain": 0},
}
Task = tuple[SignalResponse, pd.DataFrame]


def rivals(study: SignalResponse, forest: bool) -> dict[str, float]:
    """Each sees a fold's training medians. A plain tree breaks ties at random, so five are run."""
    hits: dict[str, list] = {"plain tree": [], **({"forest": []} if forest else {})}
    experiment, signals = study.experiment_, study.model_.design.signals
    for held in validation.folds(experiment, "group"):
        fit, test = validation.fit_without(experiment, replace(study, n_trees=1), held)
        train = fit.steps.estimates.median
        known, truth = fit.model.true_classes(train), fit.model.true_classes(test)
        trees = [DecisionTreeClassifier(max_depth=3, random_state=seed) for seed in SEEDS]
        models = {"plain tree": trees, "forest": [RandomForestClassifier(200, random_state=0)]}
        for name in hits:
            for model in models[name]:
                hits[name] += list(model.fit(train[signals], known).predict(test[signals]) == truth)
    return {name: float(np.mean(own)) for name, own in hits.items()}


def accuracy(task: Task, **changes: Any) -> float:
    study, table = task
    return replace(study, **changes).fit(table).validate("group").accuracy["tree"]


def compare(task: Task) -> dict[str, float]:
    study = task[0].fit(task[1])
    scores = study.validate("group").accuracy
    seeds = [scores["tree"], *(accuracy(task, random_state=seed) for seed in SEEDS[1:])]
    ours = {"tree": scores["tree"], "tree, mean of 5 seeds": np.mean(seeds)}
    return {**ours, **scores.drop("tree"), **rivals(study, forest=True)}


def melanoma(table: pd.DataFrame, response: str, signals: list[str]) -> Task:
    return SignalResponse(response, "dose_uM", "drug", "replicate", signals), table


def proteins(table: pd.DataFrame) -> list[str]:
    return list(table.columns[3:].drop(["mitosis", "apoptosis"]))


def other_tasks(lines: dict[str, pd.DataFrame]) -> Iterator[Task]:
    """Both responses and eight proteins per line, each from six other proteins drawn at random."""
    rng = np.random.default_rng(2005)
    for table in lines.values():
        for response in ["mitosis", "apoptosis", *rng.choice(proteins(table), 8, replace=False)]:
            others = [name for name in proteins(table) if name != response]
            yield melanoma(table, response, list(rng.choice(others, 6, replace=False)))


def by_line(tasks: dict[str, Task], title: str) -> pd.DataFrame:
    table = pd.DataFrame({name: compare(task) for name, task in tasks.items()}).T
    table.loc["mean"] = table.mean()
    return table.rename_axis(title)


def each_step(tasks: list[Task]) -> pd.Series:
    """The defaults, then each of the paper's choices in place of one, then all of them."""
    everything = {key: value for step in PAPER_STEPS.values() for key, value in step.items()}
    variants = {"defaults": {}, **PAPER_STEPS, "all five": everything}
    scores = {
        name: np.mean([accuracy(task, **changes) for task in tasks])
        for name, changes in variants.items()
    }
    plain = [rivals(study.fit(table), forest=False)["plain tree"] for study, table in tasks]
    return pd.Series({**scores, "plain tree, no simulation": np.mean(plain)})


def combinations(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    study = SignalResponse("cellviab", group="treatment", signals=list(table.columns[1:-5]))
    return pd.DataFrame([compare((study, table))], pd.Index(["viability"], name="combinations"))


def pure_noise(n_tables: int = 40) -> pd.DataFrame:
    scores = []
    for seed in range(n_tables):
        table = synthetic.drug_screen(seed, n_drugs=3, n_replicates=2)
        table["mitosis"] = np.random.default_rng([1, seed]).normal(size=len(table))
        study = SignalResponse("mitosis", "dose", "drug", n_trees=5, n_points=100).fit(table)
        scores.append(study.validate("group", n_permutations=19))
    every = pd.concat(scores)
    p_values = every.p_value.dropna()
    shares = {f"p ≤ {level}": (p_values <= level).mean() for level in (0.05, 0.25, 0.5)}
    row = {**every.accuracy.groupby(level=0, sort=False).mean(), **shares}
    return pd.DataFrame([row], pd.Index([f"{n_tables} tables"], name="synthetic noise"))


def false_alarms(n_signals: int = 2000) -> pd.DataFrame:
    """How often quality control removes one of six sound replicates of a flat signal."""
    rng, shares = np.random.default_rng(0), {}
    for n_doses in (4, 7):
        lanes = rng.normal(size=(n_signals, 6, n_doses))
        flagged = [any(quality.outliers(own - own[:, :1])) for own in lanes]
        shares[f"{n_doses} doses"] = np.mean(flagged)
    return pd.DataFrame([shares], pd.Index(["share with a removal"], name="synthetic sound blots"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    if data := parser.parse_args().data:
        lines = {path.stem: pd.read_csv(path) for path in sorted(data.glob("melanoma_rppa/*.csv"))}
        five = {name: melanoma(table, "mitosis", FIVE) for name, table in lines.items()}
        every = {name: melanoma(table, "mitosis", proteins(table)) for name, table in lines.items()}
        show(by_line(five, "five signals"))
        show(by_line(every, "all signals"))
        show(combinations(data / "melanoma_combinations" / "korkut.csv"))
        tasks = {"five signals": list(five.values()), "50 other tasks": list(other_tasks(lines))}
        show(
            pd.DataFrame({name: each_step(own) for name, own in tasks.items()}).rename_axis("step")
        )
    show(pure_noise())
    show(false_alarms())


if __name__ == "__main__":
    main()
