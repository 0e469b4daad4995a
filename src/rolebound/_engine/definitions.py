"""A run whose role has changed since it began.

A run records its role's outline: the states, the moves, and the names of guards and effects. When
the role at hand has another, the run is upgraded to it if the change is the library's own, or if
the host asks. Until then it can be read, aborted and given up, and nothing else.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from hashlib import sha256

import attrs
from attrs import frozen

from rolebound import roles
from rolebound._core.events import FORMAT, Started, Upgraded
from rolebound._core.guards import Unmet
from rolebound._core.handoff import Section
from rolebound._engine.journal import Journal
from rolebound._engine.stand_ins import StandIn
from rolebound._text import listing
from rolebound._work.role import Role
from rolebound._work.view import RunView
from rolebound.errors import RoleError
from rolebound.ports import Store

_BUILT_IN_IN_FORMAT_1 = frozenset(
    {
        "7e313eb563d6efedff02e30da7bd410f418a263fa58cd51c33ed65cfb40ceab5",  # builder
        "94c40a439e9b8548733bb8f94464b365b143456fdd72c22c715ecb2ea6cadca6",  # mission_worker
        "92cd28b32354ccf8898dfbc5b0af880b2b6d3742f2a56bd99390926b8f43c544",  # spec_worker
    }
)
"""The outlines of the built-in roles in 0.1.0, whose runs did not say that they were built in."""

_ON_A_MOVE = re.compile(
    r"(?P<source>.*?) --(?P<action>[\w:./-]+?)(?: when .*?)?--> .*: (?P<name>\S+)"
)
_CONDITION = re.compile(r"(.*?) --([\w:./-]+?) when (\S+?)--> [^:]*")
_TOOL_GUARD = "tool guard "


@frozen
class Difference:
    """How a role differs from the definition that a run is under. Lines are the outline's."""

    gone: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    dropped_guards: tuple[str, ...] = ()
    dropped_fields: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.gone or self.new or self.dropped_fields)

    def __str__(self) -> str:
        gone = [*(f"the brief's {name}" for name in self.dropped_fields), *self.gone]
        return (
            f"Gone: {listing(gone, 5, '; ') or 'nothing'}. "
            f"New: {listing(self.new, 5, '; ') or 'nothing'}."
        )


@frozen
class _Comparison:
    """The role at hand, held against one definition in the journal."""

    recorded: Started | Upgraded
    difference: Difference
    obstacle: Unmet | None
    is_automatic: bool
    """Whether the run is behind, and may be upgraded unasked."""


class Definition:
    """Holds the role at hand against the journal, which another process may upgrade at any time."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._view = journal, journal.view
        self._compared: _Comparison | None = None

    def obstacle(self) -> Unmet | None:
        """Why the run cannot go on under this role unasked, if it cannot."""
        return self._comparison().obstacle

    def upgrade_if_automatic(self, clock: Callable[[], float]) -> None:
        """Journal a change that needs nobody's word, before the first step is taken under it."""
        if self._comparison().is_automatic and not self._view.ended:
            self.upgrade(clock)

    def upgrade(self, clock: Callable[[], float]) -> None:
        """Put the run under the role at hand. Raises `OvertakenError` if it moved meanwhile."""
        view, turn, difference = self._view, self._view.turn, self._comparison().difference
        if isinstance(view.role, StandIn):
            raise RoleError(f"{view.role.cause} Abort run {view.run_id}, and retry it.")
        if not difference and view.definition.format == FORMAT:
            return
        event = Upgraded(
            at=clock(),
            format=FORMAT,
            outline=keep_outline(self._journal.store, view.run_id, view.role),
            built_in=is_unchanged_built_in_role(view.role),
            dropped_guards=difference.dropped_guards,
            dropped_fields=difference.dropped_fields,
        )
        self._journal.append(event, turn)

    def _comparison(self) -> _Comparison:
        """It holds until the run is upgraded."""
        recorded = self._view.definition
        if self._compared is None or self._compared.recorded is not recorded:
            difference = compare(self._view, self._view.role, self._journal.store)
            obstacle = self._obstacle_in(difference)
            is_behind = bool(difference) or recorded.format < FORMAT
            self._compared = _Comparison(recorded, difference, obstacle, is_behind and not obstacle)
        return self._compared

    def _obstacle_in(self, difference: Difference) -> Unmet | None:
        role = self._view.role
        if isinstance(role, StandIn):
            message = role.cause
        elif difference and not self._is_the_librarys(difference):
            message = f"This run began under another definition of {role.name}. {difference}"
        else:
            return None
        stop = "Give up, or stop" if role.workspace else "Stop"  # Giving up loses a conversation.
        next_step = (
            f"{stop} and tell the user. The host can go on with the definition that the "
            "run began under, or ask for the new one: upgrade=True, or `rolebound upgrade`."
        )
        return Unmet(message, next_step, code="role_changed")

    def _is_the_librarys(self, difference: Difference) -> bool:
        """Whether the role changed only because the library did."""
        role, recorded = self._view.role, self._view.definition
        if is_unchanged_built_in_role(role):
            # A role derived from it has the same name, and must not lose its own guards to it.
            return recorded.built_in or recorded.outline in _BUILT_IN_IN_FORMAT_1
        if difference.gone or difference.dropped_fields:
            return False
        # The library may add guards of its own, or put the user's on more of the ways to complete.
        outline = recorded_outline(self._view, self._journal.store).splitlines()
        known = self._built_in_guards.union(filter(None, map(_guard_in, outline)))
        known &= {guard.name for guard in role.guards.values()}
        return all(_guard_in(line) in known for line in difference.new)

    @cached_property
    def _built_in_guards(self) -> set[str]:
        guards = self._view.role.guards.values()
        return {guard.name for guard in guards if guard.built_in}


