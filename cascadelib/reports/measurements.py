"""The measurements as tables to draw: responses, courses, and the wells behind links."""

import numpy as np
import pandas as pd

from cascadelib.conditions import join, split, without_dose
from cascadelib.experiment.measurements import UNTREATED
from cascadelib.experiment.quality import Checked
from cascadelib.experiment.scale import quantile
from cascadelib.reports.showing import say

TREATED = ["stimuli", "inhibitors"]
MAX_WELLS = 120_000  # values, that the page can hold
ARMS = ["neither", "stimulus", "inhibitor", "both"]


def peak_responses(experiment: Checked) -> pd.DataFrame:
    """Each condition's largest ``response`` in each readout of a checked ``experiment``.

    A response is a change from untreated cells at the same ``time``, or else from time 0. Without
    either, signed values are taken as they are, and others as changes from the readout's median.
    ``flagged`` marks where quality control changed or left out a value.
    """
    change = _changes(experiment)
    peak = np.nan_to_num(np.abs(change), nan=-1).argmax(axis=2)
    rows, readouts = np.indices(peak.shape).reshape(2, -1)
    conditions, flagged = _conditions(experiment), np.zeros(peak.shape, dtype=bool)
    flags = experiment.flags.merge(conditions.reset_index())
    flagged[flags.loc[flags["readout"] == "", "index"]] = True
    single = flags[flags["readout"] != ""]
    names = pd.Index(experiment.readouts)
    flagged[single["index"], names.get_indexer(single["readout"])] = True
    table = conditions.take(rows).assign(
        readout=names[readouts],
        time=experiment.times[~experiment.is_start][peak.ravel()],
        response=change[rows, readouts, peak.ravel()],
        flagged=flagged.ravel(),
    )
    table = table[table["response"].notna() | table["flagged"]].reset_index(drop=True)
    table.attrs["unit"] = experiment.scale.unit
    return table


def line_profiles(responses: pd.DataFrame) -> pd.DataFrame:
    """A row per cell line of ``responses``, and a column per response that most lines have."""
    grid = responses.pivot(index="cell_line", columns=["readout", *TREATED], values="response")
    grid = grid.loc[:, (grid.count() > max(len(grid) / 2, 1)) & (grid.std() > 0)]
    return grid.dropna(how="all").sort_index(axis=1)


def time_courses(experiment: Checked, readouts: int = 4) -> pd.DataFrame:
    """The mean ``level`` at each ``time``, for the ``readouts`` of ``experiment`` that move most.

    ``series`` is the stimulus, or the inhibitor if there are no stimuli. The table is empty with
    fewer than three times.
    """
    size = (np.nan_to_num(_changes(experiment)) ** 2).sum(axis=(0, 2))
    chosen = np.argsort(-size, kind="stable")[: readouts if len(experiment.times) > 2 else 0]
    mean = experiment.mean[:, chosen].swapaxes(0, 1)
    shared = experiment.is_start & np.isnan(mean)  # one baseline often serves every stimulus
    mean = np.where(shared, experiment.start[:, chosen].T[..., None], mean)
    readout, row, time = np.nonzero(~np.isnan(mean))
    table = _conditions(experiment).take(row).reset_index(drop=True)
    table["readout"] = pd.Index(experiment.readouts)[chosen[readout]]
    table = table.assign(time=experiment.times[time], level=mean[readout, row, time])
    main, other = TREATED if experiment.stimuli else TREATED[::-1]
    return table.assign(series=table[main].replace("", "none"), faint=table[other] != "")


def checked_wells(experiment: Checked, rows: pd.DataFrame) -> pd.DataFrame:
    """The measured ``rows`` of an ``experiment``, and what its quality control did to each."""
    used = experiment.kept["value"].reindex(rows.index)
    is_same = np.isclose(used, rows["value"], rtol=1e-9, atol=0)
    quality = np.where(is_same, 0, np.where(used.isna(), 1, 2))
    labels = pd.Categorical.from_codes(quality, ["", "left out", "adjusted"])
    return rows.assign(quality=labels, used=used.mask(is_same))


