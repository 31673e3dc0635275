"""Held-out accuracy of SignalResponse beside scikit-learn, and how often its verdict is wrong.

    python -m benchmarks.tree_accuracy [--data PATH] [--only PART ...]

PATH holds melanoma_rppa (Fallahi-Sichani et al. 2015), melanoma_combinations (Korkut et al. 2015)
and as_saved/barney_*.csv (Barney et al.). Without it, only the synthetic parts run.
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
from cascadelib import SignalResponse, read_measurements
from cascadelib.hautaniemi import synthetic
from cascadelib.trees import validation

FIVE = ["pMEK(S217/221)", "pERK(T202/Y204)", "p-AKT(S473)", "p-S6(S235/236)", "Total c-Jun"]
SEEDS = range(5)
PAPER_STEPS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "first-lane normalisation": {"normalise": "first_lane"},
    "quality control": {"qc_alpha": 0.05},
    "simulated around polynomials": {"curves": "polynomial"},
    "simulated with bootstrap noise": {"noise": "bootstrap"},
}
Task = tuple[str, SignalResponse, pd.DataFrame]


def compare(study: SignalResponse, table: pd.DataFrame, n_forests: int) -> dict[str, float]:
    """Rivals see each fold's training medians and classes. Our tree draws no random numbers."""
    scores, held_out = study.fit(table).validate().accuracy, study.validation_
    assert held_out is not None
    hits: dict[str, list] = {"plain tree": [], "forest": []}
    data, signals = study.dataset_, study.model_.columns.signals
    for held in validation.folds(data, held_out.by):
        fit, test = validation.fit_without(data, study, held)
        known, truth = fit.model.true_classes(fit.medians), fit.model.true_classes(test)
        rivals = {
            "plain tree": [DecisionTreeClassifier(max_depth=3, random_state=s) for s in SEEDS],
            "forest": [RandomForestClassifier(random_state=s) for s in range(n_forests)],
        }
        for name, models in rivals.items():
            for model in models:
                guesses = model.fit(fit.medians[signals], known).predict(test[signals])
                hits[name] += list(guesses == truth)
    return {
        **scores,
        **{name: float(np.mean(own)) for name, own in hits.items() if own},
        "Q² tree": held_out.q2["tree"].iloc[0],
        "Q² PLS": held_out.q2["pls"].iloc[0],
        "rules": len(study.model_.tree.leaves),
        "fewest conditions": study.nodes_["measured"].min(),
    }


def melanoma(data: Path) -> dict[str, pd.DataFrame]:
    return {path.stem: pd.read_csv(path) for path in sorted(data.glob("melanoma_rppa/*.csv"))}


def mitosis(signals: list[str] | None = None) -> SignalResponse:
    return SignalResponse("mitosis", "dose_uM", "drug", "replicate", signals)


def files(data: Path) -> Iterator[Task]:
    """Each file as it was saved."""
    for table in melanoma(data).values():
        yield "mitosis, five signals", mitosis(FIVE), table
        yield "mitosis, all signals", mitosis(), table
        yield "apoptosis, all signals", replace(mitosis(), response="apoptosis"), table
    korkut = pd.read_csv(data / "melanoma_combinations" / "korkut.csv")
    yield "viability, 82 proteins", SignalResponse("cellviab", group="treatment"), korkut
    for path in sorted(data.glob("as_saved/barney_*.csv")):
        yield path.stem, SignalResponse("prolif"), read_measurements(path, response="prolif")


def small(data: Path) -> Iterator[Task]:
    """Random parts of those files, of 14 to 16 conditions."""
    rng = np.random.default_rng(15)
    for name, study, table in files(data):
        unit, size = ("drug", 2) if "drug" in table else (table.columns[0], 16)
        for _ in range(2 if "drug" in table else 10):
            kept = rng.choice(table[unit].unique(), size, replace=False)
            yield name, study, table[table[unit].isin(kept)]


