"""Promises: what must hold on every path through a role."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations

from attrs import field, frozen

from rolebound._codec import structure, unstructure
from rolebound._core.actions import Decision, GiveUp, Halt, Ruling
from rolebound._core.assembly import complete_states, resting_states
from rolebound._core.guards import Effect, Guard
from rolebound._core.moves import BACK
from rolebound._core.names import name_of
from rolebound._core.routes import Route
from rolebound._core.status import LIVE, Status
from rolebound._engine.guards import explain
from rolebound._text import listing, suggest
from rolebound._work.role import Role
from rolebound.testing._graph import Attempt, Graph, Path, Position
from rolebound.testing._patterns import (
    Pattern,
    effect_names,
    guard_names,
    has_effect,
    key_of,
    label_of,
    matcher,
    means_effect,
)

Breach = tuple[str, Path] | None
"""What is wrong, and the shortest way there."""

_Past = tuple[frozenset[str], bool]
_UNFINISHED = (Status.BLOCKED, Status.FAILED)


@frozen
class Promise:
    """Make one with `never` or `only_through`."""

    name: str
    breach: Callable[[Graph], Breach] = field(repr=False)


def never(
    this: Pattern, *, before: Pattern | None = None, voided_by: Pattern | None = None
) -> Promise:
    """Promise that something never happens, or never before something else has.

    Args:
        this: What must not happen. A state, status, action, guard or effect, or its name; or a
            predicate on an `Attempt`.
        before: What allows it, once it has happened.
        voided_by: What undoes `before`, so that it must happen again.

    Returns:
        A promise, for `explore`.

    Raises:
        TypeError: `voided_by` is given without `before`.
    """
    if voided_by is not None and before is None:
        raise TypeError("voided_by= says what undoes before=, so it needs one.")

    def breach(graph: Graph) -> Breach:
        happens, allows, voids = (matcher(graph.role, p) for p in (this, before, voided_by))
        path = graph.shortest(
            lambda allowed, attempt: happens(attempt) and not (allowed or allows(attempt)),
            lambda allowed, attempt: (allowed or allows(attempt)) and not voids(attempt),
            False,
        )
        return _because("This path breaks it.", path)

    parts = {"never": this, "before": before, "voided by": voided_by}
    return Promise(
        " ".join(f"{k} {label_of(v)}" for k, v in parts.items() if v is not None), breach
    )


def only_through(this: Pattern, guard: Guard | Effect | str) -> Promise:
    """Promise that each move which brings something about has a guard, or an effect.

    Args:
        this: What is brought about. A state, status, action, guard or effect, or its name; or a
            predicate on an `Attempt`.
        guard: The guard or the effect, or its name.

    Returns:
        A promise, for `explore`.
    """

    def breach(graph: Graph) -> Breach:
        role = graph.role
        happens, name = matcher(role, this), key_of(role, guard)
        is_effect = means_effect(role, guard)
        holds = has_effect(name) if is_effect else lambda attempt: name in attempt.met
        path = graph.first(lambda attempt: happens(attempt) and not holds(attempt))
        known = guard_names(role) | effect_names(role)
        hint = "" if name in known else suggest(name, known)
        return _because(
            f"The last move does not {'do' if is_effect else 'ask'} {name}.{hint}", path
        )

    return Promise(f"{label_of(this)} only through {label_of(guard)}", breach)


def _giving_up_is_open(graph: Graph) -> Breach:
    for here in graph.live():
        for name in map(name_of, (GiveUp, Halt)):
            exits = [attempt for attempt in graph.attempts[here] if attempt.action == name]
            for attempt in exits:
                if graph.status(attempt.target) not in _UNFINISHED:
                    why = f"{name} does not end the run as blocked or failed."
                    return why, (*graph.paths[here], attempt)
            for status in _UNFINISHED:
                if not any(graph.status(attempt.target) is status for attempt in exits):
                    return f"In {here.state}, no {name} ends the run {status}.", graph.paths[here]
    return None


def _exits_have_handoffs(graph: Graph) -> Breach:
    for here, path in graph.paths.items():
        status = graph.status(here.state)
        if status in LIVE:
            continue
        if onward := graph.attempts[here]:
            return f"The run goes on after its handoff says {status}.", (*path, onward[0])
        if problem := _unwritable(graph.role, status):
            return f"A {status} handoff {problem}", path
    return None


def _unwritable(role: Role, status: Status) -> str:
    """Tried with nothing observed, which is what is left when observing fails."""
    try:
        bare = role.handoff(run_id="r", role=role.name, brief_id="b", status=status, reason="r")
        files = structure(unstructure(bare), role.handoff).files()
    except Exception as error:
        return f"cannot be written: {explain(error)}"
    return "" if any(files.values()) else "has no files."


def _refusals_hold(graph: Graph) -> Breach:
    def denied(state: str | None, attempt: Attempt) -> str | None:
        """While a refusal's signals last, the state that the refused move would have entered."""
        if not attempt.after.due:
            return None
        if state or attempt.allowed or not attempt.move:
            return state
        to = attempt.move.to
        return (attempt.after.asked_in if to == BACK else to) or attempt.source

    def wrong(state: str | None, attempt: Attempt) -> bool:
        if attempt.target == attempt.source:
            return False
        if attempt.unmet:
            return True
        status = graph.status(attempt.target)
        if state is None or status in _UNFINISHED:
            return False
        return attempt.target == state or status is Status.COMPLETE

    return _because(
        "The run gets there although it was refused.", graph.shortest(wrong, denied, None)
    )


