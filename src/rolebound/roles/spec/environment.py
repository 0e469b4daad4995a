"""What the commands depend on besides the work: the platform, programs and variables."""

from __future__ import annotations

import json
import os
import platform
import shutil
from collections.abc import Mapping

from attrs import frozen

from rolebound import Context, RunView, fact
from rolebound.roles.spec.actions import Call, Submit
from rolebound.roles.spec.records.graph import File, fingerprint, fingerprints
from rolebound.roles.spec.terms import Terms, latest, submitted_plan
from rolebound.roles.spec.work import not_work, work


@frozen
class Environment:
    platform: str
    programs: tuple[File | None, ...]
    """What each command would start. None if it is missing, or is yet to be built."""
    consulted: tuple[File, ...] = ()
    """Files that are no work or input, yet may bear on it: named by an argument, or disowned."""


def variables(plan: Submit, call: Call) -> dict[str, str]:
    """A command's whole environment."""
    values = {row.name: row.value for row in plan.settings if row.name in call.environment}
    return {name: as_text(value) for name, value in values.items()}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@fact(name="environment")
def environment(context: Context) -> Environment:
    action = context.action
    plan = action if isinstance(action, Submit) else submitted_plan(context.run)
    inherited = context.executor.environment()
    programs = (
        None
        if is_built(context.run, call)
        else _program(context.workspace.root, call, {**inherited, **variables(plan, call)})
        for call in plan.commands
    )
    return Environment(platform.platform(), tuple(programs), _consulted(context, plan))


def named_paths(plan: Submit) -> set[str]:
    """Each argument, read as the path that it may be."""
    return {
        os.path.join(call.cwd, text)
        for call in plan.commands
        for argument in call.argv[1:]
        for text in (argument, argument.partition("=")[2])
        if not text.startswith(("/dev/", "/proc/", "/sys/"))
    }


def _consulted(context: Context, plan: Submit) -> tuple[File, ...]:
    paths = set(map(context.workspace.locate, named_paths(plan) | context.run.disowned))
    paths -= context.get(not_work) | {file.path for file in context.get(work).files}
    return tuple(fingerprints(context.workspace.root, paths).values())


def is_built(run: RunView, call: Call) -> bool:
    """Whether a command's program is itself an output, of an earlier command."""
    path = os.path.normpath(os.path.join(call.cwd, *call.argv[:1]))
    return path in latest(run, Terms).write_paths


def _program(root: str, call: Call, variables: Mapping[str, str]) -> File | None:
    name, folder = "".join(call.argv[:1]), os.path.join(root, call.cwd)
    search = [os.path.join(folder, place) for place in variables.get("PATH", "").split(os.pathsep)]
    if "\0" in name + folder + "".join(search):
        return None
    found = shutil.which(os.path.join(folder, name) if "/" in name else name, path=":".join(search))
    if not found:
        return None
    # Started by the name that it was found under: that is how a virtual environment is chosen.
    real = fingerprint(root, os.path.realpath(found))
    return File(os.path.normpath(found), real.sha256, real.size)
