"""A guarded tool call whose rule needs a memory, against other policy engines."""

import gc
import itertools
import statistics
import time
from functools import partial

from benchmarks.compare import policy_peers
from benchmarks.compare.shop import Rolebound
from benchmarks.compare.timing import Race, Row, against, duration, interleave, require, timed

_CONTENDERS = {
    "rolebound": Rolebound,
    "Microsoft's toolkit": policy_peers.Toolkit,
    "Cedar": policy_peers.Cedar,
    "Dogwood": policy_peers.Dogwood,
    "Invariant": policy_peers.Invariant,
}
_FEW = 10
_REPEATS = 5


class _Conversation:
    """A contender that has seen some calls. Every verdict that it gives is checked."""

    def __init__(self, contender, calls):
        self.guard, self._orders = contender(), map("W{}".format, itertools.count())
        for _ in range(calls - 3):
            self.guard.look_up(next(self._orders))
        self.cancel_one()

    def cancel_one(self):
        """The time of a verdict on a cancellation, and of a call of either tool with its result."""
        began = time.perf_counter()
        self.guard.look_up(order := next(self._orders))
        asked = time.perf_counter()
        allowed = self.guard.may_cancel(order)
        answered = time.perf_counter()
        require(allowed, "it refused an order that was looked up")
        self.guard.cancelled()
        return answered - asked, (time.perf_counter() - began) / 2

    def refusal(self):
        self.guard.look_up(next(self._orders))
        return timed(lambda: require(not self.guard.may_cancel("W-1"), "it allowed any order"))


def measure(options):
    size, many = options.size, options.size.old_run
    for contender in _CONTENDERS.values():
        _Conversation(contender, _FEW).refusal()
    # Invariant reads the whole conversation for each verdict, so it has a shorter one, below.
    old = {n: _Conversation(c, many) for n, c in _CONTENDERS.items() if n != "Invariant"}
    gc.freeze()  # Or whoever happens to start a collection pays for everyone's history.

    turns = {(n, _FEW): partial(_turn, partial(_cancel_early, c)) for n, c in _CONTENDERS.items()}
    turns |= {(name, many): partial(_turn, each.cancel_one) for name, each in old.items()}
    samples = interleave(turns, size.rounds)
    verdicts = {key: [verdict for verdict, _ in pairs] for key, pairs in samples.items()}
    for calls in (_FEW, many):
        times = {name: verdicts[name, age] for name, age in verdicts if age == calls}
        yield Race.of_seconds(f"Allowing a tool call, after {calls:,}", times)
    ours = verdicts["rolebound", many], verdicts["rolebound", _FEW]
    yield against(f"A verdict after {many:,} calls, against one after {_FEW}", *ours)
    whole = [call for _, call in samples["rolebound", many]]
    yield Row("A whole call with its result, journalled in memory", duration(whole))

    refusals = {name: each.refusal for name, each in old.items()}
    yield Race.of_seconds(
        f"Refusing a tool call, after {many:,}", interleave(refusals, size.rounds)
    )
    verdict, _ = _Conversation(policy_peers.Invariant, many // 100).cancel_one()
    yield Row(f"Invariant's verdict after {many // 100:,} calls", duration([verdict]))


def _turn(cancel_one):
    times = [cancel_one() for _ in range(_REPEATS)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def _cancel_early(contender):
    return _Conversation(contender, _FEW).cancel_one()
