import numpy as np
import pytest

from cascadelib import InputError, SignalResponse, read_table
from cascadelib.hautaniemi import method, polynomials, synthetic
from cascadelib.hautaniemi.blots import Blots
from cascadelib.wording import number

PLAIN = {"response": "mitosis", "dose": "dose", "group": "drug", "replicate": "replicate"}
SMALL = {"n_trees": 5, "n_rows": 1000}


@pytest.fixture
def screen():
    return synthetic.drug_screen().drop(columns="apoptosis")


@pytest.mark.parametrize("seed", range(12))
def test_the_papers_facts_hold_on_every_draw(seed):
    blots = Blots.of(synthetic.migration(seed), **synthetic.PUBLISHED)
    steps = method.prepare(blots, classes=synthetic.CLASSES)
    assert [len(cuts) + 1 for cuts in steps.population.signal_cuts] == [3, 2, 3, 2, 4]
    assert list(steps.removals.signal + steps.removals.replicate) == ["MLC8", "MLC2"] * 2
    erk = [steps.polynomials["ERK", group].coefficients for group in "01"]
    assert np.ravel(erk) == pytest.approx([0, 3.6], abs=1e-9)
    assert steps.polynomials["MLC", "1"].order == 1
    assert len(steps.tests) == 48 and not steps.tests.rejected.any()

    slow, *others = method.choose_tree(steps, 100).rules.itertuples()
    assert (slow.conditions, slow.predicted) == ("ERK ≤ 1.8", "slow")
    fast = [rule for rule in others if rule.conditions.startswith("ERK > 1.8 and MLC ≤")]
    assert 0.6 < sum(rule.share_of_class for rule in fast if rule.predicted == "fast") < 0.75
    unlevelled = method.choose_tree(method.prepare(blots, n_rows=5802), 3, discretise=False)
    assert unlevelled.root == "MLC" and "ERK" in unlevelled.stand_ins().index


def test_independent_noise_often_misses_the_papers_orders():
    def levels(seed):
        blots = Blots.of(synthetic.migration(seed, balanced=False), **synthetic.PUBLISHED)
        return polynomials.n_coefficients(method.prepare(blots, n_rows=20).polynomials)["ERK"]

    assert {levels(seed) for seed in range(5)} != {2}


def test_the_scale_is_the_papers(paper):
    assert (paper.n_rows, len(paper.steps.population.thinned().curve)) == (58_002, 5_802)
    assert paper.ranking.times.sum() == 300
    assert paper.rules.eval("share_of_rows * purity").sum() == pytest.approx(paper.accuracy)


def test_our_model_with_the_papers_settings_grows_the_same_tree(paper, blots):
    nodes = SignalResponse(**{**synthetic.PAPER, "n_trees": 300}).fit(blots).nodes_
    assert list(nodes.feature.dropna()) == list(paper.nodes.feature.dropna())
    assert np.log2(nodes.threshold.dropna()).to_numpy() == pytest.approx(
        paper.nodes.threshold.dropna()
    )


def test_a_planted_rule_is_found_and_step_five_picks_the_log_dose(screen):
    analysis = method.analyse(screen, **PLAIN, **SMALL)
    assert analysis.root == "ERK" and analysis.stand_ins().index[0] == "RSK"
    assert analysis.steps.polynomials["ERK", "drug 3"].space == "log"
    assert len(analysis.simplified(3).rules) <= 3 < len(analysis.rules)


@pytest.mark.parametrize("lacking", ["dose", "group", "replicate"])
def test_a_table_may_lack_a_part(screen, lacking):
    rows = {"dose": "dose == 0.316", "group": "drug == 'drug 3'", "replicate": "replicate == 1"}
    table = screen.query(rows[lacking]).drop(columns=PLAIN[lacking])
    analysis = method.analyse(table, **{**PLAIN, lacking: None}, **SMALL)
    assert {"ERK", "RSK"} & set(analysis.nodes.feature) and analysis.accuracy > 0.7
    assert analysis.steps.tests.z.isna().all() == (lacking == "replicate")


def test_gaps_and_a_signal_that_one_group_lacks(screen):
    screen.loc[screen.drug == "drug 1", "JNK"] = np.nan
    screen.loc[screen.drug == "drug 2", "mitosis"] = np.nan
    screen.loc[::9, "AKT"] = 0
    analysis = method.analyse(screen.assign(p38=np.nan), **PLAIN, **SMALL)
    assert analysis.root == "ERK"
    assert "drug 2" not in analysis.steps.curves.index.unique("group")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"response": "speed"}, "no column 'speed'"),
        ({"dose": "drug", "group": None}, "'drug' holds 'drug 1'"),
        ({"group": "dose"}, "two parts"),
        ({"dose": None, "group": None}, "fewer than three values"),
        ({"n_trees": 0}, "n_trees is 0"),
        ({"alpha": 95}, "alpha is 95"),
        ({"classes": ["one"]}, "two or more classes"),
        ({"grid": "ln"}, "grid is 'ln'"),
    ],
)
def test_bad_input_is_refused(screen, change, message):
    with pytest.raises(InputError, match=message):
        method.analyse(screen, **{**PLAIN, **SMALL, **change})


def test_a_spoilt_real_gel_is_removed(shared_data):
    table = read_table(shared_data / "hypoxia_blots/lf_05_hif1a_ldha_immunoblots_2018-04-24.csv")
    table["ldha"] = table.ldha.mask((table.gel == "b") & (table.time > 0), 1e13)
    steps = method.analyse(table, "hif1a", "time", "oxygen", "gel", signals=["ldha"], **SMALL).steps
    assert set(steps.removals.groupby("group").first().replicate) == {"b"}


def test_close_thresholds_are_printed_apart():
    assert (number(24998.5), number(24998.5, [25001.5])) == ("25000", "24998.5")
