import numpy as np
import pytest
from scipy.stats import f_oneway, studentized_range
from statsmodels.stats.multicomp import MultiComparison

from cascadelib.hautaniemi import quality


def lanes(means, seed=0, n_doses=6):
    return np.array(means)[:, None] + np.random.default_rng(seed).normal(
        0, 0.1, (len(means), n_doses)
    )


@pytest.mark.parametrize("seed", range(6))
def test_anova_and_tukey_kramer_match_the_full_tests(seed):
    rng = np.random.default_rng(seed)
    data = lanes(rng.normal(0, 0.12, 4), seed)
    data[rng.integers(4, size=3), rng.integers(6, size=3)] = np.nan
    known = np.isfinite(data)
    values, replicate = data[known], known.nonzero()[0]
    test = quality.anova(data)
    assert test.p_value == pytest.approx(f_oneway(*data, nan_policy="omit").pvalue)
    differs = quality.tukey_kramer(test, 0.05)[np.triu_indices(4, 1)]
    assert list(differs) == list(MultiComparison(values, replicate).tukeyhsd(0.05).reject)


@pytest.mark.parametrize(
    ("alpha", "k", "df"), [(0.05, 3, 2), (0.05, 8, 24), (0.2, 4, 9), (0.001, 30, 500), (0.05, 3, 1)]
)
def test_critical_range_matches_scipy(alpha, k, df):
    q = quality.critical_range(alpha, k, df)
    assert studentized_range.sf(q, k, df) == pytest.approx(alpha, rel=2e-3)


def flagged(data):
    return [(row, rule) for row, rule, _ in quality.outliers(data)]


def test_one_outlier_falls_to_r1():
    assert flagged(lanes([0, 0, 2, 0, 0])) == [(2, "R1")]


def test_among_several_r2_takes_the_worst_first():
    assert flagged(np.array([0, -1, 0, 0, 3, 0])[:, None] + [-0.1, 0, 0.1]) == [
        (4, "R2"),
        (1, "R1"),
    ]


def test_a_lone_pair_is_settled_by_r2():
    data = np.array([0, 0.9, 1.0, 1.6])[:, None] + [-0.6, -0.6, 0.6, 0.6]
    assert quality.tukey_kramer(quality.anova(data), 0.05).sum() == 2
    assert flagged(data) == [(0, "R2")]


def test_two_replicates_always_stay():
    assert len(flagged(lanes([0, 5, 15, 40]))) == 2


@pytest.mark.parametrize("data", [np.ones((4, 4)), np.eye(4)[:, :1], np.full((4, 4), np.nan)])
def test_nothing_is_removed_without_evidence(data):
    assert flagged(data) == []


def test_the_planted_blots_go_and_only_for_their_signal(paper):
    steps = paper.steps
    assert list(steps.removals.signal) == ["MLC"] * 4
    assert list(steps.removals.replicate) == ["8", "2", "8", "2"]
    counts = quality.replicate_counts(steps.scaled, quality.without(steps.scaled, steps.removals))
    assert list(counts.loc["MLC", "1"]) == [8, 6]
    assert steps.estimates.n[["MLC", "ERK"]].eq(6).all(axis=None)
