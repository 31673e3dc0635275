import pandas as pd
import pytest

from cascadelib.experiment.measurements import Experiment
from cascadelib.files.results import as_text, write_csv
from cascadelib.reports import CellLines
from cascadelib.reports.predictions import unmeasured_pairs, verdict, wanted


def test_unmeasured_pairs_include_the_whole_test_set(dream4):
    pairs = unmeasured_pairs(Experiment(dream4.train))
    assert len(pairs.merge(dream4.conditions)) == 20
    assert pairs.merge(dream4.train).empty


def test_two_doses_of_one_ligand_are_no_pair(tidy):
    data = tidy({(name, "", 30): {"R": 1} for name in ["A@1", "A@5", "B"]})
    assert unmeasured_pairs(Experiment(data))["stimuli"].tolist() == ["A@1+B", "A@5+B"]


def test_conditions_go_to_their_own_line_at_every_time(dream4):
    asked = pd.DataFrame({"stimuli": ["A", "B"], "inhibitors": "", "cell_line": ["x", "y"]})
    rows = wanted(CellLines({"y": Experiment(dream4.train)}), asked)["y"].to_numpy().tolist()
    assert rows == [["B", "", 30], ["B", "", 180]]


def test_the_verdict_on_many_lines_agrees_with_their_table():
    def scores(share):
        table = pd.DataFrame({"method": ["CombinationModel"], "share": share, "coverage": 0.9})
        return table.set_index("method")

    lines = CellLines({"a": scores(0.5), "b": scores(5.0), "c": scores(0.6), "d": scores(1)[:0]})
    assert "better than linear regression in 2 of 3 cell lines, worse than it in 1" in verdict(
        lines
    )
    assert verdict(CellLines({"d": lines["d"]})).startswith("Too few")


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " =1"])
def test_formulas_stay_text_and_numbers_stay_numbers(text):
    assert as_text(text) == f"'{text}"
    assert [as_text(cell) for cell in ["-1", "-", "a=b", -2.0]] == ["-1", "-", "a=b", -2.0]


def test_excel_is_told_of_greek_letters_by_a_byte_order_mark(tmp_path):
    for name, start in [("TGFα → ERK", b"\xef\xbb\xbflink"), ("TGFa", b"link")]:
        write_csv(pd.DataFrame({"link": [name, None], "q": [-0.0, 1 / 3]}), tmp_path / "a.csv")
        assert (tmp_path / "a.csv").read_bytes() == start + f",q\n{name},0\n,0.333333\n".encode()
