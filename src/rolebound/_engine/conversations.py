"""Many conversations under one role, each found by the host's own id for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import sha256
from typing import Any

from rolebound._core.budget import Budget
from rolebound._engine.async_run import AsyncRun, off_loop
from rolebound._engine.resume import PortOptions, connect, resume_run
from rolebound._engine.run import Run
from rolebound._engine.start import start_run
from rolebound._work.role import Role
from rolebound.errors import ConflictError, RoleError, RunError
from rolebound.ports import Store


class Conversations:
    """The runs of a role with no workspace, one for each thread. Threads and processes share it.

    A thread's run begins when it is first asked for. No process owns it, so it goes on until a
    move, a budget or `abort` ends it.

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
        clock: Callable[[], float] | None = None,
    ) -> None:
        if not isinstance(role, Role) or role.workspace is not None:
            raise RoleError(
                f"{role!r} cannot serve conversations. Define it with workspace=None, or start a "
                "Run for each assignment."
            )
        if store is None:
            raise RunError('Name a store for the conversations, such as "sqlite:///runs.db".')
        options: PortOptions = {"store": store, "deps": deps}
        self._ports = connect(role, options | {"clock": clock} if clock else options)
        self.role, self.store = role, self._ports.store
        self._brief, self._upgrade = brief, upgrade
        self._budget, self._observe_only = budget, observe_only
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
        return self._get(str(thread_id))

    async def aget(self, thread_id: object) -> AsyncRun:
        """As `get`, without blocking the event loop."""
        return AsyncRun(await off_loop(partial(self.get, thread_id)))

    def _open(self, thread_id: str) -> Run:
        run_id = self._run_id(thread_id)
        if not self.store.read(run_id, 0, 1):
            brief = {"id": thread_id, **(self._brief(thread_id) if self._brief else {})}
            with suppress(ConflictError):  # Another request began it first.
                return Run(self._start(run_id, brief), owned=False)
        return Run(resume_run(self.role, run_id, self._ports, upgrade=self._upgrade), owned=False)

    def _start(self, run_id: str, brief: Mapping[str, Any]) -> Any:
        ports = self._ports
        options: Any = {"store": ports.store, "clock": ports.clock, "deps": ports.deps}
        options |= {"run_id": run_id, "budget": self._budget, "observe_only": self._observe_only}
        try:
            return start_run(self.role, brief, options)
        except RunError as error:
            if self.store.read(run_id, 0, 1):
                raise ConflictError(str(error)) from error
            raise

    def _run_id(self, thread_id: str) -> str:
        """It starts with what is plain in the thread's id, for a person to know it by."""
        stem = re.sub(r"[^A-Za-z0-9]+", "-", thread_id)[:40].strip("-") or "thread"
        whole = f"{self.role.name}\0{thread_id}".encode(errors="surrogatepass")
        return f"{stem}-{sha256(whole).hexdigest()[:32]}"
