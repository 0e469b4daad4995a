"""One process that serves many conversations from PostgreSQL, as they come and go."""

import os
import resource
import runpy
import statistics
import sys
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from psycopg_pool import ConnectionPool

from benchmarks.compare.shop import SUPPORT, Rolebound
from benchmarks.compare.timing import Row, duration, require
from rolebound import Conversations
from rolebound.stores import PostgresStore

_THREADS = 4
_WAVES = 20
"""Customers come in waves. The cache of runs holds two waves: 1,000, the default, at full size."""
_AWAY = 3
"""One in ten comes back this many waves later, to a run that has left the cache."""


def measure(options):
    count = options.size.conversations
    wave = max(count // _WAVES, 1)
    with _server() as dsn, ConnectionPool(dsn, min_size=_THREADS) as pool:
        agent, peaks = _Agent(Conversations(SUPPORT, PostgresStore(pool), cached=2 * wave)), []
        began = time.perf_counter()
        with ThreadPoolExecutor(_THREADS) as threads:
            for arriving, deciding in _waves(count, wave):
                list(threads.map(agent.look_up, arriving))
                list(threads.map(agent.cancel, deciding))
                peaks.append(_peak_megabytes())
        seconds = time.perf_counter() - began
        require(len(agent.conversations.store.runs()) == count, "a conversation was not stored")
    require(len(agent.times) == 3 * count, "a call was not made")

    work = f"{count:,} conversations on PostgreSQL, in {_THREADS} threads"
    yield Row(work, f"{len(agent.times) / seconds:,.0f} calls a second")
    slow = statistics.quantiles(agent.times, n=100)[-1]
    yield Row("A call among them", f"{duration(agent.times)}; 99th percentile {duration([slow])}")
    quarter = _WAVES // 4
    figure = f"{peaks[quarter - 1]:.1f} MB after {quarter * wave:,}, {peaks[-1]:.1f} MB after all"
    yield Row("Peak memory of that process", figure)


def _waves(count, wave):
    """Who comes to look an order up, and who then decides to cancel it."""
    for first in range(0, count + _AWAY * wave, wave):
        arriving = range(count)[first : first + wave]
        earlier = range(first - _AWAY * wave, first - (_AWAY - 1) * wave)
        returning = [customer for customer in earlier if customer >= 0 and customer % 10 == 0]
        yield arriving, [customer for customer in arriving if customer % 10] + returning


class _Agent:
    """A call's time includes finding its run, or starting it, and journalling its result."""

    def __init__(self, conversations):
        self.conversations, self.times = conversations, array("d")

    def look_up(self, customer):
        with self._call(customer) as guard:
            guard.look_up(f"W{customer}")

    def cancel(self, customer):
        with self._call(customer) as guard:
            require(not guard.may_cancel(f"W{customer + 1}"), "it allowed another's order")
        with self._call(customer) as guard:
            require(guard.may_cancel(f"W{customer}"), "it forgot a look-up")
            guard.cancelled()

    @contextmanager
    def _call(self, customer):
        began = time.perf_counter()
        yield Rolebound(self.conversations.get(f"customer-{customer}"))
        self.times.append(time.perf_counter() - began)


@contextmanager
def _server():
    """A server of its own, with the default settings, which sync every commit."""
    services = runpy.run_path(os.fspath(Path(__file__).parents[2] / "scripts/services"))
    with services["undoing"]() as undo:
        yield services["postgres"](undo)["ROLEBOUND_TEST_POSTGRES"]


def _peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
