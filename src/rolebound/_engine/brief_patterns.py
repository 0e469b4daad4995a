"""Catching path patterns that were typed in a way that would silently match nothing.

A pattern that matches a file is always left alone. Any other is respelt where its meaning is
certain, and refused with the right spelling where it is not. This happens as a run starts, and not
in a validator: it needs the workspace, and a stored brief must always load.
"""

from __future__ import annotations

import os
import re
from functools import cached_property
from typing import Any

from attrs import define, evolve, fields

from rolebound._work.brief import B
from rolebound._work.patterns import WILDCARDS, matcher, valid_patterns
from rolebound.errors import BriefError
from rolebound.ports import Origin, Workspace

_PATTERN_FIELDS = ("scope", "adopt", "gate_files")
_SUSPECT = re.compile(r"""^[/~$]|^[A-Za-z]:/|[,;\s"']""")
_QUOTED = re.compile(r"""(["'])([^"']*)\1""")
_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_SEPARATOR = re.compile(r"(?<!\\)[,;\n]")
_SPACES = re.compile(r"(?<!\\)\s+")
_ENDS_A_PATH = re.compile(r"(\.[A-Za-z]\w*|[*/\"'])$")
_VARIABLE_OR_DRIVE = re.compile(r"\$\{?[A-Z_]+\}?/|[A-Za-z]:/")


def checked_patterns(brief: B, workspace: Workspace, origin: Origin) -> B:
    """The brief with each of its path patterns spelt as the matcher needs it.

    Raises:
        BriefError: A pattern lies outside the workspace, or looks like several joined together.
    """
    speller = _Speller(workspace, origin)
    for field in fields(type(brief)):
        if field.name in _PATTERN_FIELDS or field.validator is valid_patterns:
            given = tuple(getattr(brief, field.name, None) or ())
            try:
                spelt = tuple(each for pattern in given for each in speller.respell(pattern))
                if spelt != given:
                    changes: dict[str, Any] = {field.alias: spelt}
                    brief = evolve(brief, **changes)
            except ValueError as error:
                raise BriefError(f"The brief's {field.name} cannot be used: {error}") from error
    return brief


@define(slots=False)
class _Speller:
    workspace: Workspace
    origin: Origin

    @cached_property
    def files(self) -> set[str]:
        # For `verify` the two trees differ: one is the base, and the other the work.
        trees = {self.origin.snapshot.tree, self.workspace.snapshot().tree}
        return set(self.origin.dirty).union(*map(self.workspace.files, trees))

    def respell(self, pattern: str) -> list[str]:
        """The patterns that this one stands for. Raises `ValueError` if that is unclear."""
        if pattern.startswith("!"):
            return [f"!{each}" for each in self.respell(pattern[1:])]
        if not _SUSPECT.search(pattern) or self._matches(pattern):
            return [pattern]
        if (bare := _unwrapped(pattern)) != pattern:
            return self.respell(bare)
        if relative := self._relative(pattern):
            return self.respell(relative)
        if choices := _braces_expanded(pattern):
            return [each for choice in choices for each in self.respell(choice)]
        self._refuse_joined(pattern)
        self._refuse_outside(pattern)
        return [pattern]

    def _matches(self, pattern: str) -> bool:
        return any(map(matcher((pattern,)), self.files))

    def _relative(self, pattern: str) -> str | None:
        """An absolute path within the workspace, as a pattern from its root."""
        parts = os.path.expanduser(pattern).split("/")
        if parts[0]:
            return None
        for count in range(2, len(parts) + 1):
            folder = self.workspace.locate("/".join(parts[:count]))
            if os.path.isabs(folder) or folder.split("/")[0] == "..":
                continue
            relative = _from_root("/".join([folder, *parts[count:]]))
            # In a workspace /app that holds a folder app, "/app/new.py" is a file in that folder.
            is_anchored = pattern.startswith("/") and self._matches(f"/{parts[1]}")
            return None if is_anchored and not self._matches(relative) else relative
        return None

    def _refuse_joined(self, pattern: str) -> None:
        name = self._after_known_folders(pattern)
        if _SEPARATOR.search(name) or re.match(r"""\[["']""", name):
            pieces = _SEPARATOR.split(pattern.strip("[]"))
        elif _SPACES.search(name):
            pieces = _SPACES.split(pattern)
            # Names often hold spaces, but not right after what is a whole path by itself.
            if not all(_ENDS_A_PATH.search(each) or self._matches(each) for each in pieces[:-1]):
                return
        else:
            return
        separate = ", ".join(f'"{bare}"' for bare in map(_unwrapped, pieces) if bare)
        escaped = re.sub(r"(?<!\\)[,; ]", r"\\\g<0>", pattern)
        raise ValueError(
            f'"{pattern}" matches no file, and looks like a list. Give each pattern by itself, '
            f"as an item of a list or with a flag of its own: {separate}. "
            f"If it is one name, write it as {escaped}"
        )

    def _after_known_folders(self, pattern: str) -> str:
        """The pattern less the folders that exist, whose names may hold anything."""
        for slash in reversed(list(re.finditer("(?<=[^/.])/", pattern))):
            if self._matches(pattern[: slash.end()]):
                return pattern[slash.end() :]
        return pattern

    def _refuse_outside(self, pattern: str) -> None:
        is_unexpanded = pattern.startswith("~/") or _VARIABLE_OR_DRIVE.match(pattern)
        if is_unexpanded or pattern in ("/", "~") or self._is_on_a_machine(pattern):
            raise ValueError(
                f'"{pattern}" is not within the workspace, {self.workspace.root}. Give a path from '
                'its root, such as "src/**", or "." for all of it. If it is one already, write it '
                f'as "./{pattern.lstrip("/")}".'
            )

    def _is_on_a_machine(self, pattern: str) -> bool:
        """Whether the leading slash is a file system's root, and not gitignore's anchor."""
        found = re.match(r"(/[^/]+)/[^/*?\[]+(?=/|$)", pattern)
        if not found or self._matches(found[1]):
            return False
        is_a_home = found[1] in ("/home", "/Users")
        is_beside_ours = self.workspace.root.startswith(f"{found[1]}/")
        return is_a_home or is_beside_ours or os.path.exists(found[0])


def _braces_expanded(pattern: str) -> list[str]:
    """One pattern for each choice in its first braces; none if it has no braces."""
    if not (braces := _BRACES.search(pattern)):
        return []
    head, tail = pattern[: braces.start()], pattern[braces.end() :]
    return [head + choice.strip() + tail for choice in braces[1].split(",")]


def _unwrapped(pattern: str) -> str:
    """The pattern less the spaces and quotes that a shell or a settings file left around it."""
    if quoted := _QUOTED.fullmatch(pattern.strip()):
        return quoted[2]
    if pattern.count('"') + pattern.count("'") == 1 and "\\" not in pattern:
        pattern = pattern.strip("\"'")
    return pattern if pattern.endswith("\\ ") else pattern.strip()


def _from_root(path: str) -> str:
    """The shortest spelling that matches only from the workspace's root."""
    bare = re.sub(r"^\./+", "", path) or "."
    floats = "/" not in bare.rstrip("/") and not WILDCARDS.isdisjoint(bare)
    return f"./{bare}" if floats or bare[0] in "!#~$" else bare
