"""The rules that decide what a tree holds, as they stood when the run began."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rolebound.workspaces._trees import parents

from ._repository import GITLINK, Repository, refuse_unfinished, split

# These hide themselves with a .gitignore of their own, which would come too late to be pinned.
_CACHE_RULES = (
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    "**/__pycache__/*.pyc",
    ".rolebound-*.tmp",  # Ours, left by a write that was killed.
)
_SETTINGS = ("autocrlf", "eol", "filemode", "symlinks", "ignorecase", "precomposeunicode")
# In `info/attributes` this outranks every .gitattributes, so only the pinned lines after it count.
_NO_ATTRIBUTES = (
    "[attr]binary -diff -merge -text",
    "* !text !eol !crlf !ident !filter !working-tree-encoding",
)


class Pins(NamedTuple):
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
    """The pins of each repository within this one, as JSON."""
    work_folders: Sequence[str] | None = None
    """The folders that held untracked work, which no marker can turn into a tool's.

    None for a run that began when litter counted as work. For such a run it still does.
    """

    def dumps(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def loads(cls, text: str) -> Pins:
        return cls(**json.loads(text))

    @property
    def config(self) -> list[str]:
        return [f"core.{name}={value}" for name, value in self.settings.items()]

    @property
    def converts(self) -> bool:
        """Whether a file's bytes can differ from those of its blob."""
        return self.settings["autocrlf"] != "false" or self.attributes.count("\n") > 2


def pin(repository: Repository, base: str, *, idle: bool = False) -> Pins:
    """Read the rules as they are now. With `idle`, refuse a merge that is not finished."""
    repository.refuse_old_git()
    listed = split(repository.git("config", "--list", "-z"))
    config = {k: v if has else "true" for k, has, v in (item.partition("\n") for item in listed)}
    # The negations also list rule files that are themselves ignored, which git still obeys.
    rows = repository.git(
        *("ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"),
        *("-x", "!.gitignore", "-x", "!.gitattributes"),
        config=["core.sparseCheckout=false"],
    )
    rules, skipped, submodules, unmerged = [], [], [], []
    for row in split(rows):
        path = row[2:] if row[0] == "?" else row.partition("\t")[2]
        if posixpath.basename(path) in (".gitignore", ".gitattributes"):
            rules.append(path)
        if row[0] == "S":
            skipped.append(path)
        elif row[0] == "M":
            unmerged.append(path)
        elif row[0] != "?" and row[2:8] == GITLINK:
            submodules.append(path)
    if idle:
        refuse_unfinished(repository, unmerged)

    def gather(name: str, setting: str, default: str, info: str) -> Iterator[tuple[str, str]]:
        """Each rule with its folder, the weakest first."""
        paths = sorted((p for p in rules if posixpath.basename(p) == name), key=len)
        sparse = repository.read(base, set(paths).intersection(skipped))
        files = [
            (
                posixpath.dirname(p),
                repository.machine.read(f"{repository.top}/{p}") or sparse.get(p),
            )
            for p in paths
        ]
        own = ("", repository.machine.read(f"{repository.common_dir}/info/{info}"))
        user = ("", repository.machine.read(_user_file(repository, config.get(setting), default)))
        ordered = [user, own, *files] if info == "exclude" else [user, *files, own]
        return ((folder, rule) for folder, data in ordered for rule in _lines(data or b""))

    ignore = gather(".gitignore", "core.excludesfile", "ignore", "exclude")
    attributes = gather(".gitattributes", "core.attributesfile", "attributes", "attributes")
    settings = {name: config[f"core.{name}"] for name in _SETTINGS if f"core.{name}" in config}
    drivers = (re.fullmatch(r"filter\.(.+)\.(clean|process)", name) for name in config)
    return Pins(
        base=base,
        ignore=_text([*(_ignore_rule(*item) for item in ignore), *_CACHE_RULES]),
        attributes=_text([*_NO_ATTRIBUTES, *(_attribute_rule(*item) for item in attributes)]),
        settings={"autocrlf": "false", "filemode": "true", **settings},
        filters={m[1]: config.get(f"filter.{m[1]}.smudge", "") for m in drivers if m},
        absent=_absent(repository, skipped),
        submodules=submodules,
        nested={},
        work_folders=(),
    )


def _user_file(repository: Repository, configured: str | None, default: str) -> str:
    home = repository.environment.get("HOME", "/nonexistent")
    if configured is None:
        return f"{repository.environment.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/{default}"
    return posixpath.join(repository.top, re.sub("^~/", lambda _: f"{home}/", configured))


def _absent(repository: Repository, skipped: Sequence[str]) -> list[str]:
    """The outermost missing folder or file above each path that git was told to skip."""
    names = {name for path in skipped for name in (path, *parents(path))}
    missing = names - repository.machine.stat(repository.top, names).keys()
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
