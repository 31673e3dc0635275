"""The one look of every figure: Okabe and Ito's colour-blind safe palette, at print size."""

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#777777"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, "#000000", YELLOW]
PAGE_WIDTH = 7.2  # inches: two columns of a journal page


def apply() -> None:
    """Set matplotlib's defaults to the theme."""
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 9,
            "font.size": 8.5,
            "image.cmap": "cividis",
            "legend.fontsize": 8,
            "legend.frameon": False,
            "lines.linewidth": 1.4,
            "lines.markersize": 4,
            "figure.dpi": 150,
            "svg.fonttype": "none",
            "svg.hashsalt": "cascadelib",
            "text.parse_math": False,  # a user's "$x_$" is a name, not TeX
        }
    )


def colours(count: int) -> list[str]:
    """``count`` distinct colours: the palette while it lasts, else steps along a colour map."""
    if count <= len(PALETTE):
        return PALETTE[:count]
    return [to_hex(mpl.colormaps["turbo"]((index + 0.5) / count)) for index in range(count)]


def panels(
    rows: int = 1,
    columns: int = 1,
    *,
    width: float = PAGE_WIDTH,
    height: float = 2.8,
    sharex: bool = False,
    sharey: bool = False,
    width_ratios: list[float] | None = None,
    title: str = "",
    synthetic: bool = False,
) -> tuple[Figure, list[Axes]]:
    """A themed figure and its axes in reading order, under a ``title``.

    It has ``rows`` and ``columns`` of panels in ``width`` by ``height`` inches. ``sharex``,
    ``sharey`` and ``width_ratios`` are matplotlib's. ``synthetic`` stamps it as such.
    """
    apply()
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(
        rows, columns, sharex=sharex, sharey=sharey, width_ratios=width_ratios, squeeze=False
    )
    if synthetic:
        figure.suptitle("SYNTHETIC DATA", x=0.995, ha="right", color=RED, size=8, weight="bold")
    elif title:
        figure.suptitle(title, x=0.005, ha="left", size=9.5, weight="bold")
    return figure, list(axes.flat)


def grid(
    count: int, columns: int = 3, *, title: str = "", synthetic: bool = False
) -> tuple[Figure, list[Axes]]:
    """`panels` for ``count`` plots, in rows of ``columns``, with ``title`` and ``synthetic``."""
    across = max(min(count, columns), 1)
    rows, width = -(-count // across), PAGE_WIDTH * min((across + 0.5) / columns, 1)
    height = 0.5 + 1.9 * rows
    figure, axes = panels(
        rows, across, width=width, height=height, title=title, synthetic=synthetic
    )
    for ax in axes[count:]:
        ax.remove()
    return figure, axes[:count]


def key(ax: Axes) -> None:
    """Put a key to the labelled lines of ``ax`` under its figure, which grows to hold it."""
    figure, (handles, labels) = ax.get_figure(root=True), ax.get_legend_handles_labels()
    if figure and labels:
        columns = max(int(15 * figure.get_figwidth() / (max(map(len, labels)) + 7)), 1)
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + 0.17 * -(-len(labels) // columns))


def letter(axes: list[Axes], titles: list[str] | None = None) -> None:
    """Put A, B, C... before the given titles, or before those that the panels have."""
    for index, ax in enumerate(axes):
        title = titles[index] if titles else ax.get_title(loc="left")
        ax.set_title(f"{chr(ord('A') + index)}   {title}")
