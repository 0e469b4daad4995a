"""Getting our code into each Python that a check starts, by a `sitecustomize` on PYTHONPATH."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterable

from rolebound.runners import Request, reporters

# A module that only runs a source of ours. Under a made-up file name, that source stays out of the
# project's coverage. The module may lie among the project's files, so linters are to pass it by.
_LOADER = """\
# flake8: noqa
# type: ignore
# pylint: skip-file
# fmt: off
with open({path!r}, "rb") as _file:  # pragma: no cover
    exec(compile(_file.read(), "<rolebound>", "exec"))
"""

# The check's own bash runs this first. If the program starts with `python -E`, a copy without that
# option goes on PATH. Then BASH_ENV is as it was, for any other bash.
_WITHOUT_E = """\
if _program=$(type -P {program}) && read -r _line <"$_program" && [[ $_line == '#!'*' -E' ]]; then
    mkdir -p {folder}
    sed '1s/ -E$//' "$_program" >{folder}/{program} && chmod +x {folder}/{program}
    PATH={folder}:$PATH
fi 2>/dev/null
BASH_ENV={earlier}
if [ -z "$BASH_ENV" ]; then unset BASH_ENV; elif [ -r "$BASH_ENV" ]; then . "$BASH_ENV"; fi
"""


def reporter(name: str) -> bytes:
    """The source of a reporter, with the part that the reporters share."""
    return reporters.source("python_report.py") + reporters.source(name)


def provide(request: Request, module: str, source: bytes) -> None:
    """Make a module importable in the check."""
    loader = _loader(request, module, source)
    request.put(f"python/{module}.py", loader)
    _put_on_the_path(request)
    for folder in _own_python_path(request):
        request.plant(posixpath.join(folder, f"{module}.py"), loader)


def after_import(request: Request, module: str, source: bytes) -> None:
    """Have the check run this source as soon as it has imported that module."""
    request.put(f"python/after_import/{module}", source)
    request.put("python/sitecustomize.py", _startup(request))
    _put_on_the_path(request)


def reach_despite_own_path(request: Request) -> None:
    """Have `after_import` hold where the check sets a PYTHONPATH of its own."""
    for folder in _own_python_path(request):
        place = posixpath.join(folder, "sitecustomize")
        # A package is found before the project's module of that name, which it then runs.
        suffix = "/__init__.py" if f"{place}.py" in request.files else ".py"
        request.plant(place + suffix, _startup(request))


def reach_despite_pipx(request: Request, program: str) -> None:
    """Have `after_import` hold in a program that pipx installed, which ignores PYTHONPATH."""
    prelude = _WITHOUT_E.format(
        program=program,
        folder=shlex.quote(f"{request.exchange}/bin-{program}"),
        earlier=shlex.quote(request.get("BASH_ENV")),
    )
    request.env["BASH_ENV"] = request.put(f"python/{program}.bash", prelude.encode())


def _startup(request: Request) -> bytes:
    setting = f"OURS = {request.exchange + '/python'!r}\n".encode()
    return _loader(request, "sitecustomize", setting + reporters.source("python_startup.py"))


def _loader(request: Request, module: str, source: bytes) -> bytes:
    return _LOADER.format(path=request.put(f"python/{module}.source", source)).encode()


def _put_on_the_path(request: Request) -> None:
    """At the front, since only the first `sitecustomize` is run."""
    ours, present = f"{request.exchange}/python", request.get("PYTHONPATH")
    if ours not in present.split(":"):
        request.env["PYTHONPATH"] = f"{ours}:{present}" if present else ours


def _own_python_path(request: Request) -> list[str]:
    return sorted(folders_that_hide_ours(request.script, request.files))


def folders_that_hide_ours(script: str, files: Iterable[str]) -> set[str]:
    """The folders that a script may put on PYTHONPATH, where that keeps our code from running.

    It does if they take the place of what is inherited, or have a `sitecustomize` of their own.
    """
    settings = re.findall(r"PYTHONPATH\s*:?=[ \t]*(\S*)", script)
    if not settings:
        return set()
    files = set(files)
    folders = {"", *(path[: at.start()] for path in files for at in re.finditer("/", path))}
    homes = ["", *re.findall(r"(?:\bcd|-C) +([\w./-]+)", script)]
    entries = [_relative(entry) for setting in settings for entry in setting.split(":")]
    places = {posixpath.normpath(posixpath.join(home, e)) for home in homes for e in entries}
    named = {"" if place == "." else place for place in places} & folders
    if all("PYTHONPATH" in setting for setting in settings):
        return {folder for folder in named if posixpath.join(folder, "sitecustomize.py") in files}
    return named


def _relative(entry: str) -> str:
    """An entry without its quotes, or the variable such as $PWD that it starts with."""
    return re.sub(r"^[\"']?(\$\(.*?\)|\$?\{.*?\}|\$\w+|`.*?`)?/?|[\"';]$", "", entry)
