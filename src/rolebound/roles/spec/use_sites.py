"""The guard that looks up the files and lines which the settings table cites in `used_at`."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from rolebound import Context, RunView, Unmet, fact, guard
from rolebound.facts import snapshot
from rolebound.roles.spec.actions import Submit
from rolebound.roles.spec.plan import refuse_problems
from rolebound.roles.spec.records.writer import is_stored, store_of
from rolebound.roles.spec.work import work, write_paths

_CITATION = re.compile(
    r"(?P<name>[\w./+@~-]*[\w+])(?:[`'\"]?(?::|#L|,? \(?lines? )(?P<line>\d{1,9}))?", re.IGNORECASE
)
_URL = re.compile(r"\w+://\S+")
# By these, and by the suffixes of the work itself, `fit.py` is a file and `random.seed` is not.
_SUFFIXES = {".py", ".r", ".jl", ".sh", ".js", ".sql", ".json", ".toml", ".yaml", ".yml", ".ini"}


@fact(name="missing_use_sites")
def missing_use_sites(context: Context) -> tuple[str, ...]:
    plan, store = context.action, store_of(context.run.brief.project)
    prepared = [file.path for file in context.get(work).files]
    suffixes = _SUFFIXES | {_suffix(path) for path in prepared if _suffix(path)}
    present = context.workspace.files(context.get(snapshot).tree)
    # A preserved copy of a script that has since been removed is no place to use a setting.
    paths = {path for path in present if not is_stored(store, path)} | write_paths(context.run)
    return tuple(
        f"{row.name}: {problem}"
        for row in plan.settings
        for citation in _CITATION.finditer(_URL.sub("", row.used_at))
        if (problem := _problem(context, citation, paths, suffixes))
    )


@guard(missing_use_sites, name="use_sites_exist")
def use_sites_exist(run: RunView, _: Submit, missing: tuple[str, ...]) -> Iterator[Unmet]:
    yield from refuse_problems(
        missing,
        "Give the file and line where your code uses it. For a library's default, give the line "
        "that calls the library.",
    )


def _problem(
    context: Context, citation: re.Match[str], paths: Collection[str], suffixes: Collection[str]
) -> str | None:
    name, line = citation["name"], citation["line"]
    places = [Path(context.workspace.root, path) for path in _meant(context, citation, paths)]
    if not places:
        is_file = _suffix(name) in suffixes or (line and ("/" in name or _suffix(name)))
        is_call = citation.string.startswith("(", citation.end("name"))  # as `reply.json()` is
        is_missing = is_file and not (is_call or _is_of_runtime(name, context.action.runtime))
        return f"there is no file {name}." if is_missing else None
    if line and not any(_may_have_line(place, int(line)) for place in places):
        return f"{name} has no line {line}."
    return None


def _meant(context: Context, citation: re.Match[str], paths: Collection[str]) -> list[str]:
    """The files that a name may mean: it may lack its folders, or start from a command's."""
    name, up_to_name = citation["name"], citation.string[: citation.end("name")]
    ending = "/" + posixpath.normpath(name)
    meant = [path for path in paths if f"/{path}".endswith(ending)]
    # A name with a space or the like is matched only from there on.
    unusual = (path for path in paths if not _CITATION.fullmatch(path))
    meant += [path for path in unusual if up_to_name.endswith(posixpath.basename(path))]
    folders = {".", *(call.cwd for call in context.action.commands)}
    direct = (os.path.join(context.workspace.root, folder, name) for folder in folders)
    return [*meant, *filter(os.path.isfile, direct)]


def _suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if suffix[1:2].isalpha() else ""


def _is_of_runtime(name: str, runtime: str) -> bool:
    """Whether a name is, or is inside, something that the stated runtime lists."""
    listed = {found["name"].casefold() for found in _CITATION.finditer(runtime)}
    return name.split("/")[0].casefold() in listed


def _may_have_line(place: Path, line: int) -> bool:
    if not place.is_file():
        return True  # a command is yet to write it
    with place.open(encoding="utf-8", errors="replace") as lines:
        return any(number == line for number, _ in enumerate(lines, 1))
