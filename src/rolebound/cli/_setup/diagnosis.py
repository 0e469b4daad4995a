"""Whether a project's settings are sound, and its agents' hooks will fire."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rolebound import roles
from rolebound._codec import MalformedError, structure
from rolebound._text import clip, listing, one_line
from rolebound.cli._assistant import unproven_paths
from rolebound.cli._command import UsageError
from rolebound.cli._role_loader import load_recorded_role
from rolebound.cli._settings import (
    OWN_FILE,
    PYPROJECT,
    Settings,
    read_settings_files,
    settings_in,
    settings_table,
)
from rolebound.cli._setup.agent import Agent, mentions_us
from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._setup.check_remarks import check_remarks
from rolebound.cli._setup.edits import Edits, read_document
from rolebound.cli._setup.program import is_gone, is_relative, names_this_machine
from rolebound.cli._setup.project import installed_agents
from rolebound.cli._setup.report import Remark
from rolebound.cli._setup.trial import HooksExecutor
from rolebound.errors import RoleboundError
from rolebound.hosts._hooks.dialect import TIME_LIMIT
from rolebound.ports import Command
from rolebound.testproof import CheckedBrief


def diagnose(root: Path, *, run_checks: bool = True) -> dict[str, list[Remark]]:
    """The report's sections. This starts the hooks' program, and the project's checks."""
    try:
        settings = sound_settings(root)
        about_settings = list(_settings_remarks(root, settings))
    except RoleboundError as error:
        settings, about_settings = None, [Remark("problem", str(error))]
    return {
        "Settings": about_settings,
        "Agents": list(_agents_remarks(root)),
        "Checks": list(check_remarks(root, settings)) if settings and run_checks else [],
    }


def sound_settings(root: Path) -> Settings | None:
    """The settings, held to what a run would ask of them. It imports no role of the project's."""
    settings = settings_in(root)
    if settings:
        if ":" not in settings.role:
            load_recorded_role(settings.role, {})
        settings.budget_for(roles.mission_worker)
        try:
            structure(settings.for_brief(CheckedBrief) | {"id": "-", "goal": "-"}, CheckedBrief)
        except MalformedError as error:
            raise UsageError(f"{settings.file}: {error}") from error
    return settings


def _settings_remarks(root: Path, settings: Settings | None) -> Iterator[Remark]:
    if settings is None:
        yield Remark("problem", f"There are no settings in {root}. Run `rolebound init`.")
        return
    if settings.is_assistant:
        yield Remark("ok", f"{settings.file}: the assistant guards every prompt.")
        if paths := unproven_paths(root):
            yield Remark("note", f"An agent's changes are unproven: {listing(paths)}.")
    else:
        unguarded = 'To guard a prompt with no `rolebound start`, set role = "assistant".'
        yield Remark("note", f"{settings.file}: the role is {settings.role}. {unguarded}")
    if settings.observe_only:
        yield Remark("note", "observe_only is set, so refusals are recorded and not enforced.")
    if settings.file == OWN_FILE and _pyproject_has_settings(root):
        yield Remark(
            "note", f"[tool.rolebound] in {PYPROJECT} is not read, as there is {OWN_FILE}."
        )


def _pyproject_has_settings(root: Path) -> bool:
    with suppress(UsageError):  # It is not read, so nothing in it is our problem.
        return settings_table(PYPROJECT, read_settings_files(root).get(PYPROJECT, b"")) is not None
    return False


def _agents_remarks(root: Path) -> Iterator[Remark]:
    installed, programs = installed_agents(root), set()
    if not installed:
        yield Remark("problem", "No agent has our hooks. Run `rolebound init --agent NAME`.")
    for agent in installed:
        try:
            problems = list(_problems(root, agent))
            programs.update(agent.installed_programs(root))
        except UsageError as error:
            problems = [str(error)]
        yield from (Remark("problem", f"{agent.title}: {problem}") for problem in problems)
        if not problems:
            yield Remark(
                "ok", f"{agent.title}: the hooks are installed.\nLeft to you: {agent.to_do}"
            )
    for agent in AGENTS.values():
        if agent not in installed and agent.is_in_use(root):
            remedy = f"`rolebound init --agent {agent.name}` adds them."
            yield Remark("note", f"{agent.title} seems to be in use, and has no hooks. {remedy}")
    remedy = 'run `rolebound init --command "uv run rolebound"`, or what works for everyone.'
    if any(map(names_this_machine, programs)):
        risk = "The hooks name this machine's rolebound, and would block an agent on any other."
        yield Remark("note", f"{risk}\nBefore you commit them, {remedy}")
    if any(map(is_relative, programs)):
        risk = "The hooks name rolebound by a relative path, which fails in a subfolder."
        yield Remark("note", f"{risk}\nTo avoid that, {remedy}")


def _problems(root: Path, agent: Agent) -> Iterator[str]:
    server = agent.server(root)
    has_server = mentions_us(root / server.file.path)
    servers = server.programs(read_document(root, server.file)) if has_server else []
    again = f"Run `rolebound {'install' if servers else 'init --agent'} {agent.name}`."
    programs = agent.installed_programs(root)
    edits = Edits(root)
    edits.add(agent.hooks, programs[0] if programs else "rolebound")
    if outdated := edits.changed():
        yield f"hooks are missing or out of date in {listing(outdated)}. {again}"
    for program in programs:
        if is_gone(program):
            yield f"the hooks run {program}, which no longer exists. {again}"
        elif failure := _why_it_fails(root, agent, program):
            remedy = "Mend that, or name another with `rolebound init --command`."
            yield f"the hooks run {program}, which {failure}\n{remedy}"
    yield from agent.obstacles(root)
    for program in filter(is_gone, servers):
        yield f"the MCP server runs {program}, which no longer exists. {again}"


def _why_it_fails(root: Path, agent: Agent, program: str) -> str | None:
    """It is asked about a command that came with the assistant, and that 0.1.0 lacks."""
    command = Command(
        argv=("sh", "-c", f"{program} doctor --help"),
        cwd=str(root),
        env={f"{agent.name.upper()}_PROJECT_DIR": str(root)},
        timeout=TIME_LIMIT,
    )
    outcome = HooksExecutor().run(command)
    if outcome.exit_code == 0:
        return None
    said = clip(one_line(os.fsdecode(outcome.stderr)), 300) or "it gave no reason."
    if '"doctor" is not a command' in said:
        return "is an older release than this one."
    return f"cannot start with no virtual environment active: {said}"
