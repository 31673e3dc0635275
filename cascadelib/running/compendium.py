"""Running the compendium's notebooks side by side, and storing them with their figures."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import as_completed
from functools import partial
from pathlib import Path
from typing import Any

from cascadelib import resources
from cascadelib.errors import InputError
from cascadelib.running import execution, parameters
from cascadelib.running.folders import new_folder, next_run, replace_file


def run(
    names: Sequence[str] = (), overrides: Sequence[Sequence[str]] = (), out: Path | None = None
) -> None:
    """Run the named notebooks, or all. Only a checkout's unchanged run is stored in place."""
    jobs = parameters.distribute(overrides, {path: execution.read(path) for path in select(names)})
    if out is None and resources.IS_CHECKOUT and not overrides:
        _run_all(jobs, resources.ROOT)
        return
    if out is None:
        out = next_run()
    with new_folder(out) as staged:
        _run_all(jobs, staged)
    print(f"Notebooks and figures are in {out}")


def select(names: Sequence[str]) -> list[Path]:
    """The notebooks whose path holds one of the names, as a folder or a part of a file name."""
    labels = {
        path: _label(path)
        for path in sorted(resources.NOTEBOOKS.rglob("*.ipynb"))
        if not {".ipynb_checkpoints", "runs"} & set(path.relative_to(resources.NOTEBOOKS).parts)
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
    authors: dict[str, Path] = {}
    # Long notebooks tend to run longest; started first, they leave no core idle at the end.
    paths = sorted(jobs, key=lambda path: -path.stat().st_size)
    tasks = [partial(_run_one, path, jobs[path], root, authors) for path in paths]
    with execution.side_by_side(tasks) as futures:
        for count, future in enumerate(as_completed(futures), start=1):
            label, seconds = _label(paths[futures.index(future)]), future.result()
            print(f"[{count:2}/{len(jobs)}] {label:<42}{seconds:5.1f} s", flush=True)
    print(f"Done in {time.perf_counter() - start:.1f} s")


def _run_one(
    path: Path, overrides: Mapping[str, Any], root: Path, authors: dict[str, Path]
) -> float:
    start, before = time.perf_counter(), path.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        try:
            notebook = execution.execute(path, overrides, cwd=path.parent, output=scratch)
        except InputError as error:
            raise InputError(f"{_label(path)}: {error}") from None
        execution.write(notebook, scratch / path.name)
        if root == resources.ROOT and path.read_bytes() != before:
            raise InputError(f"{path.name} was edited while it ran, and is kept. Run it again.")
        figures = sorted(scratch.glob("figures/*"))
        for file in figures:
            if authors.setdefault(file.name, path) != path:
                raise InputError(
                    f"{_label(path)} and {_label(authors[file.name])} both save the figure "
                    f"{file.stem!r}. Give the fork's figure another name."
                )
        for file in figures:
            replace_file(file, root / "figures" / file.name)
        replace_file(scratch / path.name, root / path.relative_to(resources.ROOT))
    return time.perf_counter() - start
