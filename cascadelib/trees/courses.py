"""Time courses as signals: each time's value, the peak, the area and the late level.

A course becomes one row, so no part of it can stay in training while another part is held out.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import listed
from cascadelib.trees.columns import Columns
from cascadelib.trees.settings import Settings

SUMMARIES = ("peak", "area", "late level")


def names(signal: str, times: list[float]) -> list[str]:
    """What is made of one signal. Fewer than three times say it all themselves."""
    summaries = SUMMARIES if len(times) > 2 else ()
    return [f"{signal} at time {time:g}" for time in times] + [f"{signal} {s}" for s in summaries]


def plan(table: pd.DataFrame, columns: Columns, settings: Settings) -> tuple[pd.DataFrame, Columns]:
    """The columns of the courses, and ``table`` with only the response that they predict.

    ``time`` becomes None, and stays a cue, if the response has a course too and none was asked for.
    """
    time, late = columns.time, settings.response_time
    if time is None and late is not None:
        raise InputError("response_time needs a column of times. Name it as time.")
    rest = replace(
        columns,
        dose=None if columns.dose == time else columns.dose,
        groups=[name for name in columns.groups if name != time],
        cues=[name for name in columns.cues if name != time],
    )
    asked = settings.time or late is not None
    single = bool(time and rest.treatment) and _has_one_response(table, rest)
    if time is None or not (asked or single):
        return table, replace(columns, time=None)
    at = table[time][table[columns.responses].notna().any(axis=1)]
    if late is not None and not single and late not in set(at):
        raise InputError(f"No response at time {late:g}. Choose from: {listed(sorted(set(at)))}.")
    if not single:
        late = at.max() if late is None else late
        table = table.assign(**{r: table[r].where(table[time] == late) for r in columns.responses})
    elif late is None:
        late = at.min() if at.min() > table[time].min() else np.inf
    early = table[(table[time] < late) & table[columns.signals].notna().any(axis=1)]
    covered = early.drop_duplicates([*rest.treatment, time])[time].value_counts()
    times = sorted(map(float, covered.index[covered >= covered.max() / 2]))
    if not times:
        raise InputError(f"No signal was measured before the response, at time {late:g}.")
    signals = [name for signal in columns.signals for name in names(signal, times)]
    return table, replace(rest, signals=sorted(signals), times=times, courses=columns.signals)


def summarise(
    table: pd.DataFrame, columns: Columns, logged: bool
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row per course and replicate, and the number of that row for each row of ``table``."""
    time, times = table[columns.time].to_numpy(), np.array(columns.times)
    keys = [name for name in columns.labels if name in table]
    if columns.replicate in keys and table.groupby(keys)[columns.time].nunique().max() < 2:
        keys.remove(columns.replicate)  # its labels are of single wells, and tie no course together
    nth = table.groupby([*keys, columns.time], dropna=False).cumcount()
    course = table.groupby([*keys, nth], dropna=False).ngroup().to_numpy()
    signals = [name for name in columns.courses if name in table]
    rows = table.drop(columns=signals).iloc[np.argsort(time, kind="stable")]
    rows = rows.groupby(np.take(course, np.argsort(time, kind="stable"))).last()
    values = table[signals].to_numpy()
    if control := columns.loading_control:
        # Each lane is brought to the loading of its course's last, which scaling then divides by.
        own, last = table[[control]].to_numpy(), rows[[control]].to_numpy()[course]
        values = values - own + last if logged else values / own * last
    grid, used = np.full((len(rows), len(signals), len(times)), np.nan), np.isin(time, times)
    grid[course[used], :, np.searchsorted(times, time[used])] = values[used]
    made = np.concatenate([grid, _summaries(grid, times)], axis=2) if len(times) > 2 else grid
    header = [name for signal in signals for name in names(signal, columns.times)]
    return rows.join(pd.DataFrame(made.reshape(len(rows), -1), columns=header)), course


def _summaries(grid: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The peak, the trapezoid area and the mean of the last two times, with gaps bridged."""
    filled = grid.copy()
    for at in zip(*np.nonzero(np.isnan(grid).any(axis=2)), strict=True):
        if (known := ~np.isnan(grid[at])).sum() >= len(times) / 2:
            filled[at] = np.interp(times, times[known], grid[at][known])
    return np.dstack([filled.max(axis=2), np.trapezoid(filled, times), filled[..., -2:].mean(2)])


def _has_one_response(table: pd.DataFrame, columns: Columns) -> bool:
    """Do most courses have their response at one time, or the same one at every time?"""
    keys, response = columns.treatment, table[columns.responses[0]]
    coded = pd.Series(pd.factorize(response, sort=True)[0], table.index).where(response.notna())
    typical = coded.groupby([table[name] for name in [*keys, columns.time]], dropna=False).median()
    courses = typical.groupby(level=list(range(len(keys))), dropna=False).agg(["size", "nunique"])
    courses = courses[(courses["size"] > 1) & (courses["nunique"] > 0)]
    return bool((courses["nunique"] == 1).mean() > 0.5)
