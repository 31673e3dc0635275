"""One run of a template: its tables, and at the end a folder that stands on its own."""

import hashlib
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from cascadelib import resources
from cascadelib.files.declaration import Declaration
from cascadelib.files.results import write_csv
from cascadelib.reports import showing, tables
from cascadelib.running import page
from cascadelib.running.folders import new_folder, next_run, replace_file
from cascadelib.running.parameters import DECLARED, PATHS, located
from cascadelib.running.recording import Recording

PACKAGES = ["cascadelib", "numpy", "pandas", "scipy", "numba", "scikit-learn", "matplotlib"]


class Report:
    """Begin a run of the template ``name``, in the first cell after its parameters.

    Until ``finish``, files go to ``folder``. Under the commands that is the new result folder.
    In JupyterLab or papermill it is a draft, so no earlier run is ever touched.
    ``declaration`` gathers the parameters that say how the file is to be read.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._recording = Recording(resources.NOTEBOOKS / "templates" / f"{name}.ipynb")
        self._tables: dict[str, dict[str, Any]] = {}
        self._draft = None if showing.RUNNERS_FOLDER else tempfile.TemporaryDirectory()
        self.folder = Path(self._draft.name if self._draft else showing.RUNNERS_FOLDER)
        os.environ["CASCADELIB_OUTPUT"] = str(self.folder)
        given = self._recording.parameters
        declared = {word: given[word] for word in DECLARED if word in given}
        self.declaration = Declaration.of(given["declaration"], **declared)
        self._sha256: dict[str, str] = {}
        paths = [word for word in PATHS if given.get(word) and not isinstance(given[word], dict)]
        self._parameters = given | {word: self._copy(located(given[word])) for word in paths}

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        *,
        title: str = "",
        behind: pd.DataFrame | None = None,
        on: Sequence[str] = (),
        show: bool = True,
        if_empty: str | None = None,
    ) -> None:
        """Save ``table`` as ``tables/NAME.csv``, and show it, searchable, under any ``title``.

        With ``behind``, each row opens the rows of that table that agree with it in the columns
        ``on``: its measurements. With ``show=False`` the page only links to the file. With
        ``if_empty``, a table without rows is not saved, and that sentence stands in its place.
        """
        if table.empty and if_empty is not None:
            showing.say(filter(None, [if_empty]))
            return
        table = table.reset_index() if any(table.index.names) else table.reset_index(drop=True)
        write_csv(table, self.folder / "tables" / f"{name}.csv")
        if show and len(table):
            self._tables[name] = tables.encoded(table, name)
        if show and len(table) and behind is not None:
            behind = behind.merge(table[list(on)].drop_duplicates())
            write_csv(behind, self.folder / "tables" / f"{name}_measurements.csv")
            self._tables[name] |= tables.linked(table, behind, list(on), f"{name}_measurements")
        heading = f"<h3>{escape(title)}</h3>" if title else ""
        showing.show(heading + tables.preview(table, name, show), f"tables/{name}.csv")

    def methods(self, sentences: Iterable[str], references: Iterable[str] = ()) -> None:
        """Show ``sentences`` as one paragraph for a paper, then its ``references``."""
        text = " ".join([*sentences, f"The analysis used cascadelib {version('cascadelib')}."])
        showing.show(f"<p>{escape(text)}</p>", text)
        showing.say(sorted(set(references)))

    def finish(self, data: pd.DataFrame) -> None:
        """Write the page, the notebook as it ran, its record, and how ``data`` was read.

        Outside the commands, all goes to a new folder beside the notebook: runs/001, runs/002...
        """
        notebook = self._recording.notebook(self._parameters)
        record = {
            "command": self._name,
            "sha256": self._sha256,
            "parameters": self._parameters,
            "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
            # JupyterLab saves a fork's edits into the notebook, so the record keeps the code too.
            "code": [cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"],
        }
        Declaration.of(data).save(self.folder / "declaration.toml")
        for name, content in [(f"{self._name}.ipynb", notebook), ("run.json", record)]:
            text = json.dumps(content, indent=1, ensure_ascii=False)
            (self.folder / name).write_text(text + "\n", encoding="utf-8", newline="")
        page.write(notebook, record, self._tables, self.folder)
        if self._draft:
            out = next_run()
            with new_folder(out) as staged:
                for file in filter(Path.is_file, self.folder.rglob("*")):
                    replace_file(file, staged / file.relative_to(self.folder))
            link = f"{out.as_posix()}/report.html"
            showing.show(f'This run is in a folder of its own: <a href="{link}">{link}</a>', link)

    def _copy(self, path: str | list[str]) -> Any:
        """The stored notebook reads copies, so it still runs when the folder is moved or sent."""
        if isinstance(path, list):
            return [self._copy(one) for one in path]
        name = f"input/{Path(path).name}"
        if name.casefold() in map(str.casefold, self._sha256):
            name = f"input/{len(self._sha256) + 1}/{Path(path).name}"
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with shutil.copyfile(path, self.folder / name).open("rb") as copy:
            self._sha256[name] = hashlib.file_digest(copy, "sha256").hexdigest()
        return name
