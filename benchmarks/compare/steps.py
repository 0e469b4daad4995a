"""A step, against the floor and the peers."""

import gc
import statistics
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.compare import peers, work
from benchmarks.compare.timing import Race, Row, against, interleave, timed

_OURS = {"floor": work.floor, "rolebound": work.rolebound}
_CASES = (
    ("in memory", None, peers.IN_MEMORY),
    ("on SQLite, full sync", "full", peers.DURABLE),
    ("on SQLite, normal sync", "normal", peers.DURABLE),
)


def measure(options):
    size = options.size
    gc.freeze()  # Or whoever happens to start a collection pays for walking the peers' imports.
    for where, sync, others in _CASES:
        turns = {
            name: partial(_turn, contender, sync, size.batch, options.scratch)
            for name, contender in (_OURS | others).items()
        }
        samples = interleave(turns, size.rounds)
        ours = samples["rolebound"]
        best = min(others, key=lambda name: statistics.median(samples[name]))
        yield Race.of_seconds(f"A step {where}", samples)
        yield against(f"A step {where}, against the floor", ours, samples["floor"])
        yield against(f"A step {where}, against the fastest peer ({best})", ours, samples[best])
    yield from _disk(size.journal, options.scratch)


def _turn(contender, sync, steps, scratch):
    with TemporaryDirectory(dir=scratch) as folder:
        storage = (Path(folder, "run.db"), sync) if sync else ()
        with contender(*storage) as take:
            take(2)
            return timed(take, steps) / steps


def _disk(steps, scratch):
    def megabytes(contender, steps):
        with TemporaryDirectory(dir=scratch) as folder:
            with contender(Path(folder, "run.db"), "normal") as take:
                take(steps)
            return sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6

    sizes = {name: [megabytes(each, steps)] for name, each in (_OURS | peers.DURABLE).items()}
    (ours,), tenth = sizes["rolebound"], megabytes(work.rolebound, steps // 10)
    yield Race(f"Disk after {steps:,} steps", "MB", sizes)
    figure = f"{ours:.2f} MB, and {tenth:.2f} MB after {steps // 10:,}"
    yield Row(f"Disk after {steps:,} steps", figure)
