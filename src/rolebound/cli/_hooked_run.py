"""Finding the started run that holds a coding agent's session.

A session remembers its run. So it ends no run that it never saw or that another still works on, and
is held to one that has ended until a person speaks again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rolebound._core.status import LIVE
from rolebound._engine.run import Run
from rolebound.cli._catalog import RunCatalog, StoredRun
from rolebound.cli._lookup import only_conversation
from rolebound.errors import RunError
from rolebound.hosts._hooks.dialect import Dialect
from rolebound.hosts._hooks.events import Answer, HookEvent
from rolebound.hosts._hooks.session import Session, is_from_a_person
from rolebound.hosts._hooks.state import FolderState, State, digest

_RUN, _FAREWELL = "run", "farewell"
_SESSIONS = "hook-sessions"
_BORROWERS = ("copilot", "cursor")
"""The clients that load Claude Code's hooks as well as their own."""


class Held(NamedTuple):
    answer: Answer
    run: StoredRun | None
    """None if there was no need to open it."""


def answer_for_started_run(
    catalogs: Sequence[RunCatalog], dialect: Dialect, event: HookEvent, role: str | None
) -> Held | None:
    """None if no run that was started holds the session."""
    sessions = [_HookedSession(catalog, dialect, event, role) for catalog in catalogs]
    if event.kind in ("after_tool", "after_batch"):
        answers = (session.after_tools() for session in sessions)
    else:
        conversation = only_conversation(catalogs, role)
        answers = (session.answer(conversation) for session in sessions)
    pairs = zip(answers, sessions, strict=True)
    return next((Held(answer, each.found) for answer, each in pairs if answer is not None), None)


def session_state(catalog: RunCatalog, event: HookEvent) -> FolderState:
    return FolderState(catalog.home / _SESSIONS / digest(event.session))


def remembered_run(catalog: RunCatalog, event: HookEvent) -> str | None:
    return session_state(catalog, event).get(_RUN)


def take_farewell(catalogs: Sequence[RunCatalog]) -> str:
    """What the end of the last session did to its run, which not every client shows at the time."""
    return "\n".join(filter(None, (_shared(catalog).pop(_FAREWELL, "") for catalog in catalogs)))


def is_duplicate(
    catalogs: Sequence[RunCatalog], dialect: Dialect, event: HookEvent, *, is_borrowed: bool
) -> bool:
    """Whether an event that came through another client's hook file also reaches its own hook.

    That is taken to be so only once its own has been seen to fire in this session.
    """
    if dialect.name not in _BORROWERS:
        return False
    key = _own_hook_key(event)
    states = [_shared(catalog) for catalog in catalogs if catalog.home.exists()]
    if is_borrowed:
        return any(key in state for state in states)
    for state in states:
        if event.kind == "session_end":
            del state[key]
        else:
            state[key] = ""
    return False


def own_hook_file(catalog: RunCatalog, event: HookEvent) -> str:
    return f"{_shared(catalog).folder}/{_own_hook_key(event)}"


def _own_hook_key(event: HookEvent) -> str:
    return f"own-hook-{digest(event.session)}"


def _shared(catalog: RunCatalog) -> FolderState:
    return FolderState(catalog.home / "hooks")


class _HookedSession:
    def __init__(
        self, catalog: RunCatalog, dialect: Dialect, event: HookEvent, role: str | None
    ) -> None:
        self._catalog, self._dialect, self._event, self._role = catalog, dialect, event, role
        self._sessions = catalog.home / _SESSIONS
        self._state = session_state(catalog, event)
        self.found: StoredRun | None = None

    def answer(self, conversation: StoredRun | None) -> Answer | None:
        event, remembered = self._event, self._state.get(_RUN)
        is_here = conversation and conversation.catalog is self._catalog
        found = conversation if is_here else self._catalog.live(self._role)
        if event.kind == "session_end":
            return self._end(found, remembered)
        if found is None or found.run.status not in LIVE:
            if self._is_a_fresh_start():
                self._state.clear()
                return None
            found = self._catalog.open(remembered, self._role) if remembered else None
        if found is None:
            return None
        if found.id != remembered:
            self._state.clear()
            self._state[_RUN] = found.id
        self.found = found
        return self._session(found, self._state).answer(event)

    def _is_a_fresh_start(self) -> bool:
        event = self._event
        if event.kind == "prompt":
            return is_from_a_person(event, self._state)
        return event.kind == "session_start" and not event.continues

    def after_tools(self) -> Answer | None:
        if (run_id := self._state.get(_RUN)) is None:
            return None

        def open_run() -> Run:
            if found := self._catalog.open(run_id, self._role):
                return found.run
            raise RunError(f"Run {run_id} is gone, so this call's result was not recorded.")

        return Session(open_run, self._dialect, self._state, "stored", {}).answer(self._event)

    def _end(self, live: StoredRun | None, remembered: str | None) -> Answer | None:
        """Pass the session's end on to the live run, if this was its last session."""
        # It is forgotten first, or two sessions that end together would each wait for the other.
        state = dict(self._state) if live and live.id == remembered else {}
        self._state.clear()
        if live is None:
            return None if remembered is None else Answer()
        if not state and self._event.session:
            return Answer()
        others = (FolderState(folder).get(_RUN) for folder in self._sessions.glob("*"))
        event = self._event._replace(continues=self._event.continues or live.id in others)
        answer = self._session(live, state).answer(event)
        if answer.notice and live.run.status not in LIVE:
            _shared(self._catalog)[_FAREWELL] = answer.notice
        return answer

    def _session(self, found: StoredRun, state: State) -> Session:
        return Session(lambda: found.run, self._dialect, state, "stored", found.tools())
