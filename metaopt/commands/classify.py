"""`solve` on tables: fit a classifier to all the rows, and cross-validate the method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from metaopt.classification.fitting import Fit, fit_folds, stratified_folds, with_repeats
from metaopt.classification.sampling import balancing_weights, repeated
from metaopt.classification.saving import TableClassifier
from metaopt.commands.job import Job
from metaopt.commands.solutions import Solutions
from metaopt.core.family import Instance
from metaopt.errors import InputError, located
from metaopt.experiments.evaluation import Candidate
from metaopt.native.blocks import Int64s
from metaopt.parameters import defaults
from metaopt.problems.datasets import Dataset
from metaopt.problems.documents import Document
from metaopt.problems.splits import Trial
from metaopt.reporting.progress import Progress
from metaopt.solvers.interface import ProgramRun, Run
from metaopt.solvers.moses.families.classification import check_classes
from metaopt.solvers.moses.settings import TABLE_PARAMETERS


@dataclass
class TableRun(ProgramRun):
    """The classifier of all the rows. `best` is the number of rows that it gets wrong."""

    cross_validated_accuracy: float | None = None
    folds: int = 0
    fold_size: float | None = None  # the mean size of the folds' classifiers
    majority_share: float = 0.0  # the accuracy of always giving the commonest class


@dataclass(frozen=True)
class Classifications(Solutions):
    cross_validated_accuracy: float | None  # the mean over the runs

    @property
    def remarks(self) -> list[str]:
        lines = super().remarks if len({run.instance for run in self.runs}) == 1 else []
        tables: dict[str, list[TableRun]] = {}
        for run in self.runs:
            if isinstance(run, TableRun) and run.folds:
                tables.setdefault(run.instance, []).append(run)
        for name, runs in tables.items():
            accuracy = fmean(run.cross_validated_accuracy or 0 for run in runs)
            lines.append(
                f"{name}: {len(runs)} x {runs[0].folds}-fold cross-validated accuracy "
                f"{accuracy:.2%}; the commonest class alone gives {runs[0].majority_share:.2%}."
            )
        return lines


def classify(
    job: Job, candidate: Candidate, repeats: int | None, save: Path | None, progress: bool
) -> Classifications:
    """Each run is one cross-validation of one table, on folds that no solver has a say in."""
    instances = job.problems.instances
    for instance in instances:
        check_classes(instance.model.training)
    if job.solver.name != "moses" and (save or instances[0].model.test):
        raise InputError("with a table of classes, --save and --test need the moses solver")
    results = []
    with Progress(progress, delay=1) as shown:
        shown.stage("Cross-validating", repeats or len(instances))
        for at, instance in zip(range(repeats or len(instances)), cycle(instances)):
            results.append(_run(job, candidate, instance, at // len(instances)))
            shown.reach(at + 1)
    if save:
        _, fit = min(results, key=lambda each: each[0].rank)
        TableClassifier.of(fit.classifier, fit.data).save(save)
    scores = [run.cross_validated_accuracy or 0 for run, _ in results if run.folds]
    return Classifications.of(
        [run for run, _ in results],
        job,
        cross_validated_accuracy=fmean(scores) if scores else None,
    )


def _tested(model: TableClassifier, test: Document) -> float:
    if (accuracy := model.answers(test).accuracy) is None:
        raise located(test.path, None, f"a test needs the classes, in a column {model.target!r}")
    return accuracy


def _wrong(fit: Fit) -> int:
    return int((fit.predictions != fit.data.labels[fit.test]).sum())


def _balanced(data: Dataset, rows: Int64s) -> tuple[Int64s, float]:
    labels = data.labels[rows]
    return repeated(rows, labels, balancing_weights(labels, np.ones(len(rows))))


def _run(job: Job, candidate: Candidate, instance: Instance, repeat: int) -> tuple[TableRun, Fit]:
    def solve(batches: Iterator[Sequence[Trial]]) -> Iterator[list[Run]]:
        return job.evaluator.solve(candidate, batches, budget, job.seed)

    data, test = instance.model.training, instance.model.test
    values: dict[str, Any] = defaults(TABLE_PARAMETERS) | dict(candidate.values)
    everything = np.arange(len(data.labels))
    folds = stratified_folds(data.labels, values["folds"], job.seed, repeat)
    formulas = (1 + len(folds)) * (len(data.classes) - 1) * values["votes"]  # share the run's time
    budget = replace(job.budget, seconds=job.budget.seconds and job.budget.seconds / formulas)
    folds = [(everything, everything), *folds]
    if values["class_weight"] == "balanced":
        weighed = [_balanced(data, training) for training, _ in folds]
        folds = [(rows, fold[1]) for (rows, _), fold in zip(weighed, folds, strict=True)]
        candidate = with_repeats(candidate, weighed[0][1])
    whole, *parts = fit_folds(data, folds, solve, values, job.seed, repeat)
    tested = test and _tested(TableClassifier.of(whole.classifier, data), test)
    run = TableRun(
        instance=instance.name,
        best=_wrong(whole),
        solution=whole.classifier.text if job.solver.name == "moses" else whole.programs_text,
        evaluations=sum(each.evaluations for each in whole.runs),
        solved=_wrong(whole) == 0 and tested in (None, 1.0),
        found_at=sum(each.found_at for each in whole.runs),
        seconds=sum(each.seconds for fit in (whole, *parts) for each in fit.runs),
        seconds_to_best=sum(each.seconds_to_best for each in whole.runs),
        operator=candidate.operator.name,
        size=whole.size,
        training_accuracy=1 - _wrong(whole) / len(everything),
        test_accuracy=tested,
        majority_share=float(np.bincount(data.labels).max() / len(everything)),
    )
    if parts:
        run.cross_validated_accuracy = 1 - sum(map(_wrong, parts)) / len(everything)
        run.folds, run.fold_size = len(parts), fmean(part.size for part in parts)
    return run, whole
