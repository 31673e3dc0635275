"""``cascadelib tree``, from a file to a folder, on synthetic data."""

import numpy as np
import pandas as pd

from cascadelib import SignalResponse
from cascadelib.hautaniemi.synthetic import drug_screen


def test_two_lines_with_odd_names_and_new_measurements(command, tmp_path):
    screen = drug_screen().drop(columns=["RSK", "apoptosis"]).rename(columns={"ERK": "<b>$x_$"})
    shuffled = screen.assign(mitosis=np.random.default_rng(0).permutation(screen["mitosis"]))
    table = pd.concat([screen.assign(cell_line="=1+1"), shuffled.assign(cell_line="noise")])
    file, out = tmp_path / "screen.csv", tmp_path / "out"
    table.to_csv(file, index=False, sep=";", decimal=",")
    columns = ["--response", "Mitosis", "--dose", "dose", "--group", "drug"]
    done = command("tree", file, "--out", out, *columns, "--predict", file)
    assert done.returncode == 0, done.stderr

    page = (out / "report.html").read_text(encoding="utf-8").partition("<script")[0]
    assert page.index("=1+1: The signals beat both") < page.index("noise: The signals do not")
    assert ("<b>" in page, "Warning" in page) == (False, False)
    assert "&lt;b&gt;$x_$" in page
    predicted = pd.read_csv(out / "tables/predictions.csv").query("cell_line != 'noise'")
    again = SignalResponse.load(out / "model_1_1.json").predict(screen)
    assert predicted["predicted"].tolist() == again["predicted"].tolist()
    assert set(predicted["cell_line"]) == {"'=1+1"}


def test_no_dose_and_no_replicates(command, tmp_path):
    signals = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["A", "B", "C"])
    signals.assign(fate=np.where(signals["B"] > 0, "dead", "alive")).to_excel(tmp_path / "a.xlsx")
    done = command("tree", tmp_path / "a.xlsx", "--out", tmp_path / "out", "--response", "fate")
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "out/tables/rules.csv")["conditions"].str.startswith("B").all()
    assert pd.read_csv(tmp_path / "out/tables/validation.csv")["accuracy"][0] > 0.9


def test_a_misspelt_column_is_named(command, tmp_path):
    drug_screen().to_csv(tmp_path / "screen.csv", index=False)
    done = command(
        "tree", tmp_path / "screen.csv", "--out", tmp_path / "out", "--response", "mitoss"
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "screen.csv: There is no column 'mitoss'. Did you mean 'mitosis'?" in done.stderr
    assert not (tmp_path / "out").exists()
