"""Running one command under a supervisor, in bounded time and memory."""

from __future__ import annotations

import marshal
import os
import selectors
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from threading import Event
from time import monotonic
from typing import Literal

from rolebound.errors import ExecutorError
from rolebound.ports import Command, Outcome

from ._output import Capture

_SUPERVISOR = os.path.join(os.path.dirname(__file__), "_supervisor.py")
_CHUNK = 1 << 16
_CANCEL_DELAY = 0.05  # An Event cannot be waited on together with pipes.
_GRACE = 5.0  # Seconds that the supervisor has to clear up once it is told to.


def _find_program(name: str, cwd: str, env: Mapping[str, str]) -> str:
    """The program that a shell in this folder and environment would start."""
    if not os.path.isdir(cwd):
        raise ExecutorError(f"Cannot run {name!r}: there is no folder {cwd!r}.")
    folders = [""] if os.sep in name else os.get_exec_path(env)
    for folder in folders:
        if found := shutil.which(os.path.join(os.path.abspath(cwd), folder, name)):
            return found
    where = "there" if os.sep in name else "on the PATH"
    raise ExecutorError(
        f"Cannot run {name!r}: no such program is {where}, or it is not executable."
    )


def check(command: Command) -> None:
    """Refuse what no operating system could start."""
    if not command.argv:
        raise ExecutorError("Cannot run a command with no program.")
    if any("\0" in text for text in (*command.argv, *command.env, *command.env.values())):
        raise ExecutorError(f"Cannot run {command.argv[0]!r}: the command holds a NUL character.")
    for name in command.env:
        if not name or "=" in name:
            raise ExecutorError(f"Cannot run {command.argv[0]!r}: {name!r} is no variable name.")


def run_process(
    command: Command,
    env: Mapping[str, str],
    cancel: Event | None,
    heartbeat: Callable[[float], None] | None,
    files: Sequence[int] = (),
) -> Outcome:
    """Run a checked command with exactly this environment, and these files open."""
    if os.name != "posix":
        raise ExecutorError("Running commands needs a POSIX system. On Windows, use WSL.")
    program = _find_program(command.argv[0], command.cwd, env)
    if cancel and cancel.is_set():
        return Outcome(exit_code=None, ended_by="cancel")
    began = monotonic()
    try:
        process = _Process(program, command, env, files)
    except (OSError, ValueError) as error:
        raise ExecutorError(f"Cannot run {command.argv[0]!r}: {error}") from error
    try:
        stopped = _wait(process, command.timeout, cancel, heartbeat)
    finally:
        process.close()
    return _outcome(command, process, stopped, seconds=monotonic() - began)


def _outcome(
    command: Command,
    process: _Process,
    stopped: Literal["timeout", "cancel"] | None,
    seconds: float,
) -> Outcome:
    """How a closed process ended. Raises `ExecutorError` if it never started."""
    if errno := process.replies.get("error"):
        raise ExecutorError(f"Cannot run {command.argv[0]!r}: {os.strerror(errno)}.")
    if not stopped and "pid" not in process.replies:
        detail = process.stderr.value().decode(errors="replace").strip()
        raise ExecutorError(f"Cannot run {command.argv[0]!r}: its supervisor failed. {detail}")
    code = process.replies.get("status", -1)
    return Outcome(
        exit_code=None if stopped or code < 0 else code,
        ended_by=stopped or ("signal" if code < 0 else "exit"),
        stdout=process.stdout.value(),
        stderr=process.stderr.value(),
        truncated=process.stdout.truncated or process.stderr.truncated,
        seconds=seconds,
    )


def _wait(
    process: _Process,
    timeout: float | None,
    cancel: Event | None,
    heartbeat: Callable[[float], None] | None,
) -> Literal["timeout", "cancel"] | None:
    began, next_beat = monotonic(), 1.0
    limit = float("inf") if timeout is None else timeout
    while not process.over:
        seconds = monotonic() - began
        if cancel and cancel.is_set():
            return "cancel"
        if seconds >= limit:
            return "timeout"
        if seconds >= next_beat:
            next_beat = seconds + 1
            if heartbeat:
                heartbeat(seconds)
        process.pump(min(limit - seconds, _CANCEL_DELAY if cancel else next_beat - seconds))
    return None


class _Process:
    """The host's side of a supervisor: the command's pipes, and the socket that keeps it alive."""

    def __init__(
        self, program: str, command: Command, env: Mapping[str, str], files: Sequence[int]
    ) -> None:
        self.stdout, self.stderr = Capture(command.max_output), Capture(command.max_output)
        self.replies: dict[str, int] = {}
        self.over = False
        request = marshal.dumps(
            (
                os.fsencode(program),
                [os.fsencode(word) for word in command.argv],
                {os.fsencode(name): os.fsencode(value) for name, value in env.items()},
            )
        )
        self._input = memoryview(command.stdin)
        self._heard = bytearray()
        self._selector = selectors.PollSelector()
        self._socket, theirs = socket.socketpair()
        try:
            with theirs:
                theirs.setblocking(True)  # Whatever default timeout the host has set.
                self._supervisor = child = subprocess.Popen(
                    [sys.executable, "-I", "-S", _SUPERVISOR, str(theirs.fileno())],
                    cwd=command.cwd,
                    env={k: v for k, v in os.environ.items() if k == "LD_LIBRARY_PATH"},
                    stdin=subprocess.PIPE if command.stdin else subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[theirs.fileno(), *files],
                    start_new_session=True,
                )
            with suppress(ConnectionError):  # It died, and its stderr will say why.
                self._socket.sendall(request)
        except BaseException:
            self._socket.close()
            raise
        assert child.stdout
        assert child.stderr
        self._selector.register(child.stdout, selectors.EVENT_READ, self.stdout.add)
        self._selector.register(child.stderr, selectors.EVENT_READ, self.stderr.add)
        self._selector.register(self._socket, selectors.EVENT_READ, self._heard.extend)
        if child.stdin:
            os.set_blocking(child.stdin.fileno(), False)
            self._selector.register(child.stdin, selectors.EVENT_WRITE)

    def pump(self, timeout: float) -> bool:
        """Move a chunk through each pipe that is ready; say whether any was."""
        ready = self._selector.select(timeout)
        for key, _ in ready:
            more = False
            with suppress(ConnectionError):
                if key.data is None:
                    self._input = self._input[os.write(key.fd, self._input[:_CHUNK]) :]
                    more = bool(self._input)
                elif chunk := os.read(key.fd, _CHUNK):
                    key.data(chunk)
                    more = True
            if not more:
                self._selector.unregister(key.fileobj)
                self.over |= key.fileobj is self._socket
                if key.data is None and self._supervisor.stdin:
                    self._supervisor.stdin.close()
        return bool(ready)

    def close(self) -> None:
        """End whatever still runs, and collect the rest of the output."""
        with self._socket, self._supervisor:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)
            deadline = monotonic() + _GRACE
            while monotonic() < deadline and (self.pump(0 if self.over else 1) or not self.over):
                pass
            self._supervisor.kill()
        self.replies = {w: int(n) for w, n in map(str.split, self._heard.decode().splitlines())}
        if "pid" in self.replies and "status" not in self.replies:  # The supervisor was killed.
            with suppress(OSError):
                os.killpg(self.replies["pid"], signal.SIGKILL)
