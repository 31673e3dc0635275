"""A user's wide table as checked numbers, indexed by group, dose and replicate."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.experiment.scale import scale_name
from cascadelib.files.numbers import holds_numbers
from cascadelib.files.text import listed
from cascadelib.hautaniemi import CONDITION
from cascadelib.trees import courses
from cascadelib.trees.classes import MAX_CLASSES, Classes, read_classes
from cascadelib.trees.columns import Columns, choose, other_responses
from cascadelib.trees.settings import Settings
from cascadelib.trees.splitting import tamed

MAX_VALUES = 20_000_000
MAX_REPLICATES = 1000
MIN_CONDITIONS = 3
LINEAR = ("intensity", "fold")
SCATTER_SLOPE = 0.25  # of log SD on log mean: 0 for additive noise, 1 for multiplicative
MAX_CONDITIONS = 5000  # to grow a tree on: more would not move a threshold


@dataclass(frozen=True)
class Dataset:
    """With no dose cue, the index level "dose" is 0, or numbers the rows that have no label."""

    values: pd.DataFrame
    columns: Columns
    classes: dict[str, Classes]
    cues: pd.DataFrame  # per condition: its treatment, plate and loading. Only amounts are numbers
    scale: str | None  # as declared
    linear: list[str]  # the variables to take logarithms of; like a unit, the same in every fold
    ignored: list[str]
    other_responses: list[str]

    def having(self, values: pd.DataFrame) -> "Dataset":
        return replace(self, values=values)

    def thinned(self) -> "Dataset":
        """No more conditions than a tree is grown on."""
        if len(self.values) <= MAX_CONDITIONS:
            return self
        if is_ungrouped(self.values):
            return self.having(self.values.iloc[at_most(len(self.values))])
        condition = self.values.groupby(level=CONDITION).ngroup().to_numpy()
        return self.having(self.values[np.isin(condition, at_most(condition.max() + 1))])

    @property
    def numeric(self) -> list[str]:
        """The responses that are numbers, not classes."""
        return [name for name, own in self.classes.items() if not own.given]


def at_most(n_conditions: int) -> np.ndarray:
    """The numbers of all conditions, or of a fixed random choice among very many."""
    size = min(n_conditions, MAX_CONDITIONS)
    return np.sort(np.random.default_rng(0).choice(n_conditions, size, replace=False))


def is_ungrouped(rows: pd.DataFrame) -> bool:
    """Is each row a condition, as single cells are? Far quicker to tell than to group them."""
    return len(rows.index.levels[0]) == 1 and bool((np.diff(rows.index.codes[1]) > 0).all())


def by_condition(rows: pd.DataFrame) -> pd.DataFrame:
    """Each condition's median."""
    if is_ungrouped(rows):
        return rows.droplevel("replicate")
    return rows.groupby(level=CONDITION).median()


def read(table: pd.DataFrame, settings: Settings) -> Dataset:
    """Check ``table`` and keep what the method needs."""
    table = checked(table)
    scale = declared_scale(table, settings.logged)
    columns = choose(table, settings)
    header, table = table.columns, table.dropna(how="all", subset=columns.measured)
    table = as_numbers(table, [name for name in columns.measured if name not in columns.responses])
    classes = {}
    for name in columns.responses:
        classes[name], table[name] = _response(table[name], settings)
    others = [] if settings.signals is not None else other_responses(table, columns)
    columns = replace(columns, signals=_varying(table[columns.signals].drop(columns=others)))
    if not columns.signals:
        raise InputError(
            "No column holds a signal that varies. Give a table with a column of numbers for each "
            f"signal, or name them. Not used: {listed(header.drop(columns.responses))}."
        )
    used = [*columns.labels, *columns.measured, *others, columns.plate, columns.time]
    logged = is_logged(table[columns.signals], scale)
    if columns.time:
        table, columns = courses.plan(as_numbers(table, [columns.time]), columns, settings)
    if columns.time:
        table = courses.summarise(table, columns, logged)[0]
    columns = replace(columns, by_position=not columns.treatment)
    values = table[columns.measured].set_axis(row_labels(table, columns)).copy()
    cues, ignored = _cues(table, columns, values.index), list(header.difference(used, sort=False))
    values.attrs = cues.attrs = {}
    dataset = Dataset(values, columns, classes, cues, scale, [], ignored, others)
    _check_enough(dataset)
    bands = [*columns.signals, *filter(None, [columns.loading_control])]
    numeric = [] if columns.response_sd else dataset.numeric
    linear = bands + [name for name in numeric if _suits_logs(values[name], classes[name])]
    return replace(dataset, linear=[] if logged else linear)


