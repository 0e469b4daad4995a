"""`rolebound start`: begin a run, which goes on after the command returns."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import cast

from rolebound import executors, workspaces
from rolebound._disk import file_name
from rolebound._engine.run import Run
from rolebound._engine.start import check_before_taking_over, new_run_id
from rolebound._secrets import redact
from rolebound._store_urls import path_in, with_path
from rolebound._work.brief import Brief
from rolebound.cli._briefs import BRIEF_OPTIONS, build_brief, given_fields
from rolebound.cli._catalog import RunCatalog
from rolebound.cli._command import JSON, RUN_OPTIONS, Args, Result, UsageError, command, option
from rolebound.cli._input import Table, without_none
from rolebound.cli._launch_record import LaunchRecord
from rolebound.cli._new_run import (
    HANDOFF_DIR,
    NEW_RUN_ID,
    detach_and_report,
    free_workspace,
    recording_launch,
)
from rolebound.cli._red_checks import red_checks
from rolebound.cli._role_loader import load_current_role
from rolebound.cli._settings import Settings, find_settings
from rolebound.cli._terminal import progress, write
from rolebound.cli._trust import trust_launch


@command(
    *BRIEF_OPTIONS,
    option("--id", help="the assignment's id"),
    option("--goal", help="what to do"),
    option("--from", dest="upstream", metavar="PATH", help="the role's own files, such as a plan"),
    NEW_RUN_ID,
    HANDOFF_DIR,
    option("--observe-only", action="store_true", help="record refusals, and enforce none"),
    option("--take-over", action="store_true", help="end the live run here first"),
    option("--skip-baseline", action="store_true", help="run no check yet, and so warn of none"),
    *RUN_OPTIONS,
    JSON,
)
def start(args: Args) -> Result:
    """Begin a run.

    A field of the brief is taken from the flags, or else from BRIEF, from --from or from the
    project's settings, in that order. The checks are run at once, with a warning for each that is
    red already, and finish reuses their results unless a check could not start or load its tests.
    No process owns the run: it lasts until a tool, a budget, abort or the end of its coding agent's
    session ends it.
    """
    root, defaults = find_settings(args.repo)
    name = args.role or defaults.worker_role
    role, sources = load_current_role(name, root)
    kind = workspaces.GitWorkspace if role.workspace == "git" else workspaces.FolderWorkspace
    catalog = RunCatalog(kind(root))
    given = given_fields(args, role.brief) | without_none(id=args.id, goal=args.goal)
    brief = build_brief(
        role, args.upstream, given, defaults.for_brief(role.brief, is_own=name == defaults.role)
    )
    url = _durable_url(args.store, Path.cwd()) or _durable_url(defaults.store, root)
    handoff_dir = args.handoff_dir or _default_handoff_dir(defaults, root, brief)
    budget = defaults.budget_for(role)
    allow_env = [*defaults.allow_env, *(args.allow_env or ())]
    launch = trust_launch(LaunchRecord(name, url, sources, defaults.tools, allow_env=allow_env))
    run_id = args.run_id or new_run_id(brief)
    if args.take_over:
        _check_before_ending_a_run(catalog, brief, url)
    free_workspace(catalog, run_id, take_over=args.take_over)
    with recording_launch(catalog, run_id, launch):
        run = Run.start(
            role,
            brief,
            workspace=catalog.workspace,
            store=catalog.store(url),
            executor=executors.SubprocessExecutor(allow_env),
            run_id=run_id,
            handoff_dir=handoff_dir,
            budget=budget,
            observe_only=args.observe_only or defaults.observe_only,
            take_over=args.take_over,
        )
    text, data, _ = detach_and_report(run)
    warnings = [] if args.skip_baseline else _warn_of_red_checks(run)
    return Result(text, {**cast("Table", data), "warnings": warnings})


def _warn_of_red_checks(run: Run) -> list[str]:
    with progress() as line:
        run.subscribe(line)
        warnings = red_checks(run._engine)
    for warning in warnings:
        write(sys.stderr, f"rolebound: warning: {warning}")
    return warnings


def _check_before_ending_a_run(catalog: RunCatalog, brief: Brief, url: str | None) -> None:
    catalog.store(url).runs("running")  # It raises if the store cannot be used.
    holder = catalog.workspace.holder()
    live = catalog.open(holder) if holder else None
    if live and not live.belongs_to_original:
        check_before_taking_over(brief, live.engine)


def _default_handoff_dir(defaults: Settings, root: Path, brief: Brief) -> Path | None:
    if not defaults.handoff_dir:
        return None
    named = defaults.handoff_dir.replace("{id}", file_name(brief.id))
    return root / os.path.expanduser(named)


def _durable_url(url: str | None, folder: Path) -> str | None:
    """The store's URL in a form that a later process, in any folder, can use."""
    if url is None:
        return None
    if url == "memory:":
        raise UsageError("A memory store ends with this command. Use sqlite:///FILE.")
    if path := path_in(url):
        return with_path(url, folder / os.path.expanduser(path))
    if redact(url) != url:
        raise UsageError("The store's URL is kept on disk. Put its password in ~/.pgpass instead.")
    return url
