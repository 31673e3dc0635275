"""``SignalResponse``: the whole method, from a table of measurements to rules."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import find
from cascadelib.hautaniemi import masking
from cascadelib.hautaniemi.parallel import each
from cascadelib.trees import dataset, findings, pipeline, prediction, saving, validation
from cascadelib.trees.classes import Classes, joint_cost
from cascadelib.trees.notes import notes
from cascadelib.trees.settings import Settings
from cascadelib.trees.stability import rule_stability
from cascadelib.trees.what_if import what_if

N_RESAMPLES = 30
QUICK_TREES = 40  # per refit that nobody asked for


class SignalResponse(Settings):
    """Rules from signals to a response: a decision tree, after Hautaniemi et al. 2005.

    The table is wide, with a row per lane or well and a column per signal.

    - ``response``: the column to predict, of numbers or classes, or a list of them.
    - ``dose``, ``group``: a numeric cue, and categorical ones. Rows alike in all cues, named or
      not, are replicates.
    - ``replicate``, ``plate``: the blot or repeat, and the plate or batch.
    - ``signals``: by default all measurements but other responses. ``ignore`` leaves columns out.
    - ``time``, ``response_time``: earlier time courses predict the response at this time.
    - ``loading_control``: divides the signals, and the response if ``response_is_band``.
    - ``response_sd``, ``response_count``: the columns beside a response's published means.
    - ``classes``: how many, their names from low to high, or the boundaries between them.
    - ``logged``: whether the values are logarithms already; by default as declared or inferred.
    - ``normalise``, ``floor``, ``qc_alpha``: how replicates are aligned and checked.
    - ``group_signals``: whether signals that move together are grouped; by default if they
      outnumber the conditions.
    - ``max_depth``, ``min_conditions``, ``min_gain``: the tests in a rule, the conditions under
      it, and the fall in mean cost that each split must bring.
    - ``curves="polynomial"`` or ``noise="bootstrap"`` grows trees on simulated rows, as the paper
      does, with ``space``, ``grid``, ``discretise``, ``n_trees`` and ``n_points``.
    - ``random_state``, ``n_jobs``: the seed, and joblib's workers.

    After ``fit``, ``notes_`` says how the table was understood and ``steps_`` holds what each step
    gave. After ``validate``, ``validation_`` holds the held-out ``predictions``, their
    ``confusion``, the predicted ``numbers`` and their ``q2``.
    """

    validation_: validation.Validation | None

    def fit(self, table: pd.DataFrame) -> Self:
        """Run every step on ``table``."""
        self.check()
        Classes.asked(self.classes)
        data = dataset.read(table, self)
        self.steps_ = pipeline.fit(data, self)
        self.dataset_, self.model_, self.trees_ = data, self.steps_.model, self.steps_.ranking
        self.notes_ = notes(data, self.steps_, self)
        self.validation_, self.evidence_ = None, saving.Evidence()
        return self

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """For each row: ``predicted``, its ``rule``, and whether a signal is ``outside_range``.

        A numeric response also gets its ``value``, with a 90% interval from ``lower`` to ``upper``.
        """
        return prediction.predict(self.model_, self._reach(), table)

    def validate(self, by: str | None = None, n_permutations: int = 0) -> pd.DataFrame:
        """Accuracy with each "group", "dose" or "condition" held out before any step runs.

        By default it is the first of these with three or more values. Rows are the tree and two
        baselines. ``n_permutations`` repeats it all on shuffled responses, for a p-value.
        """
        data = self._measured()
        self.validation_ = validation.validate(data, self, self.steps_, by, n_permutations)
        if self.validation_.by == validation.usual_unit(data) and not self.simulates:
            self.evidence_.reach = self.validation_.reach
        return self.validation_.scores

    def verdict(self) -> str:
        """Whether the signals beat the baselines, by the latest validation or else the default."""
        if self._measured() and self.validation_ is None:
            self.validate()
        assert self.validation_ is not None
        return findings.verdict(self.validation_)

    def findings(self) -> list[str]:
        """The verdict, the rules, the stand-ins, and the fit to the training data."""
        verdict = self.verdict()
        rows = "simulated rows" if self.simulates else "the conditions that it was grown on"
        fit = (
            f"On {rows} the tree's accuracy is {self.trees_['simulated_accuracy'].iloc[0]:.0%}. "
            "That measures the fit to the training data, not prediction."
        )
        return [verdict, *self.sentences(), *self.stand_ins(), fit]

    def sentences(self) -> list[str]:
        """The rules in words, each with its evidence."""
        return list(findings.sentences(self.rules_, self.model_.columns.responses))

    def stand_ins(self) -> list[str]:
        """Which signals make up a group, and which could replace which, in words."""
        return findings.group_sentences(self.model_) + findings.stand_ins(self.surrogates_)

    def stability(self, n_resamples: int = N_RESAMPLES) -> pd.DataFrame:
        """How often each rule ``recurs``, or its conditions keep the ``same_class``, on refits.

        ``rules_`` and ``sentences`` report ``recurs`` from the latest call.
        """
        shares = rule_stability(self._measured(), self, self.model_, n_resamples)
        self.evidence_.recurs = shares["recurs"].to_numpy()
        return self.rules_[["conditions", "predicted"]].join(shares)

    def what_if(self, signal: str, factor: float) -> pd.DataFrame:
        """Class probabilities along the dose, before and after ``signal`` is scaled."""
        data = self._measured()
        return what_if(data, self, self.steps_, find(signal, self.model_.names, "signal"), factor)

    def screen(self, tables: Mapping[str, pd.DataFrame], by: str | None = None) -> pd.DataFrame:
        """Fit and validate each table apart, such as one per cell line, over ``n_jobs`` workers."""
        work = partial(_fit_and_validate, replace(self, n_jobs=1), by)
        scores = each(work, tables.items(), self.n_jobs)
        return pd.concat(scores, keys=list(tables), names=["table"])

    def save(self, path: str | Path) -> None:
        """Write what ``predict`` and the rules need, as versioned JSON."""
        saving.write(self.model_, self._evidence(), self.notes_, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a saved model. It predicts and explains, but holds no data to validate on."""
        model, evidence, remarks = saving.read(path)
        own = model.columns
        study = cls(own.responses, own.dose, own.groups, own.replicate, own.courses or own.signals)
        study.model_, study.evidence_, study.notes_ = model, evidence, remarks
        return study

    @property
    def rules_(self) -> pd.DataFrame:
        """A row per leaf, with its ``measured`` conditions, the ``correct`` ones and ``recurs``."""
        return findings.rule_table(self.model_, self._evidence())

    @property
    def nodes_(self) -> pd.DataFrame:
        """A row per node, for ``plots.trees.tree``."""
        return findings.node_table(self.model_)

    @property
    def conditions_(self) -> pd.DataFrame:
        """A row per measured condition, with its rule and the values that the tree uses."""
        cues = self._measured().cues
        return findings.condition_table(self.model_, self.steps_.medians, cues)

    @property
    def groups_(self) -> pd.DataFrame:
        """A row per member of each group of signals, the most typical first."""
        rows = [(name, signal) for name, own in self.model_.groups.items() for signal in own]
        return pd.DataFrame(rows, columns=["group", "signal"])

    @property
    def surrogates_(self) -> pd.DataFrame:
        """For each split, the splits on other signals that imitate it."""
        return findings.surrogate_table(self.model_)

    @property
    def importance_(self) -> pd.DataFrame:
        """Each signal's share of the fall in impurity: ``in_tree``, and ``with_masked`` splits."""
        own = self.model_
        share = partial(masking.importance, own.tree, joint_cost(own.classes), len(own.names))
        shares = {"in_tree": share(), "with_masked": share(own.surrogates)}
        table = pd.DataFrame(shares, pd.Index(own.names, name="signal"))
        return table.sort_values("with_masked", ascending=False, kind="stable")

    def _measured(self) -> dataset.Dataset:
        if self.model_ and "dataset_" not in vars(self):
            raise InputError("This study holds no measurements. Call fit(table) first.")
        return self.dataset_

    def _quick(self) -> Settings:
        return replace(self, n_trees=min(self.n_trees, QUICK_TREES))

    def _reach(self) -> dict[str, float]:
        """Intervals come from the default validation, whichever others the user has run."""
        if self.evidence_.reach is None and self.model_.levels:
            held_out = validation.validate(self.dataset_, self._quick(), self.steps_, None)
            self.evidence_.reach = held_out.reach
        return self.evidence_.reach or {}

    def _evidence(self) -> saving.Evidence:
        self._reach()
        if self.evidence_.recurs is None and "dataset_" in vars(self) and not self.simulates:
            self.stability(N_RESAMPLES)
        return self.evidence_


def _fit_and_validate(
    study: SignalResponse, by: str | None, named: tuple[str, pd.DataFrame]
) -> pd.DataFrame:
    name, table = named
    try:
        fitted = replace(study).fit(table)
        return fitted.validate(by).assign(signals=", ".join(fitted.model_.used))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
