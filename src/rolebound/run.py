"""`Run`: what a host holds while a worker is at work."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from threading import Event as Flag
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal

from rolebound._log import log, log_error
from rolebound._text import clip
from rolebound.core.actions import Action, Briefed, Decision, Halt, Party, Trigger
from rolebound.core.brief import Brief
from rolebound.core.briefing import briefing
from rolebound.core.events import Event, Owned
from rolebound.core.handoff import Handoff
from rolebound.core.names import name_of
from rolebound.core.replies import Reply
from rolebound.core.role import Role
from rolebound.core.status import Status
from rolebound.core.tools import HostTool, Tool
from rolebound.core.view import RunView, Taken
from rolebound.driver import host_calls, opening, retrying, starting
from rolebound.driver.driver import Driver
from rolebound.driver.journal import Events, Subscriber
from rolebound.driver.judging import explain, name_in
from rolebound.errors import RoleboundError, RoleError, RunError
from rolebound.ports import Store, Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

Arguments = Mapping[str, Any] | str | None
OnError = Literal["fail", "suspend"]


class Run:
    """One worker on one assignment. Safe to share between threads: steps take turns."""

    def __init__(self, driver: Driver, *, owned: bool, on_error: OnError = "fail") -> None:
        """Use `start`, `resume` or `retry`."""
        self._driver = driver
        self._owner = driver.view.owner if owned else None
        self._on_error = on_error

    @classmethod
    def start(
        cls,
        role: Role,
        brief: Brief | Mapping[str, Any],
        *,
        on_error: OnError = "fail",
        **options: Unpack[opening.StartOptions],
    ) -> Run:
        """Begin a run and own it: leaving the `with` block ends it as failed if it is running.

        With `on_error="suspend"`, an exception leaves it resumable, with its work in place.
        """
        _check(role, options, opening.StartOptions, on_error)
        return cls(starting.start(role, brief, options), owned=True, on_error=on_error)

    @classmethod
    def resume(
        cls,
        role: Role,
        run_id: str,
        *,
        take_over: bool = False,
        upgrade: bool = False,
        on_error: OnError = "fail",
        **options: Unpack[opening.PortOptions],
    ) -> Run:
        """Pick a run up in any process. Leaving ends nothing, unless you `take_over` as owner.

        If your role has changed since the run began, the run can be read, aborted and given up.
        With `upgrade` it goes on under the new definition, and its handoff names any guard that
        was dropped.
        """
        _check(role, options, opening.PortOptions, on_error)
        ports = opening.connect(role, options)
        driver = opening.resume(role, run_id, ports, take_over=take_over, upgrade=upgrade)
        return cls(driver, owned=take_over, on_error=on_error)

    @classmethod
    def retry(
        cls,
        role: Role,
        earlier_run_id: str,
        *,
        on_error: OnError = "fail",
        **options: Unpack[opening.StartOptions],
    ) -> Run:
        """Start a new attempt with a blocked or failed run's brief, saved work and handoff."""
        _check(role, options, opening.StartOptions, on_error)
        return cls(retrying.retry(role, earlier_run_id, options), owned=True, on_error=on_error)

    # The worker's side

    def briefing(self) -> str:
        """Text for the model: the assignment, the rules, and where the run stands."""
        view = self._current()
        if not view.taken(Briefed) and (view.state, name_of(Briefed)) in view.role.machine.table:
            self._driver.send("library", Briefed())
        earlier = [
            f"An earlier attempt did not finish. Its work is in place, and it left this:\n\n{text}"
            for text in (note.handoff for note in view.notes(retrying.EarlierAttempt))
        ]
        return briefing(view, *earlier)

    def tools(self) -> tuple[Tool, ...]:
        """All the worker's tools. Decisions are never among them."""
        return self.role.tools()

    def call(
        self, action: str | Action, arguments: Arguments = None, *, cancel: Flag | None = None
    ) -> Reply:
        """Take a worker's action. Setting `cancel` stops any command that it is running."""
        return self._driver.send("worker", action, arguments, cancel)

    def judge_tool(
        self, name: str, arguments: Arguments = None, tool: HostTool | None = None
    ) -> Reply:
        """Whether the worker may make this call to one of the host's own tools.

        `tool` says what the tool does. Without it, common file tools are known by name, and any
        other is taken to run commands. This is a courtesy: the verdict comes from the files.
        """
        return host_calls.judge_tool(self._driver, name, arguments, tool)

    def may_stop(self) -> Reply:
        """Whether the agent may stop now. Asking changes nothing."""
        return host_calls.may_stop(self._driver)

    def try_stop(self) -> Reply:
        """Say that the agent has stopped. It is vetoed within the budget; then the run fails."""
        return host_calls.try_stop(self._driver)

    # The coordinator's side

    def decide(
        self, decision: str | Decision, arguments: Arguments = None, *, cancel: Flag | None = None
    ) -> Reply:
        """Take a coordinator's decision, which names who decided in `by`."""
        return self._driver.send("coordinator", decision, arguments, cancel)

    def dry_run(
        self,
        action: str | Action | Decision,
        arguments: Arguments = None,
        *,
        slow: bool = True,
        cancel: Flag | None = None,
    ) -> Reply:
        """Whether a move would be allowed, and what is missing, without making it.

        Slow checks do run unless `slow` is off, and their evidence is kept for the real move.
        """
        kind = self.role.triggers.get(name_in(action))
        party: Party = "coordinator" if kind and kind.party == "coordinator" else "worker"
        return self._driver.dry_run(party, action, arguments, cancel, slow=slow)

    def abort(self, reason: str, status: Literal["blocked", "failed"] = "failed") -> None:
        """End the run now, with a handoff. One that has ended stays as it is."""
        if status not in ("blocked", "failed"):
            raise RunError(f'A run is aborted as "blocked" or "failed", not {status!r}.')
        reason = clip(reason.strip(), 10_000) or "The host aborted the run."
        self._driver.send("library", Halt(status, reason))

    def detach(self) -> None:
        """Give up ownership, so that leaving the `with` block ends nothing."""
        self._let_go()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Have it called with each new event and each `Progress`. Returns how to unsubscribe."""
        subscribers = self._driver.journal.subscribers
        subscribers.append(subscriber)
        return lambda: subscribers.remove(subscriber)

    # Where the run stands

    @property
    def id(self) -> str:
        return self._driver.view.run_id

    @property
    def role(self) -> Role:
        return self._driver.view.role

    @property
    def workspace(self) -> Workspace:
        return self._driver.ports.workspace

    @property
    def store(self) -> Store:
        return self._driver.ports.store

    @property
    def state(self) -> str:
        return self._current().state

    @property
    def status(self) -> Status:
        return self._current().status

    @property
    def requests(self) -> Sequence[Taken[Trigger]]:
        """The open questions and requests, each with its `id` and its `action`."""
        view = self._current()
        return () if view.ended else tuple(view.open.values())

    @property
    def events(self) -> Sequence[Event]:
        self._current()
        return Events(self.store, self.id, len(self._driver.journal))

    @property
    def handoff(self) -> Handoff:
        """The final handoff, or until there is one, a provisional one."""
        self._current()
        return self._driver.handoff()

    def diagram(self, format: Literal["mermaid", "dot"] = "mermaid") -> str:
        """The path that the run has taken, and where it was refused."""
        from rolebound.diagrams import draw_run

        return draw_run(self.role, self.events, format)

    def _repr_markdown_(self) -> str:
        return f"```mermaid\n{self.diagram()}```\n"

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.role.name}, {self._driver.view.state}>"

    def __enter__(self) -> Run:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if self._owner is None:
            return
        try:
            self._leave(error)
        except RoleboundError:
            if error is None:
                raise
            log_error("run.exit_failed", run_id=self.id)

    def _leave(self, error: BaseException | None) -> None:
        with self._driver.lock:
            view = self._current()
            if view.owner != self._owner:
                return
            if view.status is Status.WAITING:
                self._let_go()
                self._driver.leave_handoff()
            elif view.ended:
                self._driver.leave_handoff()
            elif error is None:
                self.abort("The worker stopped without finishing or giving up.")
            elif self._on_error == "fail":
                self.abort(f"The host failed: {explain(error)}")
            else:
                self._let_go(f"It was suspended when its host failed: {explain(error)}.")
                log("run.suspended", run_id=self.id)
                self._driver.leave_handoff()

    def _let_go(self, suspended_by: str = "") -> None:
        view, driver = self._current(), self._driver
        if self._owner and view.owner == self._owner and not view.ended:
            now = driver.ports.clock()
            driver.journal.append(Owned(at=now, owner=None, suspended_by=suspended_by))
        self._owner = None

    def _current(self) -> RunView:
        """The run as it stands, with whatever other processes have added."""
        if self._driver.view.handoff is None:
            self._driver.journal.catch_up()
        return self._driver.view


def _check(role: object, options: Mapping[str, object], known: Any, on_error: str) -> None:
    if not isinstance(role, Role):
        raise RoleError(f"{role!r} is no role. Pass one such as rolebound.roles.mission_worker.")
    if unknown := sorted(set(options) - known.__optional_keys__):
        raise TypeError(f"Unknown option {unknown[0]!r}. Use: {sorted(known.__optional_keys__)}.")
    if on_error not in ("fail", "suspend"):
        raise RunError(f'on_error must be "fail" or "suspend", not {on_error!r}.')