def is_unchanged_built_in_role(role: Role) -> bool:
    return role.name in roles.__all__ and getattr(roles, role.name) is role


def digest_of(role: Role) -> str:
    return sha256(role.outline).hexdigest()


def keep_outline(store: Store, run_id: str, role: Role) -> str:
    """Put the outline on the run's shelf, and return its digest."""
    store.put(run_id, digest := digest_of(role), role.outline)
    return digest


def recorded_outline(view: RunView, store: Store) -> str:
    return (store.get(view.run_id, view.definition.outline) or b"").decode()


def compare(view: RunView, role: Role, store: Store) -> Difference:
    dropped_before = {name for upgrade in view.upgrades for name in upgrade.dropped_fields}
    fields = view.started.brief.keys() - attrs.fields_dict(role.brief).keys() - dropped_before
    if digest_of(role) == view.definition.outline:
        return Difference(dropped_fields=tuple(sorted(fields)))
    # An outline that the store has lost must not pass for one that the role only adds to.
    then = Counter(recorded_outline(view, store).splitlines() or ["(its outline is lost)"])
    now = Counter(role.outline.decode().splitlines())  # Guards of one name give equal lines.
    return Difference(
        gone=tuple(sorted(then - now)),
        new=tuple(sorted(now - then)),
        dropped_guards=tuple(sorted(set(_dropped_guards(then, now, role)))),
        dropped_fields=tuple(sorted(fields)),
    )


def report_upgrades(run: RunView) -> Iterator[Section]:
    guards = [name for upgrade in run.upgrades for name in upgrade.dropped_guards]
    fields = [name for upgrade in run.upgrades for name in upgrade.dropped_fields]
    lines = [
        *(f"The role changed during the run, and dropped {name}." for name in guards),
        *(f"The role changed during the run, and dropped the brief's {name}." for name in fields),
    ]
    yield Section("Changes to the role", tuple(lines), "risk")


def _dropped_guards(then: Counter[str], now: Counter[str], role: Role) -> Iterator[str]:
    """Guards and effects that a move has lost. A state that was only renamed has lost none."""
    for line in then - now:
        if line.startswith(_TOOL_GUARD):
            yield f"{line.removeprefix(_TOOL_GUARD)} from the host's tools"
    kept = _on_moves(now)
    kept_somewhere = {(action, name) for _, action, name in kept}
    for source, action, name in _on_moves(then) - kept:
        if (source, action) in role.machine.table or (action, name) not in kept_somewhere:
            yield f"{name} from {action}"


def _on_moves(outline: Counter[str]) -> Counter[tuple[str, ...]]:
    """The source, action and name of each guard, effect and `when` condition."""
    found = (
        _ON_A_MOVE.fullmatch(line) or _CONDITION.fullmatch(line) for line in outline.elements()
    )
    return Counter(match.groups() for match in found if match)


def _guard_in(line: str) -> str | None:
    if line.startswith(_TOOL_GUARD):
        return line.removeprefix(_TOOL_GUARD)
    return found["name"] if (found := _ON_A_MOVE.fullmatch(line)) else None
