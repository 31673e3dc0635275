"""The compendium and the reports against their yardsticks: ``python -m benchmarks.waiting``.

All data but DREAM4's is synthetic. Name cases to run only those, as in ``... waiting lines rows``.
"""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from jupyter_client.manager import start_new_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from benchmarks.scaling import TREE, process
from cascadelib import resources
from cascadelib.hautaniemi.synthetic import drug_screen
from cascadelib.trees.validation import N_FOLDS

REPEATS = 3
KERNEL, DREAM4 = "a kernel with pyplot and scikit-learn", "the DREAM4 report"


def kernel_start() -> float:
    start = time.perf_counter()
    manager, client = start_new_kernel(extra_arguments=["--log-level=ERROR"])
    client.execute_interactive("import matplotlib.pyplot, sklearn.tree")
    elapsed = time.perf_counter() - start
    client.stop_channels()
    manager.shutdown_kernel(now=True)
    return elapsed


def command(*arguments: object) -> float:
    with tempfile.TemporaryDirectory() as out:
        return process(["-m", "cascadelib", *arguments, "--out", out])[0]


def report(kind: str, table: pd.DataFrame, *options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "data.csv"), index=False, float_format="%.5g")
        return command(kind, Path(folder, "data.csv"), *options)


def screen(
    lines: int, stimuli: int, inhibitors: int, times: list[int], replicates: int, readouts: int
) -> pd.DataFrame:
    """Each stimulus raises a tenth of the readouts, and each inhibitor blocks a fifth."""
    rng = np.random.default_rng(0)
    sizes = range(lines), range(stimuli + 1), range(inhibitors + 1), times, range(replicates)
    line, stimulus, inhibitor, minutes, _ = np.array(list(product(*sizes))).T
    gain = rng.uniform(1, 3, (stimuli + 1, readouts)) * (rng.random((stimuli + 1, readouts)) < 0.1)
    left = np.where(rng.random((inhibitors + 1, readouts)) < 0.2, 0.1, 1)
    gain[0], left[0] = 0, 1
    response = gain[stimulus] * left[inhibitor] * rng.uniform(0.3, 1, (lines, readouts))[line]
    logs = rng.uniform(5, 8, readouts) + response * (minutes / (minutes + 10))[:, None]
    values = np.exp(logs + rng.normal(0, 0.1, logs.shape))
    design = {
        "cell_line": [f"line{n}" for n in line],
        "stimulus": [f"S{n}" if n else "none" for n in stimulus],
        "inhibitor": [f"K{n}" if n else "none" for n in inhibitor],
        "time": minutes,
    }
    return pd.DataFrame(design).join(pd.DataFrame(values).add_prefix("P"))


def single_cells(rows: int = 500_000) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    signals = pd.DataFrame(rng.lognormal(size=(rows, 10))).add_prefix("P")
    return signals.assign(speed=signals["P0"] * signals["P1"] ** 0.5 * rng.lognormal(0, 0.3, rows))


def plain_trees(table: pd.DataFrame) -> float:
    """The seconds that scikit-learn needs for a tree of depth 4 on each of the report's folds."""
    signals, classes = table.drop(columns="speed"), pd.qcut(table["speed"], 3, labels=False)
    start, folds = time.perf_counter(), PredefinedSplit(np.arange(len(table)) % N_FOLDS)
    cross_val_predict(DecisionTreeClassifier(max_depth=4), signals, classes, cv=folds)
    return time.perf_counter() - start


def main(names: list[str]) -> None:
    kernel = min(kernel_start() for _ in range(REPEATS))
    dream4 = min(command("network", resources.DATA / "dream4_train.csv") for _ in range(REPEATS))
    rows = {"network report, DREAM4": (dream4, KERNEL, kernel, 3)}
    if "tree" in names:
        options = [f"--{word}={column}" for word, column in TREE.items()]
        table = drug_screen(n_drugs=3, n_replicates=3)
        best = min(report("tree", table, *options) for _ in range(REPEATS))
        rows["tree report, a small screen"] = best, KERNEL, kernel, 3
    if "lines" in names:
        table = screen(60, 4, 4, [0, 5, 10, 15, 30, 45, 60, 90, 120, 240], 1, 40)
        rows["60 lines x 40 readouts x 10 times"] = report("network", table), DREAM4, dream4, 10
    if "readouts" in names:
        table = screen(1, 9, 5, [30], 3, 10_000)
        rows["10,000 readouts x 60 conditions x 3"] = report("network", table), DREAM4, dream4, 5
    if "rows" in names:
        table = single_cells()
        yardstick = "scikit-learn's trees and a kernel", plain_trees(table) + kernel
        rows["tree report, 500,000 rows"] = report("tree", table, "--response=speed"), *yardstick, 1
    if "notebooks" in names:
        count = len(list(resources.NOTEBOOKS.rglob("*.ipynb")))
        rows["all notebooks"] = command("run"), "a kernel for each", count * kernel, 3
    table = pd.DataFrame(rows.values(), list(rows), ["s", "yardstick", "its s", "goal"])
    table.insert(3, "ratio", table["s"] / table["its s"])
    print(table.round(2).to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or ["tree", "lines", "readouts", "rows", "notebooks"])
