import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct

from cascadelib.combination import process
from cascadelib.combination.constants import SHARES
from cascadelib.combination.design import Design
from cascadelib.combination.process import Inputs, Prior, Process, Targets


def inputs(a, b, series):
    return Inputs([(a @ b.T)[None]], np.ones((1, series, len(a))), np.zeros((series, len(a), 0)))


def fitted(x, y, rounds, checked=False):
    marks = np.zeros(len(y), int), np.full(len(x), checked)
    targets = Targets(y, np.zeros(y.shape), np.ones(y.shape), *marks)
    return Process(inputs(x, x, len(y)), targets, Prior([1.0, 0.1], []), rounds)


def test_agrees_with_scikit_learn_and_skips_missing_values():
    rng = np.random.default_rng(0)
    x, new, y = rng.normal(size=(12, 3)), rng.normal(size=(5, 3)), rng.normal(size=(1, 12))
    y[0, 4] = np.nan
    seen, ours, asked = ~np.isnan(y[0]), fitted(x, y, 0), inputs(new, x, 1)
    oracle = GaussianProcessRegressor(DotProduct(0, "fixed"), alpha=0.1).fit(x[seen], y[0, seen])
    mean, covariance = oracle.predict(new, return_cov=True)
    own = (new @ new.T)[None]
    np.testing.assert_allclose(ours.mean(asked)[0], mean, 1e-5)
    np.testing.assert_allclose(ours.covariance(asked, [own], np.array([0]))[0], covariance, 1e-4)
    np.testing.assert_allclose(
        ours.doubt(asked, [own.diagonal(0, 1, 2)])[0], np.diag(covariance), 1e-4
    )


def test_an_uncertain_trend_is_one_more_linear_term():
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(17, 4)), rng.normal(size=(1, 12))
    old, new = (
        inputs(a[:, :3], x[:12, :3], 1)._replace(trends=a[None, :, 3:]) for a in (x[:12], x[12:])
    )
    targets = Targets(y, 0 * y, 0 * y + 1, np.zeros(1, int), np.zeros(12, bool))
    ours = Process(old, targets, Prior([1.0, 0.1], [0.0]), rounds=0)
    ours._weigh(np.array([0]), ours._inverses)
    x = x * [1, 1, 1, np.sqrt(SHARES.weight)]
    oracle = GaussianProcessRegressor(DotProduct(0, "fixed"), alpha=0.1).fit(x[:12], y[0])
    found = ours.covariance(new, [(x[12:, :3] @ x[12:, :3].T)[None]], np.array([0]))
    np.testing.assert_allclose(found[0], oracle.predict(x[12:], return_cov=True)[1], 1e-4)


@pytest.mark.parametrize("sample", [10**6, 20 * 30**2])
def test_learns_planted_variances(sample, monkeypatch):
    monkeypatch.setattr(process, "SAMPLE", sample)
    rng = np.random.default_rng(1)
    x = rng.normal(size=(30, 8))
    y = rng.normal(0, 2, (60, 8)) @ x.T + rng.normal(0, 0.7, (60, 30))
    found = fitted(x, y, 6)
    assert [found.shared[0], found.noise.mean()] == pytest.approx([4, 0.49], rel=0.3)


def test_a_checked_well_that_strays_in_every_series_counts_less():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(20, 3))
    truth = rng.normal(size=(30, 3)) @ x.T
    y = truth + rng.normal(0, 0.3, truth.shape) + 5 * np.eye(1, 20)
    robust, plain = (
        np.std(fitted(x, y, 4, c).mean(inputs(x, x, 30)) - truth) for c in (True, False)
    )
    assert robust < 0.7 * plain


def test_likeness_counts_shared_treatments_and_pairs():
    design = Design([(tuple(names), ()) for names in ["ABC", "AB", "C", ""]], {})
    each, pairs, shared = design.likeness(design, 0)
    np.testing.assert_allclose(
        [each[0], pairs[0], shared[0]], [[3, 2, 1, 0], [3, 1, 0, 0], [1, 1, 1, 0]], atol=1e-9
    )
    np.testing.assert_allclose(
        design.likeness(None, 0), [np.diag(k) for k in (each, pairs, shared)], atol=1e-9
    )
