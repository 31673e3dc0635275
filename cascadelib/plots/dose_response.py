"""Blots, replicates and curves along a dose."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from cascadelib.plots.theme import BLUE, GREY, PALETTE, RED


def dose_axis(doses: pd.Series, ax: Axes, label: str) -> None:
    """Give the x axis a ``label``, and a log scale if half the ``doses`` would be crowded."""
    if doses.min() >= 0 and np.median(np.unique(doses)) < 0.15 * doses.max():
        if doses.min() > 0:
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(doses[doses > 0].min())))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
    ax.set_xlabel(label)


def bands(logs: pd.DataFrame, ax: Axes) -> None:
    """Blots (rows) by lanes (columns), drawn as bands that darken with the ``logs``."""
    darkness = logs - logs.min(axis=None) + 0.6
    for (row, lane), dark in np.ndenumerate(darkness / darkness.max(axis=None)):
        if np.isfinite(dark):
            ax.add_patch(Ellipse((lane, row), 0.8, 0.15 + 0.3 * dark, color=str(1 - dark)))
    _name_lanes(logs.columns, ax)
    ax.set_yticks(range(len(logs)), [f"blot {name}" for name in logs.index])
    ax.set(xlim=(-0.6, logs.shape[1] - 0.4), ylim=(len(logs) - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def lanes(values: pd.DataFrame, ax: Axes, ylabel: str) -> None:
    """``values`` of blots (rows) by lanes (columns), a line per blot and group, with ``ylabel``."""
    groups = values.columns.get_level_values("group")
    for group in groups.unique():
        own = np.flatnonzero(groups == group)
        ax.plot(own, values.iloc[:, own].T, "o-", color=BLUE, lw=0.7, markersize=2.5, alpha=0.7)
    _name_lanes(values.columns, ax)
    ax.set_ylabel(ylabel)


def replicates(values: pd.DataFrame, removed: Iterable, ax: Axes) -> None:
    """``values`` of replicates (rows) by doses, with each mean. The ``removed`` get a star."""
    for place, (name, own) in enumerate(values.iterrows()):
        color = RED if name in list(removed) else GREY
        ax.plot([place] * len(own), own, "o", color=color, markersize=3, alpha=0.7)
        ax.hlines(own.mean(), place - 0.3, place + 0.3, color=color)
        if name in list(removed):
            ax.plot(place + 0.3, own.max(), "*", color=RED, markersize=8)
    ax.set_xticks(range(len(values)), values.index)
    ax.set_xlabel("replicate")


def curves(
    lines: pd.Series, points: pd.DataFrame, ax: Axes, names: Mapping[str, str] | None = None
) -> None:
    """``lines`` by group and dose, over ``points`` with their sd. ``names`` renames groups."""
    groups = lines.groupby("group")
    for index, (group, line) in enumerate(groups):
        own = points[points["group"] == group]
        if len(groups) <= len(PALETTE):
            color, label = PALETTE[index], (names or {}).get(group, group)
        else:
            color, label = GREY, None if index else f"{len(groups)} groups"
        ax.plot(line.index.get_level_values("dose"), line, color=color, label=label)
        ax.errorbar(
            own["dose"], own["median"], own["sd"].fillna(0), fmt="o", color=color, capsize=2
        )


def classes(cuts: Sequence[float], names: Sequence[str], ax: Axes) -> None:
    """Dotted lines at the ``cuts``, and the classes' ``names`` in the right margin."""
    for cut in cuts:
        ax.axhline(cut, color="black", linestyle="dotted", linewidth=0.8)
    edges = np.array([ax.get_ylim()[0], *cuts, ax.get_ylim()[1]])
    for name, middle in zip(names, (edges[1:] + edges[:-1]) / 2, strict=True):
        ax.text(1.01, middle, name, transform=ax.get_yaxis_transform(), va="center")


def z_scores(tests: pd.DataFrame, ax: Axes) -> None:
    """The z of ``tests`` by variable, over the band that holds 95% of a normal."""
    place, names = pd.factorize(tests["variable"])
    spread = tests.groupby("variable").cumcount() / tests.groupby("variable")["z"].transform("size")
    ax.axhspan(-1.96, 1.96, color="#EEEEEE", zorder=0)
    ax.scatter(place + 0.6 * spread - 0.26, tests["z"], c=np.where(tests["rejected"], RED, BLUE))
    ax.set_xticks(range(len(names)), names, rotation=90 if len(names) > 6 else 0)
    ax.set_ylabel("z, in pooled SDs")


def repeats(values: pd.DataFrame, ax: Axes, ylabel: str, kind: str) -> None:
    """``values`` of ``ylabel`` by confidence: the first row, over repeats of some ``kind``."""
    ax.plot(values.iloc[0], "o-", color=BLUE, zorder=3, label="experiment 0")
    for number, (_, own) in enumerate(values.iloc[1:].iterrows()):
        ax.plot(own, "o-", color=GREY, lw=0.7, markersize=2.5, label=None if number else kind)
    ax.locator_params(axis="y", integer=True)
    ax.set(xlabel="confidence of quality control", ylabel=ylabel)


def _name_lanes(lanes: pd.MultiIndex, ax: Axes) -> None:
    """Each group under its lanes, and each dose where there is room."""
    place = pd.Series(range(len(lanes)), lanes).groupby(level="group", sort=False).mean()
    doses = [f"{dose:g}" if len(lanes) <= 12 else "" for _, dose in lanes]
    ax.set_xticks(range(len(lanes)), doses)
    below = ax.secondary_xaxis("bottom")
    below.set_xticks(place, place.index if len(place) <= 12 else [""] * len(place))
    below.tick_params(labelrotation=90 if len(place) > 3 else 0)
    below.tick_params(length=0, pad=16 if any(doses) else 5)
    below.spines[:].set_visible(False)
