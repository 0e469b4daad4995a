"""A throwaway clone of the project, in which its check is run with no library in between."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.replay.source import SUFFIXES

Edits = Mapping[str, str | None]
"""The new text of each file, or None to delete it."""

ENVIRONMENTS = (".venv", "node_modules")
MANIFESTS = ("package.json", "package-lock.json", "yarn.lock", "pyproject.toml", "uv.lock")
TIMEOUT = 600
"""Seconds for a plain run. It is generous, since a slow machine must not change a result."""


class Cache:
    """What was learnt from plain runs of the check. No change to the library makes it stale."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.known = json.loads(file.read_text()) if file.exists() else {}

    def get(self, key: str, find: Callable[[], Any]) -> Any:
        if key not in self.known:
            self.known[key] = find()
            self.file.write_text(json.dumps(self.known, indent=1))
        return self.known[key]


class Clone:
    def __init__(
        self,
        repo: Path,
        folder: Path,
        check: str,
        cache: Cache,
        formatter: str = "",
        installer: str = "",
    ) -> None:
        self.folder, self.check, self.cache = folder, check, cache
        self.formatter, self.installer, self._installed = formatter, installer, ""
        subprocess.run(["git", "clone", "-q", repo, folder], check=True)
        self.git("config", "user.name", "Replay")
        self.git("config", "user.email", "replay@example.org")
        self.head = self.git("rev-parse", "HEAD")
        ignored = [*ENVIRONMENTS, "__pycache__"]
        (folder / ".git/info/exclude").write_text("\n".join(ignored))
        for name in () if installer else ENVIRONMENTS:
            if (repo / name).is_dir():
                shutil.copytree(repo / name, folder / name, symlinks=True, copy_function=_link)
        _relocate(folder / ".venv", repo.resolve(), folder)

    def git(self, *args: str) -> str:
        return subprocess.check_output(["git", *args], cwd=self.folder, text=True).strip()

    def commits(self, count: int) -> list[str]:
        """The latest that touch code. Any guard would pass a change to the README."""
        limits = ["--first-parent", "--min-parents=1", f"-{count}"]
        code = [f"*{suffix}" for suffix in SUFFIXES]
        return self.git("rev-list", *limits, self.head, "--", *code).split()

    def code(self, commit: str) -> list[str]:
        paths = self.git("ls-tree", "-rz", "--name-only", commit).split("\0")
        return [path for path in paths if path.endswith(SUFFIXES)]

    def changed_code(self, commit: str) -> list[str]:
        paths = self.git("diff", "-z", "--name-only", f"{commit}^", commit).split("\0")
        return sorted(set(paths).intersection(self.code(commit)))

    def read(self, commit: str, path: str) -> str:
        """A file's text, or nothing if the commit has no such file."""
        command = ["git", "show", f"{commit}:{path}"]
        shown = subprocess.run(command, cwd=self.folder, capture_output=True)
        return shown.stdout.decode(errors="replace")

    def reset(self, commit: str) -> None:
        self.git("reset", "-q", "--hard", commit)
        kept = (f"--exclude=/{name}" for name in (*ENVIRONMENTS, "target"))
        self.git("clean", "-qfdx", *kept)
        self._install(commit)

    def commit(self) -> str:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "R1: replay")
        return self.git("rev-parse", "HEAD")

    def take_tree(self, commit: str) -> None:
        """Commit another commit's files on top of HEAD."""
        self.git("read-tree", "-u", "--reset", commit)
        self.commit()
        self._install(commit)

    def edit(self, edits: Edits) -> str:
        """Commit edits on top of HEAD, laid out as the project's formatter wants them."""
        for path, text in edits.items():
            if text is None:
                (self.folder / path).unlink()
            else:
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / path).write_bytes(text.encode())
        code = [path for path, text in edits.items() if text and path.endswith(SUFFIXES)]
        if self.formatter and code:
            self._shell(f"{self.formatter} {shlex.join(code)}")
        return self.commit()

    def variant(self, commit: str, edits: Edits) -> str:
        self.reset(commit)
        return self.edit(edits)

    def run_check(self, commit: str, timeout: float = TIMEOUT) -> tuple[bool, str]:
        """Whether the plain check is green, and what it printed.

        Raises:
            subprocess.TimeoutExpired: It did not end, so it is neither green nor red.
        """
        self.reset(commit)
        return self._shell(self.check, timeout)

    def is_green(self, commit: str) -> bool:
        tree = self.git("rev-parse", f"{commit}^{{tree}}")
        key = f"{self.installer}; {self.check} on {tree}"
        return self.cache.get(key, lambda: self.run_check(commit)[0])

    def _install(self, commit: str) -> None:
        """Give the files that are checked out their own dependencies, as a contributor would."""
        manifests = self.installer and self.git("ls-tree", commit, "--", *MANIFESTS)
        if manifests != self._installed:
            date = self.git("log", "-1", "--format=%cI", commit, "--", *MANIFESTS)
            done, output = self._shell(f"export COMMIT_DATE={date}; {self.installer}")
            if not done:
                raise RuntimeError(f"Could not install the dependencies of {commit}:\n{output}")
            self.git("checkout", "--", ".")  # npm rewrites the lock files of other installers.
            self._installed = manifests

    def _shell(self, line: str, timeout: float = TIMEOUT) -> tuple[bool, str]:
        command = ["bash", "-o", "pipefail", "-c", line]
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        with subprocess.Popen(command, cwd=self.folder, start_new_session=True, **pipes) as process:
            try:
                output, _ = process.communicate(timeout=timeout)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        return process.returncode == 0, output.decode(errors="replace")


def _relocate(venv: Path, old: Path, new: Path) -> None:
    """Point a copied environment's scripts and editable installs at the clone."""
    before, after = re.escape(os.fsencode(old)) + rb"(?![\w.-])", os.fsencode(new)
    packages = "lib/*/site-packages"
    for pattern in ("bin/*", f"{packages}/*.pth", f"{packages}/__editable__*.py"):
        for file in venv.glob(pattern):
            if file.is_symlink() or not file.is_file() or b"\0" in (data := file.read_bytes()):
                continue
            if (moved := re.sub(before, lambda _: after, data)) != data:
                mode = file.stat().st_mode
                file.unlink()  # It is a hard link to the original.
                file.write_bytes(moved)
                file.chmod(mode)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # They are on two file systems.
        shutil.copy2(source, target)
