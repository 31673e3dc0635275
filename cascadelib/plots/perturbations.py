"""Measured and predicted levels under stimuli and inhibitors."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from cascadelib.plots.theme import BLUE, GREY, ORANGE

LEVEL_UNIT = "fluorescence units"
STATUS_COLORS = {"present": BLUE, "unclear": "#DDDDDD", "absent": ORANGE, "untested": "white"}


def treatment_label(stimuli: str, inhibitors: str) -> str:
    blocked = [f"{name}i" for name in inhibitors.split("+") if name]
    return " + ".join(filter(None, [stimuli, *blocked])) or "untreated"


def time_courses(responses: pd.DataFrame, ax: Axes) -> None:
    """``response`` ± ``sd`` against ``time``: the reference condition first, then the treated."""
    courses = responses.groupby(["stimuli", "inhibitors"], sort=False)
    for (condition, course), color, marker in zip(courses, [GREY, BLUE], "so", strict=True):
        x, y, label = course["time"], course["response"], treatment_label(*condition)
        ax.errorbar(x, y, course["sd"], capsize=2, color=color, marker=marker, label=label)
    ax.set(xlabel="time (min)", xticks=responses["time"].unique())
    ax.legend(loc="upper right")


def predicted_against_measured(errors: pd.DataFrame, ax: Axes) -> None:
    """``predicted`` against ``value`` on logarithmic axes, clipped to the measured range."""
    ends = np.array([errors["value"].min() / 2, errors["value"].max() * 2])
    ax.scatter(errors["value"], errors["predicted"].clip(*ends), s=10, alpha=0.6, linewidths=0)
    ax.plot(ends, ends, color=GREY, linewidth=0.8, zorder=0)
    ax.set(xscale="log", yscale="log")
    ax.set(xlabel=f"measured ({LEVEL_UNIT})", ylabel=f"predicted ({LEVEL_UNIT})")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:,.0f}")


def link_statuses(comparison: pd.DataFrame, ax: Axes) -> None:
    """A row per ``link`` and a column per ``cell_line``, coloured by ``status``, with its score."""
    links, lines = comparison["link"].unique(), comparison["cell_line"].unique()
    cells = comparison.drop_duplicates(["link", "cell_line"]).set_index(["link", "cell_line"])
    cells = cells.reindex(pd.MultiIndex.from_product([links, lines]))
    codes = pd.Index(list(STATUS_COLORS)).get_indexer(cells["status"]).reshape(len(links), -1)
    colors = ListedColormap(list(STATUS_COLORS.values()))
    ax.pcolormesh(codes, cmap=colors, vmin=0, vmax=3, edgecolors="white", linewidth=0.5)
    for (row, column), score in np.ndenumerate(cells["score"].to_numpy().reshape(codes.shape)):
        text, color = "" if np.isnan(score) else f"{score:z.1f}", "k" if codes[row, column] else "w"
        ax.text(column + 0.5, row + 0.5, text, color=color, ha="center", va="center", size=7)
    ax.set_xticks(np.arange(len(lines)) + 0.5, lines)
    ax.set_yticks(np.arange(len(links)) + 0.5, links, size=7.5)
    ax.invert_yaxis()
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    key = [Patch(fc=color, ec=GREY, lw=0.4, label=name) for name, color in STATUS_COLORS.items()]
    ax.legend(handles=key, title="score in SDs", loc="upper left", bbox_to_anchor=(1, 1))
