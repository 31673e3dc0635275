"""Plain sentences for a report: how the table was understood, and what was found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cascadelib.files.text import listed
from cascadelib.hautaniemi.rules import number
from cascadelib.trees.experiment import Experiment
from cascadelib.trees.model import Model
from cascadelib.trees.pipeline import Fit
from cascadelib.trees.validation import Validation

STAND_IN = 0.6  # the association from which a surrogate is worth a sentence
MAX_STAND_INS = 3  # per split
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
    text = (
        f"{lead} With each {validation.by} held out, the tree put {tree.accuracy:.0%} of "
        f"{tree.conditions:.0f} measured conditions in the right class (95% interval "
        f"{tree.lower:.0%} to {tree.upper:.0%}), against {scores.accuracy['cues_only']:.0%} for "
        f"the cues alone and {scores.accuracy['majority']:.0%} for the majority class."
    )
    return text + (f" Permutation p = {tree.p_value:.3g}." if "p_value" in tree else "")


def stand_ins(surrogates: pd.DataFrame) -> list[str]:
    """A sentence for each signal that could replace another at a split."""
    strong = surrogates[surrogates["association"] >= STAND_IN].groupby("node").head(MAX_STAND_INS)
    return [
        f"{row.stand_in} could stand in for {row.signal} at the split {row.split}: "
        f"{row.stand_in_split} sends {row.agreement:.0%} of simulated rows the same way."
        for row in strong.itertuples()
    ]


def surrogate_table(model: Model) -> pd.DataFrame:
    """A row per split and surrogate, in the user's units."""
    signals, tree, rows = model.design.signals, model.tree_in_units(), []
    for node, feature, threshold, same_way, agreement, association in model.surrogates:
        own, other = signals[tree.feature[node]], signals[feature]
        cut = number(float(model.scaling.in_units(other, np.array(threshold))))
        splits = (
            f"{own} ≤ {number(tree.threshold[node])}",
            f"{other} {'≤' if same_way else '>'} {cut}",
        )
        rows.append((node, own, splits[0], other, splits[1], agreement, association))
    columns = ["node", "signal", "split", "stand_in", "stand_in_split", "agreement", "association"]
    return pd.DataFrame(rows, columns=columns)


def notes(experiment: Experiment, fit: Fit) -> list[str]:
    """How the table was understood, and what was chosen for it."""
    return [
        *_layout(experiment, fit),
        *_gaps(experiment, fit),
        *_scale(experiment, fit.model),
        *_classes(fit.model),
        *_method(fit),
    ]


def _layout(experiment: Experiment, fit: Fit) -> Iterator[str]:
    design, index = experiment.design, experiment.values.index
    yield f"Response: {listed(design.responses)}. Signals: {listed(design.signals, 40)}."
    if design.dose:
        yield f"Dose: {design.dose}, at {listed(map(number, sorted(index.unique('dose'))))}."
    else:
        yield "No dose was named, so the tree works on the measured conditions."
    if design.groups:
        yield f"Groups, from {listed(design.groups)}: {listed(index.unique('group'))}."
    if design.cues:
        yield f"Within a group, conditions were told apart by {listed(design.cues)}."
    sizes = index.droplevel("replicate").value_counts()
    if sizes.max() == 1:
        yield f"There are {len(sizes):,} conditions and no replicates."
    else:
        source = f"replicates, from {design.replicate}" if design.replicate else "repeated rows"
        yield f"Each of {len(sizes):,} conditions is the median of up to {sizes.max()} {source}."
    if experiment.ignored:
        yield f"Not used (labels, notes, constant or not asked for): {listed(experiment.ignored)}."


def _gaps(experiment: Experiment, fit: Fit) -> Iterator[str]:
    steps, variables = fit.steps, experiment.design.signals + experiment.design.responses
    if missing := experiment.values[variables].isna().sum(axis=None):
        yield f"Missing values: {missing:,}. Medians use the values that are there."
    if lost := (steps.scaled.isna() & experiment.values.notna())[variables].sum(axis=None):
        yield f"Values left out for want of a loading control or a first lane: {lost:,}."
    conditions = experiment.values.index.droplevel("replicate").nunique()
    if dropped := conditions - len(steps.estimates.median):
        yield f"Conditions left out for want of a response or of any signal: {dropped:,}."
    if len(steps.removals):
        yield (
            f"Quality control removed a replicate from one signal in one group "
            f"{len(steps.removals):,} times, in {listed(steps.removals['signal'])}."
        )


def _scale(experiment: Experiment, model: Model) -> Iterator[str]:
    scaling, design = model.scaling, model.design
    logged = list(scaling.minimum)
    if logged:
        yield f"Taken as linear and put on a log2 scale: {listed(logged, 6)}."
    if as_given := [name for name in design.signals if name not in logged]:
        yield f"Taken as logarithms already, and used as they are: {listed(as_given, 6)}."
    if raised := np.sum(experiment.values[logged].to_numpy() <= 0):
        yield f"Values of zero or less, raised to half their signal's least positive one: {raised}."
    if scaling.loaded:
        yield f"Divided by the loading control {design.loading_control}: {listed(scaling.loaded)}."
        if apart := [name for name in design.responses if name not in scaling.loaded]:
            yield f"Not divided: {listed(apart)}. If it is a band too, set response_is_band=True."
    if scaling.reference.empty:
        yield "No lane served as a baseline: thresholds are on the scale of the table."
    elif len(scaling.reference) == 1:
        group, dose = scaling.reference.index[0]
        yield f"Signals are multiples of their blot's first lane (group {group}, dose {dose:g})."
    else:
        yield (
            "The replicates differ in scale, as blots do, so each was matched to the typical one "
            f"over all its lanes, for {listed(scaling.reference.columns, 6)}."
        )


def _classes(model: Model) -> Iterator[str]:
    for (name, own), cuts in zip(model.classes.items(), model.cuts, strict=True):
        if not own.given:
            at = listed(map(number, model.scaling.in_units(name, cuts)), 20)
            yield f"{name} was cut into {listed(own.names, 20)} at {at}, by Lloyd's algorithm."
        elif own.ordered:
            yield f"{name} holds classes, in the order {listed(own.names)}."
        else:
            yield f"{name} holds classes in no known order, so all mistakes cost the same."


def _method(fit: Fit) -> Iterator[str]:
    steps, signals = fit.steps, fit.model.design.signals
    if len(steps.candidates) < len(signals):
        chosen = listed((signals[signal] for signal in steps.candidates), 40)
        yield f"Of {len(signals):,} signals, trees chose among the most promising: {chosen}."
    around = "the measured conditions"
    if steps.axis:
        scale = "logarithmic" if steps.axis.logarithmic else "linear"
        lines = "polynomials" if steps.polynomials else "lines between the medians"
        around = f"{lines}, on a {scale} dose axis"
    yield (
        f"The tree is the best of {fit.ranking['times'].sum():,}, each grown on "
        f"{len(steps.curves):,} rows simulated around {around}."
    )
