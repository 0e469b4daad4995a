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
# Debian moves these out of /usr, and links to them. Those beside them that may hold passwords, such
# as Maven's settings.xml and Java's management/, stay unseen.
_ETC_OF_TOOLCHAINS = (
    *("java*/*.cfg", "java*/*.properties", "java*/jfr", "java*/security"),
    *("maven/logging", "maven/m2.conf", "maven/toolchains.xml"),
)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", *(f"/etc/{n}" for n in _ETC))
_STATE = (".rolebound", ".git/rolebound", ".git/worktrees/*/rolebound")


def mounts(command: Command, readable: Sequence[str], hidden: Sequence[str]) -> list[str]:
    """The arguments that make bubblewrap show these paths, each at its own place, and no others."""
    cwd = os.path.abspath(command.cwd)
    given = [os.path.join(cwd, path) for path in (cwd, *readable, *command.readable)]
    to_read = list(filter(os.path.exists, (*_SYSTEM, *_toolchains(), *_this_python(), *given)))
    to_write = [os.path.join(cwd, path) for path in command.writable]
    for needed in (cwd, *to_write):
        if not os.path.exists(needed):
            raise ExecutorError(f"Cannot run {command.argv[0]!r}: {needed!r} does not exist.")

    secret = list(map(_real, hidden))
    shown = _binds(to_read, to_write, secret)
    state = _own_state(map(_real, (*given, *to_write)))
    masks = {path for path in (*secret, *state) if path.exists() and _within(path, shown)}
    return [
        *_mount_arguments(shown, masks),
        *_link_arguments([*to_read, *to_write], covered=[*shown, *secret]),
        *_read_only_arguments(masks),
        *("--chdir", str(_real(cwd))),
    ]


def _toolchains() -> list[str]:
    return [str(path) for pattern in _ETC_OF_TOOLCHAINS for path in Path("/etc").glob(pattern)]


def _this_python() -> list[str]:
    return sorted({sys.executable, sys.prefix, sys.base_prefix} - {"/"})


def _binds(to_read: list[str], to_write: list[str], secret: list[Path]) -> dict[Path, str]:
    """Each real path that is shown, with the option that mounts it."""
    binds = {_real(p): "--ro-bind" for p in to_read} | {_real(p): "--bind" for p in to_write}
    return {path: option for path, option in binds.items() if not _within(path, secret)}


def _mount_arguments(shown: dict[Path, str], masks: set[Path]) -> Iterator[str]:
    # The innermost mount wins, so a scratch checkout shows through the mask over its parent.
    for path in sorted(shown.keys() | masks):
        if path not in masks:
            yield from (shown[path], str(path), str(path))
        elif path.is_dir():
            yield from ("--tmpfs", str(path))
        else:
            yield from ("--ro-bind", os.devnull, str(path))


def _link_arguments(paths: list[str], covered: list[Path]) -> Iterator[str]:
    """Make again the symbolic links that lead to these paths, unless a mount covers them."""
    for link in sorted({link for path in paths for link in _links(Path(path))}):
        if not _within(link, covered):
            yield from ("--symlink", os.readlink(link), str(link))


def _read_only_arguments(masks: set[Path]) -> Iterator[str]:
    for path in sorted(filter(Path.is_dir, masks)):
        yield from ("--remount-ro", str(path))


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
