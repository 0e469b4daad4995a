"""Commands as processes on this machine, with the host's own rights."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from threading import Event

from rolebound._secrets import looks_secret
from rolebound.ports import Command, Outcome


class SubprocessExecutor:
    """Runs commands here, and leaves no process behind. It is not a sandbox.

    Commands inherit the host's environment, less the variables that look secret.

    A variable looks secret if its name has a word such as KEY, TOKEN, SECRET, PASSWORD or AUTH, or
    its value holds a well-known token or a URL with a password. Before a run stores output, it
    redacts passwords in URLs, private keys, bearer tokens, JSON Web Tokens, the tokens of common
    services and the values of those variables. A value that is under eight characters, a path or a
    short plain word stays, since innocent text has those too.

    A command has no terminal. It is killed, with all that it started, when it times out, is
    cancelled or outlives its host, and any child that it leaves is killed when it ends. A small
    supervisor process does that, at the cost of starting a bare Python. It cannot reach a container
    that a service starts for the command, or another user's process. Outside Linux it reaches only
    the command's process group.

    Args:
        allow_env: The variables that they may have all the same. A name can be a pattern, such as
            `"AWS_*"`.
    """

    def __init__(self, allow_env: Iterable[str] = ()) -> None:
        self._allowed = (allow_env,) if isinstance(allow_env, str) else tuple(allow_env)

    def environment(self) -> Mapping[str, str]:
        harmless = {k: v for k, v in os.environ.copy().items() if not looks_secret(k, v)}
        return harmless | allowed_variables(self._allowed)

    def withheld(self) -> Collection[str]:
        return os.environ.keys() - self.environment().keys()

    def run(
        self,
        command: Command,
        *,
        cancel: Event | None = None,
        heartbeat: Callable[[float], None] | None = None,
    ) -> Outcome:
        from ._process import check, run_process  # A hook makes an executor and runs nothing.

        check(command)
        inherited = self.environment() if command.inherit_env else {}
        return run_process(command, {**inherited, **command.env}, cancel, heartbeat)


def allowed_variables(patterns: Iterable[str]) -> dict[str, str]:
    return {k: v for p in patterns for k, v in os.environ.copy().items() if fnmatchcase(k, p)}
