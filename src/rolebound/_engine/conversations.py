"""Many conversations under one role, each found by the host's own id for it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from rolebound._core.budget import Budget
from rolebound._core.observers import Observer
from rolebound._engine.async_run import AsyncRun, off_loop
from rolebound._engine.connect import StartOptions, connect
from rolebound._engine.observers import Subscriber, checked_observers
from rolebound._engine.resume import resume_run, upgrade_run
from rolebound._engine.run import Run
from rolebound._engine.start import id_stem, start_run
from rolebound._hashing import short_sha256
from rolebound._work.role import Role
from rolebound.errors import ConflictError, RoleError, RunError
from rolebound.ports import Store


class Conversations:
    """The runs of a role with no workspace, one for each thread. Threads and processes share it.

    A thread's run begins when it is first asked for. No process owns it, so it goes on until a
    move, a budget or `abort` ends it.

    Rewinding a thread in the host never rewinds its journal, and a thread that has ended stays
    ended. When the role changes, older conversations are refused as `role_changed` unless you
    `upgrade`. A new memory finds no results that were not stored, so its guards refuse until those
    look-ups have been repeated.

    Facts and effects that are `async` run on an async host's event loop. Under a sync host, calls
    made one after another share a loop, so a client in `deps` can be reused. Calls from threads
    that overlap each get their own.

    Args:
        role: A role whose `workspace` is None.
        store: Where the journals are, or its URL.
        brief: Gives a new conversation's brief from its thread id, if the role needs one.
        deps: What facts and effects find as `context.deps`.
        budget: Limits, in place of the role's.
        observe_only: In new conversations, record refusals and enforce none.
        upgrade: Let conversations that began under another definition of the role go on under this.
        cached: How many runs to keep in memory. Any other is read from the store again.
        clock: Gives the time, in seconds since the epoch.
        observers: What watches every conversation, as in `Run.start`.

    Attributes:
        role: The role.
        store: The store.

    Raises:
        RoleError: The role has a workspace.
    """

    def __init__(
        self,
        role: Role,
        store: Store | str,
        *,
        brief: Callable[[str], Mapping[str, Any]] | None = None,
        deps: Any = None,
        budget: Budget | None = None,
        observe_only: bool = False,
        upgrade: bool = False,
        cached: int = 1000,
        clock: Callable[[], float] = time.time,
        observers: Iterable[Subscriber | Observer] = (),
    ) -> None:
        if not isinstance(role, Role) or role.workspace is not None:
            raise RoleError(
                f"{role!r} cannot serve conversations. Define it with workspace=None, or start a "
                "Run for each assignment."
            )
        if store is None:
            raise RunError('Name a store for the conversations, such as "sqlite:///runs.db".')
        self._options: StartOptions = {"store": store, "deps": deps, "clock": clock}
        self._options |= {"budget": budget, "observe_only": observe_only}
        self._options["observers"] = checked_observers(observers)
        self._ports = connect(role, self._options)
        self.role, self.store = role, self._ports.store
        self._brief, self._upgrade = brief, upgrade
        self._get = lru_cache(cached)(self._open)

    def get(self, thread_id: object) -> Run:
        """The run of a thread, which begins now if it has none.

        Args:
            thread_id: The host's id for the conversation. It is taken as text.

        Raises:
            RunError: There is no id.
        """
        if thread_id is None or not str(thread_id).strip():
            raise RunError("A conversation needs a thread id, by which its run is found again.")
        run = self._get(str(thread_id))
        if self._upgrade:  # At every request, since an older process may have had it meanwhile.
            run._engine.journal.catch_up()
            with suppress(RoleError):  # Its calls are then refused, with the reason.
                upgrade_run(run._engine)
        return run

    async def aget(self, thread_id: object) -> AsyncRun:
        """As `get`, without blocking the event loop."""
        return AsyncRun(await off_loop(partial(self.get, thread_id)))

    def _open(self, thread_id: str) -> Run:
        run_id = run_id_of(self.role, thread_id)
        if not self._has_begun(run_id):
            brief = {"id": thread_id, **(self._brief(thread_id) if self._brief else {})}
            options = self._options | {"store": self.store, "run_id": run_id}
            try:
                return Run(start_run(self.role, brief, options), owned=False)
            except (ConflictError, RunError):
                if not self._has_begun(run_id):  # Or else another request began it first.
                    raise
        return Run(resume_run(self.role, run_id, self._ports), owned=False)

    def _has_begun(self, run_id: str) -> bool:
        return bool(self.store.read(run_id, 0, 1))


def run_id_of(role: Role, thread_id: str) -> str:
    whole = f"{role.name}\0{thread_id}".encode(errors="surrogatepass")
    return f"{id_stem(thread_id) or 'thread'}-{short_sha256(whole)}"
