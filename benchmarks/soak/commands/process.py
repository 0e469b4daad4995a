"""One command in a process of its own, which can be killed at its nth subprocess or write."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.soak.audit import require
from rolebound import cli, stores

FILE_EVENTS = {
    f"os.{name}"
    for name in ("chmod", "link", "mkdir", "remove", "rename", "rmdir", "symlink", "truncate")
}
STORE_WRITES = ("append", "put", "delete")
SECONDS_TO_HANG = 120


class Kill(NamedTuple):
    point: int
    signal: int = signal.SIGKILL
    with_children: bool = False
    delay: float = 0.001
    """How long a subprocess may run first, if the point is one."""
    kind: str | None = None
    """If given, the kill waits from `point` for the next point of this kind."""


class Result(NamedTuple):
    code: int
    out: str
    error: str
    points: list[str]
    """The kind of each point that the command reached."""
    killed: bool


def run(story, words, *, kill=None, stdin=""):
    """Run `rolebound WORDS` in a fork of this process, and wait for all that it started."""
    with tempfile.TemporaryDirectory(dir=story.folder.parent) as name:
        folder = Path(name)
        (folder / "in").write_text(stdin)
        if not (child := os.fork()):
            code = 3
            try:
                _enter(story, folder)
                Killer(kill, folder / "trace").install()
                code = cli.main(words)
            except KeyboardInterrupt:
                code = 130
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(code)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out, error, trace = ((folder / name).read_text() for name in ("out", "error", "trace"))
    notes = [json.loads(line) for line in trace.splitlines()]
    killed = any("killed" in note for note in notes)
    if killed:
        _wait_for([note["child"] for note in notes if "child" in note])
    require(code != -signal.SIGVTALRM, f"a command hangs: {words[0]}")
    return Result(code, out, error, [note["point"] for note in notes if "point" in note], killed)


def _enter(story, folder):
    """Give the fork the surroundings of a new process, with all its files in the story's folder."""
    sys.stdin = open(folder / "in")  # noqa: SIM115
    sys.stdout = open(folder / "out", "w", buffering=1)  # noqa: SIM115
    sys.stderr = open(folder / "error", "w", buffering=1)  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)
    watchdog = threading.Timer(SECONDS_TO_HANG, os.kill, [os.getpid(), signal.SIGVTALRM])
    watchdog.start()
    home = story.folder / "home"
    home.mkdir(exist_ok=True)
    os.environ.update(dict.fromkeys(["TMPDIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"], str(home)))
    os.environ.pop("CLAUDE_PROJECT_DIR", None)
    tempfile.tempdir = str(home)
    os.chdir(story.root)


def _wait_for(orphans):
    """A person comes later than the git commands that outlive a kill."""
    deadline = time.monotonic() + SECONDS_TO_HANG
    for pid in orphans:
        with suppress(FileNotFoundError, ProcessLookupError):
            while Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z":
                require(time.monotonic() < deadline, "a subprocess outlives its command")
                time.sleep(0.002)


class Killer:
    """Counts this process's points, and signals it at one. It cannot be uninstalled."""

    def __init__(self, kill, trace):
        self._kill, self._reached, self._children = kill, 0, []
        self._trace = os.open(trace, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._lock = threading.RLock()

    def install(self):
        signal.signal(signal.SIGALRM, lambda *_: self._strike())
        subprocess.Popen.__init__ = self._after_spawning(subprocess.Popen.__init__)
        for name in STORE_WRITES:
            setattr(stores.SQLiteStore, name, self._around(getattr(stores.SQLiteStore, name)))
        sys.addaudithook(self._before_file_write)

    def _before_file_write(self, event, arguments):
        is_path = event == "open" and not isinstance(arguments[0], int)
        if event in FILE_EVENTS or (is_path and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            self._reach("a file write")

    def _around(self, write):
        def watched(*arguments):
            self._reach("a store write")
            write(*arguments)
            self._reach("a store write")

        return watched

    def _after_spawning(self, spawn):
        def watched(child, *arguments, **options):
            spawn(child, *arguments, **options)
            self._children.append(child)
            self._note(child=child.pid)
            self._reach("a subprocess")

        return watched

    def _reach(self, kind):
        with self._lock:
            self._note(point=kind)
            point, self._reached = self._reached, self._reached + 1
            if not self._kill or point < self._kill.point:
                return
            if self._kill.kind:
                if kind != self._kill.kind:
                    return
                self._kill = self._kill._replace(point=point, kind=None)
            if point == self._kill.point and kind == "a subprocess":
                signal.setitimer(signal.ITIMER_REAL, self._kill.delay)
            else:  # The next point is the latest that a delayed kill can land.
                self._strike()

    def _strike(self):
        kill, self._kill = self._kill, None
        if not kill:
            return
        self._note(killed=True)
        for child in self._children if kill.with_children else ():
            if child.returncode is None:  # Unreaped, its id cannot have been reused.
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
        signal.pthread_kill(threading.main_thread().ident, kill.signal)

    def _note(self, **note):
        os.write(self._trace, f"{json.dumps(note)}\n".encode())
