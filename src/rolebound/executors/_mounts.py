"""Which parts of this machine a sandboxed command sees."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rolebound.errors import ExecutorError
from rolebound.ports import Command

_ETC = (
    *("alternatives", "group", "hosts", "ld.so.cache", "localtime", "mime.types"),
    *("nsswitch.conf", "os-release", "passwd", "ssl/certs", "ssl/openssl.cnf"),
)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", *(f"/etc/{n}" for n in _ETC))
_STATE = (".rolebound", ".git/rolebound", ".git/worktrees/*/rolebound")


def mounts(command: Command, readable: Sequence[str], hidden: Sequence[str]) -> list[str]:
    """The arguments that make bubblewrap show these paths, each at its own place, and no others."""
    cwd = os.path.abspath(command.cwd)
    python = {sys.executable, sys.prefix, sys.base_prefix} - {"/"}
    given = [os.path.join(cwd, path) for path in (cwd, *readable, *command.readable)]
    to_read = [path for path in (*_SYSTEM, *sorted(python), *given) if os.path.exists(path)]
    to_write = [os.path.join(cwd, path) for path in command.writable]
    for needed in (cwd, *to_write):
        if not os.path.exists(needed):
            raise ExecutorError(f"Cannot run {command.argv[0]!r}: {needed!r} does not exist.")

    secret = [_real(path) for path in hidden]
    shown = {_real(p): "--ro-bind" for p in to_read} | {_real(p): "--bind" for p in to_write}
    shown = {path: how for path, how in shown.items() if not _within(path, secret)}
    state = _own_state(map(_real, (*given, *to_write)))
    masks = {path for path in (*secret, *state) if path.exists() and _within(path, shown)}

    arguments = []
    # The innermost mount wins, so a scratch checkout shows through the mask over its parent.
    for path in sorted(shown.keys() | masks):
        if path not in masks:
            arguments += [shown[path], str(path), str(path)]
        elif path.is_dir():
            arguments += ["--tmpfs", str(path)]
        else:
            arguments += ["--ro-bind", os.devnull, str(path)]
    for link in sorted({link for path in (*to_read, *to_write) for link in _links(Path(path))}):
        if not _within(link, [*shown, *secret]):
            arguments += ["--symlink", os.readlink(link), str(link)]
    for path in sorted(filter(Path.is_dir, masks)):
        arguments += ["--remount-ro", str(path)]
    return [*arguments, "--chdir", str(_real(cwd))]


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return not {path, *path.parents}.isdisjoint(folders)


def _own_state(paths: Iterable[Path]) -> Iterator[Path]:
    """Where rolebound keeps its journals, for any workspace that holds one of these paths."""
    for folder in {folder for path in paths for folder in (path, *path.parents)}:
        for pattern in _STATE:
            yield from map(_real, folder.glob(pattern))
        if (folder / "HEAD").exists():  # A git directory under another name, as a submodule has.
            yield folder / "rolebound"


def _links(path: Path) -> Iterator[Path]:
    """Each symbolic link that is followed on the way to a path."""
    for step in (path, *path.parents):
        if step.is_symlink():
            link = _real(step.parent) / step.name
            yield link
            yield from _links(link.parent / os.readlink(link))
