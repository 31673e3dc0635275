import numpy as np
import pytest
from scipy import sparse
from scipy.integrate import quad
from scipy.optimize import approx_fprime, minimize

from cascadelib import NoiseModel
from cascadelib.combination.activity import Design, Row
from cascadelib.combination.assay import Assay, find_ceiling
from cascadelib.combination.curvature import Curvature
from cascadelib.combination.posterior import Measurements, Posterior, fit_together
from cascadelib.combination.priors import Priors

NOISE = NoiseModel(300, 0.08)
ROWS = [Row((), (), start=True), Row((), ()), Row(("A",), ()), Row(("B",), ()), Row(("A",), ("K",))]
MIXTURE = Row(("A", "B"), ("K", "L"))
LEVELS = np.array([[900.0], [1000], [9000], [5000], [3000]])


@pytest.fixture(scope="module")
def posterior():
    data = Measurements(ROWS, LEVELS, np.full(LEVELS.shape, 2), np.zeros_like(LEVELS))
    assay = Assay(LEVELS, NoiseModel(100, 0.08), np.ones(1), (0, 25_000))
    posterior = Posterior(Design(ROWS, {(), ("K",)}), data, assay)
    fit_together([posterior])
    return posterior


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
    def misfit(values):
        return posterior._assess(values.reshape(-1, 1))[0].item()

    best = minimize(misfit, posterior.priors.mean.ravel()).fun
    assert misfit(posterior.values) == pytest.approx(best, abs=0.01)


def test_eliminating_own_terms_solves_the_full_normal_equations():
    design, rng = Design([*ROWS, MIXTURE], set()), np.random.default_rng(0)
    values = rng.normal(0, 0.5, (len(design.terms), 2))
    jacobian = design.jacobian(design.evaluate(values)[1], rng.uniform(1, 9, (6, 2)))
    precision, pull = rng.uniform(1, 9, values.shape), rng.normal(size=values.size)
    full = (jacobian.T @ jacobian).toarray() + np.diag(precision.T.ravel())
    found = Curvature(jacobian, precision, design.own).solve(pull)
    np.testing.assert_allclose(full @ found, pull, atol=1e-9)


def test_covariance_matches_a_dense_gaussian_process(posterior):
    asked = [MIXTURE, ROWS[2], ROWS[4]]
    design = Design(ROWS + asked, posterior.design.followed)
    priors = Priors(design, posterior._anchors)
    met = [design.column[term] for term in posterior.design.terms]
    values = priors.mean.copy()
    values[met] = posterior.values
    priors.doubt_mixtures(values)
    variances = priors.unmet_sd(posterior.scale) ** 2
    variances[met] = posterior.scale / priors.weigh(values)[1][met]

    def levels(x):
        return posterior.assay.read(design.evaluate(x[:, None])[0])[0].ravel()

    slopes = approx_fprime(values.ravel(), levels, 1e-7)
    kernel = slopes * variances.T @ slopes.T
    noise = posterior.scale * posterior.assay.sd(levels(values.ravel())[:5]) ** 2 / 2
    gain = np.linalg.solve(kernel[:5, :5] + np.diag(noise), kernel[:5, 5:])
    expected, belief = kernel[5:, 5:] - kernel[5:, :5] @ gain, posterior.at(asked)
    np.testing.assert_allclose(belief.covariance(sparse.eye_array(3))[0], expected, rtol=1e-4)
    change = np.array([[0, 1, -1]])
    assert belief.sd(change) ** 2 == pytest.approx(change @ expected @ change.T, rel=1e-4)


def test_standardising_integrates_one_over_the_noise(posterior):
    expected = quad(lambda level: 1 / np.hypot(100, 0.08 * level), 0, 9000)[0]
    assert posterior.assay.standardise(9000).item() == pytest.approx(expected)


def test_only_a_low_positive_readout_is_taken_as_quieter_than_stated():
    levels = np.array([[100.0, -100, 5000]] * 4)
    assay = Assay(levels, NOISE, np.ones(3), (-np.inf, 25_000))
    np.testing.assert_allclose(assay.working_sd(np.zeros(3)), [20, 300, 300])


def test_ceiling_is_close_only_when_levels_crowd_under_it():
    assert find_ceiling(np.array([500, np.nan, 9000]), NOISE) == 17_500
    assert find_ceiling(np.r_[500, np.linspace(24_000, 25_000, 12)], NoiseModel(1, 0)) < 26_000
