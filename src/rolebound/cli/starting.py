"""`start`, `retry` and `upgrade`. None owns its run, which goes on after the command returns."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, get_type_hints

import attrs

from rolebound import workspaces
from rolebound._codec import MalformedError, structure, unstructure
from rolebound._core.status import LIVE
from rolebound._core.tools import schema_of
from rolebound._disk import file_name
from rolebound._engine.resume import resume_run
from rolebound._engine.run import Run
from rolebound._engine.start import new_run_id, require_valid_run_id
from rolebound._secrets import redact
from rolebound._work.brief import Brief
from rolebound._work.role import Role
from rolebound.cli import pinning, settings
from rolebound.cli.commands import JSON, PLACE, RUN, Args, Result, UsageError, command, option
from rolebound.cli.finding import Launch, Place, find
from rolebound.cli.looking import report, standing
from rolebound.cli.reading import Table, read_arguments, read_table
from rolebound.cli.vouching import vouch
from rolebound.errors import BriefError, HandoffError, RoleboundError, RunError

BRIEF = (
    option("brief", nargs="?", metavar="BRIEF", help="a JSON or TOML file; - is standard input"),
    option("--scope", action="append", metavar="PATTERN", help="what may change; repeat it"),
    option("--check", action="append", metavar="COMMAND", help="what must pass; repeat it"),
    option("--set", action="append", metavar="FIELD=VALUE", help="any field of the brief"),
)
_RUN_ID = option("--run-id", help="the new run's id (default: from the brief's)")
_HANDOFF_DIR = option("--handoff-dir", metavar="FOLDER", help="where to write the handoff")


@command(
    *BRIEF,
    option("--id", help="the assignment's id"),
    option("--goal", help="what to do"),
    option("--from", dest="upstream", metavar="PATH", help="the role's own files, such as a plan"),
    _RUN_ID,
    _HANDOFF_DIR,
    option("--observe-only", action="store_true", help="record refusals, and enforce none"),
    option("--take-over", action="store_true", help="end the live run here first"),
    *PLACE,
    JSON,
)
def start(args: Args) -> Result:
    """Begin a run."""
    root, defaults = settings.project(args.repo)
    name = args.role or defaults.role
    role, sources = pinning.pin(name, root)
    kind = workspaces.GitWorkspace if role.workspace == "git" else workspaces.FolderWorkspace
    place = Place(kind(root))
    given = given_fields(args, role.brief) | _present(id=args.id, goal=args.goal)
    brief = _brief(
        role, args.upstream, given, defaults.for_brief(role.brief, is_own=name == defaults.role)
    )
    url = _lasting(args.store, Path.cwd()) or _lasting(defaults.store, root)
    handoff_dir = args.handoff_dir or None
    if handoff_dir is None and defaults.handoff_dir:
        named = defaults.handoff_dir.replace("{id}", file_name(brief.id))
        handoff_dir = root / os.path.expanduser(named)
    budget = defaults.budget_for(role)
    launch = _vouched(Launch(name, url, sources, defaults.tools))
    run_id = args.run_id or new_run_id(brief)
    _make_room(place, run_id, take_over=args.take_over)
    with _launching(place, run_id, launch):
        run = Run.start(
            role,
            brief,
            workspace=place.workspace,
            store=place.store(url),
            run_id=run_id,
            handoff_dir=handoff_dir,
            budget=budget,
            observe_only=args.observe_only or defaults.observe_only,
            take_over=args.take_over,
        )
    return _launched(run)


@command(RUN, _RUN_ID, _HANDOFF_DIR, *PLACE, JSON)
def retry(args: Args) -> Result:
    """Begin again from a blocked or failed run, with its saved work back in place."""
    earlier = find(args)
    place, launch = Place(earlier.workspace), _vouched(earlier.launch)
    run_id = args.run_id or new_run_id(earlier.engine.view.brief)
    if earlier.run.status in LIVE:
        raise RunError(
            f"Run {earlier.id} is {earlier.run.status}; only a blocked or failed one is retried."
        )
    _make_room(place, run_id, take_over=False)
    options = _present(run_id=run_id, handoff_dir=args.handoff_dir or None)
    with _launching(place, run_id, launch):
        run = Run.retry(
            earlier.role, earlier.id, repo=place.workspace.root, store=earlier.store, **options
        )
    return _launched(run)


@command(RUN, *PLACE, JSON)
def upgrade(args: Args) -> Result:
    """Let a live run go on under its role as that is defined now."""
    found = find(args)
    name = args.role or found.launch.role
    role, sources = pinning.pin(name, Path(found.root))
    launch = _vouched(found.launch._replace(role=name, sources=sources))
    Run.resume(role, found.id, workspace=found.workspace, store=found.store, upgrade=True)
    Place(found.workspace).keep(found.id, launch)
    return report(find(args))


def given_fields(args: Args, kind: type[Brief]) -> Table:
    """The brief's fields from its file, then from the flags."""
    if args.brief and os.path.isdir(args.brief):
        raise UsageError(f"{args.brief} is a folder. For a role's own files, use --from.")
    filed = read_table(args.brief) if args.brief else {}
    types = {name: _json_type(hint) for name, hint in get_type_hints(kind).items()}
    return (
        {key.replace("-", "_"): value for key, value in filed.items()}
        | read_arguments(args.set or (), types)
        | _present(scope=args.scope, checks=args.check)
    )


