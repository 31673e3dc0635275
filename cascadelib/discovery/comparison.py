"""Which links differ between cell lines."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cascadelib.errors import InputError

__all__ = ["compare_networks"]

EFFECT = ["stimulus", "inhibitor", "readout"]
LINK = [*EFFECT, "sign", "inhibitor_sign"]


def compare_networks(networks: Mapping[str, Any]) -> pd.DataFrame:
    """A row per link and cell line. ``networks`` maps each line to its fitted ``SignedNetwork``.

    A link that is found in one line and just misses in another is no difference. So its ``status``
    is "present" where each of its effects is called with its sign, "untested" without data, and
    "absent" only if an effect is both not significant by itself and significantly smaller than in
    the lines that have it (5%, one-sided). All else is "unclear". ``score``, ``effect`` and ``se``
    are those of the link's weaker effect, counted in the link's direction.
    """
    if not networks:
        raise InputError("There are no networks to compare. Give {cell line: fitted network}.")
    links = pd.concat([network.links_[LINK] for network in networks.values()])
    links = links.drop_duplicates(ignore_index=True)
    claims, keys = pd.factorize(_claims(links))
    keys = keys.to_frame(index=False, name=[*EFFECT, "sign"])
    measured = np.stack([_measured(network, keys) for network in networks.values()], axis=-1)
    score, effect, se, called, drawn, most = measured  # each by claim and line

    weight = np.where(called == 1, np.fmax(se, 1e-12) ** -2.0, 0)
    total = weight.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        usual = np.nansum(weight * effect, axis=1, keepdims=True) / total
        smaller = (usual - most) / np.sqrt(se**2 + 1 / total) > ndtri(0.95)
    lacking = smaller & (score < ndtri(0.95)) & (called == 0)

    # A link claims the stimulus's effect, the inhibitor's, or both.
    pair = claims.reshape(2, -1)
    is_direct = (links["inhibitor"] == "").to_numpy()[:, None]
    rules = {
        "present": called[pair].all(axis=0),
        "unclear": is_direct & (drawn[pair[0]] == 1),
        "untested": np.isnan(score[pair]).any(axis=0),
        "absent": lacking[pair].any(axis=0),
    }
    status = np.select(list(rules.values()), list(rules), "unclear")
    weaker = np.where(
        np.isnan(score[pair[0]]) | (score[pair[0]] <= score[pair[1]]), *pair[..., None]
    )
    numbers = np.take_along_axis(measured[:3], weaker[None], axis=1)

    rank = -np.fmax.reduce(numbers[0], axis=1).round(9)
    order = links.assign(rank=rank).sort_values(["rank", *LINK]).index.to_numpy()
    table = links.loc[order.repeat(len(networks))].reset_index(drop=True)
    columns = dict(zip(["score", "effect", "se", "status"], [*numbers, status], strict=True))
    table["cell_line"] = list(networks) * len(links)
    return table.assign(**{name: values[order].ravel() for name, values in columns.items()})


def _claims(links: pd.DataFrame) -> pd.MultiIndex:
    """Each link's first signed effect, and then each one's last. Most links have only one."""
    stimulus, inhibitor, readout, sign, inhibitor_sign = (links[name].to_numpy() for name in LINK)
    columns = [
        [stimulus, stimulus],
        [np.where(sign != 0, "", inhibitor), inhibitor],
        [readout, readout],
        [
            np.where(sign != 0, sign, inhibitor_sign),
            np.where(inhibitor != "", inhibitor_sign, sign),
        ],
    ]
    return pd.MultiIndex.from_arrays([np.concatenate(halves) for halves in columns])


def _measured(network: Any, claims: pd.DataFrame) -> np.ndarray:
    """Each claim's score, effect and error in one line, if called or inferred, and its top size."""
    effects = network.effects_.sort_values("score", key=np.abs, ascending=False, kind="stable")
    effects = effects.sort_values("called", ascending=False, kind="stable").drop_duplicates(EFFECT)
    found, sign = claims.merge(effects, on=EFFECT, how="left"), claims["sign"]
    called = found["called"].eq(True) & (sign * found["score"] > 0)
    # The graph may infer a stimulus's edge to an inhibited protein whose readout hardly moved.
    edges = network.edges_[network.edges_["inferred"]]
    inferred = set(zip(edges["source"], edges["sign"], edges["target"], strict=True))
    proteins = [network.nodes_.get(name, name) for name in claims["readout"].tolist()]
    steps = zip(claims["stimulus"].tolist(), sign.tolist(), proteins, strict=True)
    drawn = [step in inferred for step in steps]
    # A slight dip at one time may hide a rise nearly as large at another.
    may_hide = ~found["called"].eq(True) & (effects["time"].nunique() > 1)
    most = np.where(may_hide, found["effect"].abs(), sign * found["effect"])
    return np.array(
        [sign * found["score"], sign * found["effect"], found["se"], called, drawn, most], float
    )
