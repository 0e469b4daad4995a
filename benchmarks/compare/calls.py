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
_PAIRS = 5
"""Look-ups and cancellations in one turn, which are few so as not to age a young conversation."""


class _Conversation:
    """A contender that has seen some calls. Every verdict that it gives is checked."""

    def __init__(self, contender, calls):
        self.guard, self._orders = contender(), map("W{}".format, itertools.count())
        for _ in range(calls - 2):
            self.guard.look_up(next(self._orders))
        self._cancel_one()

    def turn(self):
        """The time of a verdict on a cancellation, and of a call of either tool with its result."""
        verdicts, calls = zip(*(self._cancel_one() for _ in range(_PAIRS)), strict=True)
        return statistics.median(verdicts), statistics.median(calls)

    def refusal(self):
        self.guard.look_up(next(self._orders))
        return timed(lambda: require(not self.guard.may_cancel("W-1"), "it allowed any order"))

    def _cancel_one(self):
        began = time.perf_counter()
        self.guard.look_up(order := next(self._orders))
        asked = time.perf_counter()
        allowed = self.guard.may_cancel(order)
        answered = time.perf_counter()
        require(allowed, "it refused an order that was looked up")
        self.guard.cancelled()
        return answered - asked, (time.perf_counter() - began) / 2


def measure(options):
    size, many = options.size, options.size.old_run
    for contender in _CONTENDERS.values():
        _Conversation(contender, _FEW).refusal()
    # Invariant reads the whole conversation for each verdict, so it has a shorter one, below.
    old = {n: _Conversation(c, many) for n, c in _CONTENDERS.items() if n != "Invariant"}
    gc.freeze()  # Or whoever happens to start a collection pays for everyone's history.

    turns = {(name, _FEW): partial(_young, each) for name, each in _CONTENDERS.items()}
    turns |= {(name, many): partial(_warm, each) for name, each in old.items()}
    samples = interleave(turns, size.rounds)
    verdicts = {key: [verdict for verdict, _ in pairs] for key, pairs in samples.items()}
    for calls in (_FEW, many):
        times = {name: verdicts[name, age] for name, age in verdicts if age == calls}
        yield Race.of_seconds(f"A verdict on a tool call, after {calls:,} calls", times)
    ours = verdicts["rolebound", many], verdicts["rolebound", _FEW]
    yield against(f"A verdict after {many:,} calls, against one after {_FEW}", *ours)
    whole = [call for _, call in samples["rolebound", many]]
    yield Row("A whole call with its result, journalled in memory", duration(whole))

    refusals = interleave({name: each.refusal for name, each in old.items()}, size.rounds)
    yield Race.of_seconds(f"A refusal, after {many:,} calls", refusals)
    slow = _Conversation(policy_peers.Invariant, many // 100)
    yield Row(f"Invariant's verdict after {many // 100:,} calls", duration(slow.turn()[:1]))


def _young(contender):
    return _Conversation(contender, _FEW).turn()


def _warm(conversation):
    """A young conversation is timed straight after its first calls, so an old one has some too."""
    conversation.turn()
    return conversation.turn()
