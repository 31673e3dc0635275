"""What Hautaniemi's notebooks run on, and the sentences that they compute about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.measurements import read_measurements
from cascadelib.files.text import find, listed
from cascadelib.hautaniemi import CONDITION, method, normalisation, synthetic, validation
from cascadelib.hautaniemi.blots import Blots
from cascadelib.hautaniemi.method import Analysis
from cascadelib.trees import dataset
from cascadelib.trees.settings import Settings

__all__ = ["Source", "findings", "load", "recurrence"]


@dataclass(frozen=True)
class Source:
    """The ``blots``, and the words for them. ``notes`` says what they are and what they lack."""

    blots: Blots
    notes: list[str]
    seed: int | None  # of the stand-in; None for a file
    classes: Sequence[str]
    dose_label: str
    group_names: dict[str, str]

    @property
    def synthetic(self) -> bool:
        """Whether this is the stand-in."""
        return self.seed is not None

    @property
    def unit(self) -> str:
        """Of the normalised signals."""
        return f"{'difference from' if self.blots.logged else 'log2 ratio to'} the first lane"

    def signals(self, asked: str | Sequence[str] | None, n: int = 1) -> list[str]:
        """The signals ``asked`` for, or else ``n`` examples: the paper's, or the most changed."""
        bands = self.blots.signals
        if asked:
            asked = [asked] if isinstance(asked, str) else asked
            return [find(str(name), bands.columns, "signal") for name in asked]
        logs = normalisation.between_band(bands, logged=self.blots.logged)
        spread = logs.groupby(level=CONDITION).median().std()
        if self.synthetic:
            spread[spread.index == "MLC"] = np.inf
        return list(spread.nlargest(n).index)

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """``table``, marked as synthetic if it is."""
        return table.assign(data="synthetic") if self.synthetic else table

    def repeats(self, n: int) -> dict[str, list[Blots]]:
        """Up to ``n`` other draws of each kind of noise, or a file with one replicate left out."""
        blots, seed = self.blots, self.seed
        if seed is not None:
            names, seeds = list(blots.signals), range(seed + 1, seed + n + 1)
            kinds = {"balanced noise": True, "independent noise": False}
            return {k: [_stand_in(s, names, own) for s in seeds] for k, own in kinds.items() if n}
        replicate = blots.signals.index.get_level_values("replicate")
        fewer = [
            replace(blots, signals=blots.signals[kept], response=blots.response[kept])
            for kept in (replicate != name for name in replicate.unique()[:n])
        ]
        return {"one replicate left out": fewer} if fewer and replicate.nunique() > 2 else {}


def load(
    file: str | Path | None = None,
    response: str | None = None,
    dose: str | None = None,
    group: str | Sequence[str] | None = None,
    replicate: str | None = None,
    signals: Sequence[str] | None = None,
    declaration: Any = None,
    seed: int = 0,
) -> Source:
    """A ``file`` of your own, or else the synthetic stand-in that ``seed`` draws.

    ``response``, ``dose``, ``group``, ``replicate`` and ``signals`` name the file's columns, as
    for ``SignalResponse``. ``declaration`` says how to read it, as for ``read_measurements``.
    """
    parts: dict[str, Any] = dict(response=response, dose=dose, group=group, replicate=replicate)
    if file is None:
        if any(name not in (None, synthetic.COLUMNS[part]) for part, name in parts.items()):
            raise InputError("To name columns of your own, give -p file PATH too.")
        blots = _stand_in(seed, [signals] if isinstance(signals, str) else signals)
        notes = [_summary(f"The SYNTHETIC stand-in, draw {seed}", blots)]
        words = synthetic.CLASSES, "fibronectin (µg/ml)", synthetic.GROUP_NAMES
        return Source(blots, notes, seed, *words)
    if not isinstance(response, str):
        raise InputError("Name the one column to explain, as with -p response viability.")
    table = read_measurements(file, declaration=declaration, signals=signals, **parts)
    data = dataset.read(table, Settings(signals=signals, **parts))
    columns, labels = data.columns, data.values.index.to_frame(index=False)
    if not data.numeric:
        raise InputError(f"The paper fits curves, but {response!r} holds classes, not numbers.")
    if columns.by_position:  # with no label, a row's place tells the conditions apart
        labels = labels.assign(group=labels.groupby(CONDITION).ngroup() + 1, dose=0)
    table = labels.add_prefix(" ").join(data.values.reset_index(drop=True))
    named = data.numeric[0], " dose", " group", " replicate" if columns.replicate else None
    blots = Blots.of(table, *named, columns.signals, logged=not data.linear)
    notes = [_summary(Path(file).name, blots), *_lacks(blots)]
    if unused := [*data.other_responses, *data.ignored]:
        notes.append(f"Not used as signals: {listed(unused)}.")
    return Source(blots, notes, None, method.CLASSES, columns.dose or "dose (none)", {})


