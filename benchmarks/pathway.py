"""PathwayModel on synthetic and real data: ``python -m benchmarks.pathway [--data PATH]``."""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.pathway_simulation import random_pathway
from benchmarks.prediction_trials import pairs
from benchmarks.tables import show
from cascadelib import CombinationModel, PathwayModel, read_perturbations, read_sif
from cascadelib.conditions import CONDITION_COLUMNS


def coverage(seed: int) -> pd.DataFrame:
    """Whether each finite interval of an edge or path holds the truth."""
    rng = np.random.default_rng(seed)
    truth = random_pathway(rng)
    model = PathwayModel(truth.prior).fit(truth.plate(rng))
    edges = model.edges_.assign(kind="edge", true=list(truth.strengths.values()))
    products = [truth.path(*ends) for ends in model.paths_[["source", "target"]].to_numpy()]
    both = pd.concat([edges, model.paths_.assign(kind="path", true=products)], ignore_index=True)
    both = both[np.isfinite(both["upper"] - both["lower"])]
    return both.assign(inside=both["true"].between(both["lower"], both["upper"]))


def deleted_edge_is_first(seed: int, drugged: int) -> tuple[bool, bool]:
    """Whether it is the first proposal, and whether it is that or is named as alike to it."""
    rng = np.random.default_rng(seed)
    truth = random_pathway(rng, drugged=drugged)
    uses = Counter(node for edge in truth.strengths for node in edge)
    spare = [(a, b) for a, b in truth.visible if min(uses[a], uses[b]) > 1]  # both stay named
    source, target = spare[rng.integers(len(spare))]
    prior = truth.prior.query("source != @source or target != @target")
    best = PathwayModel(prior).fit(truth.plate(rng)).missing_edges(1)
    first = best[["source", "target"]].to_numpy().tolist() == [[source, target]]
    alike = [name.split()[::2] for names in best["alike"] for name in names.split(", ")]
    return first, first or [source, target] in alike


def rewiring(seed: int, factor: float) -> tuple[bool, int]:
    """Whether an edge changed by ``factor`` in one line of three is found, and the false finds."""
    rng = np.random.default_rng(seed)
    truth = random_pathway(rng)
    edge = truth.visible[rng.integers(len(truth.visible))]
    lines = {"A": truth, "B": truth, "C": truth.changed(edge, factor)}
    data = pd.concat([each.plate(rng, line=name) for name, each in lines.items()])
    found = PathwayModel(truth.prior).fit(data).rewired_[["cell_line", "source", "target"]]
    hit = factor != 1 and ["C", *edge] in found.to_numpy().tolist()
    return hit, len(found) - hit


def synthetic(seeds: range) -> pd.Series:
    inside = pd.concat(map(coverage, seeds)).groupby("kind")["inside"].mean()
    planted, same = (np.array([rewiring(seed, factor) for seed in seeds]) for factor in (0.3, 1))
    few, every = (np.mean([deleted_edge_is_first(s, n) for s in seeds], axis=0) for n in (4, 12))
    return pd.Series(
        {
            "edges inside their 90% intervals": inside["edge"],
            "paths inside their 90% intervals": inside["path"],
            "a deleted edge ranks first, with a drug for each node": every[0],
            "the same, with four drugs": few[0],
            "with four, it is first or named as alike": few[1],
            "a planted rewiring is found": planted[:, 0].mean(),
            "another is reported with it": planted[:, 1].astype(bool).mean(),
            "one is reported in equal lines": same[:, 1].astype(bool).mean(),
        }
    )


def hidden_grid(line: pd.DataFrame, prior: pd.DataFrame) -> pd.Series:
    """Mean squared errors when each third of the stimulus × inhibitor grid is hidden in turn."""
    parts = []
    for hidden in pairs(line):
        train, test = line[~hidden], line[hidden]
        asked = test[CONDITION_COLUMNS].drop_duplicates()
        ours = test.merge(PathwayModel(prior).fit(train).predict(asked))
        guesses = {
            "PathwayModel": ours["predicted"],
            "CombinationModel": test.merge(CombinationModel().fit(train).predict(asked))[
                "predicted"
            ],
            "readout's mean": ours["readout"].map(train.groupby("readout")["value"].mean()),
        }
        errors = pd.DataFrame(guesses).sub(ours["value"], axis=0) ** 2
        parts.append(errors.assign(coverage=ours["value"].between(ours["lower"], ours["upper"])))
    return pd.concat(parts).mean()


def klinger(folder: Path) -> None:
    from benchmarks.waiting import kernel_start

    data = read_perturbations(folder / "klinger_ht29.tsv")
    prior, seconds = read_sif(folder / "klinger_prior.sif"), []
    for _ in range(3):
        start = time.perf_counter()
        model = PathwayModel(prior).fit(data)
        missing = model.missing_edges()
        seconds.append(time.perf_counter() - start)
    for table in model.edges_, model.paths_, missing:
        show(table.set_index(["source", "target"]).select_dtypes(float), 2)
    kernel = min(kernel_start() for _ in range(3))
    print(f"Fit, intervals and missing edges: {min(seconds):.2f} s. A kernel with pyplot and")
    print(f"scikit-learn: {kernel:.2f} s. Ratio: {min(seconds) / kernel:.2f}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="PATH", help="the folder of outside data")
    parser.add_argument("--networks", type=int, default=100, help="how many to simulate")
    options = parser.parse_args()
    show(synthetic(range(options.networks)).rename_axis("Synthetic networks").to_frame("share"), 2)
    if options.data:
        klinger(options.data / "as_saved")
        study = pd.read_csv(options.data / "studies/colorectal.csv", keep_default_na=False)
        prior = read_sif(options.data / "as_saved/colorectal_prior.sif")
        errors = study.groupby("cell_line").apply(hidden_grid, prior)
        errors.loc["mean"] = errors.mean()
        show(errors, 2)


if __name__ == "__main__":
    main()
