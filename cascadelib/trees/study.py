"""``SignalResponse``: the whole method, from a table of measurements to rules."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import masking, rules
from cascadelib.hautaniemi.parallel import each
from cascadelib.trees import (
    columns,
    experiment,
    findings,
    model,
    pipeline,
    prediction,
    stability,
    validation,
    what_if,
)
from cascadelib.trees.classes import joint_cost
from cascadelib.trees.settings import Settings


class SignalResponse(Settings):
    """A decision tree from signals to the classes of a response (Hautaniemi et al. 2005).

    The table is wide: a row per lane or well, a column per signal. After ``fit``, ``notes_`` says
    how it was understood and ``steps_`` holds what each step gave. After ``validate``,
    ``validation_`` holds the held-out ``predictions`` and their ``confusion``.
    """

    validation_: validation.Validation | None

    def fit(self, table: pd.DataFrame) -> Self:
        """Run every step on ``table``."""
        self.check()
        self.experiment_ = experiment.read(table, self)
        self._fit = pipeline.fit(self.experiment_, self)
        self.model_, self.steps_ = self._fit.model, self._fit.steps
        self.trees_ = self._fit.ranking
        self.notes_ = findings.notes(self.experiment_, self._fit)
        self.validation_ = None
        return self

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """For each row: ``predicted``, its ``rule``, and whether a signal is ``outside_range``."""
        return prediction.predict(self._model(), table)

    def validate(self, by: str | None = None, n_permutations: int = 0) -> pd.DataFrame:
        """Accuracy with each "group", "dose" or "condition" held out before any step runs.

        By default it is the first of these with three or more values. Rows are the tree and two
        baselines. ``n_permutations`` repeats it all on shuffled responses, for a p-value.
        """
        self.validation_ = validation.validate(self._measured(), self, by, n_permutations)
        return self.validation_.scores

    def findings(self) -> list[str]:
        """The verdict against the baselines, the rules, the stand-ins, and simulated accuracy."""
        measured = self._measured()
        self.validation_ = self.validation_ or validation.validate(measured, self, None, 0)
        simulated = (
            f"On simulated rows the accuracy is {self.trees_['simulated_accuracy'].iloc[0]:.0%}. "
            "That measures the fit to the training data, not prediction."
        )
        return [findings.verdict(self.validation_), *self.sentences(), *self.stand_ins(), simulated]

    def sentences(self) -> list[str]:
        """The rules in words."""
        first, *others = self._model().design.responses
        return rules.sentences(self.rules_, "expect" if others else f"{first} is")

    def stand_ins(self) -> list[str]:
        """Which signals could replace which, in words."""
        return findings.stand_ins(self.surrogates_)

    def stability(self, n_resamples: int = 30) -> pd.DataFrame:
        """How often each rule ``recurs``, or its conditions keep the ``same_class``, on refits."""
        shares = stability.rule_stability(self._measured(), self, self.model_, n_resamples)
        return self.rules_[["conditions", "predicted"]].join(shares)

    def what_if(self, signal: str, factor: float) -> pd.DataFrame:
        """Class probabilities along the dose, before and after ``signal`` is scaled."""
        signal = columns.find(signal, self._measured().design.signals, "signal")
        return what_if.what_if(self._fit, signal, factor)

    def screen(self, tables: Mapping[str, pd.DataFrame], by: str | None = None) -> pd.DataFrame:
        """Fit and validate each table apart, such as one per cell line, over ``n_jobs`` workers."""
        work = partial(_fit_and_validate, replace(self, n_jobs=1), by)
        scores = each(work, tables.items(), self.n_jobs)
        return pd.concat(scores, keys=list(tables), names=["table"])

    def save(self, path: str | Path) -> None:
        """Write what ``predict`` and the rules need, as versioned JSON."""
        model.write(self._model(), self.notes_, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a saved model. It predicts and explains, but holds no data to validate on."""
        saved, notes = model.read(path)
        design = saved.design
        study = cls(design.responses, design.dose, design.groups, design.replicate, design.signals)
        study.model_, study.notes_ = saved, notes
        return study

    @property
    def rules_(self) -> pd.DataFrame:
        """A row per leaf. Its shares are of simulated rows."""
        own = self._model()
        return rules.rule_table(own.tree_in_units(), own.design.signals, own.class_names)

    @property
    def nodes_(self) -> pd.DataFrame:
        """A row per node, for ``plots.trees.tree``."""
        own = self._model()
        return rules.node_table(own.tree_in_units(), own.design.signals, own.class_names)

    @property
    def surrogates_(self) -> pd.DataFrame:
        """For each split, the splits on other signals that imitate it."""
        return findings.surrogate_table(self._model())

    @property
    def importance_(self) -> pd.DataFrame:
        """Each signal's share of the fall in impurity: ``in_tree``, and ``with_masked`` splits."""
        own = self._model()
        share = partial(
            masking.importance, own.tree, joint_cost(own.classes), len(own.design.signals)
        )
        shares = {"in_tree": share(), "with_masked": share(own.surrogates)}
        table = pd.DataFrame(shares, pd.Index(own.design.signals, name="signal"))
        return table.sort_values("with_masked", ascending=False, kind="stable")

    def _model(self) -> model.Model:
        if not hasattr(self, "model_"):
            raise InputError("This study has no tree yet. Call fit(table) first.")
        return self.model_

    def _measured(self) -> experiment.Experiment:
        if not hasattr(self, "experiment_"):
            raise InputError("This study holds no measurements. Call fit(table) first.")
        return self.experiment_


def _fit_and_validate(
    study: SignalResponse, by: str | None, named: tuple[str, pd.DataFrame]
) -> pd.DataFrame:
    name, table = named
    try:
        fitted = replace(study).fit(table)
        return fitted.validate(by).assign(signals=", ".join(fitted.model_.used))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
