"""The notebook as its kernel ran it, whether JupyterLab, papermill or the command drives it.

A kernel is sent code alone. The prose comes from the notebook file that shares most of that code.
"""

import json
import os
import re
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path
from typing import Any

from IPython import get_ipython

from cascadelib.errors import InputError
from cascadelib.running import parameters

KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
INJECTED = "# Parameters\n"  # how papermill's own cell begins
AGAIN = "Run all cells from the top, so that every result follows from the parameters."
Cell = dict[str, Any]


class Recording:
    """Every cell that succeeds, from the last cell of parameters on, with what it shows."""

    def __init__(self, template: Path) -> None:
        self.shell, self.template = get_ipython(), template
        history = self.shell.history_manager.input_hist_raw if self.shell else []
        if not any(history) and self.shell and "declaration" in self.shell.user_ns:
            history = [cell["source"] for cell in _cells(template)]  # nbval keeps no history
            history = [*filter(_sets_parameters, history), ""]
        sources = [source for source in history if not source.startswith(INJECTED)]
        starts = [index for index, source in enumerate(sources) if _sets_parameters(source)]
        if not starts:
            raise InputError("A report needs a notebook whose cell of parameters has been run.")
        before = takewhile(lambda source: "Report(" not in source, sources[starts[-1] : -1])
        self.cells = [_code(source) for source in before]  # but not an earlier run's cells
        self.names = parameters.assigned(self.cells[0]["source"])
        self.parameters = self._values()
        self.seen: set[str] = set()
        self.is_in_order = True
        self.shell.display_pub.store_display_history = True
        self.shell.history_manager.outputs.clear()
        self.shell.events.register("post_run_cell", self._keep)

    def notebook(self, values: dict[str, Any]) -> dict[str, Any]:
        """The run up to the present cell, with ``values`` written into its parameters."""
        if changed := [n for n, value in self._values().items() if value != self.parameters[n]]:
            raise InputError(f"{changed[0]} was changed below the cell of parameters. {AGAIN}")
        if not self.is_in_order:
            raise InputError(f"A cell was run twice, so no report is written. {AGAIN}")
        self.is_in_order = False  # one report for each run
        ran = [*self.cells, _code(self.shell.history_manager.input_hist_raw[-1])]
        cells = _with_prose(ran, self.template)
        source = parameters.rewritten(ran[0]["source"], values)
        ran[0].update(source=source, metadata={"tags": ["parameters"]})
        return {
            "cells": [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)],
            "metadata": {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}},
            "nbformat": 4,
            "nbformat_minor": 5,
        }

    def _values(self) -> dict[str, Any]:
        """Copies of the parameters, as plain data: a Path becomes text, and a tuple a list."""
        values = {name: self.shell.user_ns.get(name) for name in self.names}
        return json.loads(json.dumps(values, default=_plain))

    def _keep(self, result: Any) -> None:
        source, cell_id = result.info.raw_cell, result.info.cell_id
        if _sets_parameters(source) or cell_id in self.seen:  # leave the outputs to the next run
            self.is_in_order = False
            self.shell.events.unregister("post_run_cell", self._keep)
            return
        shown = self.shell.history_manager.outputs
        bundles = [
            {"text/plain": "".join(o.bundle["stream"])} if "stream" in o.bundle else o.bundle
            for outputs in shown.values()
            for o in outputs
            if o.output_type != "err_stream"
        ]
        shown.clear()
        if result.success:
            self.seen |= {cell_id} - {None}
            self.cells.append(_code(source, bundles))


def _plain(value: Any) -> Any:
    """A Declaration as a dict, NumPy's numbers as Python's, and all else as text."""
    return getattr(value, "stated", getattr(value, "tolist", value.__str__))()


def _sets_parameters(source: str) -> bool:
    return bool(re.search(r"^declaration\b[^=\n]*=", source, re.MULTILINE))


def _code(source: str, bundles: list[dict[str, Any]] | None = None) -> Cell:
    outputs = [dict(output_type="display_data", data=data, metadata={}) for data in bundles or []]
    return dict(
        cell_type="code", source=source.strip(), metadata={}, execution_count=None, outputs=outputs
    )


def _with_prose(ran: list[Cell], template: Path) -> list[Cell]:
    """The cells that ran, laid over the code of the file that is most like them."""
    sources = [cell["source"] for cell in ran]
    # Of equally good files, take the one that JupyterLab has open, or else the newest.
    opened = Path(os.environ.get("JPY_SESSION_NAME", "")).name
    nearby = sorted(Path().glob("*.ipynb"), key=lambda p: (p.name != opened, -p.stat().st_mtime))
    written = max(
        map(_cells, [*nearby, template]),
        key=lambda cells: len({cell["source"] for cell in cells} & set(sources)),
    )
    places = [index for index, cell in enumerate(written) if cell["cell_type"] == "code"]
    slots = [[] if cell["cell_type"] == "code" else [cell] for cell in written] or [[]]
    matcher = SequenceMatcher(a=[written[i]["source"] for i in places], b=sources, autojunk=False)
    for _, start, stop, first, last in matcher.get_opcodes():
        for offset, cell in enumerate(ran[first:last]):  # a new cell joins the one before it
            place = places[max(min(start + offset, stop - 1), 0)] if places else -1
            cell["metadata"] = written[place]["metadata"] if places else {}
            slots[place].append(cell)
    return [cell for slot in slots for cell in slot]


def _cells(path: Path) -> list[Cell]:
    """A file's cells with their tags, but for papermill's own. A broken file has none."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
    except (OSError, ValueError, KeyError):
        return []
    tagged = [(cell, cell["metadata"].get("tags", [])) for cell in cells]
    return [
        cell
        | {"source": "".join(cell["source"]).strip()}
        | {"metadata": {"tags": [tag for tag in tags if tag != "parameters"]}}
        for cell, tags in tagged
        if not {"injected-parameters", "papermill-error-cell-tag"} & set(tags)
    ]
