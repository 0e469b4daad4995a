"""The graph of files that a record reaches by its Refs, with every fingerprint verified."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import Factory, define, frozen

from rolebound.files import file_digest
from rolebound.roles.spec.records.kinds import examine
from rolebound.roles.spec.records.shapes import PATH, Link, is_path
from rolebound.roles.spec.records.strict_json import MAX_JSON_BYTES, NO_REPAIR, Finding, parse

MAX_FILES = 10_000
MAX_REFS = 100_000


@frozen
class File:
    """A path with the fingerprint of its content."""

    path: str
    sha256: str
    size: int

    @property
    def ref(self) -> dict[str, Any]:
        return {"path": self.path, "sha256": self.sha256}


@frozen(order=True)
class Actor:
    """Who wrote a record.

    Attributes:
        session_id: The session in which it was written.
        context_id: The model context, or the person. Independence is judged by this.
    """

    session_id: str
    context_id: str


@frozen
class Record:
    """A well-formed record. Indexing it reads its content."""

    path: str
    kind: str
    id: str
    revision: int
    project_id: str
    context: str
    frozen: bool
    author: Actor
    content: Mapping[str, Any]
    links: tuple[Link, ...]

    def __getitem__(self, key: str) -> Any:
        return self.content[key]

    def finding(self, code: str, pointer: str, message: str) -> Finding:
        return Finding(code, self.path, pointer, message)


@frozen
class Graph:
    """All that some records reach. Its links can be followed safely once it has no findings."""

    root: str
    files: Mapping[str, File]
    records: Mapping[str, Record]
    findings: tuple[Finding, ...]

    def __getitem__(self, ref: Mapping[str, Any]) -> Record:
        return self.records[ref["path"]]

    def of_kind(self, kind: str, among: Collection[str] | None = None) -> list[Record]:
        records = (r for r in self.records.values() if among is None or r.path in among)
        return [record for record in records if record.kind == kind]

    def reach(self, *paths: str, through: Collection[str] | None = None) -> set[str]:
        """These files and all that they link to, optionally only through some kinds of record."""
        found, pending = set(), list(paths)
        while pending:
            if (path := pending.pop()) in found:
                continue
            found.add(path)
            record = self.records.get(path)
            if record and (through is None or record.kind in through):
                # The review that another continues is history, and no part of what was assessed.
                pending += [k.path for k in record.links if "/continuation/" not in k.pointer]
        return found

    def entries(self, ref: Mapping[str, Any] | None) -> set[str]:
        """What a frozen snapshot lists directly. For a draft, nothing."""
        snapshot = self.records.get(ref["path"]) if ref else None
        return {link.path for link in snapshot.links} if snapshot and snapshot.frozen else set()


class Unreadable(Exception):
    """A path that leads to no regular file. Its arguments are a finding's code and message."""


def fingerprint(root: str, path: str) -> File:
    """Hash a regular file in constant memory, following no symlink."""
    if not is_path(path):
        raise Unreadable("invalid-path", f"Expected {PATH.wanted}, found {path!r}.")
    place = Path("/" if path.startswith("/") else root)
    try:
        for part in path.removeprefix("/").split("/"):
            place /= part
            status = place.lstat()
            if stat.S_ISLNK(status.st_mode):
                raise Unreadable("symlink", f"{path} passes through a symlink, {part}.")
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("missing-reference", f"{path} is not a regular file.")
        return File(path, file_digest(place), status.st_size)
    except OSError as error:
        raise Unreadable(
            "missing-reference", f"{path} cannot be read: {error.strerror}."
        ) from error


def fingerprints(root: str, paths: Iterable[str]) -> dict[str, File]:
    """Those of the paths that are regular files."""
    found = {}
    for path in sorted(paths):
        try:
            found[path] = fingerprint(root, path)
        except Unreadable:
            continue
    return found


def load(root: str, *entries: Link, external: Collection[str] = ()) -> Graph:
    """Read what the entries reach, running nothing. Faults are findings, never exceptions."""
    loader = _Loader(os.path.realpath(root), external)
    loader.follow(entries)
    findings = dict.fromkeys([*loader.findings, *_disagreements(loader)])
    return Graph(loader.root, loader.files, loader.records, tuple(findings))


def entry(file: File | str, *kinds: str) -> Link:
    """Where reading starts: a file as it is now, or one whose fingerprint is known."""
    if isinstance(file, str):
        return Link("", file, kinds=kinds)
    return Link("", file.path, file.sha256, kinds=kinds)


