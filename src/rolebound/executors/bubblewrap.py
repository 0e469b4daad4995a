"""Commands in a Linux sandbox."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from threading import Event

from attrs import evolve

from rolebound.errors import ExecutorError
from rolebound.ports import Command, Outcome

from ._mounts import mounts
from ._process import check, run_process
from .local import allowed_variables

_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")

_Paths = Iterable[str | os.PathLike[str]]


class BubblewrapExecutor:
    """Runs each command under bubblewrap: no network, no capabilities, a clean environment.

    A command sees the system's programs, this Python, its own `cwd`, `readable` and `writable`
    paths, and the `readable` ones given here. It never sees the `hidden` ones, or rolebound's own
    state. It writes only to its `writable` paths and to a private `/tmp`.
    Where no sandbox can be made, `run` raises `ExecutorError`.

    It needs Linux, `bwrap`, `prlimit` and the right to make namespaces. A command gets a loopback
    of its own, a few files of `/etc` (not Maven's `settings.xml`), and the variables `PATH`, `HOME`
    and `LANG`. A run's checks may write to their checkout, but not to what is linked into it. A
    command that a signal ends has the exit code 128 plus its number.

    Add to `hidden` any store or other workspace that lies under a visible folder. A Unix socket in
    a visible folder can be connected to. The number of processes, their total memory, shared
    mappings and what is written to `writable` paths are not bounded: use a control group and a disk
    quota for those. With a `bwrap` that is setuid or older than 0.7, a private folder may grow to
    half of the machine's memory.

    Args:
        readable: More paths that every command may read.
        hidden: Paths that no command sees.
        allow_env: The host's variables that commands inherit.
        memory: The limit, in bytes, on each process's data and, from bubblewrap 0.7, on the
            private `/tmp`.
        timeout: The limit, in seconds, on a command whose own timeout is longer or absent.
    """

    def __init__(
        self,
        *,
        readable: _Paths = (),
        hidden: _Paths = (),
        allow_env: Iterable[str] = (),
        memory: int = 4 << 30,
        timeout: float = 3600,
    ) -> None:
        self._readable, self._hidden = _absolute(readable), _absolute(hidden)
        self._allowed = (allow_env,) if isinstance(allow_env, str) else tuple(allow_env)
        self._memory, self._timeout = memory, timeout

    def environment(self) -> Mapping[str, str]:
        path = f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin"
        return {"PATH": path, "HOME": "/tmp", "LANG": "C.UTF-8", **allowed_variables(self._allowed)}

    def withheld(self) -> Collection[str]:
        return os.environ.keys() - self.environment().keys()

    def run(
        self,
        command: Command,
        *,
        cancel: Event | None = None,
        heartbeat: Callable[[float], None] | None = None,
    ) -> Outcome:
        check(command)
        limited = (_tool("prlimit", "util-linux"), f"--data={self._memory}")
        bwrap = _tool("bwrap", "bubblewrap")
        timeout = self._timeout if command.timeout is None else min(command.timeout, self._timeout)
        try:
            # Options go through a file, where the list of processes does not show their values.
            with tempfile.TemporaryFile() as options, tempfile.TemporaryFile() as status:
                words = [*self._options(bwrap, command), "--json-status-fd", str(status.fileno())]
                options.writelines(os.fsencode(word) + b"\0" for word in words)
                options.seek(0)
                argv = (*limited, bwrap, "--args", str(options.fileno()), "--", *command.argv)
                sandboxed = evolve(command, argv=argv, timeout=timeout)
                files = (options.fileno(), status.fileno())
                outcome = run_process(sandboxed, {}, cancel, heartbeat, files)
                status.seek(0)
                started = b'"exit-code"' in status.read()
        except (OSError, ValueError) as error:
            raise ExecutorError(f"Cannot run {command.argv[0]!r} in a sandbox: {error}") from error
        if outcome.ended_by == "exit" and not started:
            reason = outcome.stderr.decode(errors="replace").strip()
            raise ExecutorError(f"Cannot run {command.argv[0]!r} in a sandbox: {reason}")
        return outcome

    def _options(self, bwrap: str, command: Command) -> list[str]:
        options = [*_ISOLATION, "--proc", "/proc", "--dev", "/dev"]
        size = ["--size", str(self._memory)] if _can_limit_folders(bwrap) else []
        for private in ("/tmp", "/dev/shm"):
            options += [*size, "--tmpfs", private]
        options += mounts(command, self._readable, self._hidden)
        options += ["--remount-ro", "/dev", "--remount-ro", "/"]
        inherited = self.environment() if command.inherit_env else {}
        for name, value in {**inherited, **command.env}.items():
            options += ["--setenv", name, value]
        return options


@cache
def _can_limit_folders(bwrap: str) -> bool:
    """`--size` came with version 0.7, and is refused where bubblewrap is setuid."""
    if os.stat(bwrap).st_mode & stat.S_ISUID:
        return False
    return b"--size" in subprocess.run([bwrap, "--help"], capture_output=True).stdout


def _absolute(paths: _Paths) -> tuple[str, ...]:
    return tuple(map(os.path.abspath, [paths] if isinstance(paths, str | os.PathLike) else paths))


def _tool(name: str, package: str) -> str:
    if not (found := shutil.which(name)):
        raise ExecutorError(f"Cannot make a sandbox without {name}. On Linux, install {package}.")
    return os.path.abspath(found)
