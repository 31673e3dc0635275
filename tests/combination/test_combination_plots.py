import pandas as pd
from matplotlib.colors import to_hex

from cascadelib import plots
from cascadelib.plots import combination
from cascadelib.plots.theme import BLUE, GREY, RED

MIXES = pd.DataFrame({"stimuli": ["A+B", "$x_$"], "inhibitors": ["K", ""]})


def test_intervals_span_their_bounds_and_keep_names_as_text():
    figure, (ax,) = plots.panels()
    table = MIXES.assign(predicted=[2, 5], lower=[1, 4], upper=[3, 8], value=[2.5, 9])
    combination.intervals(table, ax)
    figure.draw_without_rendering()
    assert [list(line[:, 0]) for line in ax.collections[0].get_segments()] == [[1, 3], [4, 8]]
    assert [list(line.get_xdata()) for line in ax.lines] == [[2, 5], [2.5, 9]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["A+B + Ki", "$x_$"]


def test_effects_are_coloured_only_when_their_sign_is_clear():
    _, (ax,) = plots.panels()
    table = pd.DataFrame({"stimulus": "A", "inhibitor": ["", "K", "L"], "change": [5, -5, 1]})
    combination.effects(table.assign(lower=table.change - 2, upper=table.change + 2), ax)
    assert [to_hex(c).upper() for c in ax.collections[0].get_colors()] == [RED, BLUE, GREY]


def test_gains_are_percentages_and_replays_put_before_on_x():
    _, (left, right) = plots.panels(1, 2)
    combination.gains(MIXES.assign(gain=[0.5, 0.25]), left)
    runs = pd.DataFrame({"choice": ["suggested", "random"], "before": [3, 4], "after": [1, 2]})
    combination.replays(runs, right)
    assert [bar.get_width() for bar in left.patches] == [50, 25]
    assert [points.get_offsets().tolist() for points in right.collections] == [[[4, 2]], [[3, 1]]]


def test_a_dose_curve_is_on_a_log_axis_with_the_untreated_level_beside_it():
    _, (ax,) = plots.panels()
    table = pd.DataFrame({"dose": [0, 1, 10], "predicted": [9, 6, 2], "value": [8, 7, 1]})
    combination.dose_curve(table.assign(lower=0, upper=10, treatment="A", readout="ERK"), ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [[6, 2], [7, 1], [8, 8]]
    assert ax.get_xscale() == "log"


def test_synergy_is_laid_out_by_dose_and_marks_calls():
    _, (ax,) = plots.panels()
    table = pd.DataFrame({"inhibitors": ["A@10+B@1", "A@2+B@1"], "excess": [5, -1]})
    combination.synergy(table.assign(stimuli="", reference="Bliss", call=["synergy", ""]), ax)
    assert ax.images[0].get_array().tolist() == [[-1, 5]]
    assert ax.lines[0].get_xydata().tolist() == [[1, 0]]
