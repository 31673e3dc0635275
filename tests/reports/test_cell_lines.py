import os

import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

from cascadelib import InputError
from cascadelib.experiment.measurements import Experiment
from cascadelib.reports import CellLines

TABLE = pd.DataFrame({"cell_line": ["a", "B", "a", "c"], "x": [1.0, 2.0, 3.0, 4.0]})


def test_lines_are_split_and_stacked_again():
    lines = CellLines.split(TABLE)
    assert list(lines) == ["a", "B", "c"]
    assert lines.table().to_numpy().tolist() == [["a", 1], ["a", 3], ["B", 2], ["c", 4]]
    grouped = TABLE.copy()
    grouped.attrs["declaration"] = 'group = ["Cell_Line"]'
    assert list(CellLines.split(grouped)) == [""]


def test_new_rows_go_to_their_own_lines_model():
    known = CellLines.split(TABLE)
    assert CellLines({"b": 1}).spelt_as(known) == {"B": 1}
    with pytest.raises(InputError, match="has no model"):
        CellLines({"": 1}).spelt_as(known)


def test_each_line_has_its_own_model_and_its_own_argument():
    lines = CellLines.split(TABLE).map(pd.DataFrame.drop, columns="cell_line")
    models = lines.fit(StandardScaler(with_std=False))
    assert [model.mean_[0] for model in models.values()] == [2, 2, 4]
    assert models.map(StandardScaler.transform, lines)["a"].tolist() == [[-1], [1]]


def test_jobs_run_in_other_processes_and_keep_their_order():
    results = CellLines.split(TABLE, jobs=2).map(lambda rows: (rows["x"].sum(), os.getpid()))
    assert [total for total, _ in results.values()] == [4, 2, 4]
    assert os.getpid() not in [pid for _, pid in results.values()]


def test_what_lines_share_is_said_once():
    lines = CellLines({"a": ["All.", "Two."], "b": ["All.", "Two."], "c": ["All.", "One."]})
    assert lines.sentences() == ["All.", "a, b: Two.", "c: One."]


def test_an_error_names_its_cell_line_unless_all_have_it(dream4):
    with pytest.raises(InputError, match="^Cell line b: "):
        CellLines({"a": dream4.train, "b": pd.DataFrame()}).map(Experiment)
    with pytest.raises(InputError, match="^The data table lacks"):
        CellLines({"a": pd.DataFrame(), "b": pd.DataFrame()}).attempt(Experiment)


def test_one_bad_line_need_not_stop_the_rest(dream4):
    done = CellLines({"a": pd.DataFrame(), "b": dream4.train}).attempt(Experiment)
    assert list(done) == ["b"]
    assert done.left_out[0].startswith("a was left out: The data table lacks")


def test_file_names_are_safe_and_distinct():
    endings = CellLines.fromkeys(["../a", "A", "a/"]).endings().values()
    assert list(endings) == ["_1_a", "_2_A", "_3_a"]
