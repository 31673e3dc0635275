"""Which effects are real, at a false discovery rate, and the links that they make."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from cascadelib.conditions import join, split

SPARE = 10  # keeps a family of very few tests from passing them uncorrected
LINK = ["stimulus", "inhibitor", "readout", "sign", "inhibitor_sign"]
MEASURES = ["k", "effect", "lower", "upper", "q", "time", "confidence"]


def q_values(p: np.ndarray, spare: float = 0) -> np.ndarray:
    """Benjamini and Hochberg's (1995) adjusted p-values, as if ``spare`` more tests had failed."""
    from scipy.stats import false_discovery_control

    return (false_discovery_control(p) * (1 + spare / len(p))).clip(max=1) if len(p) else p


def call_effects(tests: pd.DataFrame, fdr: float, k: float | None, signed: bool) -> pd.DataFrame:
    """A row per effect of a stimulus, a mixture or an inhibitor, with its ``q``, and if ``called``.

    Tests are corrected in families. An inhibitor that undoes a stimulus's effect is far likelier
    to be real than the rest, and so need not share their threshold. No q is below the least that
    one family of all tests would give, so data without effects has no more chances for that.
    """
    least = q_values(tests["p"].to_numpy()).min(initial=1)

    def decide(table: pd.DataFrame, usual: int, spare: float = 0) -> pd.DataFrame:
        allowed = signed | (np.sign(table["score"]) == usual)
        q = q_values(table["p"].where(allowed, 1).to_numpy(), spare).clip(min=least)
        called = q <= fdr if k is None else allowed & (table["score"].abs() > k)
        level = fdr * max(called.sum(), 1) / max(len(table) + spare, 1)
        return table.assign(q=q, called=called, needed=-ndtri(level / 2) if k is None else k)

    steps = tests[~tests["is_inhibitor"]]
    single = decide(steps.assign(stimulus=steps["treatment"])[steps["context"] == ""], 1)
    stimuli = pd.concat([single, decide(_joint(steps, single), 1, SPARE)]).assign(inhibitor="")

    drugs = tests[tests["is_inhibitor"]]
    drugs = drugs.rename(columns={"context": "stimulus", "treatment": "inhibitor"})
    undoes = _signs(drugs, stimuli) * drugs["score"] < 0
    basal = drugs["stimulus"] == ""
    families = [(undoes, 0), (basal, SPARE), (~undoes & ~basal, SPARE)]
    drugs = pd.concat(decide(drugs[rows], -1, spare) for rows, spare in families).sort_index()
    return pd.concat([stimuli, drugs], ignore_index=True)


def _signs(effects: pd.DataFrame, stimuli: pd.DataFrame) -> np.ndarray:
    """For each of ``effects``, the sign of its stimulus's called effect on its readout, or 0."""
    keys = ["stimulus", "readout"]
    called = stimuli.loc[stimuli["called"] & (stimuli["inhibitor"] == ""), [*keys, "score"]]
    return np.sign(effects[keys].merge(called, how="left")["score"].fillna(0)).to_numpy(int)


def _joint(stimuli: pd.DataFrame, single: pd.DataFrame) -> pd.DataFrame:
    """Mixtures of which every member is needed, and one at least does nothing of the kind alone.

    A mixture stands or falls by its weakest test.
    """
    steps = stimuli[stimuli["context"] != ""]
    alone = steps[["treatment", "readout"]].merge(single, how="left").set_axis(steps.index)
    mixtures = [
        join(split(f"{a}+{b}")) for a, b in zip(steps["treatment"], steps["context"], strict=True)
    ]
    sign = np.sign(steps["score"])
    excess = sign * (steps["step"] - alone["step"]) / np.hypot(steps["step_se"], alone["step_se"])
    acts_alone = alone["called"].eq(True) & (np.sign(alone["score"]) == sign)
    steps = steps.assign(
        stimulus=pd.Series(mixtures, steps.index, dtype=str),
        sign=sign,
        novel=(2 * ndtr(-excess)).clip(upper=1).fillna(0).mask(acts_alone, 1),
    )
    by_mixture = steps.groupby(["stimulus", "readout"])
    agree = by_mixture["sign"].transform("mean").abs() == 1
    p = np.maximum(steps["p"], by_mixture["novel"].transform("min")).where(agree, 1)
    score = sign * np.where(
        agree & (by_mixture["novel"].transform("min") < 0.05), steps["score"].abs(), 0
    )
    ranked = steps.assign(p=p, score=score, size=score.abs()).sort_values(
        ["p", "size"], ascending=[False, True]
    )
    return ranked.drop_duplicates(["stimulus", "readout"]).drop(columns=["sign", "novel", "size"])


def links_from(effects: pd.DataFrame) -> pd.DataFrame:
    """The links that the called ``effects`` make, strongest first.

    An inhibitor that undoes a stimulus's effect takes the direct link's place. One that acts
    without any stimulus is not listed again where a stimulus changes nothing of that.
    """
    called = effects[effects["called"]]
    called = called.assign(
        k=called["score"].abs(), confidence=ndtr(called["score"].abs() - called["needed"])
    )
    own, is_direct = np.sign(called["score"]), called["inhibitor"] == ""
    direct = called.assign(sign=own, inhibitor_sign=0)[is_direct]
    drugs = called.assign(inhibitor_sign=own)[~is_direct]
    drugs["sign"] = _signs(drugs, direct)
    undoes = drugs["sign"] == -drugs["inhibitor_sign"]

    basal = ["inhibitor", "readout", "inhibitor_sign"]
    at_rest = drugs["stimulus"] == ""
    drugs = drugs[at_rest | undoes | ~_among(drugs, drugs[at_rest], basal)]
    first = drugs[["stimulus", "readout"]].merge(direct, how="left").set_axis(drugs.index)
    drugs = drugs.assign(
        k=np.fmin(drugs["k"], first["k"]),
        q=np.fmax(drugs["q"], first["q"]),
        confidence=drugs["confidence"] * first["confidence"].fillna(1),
    )
    direct = direct[~_among(direct, drugs[undoes[drugs.index]], ["stimulus", "readout"])]
    links = pd.concat([direct, drugs])[[*LINK, *MEASURES]].astype(dict.fromkeys(LINK[3:], int))
    order = links.assign(k=-links["k"].round(6)).sort_values(["k", *LINK]).index
    return links.loc[order].reset_index(drop=True)


def _among(table: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> np.ndarray:
    return pd.MultiIndex.from_frame(table[keys]).isin(pd.MultiIndex.from_frame(others[keys]))