@define
class _Loader:
    root: str
    external: Collection[str]
    files: dict[str, File] = Factory(dict)
    records: dict[str, Record] = Factory(dict)
    findings: list[Finding] = Factory(list)
    faulty: set[str] = Factory(set)

    def follow(self, entries: Iterable[Link]) -> None:
        """Read depth first, without recursion, until no link is left or a limit is reached."""
        trail = {"": iter(entries)}  # the files being read, outermost first, with their links
        for _ in range(MAX_REFS):
            if not (following := _next_link(trail)):
                return
            source, link = following
            if link.path not in self.files and len(self.files) == MAX_FILES:
                break
            try:
                self._visit(link, trail)
            except Unreadable as fault:
                code, message = fault.args
                self.findings.append(Finding(code, source or link.path, link.pointer, message))
        message = f"A project may reach {MAX_FILES} files through {MAX_REFS} Refs, and no more."
        self.findings.append(Finding("limit-exceeded", source, link.pointer, message))

    def _visit(self, link: Link, trail: dict[str, Iterator[Link]]) -> None:
        if link.path and link.path in trail:
            raise Unreadable("reference-cycle", f"{link.path} leads back to this file.")
        if link.path not in self.files:
            trail[link.path] = iter(self._read(link))
        self._verify(link)

    def _read(self, link: Link) -> list[Link]:
        """Fingerprint a file, and return its links if it is a record."""
        path = link.path
        if path.startswith("/") and path not in self.external:
            raise Unreadable("invalid-path", f"{path} is outside, and not listed in `external`.")
        place = Path(self.root, path)
        if link.kinds and os.path.isfile(place) and place.stat().st_size > MAX_JSON_BYTES:
            raise Unreadable("limit-exceeded", f"{path} is over {MAX_JSON_BYTES >> 20} MiB.")
        file = self.files[path] = fingerprint(self.root, path)
        if file.size > MAX_JSON_BYTES or not (link.kinds or path.lower().endswith(".json")):
            return []
        return self._parse(place.read_bytes(), path)

    def _parse(self, data: bytes, path: str) -> list[Link]:
        value, findings = parse(data, path)
        links: list[Link] = []
        if isinstance(value, dict) and {"kind", "schema_version"} <= value.keys():
            walk = examine(value, path)
            findings, links = findings + walk.findings, walk.links
            if not findings:
                self.records[path] = _record(path, value, links)
        if findings:
            self.findings += findings
            self.faulty.add(path)
        return links

    def _verify(self, link: Link) -> None:
        file, record = self.files[link.path], self.records.get(link.path)
        if link.sha256 not in (None, file.sha256):
            raise Unreadable("digest-mismatch", f"{link.path} has changed. {NO_REPAIR}")
        if link.size not in (None, file.size):
            raise Unreadable("size-mismatch", f"{link.path} has {file.size} bytes.")
        expected = not link.kinds or (record and record.kind in link.kinds)
        if not expected and link.path not in self.faulty:
            raise Unreadable("wrong-kind", f"{link.path} is no {' or '.join(link.kinds)} record.")


def _next_link(trail: dict[str, Iterator[Link]]) -> tuple[str, Link] | None:
    """The innermost file's next link, with that file's path. Finished files leave the trail."""
    while trail:
        source = next(reversed(trail))
        if link := next(trail[source], None):
            return source, link
        del trail[source]
    return None


def _record(path: str, value: dict[str, Any], links: list[Link]) -> Record:
    names = {key: value[key] for key in ("kind", "id", "revision", "project_id", "context")}
    return Record(
        path,
        **names,
        frozen=value["lifecycle"] == "frozen",
        author=Actor(**value["author"]),
        content=value["content"],
        links=tuple(links),
    )


def _disagreements(loaded: _Loader) -> Iterator[Finding]:
    spellings: dict[str, str] = {}
    for path in loaded.files:
        if (other := spellings.setdefault(path.casefold(), path)) != path:
            yield Finding("path-alias", path, "", f"It differs from {other} only by case.")
    first = next(iter(loaded.records.values()), None)
    revisions: dict[tuple[str, int], str] = {}
    kinds: dict[str, str] = {}
    for record in loaded.records.values():
        for key in ("project_id", "context"):
            if getattr(record, key) != (wanted := getattr(first, key)):
                yield record.finding("context-conflict", f"/{key}", f"The others have {wanted}.")
        other = revisions.setdefault((record.id, record.revision), record.path)
        if other != record.path:
            yield record.finding("duplicate-identity", "/id", f"{other} has this id and revision.")
        elif (kind := kinds.setdefault(record.id, record.kind)) != record.kind:
            yield record.finding("duplicate-identity", "/kind", f"This id belongs to a {kind}.")
