"""The return: every criterion covered, and the command that proves it recorded in QA.md."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from attrs import field, frozen

from rolebound import testproof as tests
from rolebound._core.actions import Action
from rolebound._core.brief import not_blank
from rolebound._core.guards import Unmet, effect, fact, guard
from rolebound._core.names import stored_as
from rolebound._disk import write_atomically
from rolebound._markdown import markdown_code
from rolebound._secrets import redact
from rolebound._text import clip, listing, one_line
from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.roles._builder import qa
from rolebound.roles._builder.reproducing import named, passes, reproductions, sources
from rolebound.roles._builder.vault import QaWritten, digest
from rolebound.testproof.checks import Suite
from rolebound.testproof.run_checks import ids
from rolebound.testproof.sources import Body


@frozen
class NotTestable:
    not_testable: Annotated[str, "Why."] = field(validator=not_blank)


Cover = tuple[str, ...] | NotTestable


@stored_as("finish")
@frozen
class Finish(Action):
    """Return your work to the verifier. The library runs the checks and writes the QA.md row."""

    summary: Annotated[str, "What changed, briefly, in the plan's language."]
    covers: Annotated[
        Mapping[str, Cover], "By criterion number: the test ids or check commands that show it."
    ] = field(factory=dict)

    def cited(self) -> list[str]:
        covers = (cover for cover in self.covers.values() if isinstance(cover, tuple))
        return list(dict.fromkeys(name for cover in covers for name in cover))


@stored_as("run_to_prove")
@frozen
class RunToProve:
    """The commands that ran green and prove the work."""

    commands: tuple[str, ...]


@guard(name="criteria_covered")
def criteria_covered(run: RunView, action: Finish) -> Iterator[Unmet]:
    """In finish, cover every criterion, edge cases included, or say why it is not testable."""
    criteria = {str(number): text for number, text in enumerate(run.brief.criteria, 1)}
    if left := {key: text for key, text in criteria.items() if not action.covers.get(key)}:
        yield Unmet(
            "Not covered: " + " ".join(f"({key}) {clip(text, 160)}" for key, text in left.items()),
            'In covers, map each number to passing tests, a check, or {"not_testable": "why"}.',
            {"criteria": list(map(int, left))},
        )
    if unknown := [clip(key, 40) for key in action.covers if key not in criteria]:
        yield Unmet(
            f"There is no criterion {listing(unknown)}: the plan has {len(criteria)}.",
            "Use the briefing's numbers, and no others.",
        )


@fact(slow=True, name="false_covers")
def false_covers(context: Context) -> tuple[str, ...]:
    tree = context.get(judged_trees).after
    suite, text = tests.results(context, tree), sources(context, tree)
    return tuple(
        name
        for name in context.action.cited()
        if not passes(suite, name) or all(_is_hollow(text.body(t)) for t in named(suite, name))
    )


def _is_hollow(body: Body | None) -> bool:
    """Whether a test asserts nothing and runs nothing, so that it would pass on any code."""
    return body is not None and not (body.assertions or body.subjects or "import" in body.tokens)


@guard(false_covers, name="covers_pass")
def covers_pass(run: RunView, _: object, false: tuple[str, ...]) -> Iterator[Unmet]:
    if false:
        yield Unmet(
            f"Named in covers, but no test or check that passed and could fail: {ids(false)}.",
            "Use the runner's ids for tests that the checks run, or a check's exact command.",
            {"tests": list(false)},
        )


def _proving(suite: Suite, names: Sequence[str]) -> list[str]:
    """The green checks that ran these tests; with no test named, the first green check."""
    green = [check for check in suite.checks if check.green]
    holders = (next((c for c in green if named(Suite((c,)), name)), None) for name in names)
    return list(dict.fromkeys(c.command for c in (holders if names else green[:1]) if c))


@effect(repeatable=True, name="record_run_to_prove")
def record_run_to_prove(context: Context) -> str:
    run, action = context.run, context.action
    suite = tests.results(context, context.get(judged_trees).after)
    words = clip(one_line(redact(action.summary)), 300)
    fixes = [seen.tests for seen in reproductions(run).values() if seen.tests]
    rows = [(command, names) for names in fixes for command in _proving(suite, names)]
    rows = rows or [(command, ()) for command in _proving(suite, action.cited())]
    if run.brief.vault and rows:
        path = Path(run.brief.vault.folder, "QA.md").resolve()
        data = run.brief.vault.read_qa()
        for command, names in rows:
            data = qa.add_row(data, redact(command), words, names)
        context.note(QaWritten(digest(data)))
        write_atomically(path, data)
    commands = tuple(dict.fromkeys(command for command, _ in rows))
    context.note(RunToProve(commands))
    return f"Run to prove: {listing(map(markdown_code, commands)) or 'no check ran green'}."
