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


@pytest.fixture
def result(network_run):
    return network_run


def test_cell_lines_are_analysed_apart(result):
    links = pd.read_csv(result / "tables/links.csv")
    assert links[["cell_line", "link", "prior"]].to_numpy().tolist() == [
        ["A", "EGF → MEK → ERK", "known"]
    ]
    assert read_sif(result / "network_A.sif")["target"].tolist() == ["MEK", "ERK"]
    predictions = pd.read_csv(result / "tables/predictions.csv")
    assert predictions["cell_line"].tolist() == ["A", "B"]
    assert ((predictions["lower"] < [700, 505]) & (predictions["upper"] > [700, 505])).all()


def test_the_page_fits_the_prior_and_names_no_folder(result):
    page = (result / "report.html").read_text(encoding="utf-8")
    assert "The prior, fitted" in re.findall("<h2>(.*?)</h2>", page)
    assert pd.read_csv(result / "tables/pathway_edges.csv")["strength"].notna().all()
    assert str(result.parent) not in page


def test_two_files_are_one_experiment_and_its_declaration_reads_the_next(command, tmp_path):
    rows = [("air", 100), ("air", 104), ("low", 800), ("low", 790)]
    files = [tmp_path / f"day{day}.csv" for day in (1, 2, 3)]
    for gain, file in enumerate(files, start=1):
        file.write_text("gas,HIF\n" + "".join(f"{gas},{gain * x}\n" for gas, x in rows))
    said = ["--stimuli", "gas", "--control", "air"]
    assert command("network", *files[:2], "--out", tmp_path / "a", *said).returncode == 0
    again = ["--declaration", tmp_path / "a/declaration.toml"]
    assert command("network", files[2], "--out", tmp_path / "b", *again).returncode == 0
    for out, wells in [("a", 8), ("b", 4)]:
        assert pd.read_csv(tmp_path / out / "tables/links.csv")["link"].tolist() == ["low → HIF"]
        assert len(pd.read_csv(tmp_path / out / "tables/links_measurements.csv")) == wells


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


def test_bad_input_gives_a_message_and_leaves_nothing(command, tmp_path, cases):
    done = command("network", cases / "one_cue.csv", "--out", tmp_path / "new/out", "--fdr", 5)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "fdr is 5" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_names_stay_text(command, tmp_path, cases):
    text = (cases / "inhibitor_first.csv").read_text().replace("EGF", "<b>").replace("ERK", "=1+1")
    file = tmp_path / "{x} $x_$.csv"
    file.write_text(text.replace("TR:MEKi", '"TR:a""b$x_$i"'))
    assert command("network", file, "--out", tmp_path / "out").returncode == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<b>" not in page.partition("<script")[0]
    assert "&lt;b&gt;" in page
    link = pd.read_csv(tmp_path / "out/tables/links.csv").iloc[0]
    assert link[["stimulus", "inhibitor", "readout"]].tolist() == ["<b>", 'a"b$x_$', "'=1+1"]
    assert '>a"b$x_$</text>' in (tmp_path / "out/figures/network.svg").read_text(encoding="utf-8")


def test_help_has_examples_and_imports_nothing_heavy():
    call = [sys.executable, "-X", "importtime", "-m", "cascadelib", "--help"]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    assert "examples:" in done.stdout
    assert not re.search("numpy|pandas|papermill|matplotlib", done.stderr)
