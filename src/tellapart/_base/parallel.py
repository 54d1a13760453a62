"""Spreading tasks over an executor or over local threads."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

Task = TypeVar("Task")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(
    work: Callable[[Task], Result], tasks: Iterable[Task], executor: "Executor | None"
) -> list[Result]:
    """Results in the order of the tasks. With an executor, `work` and the tasks must pickle."""
    if executor is None:
        return [work(task) for task in tasks]
    futures = [executor.submit(work, task) for task in tasks]
    return [future.result() for future in futures]


def run_on_threads(work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """Like `run_all`, on all cores, for work that releases the GIL."""
    listed = list(tasks)
    if len(listed) < 2 or cores() < 2:
        return run_all(work, listed, None)
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(cores(), len(listed))) as pool:
        return run_all(work, listed, pool)
