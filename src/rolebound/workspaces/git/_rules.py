"""The rules that decide what a tree holds, as they stood when the run began."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import NamedTuple

from rolebound.workspaces._paths import parents

from ._entries import GITLINK
from ._plumbing import split
from ._repository import Repository
from ._unfinished import refuse_unfinished

# These hide themselves with a .gitignore of their own, which would come after the rules are read.
_CACHE_RULES = (
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    "**/__pycache__/*.pyc",
    ".rolebound-*.tmp",  # Ours, left by a write that was killed.
)
_RULE_FILES = (".gitignore", ".gitattributes")
_SETTINGS = ("autocrlf", "eol", "filemode", "symlinks", "ignorecase", "precomposeunicode")
# In `info/attributes` this outranks every .gitattributes, so only our own lines after it count.
_NO_ATTRIBUTES = (
    "[attr]binary -diff -merge -text",
    "* !text !eol !crlf !ident !filter !working-tree-encoding",
)


class SnapshotRules(NamedTuple):
    """It is stored as JSON in `Origin.pinned`, so its fields keep their names."""

    base: str
    """The tree of the starting commit."""
    ignore: str
    """Every ignore rule, as the text of one file at the top."""
    attributes: str
    """Every attribute, likewise."""
    settings: Mapping[str, str]
    filters: Mapping[str, str]
    """Each configured filter, with its smudge command."""
    absent: Sequence[str]
    """What a sparse checkout left out."""
    submodules: Sequence[str]
    nested: Mapping[str, str]
    """The rules of each repository within this one, as JSON."""
    work_folders: Sequence[str] | None = None
    """The folders that held untracked work, which no marker can turn into a tool's.

    None for a run that began when litter counted as work. For such a run it still does.
    """

    def dumps(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def loads(cls, text: str) -> SnapshotRules:
        return cls(**json.loads(text))

    @property
    def config(self) -> list[str]:
        return [f"core.{name}={value}" for name, value in self.settings.items()]

    @property
    def converts(self) -> bool:
        """Whether a file's bytes can differ from those of its blob."""
        return self.settings["autocrlf"] != "false" or self.attributes.count("\n") > 2


class _Listing(NamedTuple):
    """The paths in a work tree that bear on its rules."""

    rule_files: list[str]
    skipped: list[str]
    submodules: list[str]
    unmerged: list[str]


_RuleFile = tuple[str, bytes | None]
"""The folder that a file's rules apply to, and its content if it exists."""


def read_rules(repository: Repository, base: str, *, idle: bool = False) -> SnapshotRules:
    """Read the rules as they are now. With `idle`, refuse a merge that is not finished."""
    repository.refuse_old_git()
    config, listing = _config(repository), _list(repository)
    if idle:
        refuse_unfinished(repository, listing.unmerged)
    settings = {name: config[f"core.{name}"] for name in _SETTINGS if f"core.{name}" in config}
    drivers = (re.fullmatch(r"filter\.(.+)\.(clean|process)", name) for name in config)
    ignore_files = _files_named(".gitignore", repository, base, listing)
    attribute_files = _files_named(".gitattributes", repository, base, listing)
    return SnapshotRules(
        base=base,
        ignore=_ignore_text(repository, config, ignore_files),
        attributes=_attributes_text(repository, config, attribute_files),
        settings={"autocrlf": "false", "filemode": "true", **settings},
        filters={m[1]: config.get(f"filter.{m[1]}.smudge", "") for m in drivers if m},
        absent=_absent(repository, listing.skipped),
        submodules=listing.submodules,
        nested={},
        work_folders=(),
    )


def _config(repository: Repository) -> dict[str, str]:
    items = (item.partition("\n") for item in split(repository.git("config", "--list", "-z")))
    return {name: value if has_value else "true" for name, has_value, value in items}


def _list(repository: Repository) -> _Listing:
    # The negations also list rule files that are themselves ignored, which git still obeys.
    rows = repository.git(
        *("ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"),
        *("-x", "!.gitignore", "-x", "!.gitattributes"),
        config=["core.sparseCheckout=false"],
    )
    listing = _Listing([], [], [], [])
    for row in filter(_may_bear_on_rules, split(rows)):
        path = row[2:] if row[0] == "?" else row.partition("\t")[2]
        if posixpath.basename(path) in _RULE_FILES:
            listing.rule_files.append(path)
        if row[0] == "S":
            listing.skipped.append(path)
        elif row[0] == "M":
            listing.unmerged.append(path)
        elif row[0] != "?" and row[2:8] == GITLINK:
            listing.submodules.append(path)
    return listing


