"""The executor: how commands run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from threading import Event
from typing import Literal, Protocol

from attrs import field, frozen


@frozen(kw_only=True)
class Command:
    """A program to run, with its surroundings and its limits.

    Attributes:
        argv: The program and its arguments. No shell reads them.
        cwd: The folder to run it in.
        env: Environment variables.
        inherit_env: Whether `env` is laid over the executor's own environment, or is all there is.
        stdin: Its standard input.
        timeout: The seconds after which it is ended, or None for no limit.
        max_output: Bytes kept of each stream. Past it, the start and the end are kept.
        readable: Paths that it needs to read. A sandbox shows it these, the writable ones and its
            `cwd`, and no others.
        writable: Paths that it needs to write.
    """

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str] = field(factory=dict)
    inherit_env: bool = True
    stdin: bytes = b""
    timeout: float | None = None
    max_output: int = 1 << 20
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()


@frozen(kw_only=True)
class Outcome:
    """How a command ended.

    Attributes:
        exit_code: None when the command was ended by a signal, a timeout or cancellation.
        ended_by: What ended it.
        stdout: Its standard output.
        stderr: Its standard error.
        truncated: Whether the middle of either stream was dropped.
        seconds: How long it took.
    """

    exit_code: int | None
    ended_by: Literal["exit", "signal", "timeout", "cancel"] = "exit"
    stdout: bytes = b""
    stderr: bytes = b""
    truncated: bool = False
    seconds: float = 0.0


class Executor(Protocol):
    """Runs commands."""

    def environment(self) -> Mapping[str, str]:
        """The variables that a command inherits."""

    def run(
        self,
        command: Command,
        *,
        cancel: Event | None = None,
        heartbeat: Callable[[float], None] | None = None,
    ) -> Outcome:
        """Run a command to its end, leaving no process behind.

        Args:
            command: What to run.
            cancel: Setting this ends the command.
            heartbeat: Called with the seconds so far, about once a second.

        Returns:
            How it ended. A command that fails or times out is no error.

        Raises:
            ExecutorError: The command could not be started.
        """
