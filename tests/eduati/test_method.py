"""Tables, network and prediction against plain loops and worked examples."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from cascadelib import BooleanLinear, InputError, NoiseModel
from cascadelib.eduati.network import find_links, redundant
from cascadelib.eduati.tables import Scores
from cascadelib.experiment.measurements import Experiment
from cascadelib.experiment.noise import DREAM4_NOISE


def condition(stimuli, inhibitors, time=30):
    return pd.DataFrame({"stimuli": [stimuli], "inhibitors": inhibitors, "time": time})


@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_the_equations_written_as_loops(tidy, seed):
    rng = np.random.default_rng(seed)
    wells = product(["", *"ABC"], ["", *"XY"], (0, 10, 60))
    data = tidy({well: dict(zip("PQR", rng.lognormal(7, 1, 3), strict=True)) for well in wells})
    x = data.set_index(["readout", "stimuli", "inhibitors", "time"])["value"].to_dict()

    def z(readout, high, low, t):
        a, a0, b, b0 = (x[readout, *c, time] for c in (high, low) for time in (t, 0))
        return (a - a0 - b + b0) / sum(300**2 + (0.08 * v) ** 2 for v in (a, a0, b, b0)) ** 0.5

    for row in BooleanLinear(noise=DREAM4_NOISE).fit(data).tables_.itertuples():
        i, j, readout = row.stimulus, row.inhibitor, row.readout
        rise = max(0, *(z(readout, (i, ""), ("", ""), t) for t in (10, 60)))
        fall = max(0, *(z(readout, (i, ""), (i, j), t) for t in (10, 60)))
        assert (row.stimulus_score, row.inhibitor_score) == pytest.approx((rise, -fall))
        assert row.inhibitor_acts == (min(rise, fall) > 2.5)


@pytest.mark.parametrize("seed", range(5))
def test_effects_that_add_are_predicted_exactly(tidy, seed):
    rng = np.random.default_rng(seed)
    gain = dict(zip("ABC", rng.uniform(5000, 9000, 3), strict=True))
    loss = dict(zip(product("ABC", "XY"), rng.uniform(1000, 2000, 6), strict=True))

    def level(stimuli, inhibitors):
        return 500 + sum(gain[i] - sum(loss[i, j] for j in inhibitors) for i in stimuli)

    wells = {(i, j, 30): {"R": level(i, j)} for i, j in product(["", *"ABC"], ["", *"XY"])}
    model = BooleanLinear(noise=NoiseModel(10, 0)).fit(tidy(wells | {("", "", 0): {"R": 500}}))
    for stimuli, inhibitors in product(["", "A", "AB", "ABC"], ["", "Y", "XY"]):
        predicted = model.predict(condition("+".join(stimuli), "+".join(inhibitors)))["predicted"]
        assert predicted.item() == pytest.approx(level(stimuli, inhibitors))


def test_row_order_changes_nothing(dream4):
    fits = [
        BooleanLinear().fit(d) for d in (dream4.train, dream4.train.sample(frac=1, random_state=0))
    ]
    pd.testing.assert_frame_equal(fits[0].links_, fits[1].links_)


def test_levels_are_clipped_at_zero_unless_the_data_is_logged(tidy):
    levels = {
        ("", "", 0): 1,
        ("", "", 30): 1,
        ("A", "", 30): 10,
        ("A", "X", 30): 2,
        ("A", "Y", 30): 2,
    }
    data = tidy({well: {"R": level} for well, level in levels.items()})
    model = BooleanLinear(noise=NoiseModel(0.1, 0))
    assert model.fit(data).predict(condition("A", "X+Y"))["predicted"].item() == 0
    logged = data.assign(value=data["value"] - 5)
    assert model.fit(logged).predict(condition("A", "X+Y"))["predicted"].item() == -11


def test_two_direct_links_cannot_prune_each_other():
    stimulus = np.array([[5.0, 6.0], [9.0, 0.0], [0.0, 9.0]])
    inhibitor = np.zeros((3, 2, 2))
    inhibitor[1, 1, 0] = inhibitor[2, 0, 1] = 9  # T reaches A through B, and U reaches B through A
    links = find_links(Scores(["S", "T", "U"], ["A", "B"], ["A", "B"], stimulus, inhibitor), 2.5)
    assert [link[:3] for link in redundant(links, {"A": "A", "B": "B"})] == [("S", "", "A")]


def test_each_baseline_comes_from_the_nearest_source(tidy):
    starts = {("", "", 0): [90, 110], ("", "X", 0): 50, ("B", "", 0): 130, ("", "Y", 0): 80}
    later = {(i, j, 30): 1 for i, j in [("A", "X"), ("B", ""), ("A", "Z")]}
    experiment = Experiment(tidy({well: {"R": v} for well, v in (starts | later).items()}))
    found = [
        experiment.baseline(c).item() for c in [(("A",), ("X",)), (("B",), ()), (("A",), ("Z",))]
    ]
    assert found == [50, 130, 110]
    assert experiment.baseline(((), ("X", "Y"))).item() == 110 - 60 - 30


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.assign(cell_line=np.where(data.index % 2, "a", "b")), "never pooled"),
        (lambda data: data.drop(columns="time"), "lacks time"),
        (lambda data: data.assign(value="high"), "must hold numbers"),
        (lambda data: data.assign(value=np.inf), "infinite"),
        (lambda data: data.iloc[:0], "no measured value"),
        (lambda data: data.assign(value=1.0), "noise cannot be estimated"),
        (lambda data: data.query("time > 0 and stimuli != ''"), "untreated control"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(dream4, spoil, message):
    with pytest.raises(InputError, match=message):
        BooleanLinear().fit(spoil(dream4.train))


@pytest.mark.parametrize(
    ("asked", "message"),
    [(("EGF", ""), "stimulus 'EGF'"), (("", "RAF"), "inhibitor 'RAF'"), (("", "", 7), "Time 7")],
)
def test_unknown_conditions_are_refused(dream4, asked, message):
    with pytest.raises(InputError, match=message):
        BooleanLinear(noise=DREAM4_NOISE).fit(dream4.train).predict(condition(*asked))


def test_a_design_past_the_limit_is_refused(tidy):
    with pytest.raises(InputError, match="30,000,000"):
        Experiment(tidy({(f"S{n}", "", n): {f"R{n}": 1} for n in range(400)}))
