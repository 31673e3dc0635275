"""A template notebook run on a user's file, giving a folder that stands on its own."""

import hashlib
import json
import platform
import shutil
import sys
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from cascadelib import resources
from cascadelib.errors import InputError
from cascadelib.running import execution, page
from cascadelib.running.folders import new_folder
from cascadelib.running.parameters import defaults

PACKAGES = ["cascadelib", "numpy", "pandas", "scipy", "numba", "scikit-learn", "matplotlib"]
MAX_INPUT_BYTES = 2**30  # the readers' own limits are lower; this spares copying a huge file


def run(template: str, files: Mapping[str, Path], settings: Mapping[str, Any], out: Path) -> None:
    """Write the report, the executed notebook, its results and a record of the run to ``out``."""
    path = resources.NOTEBOOKS / "templates" / f"{template}.ipynb"
    with new_folder(out) as folder:
        inputs = _copy_inputs(files, folder)
        parameters = {**inputs, **settings}
        job = partial(execution.execute, path, parameters, cwd=folder, output=folder, on_cell=_step)
        try:
            with execution.side_by_side([job]) as [running]:
                notebook = running.result()
        except InputError as error:
            named = any(file.name in str(error) for file in files.values())
            prefix = "" if named else f"{files['file'].name}: "
            raise InputError(f"{prefix}{error}") from None
        record = {
            "command": template,
            "sha256": {name: _sha256(folder / name) for name in inputs.values()},
            "parameters": defaults(notebook) | parameters,
            "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        }
        execution.write(notebook, folder / path.name)
        text = json.dumps(record, indent=2, ensure_ascii=False)
        (folder / "run.json").write_text(text + "\n", encoding="utf-8")
        title = f"{template.capitalize()} report: {files['file'].name}"
        (folder / "report.html").write_text(page.render(notebook, title, text, folder), "utf-8")
    print(f"Open {out / 'report.html'}")


def _copy_inputs(files: Mapping[str, Path], folder: Path) -> dict[str, str]:
    """The notebook reads copies, so it still runs when the folder is moved or sent."""
    copies: dict[str, str] = {}
    for role, file in files.items():
        if not file.is_file():
            raise InputError(f"There is no file {file}. Check its name and folder.")
        if file.stat().st_size > MAX_INPUT_BYTES:
            raise InputError(f"{file.name} is over 1 GB. Split it by cell line or readout.")
        name = f"input/{file.name}"
        copies[role] = f"input/{role}/{file.name}" if name in copies.values() else name
        (folder / copies[role]).parent.mkdir(exist_ok=True)
        shutil.copyfile(file, folder / copies[role])
    return copies


def _step(cell: NotebookNode, **_: Any) -> None:
    if cell.cell_type == "markdown" and cell.source.startswith("## "):
        print(f"  {cell.source.splitlines()[0][3:]} ...", file=sys.stderr, flush=True)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
