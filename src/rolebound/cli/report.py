"""`rolebound report`: a run's page for a reviewer. It runs no check and changes no file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import attrs

from rolebound._core.handoff import Section
from rolebound._core.status import LIVE
from rolebound._engine.run import Run
from rolebound._secrets import redact
from rolebound._work.handoff import Handoff
from rolebound._work.review import PROOF
from rolebound.cli._command import JSON, RUN, RUN_OPTIONS, Args, Result, command, option
from rolebound.cli._html.run_page import run_page
from rolebound.cli._lookup import find_run
from rolebound.cli._short_page import short_page


@command(
    RUN,
    *RUN_OPTIONS,
    option("--html", action="store_true", help="print a whole HTML page, with path and timeline"),
    JSON,
)
def report(args: Args) -> Result:
    """Print a short Markdown page for a reviewer, fit for a pull request's body.

    The Markdown stays under 60,000 bytes, within GitHub's limit: long lists are cut, and say so.
    Words that GitHub would act on, such as @name, are set as code. Lines are not counted past 1,000
    files or in a file over 1 MiB. A run that 0.1.0 stored has the names of its changed tests, but
    not their text. The HTML page keeps the two ends of a timeline of over 2,000 rows.
    """
    found = find_run(args)
    run, handoff = found.run, found.run.handoff
    if not handoff.goal:  # Version 0.1.0 kept it only in the brief.
        handoff = attrs.evolve(handoff, goal=redact(found.started.brief["goal"]))
    page = handoff._page(_verdict(run, handoff), _own_sections(handoff))
    form, text = ("html", run_page(run, page)) if args.html else ("markdown", short_page(page))
    return Result(text, {"run_id": run.id, "status": run.status.value, form: text})


def _verdict(run: Run, handoff: Handoff) -> Section:
    if run.status in LIVE:
        return Section("Verdict", (f"No verdict yet: run {run.id} is still {run.status}.",))
    proofs = (s for s in handoff.sections if s.title == PROOF and s.kind == "record")
    commit = f", at commit {handoff.head[:12]}" if handoff.head else ""
    lines = (
        f"{handoff.status.value.capitalize()}. {handoff.reason}",
        *(line for proof in proofs for line in proof.lines[:1]),
        f"This is run {run.id} of {handoff.role}{commit}.",
    )
    return Section("Verdict", lines)


def _own_sections(handoff: Handoff) -> Iterator[Section]:
    """The texts and lists that the role's own kind of handoff adds, such as `left_undone`."""
    common = attrs.fields_dict(Handoff)
    for name, value in attrs.asdict(handoff).items():
        if name not in common and isinstance(value, str | tuple | list):
            items = [value] if isinstance(value, str) else value
            lines = tuple(filter(None, map(_as_text, items)))
            yield Section(name.replace("_", " ").capitalize(), lines)


def _as_text(value: object) -> str:
    if isinstance(value, Mapping):
        parts = {str(name).replace("_", " "): _as_text(part) for name, part in value.items()}
        return "; ".join(f"{name}: {text}" for name, text in parts.items() if text)
    if isinstance(value, tuple | list):
        return ", ".join(map(_as_text, value))
    return "" if value is None else str(value)
