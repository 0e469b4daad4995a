"""Scratch copies of a tree, in which commands run."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from attrs import evolve, field, frozen

from rolebound.errors import WorkspaceError
from rolebound.ports import Command
from rolebound.workspaces._disk import failing_to
from rolebound.workspaces._paths import matches, under
from rolebound.workspaces._rewritten import rewritten
from rolebound.workspaces._trees import too_large

from ._copy import refresh
from ._differences import Differences, in_copy, in_work_tree
from ._ignored import CACHES, IgnoredPaths, base_pythons, moved, new_environments
from ._plumbing import joined
from ._repository import Head, Repository, without_git_variables
from ._scanner import Scanner
from ._scratch import scratch_folder
from ._system import DEEP
from ._tool_folders import CACHE_TAG

_SITE = "_sitecustomize.py"
_NEW_ENVIRONMENT = (
    "is an environment that was made during the run (have the brief's setup make it, "
    "or make it before the run starts)"
)
_PATH_VARIABLES = (
    "PATH",
    "PYTHONPATH",
    "NODE_PATH",
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
    "PWD",
)


@frozen(kw_only=True)
class GitCheckout:
    repository: Repository
    slot: str
    top: str
    """The counterpart of the top of the work tree."""
    folder: str
    linked: Sequence[str]
    """Where the paths that are linked in really are."""
    base_pythons: Sequence[str]
    link: bool
    has_site: bool
    """Whether there is a `sitecustomize` to redirect editable installs."""
    left_out: Mapping[str, str]
    """For each workspace path that the copy lacks, the rest of a sentence that says why."""
    differences: Callable[[], Differences]
    _own: dict[str, bytes | None] = field(factory=dict, init=False)
    """What `put` and `take` left at each path from the top."""

    @property
    def exchange(self) -> str:
        return f"{self.slot}/exchange"

    def prepare(self, command: Command, inherited: Mapping[str, str]) -> Command:
        inherited = inherited if command.inherit_env else {}
        # Under a git hook, variables such as GIT_DIR would lead a check to the real repository.
        safe = without_git_variables(inherited)
        inherit = command.inherit_env and len(safe) == len(inherited)
        env = {**({} if inherit else safe), **command.env}
        if self.top == self.repository.top:
            needed = [self.repository.common_dir]
            if self.has_site:
                env |= self._site({**safe, **command.env}.get("PYTHONPATH", ""))
                needed.append(f"{self.slot}/site")
        else:
            env |= self._redirections({**safe, **command.env})
            if "UV_NO_SYNC" in command.env:  # The caller knows that a sync is harmless.
                env["UV_NO_SYNC"] = command.env["UV_NO_SYNC"]
            needed = [f"{self.repository.common_dir}/objects", f"{self.slot}/site", *self.linked]
        return evolve(
            command,
            env=env,
            inherit_env=inherit,
            readable=(*command.readable, *needed, *self.base_pythons),
            writable=(*command.writable, self.top, self.exchange),
        )

    @failing_to("write to the checkout")
    def put(self, path: str, data: bytes) -> None:
        system, full = self.repository.system, self._within(path)
        if not under(system.resolve(posixpath.dirname(full)), [self.top, self.exchange]):
            raise WorkspaceError(f"{path!r} leads out of the checkout through a symbolic link.")
        system.write({full: data})
        self._note({full: data})

    @failing_to("read from the checkout")
    def take(self, pattern: str, limit: int) -> Mapping[str, bytes]:
        system = self.repository.system
        base, parts = self._split_pattern(pattern)
        if not under(system.resolve(base), [self.top, self.exchange, *self.linked]):
            return {}  # A link leads to files that are not ours to delete.
        found = system.walk(base, DEEP if "**" in parts else len(parts), [".git"])
        names = sorted(n for n in found if found[n].is_file and matches(n.split("/"), parts))
        if (size := sum(found[name].size for name in names)) > limit:
            raise too_large(pattern, size, limit)
        files = {f"{base}/{name}": system.read(f"{base}/{name}") or b"" for name in names}
        system.remove(files)
        self._note(dict.fromkeys(files))
        return files

    @failing_to("compare the checkout")
    def rewritten(self) -> Mapping[str, bytes | None]:
        found = rewritten(*self.differences(), self._own, self._sizes, self._read)
        return {posixpath.relpath(f"{self.top}/{p}", self.folder): found[p] for p in sorted(found)}

    def _note(self, files: Mapping[str, bytes | None]) -> None:
        for path, data in files.items():
            if not under(path, [self.exchange]):
                self._own[path.removeprefix(f"{self.top}/")] = data

    def _sizes(self, paths: Collection[str]) -> dict[str, int]:
        found = self.repository.system.stat(self.top, paths)
        return {path: entry.size for path, entry in found.items() if entry.is_file or entry.target}

    def _read(self, path: str) -> bytes:
        system = self.repository.system
        if (found := system.stat(self.top, [path]).get(path)) and found.target:
            return os.fsencode(found.target)
        return system.read(f"{self.top}/{path}") or b""

    def _split_pattern(self, pattern: str) -> tuple[str, list[str]]:
        """The deepest folder that a glob names outright, and the parts of the glob below it."""
        full = self._within(pattern)
        base = self.exchange if under(full, [self.exchange]) else self.top
        parts = full[len(base) + 1 :].split("/")
        while len(parts) > 1 and not re.search(r"[*?[]", parts[0]):
            base += f"/{parts.pop(0)}"
        return base, parts

    def _redirections(self, given: Mapping[str, str]) -> dict[str, str]:
        names = given.keys() & _PATH_VARIABLES
        env = {name: ":".join(map(self._redirected, given[name].split(":"))) for name in names}
        env |= self._site(env.get("PYTHONPATH", ""))
        origin = moved(self.folder, self.top, self.repository.top)
        # For a tool such as Poetry, which finds its environment by the project's path.
        env["ROLEBOUND_ORIGIN"] = origin if self.link else ""
        env["ROLEBOUND_EARLIER_CACHES"] = _earlier_caches(self.slot)
        if self.link:  # Syncing would point the user's environment at this copy.
            if any(map(self._was_installed_by_pnpm, self.linked)):  # npm would warn of this.
                env["npm_config_verify_deps_before_run"] = "false"
            if "UV_PROJECT_ENVIRONMENT" in given or any(p.endswith("/.venv") for p in self.linked):
                env["UV_NO_SYNC"] = "1"
        return env

    def _was_installed_by_pnpm(self, folder: str) -> bool:
        stat = self.repository.system.stat
        return folder.endswith("/node_modules") and bool(stat(folder, [".modules.yaml"]))

    def _site(self, python_path: str) -> dict[str, str]:
        """The second variable is for finding it again, if the check replaces PYTHONPATH."""
        site = f"{self.slot}/site"
        return {"PYTHONPATH": ":".join(filter(None, [site, python_path])), "ROLEBOUND_SITE": site}

    def _redirected(self, path: str) -> str:
        within = path.removeprefix(f"{self.repository.top}/")
        if not CACHES.isdisjoint(within.split("/")):  # Such as .tox, which is not linked in.
            return path
        return moved(path, self.repository.top, self.top)

    def _within(self, path: str) -> str:
        full = posixpath.normpath(posixpath.join(self.folder, path))
        if not full.startswith((f"{self.top}/", f"{self.exchange}/")) or "\0" in full:
            raise WorkspaceError(f"{path!r} is outside the checkout.")
        return full


@contextmanager
def checkout(
    scanner: Scanner,
    tree: str | None,
    head: Head,
    prefix: str,
    linked: IgnoredPaths | None,
    share: Sequence[str],
) -> Iterator[GitCheckout]:
    """A copy of the tree, or with no tree the work tree itself.

    The paths in `share` are linked in, where other ignored paths are copied.
    """
    with ExitStack() as held:
        yield _open(held, scanner, tree, head, prefix, linked, share)


@failing_to("make a checkout")
def _open(
    held: ExitStack,
    scanner: Scanner,
    tree: str | None,
    head: Head,
    prefix: str,
    linked: IgnoredPaths | None,
    share: Sequence[str],
) -> GitCheckout:
    repository, system = scanner.repository, scanner.system
    slot = _take_slot(held, scanner)
    top, ignored = repository.top, linked or {}
    shared: Sequence[str] = ()
    left_out: Mapping[str, str] = {}
    if tree is None:
        differences = partial(in_work_tree, scanner, scanner.scan(head).tree)
    else:
        _set_caches_aside(repository, slot, prefix)
        top, plan = refresh(scanner, tree, head, slot, ignored, share)
        differences = partial(in_copy, scanner, slot, top)
        shared, left_out = plan.shared, plan.left_out
        if linked is not None:
            left_out = {**left_out, **_missing_environments(scanner, top, [*linked, *shared])}
        _write_support_files(scanner, slot, top, [*ignored, *shared])
        if prefix:
            system.make_folder(f"{top}/{prefix}")
    links = [name for name, found in system.stat(repository.top, ignored).items() if found.target]
    return GitCheckout(
        repository=repository,
        slot=slot,
        top=top,
        folder=f"{top}/{prefix}".rstrip("/"),
        linked=[f"{repository.top}/{name}" for name in (*shared, *links)],
        base_pythons=base_pythons(repository, ignored),
        link=linked is not None,
        has_site=_write_site(repository, slot, top),
        differences=differences,
        left_out={
            posixpath.relpath(f"/{path}", f"/{prefix}"): why for path, why in left_out.items()
        },
    )


def _take_slot(held: ExitStack, scanner: Scanner) -> str:
    """Lock the first free folder for a checkout, until `held` closes, and empty its exchange."""
    repository, system = scanner.repository, scanner.system
    scratch = scratch_folder(repository, scanner.private_git.folder)
    # Locks hold among the processes of one host, so each host has slots of its own.
    host = repository.digest(os.uname().nodename.encode())[:4]
    slots = (f"{scratch}/{host}-{n}" for n in count())
    slot = next(s for s in slots if held.enter_context(system.lock(f"{s}.lock", wait=False)))
    system.remove([f"{slot}/exchange", f"{slot}/site"])
    system.make_folder(f"{slot}/exchange")
    return slot


def _set_caches_aside(repository: Repository, slot: str, prefix: str) -> None:
    """Move out the tagged caches that commands left. A runner may know what can be used again."""
    system = repository.system
    folder = posixpath.normpath(f"{slot}/copy/{posixpath.basename(repository.top)}/{prefix}")
    with suppress(WorkspaceError, OSError):
        tags = [f"{name}/{CACHE_TAG}" for name in system.walk(folder, 1)]
        for name in map(posixpath.dirname, system.stat(folder, tags)):
            cache, aside = f"{folder}/{name}", f"{_earlier_caches(slot)}/{name}"
            if system.resolve(cache) == cache:  # What a link leads to is not ours.
                system.make_folder(_earlier_caches(slot))
                system.remove([aside])
                system.rename(cache, aside)


def _earlier_caches(slot: str) -> str:
    return f"{slot}.caches"


def _missing_environments(scanner: Scanner, top: str, supplied: Sequence[str]) -> dict[str, str]:
    """The environments that the work tree has and the copy lacks, each with why."""
    new = new_environments(scanner, supplied)
    return dict.fromkeys(set(new) - scanner.system.stat(top, new).keys(), _NEW_ENVIRONMENT)


def _write_support_files(scanner: Scanner, slot: str, top: str, supplied: Sequence[str]) -> None:
    """Have git in the copy ignore what was supplied."""
    # A rule such as ".venv/" matches a folder, and not a link to one.
    ignore = scanner.rules.ignore + "".join(f"/{name}\n" for name in supplied)
    scanner.system.write(
        {
            f"{top}/.git/info/exclude": os.fsencode(ignore),
            f"{slot}/site/ignore": os.fsencode(ignore),  # A command may change the other.
        }
    )


def _write_site(repository: Repository, slot: str, top: str) -> bool:
    """Have Python import from `top` and no other work tree. False if there is no other."""
    folders = [top, repository.top, *repository.other_work_trees()]
    if len(set(folders)) == 1:
        return False
    repository.system.write(
        {
            f"{slot}/site/folders": joined(folders)[:-1],
            f"{slot}/site/sitecustomize.py": Path(__file__).with_name(_SITE).read_bytes(),
        }
    )
    return True
