"""Taking turns at the same work, and saying how the times compare."""

import multiprocessing
import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import NamedTuple


class Size(NamedTuple):
    rounds: int
    """Turns that each contender gets, where a turn takes under a second."""
    long_rounds: int
    batch: int
    """Steps in one turn."""
    old_run: int
    journal: int
    idle_runs: int
    hook_events: int
    files: int
    conversations: int


FULL = Size(25, 5, 200, 100_000, 10_000, 1_000, 10_000, 50_000, 10_000)
TINY = Size(2, 1, 4, 200, 40, 5, 20, 30, 20)


class Row(NamedTuple):
    work: str
    figure: str


class Race(NamedTuple):
    """Each contender's cost in each round."""

    title: str
    unit: str
    samples: dict[str, list[float]]

    @classmethod
    def of_seconds(cls, title, samples):
        return cls(title, "µs", {name: [s * 1e6 for s in samples[name]] for name in samples})


def apart(function, *arguments):
    """Call it in a process of its own, so that its heap and imports weigh on nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def findings(part, *arguments):
    return list(import_module(f"benchmarks.compare.{part}").measure(*arguments))


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def interleave(turns, rounds):
    """What each of `turns` returned in each round. A first round warms up, and is dropped."""
    samples, order, shuffle = {name: [] for name in turns}, list(turns), random.Random(0).shuffle
    for _ in range(rounds + 1):
        shuffle(order)
        for name in order:
            samples[name].append(turns[name]())
    return {name: values[1:] for name, values in samples.items()}


def quartiles(values):
    return statistics.quantiles(values, method="inclusive") if len(values) > 1 else values * 3


def ratios(ours, theirs):
    """Quartiles of the ratio within a round, which cancels the machine's slow spells."""
    return quartiles([a / b for a, b in zip(ours, theirs, strict=True)])


def spread(ours, theirs):
    low, middle, high = ratios(ours, theirs)
    places = 2 if middle < 10 else 1
    between = f" ({low:.{places}f} to {high:.{places}f})" if len(ours) > 1 else ""
    return f"{middle:.{places}f}x{between}"


def duration(samples):
    seconds = statistics.median(samples)
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def against(work, ours, theirs):
    return Row(work, f"{spread(ours, theirs)}: {duration(ours)} against {duration(theirs)}")


def require(holds, problem):
    """A benchmark that did not do its work has measured nothing."""
    if not holds:
        raise RuntimeError(f"The benchmark is broken: {problem}")
