"""What was found, as tables and as plain sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cascadelib.files.text import listed
from cascadelib.hautaniemi import rules
from cascadelib.trees import prediction
from cascadelib.trees.baselines import LOADING
from cascadelib.trees.fitted import FittedTree
from cascadelib.trees.saving import Evidence
from cascadelib.trees.validation import Validation
from cascadelib.wording import number

STAND_IN = 0.6  # the association from which a surrogate is worth a sentence
MAX_STAND_INS = 3  # per split
TENTATIVE = 0.5  # a rule that comes back less often is marked
PREDICTS = 0.3  # the Q² from which a model is said to predict
CLEAR_LEAD = 0.1  # in Q²
_BASELINES = {"cues_only": "the cues alone", "majority": "the majority class"}


def verdict(validation: Validation) -> str:
    """Do the signals beat both baselines on held-out conditions? The answer comes first."""
    scores, tree = validation.scores, validation.scores.loc["tree"]
    unbeaten = [text for name, text in _BASELINES.items() if scores.accuracy[name] >= tree.accuracy]
    if unbeaten:
        lead = f"The signals do not beat {' or '.join(unbeaten)}, so do not rely on these rules."
    elif max(map(validation.chance_of_lead, _BASELINES)) > 0.05:
        lead = "The signals do not clearly beat the baselines: their lead could be chance."
    else:
        lead = "The signals beat both baselines."
    best = f" (best: {validation.best_cue})" * (validation.best_cue != "no cue")
    text = (
        f"{lead} With each {validation.by} held out, the tree put {tree.accuracy:.0%} of "
        f"{tree.conditions:,.0f} measured conditions in the right class (95% interval "
        f"{tree.lower:.0%} to {tree.upper:.0%}), against {scores.accuracy['cues_only']:.0%} for "
        f"the cues alone{best} and {scores.accuracy['majority']:.0%} for the majority class."
    )
    if LOADING in best:
        text += (
            " All signals rise and fall together with the response, as uneven loading or a plate "
            "effect would make them, so their mean counts as a cue."
        )
    chance = [f"Permutation p = {tree.p_value:.3g}."] if "p_value" in tree else []
    return " ".join([text, *chance, *_against_pls(validation.q2)])


def _against_pls(q2: pd.DataFrame) -> Iterator[str]:
    for own in q2.dropna(subset="tree").itertuples():
        yield f"For {own.Index} as a number, Q² is {own.tree:.2f}, against {own.pls:.2f} for PLS."
        if own.tree < PREDICTS <= own.pls and own.pls - own.tree >= CLEAR_LEAD:
            yield "PLS regression predicts it and the tree does not: many signals may add up."


def rule_table(model: FittedTree, evidence: Evidence) -> pd.DataFrame:
    """A row per leaf, with whatever evidence the model holds."""
    leaves = model.tree.leaves
    table = rules.rule_table(model.tree_in_units(), model.names, model.class_names)
    table = table.assign(**_node_evidence(model, leaves))
    if evidence.recurs is not None:
        table["recurs"] = evidence.recurs
    return table.assign(**prediction.numbers(model, evidence.reach or {}, leaves))


def node_table(model: FittedTree) -> pd.DataFrame:
    """A row per node, in preorder."""
    table = rules.node_table(model.tree_in_units(), model.names, model.class_names)
    return table.assign(**_node_evidence(model, table.index.to_numpy()))


def _node_evidence(model: FittedTree, nodes: np.ndarray) -> dict[str, np.ndarray]:
    label = model.tree.label[nodes]
    columns = {"boundaries": model.boundaries().to_numpy()[label]}
    if model.measured is not None:
        counts = model.measured.round().astype(int)
        columns |= {"measured": counts[nodes].sum(axis=1), "correct": counts[nodes, label]}
    return columns


def sentences(table: pd.DataFrame, responses: list[str]) -> Iterator[str]:
    """Each rule of ``rule_table`` with its number, as on the drawn tree, and its evidence."""
    subject = "expect" if len(responses) > 1 else f"{responses[0]} is"
    for number_of_rule, rule in table.iterrows():
        when = "Always" if len(table) == 1 else f"If {rule['conditions']}"
        limits = f" ({rule['boundaries']})" if rule["boundaries"] else ""
        doubt = ", tentative" if rule.get("recurs", 1) < TENTATIVE else ""
        facts = [f"{rule['share_of_class']:.0%} of that class"]
        if "measured" in rule:
            facts = [f"right for {rule['correct']:,} of {rule['measured']:,} measured conditions"]
        if "recurs" in rule:
            facts.append(f"comes back in {rule['recurs']:.0%} of resamples")
        outcome = f"{subject} {rule['predicted']}{limits}"
        yield f"{when}, {outcome}. Rule {number_of_rule}{doubt}: {'; '.join(facts)}."


def group_sentences(model: FittedTree) -> list[str]:
    """Who is in each group that a rule names."""
    return [
        f"T{name[1:]} is the mean of signals that move together, which these data cannot tell "
        f"apart: {listed(model.groups[name], 8)}."
        for name in model.used
        if name in model.groups
    ]


def stand_ins(surrogates: pd.DataFrame) -> list[str]:
    """A sentence for each signal that could replace another at a split."""
    strong = surrogates[surrogates["association"] >= STAND_IN].groupby("node").head(MAX_STAND_INS)
    return [
        f"{row.stand_in} could stand in for {row.signal} at the split {row.split}: "
        f"{row.stand_in_split} sends {row.agreement:.0%} of the cases there the same way."
        for row in strong.itertuples()
    ]


def surrogate_table(model: FittedTree) -> pd.DataFrame:
    """A row per split and surrogate, in the user's units."""
    names, tree, rows = model.names, model.tree_in_units(), []
    for node, feature, threshold, same_way, agreement, association in model.surrogates:
        own, other = names[tree.feature[node]], names[feature]
        cut = float(model.in_units(other, np.array(threshold)))
        cuts = tree.threshold[tree.feature == tree.feature[node]]
        split = f"{own} ≤ {number(tree.threshold[node], cuts)}"
        imitation = f"{other} {'≤' if same_way else '>'} {number(cut)}"
        rows.append((node, own, split, other, imitation, agreement, association))
    columns = ["node", "signal", "split", "stand_in", "stand_in_split", "agreement", "association"]
    return pd.DataFrame(rows, columns=columns)


def condition_table(model: FittedTree, medians: pd.DataFrame, cues: pd.DataFrame) -> pd.DataFrame:
    """A row per condition: its rule, classes and treatment, and the medians that the rules use."""
    leaves, columns = model.leaves(medians), model.columns
    features = pd.DataFrame(model.features(medians), columns=model.names)
    own = {
        "rule": np.searchsorted(model.tree.leaves, leaves) + 1,
        "predicted": model.named(model.tree.label[leaves]),
        "measured": model.named(model.true_classes(medians)),
    }
    labels = cues.loc[medians.index, columns.treatment].reset_index(drop=True)
    if not columns.treatment:
        labels["row"] = medians.index.get_level_values("dose").astype(int)
    values = {name: model.in_units(name, features[name].to_numpy()) for name in model.used}
    values |= {name: model.in_units(name, medians[name].to_numpy()) for name in model.levels}
    rest = pd.concat([labels, pd.DataFrame(values)], axis=1)
    table = pd.DataFrame(own).join(rest.rename(columns={name: f"{name} (column)" for name in own}))
    cuts = zip(model.classes, model.cuts, strict=True)
    table.attrs["cuts"] = {name: model.in_units(name, at).tolist() for name, at in cuts}
    table.attrs["boundaries"] = model.boundaries().to_dict()
    return table
