"""The steps and sentences of a tree report."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone

from cascadelib.errors import InputError
from cascadelib.files.declaration import Declaration
from cascadelib.files.measurements import read_measurements
from cascadelib.files.sheet import Paths
from cascadelib.files.text import fold, listed
from cascadelib.reports.cell_lines import CellLines
from cascadelib.reports.showing import counted, first
from cascadelib.trees.study import SignalResponse

MAX_SENTENCES = 4  # rules among the findings
MAX_CONDITIONS, MAX_BEHIND = 20_000, 500
REFERENCES = [
    "Hautaniemi et al. (2005). Modeling of signal–response cascades using decision tree "
    "analysis. Bioinformatics 21(9):2027–2035. doi:10.1093/bioinformatics/bti278"
]
"""The works that the methods paragraph cites."""


def columns(declaration: Declaration, table: pd.DataFrame) -> dict[str, Any]:
    """The parts that a ``declaration`` gives the columns of ``table``, for `SignalResponse`."""
    if not declaration.response:
        raise InputError(f"Name the column to predict with --response. It has {listed(table)}.")
    stated, present = declaration.stated(), set(map(fold, table))
    parts = {x: stated.get(x) for x in ("response", "signals", "dose", "group", "replicate")}
    for word in ("plate", "time", "ignore"):  # reading may have used these columns up
        parts[word] = [name for name in stated.get(word, []) if fold(name) in present] or None
    return parts


class Tested(NamedTuple):
    """A validated ``study``, its ``rules``, their ``stability`` and ``conditions``."""

    study: SignalResponse
    rules: pd.DataFrame
    stability: pd.DataFrame
    conditions: pd.DataFrame


def tested(
    rows: pd.DataFrame, model: SignalResponse, by: str | None, permutations: int, resamples: int
) -> Tested:
    """Fit ``model`` to ``rows``, `validate` it ``by`` a cue with so many ``permutations``, and
    refit it to ``resamples`` of them."""
    study = clone(model).fit(rows)
    study.validate(by, permutations)
    stability, rules = study.stability(resamples), study.rules_
    last = rules.columns.isin(["share_of_rows", "purity", "share_of_class"])
    return Tested(study, rules.iloc[:, last.argsort(kind="stable")], stability, study.conditions_)


def rows_of_rules(result: Tested, rows: pd.DataFrame) -> pd.DataFrame:
    """The measured ``rows``, replicates and all, each with its rule in a tested ``result``.

    Of very many conditions, each rule keeps its first few.
    """
    study, conditions = result.study, result.conditions
    own, is_one_each = study.model_.columns, len(conditions) == len(rows)
    if len(conditions) > MAX_CONDITIONS:
        conditions = conditions.groupby("rule").head(MAX_BEHIND)
    if not own.treatment or is_one_each:
        return conditions
    used = [signal for name in study.model_.used for signal in study.model_.members(name)[:3]]
    courses = [name for name in own.courses if any(name in signal for signal in used)]
    shown = [*own.labels, own.time, *used, *courses, own.loading_control, *own.responses]
    keys = [name for name in own.treatment if name in conditions]
    rows = rows[[name for name in dict.fromkeys(shown) if name in rows]]
    labels = conditions[["rule", *keys]].astype(dict.fromkeys(keys, object))
    return labels.merge(rows.astype(dict.fromkeys(keys, object)), on=keys).infer_objects()


def scaled_root(study: SignalResponse, factor: float) -> pd.DataFrame:
    """`what_if` the first split's ``signal`` in ``study`` is scaled by ``factor``, if it has one.

    Among very many conditions, a row for each would tell nothing, and there is none.
    """
    root = study.nodes_.iloc[0]
    if root["left"] < 0 or root["measured"] > MAX_CONDITIONS:
        return pd.DataFrame()
    shift = study.what_if(root["feature"], factor).round({"before": 4, "after": 4})
    shift.insert(0, "signal", root["feature"])
    return shift


def scaling_sentence(shift: pd.DataFrame, factor: float) -> list[str]:
    """Which signal was scaled by ``factor`` in ``shift``, a table from `scaled_root`."""
    return [f"{name} is scaled by {factor:g}." for name in shift.get("signal", [])[:1]]


def splits(study: SignalResponse) -> list[tuple[int, str]]:
    """Each split's node in ``study`` with each response, for a panel apiece."""
    nodes = study.nodes_.index[study.nodes_["left"] >= 0]
    return first(product(nodes, study.model_.columns.responses), 18, "splits")


