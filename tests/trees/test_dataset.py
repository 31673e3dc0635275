import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, SignalResponse
from cascadelib.trees import dataset

SIGNALS = ["AKT", "ERK", "JNK", "RSK", "p38"]


def test_signals_are_told_from_labels(screen, study_of):
    table = screen.drop(columns="apoptosis").assign(
        notes=["smudge", *[None] * 139],
        Lane=screen.index % 35,
        sample_id=screen.index * 7,
        count=screen.index + 1,
        constant=2.0,
        empty=np.nan,
        mitosis_sd=screen.mitosis / 10,
        time_h=24,
        taken=pd.Timestamp(2020, 1, 1),
    )
    study = study_of(signals=None).fit(table)
    assert (study.model_.columns.signals, study.model_.columns.groups) == (SIGNALS, ["drug"])
    assert any(
        "Not used" in note and "Lane" in note and "constant" in note for note in study.notes_
    )


def test_names_match_whatever_their_case_and_spaces(screen):
    table = screen.rename(columns={"dose": " Dose "})
    design = (
        SignalResponse("MITOSIS ", "dose", signals=["erk"], n_trees=1).fit(table).model_.columns
    )
    assert (design.responses, design.dose, design.signals) == (["mitosis"], " Dose ", ["ERK"])


@pytest.mark.parametrize(
    "named", [{}, {"dose": "dose"}, {"group": "drug"}, {"replicate": "replicate"}], ids=str
)
def test_unnamed_treatments_are_never_pooled(screen, named):
    study = SignalResponse("mitosis", **named, n_trees=3).fit(screen.drop(columns="apoptosis"))
    assert study.model_.columns.signals == SIGNALS
    assert len(study.steps_.medians) == 35
    assert study.validate().accuracy["tree"] > 0.8


def test_columns_may_be_numbered_or_named_like_the_index(screen):
    table = screen.rename(columns={"ERK": "dose", "dose": 0, "mitosis": "group"})
    study = SignalResponse("group", 0, "drug", signals=["dose"], qc_alpha=0.05, n_trees=2)
    assert study.fit(table).validate().accuracy["tree"] > 0.9
    assert study.stability(2).same_class.min() > 0.8


def test_with_no_design_each_row_is_a_condition():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 30))).add_prefix("s")
    table["fate"] = np.where((table.s3 > -0.5) & (table.s17 > 0.3), "dies", "lives")
    study = SignalResponse("fate", n_trees=5).fit(table)
    assert study.model_.used == ["s17", "s3"]
    assert len(study.rules_) == 3
    assert study.validate().accuracy["tree"] > 0.95


def test_a_wide_panel_keeps_a_signal_that_is_best_at_a_middling_level():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 200))).add_prefix("s")
    study = SignalResponse("speed", n_trees=5).fit(table.assign(speed=np.exp(-(table.s77**2))))
    assert study.importance_.in_tree["s77"] > 0.8
    assert any(note.startswith("Of 200 signals") for note in study.notes_)


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        (["Fast", "slow", "medium"], ["slow", "medium", "Fast"]),
        ([2, 0, 1], ["0", "1", "2"]),
        (pd.Categorical([*"acb"], [*"cba"], ordered=True), [*"cba"]),
        (["yes", "no", "no"], ["no", "yes"]),
        ([True, False, False], ["False", "True"]),
    ],
)
def test_classes_keep_their_order(screen, study_of, labels, order):
    level = screen.groupby(["drug", "dose"]).ERK.transform("median")
    screen["fate"] = pd.Series(labels).iloc[np.searchsorted([0.15, 0.5], level) - 2].array
    study = study_of("fate").fit(screen)
    assert list(study.rules_.predicted.cat.categories) == order
    assert (study.predict(screen).predicted.astype(str) == screen.fate.astype(str)).mean() > 0.85


