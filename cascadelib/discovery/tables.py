"""The tables of effects and links, and notes on what could not be tested."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from cascadelib.conditions import split, without_dose
from cascadelib.discovery.calls import Calls, are_links
from cascadelib.discovery.effects import MIN_DOF, Tested
from cascadelib.experiment.quality import Checked
from cascadelib.files.text import listed


def result_tables(
    tested: Tested, calls: Calls, experiment: Checked
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every tested effect, and the links, strongest first. Sizes are on the plain scale."""
    best, (steady, _, dof) = tested.best, experiment.scatter
    reach = stdtrit(dof, 0.95)
    ends = best.reference + best.effect + np.array([0, -1, 1])[:, None, None] * reach * best.se
    start, *ends = experiment.scale.forward(steady.back(np.array([best.reference, *ends])))
    effect, lower, upper = ends - start
    time = experiment.times[~experiment.is_start][tested.time]

    def table(chosen: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        row, readout = np.nonzero(chosen)
        names = {
            "stimulus": pd.array(calls.stimulus, dtype="str")[row],
            "inhibitor": pd.array(calls.inhibitor, dtype="str")[row],
            "readout": pd.array(experiment.readouts, dtype="str")[readout],
        }
        return pd.DataFrame(names | {name: values[chosen] for name, values in columns.items()})

    effects = table(
        ~np.isnan(calls.q),
        time=time,
        effect=effect,
        se=(upper - lower) / (2 * reach),
        lower=lower,
        upper=upper,
        score=calls.score,
        q=calls.q,
        called=calls.called,
    )
    sign, size = np.sign(np.nan_to_num(calls.score)), np.abs(calls.score)
    is_drug, chance = (calls.inhibitor != "")[:, None], ndtr(size - calls.needed)
    links = table(
        are_links(calls),
        sign=calls.of_stimulus(sign, 0.0).astype(int),
        inhibitor_sign=(sign * is_drug).astype(int),
        k=np.minimum(size, calls.of_stimulus(size, np.inf)),
        effect=effect,
        lower=lower,
        upper=upper,
        q=np.maximum(calls.q, calls.of_stimulus(calls.q, 0.0)),
        time=time,
        confidence=chance * np.where(is_drug, calls.of_stimulus(chance, 1.0), 1),
    )
    ranks = [links[name].to_numpy(str) for name in ("readout", "inhibitor", "stimulus")]
    return effects, links.take(np.lexsort([*ranks, -links["k"].round(6)])).reset_index(drop=True)


def untested(effects: pd.DataFrame, experiment: Checked) -> Iterator[str]:
    if effects.empty and len(experiment.conditions) > 1 and experiment.scatter.dof.max() < MIN_DOF:
        yield (
            "Nothing could be tested: too few values can be compared to show the noise. Add "
            "replicates or a control, or give the noise's SD and CV."
        )
        return
    if effects.empty:
        yield (
            "Nothing could be tested: no two conditions differ by one treatment alone. Add or "
            "declare a control, or declare the scale if the values are ratios to one."
        )
        return
    own = effects.loc[effects["inhibitor"] == "", "stimulus"].unique()
    tested = {name for names in [*own, *effects["inhibitor"].unique()] for name in split(names)}
    given = dict.fromkeys(map(without_dose, experiment.stimuli + experiment.inhibitors))
    if names := [name for name in given if name not in tested]:
        yield f"Without a condition to compare with, and so not tested: {listed(names)}."
    if names := sorted(set(experiment.readouts) - set(effects["readout"].unique())):
        yield f"Without two values to compare, and so not tested: {listed(names)}."
