"""The whole paper-scale fit against scikit-learn, on the synthetic stand-in and one core.

    python -m benchmarks.tree_speed [--data PATH]

scikit-learn only grows its trees. cascadelib also runs every earlier step, prunes each tree on a
set of its own and ranks them all. ``--data`` adds the files in PATH/melanoma_rppa.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_table
from cascadelib.hautaniemi import synthetic
from cascadelib.hautaniemi.cells import CellSampler
from cascadelib.hautaniemi.lloyd import levels
from cascadelib.hautaniemi.simulation import Population
from cascadelib.hautaniemi.tree import ordinal_cost
from cascadelib.trees.study import SignalResponse

N_TREES = synthetic.PAPER["n_trees"]
PRIORS = ordinal_cost(3).sum(axis=1)
SETTINGS = {
    "paper's settings": synthetic.PAPER,
    "paper's settings, min_gain=0": {**synthetic.PAPER, "min_gain": 0},
    "default settings": {**synthetic.COLUMNS, "n_trees": N_TREES, "n_points": 29_001},
}
FIRST_FIT = """
import time
from cascadelib.hautaniemi import synthetic
from cascadelib.trees import study
start = time.process_time()
study.SignalResponse(**synthetic.COLUMNS).fit(synthetic.migration())
print(time.process_time() - start)
"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def grow_on_rows(population: Population, n_trees: int) -> None:
    rng, cuts = (
        np.random.default_rng(0),
        [*(population.signal_cuts or []), *population.response_cuts],
    )
    for _ in range(n_trees):
        *signals, classes = map(levels, population.draw(rng), cuts)
        tree = DecisionTreeClassifier(min_samples_split=5)
        tree.fit(np.array(signals, np.float32).T, classes, PRIORS[classes])


def grow_on_distinct_rows(population: Population, n_trees: int) -> None:
    """scikit-learn at its best: our fast sampler, no empty rows, and its input checks off."""
    sampler, state = CellSampler(population), np.random.RandomState(0)
    rows = np.array(sampler.features.T, np.float32, order="C")
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for _, counts in sampler.sets(n_trees, np.random.default_rng(0)):
            cell, classes = counts.nonzero()
            weights = counts[cell, classes] * PRIORS[classes]
            tree = DecisionTreeClassifier(random_state=state)
            tree.fit(rows[cell], classes, weights, check_input=False)


def paper_scale(name: str, seed: int) -> dict[str, object]:
    study, table = SignalResponse(**SETTINGS[name]), synthetic.migration(seed)
    ours, population = seconds(study.fit, table), study.steps_.population
    on_rows = seconds(grow_on_rows, population, 100) * N_TREES / 100
    set_up = seconds(CellSampler, population)
    on_distinct = (
        set_up + (seconds(grow_on_distinct_rows, population, 2000) - set_up) * N_TREES / 2000
    )
    tracemalloc.start()
    study.fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "10,000 trees": f"{name}, blots of seed {seed}",
        "cascadelib": f"{ours:.2f} s",
        "scikit-learn on rows": f"{on_rows:.0f} s ({on_rows / ours:.0f}×)",
        "on weighted distinct rows": f"{on_distinct:.1f} s ({on_distinct / ours:.1f}×)",
        "peak allocated": f"{peak / 1e6:.0f} MB",
    }


def compile_times() -> dict[str, object]:
    """A small first fit in a new process, with an empty cache and then with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, "-c", FIRST_FIT], {**os.environ, "NUMBA_CACHE_DIR": cache}
        cold, warm = (float(subprocess.check_output(command, env=env)) for _ in range(2))
    return {"first fit, compiling": f"{cold:.1f} s", "first fit, from the cache": f"{warm:.1f} s"}


def melanoma(path: Path) -> dict[str, object]:
    table, study = pd.read_csv(path), SignalResponse("mitosis", "dose_uM", "drug", "replicate")
    fit, validate = seconds(study.fit, table), seconds(study.validate)
    return {"all signals": path.stem, "fit": f"{fit:.2f} s", "validate": f"{validate:.2f} s"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    with threadpool_limits(1):
        print_table([paper_scale(name, seed) for seed in (0, 1) for name in SETTINGS])
        print_table([compile_times()])
        if data:
            print_table([melanoma(path) for path in sorted(data.glob("melanoma_rppa/*.csv"))])


if __name__ == "__main__":
    main()
