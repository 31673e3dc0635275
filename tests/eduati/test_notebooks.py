"""The paper's notebooks on other people's files, by parameters alone."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from cascadelib import BooleanLinear, InputError, datasets


def retell(out, names="eduati2010", **parameters):
    options = [str(word) for pair in parameters.items() for word in ("-p", *pair)]
    command = [sys.executable, "-m", "cascadelib", "run", names, *options, "--out", str(out)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    notebooks = [json.loads(path.read_text(encoding="utf-8")) for path in out.rglob("*.ipynb")]
    return [json.dumps([cell.get("outputs") for cell in each["cells"]]) for each in notebooks]


@pytest.mark.parametrize(("study", "line"), [("liver", "Hep3B"), ("colorectal", "CCK81")])
def test_the_paper_is_retold_on_another_study(shared_data, tmp_path, study, line):
    file = shared_data / f"studies/{study}.csv"
    outputs = retell(tmp_path, file=file, cell_line=line)
    assert len(outputs) == 7
    assert all(f"{line} in {study}.csv" in text for text in outputs)
    challenge, noise = datasets.challenge(file, line)
    links = BooleanLinear(2.5, noise, mediate_targets=False).fit(challenge.train).links_
    table = pd.read_csv(tmp_path / "figures/eduati2010_table1_links.csv")
    assert sorted(table["readout"]) == sorted(links["readout"]) != []
    has_combinations = study == "liver"
    assert (tmp_path / "figures/eduati2010_fig7_scores_against_k.png").exists() == has_combinations
    assert any("there is no test set" in text for text in outputs) != has_combinations


def test_a_threshold_that_leaves_the_examples_no_link(tmp_path):
    retell(tmp_path, "eduati2010/03", k=7)
    assert pd.read_csv(tmp_path / "figures/eduati2010_fig3_links.csv").empty
    edges = pd.read_csv(tmp_path / "figures/eduati2010_fig3_whole_network.csv")
    assert edges["k"].min() > 7
    assert {"Ikb", "HSP27", "MEK12"} <= set(edges["target"])  # Table 1's limits above 7


def test_one_of_several_cell_lines_must_be_chosen(cases):
    with pytest.raises(InputError, match="A, B. Choose one, as with -p cell_line A"):
        datasets.challenge(cases / "two_cell_lines.csv")
