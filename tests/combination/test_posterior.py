import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import approx_fprime, minimize

from cascadelib import NoiseModel
from cascadelib.combination.activity import Design, Row
from cascadelib.combination.assay import Assay, find_ceiling
from cascadelib.combination.posterior import Measurements, Posterior, _Priors

NOISE = NoiseModel(300, 0.08)
ROWS = [Row((), (), start=True), Row((), ()), Row(("A",), ()), Row(("B",), ()), Row(("A",), ("K",))]
MIXTURE = Row(("A", "B"), ("K", "L"))
LEVELS = np.array([[900.0], [1000], [9000], [5000], [3000]])


@pytest.fixture(scope="module")
def posterior():
    data = Measurements(ROWS, LEVELS, np.full(LEVELS.shape, 2), np.zeros_like(LEVELS))
    return Posterior(data, Assay(LEVELS, NOISE, np.ones(1), (0, 25_000)))


@pytest.mark.parametrize(("tau", "joint"), [(1, 7), (0.5, 5), (0.01, 4)])
def test_stimuli_combine_between_their_sum_and_their_maximum(tau, joint):
    design = Design([Row(("A", "B"), ("K",))], set())
    factors = {("response", "A"): 3, ("response", "B"): 4, ("overlap",): tau}
    factors |= {("floor",): 10, ("basal",): 2, ("inhibitor", "K"): 0.5}
    values = np.log([[factors.get(term, 1)] for term in design.terms])
    assert np.exp(design.evaluate(values)[0]).item() == pytest.approx(10 + 0.5 * (2 + joint))


def test_jacobian_matches_finite_differences():
    design = Design([*ROWS, MIXTURE], set())
    flat = np.random.default_rng(0).normal(0, 0.5, 2 * len(design.terms))
    numeric = approx_fprime(flat, lambda x: design.evaluate(x.reshape(2, -1).T)[0].T.ravel())
    log_activity, slopes = design.evaluate(flat.reshape(2, -1).T)
    exact = design.jacobian(slopes, np.ones_like(log_activity)).toarray()
    np.testing.assert_allclose(exact, numeric, atol=1e-6)


def test_finds_the_minimum_that_a_general_optimiser_finds(posterior):
    design = Design(ROWS, posterior._followed)
    priors = _Priors(design.terms, posterior._anchors)

    def misfit(values):
        return posterior._assess(design, priors, values[:, None])[0].item()

    ours = np.array([posterior._fitted[term].item() for term in design.terms])
    assert misfit(ours) == pytest.approx(minimize(misfit, priors.mean.ravel()).fun, abs=0.01)


def test_covariance_matches_a_dense_gaussian_process(posterior):
    asked = [MIXTURE, ROWS[2]]
    design = Design(ROWS + asked, posterior._followed)
    priors = _Priors(design.terms, posterior._anchors)
    values = np.array(list(map(posterior._fitted.get, design.terms, priors.mean)))

    def levels(x):
        return posterior.assay.read(design.evaluate(x[:, None])[0])[0].ravel()

    slopes = approx_fprime(values.ravel(), levels, 1e-7)
    kernel = slopes / priors.weigh(values)[1].T @ slopes.T
    seen = kernel[:5, :5] + np.diag(NOISE.variance(levels(values.ravel())[:5]) / 2)
    expected = kernel[5:, 5:] - kernel[5:, :5] @ np.linalg.solve(seen, kernel[:5, 5:])
    found = posterior.at(asked).covariance(np.eye(2))[0]
    np.testing.assert_allclose(found, expected * posterior.scale, rtol=1e-4)


def test_standardising_integrates_one_over_the_noise(posterior):
    expected = quad(lambda level: NOISE.variance(level) ** -0.5, 0, 9000)[0]
    assert posterior.assay.standardise(9000).item() == pytest.approx(expected)


def test_ceiling_is_close_only_when_levels_crowd_under_it():
    assert find_ceiling(np.array([500, np.nan, 9000]), NOISE) == 17_500
    assert find_ceiling(np.r_[500, np.linspace(24_000, 25_000, 12)], NoiseModel(1, 0)) < 26_000
