"""The equations against relaxation, finite differences and dense linear algebra."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag

from benchmarks.pathway_simulation import random_pathway
from cascadelib import PathwayModel
from cascadelib.pathway.system import BLOCK, System, Term, edge


@pytest.fixture(scope="module", params=range(3))
def fit(request):
    rng = np.random.default_rng(request.param)
    truth = random_pathway(rng)
    return PathwayModel(truth.prior).fit(truth.plate(rng))._fit


def differences(function, values, step=1e-6):
    steps = step * np.eye(len(values))
    return np.stack([function(values + s) - function(values - s) for s in steps], -1) / (2 * step)


def test_slopes_agree_with_finite_differences(fit):
    [part] = fit.parts
    values = np.where(fit.values == 0, np.where(fit.low < 0, -0.01, 0.01), fit.values)

    def respond(values):
        return part.system.respond(values, part.line.exposure, part.line.measured)

    expected = differences(lambda v: respond(v).levels, values)
    np.testing.assert_allclose(respond(values).slopes, expected, atol=1e-5)
    expected = differences(lambda v: np.array(part.system.runaway(v)[0]), values)
    np.testing.assert_allclose(part.system.runaway(values)[1], expected, atol=1e-5)


def test_the_covariance_agrees_with_the_dense_one(fit):
    line = fit.lines[0]
    readouts, conditions = line.levels.shape
    line = replace(line, side=np.linspace(0.1, 0.5, readouts), well=0.2, plates=line.plates[:, :0])
    blocks = [
        np.diag(1 / weights) + side * line.exposure @ line.exposure.T
        for weights, side in zip(line.weights, line.side, strict=True)
    ]
    dense = block_diag(*blocks) + 0.2 * np.kron(np.ones((readouts, readouts)), np.eye(conditions))
    weighed = line.weigh(line.levels[..., None]).ravel()
    np.testing.assert_allclose(weighed, np.linalg.solve(dense, line.levels.ravel()), atol=1e-8)
    assert line.log_volume == pytest.approx(np.linalg.slogdet(dense)[1])


def test_a_safe_system_is_regular_under_any_inhibitors():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(300):
        pairs = np.argwhere((rng.random((5, 5)) < 0.4) & ~np.eye(5, dtype=bool))
        values = rng.normal(0, 1, len(pairs))
        terms = [edge(a, value, b, 0, 1) for (a, b), value in zip(pairs, values, strict=True)]
        system, values = System([*terms, Term(BLOCK, 0, 0, 0, 1, 0, 1)], 5), np.r_[values, 0]
        verdicts.append(np.isfinite(system.runaway(values)[0]))
        corners = (np.arange(32)[:, None] >> np.arange(5)) & 1  # the determinant is multilinear
        lowest = np.linalg.det(np.eye(5) - system.matrix(values) * corners[:, None]).min()
        assert lowest > 0 or not verdicts[-1]
    assert 0.2 < np.mean(verdicts) < 0.9
