"""A role's outline: its definition less its wording and code, one sorted line for each part.

Runs store it, so its form must never change.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import attrs

from rolebound._core.actions import Trigger
from rolebound._core.guards import Effect, Guard
from rolebound._core.machine import Machine
from rolebound._core.moves import Table
from rolebound._core.names import ADDED, SYNONYM


def outline_of(
    machine: Machine, triggers: Mapping[str, type[Trigger]], tool_guards: Iterable[Guard]
) -> bytes:
    lines = [
        *(f"state {s.name}: {s.status}, {sorted(s.permits)}" for s in machine.states.values()),
        *(f"may reply in {s.name}" for s in machine.states.values() if s.may_reply),
        *(f"tool guard {guard.name}" for guard in tool_guards),
        *(_trigger_line(name, kind) for name, kind in triggers.items()),
        *_move_lines(machine.table),
    ]
    return "\n".join(sorted(lines)).encode()


def _trigger_line(name: str, kind: type[Trigger]) -> str:
    fields = sorted(f.name for f in attrs.fields(kind) if not {ADDED, SYNONYM} & f.metadata.keys())
    return f"{kind.party} {name}({', '.join(fields)})"


def _move_lines(table: Table) -> Iterator[str]:
    for (source, _), branches in table.items():
        for rank, move in enumerate(branches):
            edge = move.label(source) + (f" (branch {rank + 1})" if rank else "")
            parts: list[Guard | Effect | None] = [*move.guards, move.effect]
            yield edge
            yield from (f"{edge}: {part.name}" for part in parts if part)
            yield from [f"{edge}: confirm"] * move.confirm
