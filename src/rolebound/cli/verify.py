"""`rolebound verify`: judge commits, with the settings of the commit they are to merge into."""

from __future__ import annotations

import os
import sys

import attrs

import rolebound
from rolebound import executors, workspaces
from rolebound._codec import unstructure
from rolebound._text import suggest
from rolebound._verify import Verdict
from rolebound.cli._briefs import BRIEF_OPTIONS, given_fields
from rolebound.cli._catalog import RunCatalog
from rolebound.cli._command import JSON, REPO, Args, Exit, Result, command, option
from rolebound.cli._github import JobSummary, as_plain_log, is_in_actions, workflow_commands
from rolebound.cli._settings import SETTINGS_FILES, Settings, parse_settings
from rolebound.cli._terminal import progress, write
from rolebound.errors import BriefError
from rolebound.testproof import CheckedBrief

_ONLY_LIVE = {"in_place": True, "test_changes": "ask"}


@command(
    option("--base", required=True, metavar="COMMIT", help="what they are to be merged into"),
    option("--head", default="HEAD", metavar="COMMIT"),
    *BRIEF_OPTIONS,
    option("--changed-test", action="append", metavar="TEST", help="declare one; repeat it"),
    option(
        "--declare-changed-tests",
        action="store_true",
        help="find the old tests that were changed, prove them and list them",
    ),
    option("--handoff", metavar="PATH", help="a handoff.json to hold against the commits"),
    REPO,
    JSON,
)
def verify(args: Args) -> Result:
    """Judge commits as finish would judge a worker's, such as those of a pull request."""
    repo = args.repo or "."
    settings = _settings_at(repo, args.base)
    defaults = settings.for_brief(CheckedBrief)
    usable = {name: value for name, value in defaults.items() if _ONLY_LIVE.get(name) != value}
    fields = usable | given_fields(args, CheckedBrief)
    if fields.get("checks") is None:
        raise BriefError(
            f"There are no checks to run. Give --check, or commit them to {args.base} as checks "
            "in rolebound.toml, or under [tool.rolebound] in pyproject.toml."
        )
    known = attrs.fields_dict(CheckedBrief)
    if unknown := sorted(fields.keys() - known):
        raise BriefError(f'"{unknown[0]}" is not a field of a brief.{suggest(unknown[0], known)}')
    job_summary = JobSummary()
    with progress() as line:
        verdict = rolebound.verify(
            repo,
            base=args.base,
            head=args.head,
            changed_tests=args.changed_test or (),
            declare_changed_tests=args.declare_changed_tests,
            handoff=args.handoff,
            executor=executors.SubprocessExecutor([*settings.allow_env, *(args.allow_env or ())]),
            on_progress=line,
            **fields,
        )
    text = verdict.text
    if is_in_actions():
        job_summary.add(verdict)
        text = _annotated(verdict, repo, as_json=args.json)
    return Result(text, unstructure(verdict), Exit.OK if verdict.ok else Exit.REFUSED)


def _annotated(verdict: Verdict, repo: str, *, as_json: bool) -> str:
    """The text for a job's log. Beside JSON the annotations go to standard error, also read."""
    catalog = RunCatalog(workspaces.GitWorkspace(repo))
    commands = workflow_commands(verdict, os.path.relpath(catalog.workspace.root, catalog.top))
    if as_json:
        write(sys.stderr, commands)
    return f"{as_plain_log(verdict.text)}\n{commands}"


def _settings_at(repo: str, commit: str) -> Settings:
    """Never the work tree's: a pull request must not choose its own checks."""
    workspace = workspaces.GitWorkspace.between(repo, commit, commit)
    try:
        tree = workspace.begin("settings").snapshot.tree
        files = workspace.read(tree, SETTINGS_FILES)
    finally:
        workspace.forget("settings")
    return parse_settings(files) or Settings()
