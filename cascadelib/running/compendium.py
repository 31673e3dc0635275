"""Running the compendium's notebooks side by side, and storing them with their figures."""

import itertools
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from typing import Any

import nbformat

from cascadelib import resources
from cascadelib.errors import InputError
from cascadelib.running import execution, parameters
from cascadelib.running.folders import new_folder, replace_file

MAX_KERNELS = 8  # each holds a few hundred megabytes


def run(
    names: Sequence[str] = (), overrides: Sequence[Sequence[str]] = (), out: Path | None = None
) -> None:
    """Run the named notebooks, or all. Only a checkout's unchanged run is stored in place."""
    jobs = parameters.distribute(overrides, select(names))
    if out is None and resources.IS_CHECKOUT and not overrides:
        _run_all(jobs, resources.ROOT)
        return
    if out is None:
        candidates = (Path("runs") / f"{number:03}" for number in itertools.count(1))
        out = next(folder for folder in candidates if not folder.exists())
    with new_folder(out) as staged:
        _run_all(jobs, staged)
    print(f"Notebooks and figures are in {out}")


def select(names: Sequence[str]) -> list[Path]:
    """The notebooks whose path holds one of the names, as a folder or a part of a file name."""
    labels = {
        path: _label(path)
        for path in sorted(resources.NOTEBOOKS.rglob("*.ipynb"))
        if ".ipynb_checkpoints" not in path.parts
    }
    chosen: set[Path] = set()
    for name in names or [""]:
        part = name.replace("\\", "/").rpartition("notebooks/")[2].removesuffix(".ipynb").lower()
        matches = {path for path, label in labels.items() if part in label.lower()}
        if not matches:
            listing = "\n  ".join(labels.values())
            raise InputError(f"No notebook is named {name!r}. Choose from:\n  {listing}")
        chosen |= matches
    return sorted(chosen)


def _label(path: Path) -> str:
    return path.relative_to(resources.NOTEBOOKS).with_suffix("").as_posix()


def _run_all(jobs: Mapping[Path, Mapping[str, Any]], root: Path) -> None:
    start = time.perf_counter()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(min(cores or 1, MAX_KERNELS)) as pool:
        futures = {pool.submit(_run_one, path, jobs[path], root): path for path in jobs}
        try:
            for count, future in enumerate(as_completed(futures), start=1):
                label, seconds = _label(futures[future]), future.result()
                print(f"[{count:2}/{len(jobs)}] {label:<42}{seconds:5.1f} s", flush=True)
        finally:
            unfinished = {future for future in futures if not future.cancel()}
            while unfinished := wait(unfinished, timeout=0.1).not_done:
                execution.stop_kernels()
    print(f"Done in {time.perf_counter() - start:.1f} s")


def _run_one(path: Path, overrides: Mapping[str, Any], root: Path) -> float:
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        figures, executed = Path(scratch) / "figures", Path(scratch) / path.name
        figures.mkdir()
        try:
            notebook = execution.execute(path, overrides, cwd=path.parent, figures=figures)
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
        executed.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="")
        for file in figures.iterdir():
            replace_file(file, root / "figures" / file.name)
        replace_file(executed, root / path.relative_to(resources.ROOT))
    return time.perf_counter() - start
