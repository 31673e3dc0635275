"""The measurements that the method starts from (paper §2.5)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.doses import DoseAxis

__all__ = ["Blots"]


@dataclass(frozen=True)
class Blots:
    """A row per lane, indexed by group, dose and replicate. Make one with ``Blots.of``."""

    signals: pd.DataFrame
    response: pd.Series
    summary: pd.DataFrame | None  # SD and count, where the response is a published mean
    axis: DoseAxis
    floor: float | None
    logged: bool

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        response: str,
        dose: str | None = None,
        group: str | Sequence[str] | None = None,
        replicate: str | None = None,
        signals: Sequence[str] | None = None,
        *,
        response_sd: str | None = None,
        response_count: str | None = None,
        floor: float | None = None,
        logged: bool = False,
        grid: str = "auto",
    ) -> "Blots":
        """Read a ``table`` with a row per lane or well, and a column per signal.

        Parameters
        ----------
        response : The column of numbers to explain.
        dose : The cue that the curves follow. Without one, each group is a single condition.
        group : The cue, or cues, that get a curve each. The first row's group has the first lane.
        replicate : The column that names the blot. Without one, all rows are on one blot.
        signals : By default, every other column of numbers that varies.
        response_sd, response_count : Their columns, if the response is a published mean.
        floor : Fainter bands at the lowest dose are raised to it. The paper's was 250.
        logged : Whether the signals are logarithms already.
        grid : Simulate along a "linear" or a "log" dose axis; "auto" is log for a dilution series.
        """
        groups = [group] if isinstance(group, str) else list(group or [])
        summary = [name for name in (response_sd, response_count) if name]
        named = [response, *groups, *filter(None, [dose, replicate]), *summary]
        _check_columns(table, [*named, *(signals or [])], [*groups, dose, replicate])
        if grid not in ("auto", "linear", "log"):
            raise InputError(f"grid is {grid!r}. Choose from: 'auto', 'linear', 'log'.")
        if len(summary) == 1:
            raise InputError("Give response_sd and response_count together.")
        if signals is None:
            rest = table.drop(columns=named).select_dtypes("number")
            signals = list(rest.columns[rest.nunique() > 1])
        if not signals:
            raise InputError("No other column holds numbers that vary, so there is no signal.")
        doses = _numbers(table, [dose]).to_numpy().ravel() if dose else np.zeros(len(table))
        levels = [_labels(table, groups), doses, _labels(table, [replicate] if replicate else [])]
        index = pd.MultiIndex.from_arrays(levels, names=[*CONDITION, "replicate"])
        values = _numbers(table, [*signals, response, *summary]).set_axis(index)
        values.attrs = {}
        if values[response].groupby(level=CONDITION).median().nunique() < 3:
            raise InputError(
                f"{response!r} takes fewer than three values over the conditions. "
                "Name the dose and group columns that tell the conditions apart."
            )
        published = values[summary] if summary else None
        axis = DoseAxis.of(doses, grid)
        return cls(values[list(signals)], values[response], published, axis, floor, logged)


def _check_columns(table: pd.DataFrame, names: list[str], labels: list[str | None]) -> None:
    for name in names:
        if name not in table:
            choices = ", ".join(map(str, table.columns[:30]))
            raise InputError(f"There is no column {name!r}. Choose from: {choices}.")
        if names.count(name) > 1:
            raise InputError(f"The column {name!r} is given two parts. Give it only one.")
        if name in labels and table[name].isna().any():
            raise InputError(f"The column {name!r} has empty cells. Fill them, or drop those rows.")


def _numbers(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    values = table[names].astype(object).apply(pd.to_numeric, errors="coerce").astype(float)
    for row, column in np.argwhere(table[names].notna() & ~np.isfinite(values))[:1]:
        cell = table[names[column]].iloc[row]
        raise InputError(f"The paper's method needs numbers, but {names[column]!r} holds '{cell}'.")
    return values


def _labels(table: pd.DataFrame, names: list[str]) -> list[str]:
    rows = table[names].to_numpy(object)
    texts = ([f"{x:.12g}" if isinstance(x, float) else str(x) for x in row] for row in rows)
    return [", ".join(row) or "all" for row in texts]
