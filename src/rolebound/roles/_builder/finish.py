"""`finish`: every criterion covered, and the command that proves it recorded in QA.md."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from attrs import field, fields, frozen

from rolebound import Action, Brief, Context, RunView, Unmet, effect, fact, guard, proof, stored_as
from rolebound.facts import judged_trees, starting_point
from rolebound.files import write_atomically
from rolebound.proof import Results
from rolebound.roles._builder import qa
from rolebound.roles._builder.reproductions import reproductions
from rolebound.roles._builder.vault import QaWritten, digest
from rolebound.roles._builder.wording import ids
from rolebound.text import clip, listing, markdown_code, one_line, redact

_not_blank = fields(Brief).goal.validator


@frozen
class NotTestable:
    not_testable: Annotated[str, "Why."] = field(validator=_not_blank)


Cover = tuple[str, ...] | NotTestable
Row = tuple[str, tuple[str, ...]]
"""A command for QA.md, with the reproducing tests that it runs."""


@stored_as("finish")
@frozen
class Finish(Action):
    """Return your work to the verifier. This runs the checks and writes the QA.md row."""

    summary: Annotated[str, "What changed, briefly, in the plan's language."]
    covers: Annotated[
        Mapping[str, Cover], "By criterion number: the test ids or check commands that show it."
    ] = field(factory=dict)

    def cited(self) -> list[str]:
        """The tests and checks that `covers` names, each once."""
        covers = (cover for cover in self.covers.values() if isinstance(cover, tuple))
        return list(dict.fromkeys(name for cover in covers for name in cover))


@stored_as("run_to_prove")
@frozen
class RunToProve:
    """The commands that ran green and prove the work."""

    commands: tuple[str, ...]


@stored_as("shown")
@frozen
class Shown:
    """The names in `covers`, by how they fare without the work."""

    tests: tuple[str, ...] = ()
    """Those that do not pass without it. Where `covers` cannot tell, any that went green."""
    passed_before: tuple[str, ...] = ()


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
    """The names in `covers` that stand for no test that passed and could fail."""
    cited, results = _cited(context), context.get(proof.results)
    empty = proof.cannot_fail(context, (test for name in cited for test in results.named(name)))
    return tuple(n for n in cited if not results.passes(n) or empty.issuperset(results.named(n)))


def _cited(context: Context) -> list[str]:
    # A derived role may hand the work over by another action.
    return context.action.cited() if isinstance(context.action, Finish) else []


@guard(false_covers, name="covers_pass")
def covers_pass(run: RunView, _: object, false: tuple[str, ...]) -> Iterator[Unmet]:
    if false:
        yield Unmet(
            f"In covers, but not a passing test or check that can fail: {ids(false)}.",
            "Use the test runner's ids for tests that the checks run, or a check's exact command.",
            {"tests": list(false)},
        )


@fact(slow=True, name="shown")
def shown(context: Context) -> Shown:
    names = _cited(context)
    if not names:
        return Shown(() if context.run.brief.criteria else _turned_green(context))
    before, now = _run_without_the_work(context, names), context.get(proof.results)
    passed_before = tuple(filter(before.passes, names))
    others = [name for name in names if name not in passed_before]
    # One that is missing without the work may have failed to load, or be a mere doctest of it.
    tests = tuple(name for name in others if before.named(name) or not now.passes(name))
    return Shown(tests or (_turned_green(context) if others else ()), passed_before)


def _turned_green(context: Context) -> tuple[str, ...]:
    """The checks and tests that fail without the work, and pass with it."""
    commands = context.run.brief.commands()
    before = _run_without_the_work(context, commands)
    red = [check.command for check in before.checks if not check.passed]
    red += [test.id for test in before.tests if test.outcome in ("failed", "error")]
    return tuple(filter(context.get(proof.results).passes, red))


def _run_without_the_work(context: Context, names: Sequence[str]) -> Results:
    tests = context.get(judged_trees).after
    return proof.run_tests(context, names, code=_without_the_work(context), tests=tests)


def _without_the_work(context: Context) -> str:
    """The tree of the start, less the uncommitted work that was adopted, which may be all of it."""
    run, start = context.run, context.get(starting_point)
    adopted = [p for p in run.origin.dirty if p not in run.protected and not run.brief.in_vault(p)]
    return context.workspace.overlay(start.tree, start.head_tree, adopted)


@effect(repeatable=True, name="record_run_to_prove")
def record_run_to_prove(context: Context) -> str:
    rows = _rows(context)
    if context.run.brief.vault and rows:
        _add_to_qa(context, rows)
    commands = tuple(dict.fromkeys(command for command, _ in rows))
    context.note(RunToProve(commands))
    context.note(context.get(shown))
    return f"Run to prove: {listing(map(markdown_code, commands)) or 'no check ran green'}."


def _rows(context: Context) -> list[Row]:
    """A row for each check that shows a fix or, with no fix to show, that covers a criterion."""
    results = context.get(proof.results)
    fixes = [seen.tests for seen in reproductions(context.run).values() if seen.tests]
    rows = [(command, names) for names in fixes for command in _proving(results, names)]
    return rows or [(command, ()) for command in _proving(results, context.action.cited())]


def _proving(results: Results, names: Sequence[str]) -> list[str]:
    """The first green check that ran each of these tests; with none named, the first green one."""
    green = [check for check in results.checks if check.passed]
    if not names:
        return [check.command for check in green[:1]]
    commands = []
    for name in names:
        commands += [check.command for check in green if Results((check,)).named(name)][:1]
    return list(dict.fromkeys(commands))


def _add_to_qa(context: Context, rows: Sequence[Row]) -> None:
    vault = context.run.brief.vault
    words = clip(one_line(redact(context.action.summary)), 300)
    data = vault.read_qa()
    for command, names in rows:
        data = qa.add_row(data, redact(command), words, names)
    context.note(QaWritten(digest(data)))
    write_atomically(Path(vault.folder, "QA.md").resolve(), data)
