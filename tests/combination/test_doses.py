import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, curve_fit

from cascadelib import CombinationModel, InputError
from cascadelib.combination.synergy import loewe

DOSES = [0, 0.03, 0.1, 0.3, 1, 3, 10, 30]
KEYS = ["stimuli", "inhibitors", "time"]


def left(dose, half=1.0, slope=1.0):
    return 1 / (1 + (dose / half) ** slope)


def plate(level, second=(0,), readouts=1, replicates=3, cv=0.04, seed=0):
    """Synthetic levels under doses of drugs A and B."""
    rows = [
        ("+".join(f"{n}@{d:g}" for n, d in [("A", a), ("B", b)] if d), f"R{r}", level(a, b))
        for a in DOSES
        for b in second
        for r in range(readouts)
    ]
    table = pd.DataFrame(rows * replicates, columns=["inhibitors", "readout", "value"])
    noise = np.random.default_rng(seed).lognormal(0, cv, len(table))
    return table.assign(cell_line="x", stimuli="", time=72, value=table.value * noise)


def ask(model, *inhibitors):
    return model.predict(pd.DataFrame({"stimuli": "", "inhibitors": inhibitors, "time": 72}))


def curve(a, _=0):
    return 100 + 900 * left(a)


def bliss(a, b):
    return 1000 * (0.2 + 0.8 * left(a)) * (0.2 + 0.8 * left(b, 2))


def sham(a, b):
    return 100 + 900 * left(a + b, slope=2)


def test_predicts_between_doses_and_doubts_beyond_them():
    model = CombinationModel().fit(plate(curve))
    found = ask(model, "A@0.5", "A@2", "A@3000")
    np.testing.assert_allclose(found.predicted[:2], [curve(0.5), curve(2)], rtol=0.05)
    width = found.upper / found.lower
    assert width[2] > 1.2 * width[1]


def test_spellings_of_a_dose_agree():
    found = ask(CombinationModel().fit(plate(curve)), "A@2", "A@2.0", "A@0.5+A@1.5", "A@0", "")
    assert found.predicted[:3].nunique() == found.predicted[3:].nunique() == 1


@pytest.mark.parametrize("name", ["A", "A@-1", "A@inf", "C@1"])
def test_refuses_a_dose_that_means_nothing(name):
    with pytest.raises(InputError, match="never uses"):
        ask(CombinationModel().fit(plate(curve)), name)


def test_half_dose_agrees_with_least_squares():
    data = plate(curve, cv=0.01)
    dose = data.inhibitors.str[2:].replace("", "0").astype(float)
    (_, change, half, slope), _ = curve_fit(
        lambda d, low, span, h, s: low + span * left(d, h, s), dose, data.value, [100, 900, 1, 1]
    )
    found = CombinationModel().fit(data).half_doses().iloc[0]
    assert [found.half_dose, found.slope, -found.change] == pytest.approx(
        [half, slope, change], 0.1
    )


@pytest.mark.parametrize("replicates", [1, 3])
def test_half_dose_intervals_hold_the_truth(replicates):
    table = CombinationModel().fit(plate(curve, readouts=150, replicates=replicates)).half_doses()
    assert table.half_dose.notna().mean() > 0.95
    assert ((table.lower < 1) & (table.upper > 1)).mean() > 0.85
    assert (table.upper / table.lower).median() < 2


@pytest.mark.parametrize(
    ("level", "note"),
    [
        (lambda a, _: 500, "no clear effect"),
        (lambda a, _: 100 + 30 * a, "no plateau"),
        (lambda a, _: 100 + 900 * left(a, 0.002), "below the lowest"),
        (lambda a, _: 100 + 900 * left(a, 3) * (1 - left(a, 0.2)), "rises and falls"),
    ],
)
def test_says_why_a_half_dose_cannot_be_told(level, note):
    table = CombinationModel().fit(plate(level, readouts=20)).half_doses()
    assert table.note.str.startswith(note).mean() >= 0.9
    assert table.half_dose.isna().mean() >= 0.9


def test_logged_levels_give_the_same_half_dose():
    data = plate(curve)
    logged = data.assign(value=np.log10(data.value))
    logged.attrs["scale"] = "log10"
    plain, other = (CombinationModel().fit(x).half_doses().half_dose[0] for x in (data, logged))
    assert other == pytest.approx(plain, rel=0.1)


