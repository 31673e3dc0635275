"""Plain sentences on how a table was understood, and what was chosen for it."""

from collections.abc import Iterator

import numpy as np

from cascadelib.files.text import listed
from cascadelib.trees.dataset import MAX_CONDITIONS, Dataset
from cascadelib.trees.groups import N_CANDIDATES
from cascadelib.trees.pipeline import Fit
from cascadelib.trees.settings import Settings
from cascadelib.trees.splitting import wild
from cascadelib.wording import number


def notes(dataset: Dataset, fit: Fit, settings: Settings) -> list[str]:
    """All of them, in the order of the steps."""
    parts = (_layout, _gaps, _scale, _classes)
    return [*(note for part in parts for note in part(dataset, fit)), *_method(fit, settings)]


def _layout(dataset: Dataset, fit: Fit) -> Iterator[str]:
    columns, index = dataset.columns, dataset.values.index
    signals = columns.courses or columns.signals
    yield f"Response: {listed(columns.responses)}. Signals: {listed(signals, 40)}."
    if dataset.other_responses:
        yield (
            f"Left out as another response, or a copy of this one: "
            f"{listed(dataset.other_responses)}. To use one, name the signals."
        )
    if columns.time:
        yield (
            f"Each time course is one condition with one response. Its signals are the values at "
            f"{columns.time} {listed(map(number, columns.times), 20)}"
            + (
                ", the peak, the area under the curve and the late level (mean of the last two)."
                if len(columns.times) > 2
                else "."
            )
        )
    if columns.dose:
        yield f"Dose: {columns.dose}, at {listed(map(number, sorted(index.unique('dose'))))}."
    if columns.treatment:
        yield f"Rows that are alike in {listed(columns.treatment)} are one condition."
    if columns.plate:
        yield f"Knowing only the {columns.plate} is among the baselines."
    sizes = dataset.values.groupby(level=["group", "dose"]).size()
    if sizes.max() == 1:
        yield f"There are {len(sizes):,} conditions and no replicates."
    else:
        source = f"replicates, from {columns.replicate}" if columns.replicate else "repeated rows"
        yield f"Each of {len(sizes):,} conditions is the median of up to {sizes.max()} {source}."
    if dataset.ignored:
        yield f"Not used (labels, notes, constant or not asked for): {listed(dataset.ignored)}."


def _gaps(dataset: Dataset, fit: Fit) -> Iterator[str]:
    values = dataset.values[fit.medians.columns]
    if values.isna().any(axis=None):
        yield "Where values are missing, medians use those that are there."
    scaled = fit.model.scaling.apply(dataset.values)[values.columns]
    if lost := (scaled.isna() & values.notna()).sum(axis=None):
        yield f"Values left out for want of a loading control or a first lane: {lost:,}."
    if dropped := len(dataset.cues) - len(fit.medians):
        yield f"Conditions left out for want of a response or of any signal: {dropped:,}."
    if len(fit.removals):
        yield (
            f"Quality control removed a replicate from one signal in one group "
            f"{len(fit.removals):,} times, in {listed(fit.removals['signal'])}."
        )
    for name in [*dataset.numeric, *(s for s in fit.model.used if s in fit.medians)]:
        own = fit.medians[name].dropna()
        for (group, dose), value in own[wild(own.to_numpy())].head(3).items():
            where = f"{group} at {dose:g}" if dataset.columns.dose else group
            yield (
                f"Outlier: {name} is {number(float(fit.model.in_units(name, value)))} for "
                f"{where if dataset.columns.treatment else f'condition {dose:g}'}, far from every "
                "other condition. No threshold or class boundary rests on it."
            )


def _scale(dataset: Dataset, fit: Fit) -> Iterator[str]:
    scaling, columns = fit.model.scaling, dataset.columns
    if logged := list(scaling.minimum):
        yield f"Taken as linear and put on a log2 scale: {listed(logged, 6)}."
    if as_given := [name for name in columns.signals if name not in scaling.minimum]:
        yield f"Taken as logarithms or differences, and used as they are: {listed(as_given, 6)}."
    if raised := np.sum(dataset.values[logged].to_numpy() <= 0):
        yield f"Values of zero or less, raised to half their signal's least positive one: {raised}."
    if scaling.loaded:
        yield f"Divided by the loading control {columns.loading_control}: {listed(scaling.loaded)}."
        if apart := [name for name in columns.responses if name not in scaling.loaded]:
            yield f"Not divided: {listed(apart)}. If it is a band too, set response_is_band=True."
    if len(scaling.reference) == 1:
        group, dose = scaling.reference.index[0]
        yield f"Signals are multiples of their blot's first lane (group {group}, dose {dose:g})."
    elif len(scaling.reference):
        yield (
            "The replicates differ in scale, as blots do, so each was matched to the typical one "
            f"over all its lanes, for {listed(scaling.reference.columns, 6)}."
        )


def _classes(dataset: Dataset, fit: Fit) -> Iterator[str]:
    for (name, own), cuts in zip(dataset.classes.items(), fit.model.cuts, strict=True):
        if not own.given:
            ends = fit.model.in_units(name, cuts)
            at = listed([number(cut, ends) for cut in ends], 20)
            how = "as you asked" if own.boundaries else "by Lloyd's algorithm"
            yield f"{name} was cut into {listed(own.names, 20)} at {at}, {how}."
        elif own.ordered:
            yield f"{name} holds classes, in the order {listed(own.names)}."
        else:
            yield f"{name} holds classes in no known order, so all mistakes cost the same."


def _method(fit: Fit, settings: Settings) -> Iterator[str]:
    if settings.simulates:
        yield f"The tree is the best of {settings.n_trees:,}, each grown on simulated rows."
        return
    if (n_signals := len(fit.model.columns.signals)) > N_CANDIDATES:
        kind = "signals or groups that move together" if fit.model.groups else "signals"
        yield (
            f"Of {n_signals:,} signals, the tree chose among the {N_CANDIDATES} {kind} that follow "
            "the response best."
        )
    if len(fit.medians) > MAX_CONDITIONS:
        yield f"Trees are grown on {MAX_CONDITIONS:,} random conditions, and scored on all."
