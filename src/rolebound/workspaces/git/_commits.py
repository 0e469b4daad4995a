"""Reading history, and the two things that change the user's index: committing and unstaging."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rolebound._escapes import without_escapes
from rolebound.errors import ExecutorError, WorkspaceError
from rolebound.ports import Command, Commit

from ._entries import Entries, Entry
from ._locks import committing, users_index
from ._objects import IDENTITY
from ._plumbing import ADD_FILES, RAW, SET_ENTRIES, checked, joined, line, split
from ._repository import Head, Repository, without_git_variables
from ._scanner import Scanner
from ._unfinished import refuse_unfinished

COMMIT_TIMEOUT = 600.0


class LoggedCommit(NamedTuple):
    """A commit as `git log` gives it."""

    id: str
    tree: str
    parents: list[str]
    author: str
    """An email address."""
    authored_at: str
    message: str
    paths: list[str]

    @property
    def identity(self) -> tuple[str, str, str]:
        """What a rebase keeps."""
        return self.author, self.authored_at, self.message.partition("\n")[0]

    def plain(self) -> Commit:
        return Commit(self.id, self.message, tuple(self.paths))


def log(repository: Repository, since: str | None, head: str) -> list[LoggedCommit]:
    """The commits that `head` has and `since` lacks, parents first."""
    output = repository.ask_once(
        *("log", "--reverse", "--topo-order", "--root", "-c", *RAW),
        "--format=%H %T %P%n%ae%n%at%n%B",
        *("--no-show-signature", "--no-notes", "--no-relative", "--no-color", "--encoding=UTF-8"),
        *("--ignore-missing", checked(head), *([f"^{checked(since)}"] if since else []), "--"),
    )
    commits: list[LoggedCommit] = []
    words = iter(split(output))
    for word in words:
        if word.lstrip("\n").startswith(":"):
            commits[-1].paths.append(next(words))
        elif word.strip():
            text = os.fsencode(word).decode(errors="replace").lstrip()
            ids, author, at, message = text.split("\n", 3)
            name, tree, *parents = ids.split()
            commits.append(LoggedCommit(name, tree, parents, author, at, message.rstrip("\n"), []))
    return commits


def history(repository: Repository, since: str | None, head: str | None) -> list[Commit] | None:
    if since == head:
        return []
    commits = log(repository, since, head) if head else []
    if since and not any(since in commit.parents for commit in commits):
        return None
    return [commit.plain() for commit in commits]


def commit(scanner: Scanner, paths: Collection[str], message: str) -> str:
    """Run `git commit` on an index that holds HEAD and these files, and nothing else."""
    repository, config = scanner.repository, scanner.rules.config
    if "\0" in message or not message.strip():
        raise WorkspaceError("A commit message cannot be empty or hold a NUL character.")
    refuse_unfinished(repository)
    before = repository.head()
    tree, files = before.tree, _files_to_add(scanner, paths, before)
    # The user's index goes first, so that a crash leaves the files staged, as `git add` would.
    with users_index(repository) as index:
        was = _entries_in(repository, index, paths)
        # Entries made afresh have no flags or stat data that could make git skip the file.
        _set(repository, index, {path: was[path] if path in files else None for path in paths})
        _run(repository, ADD_FILES, joined(files), index, config)
        staged = _entries_in(repository, index, paths)
    try:
        with repository.temporary_index(f"{repository.git_dir}/index") as index:
            env = {"GIT_INDEX_FILE": index}
            repository.git("read-tree", "--reset", before.tree, env=env)
            _set(repository, index, staged)
            tree = line(repository.git("write-tree", "--missing-ok", env=env))
            if tree == before.tree:
                raise WorkspaceError("There is nothing to commit in those files.")
            _git_commit(repository, message, index, config)
    except WorkspaceError:
        if repository.head() == before:  # Else only a hook that runs after the commit failed.
            with users_index(repository) as index:
                _set(repository, index, was)
            raise
    after = repository.head()
    # A hook may format files and add them.
    if rewritten := repository.objects.diff(tree, after.tree):
        unstage(repository, after.tree, rewritten)
    return str(after.commit)


def _files_to_add(scanner: Scanner, paths: Collection[str], head: Head) -> set[str]:
    """Those of the paths that the commit is to hold. The others it deletes."""
    repository, found = scanner.repository, scanner.present(paths)
    files = {path for path in found if not found[path].is_folder or scanner.nested(path)}
    staged = repository.objects.staged(head.tree)
    if any(path in files and not new for path, (_, new) in staged.items()):
        # After `git rm --cached`, an ignored file stays on disk and its deletion is the change.
        files &= repository.objects.entries(scanner.scan(head).tree).keys()
    return files


def _git_commit(repository: Repository, message: str, index: str, config: Sequence[str]) -> None:
    args = ("commit", "--quiet", "--cleanup=whitespace", "--file=-")
    config = [*config, "gc.auto=0", "maintenance.auto=false", *_identity(repository)]
    text = without_escapes(message).encode(errors="replace")
    with committing(repository):
        _run(repository, args, text, index, config, **_signing_agent(repository))


def unstage(repository: Repository, tree: str, paths: Collection[str]) -> None:
    known = repository.objects.entries(tree)
    with users_index(repository) as index:
        _set(repository, index, {path: known.get(path) for path in paths})


def _set(repository: Repository, index: str, entries: Entries) -> None:
    stdin = repository.objects.index_info(entries)
    repository.git(*SET_ENTRIES, stdin=stdin, env={"GIT_INDEX_FILE": index})


def _entries_in(repository: Repository, index: str, paths: Collection[str]) -> Entries:
    entries: dict[str, Entry | None] = dict.fromkeys(paths)
    for row in split(repository.git("ls-files", "-zs", env={"GIT_INDEX_FILE": index})):
        fields, path = row.split("\t", 1)
        if path in entries:
            mode, name, stage = fields.split()
            if stage != "0":
                refuse_unfinished(repository, [path])
            entries[path] = Entry(mode, name)
    return entries


def _identity(repository: Repository) -> list[str]:
    given = repository.git("config", "--name-only", "--get-regexp", r"^user\.", allow=1).split()
    stated = IDENTITY | {"email": repository.environment.get("EMAIL") or IDENTITY["email"]}
    return [f"user.{k}={v}" for k, v in stated.items() if f"user.{k}".encode() not in given]


def _signing_agent(repository: Repository) -> dict[str, str]:
    """The way to the ssh agent, which is withheld as a secret unless commits are signed by ssh."""

    def setting(*args: str) -> str:
        return line(repository.git("config", *args, allow=1))

    socket = repository.environment.get("SSH_AUTH_SOCK")
    if socket and setting("gpg.format") == "ssh" and setting("--bool", "commit.gpgSign") == "true":
        return {"SSH_AUTH_SOCK": socket}
    return {}


def _run(
    repository: Repository,
    args: Sequence[str],
    stdin: bytes,
    index: str,
    config: Sequence[str],
    **env: str,
) -> None:
    """Run git with the project's hooks and filters on, as any other of the project's code."""
    executor = repository.system.executor
    command = Command(
        argv=("git", *(word for item in config for word in ("-c", item)), *args),
        cwd=repository.top,
        env=without_git_variables(executor.environment()) | {"GIT_INDEX_FILE": index, **env},
        inherit_env=False,
        stdin=stdin,
        timeout=COMMIT_TIMEOUT,
        max_output=4000,
    )
    try:
        done = executor.run(command)
    except ExecutorError as error:
        raise WorkspaceError(f"Cannot run git {args[0]}: {error}") from error
    if done.exit_code != 0:
        how = f"timed out after {COMMIT_TIMEOUT:g} s" if done.ended_by == "timeout" else "failed"
        said = (done.stdout + done.stderr).decode(errors="replace").strip()
        raise WorkspaceError(f"git {args[0]} {how}, and nothing was committed:\n{said}")
