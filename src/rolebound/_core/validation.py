"""Mistakes in a role's definition, found when it is built."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, get_args

import attrs

from rolebound._codec import MalformedError, structure
from rolebound._core.actions import GiveUp, Halt, Signal, Trigger
from rolebound._core.assembly import complete_states, resting_states
from rolebound._core.calls import Call, ToolEvent, is_host_event, tools_in
from rolebound._core.functions import is_async, is_async_generator, is_generator
from rolebound._core.guards import Effect, Fact, Guard
from rolebound._core.memory import Memory
from rolebound._core.moves import (
    ANY_LIVE,
    ANY_RUNNING,
    BACK,
    Access,
    Move,
    Table,
    tabulate,
    targets,
)
from rolebound._core.names import name_of
from rolebound._core.policy import Parts, Policy
from rolebound._core.status import LIVE, Status
from rolebound._core.tool_rules import is_on
from rolebound._core.tools import schema_of
from rolebound._text import suggest
from rolebound.errors import RoleError

_Described = tuple[str, Callable[..., Any]]


def check_policies(name: str, policies: Iterable[object]) -> None:
    wrong = [policy for policy in policies if not isinstance(policy, Policy)]
    refuse_to_build(name, (f"{policy!r} is no Policy. See rolebound.policies." for policy in wrong))


def check_role(
    role: Parts, policies: Iterable[Policy], brief: type, reader: Callable[..., Any] | None
) -> None:
    """Each stage relies on those before it, and reports all that it finds."""
    wind_ups = [part.wind_up for part in (role, *policies) if part.wind_up is not None]
    refuse_to_build(role.name, chain(_parts(role, wind_ups), _defaults(role, brief)))
    effects = list(dict.fromkeys([*filter(None, (m.effect for m in role.moves)), *wind_ups]))
    refuse_to_build(role.name, _functions(role, effects, reader))
    refuse_to_build(role.name, chain(_states(role), _unknown_states(role), _names(role, effects)))
    refuse_to_build(role.name, _host_moves(role))
    refuse_to_build(role.name, _graph(role))


def check_host_settings(name: str, failed: object, other_tools: object) -> None:
    problems = []
    if failed is not None and (not callable(failed) or is_async(failed)):
        problems.append("Its `failed` must be a plain function that takes a Result.")
    if other_tools not in (None, "allow", "refuse"):
        problems.append(f'Its other_tools is {other_tools!r}. Use "allow" or "refuse".')
    refuse_to_build(name, problems)


def refuse_to_build(name: str, problems: Iterable[str]) -> None:
    if lines := "".join(f"\n- {problem}" for problem in dict.fromkeys(problems)):
        raise RoleError(f'The role "{name}" cannot be built:{lines}')


def _parts(role: Parts, wind_ups: Iterable[object]) -> Iterator[str]:
    for move in role.moves:
        yield from _parts_of_move(move)
    if not all(isinstance(wind_up, Effect) for wind_up in wind_ups):
        yield "Its wind_up needs @effect(repeatable=True)."
    for shared, own in role.facts.items():
        if not (isinstance(shared, Fact) and isinstance(own, Fact)):
            yield f"Its facts map one fact to another: mark {shared!r} and {own!r} with @fact."
    for guard in role.tool_guards:
        if not isinstance(guard, Guard) or guard.slow:
            yield f"The tool guard {guard!r} must be a @guard that needs no slow fact."


def _parts_of_move(move: Move) -> Iterator[str]:
    kind = move.on
    if not (isinstance(kind, type) and issubclass(kind, Trigger) and hasattr(kind, "party")):
        yield f"The move on {kind!r}: `on` must be a subclass of Action, Decision or Signal."
        return
    if not is_host_event(kind):
        yield from _fields_of(kind)
    for guard in (*move.guards, *filter(None, [move.when])):
        if not isinstance(guard, Guard):
            yield f"The move on {kind.__name__}: {guard!r} is no guard. Mark it with @guard."
    if not isinstance(move.effect, Effect | None):
        yield f"The move on {kind.__name__}: its effect needs @effect()."


def _fields_of(kind: type[Trigger]) -> Iterator[str]:
    if "__attrs_attrs__" not in vars(kind):
        yield f"{kind.__name__} is not an attrs class. Mark it with @attrs.frozen."
    elif kind.party != "library":
        try:
            schema_of(kind)
        except (TypeError, NameError) as error:
            yield f"A field of {kind.__name__}: {error}"


def _defaults(role: Parts, brief: type) -> Iterator[str]:
    fields = attrs.fields_dict(attrs.resolve_types(brief))
    for name, value in role.defaults.items():
        if name not in fields:
            yield f'The default "{name}" is no field of the brief.{suggest(name, fields)}'
            continue
        try:
            structure(value, fields[name].type or object)
        except MalformedError as error:
            yield f'The default "{name}" {error}'


def _functions(
    role: Parts, effects: Iterable[Effect], reader: Callable[..., Any] | None
) -> Iterator[str]:
    """Functions whose bodies would never run."""
    facts = [*_facts(role), *role.facts.values()]
    observing = [(f"The fact {f.name}", f.function) for f in facts if not isinstance(f, Memory)]
    memories = [(f"The memory {f.name}", f.function) for f in facts if isinstance(f, Memory)]
    acting = list(_functions_of(effects))
    for what, function in (*observing, *memories, *acting):
        may_yield = (what, function) in observing
        if is_async_generator(function) or (is_generator(function) and not may_yield):
            yield f"{what} yields, so its body would never run. Use return."
    for what, function in (*_plain_functions(role, reader), *memories):
        if is_async(function):
            yield f"{what} is async, and only facts and effects are awaited. Make it a plain `def`."


def _plain_functions(role: Parts, reader: Callable[..., Any] | None) -> Iterator[_Described]:
    if reader:
        yield "Its reader", reader
    for guard in _guards(role):
        yield f"The guard {guard.name}", guard.check
    for report in role.reports:
        yield f"The report {getattr(report, '__name__', report)}", report


def _functions_of(effects: Iterable[Effect]) -> Iterator[_Described]:
    for effect in effects:
        yield f"The effect {effect.name}", effect.function
        if effect.probe:
            yield f"The `happened` of {effect.name}", effect.probe


def _guards(role: Parts) -> list[Guard]:
    on_moves = [guard for move in role.moves for guard in (*move.guards, move.when) if guard]
    return list(dict.fromkeys([*on_moves, *role.tool_guards]))


def _facts(role: Parts) -> list[Fact[Any]]:
    return list(dict.fromkeys(need for guard in _guards(role) for need in guard.needs))


def _states(role: Parts) -> Iterator[str]:
    states = [state.name for state in role.states]
    if not role.states or role.states[0].status not in LIVE:
        yield "The first state is where a run starts, so there must be one, and it must be live."
    for state in role.states:
        if states.count(state.name) > 1:
            yield f'There are two states named "{state.name}". Rename one.'
        for access in state.permits - set(get_args(Access)):
            yield f'State "{state.name}" permits "{access}". Use read, write or execute.'


def _unknown_states(role: Parts) -> Iterator[str]:
    states = [state.name for state in role.states]
    for move in role.moves:
        unknown = {*move.source} - {ANY_LIVE, ANY_RUNNING} | {move.to or BACK} - {BACK}
        for name in sorted(unknown - set(states)):
            fix = suggest(name, states) or " Add it to the states."
            yield f'{move.label()}: there is no state "{name}".{fix}'


def _names(role: Parts, effects: Iterable[Effect]) -> Iterator[str]:
    guards = {*role.tool_guards, *(guard for move in role.moves for guard in move.guards)}
    yield from _clashes("guards", [guard.name for guard in guards if guard.built_in])
    yield from _clashes("guards", _declared(_guards(role)))
    yield from _clashes("facts", _declared(_facts(role)))
    yield from _clashes("effects", _declared(effects))
    yield from _clashes("actions", map(name_of, {move.on for move in role.moves}))


def _declared(parts: Iterable[Guard | Fact[Any] | Effect]) -> list[str]:
    """The names that the user gave with `name=`."""
    return [part.name for part in parts if part.declared and not part.built_in]


def _clashes(what: str, names: Iterable[str]) -> Iterator[str]:
    listed = sorted(names)
    for name in listed:
        if listed.count(name) > 1:
            yield f'Two different {what} are named "{name}". Rename one.'


def _host_moves(role: Parts) -> Iterator[str]:
    own_tools = {name_of(move.on) for move in role.moves if move.on.party == "worker"}
    endings = complete_states(role.states)
    for move in role.moves:
        if (move.confirm or move.repeatable) and not is_on(move, Call):
            yield f"{move.label()}: only a move on call_of(…) can be confirmed or repeatable."
        if is_on(move, ToolEvent) and not tools_in(move.on):
            yield f"{move.label()}: name its tools, with call_of, result_of or failure_of."
        if is_host_event(move.on) and move.opens:
            yield f"{move.label()} cannot open a request. To wait for a person, use confirm=True."
        if is_on(move, Call) and move.to in endings:
            yield f"{move.label()} would complete before the tool has run. Use result_of."
        for tool in own_tools.intersection(tools_in(move.on)):
            yield f'"{tool}" is one of the role\'s own tools, so the host cannot have one too.'


def _graph(role: Parts) -> Iterator[str]:
    table = tabulate(role.states, role.moves)
    status = {state.name: state.status for state in role.states}
    for (source, _), branches in table.items():
        yield from _ambiguities(source, branches)
        for move in branches:
            yield from _loose_signals(table, source, move)
            if status[source] not in LIVE:
                yield f'{move.label(source)}: "{source}" ends the run, so no move can leave it.'
    yield from _unreachable_and_dead_ends(table, status, resting_states(role.states))
    for name in status:
        if status[name] in LIVE:
            yield from _missing_exits(table, status, name)


def _unreachable_and_dead_ends(
    table: Table, status: dict[str, Status], resting: frozenset[str]
) -> Iterator[str]:
    leads: dict[str, set[str]] = {name: set() for name in status}
    for (source, _), branches in table.items():
        leads[source].update(move.to or source for move in branches)
    # Going back reaches only a state that was reached before, and is a way on.
    goes_back = {name for name in leads if BACK in leads[name]}
    leads = {name: onward - {BACK} for name, onward in leads.items()}
    yield from _unreachable(leads)
    for name in sorted(status.keys() - goes_back):
        if status[name] in LIVE and resting.isdisjoint(_reach(leads, name)):
            yield (
                f'"{name}" is a dead end: no complete state can be reached. Add a move out of it, '
                "or for a conversation, may_reply=True."
            )


def _unreachable(leads: dict[str, set[str]]) -> Iterator[str]:
    reachable = _reach(leads, start=next(iter(leads)))
    for name in leads:
        if name not in reachable:
            yield f'No move leads to "{name}". Add one, or drop the state.'


def _missing_exits(table: Table, status: dict[str, Status], name: str) -> Iterator[str]:
    for kind in (GiveUp, Halt):
        exits = table.get((name, name_of(kind)), [])
        ends = {status.get(move.to or name) for move in exits}
        if ends != {Status.BLOCKED, Status.FAILED} or exits[-1].when or _hindered(exits):
            yield (
                f'"{name}" cannot give up: it needs unguarded moves on {kind.__name__} to a '
                "blocked and a failed state. `define` adds them."
            )


def _hindered(moves: list[Move]) -> bool:
    return any(move.guards or move.effect for move in moves)


def _ambiguities(source: str, branches: list[Move]) -> Iterator[str]:
    for index, move in enumerate(branches):
        for earlier in branches[:index]:
            if earlier.when in (None, move.when):
                yield (
                    f"{move.label(source)} is ambiguous: {earlier.label(source)} is always chosen "
                    "first. Give the earlier move a `when` of its own."
                )


def _loose_signals(table: Table, source: str, move: Move) -> Iterator[str]:
    sent = [(guard.raises, source) for guard in move.guards]
    sent += [(move.then, target) for target in targets(table, source, move)]
    for signal, state in sent:
        if signal and not (issubclass(signal, Signal) and (state, name_of(signal)) in table):
            yield (
                f"{move.label(source)} sends {signal.__name__}, which must be a Signal with a move "
                f'from "{state}". Add that move.'
            )


def _reach(leads: dict[str, set[str]], start: str) -> set[str]:
    found, queue = {start}, [start]
    for state in queue:
        queue += leads[state] - found
        found |= leads[state]
    return found
