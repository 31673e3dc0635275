"""Predictions with their intervals, fitted effects, doses, and the next experiments."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cascadelib.conditions import dose_of, split, without_dose
from cascadelib.plots.perturbations import treatment_label
from cascadelib.plots.theme import BLUE, GREY, ORANGE, RED

__all__ = ["dose_curve", "effects", "gains", "intervals", "replays", "synergy"]


def intervals(predictions: pd.DataFrame, ax: Axes) -> None:
    """A row per condition: ``predicted`` from ``lower`` to ``upper``, and the real ``value``."""
    rows = np.arange(len(predictions))
    bounds = predictions["lower"], predictions["upper"]
    ax.hlines(rows, *bounds, color=BLUE, alpha=0.3, linewidth=4, label="90% interval")
    ax.plot(
        predictions["predicted"], rows, "|", color=BLUE, markersize=6, mew=1.5, label="predicted"
    )
    ax.plot(predictions["value"], rows, "o", color="black", markersize=2.5, label="measured")
    ax.set_yticks(rows, _conditions(predictions), size=7)
    ax.set(xlabel="level", ylim=(len(rows) - 0.3, -0.7))
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.locator_params("x", nbins=4)


def effects(table: pd.DataFrame, ax: Axes) -> None:
    """One readout's fitted ``change`` under each treatment, coloured where its sign is clear."""
    rows = np.arange(len(table))
    colours = np.select([table["lower"] > 0, table["upper"] < 0], [RED, BLUE], GREY).tolist()
    ax.axvline(0, color="black", linewidth=0.6)
    ax.hlines(rows, table["lower"], table["upper"], colors=colours)
    ax.scatter(table["change"], rows, s=12, c=colours)
    ax.set_yticks(rows, list(map(treatment_label, table["stimulus"], table["inhibitor"])), size=7)
    ax.set(xlabel="change in level", ylim=(len(rows) - 0.3, -0.7))
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.locator_params("x", nbins=4)


def dose_curve(curve: pd.DataFrame, ax: Axes) -> None:
    """One titration's ``predicted`` level by ``dose``, and each measured ``value``."""
    dosed, first = curve[curve["dose"] > 0], curve.iloc[0]
    band = dosed["dose"], dosed["lower"], dosed["upper"]
    ax.fill_between(*band, color=BLUE, alpha=0.2, linewidth=0, label="90% interval")
    ax.plot(dosed["dose"], dosed["predicted"], color=BLUE, label="predicted")
    ax.plot(dosed["dose"], dosed["value"], "o", color="black", markersize=3, label="measured")
    for level in curve.loc[curve["dose"] == 0, "value"].dropna():
        ax.axhline(level, color=GREY, linewidth=0.8, linestyle=":", label="without it")
    ax.set(xscale="log", xlabel=f"{first['treatment']} dose", ylabel=first["readout"])
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("")


def synergy(table: pd.DataFrame, ax: Axes) -> None:
    """One pair's ``excess`` by dose, for one readout, time and reference. Dots mark calls."""
    role = "inhibitors" if "+" in table["inhibitors"].iloc[0] else "stimuli"
    pairs = [sorted(split(text), key=without_dose) for text in table[role]]
    (x, across), (y, up) = (
        pd.factorize(np.nan_to_num([dose_of(pair[k]) for pair in pairs]), sort=True) for k in (0, 1)
    )
    grid = np.full((len(up), len(across)), np.nan)
    grid[y, x], called = table["excess"], (table["call"] != "").to_numpy()
    most = np.nanmax(np.abs(grid)) or 1
    cells = ax.imshow(grid, "RdBu_r", vmin=-most, vmax=most, origin="lower", aspect="auto")
    ax.plot(x[called], y[called], "o", color="black", mec="white", markersize=4)
    for axis, doses, name in zip([ax.xaxis, ax.yaxis], [across, up], pairs[0], strict=False):
        axis.set_ticks(range(len(doses)), [f"{dose:g}" if dose else "" for dose in doses])
        axis.set_label_text(f"{without_dose(name)} dose")
    ax.figure.colorbar(cells, ax=ax, label=f"excess over {table['reference'].iloc[0]}")


def gains(suggestions: pd.DataFrame, ax: Axes) -> None:
    """Each suggested experiment's ``gain``, best on top."""
    rows = np.arange(len(suggestions))
    ax.barh(rows, 100 * suggestions["gain"], color=ORANGE, tick_label=_conditions(suggestions))
    ax.set(xlabel="variance removed (%)", ylim=(len(rows) - 0.4, -0.6))


def replays(runs: pd.DataFrame, ax: Axes) -> None:
    """Error ``after`` against error ``before`` each ``choice``. Points under the line improved."""
    for choice, colour, size in [("random", GREY, 14), ("suggested", ORANGE, 50)]:
        points = runs[runs["choice"] == choice]
        ax.scatter(points["before"], points["after"], size, colour, label=choice, linewidths=0)
    start = runs["before"].min()
    ax.axline((start, start), slope=1, color="black", linewidth=0.6, label="nothing learnt")
    ax.set(xlabel="mean NE² before", ylabel="mean NE² after")
    ax.legend()


def _conditions(table: pd.DataFrame) -> list[str]:
    return list(map(treatment_label, table["stimuli"], table["inhibitors"]))
