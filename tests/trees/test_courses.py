"""Early time courses predict a late response. All tables are synthetic."""

import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, SignalResponse

TIMES = [0, 5, 15, 30, 60]


@pytest.fixture
def repeated():
    """Death follows ERK's peak, whenever that comes, and stands on every row of its course."""
    rng, rows = np.random.default_rng(0), []
    for number, peak in enumerate(np.tile([2.0, 6, 18], 7)):
        erk = np.where(np.arange(5) == rng.integers(1, 5), peak, 1) * rng.lognormal(0, 0.05, 5)
        death = peak * rng.lognormal(0, 0.1)
        rows += zip([f"c{number}"] * 5, TIMES, erk, rng.lognormal(size=5), [death] * 5, strict=True)
    return pd.DataFrame(rows, columns=["treatment", "time", "ERK", "JNK", "death"])


def with_late_row(table):
    late = table.query("time == 0").assign(time=1440, ERK=np.nan, JNK=np.nan)
    return pd.concat([table.assign(death=np.nan), late])


@pytest.mark.parametrize("layout", [pd.DataFrame.copy, with_late_row])
def test_a_course_is_one_condition_and_its_peak_is_named(repeated, layout):
    study = SignalResponse("death").fit(layout(repeated).sample(frac=1, random_state=0))
    assert study.nodes_.feature[0] == "ERK peak"
    assert study.validate().conditions["tree"] == 21


def test_peak_area_and_late_level_by_hand(repeated):
    repeated.loc[:4, "ERK"] = [1, 3, 5, 2, 4]
    made = SignalResponse("death").fit(repeated).dataset_.values.loc["c0"].iloc[0]
    assert list(made[["ERK at time 5", "ERK peak", "ERK late level"]]) == [3, 5, 3]
    assert made["ERK area"] == 5 * 2 + 10 * 4 + 15 * 3.5 + 30 * 3


def test_only_times_before_the_response_are_signals(repeated):
    last = repeated.assign(death=repeated.death.where(repeated.time == 60))
    assert SignalResponse("death").fit(last).model_.columns.times == TIMES[:-1]
    assert SignalResponse("JNK", response_time=30).fit(repeated).model_.columns.times == TIMES[:3]
    with pytest.raises(InputError, match="No response at time 45"):
        SignalResponse("JNK", response_time=45).fit(repeated)


def test_a_saved_model_predicts_whole_new_courses(repeated, tmp_path):
    study = SignalResponse("death").fit(repeated)
    study.stability(1)
    study.save(tmp_path / "model.json")
    new = repeated.drop(columns="death").iloc[::-1]
    result = SignalResponse.load(tmp_path / "model.json").predict(new)
    assert list(result.value) == pytest.approx(list(repeated.death[::-1]), rel=0.35)
