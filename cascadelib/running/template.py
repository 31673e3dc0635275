"""A template notebook run on a user's files. The notebook itself writes the result folder."""

import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from cascadelib import resources
from cascadelib.errors import InputError
from cascadelib.running import execution
from cascadelib.running.folders import new_folder
from cascadelib.running.parameters import PATHS, located


def run(name: str, given: Mapping[str, Any], out: Path) -> None:
    """Run the template ``name`` with the ``given`` parameters, for a new folder ``out``."""
    path = resources.NOTEBOOKS / "templates" / f"{name}.ipynb"
    parameters = {word: located(x) if word in PATHS else x for word, x in given.items()}
    with new_folder(out) as folder:
        job = partial(execution.execute, path, parameters, cwd=folder, output=folder, on_cell=_step)
        try:
            with execution.side_by_side([job]) as [running]:
                running.result()
        except InputError as error:
            paths = [x for word, x in parameters.items() if word in PATHS]
            names = [Path(x).name for xs in paths for x in (xs if isinstance(xs, list) else [xs])]
            is_named = isinstance(given["file"], list) or any(x in str(error) for x in names)
            prefix = "" if is_named else f"{Path(given['file']).name}: "
            raise InputError(f"{prefix}{error}") from None
    print(f"Open {out / 'report.html'}")


def _step(cell: NotebookNode, **_: Any) -> None:
    if cell.cell_type == "markdown" and cell.source.startswith("## "):
        print(f"  {cell.source.splitlines()[0][3:]} ...", file=sys.stderr, flush=True)
