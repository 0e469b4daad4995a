"""`rolebound init`: find a project's checks and agents, and set the assistant up to guard them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from rolebound import workspaces
from rolebound.cli._assistant import set_up
from rolebound.cli._command import JSON, REPO, Args, Exit, Result, UsageError, command, option
from rolebound.cli._settings import Settings
from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._setup.checks import Found, LeftOut, find_checks
from rolebound.cli._setup.diagnosis import diagnose, sound_settings
from rolebound.cli._setup.edits import Edits
from rolebound.cli._setup.originals import Originals
from rolebound.cli._setup.program import COMMAND, choose_program, is_gone
from rolebound.cli._setup.project import installed_agents, project_files, project_root
from rolebound.cli._setup.questions import ask_for_agents, ask_for_checks, confirm, tell
from rolebound.cli._setup.report import Remark, report
from rolebound.cli._setup.settings_entry import AssistantSettings


@command(
    option("-y", "--yes", action="store_true", help="take what is found, and ask nothing"),
    option(
        "--agent",
        action="append",
        choices=list(AGENTS),
        help="a coding agent to guard; repeat it (default: those in use)",
    ),
    option(
        "--check",
        action="append",
        metavar="COMMAND",
        help="what must pass; repeat it (default: the project's own)",
    ),
    COMMAND,
    REPO,
    JSON,
)
def init(args: Args) -> Result:
    """Guard this project's coding agents: write the settings, add the hooks, and try the checks.

    It can be repeated, and keeps your checks, your role, the program that the hooks run and any
    time limit that you raised. With no terminal and no --yes, it only shows what it found. Other
    entries and comments in the agents' files stay as they are, and if any file cannot be read, none
    is written. The scripts for OpenCode and pi are replaced whole. It writes no absolute path in
    the settings.
    """
    root = project_root(args.repo)
    workspaces.GitWorkspace(root)  # It raises outside a repository.
    settings = sound_settings(root) or Settings()
    present = _commands(settings)
    guesses = [] if args.check or present else find_checks(root, project_files(root))
    checks = args.check or present or [g.command for g in guesses if isinstance(g, Found)]
    left_out = [guess.reason for guess in guesses if isinstance(guess, LeftOut)]
    names = args.agent or [agent.name for agent in installed_agents(root) or _in_use(root)]

    if not args.yes:
        tell(_plan(root, checks, left_out, names))
        if not sys.stdin.isatty():
            raise UsageError(
                "There is no terminal to ask in. Pass --yes to go ahead, with --check COMMAND or "
                "--agent NAME for any that should be different."
            )
        checks, names = ask_for_checks(checks), ask_for_agents(names)
        if not confirm("Write the settings, add the hooks and run the checks?"):
            return Result("Nothing was changed.", {"changed": []}, Exit.REFUSED)
    _require_both(checks, left_out, names)
    new_checks = None if checks == present else _portable(root, checks)

    changed = _write(root, AssistantSettings(settings.file, new_checks), names, args.command)
    set_up(root)

    sections = diagnose(root)
    sections["Checks"] += [Remark("note", f"Left out: {reason}") for reason in left_out]
    return report(sections, changed)


def _write(
    root: Path, settings: AssistantSettings, names: Sequence[str], program: str | None
) -> list[str]:
    edits, originals = Edits(root), Originals(root)
    owns_role = originals.wrote_role(settings.path) or not settings.has_role(root)
    edits.add([evolve(settings, owns_role=owns_role)], "")
    for name in names:
        edits.add(AGENTS[name].hooks, _program(root, AGENTS[name], program))
    changed = edits.save()
    originals.note_role(settings.path, is_ours=owns_role)
    return changed


def _commands(settings: Settings) -> list[str]:
    checks = settings.brief.get("checks") or ()
    return [check if isinstance(check, str) else check["command"] for check in checks]


def _in_use(root: Path) -> list[Agent]:
    return [agent for agent in AGENTS.values() if agent.is_in_use(root)]


def _plan(root: Path, checks: Sequence[str], left_out: Sequence[str], names: Sequence[str]) -> str:
    lines = [f"Project  {root}"]
    lines += [f"Check    {check}" for check in checks] or ["Check    none found"]
    lines += [f"Left out {reason}" for reason in left_out]
    return "\n".join([*lines, f"Agents   {' '.join(names) or 'none found'}"])


def _require_both(checks: Sequence[str], left_out: Sequence[str], names: Sequence[str]) -> None:
    lacking = []
    if not checks:
        lacking += ["No check was found.", *left_out, 'Name one, as in --check "make test".']
    if not names:
        lacking += [f"No coding agent was found. Pass --agent with one of: {', '.join(AGENTS)}."]
    if lacking:
        raise UsageError(" ".join(lacking))


def _portable(root: Path, checks: Sequence[str]) -> list[str]:
    """The settings are shared; and a path into the project would test it, and not its copy."""
    local = {str(root), str(root.resolve()), os.path.expanduser("~")} - {"/"}
    for check in checks:
        if not check.strip():
            raise UsageError("A check cannot be blank.")
        for path in sorted(local, reverse=True):
            if re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w.-])", check):
                raise UsageError(
                    f"`{check}` names {path}, which is this machine's alone. Give paths from the "
                    "project's root, where checks run, or from $HOME."
                )
    return list(dict.fromkeys(checks))


def _program(root: Path, agent: Agent, given: str | None) -> str:
    """What the project's hooks run already stays, unless it is gone."""
    if given is None:
        for other in (agent, *installed_agents(root)):
            for program in other.installed_programs(root):
                # Another agent's variable for the project's folder means nothing to this one.
                if not is_gone(program) and (other is agent or "$" not in program):
                    return program
    return choose_program(given)