def _may_bear_on_rules(row: str) -> bool:
    """Nearly every row is of an ordinary tracked file."""
    return not row.startswith("H 100") or row.endswith(_RULE_FILES)


def _files_named(
    name: str, repository: Repository, base: str, listing: _Listing
) -> list[_RuleFile]:
    """The rule files of one kind, outermost first, even if a sparse checkout lacks them."""
    paths = sorted((p for p in listing.rule_files if posixpath.basename(p) == name), key=len)
    sparse = repository.objects.read(base, set(paths).intersection(listing.skipped))
    read = repository.system.read
    return [(posixpath.dirname(p), read(f"{repository.top}/{p}") or sparse.get(p)) for p in paths]


def _ignore_text(repository: Repository, config: Mapping[str, str], files: list[_RuleFile]) -> str:
    user = _user_file(repository, config.get("core.excludesfile"), "ignore")
    info = f"{repository.common_dir}/info/exclude"
    read = repository.system.read
    weakest_first = [("", read(user)), ("", read(info)), *files]
    return _text([*starmap(_ignore_rule, _rules_in(weakest_first)), *_CACHE_RULES])


def _attributes_text(
    repository: Repository, config: Mapping[str, str], files: list[_RuleFile]
) -> str:
    user = _user_file(repository, config.get("core.attributesfile"), "attributes")
    info = f"{repository.common_dir}/info/attributes"
    read = repository.system.read
    weakest_first = [("", read(user)), *files, ("", read(info))]
    return _text([*_NO_ATTRIBUTES, *starmap(_attribute_rule, _rules_in(weakest_first))])


def _rules_in(files: Iterable[_RuleFile]) -> Iterator[tuple[str, str]]:
    """Each rule with its folder."""
    return ((folder, rule) for folder, data in files for rule in _lines(data or b""))


def _user_file(repository: Repository, configured: str | None, default: str) -> str:
    home = repository.environment.get("HOME", "/nonexistent")
    if configured is None:
        return f"{repository.environment.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/{default}"
    return posixpath.join(repository.top, re.sub("^~/", lambda _: f"{home}/", configured))


def _absent(repository: Repository, skipped: Sequence[str]) -> list[str]:
    """The outermost missing folder or file above each path that git was told to skip."""
    names = {name for path in skipped for name in (path, *parents(path))}
    missing = names - repository.system.stat(repository.top, names).keys()
    return sorted(name for name in missing if posixpath.dirname(name) not in missing)


def _lines(data: bytes) -> Iterator[str]:
    for rule in os.fsdecode(data.removeprefix(b"\xef\xbb\xbf")).split("\n"):
        if (rule := rule.removesuffix("\r")).strip() and not rule.startswith("#"):
            yield rule


def _text(rules: Iterable[str]) -> str:
    return "".join(f"{rule}\n" for rule in rules)


def _ignore_rule(folder: str, rule: str) -> str:
    pattern = rule.removeprefix("!")
    if not pattern.strip(" /"):
        return ""
    return (
        "!" * rule.startswith("!") + _anchor(folder, pattern.rstrip(" ")) + _rest(folder, pattern)
    )


def _attribute_rule(folder: str, rule: str) -> str:
    rule = rule.lstrip()
    if folder and rule.startswith(("[attr]", "!", "#")):
        return ""  # Git does not obey these in a subfolder.
    found = re.match(r'"((?:\\.|[^"])*)"|\S*', rule)
    assert found
    quote = '"' * (found[1] is not None)
    return quote + _anchor(folder, found[1] or found[0]) + _rest(folder, rule[len(quote) :])


def _anchor(folder: str, pattern: str) -> str:
    """What to put before a subfolder's pattern so that it means the same at the top."""
    if not folder:
        return ""
    name = re.sub(r"[*?[]", r"[\g<0>]", folder)
    name = re.sub(r"[ \t\r\n]", "[[:space:]]", re.sub(r'[\\"]', "?", name))
    return f"/{name}/" if "/" in pattern.rstrip("/") else f"/{name}/**/"


def _rest(folder: str, pattern: str) -> str:
    return pattern.removeprefix("/") if folder else pattern
