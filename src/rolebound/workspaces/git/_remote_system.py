"""A system that is reached only through an executor. It needs `sh` and GNU's file tools."""

from __future__ import annotations

import os
import posixpath
import stat
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from hashlib import sha256
from itertools import chain
from shlex import join, quote

from rolebound.errors import ExecutorError
from rolebound.ports import Command, Executor, Outcome

from ._system import DEEP, REMOVE_EACH, Census, LocalSystem, Stat, token

_KINDS = {"f": stat.S_IFREG, "d": stat.S_IFDIR, "l": stat.S_IFLNK}
_FIELDS = r"\0%y %m %s %T@ %C@\0%l\0"
_NO = 3  # The exit code by which a script answers "no", where any other is a failure.
_PARENT = 'test -d "${1%/*}/" || mkdir -p "${1%/*}"'
_CLONE = """clone() {
  to=$1; shift
  for p; do shift; if test -f "$p" && test -r "$p"; then set -- "$@" "$p"; fi; done
  test $# != 0 || return 0
  test -d "$to" || mkdir -p "$to"
  cp --reflink=auto --preserve=mode,timestamps -t "$to" "$@"
}"""
_CLONED_AT_ONCE = 100


class RemoteSystem:
    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self._environment: Mapping[str, str] | None = None

    def environment(self) -> Mapping[str, str]:
        try:
            self._environment = self._environment or self.executor.environment()
        except ExecutorError as error:
            raise OSError(str(error)) from error
        return self._environment

    def run(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], stdin: bytes) -> Outcome:
        command = Command(
            argv=tuple(argv), cwd=cwd, env=env, inherit_env=False, stdin=stdin, max_output=1 << 31
        )
        try:
            outcome = self.executor.run(command)
        except ExecutorError as error:
            raise OSError(str(error)) from error
        if outcome.truncated:
            raise OSError(f"the executor cut the output of {argv[0]} short")
        return outcome

    def resolve(self, path: str) -> str:
        return os.fsdecode(self._sh('realpath -mz -- "$1"', path) or b"").rstrip("\0")

    def stat(self, folder: str, names: Iterable[str]) -> dict[str, Stat]:
        script = (
            'for p; do shift; if test -e "$p" || test -L "$p"; then set -- "$@" "$p"; fi; done; '
            f"test $# = 0 || find \"$@\" -ignore_readdir_race -maxdepth 0 -printf '%p{_FIELDS}'"
        )
        found = _stats(self._each(script, (f"{folder}/{name}" for name in names), batch=200))
        return {path[len(folder) + 1 :]: entry for path, entry in found.items()}

    def walk(self, folder: str, depth: int = DEEP, skip: Collection[str] = ()) -> dict[str, Stat]:
        pruned = "".join(f"-name {quote(name)} -prune -o " for name in skip)
        script = (
            f'test -d "$1" || exit {_NO}; find "$1/" -ignore_readdir_race -mindepth 1 '
            rf"-maxdepth {depth} {pruned} -printf '%P{_FIELDS}' -type d ! -readable -prune"
        )
        return _stats(self._sh(script, folder) or b"")

    def census(self, folder: str, since: int) -> Census:
        found = self.walk(folder)
        files = {path for path, entry in found.items() if not entry.is_folder}
        untouched = {path for path in files if found[path].ctime < since}
        return Census([path for path in found if path not in files], untouched, files - untouched)

    def inodes(self, folder: str, names: Iterable[str]) -> dict[str, int]:
        names = list(names)
        numbers = self._each('stat -c %i "$@"', (f"{folder}/{name}" for name in names), batch=200)
        return dict(zip(names, map(int, numbers.split()), strict=True))

    def touch(self, path: str) -> None:
        self._sh('touch -c "$1"', path)

    def read(self, path: str) -> bytes | None:
        return self._sh(f'test -f "$1" || exit {_NO}; cat "$1"', path)

    def write(self, files: Mapping[str, bytes], *, durable: bool = False) -> None:
        keep = 'if test -f "$1"; then chmod --reference="$1" "$t"; fi; sync "$t"'
        for path, data in files.items():
            script = (
                f'{_PARENT}; t="${{1%/*}}/.rolebound-{token()}.tmp"; trap \'rm -f "$t"\' EXIT; '
                f'cat > "$t"; test "$(wc -c < "$t")" -eq {len(data)}; '
                f'{keep if durable else ":"}; mv -fT "$t" "$1"'
            )
            self._sh(script, path, stdin=data)

    def copy(self, sources: Mapping[str, str]) -> None:
        # `cp` refuses a source that is replaced as it opens it; a second try finds the new one.
        copy = 'cp -T --preserve=mode,timestamps "$2" "$1"'
        self._pairs(f'if test -f "$2"; then {copy} || {copy}; fi', sources)

    def clone(self, source: str, target: str, names: Iterable[str]) -> None:
        by_folder: dict[str, list[str]] = {}
        for name in names:
            by_folder.setdefault(posixpath.dirname(name), []).append(f"{source}/{name}")
        calls = [
            join(["clone", f"{target}/{folder}", *files[start : start + _CLONED_AT_ONCE]])
            for folder, files in by_folder.items()
            for start in range(0, len(files), _CLONED_AT_ONCE)
        ]
        if calls:
            self._sh("sh -e", stdin=os.fsencode("\n".join([_CLONE, *calls, ""])))

    def link(self, targets: Mapping[str, str]) -> None:
        self._pairs('ln -sT -- "$2" "$1"', targets)

    def rename(self, source: str, target: str) -> bool:
        lost = 'test -d "$2" || ! test -e "$1"'
        script = f'mv -fT "$1" "$2" || if {lost}; then exit {_NO}; else exit 1; fi'
        return self._sh(script, source, target) is not None

    def make_folder(self, path: str) -> None:
        self._sh('mkdir -p -m 700 "$1"; test -O "$1"', path)

    def remove(self, paths: Iterable[str]) -> None:
        self._each(REMOVE_EACH, paths)

    def remove_in_background(self, paths: Sequence[str], lock: str) -> None:
        self.remove(paths)  # An executor ends whatever a command leaves running.

    def remove_empty(self, folders: Iterable[str]) -> None:
        self._each('rmdir "$@" || :', folders)

    def lock(self, path: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        # No process stays on the other side to hold a lock, so it is held on this one.
        name = f"rolebound-{sha256(os.fsencode(path)).hexdigest()[:32]}.lock"
        return LocalSystem().lock(os.path.join(tempfile.gettempdir(), name), wait=wait)

    def _pairs(self, script: str, pairs: Mapping[str, str]) -> None:
        self._each(
            f"while test $# != 0; do {_PARENT}; {script}; shift 2; done", chain(*pairs.items())
        )

    def _each(self, script: str, words: Iterable[str], batch: int = 14) -> bytes:
        """Run a script on words in batches. Even the longest paths fit in 14, so pairs hold."""
        stdin = b"".join(os.fsencode(word) + b"\0" for word in words)
        return (
            stdin and self._sh(f'xargs -0 -n {batch} sh -ec "$1" sh', script, stdin=stdin)
        ) or b""

    def _sh(self, script: str, *words: str, stdin: bytes = b"") -> bytes | None:
        env = {"PATH": self.environment().get("PATH", os.defpath), "LC_ALL": "C"}
        done = self.run(["sh", "-ec", script, "sh", *words], "/", env, stdin)
        if done.exit_code not in (0, _NO):
            raise OSError(done.stderr.decode(errors="replace").strip() or f"`{script}` failed")
        return None if done.exit_code else done.stdout


def _stats(output: bytes) -> dict[str, Stat]:
    words = iter(os.fsdecode(output).split("\0"))
    found = {}
    for path, fields, target in zip(words, words, words, strict=False):
        kind, mode, size, mtime, ctime = fields.split()
        times = _nanoseconds(mtime), _nanoseconds(ctime)
        found[path] = Stat(_KINDS.get(kind, 0) | int(mode, 8), int(size), *times, target)
    return found


def _nanoseconds(seconds: str) -> int:
    whole, _, fraction = seconds.partition(".")
    return int(whole + fraction[:9].ljust(9, "0"))
