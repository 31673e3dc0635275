import pandas as pd
import pytest

from cascadelib import InputError
from cascadelib.experiment.measurements import Experiment
from cascadelib.files.results import as_text
from cascadelib.reports.cell_lines import each, file_endings, split_lines
from cascadelib.reports.wanted import for_line, unmeasured_pairs


def test_unmeasured_pairs_include_the_whole_test_set(dream4):
    pairs = unmeasured_pairs(Experiment(dream4.train))
    assert len(pairs.merge(dream4.conditions)) == 20
    assert pairs.merge(dream4.train).empty


def test_two_doses_of_one_ligand_are_no_pair(tidy):
    data = tidy({(name, "", 30): {"R": 1} for name in ["A@1", "A@5", "B"]})
    assert unmeasured_pairs(Experiment(data))["stimuli"].tolist() == ["A@1+B", "A@5+B"]


def test_conditions_go_to_their_own_line_at_every_time(dream4):
    asked = pd.DataFrame({"stimuli": ["A", "B"], "inhibitors": "", "cell_line": ["x", "y"]})
    rows = for_line(asked, "y", Experiment(dream4.train)).to_numpy().tolist()
    assert rows == [["B", "", 30], ["B", "", 180]]


def test_lines_are_split_whatever_the_columns_spelling():
    table = pd.DataFrame({"Cell Line": ["a", "B", "a"], "x": [1, 2, 3]})
    assert {line: len(rows) for line, rows in split_lines(table).items()} == {"a": 2, "B": 1}
    assert list(split_lines(table, " b")) == ["B"]
    with pytest.raises(InputError, match="names: a, B"):
        split_lines(table, "c")


def test_an_error_names_its_cell_line():
    with pytest.raises(InputError, match="Cell line a: The data table lacks"):
        each({"a": pd.DataFrame(), "b": pd.DataFrame()}, Experiment)


def test_file_names_are_safe_and_distinct():
    endings = file_endings(["../a", "A", "a/"]).values()
    assert list(endings) == ["_1_a", "_2_A", "_3_a"]


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " =1"])
def test_formulas_stay_text_and_numbers_stay_numbers(text):
    assert as_text(text) == f"'{text}"
    assert [as_text(cell) for cell in ["-1", "-", "a=b", -2.0]] == ["-1", "-", "a=b", -2.0]
