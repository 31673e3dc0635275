"""The paper's notebooks on other people's files, by parameters alone."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from cascadelib import InputError
from cascadelib.hautaniemi import method, synthetic
from cascadelib.reports import retelling

PARTS = ["response", "dose", "group", "replicate"]
QUICK = {"n_trees": 3, "n_rows": 500, "n_repeats": 1, "n_trees_in_repeats": 2}


def retell(out, **parameters):
    options = [str(word) for pair in parameters.items() for word in ("-p", *pair)]
    command = [sys.executable, "-m", "cascadelib", "run", "hautaniemi2005", *options]
    done = subprocess.run([*command, "--out", str(out)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    notebooks = [json.loads(path.read_text(encoding="utf-8")) for path in out.rglob("*.ipynb")]
    return [json.dumps([cell.get("outputs") for cell in each["cells"]]) for each in notebooks]


@pytest.mark.parametrize(
    ("path", "columns"),
    [
        ("melanoma_rppa/C32.csv", ["mitosis", "dose_uM", "drug", "replicate"]),
        (
            "hypoxia_blots/lf_bay_hif1a_ldha_immunoblots_2018-12-17.csv",
            ["ldha", "time", "treatment", "gel"],
        ),
    ],
    ids=["melanoma", "hypoxia"],
)
def test_the_paper_is_retold_on_another_study(shared_data, tmp_path, path, columns):
    file = shared_data / path
    outputs = retell(tmp_path, file=file, **dict(zip(PARTS, columns, strict=True)), **QUICK)
    assert len(outputs) == 8
    assert all(file.name in text and "synthetic" not in text.lower() for text in outputs)
    steps = method.prepare(retelling.load(file, *columns).blots, n_rows=500)
    nodes = pd.read_csv(tmp_path / "figures/hautaniemi2005_fig5_tree.csv")
    assert nodes.feature[0] == method.choose_tree(steps, 3).root


def test_what_a_file_lacks_is_said(tmp_path):
    table = synthetic.drug_screen().query("replicate == 1 and dose == 1").drop(columns="replicate")
    table.to_csv(tmp_path / "few.csv", index=False)
    source = retelling.load(tmp_path / "few.csv", "mitosis", group="drug")
    for words in ("every curve is flat", "removes nothing", "there is no SD", "signals: apoptosis"):
        assert words in " ".join(source.notes)
    assert source.repeats(5) == {}


def test_columns_need_a_file_and_a_file_needs_a_response(tmp_path):
    with pytest.raises(InputError, match="-p file"):
        retelling.load(response="mitosis")
    with pytest.raises(InputError, match="-p response"):
        retelling.load(tmp_path / "blots.csv")


def test_recurrence_counts_roots_and_main_rules(paper):
    other = method.choose_tree(method.prepare(paper.steps.blots, n_rows=2000), 2, discretise=False)
    back = retelling.recurrence(paper, {"mixed": [paper, paper, other, paper.simplified(2)]})
    assert list(back["back"]) == [3, 2, 2]
    assert list(back.iloc[1]) == pytest.approx([2, 4, 0.15, 0.85], abs=1e-3)
