import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from cascadelib import SignalResponse, plots
from cascadelib.hautaniemi import synthetic
from cascadelib.plots import dose_response, trees
from cascadelib.plots.theme import RED

NAME = '<b>"$x_$'
LANES = pd.MultiIndex.from_product([["a"], [1, 2, 3]], names=["group", "dose"])


@pytest.fixture(scope="module")
def study():
    table = synthetic.drug_screen().rename(columns={"ERK": NAME})
    study = SignalResponse("mitosis", "dose", "drug", signals=[NAME, "RSK"], n_trees=3).fit(table)
    study.validate()
    return study


@pytest.fixture
def ax():
    figure, [ax] = plots.panels()
    yield ax
    figure.savefig(io.BytesIO(), format="svg")  # names must survive drawing


def widths(ax):
    return [bar.get_width() for bar in ax.patches]


def test_a_tree_shows_its_splits_and_its_leaves_from_left_to_right(study, ax):
    trees.tree(study.nodes_, ax)
    texts = {text.get_text(): text.get_position()[0] for text in ax.findobj(Text)}
    leaves = sorted((text for text in texts if text.endswith(" right")), key=texts.get)
    assert NAME in texts
    assert [leaf.split()[1] for leaf in leaves] == list(study.rules_.predicted)
    assert any(text.startswith("≤") and text in study.rules_.conditions[1] for text in texts)


def test_accuracy_bars_and_intervals(study, ax):
    scores = study.validation_.scores
    trees.accuracy(scores, ax)
    assert widths(ax) == list(scores.accuracy)
    assert [line[0, 0] for line in ax.collections[0].get_segments()] == list(scores.lower)


def test_confusion_drops_classes_that_never_occur(ax):
    trees.confusion(pd.DataFrame([[3, 0, 1], [0, 0, 0], [0, 0, 2]], [*"abc"], [*"abc"]), ax)
    assert [text.get_text() for text in ax.texts] == ["3", "1", "0", "2"]


def test_importance_bars(study, ax):
    trees.importance(study.importance_, ax)
    assert widths(ax) == list(study.importance_.to_numpy().T.ravel())


def test_stability_bars(study, ax):
    table = study.stability(2)
    trees.stability(table, ax)
    assert widths(ax)[: len(table)] == list(table.recurs)


def test_the_chosen_tree_is_marked(study, ax):
    trees.distinct_trees(study.trees_, ax)
    assert ax.collections[1].get_offsets()[0, 1] == study.trees_.simulated_cost.min()


def test_what_if_hatches_only_the_unmeasured_range(study, ax):
    shift = study.what_if(NAME, 0.3).query("group == 'drug 2'")
    trees.what_if(shift, ax, "dose")
    hatched = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert hatched.min() == shift.query("outside_range").dose.min() > shift.dose.min()
    assert list(ax.lines[1].get_ydata()) == list(shift.query("predicted == 'low'").after)
    assert ax.get_xscale() == "log"


def test_a_dose_of_zero_stays_on_the_axis(ax):
    dose_response.dose_axis(pd.Series([0, 0.1, 1, 10]), ax, "dose")
    assert ax.get_xscale() == "symlog"


def test_denser_bands_are_darker(ax):
    dose_response.bands(pd.DataFrame([[100, np.nan, 1000]], columns=LANES), ax)
    faint, dense = (band.get_facecolor()[0] for band in ax.patches)
    assert dense < faint


def test_lanes_have_a_line_per_blot(ax):
    dose_response.lanes(pd.DataFrame([[1, 2, 3], [4, 5, 6]], columns=LANES), ax, "density")
    assert [list(line.get_ydata()) for line in ax.lines] == [[1, 2, 3], [4, 5, 6]]


def test_only_removed_replicates_are_starred(ax):
    dose_response.replicates(pd.DataFrame(np.eye(3), [*"abc"]), ["b"], ax)
    [star] = [line for line in ax.lines if line.get_marker() == "*"]
    assert (round(star.get_xdata()[0]), star.get_color()) == (1, RED)


def test_curves_and_classes(ax):
    lines = pd.Series([1.0, 2, 3], LANES)
    dose_response.curves(lines, lines.reset_index(name="median").assign(sd=1), ax, {"a": "first"})
    dose_response.classes([1, 2], ["low", "medium", "high"], ax)
    assert ax.get_legend_handles_labels()[1] == ["first"]
    assert ax.texts[1].get_position()[1] == 1.5


def test_z_scores_show_every_estimate(ax):
    tests = pd.DataFrame({"variable": [*"aab"], "z": [0.5, -3, 1], "rejected": [0, 1, 0]})
    dose_response.z_scores(tests, ax)
    assert list(ax.collections[0].get_offsets()[:, 1]) == list(tests.z)


def test_a_split_shows_the_conditions_that_reach_it(study, ax):
    nodes, conditions = study.nodes_, study.conditions_
    node = nodes.index[nodes.left >= 0][1]
    trees.split(conditions, nodes, node, "mitosis", ax)
    faint, *marked = (len(dots.get_offsets()) for dots in ax.collections)
    assert (faint, sum(marked)) == (35 - nodes.measured[node], nodes.measured[node])
    assert ax.lines[-1].get_xdata()[0] == nodes.threshold[node]


def test_each_condition_stands_over_its_rule(study, ax):
    trees.leaves(study.conditions_, "mitosis", ax)
    dots = pd.DataFrame(np.vstack([own.get_offsets() for own in ax.collections])).sort_values(1)
    assert list(dots[0].round()) == list(study.conditions_.sort_values("mitosis").rule)
    assert ax.get_legend().get_texts()[0].get_text() == f"low ({study.nodes_.boundaries.max()})"


def test_held_out_numbers(study, ax):
    trees.numbers(study.validation_.numbers, ax)
    assert list(ax.collections[1].get_offsets()[:, 1]) == list(study.validation_.numbers.tree)


def test_nine_classes_have_nine_colours_and_short_names():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 4)), columns=[*"xyab"])
    study = SignalResponse(["a", "b"], max_depth=1).fit(table)
    study.validate()
    _, axes = plots.panels(1, 2)
    trees.leaves(study.conditions_, "a", axes[0])
    trees.confusion(study.validation_.confusion, axes[1])
    assert len({tuple(dots.get_facecolor()[0]) for dots in axes[0].collections}) == 9
    assert axes[1].get_yticklabels()[2].get_text() == "low, high"
    assert axes[1].get_ylabel() == "measured\na, b"
