"""The one place where work is handed to joblib."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from joblib import Parallel, delayed

Job = TypeVar("Job")
Result = TypeVar("Result")


def each(work: Callable[[Job], Result], jobs: Iterable[Job], n_jobs: int | None) -> list[Result]:
    """``work(job)`` for each job, in order, on whichever joblib backend is active."""
    if n_jobs == 1:  # inner steps must not queue on the cluster that is running them
        return [work(job) for job in jobs]
    return Parallel(n_jobs=n_jobs)(delayed(work)(job) for job in jobs)
