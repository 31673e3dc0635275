"""The figures of Eduati 2010: levels, time courses, Boolean tables and predictions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from cascadelib.plots.theme import BLUE, GREY


def treatment_label(stimuli: str, inhibitors: str) -> str:
    """A condition in words, as ``TNFa + IKKi``."""
    blocked = [f"{name}i" for name in inhibitors.split("+") if name]
    return " + ".join(filter(None, [stimuli, *blocked])) or "untreated"


def time_courses(responses: pd.DataFrame, ax: Axes, time_unit: str = "min") -> None:
    """``response`` ± ``sd`` against ``time``: the reference condition first, then the treated."""
    courses = list(responses.groupby(["stimuli", "inhibitors"], sort=False))
    for (condition, course), style in zip(courses[::-1], [(BLUE, "o"), (GREY, "s")], strict=False):
        x, y, label = course["time"], course["response"], treatment_label(*condition)
        ax.errorbar(x, y, course["sd"], capsize=2, color=style[0], marker=style[1], label=label)
    if responses["time"].nunique() <= 4:
        ax.set_xticks(responses["time"].unique())
    ax.set(
        xlabel=f"time ({time_unit})" if time_unit else "time", ymargin=0.3
    )  # room for the legend
    ax.legend(loc="upper right")


def boolean_table(cells: pd.DataFrame, ax: Axes) -> None:
    """One readout's rows of ``tables_``: [stimulus acts, inhibitor acts] in each cell."""
    if cells.empty:
        ax.set_axis_off()
        return
    state = cells.assign(state=cells["stimulus_acts"].astype(int) + cells["inhibitor_acts"])
    grid = state.pivot(index="inhibitor", columns="stimulus", values="state")
    colors = ListedColormap(["#F2F2F2", "#AAD9F4", BLUE])
    ax.imshow(grid, cmap=colors, vmin=0, vmax=2, aspect="auto")
    is_small = max(grid.shape) <= 5  # in a larger table, the colours speak alone
    for (row, column), value in np.ndenumerate(grid if is_small else []):
        text, color = ["0,0", "1,0", "1,1"][value], "white" if value == 2 else "black"
        ax.text(column, row, text, color=color, ha="center", va="center", size=7.5)
    ax.set_xticks(range(grid.shape[1]), grid.columns, size=7, rotation=0 if is_small else 90)
    ax.set_yticks(range(grid.shape[0]), grid.index, size=7)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def running_sum(terms: pd.Series, ax: Axes, unit: str) -> None:
    """Each term as a bar that starts where the last one ended, and then their sum."""
    digits = ",.0f" if terms.abs().max() >= 100 else ".3g"
    steps = ax.barh(terms.index, terms, left=terms.cumsum() - terms)
    ax.bar_label(steps, [f"{term:+{digits}}" for term in terms], padding=2)
    ax.bar_label(ax.barh("prediction", terms.sum()), [f"{terms.sum():{digits}}"], padding=2)
    ax.use_sticky_edges = False
    ax.set(xlabel=f"{terms.name} ({unit})", xmargin=0.25)
    ax.invert_yaxis()


def predicted_against_measured(
    errors: pd.DataFrame, ax: Axes, unit: str = "fluorescence units"
) -> None:
    """``predicted`` against ``value``. Positive levels get log axes, clipped near their range."""
    ax.set(xlabel=f"measured ({unit})", ylabel=f"predicted ({unit})")
    if errors.empty:
        ax.text(0.5, 0.5, "no test set", ha="center", va="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
        return
    predicted, ends = errors["predicted"], errors["value"].agg(["min", "max"]).to_numpy()
    if ends[0] > 0:
        ends = ends * [0.5, 2]
        predicted = predicted.clip(*ends)
        ax.set(xscale="log", yscale="log")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter("{x:,g}")
    ax.scatter(errors["value"], predicted, s=10, alpha=0.6, linewidths=0)
    ax.plot(ends, ends, color=GREY, linewidth=0.8, zorder=0)
