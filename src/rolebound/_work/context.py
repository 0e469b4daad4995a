"""What facts, effects and handoff writers are given: the run, and the world through its ports."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from threading import Event as Flag
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import evolve, frozen

from rolebound._codec import unstructure
from rolebound._core.events import Event, Noted
from rolebound._core.guards import Fact
from rolebound._core.names import is_built_in, name_of, stored_as
from rolebound._core.observers import Activity, Observer, Progress
from rolebound._secrets import redact
from rolebound._work.view import RunView
from rolebound.errors import ExecutorError, StoreError
from rolebound.ports import Command, Executor, Outcome, Store, Workspace

if TYPE_CHECKING:
    from rolebound._work.background import Background

T = TypeVar("T")


@stored_as("unresolved")
@frozen
class Unresolved:
    """Something that could not be observed. Note one, and every handoff lists it.

    Attributes:
        text: A sentence for the handoff.
    """

    text: str


@frozen
class Ports:
    workspace: Workspace
    executor: Executor
    store: Store
    clock: Callable[[], float]
    deps: Any = None
    observers: Sequence[Observer | Callable[[Event | Progress], None]] = ()
    background: Callable[[str], Background | None] = lambda run_id: None
    """A run's job in the background, if these ports allow one."""


class Context:
    """What facts, effects and reports are given: one look at the run and the world.

    Attributes:
        run: The run as it stands.
        action: What the step is about, if there is a step.
        workspace: The worker's files.
        executor: What runs commands. Prefer `execute`, which redacts and reports progress.
        store: Where the journal is kept. Prefer `note`, `keep` and `fetch`.
        now: The run's clock.
        deps: Whatever the host gave the run as `deps`, such as its database.
    """

    def __init__(
        self,
        run: RunView,
        ports: Ports,
        record: Callable[[Event], None],
        observer: Observer,
        action: Any = None,
        cancel: Flag | None = None,
    ) -> None:
        self.run = run
        self.action = action
        self.workspace, self.executor, self.store = ports.workspace, ports.executor, ports.store
        self.now, self.deps = ports.clock, ports.deps
        self._ports, self._record, self._observer, self._cancel = ports, record, observer, cancel
        self._gathered: dict[Fact[Any], Any] = {}
        self._failed: dict[Fact[Any], Exception] = {}

    def get(self, fact: Fact[T]) -> T:
        """Gather a fact, at most once for this context even if that fails.

        Args:
            fact: The fact. The role may have another gathered in its place.
        """
        if fact in self._failed:
            raise self._failed[fact]
        if fact not in self._gathered:
            try:
                self._gathered[fact] = self.run.role.facts.get(fact, fact).gather(self)
            except Exception as error:
                self._failed[fact] = error
                raise
        return self._gathered[fact]  # type: ignore[no-any-return]

    def has(self, fact: Fact[Any]) -> bool:
        """Whether the fact has been gathered already."""
        return fact in self._gathered

    def changed_paths(self, before: str, after: str) -> set[str]:
        """The paths at which two trees differ.

        Args:
            before: A tree's id, such as a snapshot's `tree` or `head_tree`.
            after: Another.
        """
        return {change.path for change in self.workspace.diff(before, after)}

    def afresh(self) -> Context:
        """A context that has gathered nothing, for looking again after a change."""
        return Context(
            self.run, self._ports, self._record, self._observer, self.action, self._cancel
        )

    def _failed_at(self, what: str, **details: str) -> None:
        """Tell the run's observers of the exception that is being handled."""
        self._observer.failed(self.run, what, **details)

    def _knowing(self, fact: Fact[T], value: T) -> Context:
        """A fresh context in which this fact is as it was seen earlier."""
        context = self.afresh()
        context._gathered[fact] = value
        return context

    def _with_workspace(self, workspace: Workspace) -> Context:
        ports = evolve(self._ports, workspace=workspace)
        return Context(self.run, ports, self._record, self._observer, self.action, self._cancel)

    @property
    def _background(self) -> Background | None:
        return self._ports.background(self.run.run_id)

    def _for_a_job(self, workspace: Workspace, cancel: Flag) -> Context:
        """A context for another thread. It journals nothing, and nobody observes it."""
        workspace.attach(self.run.run_id, self.run.origin)
        ports = evolve(self._ports, workspace=workspace)
        return Context(self.run, ports, lambda event: None, Observer(), None, cancel)

    def _after(self, event: Event) -> Context:
        """A fresh context on the run as it will be once this event is journalled."""
        run = self.run._after(event)

        def record(note: Event) -> None:
            self._record(note)
            run.apply(note)

        return Context(run, self._ports, record, self._observer)

    def note(self, record: object) -> None:
        """Journal a record, which `run.notes` gives back from now on.

        Args:
            record: A small frozen attrs value.
        """
        kind, data = type(record), unstructure(record)
        self._record(
            Noted(at=self.now(), subject=name_of(kind), data=data, built_in=is_built_in(kind))
        )

    def keep(self, data: bytes) -> str:
        """Store something large beside the journal.

        Args:
            data: What to keep. Equal data is kept once.

        Returns:
            The digest to `fetch` it by.
        """
        digest = hashlib.sha256(data).hexdigest()
        self.store.put(self.run.run_id, digest, data)
        return digest

    def fetch(self, digest: str) -> bytes:
        """Read what was kept.

        Args:
            digest: What `keep` returned.

        Raises:
            StoreError: It is lost or damaged.
        """
        data = self.store.get(self.run.run_id, digest)
        if data is None or hashlib.sha256(data).hexdigest() != digest:
            raise StoreError(f"Run {self.run.run_id} has lost or damaged the value {digest}.")
        return data

    def progress(self, text: str, seconds: float = 0.0) -> None:
        """Tell the run's subscribers what a long step is doing.

        Args:
            text: What it is doing.
            seconds: How long it has taken so far.
        """
        self._observer.progressed(self.run, Progress(text, seconds, run_id=self.run.run_id))

    def execute(self, command: Command, label: str) -> Outcome:
        """Run a command with the run's executor.

        Args:
            command: What to run.
            label: What subscribers are told while it runs.

        Returns:
            How it ended, with secrets redacted from its output.

        Raises:
            ExecutorError: It could not be run, or the host cancelled it.
        """
        self.progress(label)
        with self._observer.during(self.run, check := Activity("check", label)):
            outcome = self.executor.run(
                command,
                cancel=self._cancel,
                heartbeat=lambda seconds: self.progress(label, seconds),
            )
            check.exit_code = outcome.exit_code
        if outcome.ended_by == "cancel":
            raise ExecutorError(f"The host cancelled this: {label}")
        return evolve(outcome, stdout=_redacted(outcome.stdout), stderr=_redacted(outcome.stderr))


def _redacted(output: bytes) -> bytes:
    return redact(output.decode(errors="surrogateescape")).encode(errors="surrogateescape")