def declared_scale(table: pd.DataFrame, logged: bool | None) -> str | None:
    return table.attrs.get("scale") if logged is None else "log2" if logged else "intensity"


def is_logged(values: pd.DataFrame, scale: str | None) -> bool:
    """By a vote of the columns, since each has a unit of its own."""
    voters = values.to_numpy().T[:: values.shape[1] // 200 + 1]
    return bool(np.mean([scale_name(own, scale) not in LINEAR for own in voters]) >= 0.5)


def checked(table: pd.DataFrame) -> pd.DataFrame:
    """``table`` with text for column names, if it is a table of a size that can be used."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError("Give a DataFrame with rows, such as cascadelib.read_table returns.")
    if table.size > MAX_VALUES:
        raise InputError(
            f"The table has {table.size:,} cells, over the limit of {MAX_VALUES:,}. "
            "Fit its cell lines or plates apart."
        )
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        twice = listed(table.columns[table.columns.duplicated()])
        raise InputError(f"Several columns are named {twice}. Give each its own name.")
    return table


def as_numbers(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """``table`` with these columns as floats. An empty cell is NaN; other text is refused."""
    cells = table[names]
    if texts := [name for name, kind in cells.dtypes.items() if kind.kind not in "biuf"]:
        cells[texts] = cells[texts].astype(object).replace(r"^\s*$", np.nan, regex=True)
    parsed = cells.assign(**{name: pd.to_numeric(cells[name], errors="coerce") for name in texts})
    values = parsed.to_numpy(dtype=float, na_value=np.nan)
    for row, column in np.argwhere(~np.isfinite(values) & cells.notna().to_numpy(bool))[:1]:
        raise InputError(
            f"The column {names[column]!r} holds '{cells.iloc[row, column]}' in the row with index "
            f"{cells.index[row]}. Put a finite number there, or leave the cell empty."
        )
    return pd.concat([table.drop(columns=names), pd.DataFrame(values, table.index, names)], axis=1)


def row_labels(table: pd.DataFrame, columns: Columns) -> pd.MultiIndex:
    """Each row's group, dose and replicate. Rows with the same treatment are replicates."""
    for name in filter(None, [columns.dose, columns.replicate]):
        if (empty := table[name].isna()).any():
            raise InputError(
                f"The column {name!r} is empty in the row with index {table.index[empty][0]}. "
                "Fill it in (0 if it is the dose of an untreated row), or remove the row."
            )
    apart = columns.cues if columns.by_position else []
    named = [name for name in columns.groups + columns.cues if name not in apart]
    labels = pd.DataFrame({"group": _joined(table, named), "dose": 0.0}, range(len(table)))
    replicate = _joined(table, [columns.replicate]) if columns.replicate else "1"
    if columns.dose:
        labels["dose"] = as_numbers(table[[columns.dose]], [columns.dose]).to_numpy()
    elif columns.by_position:
        keys = labels.assign(cues=_joined(table, apart), replicate=replicate)
        keys["nth"] = keys.groupby(["group", "cues", "replicate"]).cumcount()
        labels["dose"] = keys.groupby(["group", "cues", "nth"], sort=False).ngroup() + 1.0
    if not (columns.replicate or columns.by_position):
        replicate = (labels.groupby(CONDITION).cumcount() + 1).astype(str).to_numpy()
    return pd.MultiIndex.from_frame(labels.assign(replicate=replicate))


def _joined(table: pd.DataFrame, names: list[str]) -> np.ndarray | str:
    """The columns' labels as one text per row, the same whether 1 was read as 1 or as 1.0."""
    parts = []
    for name in names:
        text = table[name].astype(str).fillna("").str.strip()
        parts.append(text.str.removesuffix(".0") if table[name].dtype.kind == "f" else text)
    return np.array([", ".join(row) for row in zip(*parts, strict=True)]) if parts else "all"


def _varying(values: pd.DataFrame) -> list[str]:
    return list(values.columns[values.max() > values.min()])


def _cues(table: pd.DataFrame, columns: Columns, index: pd.MultiIndex) -> pd.DataFrame:
    cues = pd.DataFrame(index=range(len(index)))
    for name in [*columns.treatment, *filter(None, [columns.plate])]:
        is_amount = name in columns.cues and table[name].dtype.kind in "iuf" or name == columns.dose
        cells = as_numbers(table[[name]], [name])[name].fillna(0) if is_amount else None
        cues[name] = _joined(table, [name]) if cells is None else cells.to_numpy()
    if columns.loading_control:
        cues[columns.loading_control] = table[columns.loading_control].to_numpy()
    if cues.columns.empty:
        return pd.DataFrame(index=by_condition(cues.set_axis(index)).index)
    # Where a condition's rows differ, as in their plate or loading, the middle one stands for it.
    cues = cues.sort_values(list(cues.columns))
    cues.index = index.droplevel("replicate")[cues.index]
    rows = cues.groupby(level=CONDITION)
    return cues[(rows.cumcount() - rows.cumcount(ascending=False)).isin([0, -1])]


def _response(column: pd.Series, settings: Settings) -> tuple[Classes, np.ndarray]:
    if column.nunique() < 2:
        raise InputError(f"The response {column.name!r} never changes. Name one that does.")
    is_label = column.dtype == "category" or column.dtype.kind == "b"
    if is_label or not holds_numbers(column.dropna().to_numpy()):
        return read_classes(column, settings.classes)
    column = as_numbers(column.to_frame(), [str(column.name)]).iloc[:, 0]
    asked, distinct = Classes.asked(settings.classes), column.dropna().unique()
    is_score = len(distinct) <= 2 or (distinct % 1 == 0).all() and np.ptp(distinct) < 5
    is_cut = asked.boundaries and not set(distinct) <= set(asked.boundaries)
    if is_score and not (is_cut or settings.response_sd):
        return read_classes(column, settings.classes)
    return asked, column.to_numpy()


def _suits_logs(response: pd.Series, classes: Classes) -> bool:
    """Is it positive, with a scatter that grows with its value, as in most assays?

    With no replicates to tell, the scale of the higher Box-Cox likelihood wins.
    """
    replicates = response.dropna().groupby(level=CONDITION)
    level, sd = tamed(replicates.median().to_numpy()), replicates.std().to_numpy()
    if min([level.min(), *(classes.boundaries or [])]) <= 0:
        return False
    if (varies := sd > 1e-9 * level).sum() < 3:
        return bool(np.log(level).std() * np.exp(np.log(level).mean()) < level.std())
    covariance = np.cov(np.log(level[varies]), tamed(np.log(sd[varies])))
    return bool(covariance[0, 1] > SCATTER_SLOPE * covariance[0, 0])


def _check_enough(dataset: Dataset) -> None:
    columns, values = dataset.columns, dataset.values
    if math.prod(len(own.names) for own in dataset.classes.values()) > MAX_CLASSES:
        raise InputError(f"The responses form over {MAX_CLASSES} classes. Name fewer.")
    known = values[columns.responses].notna()
    known["any signal"] = values[columns.signals].notna().any(axis=1)
    counts = known if is_ungrouped(known) else known.groupby(level=CONDITION).sum()
    if (usable := counts.all(axis=1).sum()) < MIN_CONDITIONS:
        raise InputError(
            f"Only {usable} conditions have both {listed(columns.responses)} and a signal, and a "
            f"tree needs {MIN_CONDITIONS}. Rows alike in {listed(columns.treatment)} are "
            "replicates; if each is a condition of its own, give those columns as ignore."
        )
    if counts.max(axis=None) > MAX_REPLICATES:
        raise InputError(
            f"A condition has over {MAX_REPLICATES:,} rows, the limit. Summarise single cells by "
            f"well, or give {listed(columns.treatment)} as ignore to make each row a condition."
        )
    summary = [columns.response_sd, columns.response_count]
    if columns.response_sd and (values[summary] < 0).any(axis=None):
        raise InputError(f"{listed(summary)} cannot be negative.")
