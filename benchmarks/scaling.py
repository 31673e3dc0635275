"""Each feature and interface on synthetic data of growing size: ``python -m benchmarks.scaling``.

Size 1 is about that of the papers' data. Memory is the largest resident size of any one process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import cascadelib
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.combination.validation import cross_validate
from cascadelib.files.measurements import read_measurements
from cascadelib.hautaniemi.synthetic import drug_screen
from cascadelib.reports.predictions import unmeasured_pairs

CASCADES = {1: (4, 4, 7), 10: (9, 9, 18), 100: (19, 14, 58)}  # stimuli, inhibitors, readouts
TREE = {"response": "mitosis", "dose": "dose", "group": "drug", "replicate": "replicate"}
Step = tuple[str, Callable[[], Any]]


def process(arguments: list[Any], cwd: Path | None = None) -> tuple[float, float]:
    """The seconds and peak megabytes of a Python process."""
    start = time.perf_counter()
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, *map(str, arguments)], cwd=cwd, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def network_steps(path: Path) -> Iterator[Step]:
    data = cascadelib.read_perturbations(path)
    network, model = cascadelib.SignedNetwork().fit(data), cascadelib.CombinationModel().fit(data)
    pairs = unmeasured_pairs(network.experiment_)
    asked = pairs.head(len(data) // len(network.experiment_.readouts))
    yield "read_perturbations", lambda: cascadelib.read_perturbations(path)
    yield "BooleanLinear fit, predict", lambda: cascadelib.BooleanLinear().fit(data).predict(asked)
    yield "SignedNetwork fit", lambda: network.fit(data)
    yield "CombinationModel fit, predict", lambda: model.fit(data).predict(asked)
    yield "CombinationModel suggest", lambda: model.suggest(asked)
    yield "cross_validate", lambda: cross_validate(data)


def tree_steps(path: Path) -> Iterator[Step]:
    table = read_measurements(path)
    study = cascadelib.SignalResponse("mitosis", "dose", "drug", "replicate").fit(table)
    yield "read_measurements", lambda: read_measurements(path)
    yield "SignalResponse fit", lambda: study.fit(table)
    yield "SignalResponse validate", study.validate
    yield "SignalResponse stability", study.stability
    yield (
        "SignalResponse what_if, predict",
        lambda: (study.what_if("ERK", 0.5), study.predict(table)),
    )


def time_library(kind: str, file: str) -> None:
    """Save each step's seconds beside the file. A process of its own keeps the memory apart."""
    seconds = {}
    for name, step in {"network": network_steps, "tree": tree_steps}[kind](Path(file)):
        start = time.perf_counter()
        step()
        seconds[name] = time.perf_counter() - start
    Path(file).with_suffix(".json").write_text(json.dumps(seconds))


def measure(size: int, folder: Path) -> pd.DataFrame:
    data = simulate_cascade(*CASCADES[size], times=(30, 180)).data
    cascadelib.write_midas(data, folder / "network.csv")
    drug_screen(n_drugs=2 * size).to_csv(folder / "tree.csv", index=False)
    rows: dict[str, tuple[float, float]] = {}
    for kind, options in [("network", []), ("tree", [f"--{k}={v}" for k, v in TREE.items()])]:
        path, out = folder / f"{kind}.csv", folder / kind
        call = f"from benchmarks.scaling import time_library; time_library({kind!r}, {str(path)!r})"
        whole = process(["-c", call])
        steps = json.loads(path.with_suffix(".json").read_text())
        rows |= {name: (seconds, float("nan")) for name, seconds in steps.items()}
        rows[f"{kind}: library, with start-up"] = whole
        rows[f"{kind}: command"] = process(["-m", "cascadelib", kind, path, "--out", out, *options])
        rows[f"{kind}: notebook"] = process(["-m", "papermill", f"{kind}.ipynb", "fork.ipynb"], out)
    return pd.DataFrame(rows, index=["s", "MB"]).T


def main() -> None:
    tables = {}
    for size in CASCADES:
        with tempfile.TemporaryDirectory() as folder:
            tables[f"size {size}"] = measure(size, Path(folder))
    table = pd.concat(tables, axis=1)
    table["growth", "×"] = table["size 100", "s"] / table["size 1", "s"]
    print(table.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
