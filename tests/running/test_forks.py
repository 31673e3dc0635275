"""Running a result folder's notebook again, as papermill and JupyterLab do."""

import json
import shutil
import subprocess
import sys
from dataclasses import fields

import nbformat
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel

from cascadelib import Declaration, resources
from cascadelib.running import execution, parameters


def contents(folder):
    files = [
        p for p in folder.rglob("*") if p.is_file() and "runs" not in p.relative_to(folder).parts
    ]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def folder(network_run, tmp_path, monkeypatch):
    monkeypatch.delenv("CASCADELIB_OUTPUT", raising=False)
    return shutil.copytree(network_run, tmp_path / "moved")


@pytest.fixture
def lab(folder):
    """Runs cells in one kernel as JupyterLab does, each with its id. Returns the first error."""
    manager, client = start_new_kernel(cwd=str(folder), stderr=subprocess.DEVNULL)

    def run(cells):
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            content = dict(code=cell.source, silent=False, store_history=True)
            request = client.session.msg("execute_request", content, metadata={"cellId": cell.id})
            client.shell_channel.send(request)
            reply = {}
            while reply.get("parent_header", {}).get("msg_id") != request["msg_id"]:
                reply = client.get_shell_msg(timeout=300)
            if reply["content"]["status"] != "ok":
                return reply["content"]["evalue"]
        return ""

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_papermill_leaves_the_first_run_alone_and_makes_a_whole_one(folder):
    before = contents(folder)
    call = [
        "papermill",
        "network.ipynb",
        "../fork.ipynb",
        "-p",
        "cell_line",
        "A",
        "-p",
        "fdr",
        "0.01",
    ]
    subprocess.run([sys.executable, "-m", *call], cwd=folder, check=True, capture_output=True)
    assert contents(folder) == before
    fork = folder / "runs/001"
    record = json.loads((fork / "run.json").read_text(encoding="utf-8"))
    assert (record["parameters"]["fdr"], record["parameters"]["cell_line"]) == (0.01, "A")
    assert record["sha256"] == json.loads(before["run.json"])["sha256"]
    assert all((fork / name).read_bytes() == before[name] for name in record["sha256"])
    assert parameters.defaults(execution.read(fork / "network.ipynb")) == record["parameters"]
    assert set(pd.read_csv(fork / "tables/predictions.csv")["cell_line"]) == {"A"}
    assert not list(fork.rglob("*_B.*"))
    assert "false discovery rate of 1%" in (fork / "report.html").read_text(encoding="utf-8")


def test_each_run_in_one_kernel_has_its_own_folder_and_its_own_edits(folder, lab):
    before, notebook = contents(folder), execution.read(folder / "network.ipynb")
    cells = notebook.cells
    assert lab(cells) == ""
    assert contents(folder / "runs/001") == before

    cells[1].source = cells[1].source.replace("fdr = 0.05", "fdr = 0.2")
    mine = [nbformat.v4.new_markdown_cell("## Mine"), nbformat.v4.new_code_cell("print(6 * 7)")]
    cells[5:5] = mine
    nbformat.write(notebook, folder / "copy.ipynb")
    assert lab(cells) == ""
    page = (folder / "runs/002/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ['<a href="#mine">Mine</a>', "<pre>42", "fdr = 0.2"])
    stored = execution.read(folder / "runs/002/network.ipynb")
    assert [cell.source for cell in stored.cells] == [cell.source for cell in cells]

    assert "Run all cells" in lab(cells[3:])  # its results would be those of two runs
    assert contents(folder / "runs/001") == before
    assert sorted(path.name for path in (folder / "runs").iterdir()) == ["001", "002"]


@pytest.mark.parametrize("name", ["network", "tree"])
def test_every_word_of_a_declaration_is_a_parameter_and_an_option(command, name):
    known = parameters.defaults(execution.read(resources.NOTEBOOKS / f"templates/{name}.ipynb"))
    words = {spec.name for spec in fields(Declaration)}
    options = {
        x[2:].replace("-", "_") for x in command(name, "--help").stdout.split() if x[:2] == "--"
    }
    assert words <= known.keys()
    assert words <= options


def test_parameters_are_rewritten_in_place():
    source = "a = 'é'; b: int = 1  # b = 1\nc = [\n  1,\n]  # kept\nd = 2"
    values = {"a": "α\n'", "b": None, "c": ["x"], "d": 2}
    expected = "a = \"α\\n'\"; b: int = None  # b = 1\nc = ['x']  # kept\nd = 2"
    assert parameters.rewritten(source, values) == expected