def nearest_wells(wells: pd.DataFrame, links: pd.DataFrame) -> pd.DataFrame:
    """All ``wells``, or of very many, those with no treatment beyond their readout's ``links``.

    If some treatment was never given alone, as many others are allowed as it needs.
    """
    if len(wells) <= MAX_WELLS:
        return wells
    say(["The data is large, so a link opens only the wells of its readout's linked treatments."])
    condition = wells.groupby(TREATED, sort=False).ngroup().to_numpy()
    given = _has_treatment(wells.iloc[np.unique(condition, return_index=True)[1]], TREATED)
    linked = _has_treatment(links, ["stimulus", "inhibitor"]).reindex(
        columns=given.columns, fill_value=False
    )
    linked = linked.groupby(links["readout"].to_numpy()).any()
    others = given.to_numpy(dtype=int) @ ~linked.to_numpy().T
    allowed = given.mul(given.sum(axis=1), axis=0).where(given).min().max() - 1
    readout = linked.index.get_indexer(wells["readout"])
    near = np.column_stack([others <= allowed, np.zeros(len(given), dtype=bool)])  # -1: no link
    return wells[near[condition, readout]]


def link_wells(experiment: Checked, links: pd.DataFrame) -> pd.DataFrame:
    """Each well's ``response`` in the readout, and at the time, of each of a few ``links``.

    ``arm`` tells which of the link's treatments the well had, and ``faint`` that it had others.
    """
    kept = experiment.kept
    wells = links[["link", "stimulus", "inhibitor", "readout", "time"]].merge(
        kept[kept["readout"].isin(links["readout"])], on=["readout", "time"]
    )
    readout = pd.Index(experiment.readouts).get_indexer(wells["readout"])
    level = experiment.scale.take(readout).forward(wells["value"].to_numpy(dtype=float))
    rest = _untreated(experiment)[readout, np.searchsorted(experiment.times, wells["time"])]
    shared = set(map(without_dose, sum(experiment.background, ())))
    arms, faint = [], []
    for *own, stimuli, inhibitors in wells[["stimulus", "inhibitor", *TREATED]].to_numpy():
        wanted = [set(split(names)) for names in own]
        given = [set(map(without_dose, split(names))) for names in (stimuli, inhibitors)]
        has = [bool(names) and names <= got for names, got in zip(wanted, given, strict=True)]
        arms.append(ARMS[has[0] + 2 * has[1]])
        faint.append(bool(given[0] - wanted[0] - shared or given[1] - wanted[1] - shared))
    table = wells[["link", *TREATED, "time", "value"]]
    table = table.assign(response=level - rest, arm=arms, faint=np.array(faint, dtype=bool))
    table.attrs = {"unit": experiment.scale.unit}
    return table


def _has_treatment(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Whether each row names each treatment, at whatever dose."""
    codes, texts = pd.factorize(table[columns[0]] + "+" + table[columns[1]])
    names = [dict.fromkeys(map(without_dose, split(text)), True) for text in texts]
    return pd.DataFrame(names, range(len(texts))).notna().take(codes)


def _untreated(experiment: Checked) -> np.ndarray:
    """The level of untreated cells by readout and time, from the first source that has one."""
    level, row = experiment.level, experiment.row.get(UNTREATED)
    by_readout = level.swapaxes(1, 2)
    rest = quantile(by_readout, 0.5)
    if experiment.scale.knee is None and np.nanmin(level) < 0 < np.nanmax(level):
        rest = np.zeros_like(rest)
    for wells in [by_readout[[] if row is None else [row]], by_readout[:, experiment.is_start]]:
        found = quantile(wells, 0.5)
        rest = np.where(np.isnan(found), rest, found)
    control = np.full_like(level[0], np.nan) if row is None else level[row]
    return np.where(np.isnan(control), rest[:, None], control)


def _changes(experiment: Checked) -> np.ndarray:
    return (experiment.level - _untreated(experiment))[..., ~experiment.is_start]


def _conditions(experiment: Checked) -> pd.DataFrame:
    names = [tuple(map(join, condition)) for condition in experiment.conditions]
    return pd.DataFrame(names, columns=TREATED)
