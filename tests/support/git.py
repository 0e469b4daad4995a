"""Real repositories, and a container to keep one in."""

import os
import subprocess
from pathlib import Path

from attrs import evolve

from rolebound.executors import SubprocessExecutor
from rolebound.ports import Command, Outcome
from rolebound.workspaces import GitWorkspace

FILES = {"a.txt": "one\n", "src/b.txt": "two\n"}


class Repo:
    """A real repository, handled as a person would."""

    def __init__(self, path, files=FILES, *init):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", "main", *init)
        if files:
            self.commit(files)

    def __truediv__(self, name):
        return self.path / name

    def git(self, *args, check=True):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        argv = ["git", *identity, "-c", "protocol.file.allow=always", *map(str, args)]
        done = subprocess.run(argv, cwd=self.path, check=check, capture_output=True)
        return os.fsdecode(done.stdout).rstrip("\n")

    def write(self, files):
        for name, data in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(data.encode() if isinstance(data, str) else data)
            if data[:2] == "#!":
                (self / name).chmod(0o755)

    def commit(self, files, message="Work"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def begin(self, folder=".", exclude=()):
        self.workspace = GitWorkspace(self / folder)
        self.workspace.claim("run")
        self.origin = self.workspace.begin("run", exclude)
        self.start = self.origin.snapshot.tree
        return self.workspace

    def changes(self):
        now = self.workspace.snapshot().tree
        return {change.path: change.kind for change in self.workspace.diff(self.start, now)}


class Container:
    """An executor whose /tmp is a folder of ours, so its paths mean nothing on this side."""

    def __init__(self, disk):
        self.wrapper = ["bwrap", "--unshare-all", "--dev", "/dev", "--bind", str(disk), "/tmp"]
        for folder in filter(os.path.exists, ["/usr", "/bin", "/lib", "/lib64", "/etc"]):
            self.wrapper += ["--ro-bind", folder, folder]

    def environment(self):
        return {"PATH": "/usr/bin:/bin"}

    def run(self, command, *, cancel=None, heartbeat=None):
        if command.inherit_env:
            command = evolve(command, env={**self.environment(), **command.env})
        argv = [*self.wrapper, "--chdir", command.cwd, *command.argv]
        done = subprocess.run(argv, env=command.env, input=command.stdin, capture_output=True)
        return Outcome(exit_code=done.returncode, stdout=done.stdout, stderr=done.stderr)


def shell(checkout, script, executor=None):
    """What a script prints when it is run as a check."""
    executor = executor or SubprocessExecutor()
    command = Command(argv=("sh", "-ec", script), cwd=checkout.folder)
    done = executor.run(checkout.prepare(command, executor.environment()))
    assert done.exit_code == 0, done.stderr.decode()
    return done.stdout.decode().rstrip("\n")
