"""The compendium and the reports against their yardsticks: ``python -m benchmarks.waiting``."""

import tempfile
import time
from pathlib import Path

import pandas as pd
from jupyter_client.manager import start_new_kernel

from benchmarks.scaling import TREE, process
from benchmarks.tree_speed import N_TREES, grow_on_rows, seconds
from cascadelib import SignalResponse, datasets, write_midas
from cascadelib.hautaniemi import synthetic

REPEATS = 3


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


def main() -> None:
    population = SignalResponse(**synthetic.PAPER).fit(synthetic.migration()).steps_.population
    trees = "scikit-learn's 10,000 trees", seconds(grow_on_rows, population, 100) * N_TREES / 100
    kernel = "a kernel with pyplot and scikit-learn", min(kernel_start() for _ in range(REPEATS))
    rows = {"all notebooks": (command("run"), *trees)}
    with tempfile.TemporaryDirectory() as folder:
        plate, screen = Path(folder, "plate.csv"), Path(folder, "screen.csv")
        write_midas(datasets.dream4().train, plate)
        synthetic.drug_screen(n_drugs=3, n_replicates=3).to_csv(screen, index=False)
        calls: dict[str, list[object]] = {
            "network": [plate],
            "tree": [screen, *(f"--{k}={v}" for k, v in TREE.items())],
        }
        for name, arguments in calls.items():
            best = min(command(name, *arguments) for _ in range(REPEATS))
            rows[f"{name} report"] = best, *kernel
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["s", "yardstick", "its s"])
    print(table.assign(ratio=table["s"] / table["its s"]).round(2).to_string())


if __name__ == "__main__":
    main()
