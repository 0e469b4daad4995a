"""Commands answered by a function, for tests that start no process."""

from collections.abc import Callable, Mapping
from threading import Event

from attrs import evolve

from rolebound.ports import Command, Outcome

from ._output import Capture


class ScriptedExecutor:
    """Gives each command to `handler`, and keeps them all in `commands`.

    The command's limits hold as they would for a process: output is capped, and an outcome whose
    `seconds` pass the timeout becomes a timeout.

    Args:
        handler: Gives the outcome of a command.

    Attributes:
        commands: Every command that was run, in order.
    """

    def __init__(self, handler: Callable[[Command], Outcome]) -> None:
        self._handler = handler
        self.commands: list[Command] = []

    def environment(self) -> Mapping[str, str]:
        return {}

    def run(
        self,
        command: Command,
        *,
        cancel: Event | None = None,
        heartbeat: Callable[[float], None] | None = None,
    ) -> Outcome:
        if cancel and cancel.is_set():
            return Outcome(exit_code=None, ended_by="cancel")
        self.commands.append(command)
        outcome = self._handler(command)
        if cancel and cancel.is_set():
            outcome = evolve(outcome, exit_code=None, ended_by="cancel")
        elif command.timeout is not None and outcome.seconds > command.timeout:
            outcome = evolve(outcome, exit_code=None, ended_by="timeout", seconds=command.timeout)
        if heartbeat and outcome.seconds >= 1:
            heartbeat(outcome.seconds)
        if max(len(outcome.stdout), len(outcome.stderr)) > command.max_output:
            stdout, stderr = Capture(command.max_output), Capture(command.max_output)
            stdout.add(outcome.stdout)
            stderr.add(outcome.stderr)
            outcome = evolve(outcome, stdout=stdout.value(), stderr=stderr.value(), truncated=True)
        return outcome
