"""What a benchmark row is, and how it is timed."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Command:
    """A whole process, timed from start to exit."""

    words: list[str]

    def __call__(self):
        """Run it, and return its time and its peak resident memory in bytes."""
        # A child inherits its parent's high-water mark, so a small launcher stands in between.
        launcher = (
            "import resource,subprocess,sys,time;t=time.perf_counter();"
            "subprocess.run(sys.argv[1:],check=True,stdout=subprocess.DEVNULL,stderr=subprocess.DEVNULL);"
            "print(time.perf_counter()-t,resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        words = [sys.executable, "-S", "-c", launcher, *self.words]
        seconds, kilobytes = subprocess.check_output(words, text=True).split()
        return float(seconds), int(kilobytes) * 1024


def tellapart_command(*words):
    return Command([os.fspath(Path(sys.executable).with_name("tellapart")), *map(str, words)])


def python_command(code, *words):
    return Command([sys.executable, "-c", code, *map(str, words)])


@dataclass(frozen=True)
class Job:
    """One input, as calls that take no arguments. `agree(ours, peer)` checks that the answers match."""

    ours: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    agree: Callable | None = None


@dataclass(frozen=True)
class Row:
    """`make(rng, size, folder)` builds the job, with any files in `folder`. `bar` is the ratio to reach.

    With `grows`, ours is also timed at a tenth of the size, to show its growth.
    """

    name: str
    make: Callable[[np.random.Generator, int, Path], Job]
    size: int
    interface: str = "function"
    bar: float = 2.0
    grows: bool = False


def best_time(call, budget=0.6):
    """The shortest of as many runs as fit the budget, and the last result."""
    times = []
    while not times or (sum(times) < budget and len(times) < 200):
        start = time.perf_counter()
        result = call()
        times.append(result[0] if isinstance(call, Command) else time.perf_counter() - start)
    return min(times), result


def warm_peak_memory(call):
    """Bytes at the peak of one run, after another that compiles and imports.

    It is resident memory for a process, and what was allocated for a call.
    """
    call()
    if isinstance(call, Command):
        return call()[1]
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