def test_unknown_words_get_an_order_only_if_told(screen, study_of):
    screen["fate"] = np.array(["dead", "arrested", "cycling"])[screen.index // 4 % 3]
    assert not study_of("fate").fit(screen).model_.classes["fate"].ordered
    told = study_of("fate", classes=["cycling", "arrested", "dead"]).fit(screen)
    assert told.model_.classes["fate"] == (["cycling", "arrested", "dead"], True, True, None)


AWKWARD = {
    "dose of zero": lambda t: t.assign(dose=t.dose.replace(0.01, 0)),
    "logged doses": lambda t: t.assign(dose=np.log10(t.dose)),
    "no replicates": lambda t: t.query("replicate == 1"),
    "two doses": lambda t: t[t.dose.isin([0.1, 1])],
    "one dose": lambda t: t[t.dose == 0.316],
    "one group": lambda t: t.query("drug == 'drug 3'"),
    "a group with one dose": lambda t: t.query("drug != 'drug 1' or dose == 1"),
    "a group lacks a signal": lambda t: t.assign(ERK=t.ERK.mask(t.drug == "drug 2")),
    "only one group has a signal": lambda t: t.assign(AKT=t.AKT.where(t.drug == "drug 2")),
    "a group lacks the response": lambda t: t.assign(mitosis=t.mitosis.mask(t.drug == "drug 2")),
    "a third missing": lambda t: t.mask(
        (np.random.default_rng(0).random(t.shape) < 0.3) & (np.arange(t.shape[1]) > 2)
    ),
    "response on rows of its own": lambda t: pd.concat(
        [t.drop(columns="mitosis"), t.drop(columns=SIGNALS)]
    ),
    "replicates numbered throughout": lambda t: t.assign(replicate=t.index),
    "constant signal": lambda t: t.assign(JNK=1.0),
    "numbers as text": lambda t: t.astype(str),
    "nullable types": lambda t: t.convert_dtypes(),
    "shuffled, with an empty row": lambda t: t.reindex(range(141)).sample(frac=1, random_state=0),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_designs_still_give_the_planted_rule(screen, study_of, change):
    study = study_of(n_trees=3).fit(change(screen))
    assert {"ERK", "RSK"} & set(study.model_.used)
    assert study.validate().accuracy["tree"] >= 0.4
    assert study.stability(1).same_class.mean() > 0.4
    truth = study.model_.true_classes(study.steps_.medians)
    fitted = study.model_.tree.label[study.model_.leaves(study.steps_.medians)]
    assert np.mean(fitted == truth) >= 0.8


REFUSED = {
    "Did you mean 'mitosis!'": lambda t: t.rename(columns={"mitosis": "mitosis!"}),
    "'ERK' holds 'smudge' in the row with index 3": lambda t: t.assign(
        ERK=t.ERK.astype(object).mask(t.index == 3, "smudge")
    ),
    "'AKT' holds 'inf'": lambda t: t.assign(AKT=t.AKT.mask(t.index == 3, np.inf)),
    "'dose' is empty in the row with index 5": lambda t: t.assign(dose=t.dose.mask(t.index == 5)),
    "'dose' holds 'high'": lambda t: t.assign(dose="high"),
    "never changes": lambda t: t.assign(mitosis=1.0),
    "different labels": lambda t: t.assign(mitosis="well " + t.index.astype(str)),
    "Only 2 conditions": lambda t: t.head(8),
    "No column holds a signal": lambda t: t.assign(**dict.fromkeys(SIGNALS, 0.0)),
    "Several columns are named ERK": lambda t: t.rename(columns={"apoptosis": "ERK"}),
    "DataFrame with rows": lambda t: t.head(0),
    "over 1,000 rows": lambda t: t.iloc[[0] * 1001 + [*range(140)]],
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_tables_are_refused_with_their_cause(screen, study_of, message):
    with pytest.raises(InputError, match=message):
        study_of().fit(REFUSED[message](screen))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"curves": "spline"}, "Choose from"),
        ({"n_trees": 0}, "n_trees is 0"),
        ({"classes": 1}, "classes is 1"),
        ({"signals": ["ERK", "mitosis"]}, "two parts"),
        ({"response_sd": "apoptosis"}, "together"),
        (
            {"n_points": 1_000_000, "signals": [*SIGNALS, "apoptosis"], "noise": "bootstrap"},
            "Lower n_points",
        ),
        ({"n_points": 10_000, "n_trees": 1_000_000, "noise": "bootstrap"}, "Lower n_trees"),
    ],
)
def test_bad_settings_are_refused(screen, study_of, settings, message):
    with pytest.raises(InputError, match=message):
        study_of(**settings).fit(screen)


def test_a_table_past_the_limit_is_refused(screen, study_of, monkeypatch):
    monkeypatch.setattr(dataset, "MAX_VALUES", 1000)
    with pytest.raises(InputError, match="1,400 cells, over the limit"):
        study_of().fit(screen)
