"""A job that runs commands while the worker works, and gives way to any that a step runs.

The job has a daemon thread and a workspace object of its own, and never touches the journal. So it
ends with its process, as its commands do, and all that is then lost is its result.

Two runs of one suite may fight over a port or a database, and steps can be taken in any process.
So the job and the steps take turns through two lock files:

- `running` is held by the job while it is at work. The job is dropped by deleting this file.
- `wanted` is held by each step that runs commands. The job then stops, and later starts afresh.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event as Flag
from threading import Thread

from attrs import frozen

from rolebound.errors import ExecutorError, RoleboundError
from rolebound.ports import Workspace

DELAY = 2.0
"""Seconds before each try. A process that only takes one step is gone by then."""
_PATIENCE = 10.0
"""Seconds that a job has to give way. Its process may have been suspended."""
_POLL = 0.02

Job = Callable[[Workspace, Flag], None]
"""It is given a workspace that serves no run yet, and what cancels its commands."""


@frozen
class Background:
    """One run's job, as any process sees it.

    Attributes:
        folder: Where the lock files are. It is removed with the run's scratch checkouts.
        open_workspace: Gives another object for the run's workspace. None if this process may
            start no job.
    """

    folder: Path
    open_workspace: Callable[[], Workspace] | None

    def start(self, job: Job) -> None:
        if self.open_workspace is None:
            return
        with suppress(OSError, RuntimeError):  # With no lock or no thread, there is no job.
            self._wanted.touch()
            self._running.touch()
            Thread(target=self._try_until_done, args=[job], name="rolebound", daemon=True).start()

    def wait(self, seconds: float, tick: Callable[[float], None]) -> None:
        """Let a job that is at work finish. `tick` is told the time so far, and may raise."""
        with _locked(self._running, seconds, tick):
            pass

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop a job that is at work, and keep it from starting."""
        with _locked(self._wanted, _PATIENCE), _locked(self._running, _PATIENCE):
            yield

    def drop(self) -> None:
        with self.paused(), suppress(OSError):
            self._running.unlink()

    @property
    def _running(self) -> Path:
        return self.folder / "background.running"

    @property
    def _wanted(self) -> Path:
        return self.folder / "background.wanted"

    def _try_until_done(self, job: Job) -> None:
        # Whatever fails here fails again in the step that needs the result, and is reported there.
        with suppress(RoleboundError, OSError):
            while not self._try(job):
                pass

    def _try(self, job: Job) -> bool:
        """False if it was not the job's turn, or the job had to give way."""
        time.sleep(DELAY)
        cancel = _SetWhenHeld(self._wanted)
        with _holding(self._running, shared=False) as is_ours:
            if not is_ours or cancel.is_set() or not self._running.exists():
                return False
            assert self.open_workspace
            with suppress(ExecutorError):
                job(self.open_workspace(), cancel)
            return not cancel.is_set()


class _SetWhenHeld(Flag):
    """A flag that sets itself when it finds a lock held."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    def is_set(self) -> bool:
        with _holding(self._file, shared=False) as is_free:
            if not is_free:
                self.set()
        return super().is_set()


@contextmanager
def _holding(file: Path, *, shared: bool) -> Iterator[bool]:
    """Take a lock if it is free, and say whether it was."""
    import fcntl  # Only a POSIX system has it, and only there is a job ever started.

    descriptor = os.open(file, os.O_RDWR)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
    finally:
        with suppress(OSError):  # Closing is not enough: a fork of the host may have it open too.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


@contextmanager
def _locked(
    file: Path, seconds: float, tick: Callable[[float], None] = lambda seconds: None
) -> Iterator[None]:
    """Hold a shared lock. Go on without it if there is no such file, or the time is up."""
    began = time.monotonic()
    while True:
        with ExitStack() as held:
            try:
                is_free = held.enter_context(_holding(file, shared=True))
            except OSError:
                is_free = True
            if is_free or time.monotonic() - began > seconds:
                yield
                return
        tick(time.monotonic() - began)
        time.sleep(_POLL)