def height(nodes: pd.DataFrame) -> float:
    """The inches that a tree of these ``nodes`` needs."""
    return min(1.3 + 0.27 * len(nodes), 5)


def read_new(path: Paths, table: pd.DataFrame, jobs: int | None = None) -> CellLines:
    """Each line's rows in the file at ``path``, read as ``table`` was, for so many ``jobs``."""
    stated = Declaration.of(table).stated()
    kept = ("scale", "decimal", "flagged", "group", "dose", "replicate", "response")
    new = read_measurements(path, declaration={word: stated.get(word) for word in kept})
    if column := [name for name in stated.get("cell_line_column", []) if name in new]:
        new = (
            new
            if column[0] in stated.get("group", [])
            else new.rename(columns={column[0]: "cell_line"})
        )
    lines = CellLines.split(new, jobs)
    if only := stated.get("cell_line"):  # the others were left out on purpose
        return CellLines({k: x for k, x in lines.items() if fold(k) in ("", fold(only))} or lines)
    return lines


def classed(rows: pd.DataFrame, study: SignalResponse) -> pd.DataFrame:
    """What ``study`` predicts for new ``rows``, after their labels and before their values."""
    labels = [name for name in rows if fold(name) in map(fold, study.model_.columns.labels)]
    predicted = study.predict(rows)
    parts = [rows[labels], rows.drop(columns=labels)]
    before, after = (
        x.rename(columns={name: f"{name} (given)" for name in predicted}) for x in parts
    )
    return pd.concat([before, predicted, after], axis=1)


def findings(studies: CellLines) -> Iterator[str]:
    """A few sentences on the tested ``studies``, however many cell lines there are."""
    if len(studies) == 1:
        [study] = studies.values()
        yield study.verdict()
        yield from study.sentences()[:MAX_SENTENCES]
        if (rest := len(study.rules_) - MAX_SENTENCES) > 0:
            yield f"'Rules' has {counted(rest, 'more rule')}."
        return
    leads: dict[str, list[str]] = {}
    for line, study in studies.items():
        leads.setdefault(study.verdict().partition(". ")[0], []).append(line)
    yield from (f"{listed(lines, 6)}: {lead}." for lead, lines in leads.items())
    scores = studies.table("validation_.scores").groupby("method")["accuracy"].mean()
    yield (
        f"Over {len(studies)} cell lines, the trees put {scores['tree']:.0%} of held-out "
        f"conditions in the right class, against {scores['cues_only']:.0%} for the cues alone and "
        f"{scores['majority']:.0%} for the majority class."
    )
    roots = Counter(s.nodes_["feature"].iloc[0] for s in studies.values() if len(s.nodes_) > 1)
    if roots:
        names = [f"{name} in {counted(count, 'line')}" for name, count in roots.most_common()]
        yield f"The first split is on {listed(names, 4)}."


def methods(studies: CellLines, resamples: int) -> Iterator[str]:
    """The sentences of a methods paragraph on ``studies``, each refitted ``resamples`` times."""
    study = next(iter(studies.values()))
    own = study.model_.columns
    held = listed(sorted({each.validation_.by for each in studies.values()}))
    apart = f", for each of {len(studies)} cell lines apart" * (len(studies) > 1)
    yield (
        f"A decision tree from {counted(len(own.signals), 'signal')} to classes of "
        f"{listed(own.responses)} was learnt by a method after Hautaniemi et al. (2005){apart}."
    )
    if own.time:
        yield "Each signal's earlier time course gave its values, peak, area and late level."
    if own.loading_control:
        yield f"Signals were divided by the loading control {own.loading_control}."
    if study.qc_alpha:
        yield f"Aberrant replicates were removed as in that paper, at α = {study.qc_alpha:g}."
    yield "Replicates of a condition, where there were any, were summarised by their median."
    if len(studies) == len(own.responses) == 1 and study.model_.levels:
        ranges = study.model_.boundaries()
        yield f"The classes were {'; '.join(f'{name} ({x})' for name, x in ranges.items())}."
    depth = f"at most {counted(study.max_depth, 'split')} and " if study.max_depth else ""
    yield (
        f"Each rule had {depth}at least {study.min_conditions} measured conditions, and each split "
        f"had to lower the mean cost by {study.min_gain:g} (random seed {study.random_state})."
    )
    yield (
        f"Accuracy was measured with each {held} held out before any step learnt from the data, "
        "and compared with the best simple use of the cues and with the majority class."
    )
    if study.model_.levels:
        yield "Held-out Q² of the response as a number was compared with PLS regression's."
    yield f"The recurrence of each rule was counted over {counted(resamples, 'resample')}."
