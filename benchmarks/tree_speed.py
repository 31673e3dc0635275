"""Hautaniemi's whole method against scikit-learn, on draws of the stand-in and one core.

    python -m benchmarks.tree_speed [--draws N] [--data PATH]

scikit-learn only simulates and grows its trees. cascadelib also runs every earlier step, prunes
each tree on a set of its own and ranks them all. ``--data`` adds the files in PATH/melanoma_rppa.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_table
from cascadelib import SignalResponse
from cascadelib.hautaniemi import method, synthetic
from cascadelib.hautaniemi.cells import CellSampler
from cascadelib.hautaniemi.lloyd import levels
from cascadelib.hautaniemi.method import N_TREES
from cascadelib.hautaniemi.simulation import Population
from cascadelib.hautaniemi.tree import ordinal_cost

PRIORS = ordinal_cost(3).sum(axis=1)
FIRST_FIT = """
import time
from cascadelib.hautaniemi import method, synthetic
start = time.process_time()
method.analyse(synthetic.migration(), **synthetic.PUBLISHED, n_trees=10)
print(time.process_time() - start)
"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """The least CPU time of two runs."""
    times = []
    for _ in range(2):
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


def paper_scale(seed: int, balanced: bool) -> dict[str, object]:
    table = synthetic.migration(seed, balanced)
    analyse = partial(method.analyse, table, **synthetic.PUBLISHED, n_trees=N_TREES)
    tracemalloc.start()
    analysis = analyse()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ours, population = seconds(analyse), analysis.steps.population
    on_rows = seconds(grow_on_rows, population, 50) * N_TREES / 50
    set_up = seconds(CellSampler, population)
    on_distinct = (
        set_up + (seconds(grow_on_distinct_rows, population, 1000) - set_up) * N_TREES / 1000
    )
    return {
        "draw": f"{seed}, {'balanced' if balanced else 'independent'} noise",
        "distinct trees": len(analysis.ranking),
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
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    data = arguments.data
    with threadpool_limits(1):
        for balanced in (True, False):
            print_table([paper_scale(seed, balanced) for seed in range(arguments.draws)])
        print_table([compile_times()])
        if data:
            print_table([melanoma(path) for path in sorted(data.glob("melanoma_rppa/*.csv"))])


if __name__ == "__main__":
    main()
