"""A machine for a client: one project, a fresh home, our tools, and no network but its loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import needs

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
TOOLS = (ROOT / ".tools").resolve()
HOME = "/home/person"
PORT = 8123
URL = f"http://127.0.0.1:{PORT}"

CAPTURED = {
    "stdin": subprocess.DEVNULL,
    "stdout": subprocess.PIPE,
    "stderr": subprocess.STDOUT,
    "start_new_session": True,
}

needs_clients = needs("bwrap", str(TOOLS / "agents.installed"))

_RUSTUP = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
_CARGO = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo") / "bin"
_SYSTEM = ["/usr", "/bin", "/lib", "/lib64"] + [
    f"/etc/{name}" for name in ("alternatives", "hosts", "passwd", "ssl/certs")
]
_SHOWN = [*_SYSTEM, sys.base_prefix, sys.prefix, ROOT / "src", HERE, TOOLS, _RUSTUP, _CARGO]
_PATH = [
    Path(sys.executable).parent,
    *(TOOLS / name for name in ("nodejs/bin", "agents/node_modules/.bin", "bin")),
    *(_CARGO, "/usr/bin", "/bin"),
]
_ENV = {
    "PATH": os.pathsep.join(map(str, _PATH)),
    "HOME": HOME,
    "LANG": "C.UTF-8",
    "RUSTUP_HOME": _RUSTUP,
    "NODE_COMPILE_CACHE": f"{HOME}/.cache/node",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # Our own environment's many plugins are slow to load.
}

# The port is opened inside, where the client can reach it, and its socket is handed out to us.
_LISTEN_THEN_RUN = f"""
import os, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as way_out:
    listener = socket.create_server(("127.0.0.1", {PORT}))
    socket.send_fds(way_out, [b"."], [listener.fileno()])
os.execvp(sys.argv[2], sys.argv[2:])
"""


class Sandbox:
    def __init__(self, folder, cache=None):
        """`cache` may be shared. Clients unpack themselves into it, and compilers keep theirs."""
        self.folder, self.project, self.home = folder, folder / "project", folder / "home"
        (self.home / ".cache").mkdir(parents=True)
        self._cache = cache or self.home / ".cache"

    def write_home(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    @contextmanager
    def start(self, command, env=(), cwd="", **streams):
        """Yields the process, and the socket that listens at its `URL`."""
        bwrap = [
            *("bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent"),
            *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
            *(word for path in _SHOWN for word in ("--ro-bind-try", path, path)),
            *("--bind", self.folder, self.folder, "--bind", self.home, HOME),
            *("--bind", self._cache, f"{HOME}/.cache", "--chdir", self.project / cwd),
        ]
        env = _ENV | dict(env)
        ours, theirs = socket.socketpair()
        inside = [sys.executable, "-S", "-c", _LISTEN_THEN_RUN, str(theirs.fileno()), *command]
        with ours, theirs:
            process = subprocess.Popen(
                [*bwrap, *inside], env=env, pass_fds=[theirs.fileno()], text=True, **streams
            )
            theirs.close()
            _, sockets, *_ = socket.recv_fds(ours, 1, 1)
        assert sockets, process.communicate()
        with process, socket.socket(fileno=sockets[0]) as listener:
            try:
                yield process, listener
            finally:
                process.kill()

    def run(self, *command):
        """All that the command printed. It must succeed."""
        with self.start(command, **CAPTURED) as (process, _):
            printed, _ = process.communicate(timeout=300)
        assert process.returncode == 0, printed
        return printed

    def status(self):
        """That of the project's latest run."""
        return json.loads(self.run("rolebound", "status", "--json"))["status"]
