"""The sentences and files of a network report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cascadelib.discovery.model import SignedNetwork
from cascadelib.discovery.graph import link_names
from cascadelib.discovery.prior import missing_from_prior
from cascadelib.experiment.measurements import UNTREATED
from cascadelib.files.graphml import write_graphml
from cascadelib.files.results import output_folder
from cascadelib.files.sbml import write_sbml
from cascadelib.files.sif import write_sif
from cascadelib.files.text import listed
from cascadelib.plots.perturbations import treatment_label


def assumptions(network: SignedNetwork) -> Iterator[str]:
    """What served as baseline and as noise, and what could not be tested."""
    experiment, noise, scores = network.experiment_, network.noise_, network.scores_
    sources = experiment.baseline_sources
    total = sum(sources.values())
    used = "; ".join(f"{name} ({count:,} of {total:,})" for name, count in sources.items())
    lacking = "" if experiment.is_start.any() else "There is no baseline at time 0. "
    yield f"{lacking}The baseline of each condition and readout was: {used}."
    if common := sum(experiment.background, ()):
        yield f"Given in every row, and so assumed in all links and predictions: {listed(common)}."
    yield f"Noise: SD {noise.sd:.3g} and CV {noise.cv:.1%}, {noise.source}."
    if "without replicates" in noise.source:
        yield (
            "That estimate is too high if most treatments act, and links are then missed. "
            "Replicates, or the assay's known noise (--noise SD CV), would do better."
        )
    controls = [experiment.row[UNTREATED]] if UNTREATED in experiment.row else []
    if not experiment.count[controls][..., ~experiment.is_start].any():
        yield "There is no untreated control after time 0, so untreated cells are taken to rest."
    untested = np.isnan(scores.stimulus)
    if names := np.array(scores.stimuli)[untested.all(axis=1)].tolist():
        yield f"Never given alone, and so not tested for links: {listed(names)}."
    if names := np.array(scores.readouts)[untested.all(axis=0)].tolist():
        yield f"Without a value to compare, and so not tested for links: {listed(names)}."


def findings(
    network: SignedNetwork,
    links: pd.DataFrame,
    validation: pd.DataFrame,
    suggestions: pd.DataFrame,
    prior: pd.DataFrame | None,
) -> Iterator[str]:
    rule = (
        "as set"
        if network.k is not None
        else f"for a false discovery rate of {100 * network.fdr:g}%"
    )
    count = {0: "No link passes", 1: "One link passes"}.get(
        len(links), f"{len(links):,} links pass"
    )
    yield f"{count} k = {network.k_:.2f} standard deviations, {rule}."
    if len(links):
        yield f"Strongest: {listed(link_names(links), 5)}."
    if len(links) and prior is not None:
        new = links[links["prior"] == "new"]
        yield f"Not in the prior network: {listed(link_names(new), 5)}."
        if absent := missing_from_prior(links, prior):
            yield f"The prior has no node named {listed(absent)}, so their links count as new."
    yield _verdict(validation)
    for best in suggestions.head(1).itertuples():
        label = treatment_label(best.stimuli, best.inhibitors)
        yield f"The most informative next experiment is {label}, at time {best.time:g}."


def export(edges: pd.DataFrame, name: str) -> None:
    """Write a network as SIF, GraphML and SBML-qual."""
    for suffix, write in [("sif", write_sif), ("graphml", write_graphml), ("sbml", write_sbml)]:
        write(edges, output_folder() / f"{name}.{suffix}")


def _verdict(validation: pd.DataFrame) -> str:
    if validation.empty:
        return "There are too few combinations to hide any, so the predictions are untested."
    model, trivial = validation.iloc[0], validation.iloc[1]
    outcome = "beat" if model["mean_ne"] < trivial["mean_ne"] else "do NOT beat"
    return (
        f"Predictions of hidden conditions {outcome} a trivial guess, the {trivial['method']}: "
        f"they miss by {model['mean_ne']:.2f} standard deviations on average, against "
        f"{trivial['mean_ne']:.2f}. The 90% intervals held {model['coverage']:.0%} of the "
        f"{model['values']:,} hidden values."
    )
