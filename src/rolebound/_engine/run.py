"""`Run`: what a host holds while a worker is at work."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from threading import Event as Flag
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, get_args

from rolebound._core.actions import Action, Briefed, Decision, Halt, Party, Trigger
from rolebound._core.briefing import briefing
from rolebound._core.diagrams import draw_run
from rolebound._core.events import Event, Owned
from rolebound._core.names import name_of
from rolebound._core.observers import Activity
from rolebound._core.replies import Reply
from rolebound._core.status import Status
from rolebound._core.tools import Tool
from rolebound._core.view import Taken
from rolebound._engine import host_news, stopping, tool_access, tool_calls
from rolebound._engine.connect import PortOptions, StartOptions, connect
from rolebound._engine.engine import Engine
from rolebound._engine.guards import explain, name_in
from rolebound._engine.host_news import Outcome
from rolebound._engine.journal import Events
from rolebound._engine.observers import Subscriber, Subscription
from rolebound._engine.payloads import Validate
from rolebound._engine.resume import resume_run
from rolebound._engine.retry import EarlierAttempt, retry_run
from rolebound._engine.start import start_run
from rolebound._engine.tool_calls import Permit
from rolebound._text import clip
from rolebound._work.brief import Brief
from rolebound._work.handoff import Handoff
from rolebound._work.host_tools import HostTool
from rolebound._work.notes import Notice
from rolebound._work.role import Role
from rolebound._work.view import RunView
from rolebound.errors import RoleboundError, RoleError, RunError
from rolebound.ports import Store, Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

Arguments = Mapping[str, Any] | str | None
OnError = Literal["fail", "suspend"]

_OUTCOMES = get_args(Outcome)
_HOW_IT_IS_JUDGED = "Your files are inspected, and a refusal says what is missing."


class Run:
    """One worker on one assignment. Safe to share between threads: steps take turns.

    A model's mistakes never raise: they get a refusal. Any method may raise `StoreError` if the
    store fails, and one that ends the run `HandoffError` if the handoff cannot be written.
    """

    def __init__(self, engine: Engine, *, owned: bool, on_error: OnError = "fail") -> None:
        """Use `start`, `resume` or `retry`."""
        self._engine = engine
        self._owner = engine.view.owner if owned else None
        self._on_error = on_error
        self._blocks: list[ExitStack] = []

    @classmethod
    def start(
        cls,
        role: Role,
        brief: Brief | Mapping[str, Any] | None = None,
        *,
        on_error: OnError = "fail",
        **options: Unpack[StartOptions],
    ) -> Run:
        """Begin a run and own it: leaving its `with` block ends it as failed if it is running.

        If it raises, no run has started and none of your files has changed. The options are:

        - `repo` is the folder to work in, by default the current one. `workspace` replaces it.
        - `store` is a store or its URL. The default is SQLite, in the git directory or in a plain
          folder's `.rolebound/`.
        - `executor` runs the checks. The default is the workspace's own, or else a subprocess.
        - `handoff_dir` is where the handoff's files are written. Inside the repository they count
          as no change. A file of someone else's that they would replace is saved first.
        - `run_id` may hold letters, digits, "-", "_" and ".". The default is the brief's id and a
          random part.
        - `budget` replaces the role's, and `clock` replaces `time.time`.
        - `deps` is what facts and effects find as `context.deps`.
        - `observers` are functions that hear every event from the first, as with `subscribe`.
        - `take_over` ends the run that holds the workspace, unless its owner is seen to be alive.
        - `observe_only` enforces nothing: no guard refuses, no budget ends the run, no stop is
          vetoed and nothing is reverted. The handoff lists what would have been refused. Its status
          is "blocked" where it would be "complete", so that nobody takes it for a guarded run's.
          Calls that are unknown, malformed or out of turn are still refused.
        - `shared` lets a role whose every state permits only reading use a checkout beside other
          runs. The run claims nothing, and never writes, commits or reverts. If the files have
          changed when it would complete, it is refused as `checkout_changed`, so keep other runs'
          handoff folders outside the checkout or ignored. Give each such run its own `repo=` or
          workspace object. Coding agents' hooks do not follow it, and commands need its id.

        Args:
            role: What the worker is held to.
            brief: The assignment, as the role's brief class or a mapping of its fields. A role
                with no workspace needs none.
            on_error: With "suspend", an exception in the block leaves the run resumable, with its
                work in place.
            **options: Where and how it runs: `repo` or `workspace`, `store`, `executor`, `clock`,
                `deps`, `observers`, `run_id`, `handoff_dir`, `budget`, `observe_only`,
                `take_over` and `shared`.

        Raises:
            BriefError: The brief cannot be used.
            RunError: An option is wrong, or another run is live in the workspace.
            WorkspaceError: The folder cannot be worked in.
            HandoffError: The handoff folder cannot be written.
        """
        _check(role, options, StartOptions, on_error)
        return cls(start_run(role, brief, options), owned=True, on_error=on_error)

    @classmethod
    def resume(
        cls,
        role: Role,
        run_id: str,
        *,
        take_over: bool = False,
        upgrade: bool = False,
        on_error: OnError = "fail",
        **options: Unpack[PortOptions],
    ) -> Run:
        """Pick a run up, in any process.

        Give it the `repo` that the run began in, or the place to which that has been moved. A run
        that has ended opens under any definition of its role. If a changed role lacks the run's
        state, or no longer fits its brief, it cannot be upgraded: abort it and retry it.

        Args:
            role: The role that it began under. If that has changed since, the run can only be
                read, aborted and given up, unless you `upgrade`.
            run_id: The run's id.
            take_over: Own the run, so that leaving the `with` block ends it, and finish whatever
                its last host left half done.
            upgrade: Go on under the role as it is now. The handoff names any dropped guard.
            on_error: As for `start`.
            **options: `repo` or `workspace`, `store`, `executor`, `clock`, `deps` and `observers`.

        Raises:
            RunError: There is no such run, it is another role's, or its owner is still alive.
            RoleError: It cannot be upgraded to this role.
            WorkspaceError: It works in another folder.
        """
        _check(role, options, PortOptions, on_error)
        ports = connect(role, options)
        engine = resume_run(role, run_id, ports, take_over=take_over, upgrade=upgrade)
        return cls(engine, owned=take_over, on_error=on_error)

    @classmethod
    def retry(
        cls,
        role: Role,
        earlier_run_id: str,
        *,
        on_error: OnError = "fail",
        **options: Unpack[StartOptions],
    ) -> Run:
        """Start a new attempt with a blocked or failed run's brief, saved work and handoff.

        What the earlier attempt committed is judged again, whoever has committed since. An edit
        made meanwhile to one of its files counts as part of its work, is listed, and is never
        reverted. Extensions of the scope and changes to tests must be declared anew.

        Args:
            role: The role of the new run, which has the earlier one's name.
            earlier_run_id: The run to start again from.
            on_error: As for `start`.
            **options: As for `start`. The handoff folder, the budget and `observe_only` are the
                earlier run's unless they are given.

        Raises:
            RunError: That run is live or complete, or its work would overwrite newer changes.
        """
        _check(role, options, StartOptions, on_error)
        return cls(retry_run(role, earlier_run_id, options), owned=True, on_error=on_error)

    # The worker's side

    def briefing(self) -> str:
        """Text for the model: the assignment, the rules, and where the run stands."""
        view = self._current()
        if not view.taken(Briefed) and (view.state, name_of(Briefed)) in view.role.machine.table:
            self._engine.send("library", Briefed())
        left = "Its work is in place, and it" if view.role.workspace else "It"
        earlier = [
            f"An earlier attempt did not finish. {left} left this:\n\n{text}"
            for text in (note.handoff for note in view.notes(EarlierAttempt))
        ]
        notices = [notice.text for notice in view.notes(Notice)]
        how = _HOW_IT_IS_JUDGED if view.role.workspace else "A refusal says what is missing."
        return briefing(view, how, *notices, *earlier)

    def tools(self) -> tuple[Tool, ...]:
        """All the worker's tools. Decisions are never among them."""
        return self.role.tools()

    def call(
        self, action: str | Action, arguments: Arguments = None, *, cancel: Flag | None = None
    ) -> Reply:
        """Take one of the worker's actions.

        Args:
            action: The tool's name, or an instance of its `Action` class.
            arguments: A mapping or JSON text, unless an instance was given.
            cancel: Set it from another thread to stop any command that the step is running.

        Returns:
            The reply for the model. It is false if the action was refused.
        """
        return self._engine.send("worker", action, arguments, cancel)

    def judge_tool(
        self, name: str, arguments: Arguments = None, tool: HostTool | None = None
    ) -> Reply:
        """Say whether the worker may make a call to one of the host's own tools.

        This is a courtesy that saves the worker time. The work is judged by its files in the end.
        A tool that the role's moves or memories name is refused here: use `begin_call`.

        These names are known to read: `read_file`, `ls`, `list_directory`, `list_files`, `glob`,
        `grep`, `glob_search`, `grep_search` and `write_todos`. These are known to write:
        `write_file`, `edit_file`, `create_file` and `delete_file`.

        Args:
            name: The tool's name.
            arguments: The call's arguments, as a mapping or JSON text.
            tool: What the tool does, from `reads`, `writes` or `executes`. Without it, common file
                tools are known by name, and any other is taken to run commands.

        Returns:
            A true reply, or a refusal to give the model in place of the tool's result.
        """
        with self._engine.during(activity := Activity("call", name, arguments)):
            activity.reply = tool_access.judge_tool(self._engine, name, arguments, tool)
        return activity.reply

    def begin_call(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        id: str = "",
        wait: float = 30,
        tool: HostTool | None = None,
        validate: Validate | None = None,
        detached: bool = False,
        key: str = "",
    ) -> Permit:
        """Judge a call of one of the host's own tools, and if it may run, journal it as begun.

        Run the tool only if the permit is true, and then always call `end_call`.

        Args:
            name: The tool's name.
            arguments: The call's arguments, as a mapping or JSON text.
            id: The host's id for the call.
            wait: How many seconds to wait for calls that this one may not overlap. After that it
                is refused as `busy`.
            tool: As for `judge_tool`.
            validate: Gives the arguments that will really run, with their defaults and coercions.
                If it raises `ValueError` or `TypeError`, the call is refused.
            detached: Whether another process may report the result, so that the end of this one
                says nothing of the call.
            key: What tells this call from every other, and is the same if you make it again after
                a crash. A guarded call that has given its result is then refused as `already_made`.

        Returns:
            The permit. If it is false, give its `text` to the model in place of a result, unless
            it has a `request` and you can pause for a person's approval.
        """
        asked = tool_calls.Asked(name, arguments, id, tool, validate, detached, key)
        return tool_calls.begin_in_turn(self._engine, asked, wait)

    def end_call(self, ticket: str, result: object = None, outcome: Outcome = "returned") -> None:
        """Say what came of a call that `begin_call` allowed. Saying it again changes nothing.

        Args:
            ticket: The permit's, or else the host's id for the call.
            result: Text, JSON data, content blocks or a Pydantic model; or the exception.
            outcome: "returned"; "error" if the host marks the result as one; "raised"; "not_run"
                if the tool certainly never started; or "paused" if the same call will be made
                again, to go on.

        Raises:
            RunError: The outcome is none of those.
        """
        if outcome not in _OUTCOMES:
            raise RunError(f"{outcome!r} is no outcome. Use one of: {', '.join(_OUTCOMES)}.")
        host_news.end(self._engine, ticket, outcome, result)

    def hear(self, message: object, *, id: str = "") -> None:
        """Tell the run what the user has said.

        Args:
            message: Text, or content blocks.
            id: The host's id for the message. One that was heard already is passed over.
        """
        host_news.hear(self._engine, message, id)

    def offers(self, name: str) -> bool:
        """Whether a tool, the role's or the host's, is open in this state. Its guards may refuse.

        Args:
            name: The tool's name.
        """
        return tool_access.is_open(self._current(), name)

    def may_stop(self) -> Reply:
        """Whether the agent may stop now. Asking changes nothing."""
        return stopping.may_stop(self._engine)

    def try_stop(self, *, cancel: Flag | None = None) -> Reply:
        """Say that the agent has stopped. It is vetoed within the budget; then the run fails.

        Where the role has a move on `Stopped`, that move is tried first.

        Args:
            cancel: Set it from another thread to stop any command that the move is running.
        """
        with self._engine.during(activity := Activity("step", "stop")):
            activity.reply = stopping.try_stop(self._engine, cancel)
        return activity.reply

    # The coordinator's side

    def decide(
        self, decision: str | Decision, arguments: Arguments = None, *, cancel: Flag | None = None
    ) -> Reply:
        """Take one of the coordinator's decisions, which names who decided in `by`.

        Args:
            decision: Its name, or an instance of its `Decision` class.
            arguments: A mapping or JSON text, unless an instance was given.
            cancel: Set it from another thread to stop any command that the step is running.

        Returns:
            The reply. It is false if the decision was refused.
        """
        return self._engine.send("coordinator", decision, arguments, cancel)

    def dry_run(
        self,
        action: str | Action | Decision,
        arguments: Arguments = None,
        *,
        slow: bool = True,
        cancel: Flag | None = None,
    ) -> Reply:
        """Say whether a move would be allowed, and what is missing, without making it.

        Args:
            action: An action or a decision, as its name or an instance.
            arguments: A mapping or JSON text, unless an instance was given.
            slow: Whether to run the slow checks. Their results are kept for the real move.
            cancel: Set it from another thread to stop any command that the step is running.

        Returns:
            The reply. It is false if the move would be refused.
        """
        kind = self.role.triggers.get(name_in(action))
        party: Party = "coordinator" if kind and kind.party == "coordinator" else "worker"
        return self._engine.dry_run(party, action, arguments, cancel, slow=slow)

    def abort(self, reason: str, status: Literal["blocked", "failed"] = "failed") -> None:
        """End the run now, with a handoff. One that has ended keeps its status, and is closed.

        Args:
            reason: Why, for the handoff.
            status: "blocked" if others must act first.

        Raises:
            RunError: The status is neither of the two.
        """
        if status not in ("blocked", "failed"):
            raise RunError(f'A run is aborted as "blocked" or "failed", not {status!r}.')
        reason = clip(reason.strip(), 10_000) or "The host aborted the run."
        self._engine.send("library", Halt(status, reason))

    def detach(self) -> None:
        """Give up ownership, so that leaving the `with` block ends nothing."""
        self._let_go()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Be told of each new event, and of `Progress` while a command runs.

        An event's `run_id` and `position` tell it from every other. Another process's events arrive
        when this one next looks at the run, and two handles on one run each report them, so drop
        repeats by position. Events hold arguments and results unredacted.

        Args:
            subscriber: Called on the step's thread. What it raises is logged, and stops nothing.

        Returns:
            A function that ends the subscription.
        """
        observers = self._engine.journal.observers
        return observers.add(Subscription(subscriber, observers))

    # Where the run stands

    @property
    def id(self) -> str:
        """What the run is known by in its store."""
        return self._engine.view.run_id

    @property
    def role(self) -> Role:
        """The role that the run is under."""
        return self._engine.view.role

    @property
    def workspace(self) -> Workspace:
        """Where the worker's files are."""
        return self._engine.ports.workspace

    @property
    def store(self) -> Store:
        """Where the journal is kept."""
        return self._engine.ports.store

    @property
    def state(self) -> str:
        """The name of the state that the run is in."""
        return self._current().state

    @property
    def status(self) -> Status:
        """Whether it is running, waiting, complete, blocked or failed."""
        return self._current().status

    @property
    def requests(self) -> Sequence[Taken[Trigger]]:
        """The open questions and requests, each with its `id` and its `action`."""
        view = self._current()
        return () if view.ended else tuple(view.open.values())

    @property
    def events(self) -> Sequence[Event]:
        """The journal, oldest first. It is read from the store on demand."""
        self._current()
        return Events(self.store, self.id, len(self._engine.journal))

    @property
    def handoff(self) -> Handoff:
        """The final handoff, or until there is one, a provisional one."""
        self._current()
        return self._engine.handoff()

    def diagram(self, format: Literal["mermaid", "dot"] = "mermaid") -> str:
        """Draw the path that the run has taken, and where it was refused.

        Args:
            format: The language of the text that is returned.
        """
        return draw_run(self.role, self.events, format)

    def _repr_markdown_(self) -> str:
        return f"```mermaid\n{self.diagram()}```\n"

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.role.name}, {self._engine.view.state}>"

    def __enter__(self) -> Run:
        self._blocks.append(self._open_block())
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        with self._blocks.pop() if self._blocks else ExitStack():
            self._exit(error)

    def _open_block(self) -> ExitStack:
        """Tell the observers that a `with` block begins. Closing the stack ends it."""
        block = ExitStack()
        block.enter_context(self._engine.during(Activity("run", self.role.name)))
        return block

    def _exit(self, error: BaseException | None) -> None:
        if self._owner is None:
            return
        try:
            self._leave(error)
        except RoleboundError:
            if error is None:
                raise
            self._engine.journal.observers.failed(self._engine.view, "exit_failed")

    def _leave(self, error: BaseException | None) -> None:
        with self._engine.lock:
            view = self._current()
            if view.owner != self._owner:
                return
            if view.status is Status.WAITING or (view.may_reply and error is None):
                self._let_go()
                self._engine.leave_handoff()
            elif view.ended:
                self._engine.leave_handoff()
            elif error is None:
                self.abort("The worker stopped without finishing or giving up.")
            elif self._on_error == "fail":
                self.abort(f"The host failed: {explain(error)}")
            else:
                self._let_go(f"It was suspended when its host failed: {explain(error)}.")
                self._engine.journal.observers.reached(view, "suspended")
                self._engine.leave_handoff()

    def _let_go(self, suspended_by: str = "") -> None:
        view, engine = self._current(), self._engine
        if self._owner and view.owner == self._owner and not view.ended:
            now = engine.ports.clock()
            engine.journal.append(Owned(at=now, owner=None, suspended_by=suspended_by))
        self._owner = None

    def _current(self) -> RunView:
        """The run as it stands, with whatever other processes have added."""
        if self._engine.view.handoff is None:
            self._engine.journal.catch_up()
        return self._engine.view


def _check(role: object, options: Mapping[str, object], known: Any, on_error: str) -> None:
    if not isinstance(role, Role):
        raise RoleError(f"{role!r} is no role. Pass one such as rolebound.roles.mission_worker.")
    if unknown := sorted(set(options) - known.__optional_keys__):
        raise TypeError(f"Unknown option {unknown[0]!r}. Use: {sorted(known.__optional_keys__)}.")
    if on_error not in ("fail", "suspend"):
        raise RunError(f'on_error must be "fail" or "suspend", not {on_error!r}.')
