"""A role: one frozen value, from which the machine, the tools and the briefing all derive."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal

import attrs
from attrs import evolve, field, frozen

from rolebound._codec import MalformedError, structure
from rolebound._text import suggest
from rolebound.core.actions import Trigger
from rolebound.core.brief import Brief
from rolebound.core.fact_keys import FactKeys
from rolebound.core.guards import Effect, Fact, Guard, qualified
from rolebound.core.handoff import Handoff, Section
from rolebound.core.insertion import insert_state
from rolebound.core.machine import Machine
from rolebound.core.moves import Move, State
from rolebound.core.names import name_of
from rolebound.core.safeguards import Safeguards
from rolebound.core.tools import Tool, tool_for
from rolebound.core.validation import check_role
from rolebound.errors import BriefError, RoleError


@frozen(kw_only=True)
class Budget:
    """When the library ends a run that is getting nowhere. None is no limit."""

    steps: int | None = None
    """Calls of the role's tools, refused ones included."""
    seconds: float | None = None
    """Time spent running. Time spent waiting or suspended is free."""
    refusals: int | None = 5
    """Refusals with no progress between them: the same tree, and no accepted move."""
    stops: int | None = 3
    """Vetoes, with no progress between them, of a worker that tries to stop."""


def _tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(items)


def _read_only(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    return MappingProxyType(dict(mapping))


def _safeguarded(moves: Iterable[Move], role: Any) -> tuple[Move, ...]:
    """The role is half built: it has only the fields that are declared before `moves`."""
    safeguards: Safeguards = role.safeguards
    return safeguards.apply(role.states, moves, role.seals)


@frozen(eq=False, repr=False, kw_only=True)
class Role:
    """States, and guarded moves between them. The first state is where a run starts.

    It is checked when it is built. `rolebound.define` builds one with the shared exits added.
    """

    name: str
    purpose: str = ""
    """How the briefing opens."""
    states: tuple[State, ...] = field(converter=_tuple)
    safeguards: Safeguards = field(factory=Safeguards)
    """Guards that are put on its ways to complete, however its moves are changed."""
    seals: tuple[Guard, ...] = field(default=(), converter=_tuple)
    """Guards for the moves that `with_state` adds between the role's own guards and its end."""
    moves: tuple[Move, ...] = field(
        converter=attrs.Converter(_safeguarded, takes_self=True),  # type: ignore[misc]
        validator=lambda role, *_: check_role(role),
    )
    tool_guards: tuple[Guard, ...] = field(default=(), converter=_tuple)
    """Guards on the host's own tool calls. Their action is a `ToolUse`."""
    brief: type[Brief] = Brief
    defaults: Mapping[str, Any] = field(factory=dict, converter=_read_only)
    """Values for the fields, such as policies, that a brief leaves as None."""
    reader: Callable[..., Brief] | None = None
    budget: Budget = Budget()
    facts: Mapping[Fact[Any], Fact[Any]] = field(factory=dict, converter=_read_only)
    """Shared facts that this role gathers its own way."""
    wind_up: Effect | None = None
    """What to do with the work when a run ends blocked or failed. It must be repeatable."""
    reports: tuple[Callable[[Any], Iterable[Section]], ...] = field(default=(), converter=_tuple)
    """Each gives sections of the handoff, from a context, without running a command."""
    handoff: type[Handoff] = Handoff
    workspace: Literal["git", "folder"] = "git"
    """What `repo=` is taken to be."""

    def __repr__(self) -> str:
        return f"<Role {self.name}>"

    @cached_property
    def machine(self) -> Machine:
        return Machine(self.states, self.moves)

    @cached_property
    def triggers(self) -> Mapping[str, type[Trigger]]:
        return {name_of(move.on): move.on for move in self.moves}

    @cached_property
    def guards(self) -> Mapping[str, Guard]:
        """By name. Among namesakes, ours is `rolebound.NAME`, and a user's second `NAME@2`."""
        return {key: guard for guard, key in self._guard_keys.items()}

    def key_of(self, guard: Guard) -> str:
        """The guard's key in `guards`, by which the testing kit knows it too."""
        if guard in self._guard_keys:
            return self._guard_keys[guard]
        is_taken = guard.built_in and guard.name in self.guards
        return qualified(guard.name) if is_taken else guard.name

    @cached_property
    def _guard_keys(self) -> Mapping[Guard, str]:
        users = [guard for guard in self._enforced if not guard.built_in]
        keys = {}
        for guard in self._enforced:
            namesakes = [other for other in users if other.name == guard.name]
            if guard.built_in:
                keys[guard] = qualified(guard.name) if namesakes else guard.name
            else:
                rank = namesakes.index(guard) + 1
                keys[guard] = guard.name if rank == 1 else f"{guard.name}@{rank}"
        return keys

    @cached_property
    def _enforced(self) -> tuple[Guard, ...]:
        on_moves = [guard for move in self.moves for guard in move.guards]
        return tuple(dict.fromkeys([*on_moves, *self.tool_guards]))

    @cached_property
    def fact_keys(self) -> FactKeys:
        conditions = [move.when for move in self.moves if move.when]
        return FactKeys(dict.fromkeys([*self._enforced, *conditions]))

    @cached_property
    def outline(self) -> bytes:
        """The definition less its wording. A run resumes only under the outline it began with."""
        lines = [f"state {s.name}: {s.status}, {sorted(s.permits)}" for s in self.states]
        lines += [f"tool guard {guard.name}" for guard in self.tool_guards]
        for name, kind in self.triggers.items():
            lines.append(f"{kind.party} {name}({', '.join(sorted(attrs.fields_dict(kind)))})")
        for (source, _), branches in self.machine.table.items():
            for rank, move in enumerate(branches):
                edge = move.label(source) + (f" (branch {rank + 1})" if rank else "")
                parts: list[Guard | Effect | None] = [*move.guards, move.effect]
                lines += [edge, *(f"{edge}: {part.name}" for part in parts if part)]
        return "\n".join(sorted(lines)).encode()

    def tools(self) -> tuple[Tool, ...]:
        return tuple(tool_for(kind) for kind in self.triggers.values() if kind.party == "worker")

    def diagram(self, format: Literal["mermaid", "dot"] = "mermaid") -> str:
        """The states and moves, with the guards on each."""
        from rolebound.diagrams import draw_role

        return draw_role(self, format)

    def _repr_markdown_(self) -> str:
        return f"```mermaid\n{self.diagram()}```\n"

    def read_brief(self, path: str | os.PathLike[str], /, **overrides: Any) -> Brief:
        """Read a brief from the files of the system that the role comes from."""
        if self.reader is None:
            raise BriefError(f"The role {self.name} reads no files. Pass the brief's fields.")
        return self.reader(path, **overrides)

    def derive(self, **changes: Any) -> Role:
        """A copy with these fields replaced, safeguarded and checked afresh."""
        return evolve(self, **changes)

    def with_guard(self, on: type[Trigger] | str, guard: Guard) -> Role:
        """A copy in which every move on this action has one more guard."""
        name = on if isinstance(on, str) else name_of(on)
        if name not in self.triggers:
            raise RoleError(f'{self.name} has no move on "{name}".{suggest(name, self.triggers)}')
        return self.derive(
            moves=[
                evolve(move, guards=(guard, *move.guards)) if name_of(move.on) == name else move
                for move in self.moves
            ]
        )

    def without_guard(self, guard: Guard | str) -> Role:
        """A copy without this guard, which no later change to the copy brings back."""
        name = guard if isinstance(guard, str) else self.key_of(guard)
        gone = self.guards.get(name)
        if gone is None or (isinstance(guard, Guard) and guard.built_in != gone.built_in):
            raise RoleError(f'{self.name} has no guard "{name}".{suggest(name, self.guards)}')

        def others(guards: Iterable[Guard]) -> list[Guard]:
            return [kept for kept in guards if kept is not gone]

        return self.derive(
            moves=[evolve(move, guards=others(move.guards)) for move in self.moves],
            tool_guards=others(self.tool_guards),
            safeguards=evolve(self.safeguards, removed=self.safeguards.removed | {gone}),
        )

    def with_defaults(self, **defaults: Any) -> Role:
        """A copy with other policies, such as `outside_scope="ask"`."""
        return self.derive(defaults={**self.defaults, **defaults})

    def with_budget(self, **limits: Any) -> Role:
        try:
            return self.derive(budget=structure(attrs.asdict(self.budget) | limits, Budget))
        except MalformedError as error:
            raise RoleError(f"The budget of {self.name} cannot be used: {error}") from error

    def with_state(self, state: State, *moves: Move, before: str | None = None) -> Role:
        """A copy with one more state and its moves.

        A new move that completes the role gains the guards that its action has on the old ones.

        Args:
            state: The new state.
            *moves: The moves into it and out of it.
            before: Moves that led to this state now lead to the new one.

        Raises:
            RoleError: A run could complete by the new moves without the guards that it needed.
        """
        return insert_state(self, state, moves, before)
