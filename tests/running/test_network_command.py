"""``cascadelib network``, from a file to a folder."""

import hashlib
import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from cascadelib import read_sif
from cascadelib.running import execution


@pytest.fixture(scope="module")
def result(command, tmp_path_factory, cases):
    folder = tmp_path_factory.mktemp("network")
    (folder / "wanted.csv").write_text("stimuli,inhibitors\negf,MEKi\n")
    options = ["--prior", cases / "prior_mixed.sif", "--predict", folder / "wanted.csv"]
    done = command("network", cases / "two_cell_lines.csv", "--out", folder / "out", *options)
    assert done.returncode == 0, done.stderr
    return folder / "out"


def test_cell_lines_are_analysed_apart(result):
    links = pd.read_csv(result / "tables/links.csv")
    assert links[["cell_line", "link", "prior"]].to_numpy().tolist() == [
        ["A", "EGF → MEK → ERK", "known"]
    ]
    assert read_sif(result / "network_A.sif")["target"].tolist() == ["MEK", "ERK"]
    predictions = pd.read_csv(result / "tables/predictions.csv")
    assert predictions["cell_line"].tolist() == ["A", "B"]
    assert ((predictions["lower"] < [700, 505]) & (predictions["upper"] > [700, 505])).all()


def test_the_page_leads_with_findings_and_fetches_nothing(result):
    page = (result / "report.html").read_text(encoding="utf-8")
    assert re.findall("<h2>(.*?)</h2>", page)[:2] == ["Findings", "How the file was read"]
    assert not re.search(r'<script|<link|src="(?!data:)|href="(?!\./)', page)
    assert str(result.parent) not in page


def test_the_record_names_input_settings_and_versions(result, cases):
    record = json.loads((result / "run.json").read_text())
    digest = hashlib.sha256((cases / "two_cell_lines.csv").read_bytes()).hexdigest()
    assert record["sha256"]["input/two_cell_lines.csv"] == digest
    assert (record["parameters"]["seed"], record["parameters"]["fdr"]) == (0, 0.05)
    assert record["versions"]["pandas"] == pd.__version__


def test_the_notebook_runs_again_from_its_folder(result, tmp_path):
    execution.execute(result / "network.ipynb", {}, cwd=result, output=tmp_path)
    assert (tmp_path / "tables/links.csv").read_bytes() == (
        result / "tables/links.csv"
    ).read_bytes()


def test_a_used_folder_is_left_alone(command, result, cases):
    before = (result / "network.ipynb").read_bytes()
    done = command("network", cases / "one_cue.csv", "--out", result)
    assert (done.returncode, "nothing is overwritten" in done.stderr) == (1, True)
    assert (result / "network.ipynb").read_bytes() == before


def test_bad_input_gives_a_message_and_leaves_nothing(command, tmp_path):
    (tmp_path / "flat.csv").write_text("TR:EGF,DA:ALL,DV:ERK\n0,0,5\n0,30,5\n1,30,5\n")
    done = command("network", tmp_path / "flat.csv", "--out", tmp_path / "new/out")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "flat.csv: The noise cannot be estimated" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["flat.csv"]


def test_names_stay_text(command, tmp_path, cases):
    text = (cases / "inhibitor_first.csv").read_text().replace("EGF", "<b>").replace("ERK", "=1+1")
    file = tmp_path / "{x} $x_$.csv"
    file.write_text(text.replace("TR:MEKi", '"TR:a""b$x_$i"'))
    assert command("network", file, "--out", tmp_path / "out").returncode == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "&lt;b&gt;" in page
    link = pd.read_csv(tmp_path / "out/tables/links.csv").iloc[0]
    assert link[["stimulus", "inhibitor", "readout"]].tolist() == ["<b>", 'a"b$x_$', "'=1+1"]
    assert '>a"b$x_$</text>' in (tmp_path / "out/figures/network.svg").read_text(encoding="utf-8")


def test_help_has_examples_and_imports_nothing_heavy():
    call = [sys.executable, "-X", "importtime", "-m", "cascadelib", "--help"]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    assert "examples:" in done.stdout
    assert not re.search("numpy|pandas|papermill|matplotlib", done.stderr)
