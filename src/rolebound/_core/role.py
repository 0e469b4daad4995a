"""A role: one frozen value, from which the machine, the tools and the briefing all derive."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, TypeVar

import attrs
from attrs import evolve, field, frozen

from rolebound._codec import MalformedError, structure
from rolebound._core.actions import GiveUp, Trigger
from rolebound._core.assembly import Derivation, actions_of, with_policies, without_policy
from rolebound._core.brief import BaseBrief
from rolebound._core.budget import Budget
from rolebound._core.calls import Result, call_of, one_by_one
from rolebound._core.fact_keys import FactKeys
from rolebound._core.guards import Effect, Guard, qualified
from rolebound._core.handoff import BaseHandoff
from rolebound._core.machine import Machine
from rolebound._core.moves import Move, State, one_trigger_each
from rolebound._core.names import name_of
from rolebound._core.outline import outline_of
from rolebound._core.policy import Parts, Policy, as_tuple
from rolebound._core.routes import Routes
from rolebound._core.shortcuts import completes_on_trust, shortcuts, with_guards_of_same_action
from rolebound._core.status import LIVE
from rolebound._core.tool_rules import ToolRules
from rolebound._core.tools import Tool, tool_for
from rolebound._core.validation import check_host_settings, check_policies, check_role
from rolebound._text import suggest
from rolebound.errors import RoleError

R = TypeVar("R", bound="BaseRole")


@frozen(eq=False, repr=False, kw_only=True)
class BaseRole(Parts):
    """A role with nothing to say of files. `Role` adds those, and documents the fields."""

    purpose: str = ""
    policies: tuple[Policy, ...] = field(default=(), converter=as_tuple)
    budget: Budget = field(factory=Budget)
    brief: type[BaseBrief] = BaseBrief
    reader: Callable[..., Any] | None = None
    handoff: type[BaseHandoff] = BaseHandoff
    failed: Callable[[Result], bool] | None = None
    other_tools: Literal["allow", "refuse"] | None = None
    _derivation: Derivation = field(factory=Derivation)

    def __attrs_post_init__(self) -> None:
        check_policies(self.name, self.policies)
        whole = Parts(
            name=self.name, **(parts := with_policies(self, self.policies, self._derivation))
        )
        for name in parts:
            object.__setattr__(self, name, getattr(whole, name))
        self._check()

    def __repr__(self) -> str:
        return f"<Role {self.name}>"

    # What follows from its parts

    @cached_property
    def machine(self) -> Machine:
        return Machine(self.states, self.moves)

    @cached_property
    def triggers(self) -> Mapping[str, type[Trigger]]:
        """Its actions, decisions and signals, by name."""
        return {name_of(move.on): move.on for move in self.moves}

    @cached_property
    def guards(self) -> Mapping[str, Guard]:
        """By name. Among namesakes, ours is `rolebound.NAME`, and a user's second `NAME@2`."""
        return {key: guard for guard, key in self._guard_keys.items()}

    @cached_property
    def outline(self) -> bytes:
        """The definition less its wording and code, by which a run knows that it has changed."""
        return outline_of(self.machine, self.triggers, self.tool_guards)

    def tools(self) -> tuple[Tool, ...]:
        """The worker's tools, each with its `name`, `description` and JSON `schema`."""
        return tuple(tool_for(kind) for kind in self.triggers.values() if kind.party == "worker")

    # Deriving another role

    def derive(self: R, **changes: Any) -> R:
        """A copy with these fields replaced, its policies applied afresh.

        Args:
            **changes: Fields of the role. `moves` may be the role's own alone. A list that has
                `give_up` in it, as an edited `role.moves` has, is taken to be whole: a tool that
                it lacks stays out.

        Raises:
            RoleError: The copy is no sound role.
        """
        if "policies" in changes:
            changes["policies"] = policies = tuple(changes["policies"])
            changes = self._less_policies([p for p in self.policies if p not in policies]) | changes
        elif "moves" in changes:
            changes["moves"] = moves = tuple(changes["moves"])
            if name_of(GiveUp) in (listed := actions_of(moves)):
                derivation = changes.get("derivation", self._derivation)
                omitted = derivation.omitted_actions | (self.triggers.keys() - listed)
                changes["derivation"] = evolve(derivation, omitted_actions=omitted)
        return evolve(self, **changes)

    def with_guard(self: R, on: type[Trigger] | str, guard: Guard) -> R:
        """A copy in which every move on an action has one more guard.

        Args:
            on: The action, the decision or the host's tool, as for a move or by its name.
            guard: It is asked before the move's other guards.

        Raises:
            RoleError: The role has no move on that action.
        """
        if isinstance(on, str) and on not in self.triggers and on in self._tool_rules.named:
            on = call_of(on)
        names = [on] if isinstance(on, str) else list(map(name_of, one_by_one(on)))
        for name in names:
            if name not in self.triggers:
                hint = suggest(name, self.triggers)
                raise RoleError(f'{self.name} has no move on "{name}".{hint}')
        return self.derive(
            moves=[
                evolve(move, guards=(guard, *move.guards)) if name_of(move.on) in names else move
                for move in self.moves
            ]
        )

    def without_guard(self: R, guard: Guard | str) -> R:
        """A copy without a guard, which no later change to the copy brings back.

        Args:
            guard: The guard, or its key in `guards`.

        Raises:
            RoleError: The role has no such guard.
        """
        name = guard if isinstance(guard, str) else self._key_of(guard)
        gone = self.guards.get(name)
        if gone is None or (isinstance(guard, Guard) and guard.built_in != gone.built_in):
            raise RoleError(f'{self.name} has no guard "{name}".{suggest(name, self.guards)}')

        def others(guards: Iterable[Guard]) -> list[Guard]:
            return [kept for kept in guards if kept is not gone]

        removed = self._derivation.removed_guards | {gone}
        return self.derive(
            moves=[evolve(move, guards=others(move.guards)) for move in self.moves],
            tool_guards=others(self.tool_guards),
            derivation=evolve(self._derivation, removed_guards=removed),
        )

    def with_defaults(self: R, **defaults: Any) -> R:
        """A copy with other values for the fields that a brief leaves as None.

        Args:
            **defaults: Such as `outside_scope="ask"`.

        Raises:
            RoleError: One is no field of the role's brief, or does not fit it.
        """
        return self.derive(defaults={**self.defaults, **defaults})

    def with_budget(self: R, **limits: Any) -> R:
        """A copy with some of its limits changed.

        Args:
            **limits: Fields of `Budget`.

        Raises:
            RoleError: One is no such field, or no number.
        """
        try:
            return self.derive(budget=structure(attrs.asdict(self.budget) | limits, Budget))
        except MalformedError as error:
            raise RoleError(f"The budget of {self.name} cannot be used: {error}") from error

    def with_state(self: R, state: State, *moves: Move, before: str | None = None) -> R:
        """A copy with one more state and its moves.

        A new move that completes the role gains the guards that its action has on the old ones.

        One that comes after those guards, as with `before`, gains `as_it_was_judged`, which refuses
        it if the files have changed since. One that leads to a new complete state, with guards of
        its own, is another outcome and gains only the policies' guards. To skip the guards on
        purpose, use `derive`.

        Args:
            state: The new state.
            *moves: The moves into it and out of it.
            before: Moves that led to this state now lead to the new one.

        Raises:
            RoleError: A run could complete by the new moves without the guards that it needed.
        """
        derivation, routes, moves = self._derivation, self._routes, one_trigger_each(moves)
        handovers = derivation.handover_states(self.states)
        old = self._redirected(before, state.name) if before else self.moves
        new = [
            with_guards_of_same_action(move, old, routes) if move.to in handovers else move
            for move in moves
        ]

        onward = [move for move in new if state.name in move.source]
        is_review = before in handovers or completes_on_trust(onward, handovers, routes)
        if is_review and state.status in LIVE:
            derivation = evolve(derivation, reviews=derivation.reviews | {state.name})
        states = (*self.states, state)
        derived = self.derive(states=states, moves=(*old, *new), derivation=derivation)
        self._refuse_shortcuts(derived, derived.moves[len(old) :])
        return derived

    # For the engine and the testing kit

    @cached_property
    def _wind_ups(self) -> tuple[Effect, ...]:
        effects = (part.wind_up for part in (self, *self.policies))
        return tuple(dict.fromkeys(effect for effect in effects if effect))

    @cached_property
    def _routes(self) -> Routes:
        return Routes(self.machine, self.policies, self.seals)

    @cached_property
    def _tool_rules(self) -> ToolRules:
        return ToolRules(self.moves, self._guards_and_conditions)

    @cached_property
    def _fact_keys(self) -> FactKeys:
        return FactKeys(self._guards_and_conditions)

    @cached_property
    def _looked_back_to(self) -> frozenset[str | None]:
        return frozenset(n.looks_back_to for g in self._guards_and_conditions for n in g.needs)

    @cached_property
    def _guards_and_conditions(self) -> tuple[Guard, ...]:
        conditions = [move.when for move in self.moves if move.when]
        return tuple(dict.fromkeys([*self._guard_keys, *conditions]))

    def _key_of(self, guard: Guard) -> str:
        """The guard's key in `guards`, by which the testing kit knows it too."""
        if guard in self._guard_keys:
            return self._guard_keys[guard]
        is_taken = guard.built_in and guard.name in self.guards
        return qualified(guard.name) if is_taken else guard.name

    @cached_property
    def _guard_keys(self) -> Mapping[Guard, str]:
        on_moves = [guard for move in self.moves for guard in move.guards]
        enforced = dict.fromkeys([*on_moves, *self.tool_guards])
        keys = {}
        for guard in enforced:
            namesakes = [g for g in enforced if g.name == guard.name and not g.built_in]
            if guard.built_in:
                keys[guard] = qualified(guard.name) if namesakes else guard.name
            else:
                rank = namesakes.index(guard) + 1
                keys[guard] = guard.name if rank == 1 else f"{guard.name}@{rank}"
        return keys

    def _check(self) -> None:
        if not attrs.validators.get_disabled():
            check_role(self, self.policies, self.brief, self.reader)
            check_host_settings(self.name, self.failed, self.other_tools)

    def _less_policies(self, dropped: Iterable[Policy]) -> dict[str, Any]:
        parts: Parts = self
        fields: dict[str, Any] = {}
        for policy in dropped:
            fields = without_policy(parts, policy)
            parts = Parts(name=self.name, **fields)
        return fields

    def _redirected(self, target: str, to: str) -> tuple[Move, ...]:
        """Its moves, with those that led to one state leading to another."""
        if target not in (names := self.machine.states):
            raise RoleError(f'{self.name} has no state "{target}".{suggest(target, names)}')
        return tuple(evolve(move, to=to) if move.to == target else move for move in self.moves)

    def _refuse_shortcuts(self, derived: BaseRole, added: tuple[Move, ...]) -> None:
        derivations = self._derivation, derived._derivation
        for move, skipped in shortcuts(self._routes, derived._routes, derivations, added):
            raise RoleError(
                f"{move} would let a run of {self.name} complete without {skipped}. Pass before= "
                "to put the new state after those guards, or give them to the new move. If it is "
                "meant to skip them, add it with derive(states=…, moves=…)."
            )