def _json_type(hint: object) -> str:
    try:
        return str(schema_of(hint).get("type"))
    except TypeError:
        return ""


def _brief(role: Role, upstream: str | None, given: Table, defaults: Table) -> Brief:
    """What was given comes first, then what the role's own files say, then the defaults."""
    try:
        if upstream is None:
            return structure(defaults | given, role.brief)
        try:
            brief = role.read_brief(upstream, **given)
        except BriefError:
            return role.read_brief(upstream, **defaults | given)
        fields = attrs.fields_dict(role.brief)
        unsaid = {
            name: value
            for name, value in defaults.items()
            if name not in given and getattr(brief, name) == fields[name].default
        }
        return structure(unstructure(brief) | unsaid, role.brief)
    except MalformedError as error:
        raise BriefError(
            f"The brief for {role.name} cannot be used: {error} Its fields come from the flags, "
            "the brief's file and [tool.rolebound]."
        ) from error


def _lasting(url: str | None, folder: Path) -> str | None:
    """The store's URL in a form that a later process, in any folder, can use."""
    if url is None:
        return None
    if url == "memory:":
        raise UsageError("A memory store ends with this command. Use sqlite:///FILE.")
    scheme, _, path = url.partition(":///")
    if scheme in ("sqlite", "jsonl") and path:
        return f"{scheme}:///{folder / os.path.expanduser(path)}"
    if redact(url) != url:
        raise UsageError("The store's URL is kept on disk. Put its password in ~/.pgpass instead.")
    return url


def _make_room(place: Place, run_id: str, *, take_over: bool) -> None:
    """The run that is here may have another role or store than the new one, so it is ended here."""
    if place.open(require_valid_run_id(run_id)):
        raise RunError(f"There is a run {run_id} already. Choose another --run-id.")
    holder = place.workspace.holder()
    if holder is None:
        return
    found = place.open(holder)
    if found and found.is_the_originals:
        is_free, found = True, None
    else:
        is_free = found.run.status not in LIVE if found else place.never_began(holder)
    if not (is_free or take_over):
        raise RunError(
            f"Run {holder} is live in {place.workspace.root}, and a folder has one live run. "
            "See `rolebound status`, and end it with `rolebound abort` or `start --take-over`."
        )
    if found:
        role, ports = found.run.role, found.engine.ports
        with suppress(HandoffError):  # Its ending is journalled, so the handoff can follow later.
            taken = Run(resume_run(role, holder, ports, take_over=True), owned=False)
            taken.abort("Another run took over the workspace.")
    place.workspace.release(holder)


@contextmanager
def _launching(place: Place, run_id: str, launch: Launch) -> Iterator[None]:
    """Noted before the run starts, so that it can be found from its first moment."""
    # First, since every later command would look in a noted store that cannot be reached.
    if place.store(launch.store).read(run_id, 0, 1):
        raise RunError(f"There is a run {run_id} already. Choose another --run-id.")
    place.keep(run_id, launch)
    try:
        yield
    except RoleboundError:
        if not place.open(run_id) and place.workspace.holder() != run_id:
            place.forget(run_id)
        raise


def _vouched(launch: Launch) -> Launch:
    if ":" in launch.role:
        vouch(launch.role, launch.sources)
    if launch.store:
        vouch(launch.store)
    return launch


def _launched(run: Run) -> Result:
    with run:
        briefing = run.briefing()
        run.detach()
    tools = [unstructure(tool) for tool in run.tools()]
    text = f"Started run {run.id} in {run.workspace.root}.\n\n{briefing}"
    return Result(text, standing(run) | {"briefing": briefing, "tools": tools})


def _present(**values: Any) -> Table:
    return {name: value for name, value in values.items() if value is not None}
