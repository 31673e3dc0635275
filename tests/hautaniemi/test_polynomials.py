import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval
from scipy.stats import norm

from cascadelib import InputError
from cascadelib.hautaniemi import polynomials, validation
from cascadelib.hautaniemi.doses import DoseAxis
from cascadelib.hautaniemi.polynomials import fit_polynomial, nml

DOSES = np.array([0.1, 0.3, 1, 3])


def test_the_criterion_on_a_worked_example():
    # n = 4, k = 1, τ = 1.25 and nR = 25.
    expected = 3 * np.log(1.25) + np.log(25) + 2 * np.log(4 / 3)
    assert nml(np.array([1.0, 2, 3, 4]), np.full(4, 2.5), 1) == pytest.approx(expected)


@pytest.mark.parametrize("coefficients", [[3], [1, 2], [1, 4, -1.5]])
def test_planted_orders_are_recovered(coefficients):
    rng, x = np.random.default_rng(0), np.linspace(0, 3, 12)
    noisy = polyval(x, coefficients) + rng.normal(0, 0.1, (100, 12))
    orders = np.array([fit_polynomial(x, y).order for y in noisy])
    assert np.mean(orders == len(coefficients) - 1) > 0.9


@pytest.mark.parametrize(
    ("values", "order"), [(0 * DOSES, 0), (0 * DOSES + 4.1, 0), (2 * DOSES, 1), (DOSES**2, 2)]
)
def test_an_exact_fit_takes_the_lowest_order(values, order):
    assert fit_polynomial(DOSES, values).order == order


def test_a_mean_of_zero_does_not_hide_a_slope():
    assert fit_polynomial(np.arange(4), [-3.01, -0.97, 0.97, 3.01]).order == 1


@pytest.mark.parametrize(("n", "order"), [(1, 0), (2, 0), (3, 1)])
def test_a_degree_of_freedom_is_left(n, order):
    assert fit_polynomial(DOSES[:n], DOSES[:n] ** 1.01).order == order


def test_each_space():
    assert fit_polynomial(DOSES, 1 + np.log2(DOSES), "log").coefficients == pytest.approx([1, 1])
    power = fit_polynomial(DOSES, 8 * DOSES**2, "loglog")
    assert power.coefficients == pytest.approx([3, 2])
    assert power(np.array([2.0])) == pytest.approx(32)
    with pytest.raises(InputError, match="positive"):
        fit_polynomial(DOSES, DOSES - 1, "loglog")


def test_the_published_speed_curves_come_back(paper):
    steps = paper.steps
    table = polynomials.model_table(steps.polynomials, steps.estimates).query("variable == 'speed'")
    expected = np.array([[4.1, 0, 0, 3.4], [5.8, 0.07, -0.49, 3.0]])
    assert table[["constant", "x", "x²", "pooled_sd"]].to_numpy() == pytest.approx(expected)


def test_z_tests_reject_an_estimate_that_left_its_curve(paper):
    steps = paper.steps
    median = steps.estimates.median.copy()
    median.loc[("1", 1.0), "speed"] += 6
    tests = validation.z_tests(steps.polynomials, steps.estimates._replace(median=median))
    [row] = tests.query("variable == 'speed' and rejected").itertuples()
    assert (row.dose, row.z, row.p_value) == pytest.approx((1, 2, 2 * norm.sf(2)))


@pytest.mark.parametrize(
    ("doses", "logarithmic"),
    [([0.01, 0.1, 1], True), ([0, 1, 10, 100], True), (range(50), False), ([-9, -8, -6], False)],
)
def test_only_a_dilution_series_gets_a_log_grid(doses, logarithmic):
    doses = np.array(doses, dtype=float)
    axis = DoseAxis.of(doses)
    grid = axis.grid(doses[0], doses[-1], 9)
    assert axis.logarithmic == logarithmic
    assert grid[[0, -1]] == pytest.approx(doses[[0, -1]])
    assert np.diff(axis.position(grid), 2) == pytest.approx(0, abs=1e-9)