def test_curves_carry_the_measured_means():
    data = plate(curve)
    table = CombinationModel().fit(data).dose_curves()
    assert table.dropna().dose.tolist() == DOSES and table.dose.is_monotonic_increasing
    assert table.value[0] == pytest.approx(data.value[data.inhibitors == ""].mean())


def test_the_edges_of_a_matrix_predict_its_inside_and_a_sample_of_it_helps():
    data = plate(lambda a, b: bliss(a * (1 + b), b), DOSES, replicates=1)
    inside = data[data.inhibitors.str.contains("+", regex=False)]
    test = inside[::2]

    def error(hidden):
        found = CombinationModel().fit(data.drop(hidden.index)).predict(test)
        return np.sqrt(np.mean(np.log(found.predicted / test.value.to_numpy()) ** 2))

    assert error(test) < 0.6 * error(inside) and error(inside) < 0.6


@pytest.mark.parametrize("factor", [0.3, 3])
def test_a_failed_control_does_not_decide_a_matrix(factor):
    data = plate(bliss, DOSES, replicates=1)
    inside = data.inhibitors.str.contains("+", regex=False)
    failed = data.assign(value=data.value * np.where(data.inhibitors == "", factor, 1))
    clean, found = (
        CombinationModel().fit(x[~inside]).predict(data[inside]) for x in (data, failed)
    )
    assert (found.predicted / clean.predicted).between(0.8, 1.25).all()


def test_a_titration_that_related_lines_lack_keeps_its_curve():
    own = plate(bliss, DOSES).query("~inhibitors.str.contains('+', regex=False)")
    other = own[~own.inhibitors.str.startswith("B")].assign(cell_line="y")
    found = ask(CombinationModel().fit(own, related=other), "B@0.2", "B@2", "B@20").predicted
    np.testing.assert_allclose(found, [bliss(0, dose) for dose in (0.2, 2, 20)], rtol=0.08)


def test_loewe_solves_its_equation():
    doses, (change, half, slope) = np.array([1.0, 4]), np.array([[-80, -50], [2, 1], [1, 2.0]])

    def shares(effect):
        return sum(doses / (half * (effect / (change - effect)) ** (1 / slope))) - 1

    found = loewe(doses, *(x[:, None, None] for x in (change, half, slope)))
    assert found.item() == pytest.approx(brentq(shares, -49.99, -1), rel=1e-4)


@pytest.mark.parametrize("replicates", [1, 3])
@pytest.mark.parametrize(("level", "reference"), [(bliss, "Bliss"), (sham, "Loewe")])
def test_no_synergy_where_the_reference_is_true(level, reference, replicates):
    table = CombinationModel().fit(plate(level, DOSES, 10, replicates)).synergy()
    table = table[table.reference == reference]
    assert len(table) == 490 and (table.call != "").mean() < 0.01
    assert ((table.lower < 0) & (table.upper > 0)).mean() > 0.85


@pytest.mark.parametrize(("factor", "call"), [(0.5, "synergy"), (1.6, "antagonism")])
def test_finds_a_planted_interaction(factor, call):
    data = plate(lambda a, b: bliss(a, b) * (factor if a > 2 and b > 2 else 1), DOSES)
    table = CombinationModel().fit(data).synergy().query("reference == 'Bliss'")
    assert 8 <= (table.call == call).sum() <= 11
    row = table.set_index("inhibitors").loc["A@10+B@10"]
    assert row.excess == pytest.approx((1 - factor) * bliss(10, 10), rel=0.25)


def test_percent_inhibition_that_follows_bliss_is_not_called():
    data = plate(lambda a, b: 100 * left(a) * left(b, 2), DOSES, cv=0)
    noise = np.random.default_rng(0).normal(0, 3, len(data))
    table = CombinationModel().fit(data.assign(value=100 - data.value + noise)).synergy()
    assert (table.query("reference == 'Bliss'").call != "").sum() <= 1


def test_tables_are_empty_without_doses_or_mixtures():
    model = CombinationModel().fit(plate(curve).query("inhibitors in ['', 'A@1']"))
    assert model.half_doses().empty and model.dose_curves().empty and model.synergy().empty
