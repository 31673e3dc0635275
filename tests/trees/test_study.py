import joblib
import numpy as np
import pytest

from cascadelib import InputError, SignalResponse
from cascadelib.hautaniemi import synthetic
from cascadelib.trees import simulated, stability
from cascadelib.trees.classes import Classes, joint_cost, joint_names


def test_the_stand_in_gives_its_planted_structure(paper_study):
    slow = paper_study.rules_.iloc[0]
    assert slow.conditions.startswith("ERK ≤") and "and" not in slow.conditions
    assert slow.predicted == "slow"
    assert paper_study.trees_.times.sum() == 300
    assert paper_study.trees_.simulated_cost.is_monotonic_increasing
    by_class = paper_study.rules_.eval("share_of_rows * purity")
    assert by_class.sum() == pytest.approx(paper_study.trees_.simulated_accuracy[1])


def test_planted_rules_for_two_responses_are_recovered(screen, study_of):
    study = study_of(["mitosis", "apoptosis"], classes=2, n_trees=20).fit(screen)
    new = screen.head(3).assign(ERK=[1, 0.07, 0.07], RSK=[1, 0.35, 0.35], AKT=[0.07, 1, 0.07])
    assert list(study.predict(new).predicted) == [
        "mitosis high, apoptosis low",
        "mitosis low, apoptosis low",
        "mitosis low, apoptosis high",
    ]


def test_the_costs_of_two_responses_add_up():
    classes = {"a": Classes.asked(3), "b": Classes(["x", "y", "z"], True, False)}
    cost = dict(zip(joint_names(classes), joint_cost(classes)[0], strict=True))
    assert (cost["a low, b z"], cost["a high, b x"], cost["a high, b z"]) == (1, 2, 3)


def test_a_true_rule_is_stable_and_one_from_noise_is_not(screen, study_of):
    true = study_of(signals=["ERK", "JNK"]).fit(screen).stability(8)
    spurious = study_of(signals=["JNK", "p38"]).fit(screen).stability(8)
    assert true.recurs.min() > 0.8 and true.same_class.min() > 0.8
    assert spurious.recurs.mean() < 0.5


def test_resampling_keeps_each_blot_whole(paper_study):
    values = stability.resample(paper_study.dataset_, np.random.default_rng(0)).values
    sizes = values.groupby("replicate").size()
    assert list(sizes) == [8] * 8
    assert any(name.endswith("#1") for name in sizes.index)


def test_what_if_matches_predictions_for_scaled_noisy_rows(screen, study_of):
    study = study_of().fit(screen)
    shift = study.what_if("erk", 0.4)
    point = shift.query("group == 'drug 3' and dose == dose.min()")
    mean, sd = simulated.noisy_curves(study.steps_.scaled, study.dataset_, study)
    centre, width = (own.loc["drug 3"].iloc[0] for own in (mean, sd))
    rows = np.random.default_rng(0).normal(centre, width, (4000, len(centre)))
    new = screen.iloc[[0] * 4000].assign(**dict(zip(mean, 2**rows.T, strict=True)))
    shares = study.predict(new.assign(ERK=new.ERK * 0.4)).predicted.value_counts(True, sort=False)
    assert list(point.after) == pytest.approx(list(shares), abs=0.03)
    assert point.before.iloc[-1] > 0.95 > point.after.iloc[-1]
    marked = shift.query("group == 'drug 1'").outside_range
    assert not marked.iloc[0] and marked.iloc[-1]
    assert study.what_if("ERK", 1).eval("before == after and not outside_range").all()
    with pytest.raises(InputError, match="positive"):
        study.what_if("ERK", 0)


def test_the_same_seed_gives_the_same_trees_with_any_number_of_workers(blots):
    settings = {**synthetic.PAPER, "n_trees": 600, "n_points": 2000}
    one, two = (SignalResponse(**settings, n_jobs=n).fit(blots) for n in (1, 2))
    assert one.rules_.equals(two.rules_) and one.trees_.equals(two.trees_)
    assert not one.trees_.equals(SignalResponse(**settings, random_state=1).fit(blots).trees_)


def test_a_dask_cluster_gives_the_same_results(study_of):
    distributed = pytest.importorskip("distributed")
    lines = {f"line {seed}": synthetic.drug_screen(seed, n_drugs=3) for seed in range(2)}

    def results(n_jobs):
        study = study_of(n_jobs=n_jobs, n_trees=2)
        return study.screen(lines), study.fit(lines["line 0"]).validate(n_permutations=2)

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config("dask"),
        distributed.get_task_stream() as tasks,
    ):
        remote = results(-1)
    assert tasks.data
    assert all(ours.equals(theirs) for ours, theirs in zip(results(1), remote, strict=True))


def test_a_screen_names_the_table_at_fault(screen, study_of):
    with pytest.raises(InputError, match="^B: There is no column 'ERK'"):
        study_of().screen({"B": screen.drop(columns="ERK")})
