"""Mapping over a stream of tasks, in order, with only a few in memory at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from tellapart._base.parallel import Result, Task, cores, run_all

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_TASKS_PER_JOB = 8  # a task is a few milliseconds of work: too little to send to another machine alone
_JOBS_AT_ONCE = 32


def in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], executor: "Executor | None" = None
) -> Iterator[Result]:
    """The results, from `executor`, or else from a thread per core."""
    tasks = iter(tasks)
    if executor is not None:
        groups = iter(lambda: list(islice(tasks, _TASKS_PER_JOB)), [])
        jobs = (partial(run_all, work, group, None) for group in groups)
        yield from chain.from_iterable(_results(executor, jobs, _JOBS_AT_ONCE))
        return
    first = list(islice(tasks, 2))
    if len(first) < 2 or cores() < 2:
        yield from map(work, chain(first, tasks))
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(cores()) as pool:
        yield from _results(pool, (partial(work, task) for task in chain(first, tasks)), 2 * cores())


def _results(executor: "Executor", jobs: Iterable[Callable[[], Result]], at_once: int) -> Iterator[Result]:
    waiting: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            waiting.append(executor.submit(job))
            if len(waiting) > at_once:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