def findings(analysis: Analysis) -> list[str]:
    """The root of an ``analysis``'s tree, its main rule for each class, and its accuracy."""
    name, rules = analysis.steps.blots.response.name, analysis.rules
    main = rules.sort_values("share_of_class").groupby("predicted", observed=True).tail(1)
    lines = [
        f"If {rule.conditions}, {name} is {rule.predicted} "
        f"({rule.share_of_class:.0%} of that class)."
        for rule in main.sort_values("predicted").itertuples()
    ]
    lead = f"The root is {analysis.root}, and the tree has {len(rules)} rules."
    lines = [lead, *lines] if analysis.root else ["No split helps, so the tree is a single leaf."]
    lines.append(f"It puts {analysis.accuracy:.0%} of simulated rows in the right class.")
    if (rejected := analysis.steps.tests["rejected"].mean()) > 2 * validation.TAIL:
        lines.append(f"Take care: its curves fail the z-test at {rejected:.0%} of the medians.")
    return lines


def recurrence(analysis: Analysis, repeats: dict[str, list[Analysis]]) -> pd.DataFrame:
    """How often the root and the main rule of ``analysis`` come back in each kind of ``repeats``.

    The main rule explains most of the highest class. It is back if it tests the same signals in
    the same directions. A narrower one adds other tests. The 95% interval is Wilson's.
    """
    from statsmodels.stats.proportion import proportion_confint

    rows, main = [], _main_rule(analysis)
    for kind, others in repeats.items():
        counts = {
            "root": sum(other.root == analysis.root for other in others),
            "main rule": sum(_main_rule(other) == main for other in others),
            "main rule, or a narrower one": sum(_main_rule(other) >= main for other in others),
        }
        for finding, back in counts.items():
            interval = proportion_confint(back, len(others), method="wilson")
            rows.append((kind, finding, back, len(others), *interval))
    names = ["repeats", "finding", "back", "of", "lower", "upper"]
    return pd.DataFrame(rows, columns=names).set_index(names[:2])


def _main_rule(analysis: Analysis) -> set[tuple[int, int]]:
    """Each signal that it tests, with 0 for a lower bound and 1 for an upper one."""
    leaf = analysis.rules.sort_values(["predicted", "share_of_class"]).index[-1] - 1
    box = analysis.tree.bounds(analysis.tree.leaves[leaf])
    return {(signal, side) for signal in box for side in (0, 1) if np.isfinite(box[signal][side])}


def _stand_in(seed: int, signals: Sequence[str] | None, balanced: bool = True) -> Blots:
    return Blots.of(synthetic.migration(seed, balanced), signals=signals, **synthetic.PUBLISHED)


def _summary(name: str, blots: Blots) -> str:
    index = blots.signals.index
    counts = ", ".join(f"{level}s: {len(index.unique(level))}" for level in index.names)
    return (
        f"{name} ({counts}). The response is {blots.response.name}, and the signals are "
        f"{listed(blots.signals.columns, 20)}."
    )


def _lacks(blots: Blots) -> list[str]:
    bands, labels = blots.signals, blots.signals.index.to_frame(index=False)
    n_doses = labels.groupby("group")["dose"].nunique().max()
    n_blots = labels.groupby("group")["replicate"].nunique().max()
    lost = bands.count().sum() - normalisation.between_band(bands, None, blots.logged).count().sum()
    empty = 0 if blots.logged else (bands <= 0).sum(axis=None)
    sentences = {
        "No group has three doses, so every curve is flat.": n_doses < 3,
        "Quality control needs three replicates and two doses in a group, so it removes "
        "nothing.": n_blots < 3 or n_doses < 2,
        "No condition is repeated, so there is no SD: no curve can be tested, and simulated rows "
        "have no noise.": not labels.duplicated(CONDITION).any(),
        "The signals are logarithms or differences already, so the first lane is "
        "subtracted.": blots.logged,
        f"Values left out because their blot lacks the first lane: {lost}.": lost > 0,
        f"Values of zero or less, raised to half the least positive one: {empty}.": empty,
    }
    return [sentence for sentence, holds in sentences.items() if holds]