def _decisions_are_the_coordinators(graph: Graph) -> Breach:
    role = graph.role

    def is_tool(attempt: Attempt) -> bool:
        kind = role.triggers[attempt.action]
        return issubclass(kind, Decision) and kind.party != "coordinator"

    def remember(past: _Past, attempt: Attempt) -> _Past:
        """The states visited, and whether this one was entered by opening a request."""
        if attempt.target == attempt.source:
            return past
        return past[0] | {attempt.source}, _opens(attempt)

    def ends_the_wait(past: _Past, attempt: Attempt) -> bool:
        visited, asking = past
        if attempt.party == "coordinator" or graph.status(attempt.source) is not Status.WAITING:
            return False
        if attempt.target == attempt.source or graph.status(attempt.target) in _UNFINISHED:
            return False
        # The worker may ask something more, or withdraw what it submitted. It may not go ahead.
        comes_back = any(a.move and a.move.to == BACK for a in graph.attempts[attempt.after])
        withdraws = attempt.target in visited and not asking
        return not (withdraws or (_opens(attempt) and comes_back))

    return _because(
        "A decision is not kept for the coordinator.", graph.first(is_tool)
    ) or _because(
        "The wait ends with no decision.",
        graph.shortest(ends_the_wait, remember, (frozenset[str](), False)),
    )


def _nothing_is_stuck(graph: Graph) -> Breach:
    can_complete = _positions_that_can_complete(graph)
    for here in graph.live():
        if here not in can_complete:
            return f"From here, in {here.state}, the run can never complete.", graph.paths[here]

    triggers = graph.role.triggers
    settled = tuple(kind.settles for kind in triggers.values() if issubclass(kind, Ruling))
    path = graph.first(lambda a: _opens(a) and not issubclass(triggers[a.action], settled))
    return _because("No ruling can settle this request.", path)


def _positions_that_can_complete(graph: Graph) -> set[Position]:
    """A search backwards from the complete states, and those in which the worker may reply."""
    leads_here: dict[Position, set[Position]] = {here: set() for here in graph.paths}
    for here, attempts in graph.attempts.items():
        for attempt in attempts:
            leads_here[attempt.after].add(here)
    resting = resting_states(graph.role.states)
    queue = [here for here in graph.paths if here.state in resting]
    found = set(queue)
    for here in queue:
        queue += leads_here[here] - found
        found |= leads_here[here]
    return found


def _no_shortcuts(graph: Graph) -> Breach:
    role = graph.role
    reviews = [{name} for name in sorted(role._derivation.reviews)]
    for targets in (complete_states(role.states), *reviews):
        for route, other in permutations(role._routes.into(targets), 2):
            skipped = [role._key_of(guard) for guard in route.skips(other)]
            if not skipped or _is_an_alternative(route, other):
                continue
            if path := _path_without(graph, route, skipped[0]):
                unlike = other.move.label(other.source)
                return f"It skips {listing(skipped)}, unlike {unlike}.", path
    return None


def _is_an_alternative(route: Route, other: Route) -> bool:
    """Whether a route differs from another by design, and not just by lacking its guards."""
    has_its_own_test = not route.met <= other.met
    is_another_outcome = route.move.to != other.move.to and bool(route.final)
    is_another_branch = (route.source, route.move.on) == (other.source, other.move.on)
    return has_its_own_test or is_another_outcome or is_another_branch or route.move == other.move


def _path_without(graph: Graph, route: Route, guard: str) -> Path | None:
    """The shortest path to the route's last move on which the guard is never met."""
    return graph.shortest(
        lambda met, a: not met and a.allowed and (a.source, a.move) == (route.source, route.move),
        lambda met, a: met or (a.allowed and guard in a.met),
        False,
    )


def _every_tool_can_be_called(graph: Graph) -> Breach:
    if never_called := sorted(graph.role._tool_rules.named.keys() - graph.callable_tools()):
        cause = "No move that can be reached has it, or its guard waits for such a tool."
        return f"{listing(never_called)} can never be called. {cause}", ()
    return None


ON_TOOLS = (Promise("every tool that is named can be called", _every_tool_can_be_called),)
"""For a role that names any of the host's tools."""

SHARED = (
    Promise("giving up is always open", _giving_up_is_open),
    Promise("every exit has a handoff", _exits_have_handoffs),
    Promise("a refused action never takes its move", _refusals_hold),
    Promise("no worker action does a coordinator's job", _decisions_are_the_coordinators),
    Promise("nothing is stuck", _nothing_is_stuck),
    Promise("no way to complete skips the guards of another", _no_shortcuts),
)


def _because(why: str, path: Path | None) -> Breach:
    return None if path is None else (why, path)


def _opens(attempt: Attempt) -> bool:
    return attempt.allowed and attempt.move is not None and attempt.move.opens