def accuracy(tasks: Iterator[Task], title: str, n_forests: int) -> pd.DataFrame:
    rows = pd.DataFrame(
        [{title: name, **compare(study, table, n_forests)} for name, study, table in tasks]
    )
    how = dict.fromkeys(rows.columns[1:], "mean") | {"fewest conditions": "min"}
    return rows.groupby(title, sort=False).agg(how)


def steps(data: Path) -> pd.DataFrame:
    """One of the paper's choices in place of a default."""
    scores = {
        name: replace(mitosis(FIVE), **changes).screen(melanoma(data)).accuracy[:, "tree"].mean()
        for name, changes in PAPER_STEPS.items()
    }
    return pd.Series(scores, name="mitosis, five signals").rename_axis("setting").to_frame()


def intervals(data: Path) -> pd.DataFrame:
    """How often the 90% interval holds a condition that neither fit nor validation saw."""
    inside = []
    for name, study, table in files(data):
        unit = table["drug" if "drug" in table else table.columns[0]]
        held = unit.isin(unit.unique()[::5])
        cues = study.fit(table[~held]).model_.columns.treatment
        result = table[held].join(study.predict(table[held]))
        typical = result.groupby(cues)[[study.response, "lower", "upper"]].median().dropna()
        inside += [(name, low <= value <= high) for value, low, high in typical.to_numpy()]
    table = pd.DataFrame(inside, columns=["90% intervals", "inside"])
    return (
        pd.concat([table, table.assign(**{"90% intervals": "all"})])
        .groupby("90% intervals", sort=False)
        .inside.agg(["mean", "size"])
    )


def null_table(kind: str, seed: int) -> pd.DataFrame:
    """SYNTHETIC: a screen in which no signal has any bearing on the response."""
    rng = np.random.default_rng([seed, *kind.encode()])
    n_drugs, n_replicates = int(rng.integers(3, 9)), int(rng.integers(1, 4))
    table = synthetic.drug_screen(n_drugs=n_drugs, n_replicates=n_replicates)
    table = table[["drug", "dose", "replicate"]]
    n_columns = rng.choice([3, 6, 12]) + 1
    logs = rng.normal(0, 0.25, (len(table), n_columns))
    condition = table.groupby(["drug", "dose"]).ngroup().to_numpy()
    if "plate" in kind:
        by_drug = rng.random() < 0.5
        plate = condition // 7 if by_drug else rng.integers(4, size=condition.max() + 1)[condition]
        logs += rng.normal(0, 1, (plate.max() + 1, n_columns if "own" in kind else 1))[plate]
        table = table if "unnamed" in kind else table.assign(plate=plate + 1)
    if "loading" in kind:
        logs += rng.normal(0, 1, (len(table), 1))
    names = [f"protein {number}" for number in range(1, n_columns)]
    return table.join(pd.DataFrame(np.exp2(logs), columns=[*names, "mitosis"]))


def verdicts(n_tables: int = 100) -> pd.DataFrame:
    """The share of tables whose signals are said to beat the baselines."""
    kinds = ["pure noise", "plates", "plates, unnamed", "plates, each column its own", "loading"]
    tables = {kind: [null_table(kind, seed) for seed in range(n_tables)] for kind in kinds}
    tables["a planted rule"] = [synthetic.drug_screen(seed) for seed in range(n_tables)]
    shares = {}
    for kind, own in tables.items():
        studies = [SignalResponse("mitosis", "dose", "drug").fit(table) for table in own]
        shares[kind] = np.mean(
            [study.verdict().startswith("The signals beat") for study in studies]
        )
    return pd.Series(shares, name="beats both").rename_axis("synthetic tables").to_frame()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parts = {
        "files": lambda data: accuracy(files(data), "files as saved", n_forests=1),
        "small": lambda data: accuracy(small(data), "14 to 16 conditions", n_forests=1),
        "steps": steps,
        "intervals": intervals,
        "verdicts": lambda _: verdicts(),
    }
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.only:
        if options.data or name == "verdicts":
            show(parts[name](options.data))


if __name__ == "__main__":
    main()
