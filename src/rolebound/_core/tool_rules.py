"""What a role's moves and memories imply for each of the host's tools."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from attrs import frozen

from rolebound._core.calls import Call, Failure, Result, call_of, is_host_event, tools_in
from rolebound._core.guards import Guard
from rolebound._core.memory import Memory
from rolebound._core.moves import Move
from rolebound._core.names import name_of


@frozen
class ToolRule:
    """How the calls of one tool are treated.

    Attributes:
        has_moves: Whether it is open only where a move has it.
        runs_alone: Whether its calls are judged or move the machine, so that their order matters.
        moves_the_machine: Whether a call or its result can lead to another state.
        is_remembered: Whether a memory reads it.
        must_be_settled: Whether a call that gives no result holds up the other guarded ones.
    """

    has_moves: bool
    runs_alone: bool
    moves_the_machine: bool
    is_remembered: bool
    must_be_settled: bool

    def may_overlap(self, other: ToolRule) -> bool:
        both_matter = all(rule.runs_alone or rule.is_remembered for rule in (self, other))
        return not (both_matter and (self.runs_alone or other.runs_alone))

    def waits_for(self, earlier: ToolRule) -> bool:
        """What may move the machine goes first, since it may open or close any tool."""
        return earlier.moves_the_machine or not self.may_overlap(earlier)


class ToolRules:
    """Those of one role.

    Attributes:
        named: The rule for each tool that a move or a memory names.
        hears_the_user: Whether the user's messages are any concern of the role's.
    """

    def __init__(self, moves: Sequence[Move], guards: Iterable[Guard]) -> None:
        needs = (need for guard in guards for need in guard.needs)
        self._memories: list[Memory[Any]] = [*{n: None for n in needs if isinstance(n, Memory)}]
        self._moves = [move for move in moves if is_host_event(move.on)]
        kinds = [*(move.on for move in moves), *(e for m in self._memories for e in m.events)]
        self.named = {tool: self._rule(tool) for kind in kinds for tool in tools_in(kind)}
        self._content_is_read: dict[str, bool] = {}
        self.hears_the_user = bool(self._moves or self._memories)

    def content_is_read(self, stored_name: str) -> bool:
        """Whether the text of a result, a failure or a message must be stored."""
        if stored_name not in self._content_is_read:
            moves = (move for move in self._moves if name_of(move.on) == stored_name)
            by_memory = any(memory.reads_content for memory in self.memories_of(stored_name))
            self._content_is_read[stored_name] = by_memory or any(map(_looks_at_it, moves))
        return self._content_is_read[stored_name]

    def memories_of(self, stored_name: str) -> list[Memory[Any]]:
        return [memory for memory in self._memories if memory.reads(stored_name)]

    def _rule(self, tool: str) -> ToolRule:
        moves = [move for move in self._moves if tool in tools_in(move.on)]
        events = [f"{kind._family}:{tool}" for kind in (Call, Result, Failure)]
        return ToolRule(
            has_moves=bool(moves),
            runs_alone=any(move.to or _looks_at_it(move) for move in moves),
            moves_the_machine=any(move.to for move in moves),
            is_remembered=any(
                m.reads(e) and not m.per_tool for m in self._memories for e in events
            ),
            must_be_settled=any(map(has_consequences, moves)),
        )


def has_consequences(move: Move) -> bool:
    """A call that is guarded or changes the state is taken to, unless it is repeatable."""
    return is_on(move, Call) and bool(move.to or _looks_at_it(move)) and not move.repeatable


def is_on(move: Move, kind: type) -> bool:
    return isinstance(move.on, type) and issubclass(move.on, kind)


def implied_calls(moves: Sequence[Move]) -> list[Move]:
    """A tool with no move on its call is open wherever a move waits for its result."""
    called = {tool for move in moves if is_on(move, Call) for tool in tools_in(move.on)}
    sources: dict[str, dict[str, None]] = {}
    for move in moves:
        for tool in tools_in(move.on):
            if tool not in called:
                sources.setdefault(tool, {}).update(dict.fromkeys(move.source))
    return [Move(states, call_of(tool)) for tool, states in sources.items()]


def _looks_at_it(move: Move) -> bool:
    return bool(move.guards or move.when or move.effect or move.confirm)
