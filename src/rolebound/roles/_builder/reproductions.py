"""Reproductions: tests that are seen to fail before the fix, and to pass unchanged after it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Annotated

from attrs import frozen

from rolebound import Action, Context, RunView, Signal, Unmet, effect, fact, guard, proof, stored_as
from rolebound.facts import judged_trees
from rolebound.proof import Results, TestResult
from rolebound.roles._builder.symbols import parse
from rolebound.roles._builder.wording import first_failure, ids
from rolebound.text import clip

RedTests = Mapping[str, Sequence[TestResult]]
"""For each name that the worker gave, its failures and errors, if it has any."""

_NO_SUCH_NAME = re.compile(
    r"(Import|ModuleNotFound|Name|Reference)Error|AttributeError: (module|type object)"
    r"|is not a (function|constructor)|provide an export|[Cc]annot find|undefined: "
)
# JavaScript calls a missing export a syntax error.
_BAD_SYNTAX = re.compile(r"\b(Syntax|Indentation|Tab)Error\b(?!.*export)")


@stored_as("reproduce")
@frozen
class Reproduce(Action):
    """Before you fix an item, show it with tests that fail. Calling again replaces them."""

    item: Annotated[int | str, "Its number in the briefing."]
    tests: Annotated[tuple[str, ...], "Test ids, or a check's command."] = ()
    reason: Annotated[str, "In place of tests: why none can show it."] = ""


@stored_as("unreproduced")
@frozen
class Unreproduced(Signal):
    """The worker tried to return with an item that it has not reproduced."""


@stored_as("reproduction")
@frozen(kw_only=True)
class Reproduction:
    item: int
    tests: tuple[str, ...] = ()
    """Those that were seen to fail."""
    files: tuple[str, ...] = ()
    tree: str = ""
    """Holds the tests as they were then written."""
    missing_name: bool = False
    """Whether a test failed for want of a name that did not exist yet."""
    reason: str = ""
    """The worker's words, where no test can show the item."""


@frozen
class Attempt:
    """What became of the names that the worker gave. The last four keep it from counting."""

    seen: Reproduction
    unknown: tuple[str, ...]
    unparsable: tuple[str, ...]
    passing: tuple[str, ...]
    passing_at_start: tuple[str, ...]


def reproductions(run: RunView) -> dict[int, Reproduction]:
    return dict(sorted({note.item: note for note in run.notes(Reproduction)}.items()))


def _number(run: RunView, action: Reproduce) -> int | None:
    count, item = len(run.brief.to_reproduce), str(action.item).strip()
    if count <= 1 and not run.brief.items:  # There is only the plan's own subject to mean.
        return 1
    return next((n for n in range(1, count + 1) if str(n) == item), None)


@fact(slow=True, name="attempt")
def attempt(context: Context) -> Attempt:
    action, trees = context.action, context.get(judged_trees)
    item, names = _number(context.run, action) or 0, action.tests
    if not names:
        return Attempt(Reproduction(item=item, reason=action.reason), (), (), (), ())
    proof.take_baseline.perform(context)
    now = proof.run_tests(context, names, code=trees.after, tests=trees.after)
    red = _red_tests(now, names)
    seen = _reproduction(item, red, trees.after)
    return Attempt(
        seen,
        unknown=tuple(name for name in dict.fromkeys(names) if not now.named(name)),
        unparsable=_unparsable(context, red, trees.after),
        passing=tuple(name for name in dict.fromkeys(names) if now.named(name) and name not in red),
        passing_at_start=_passing_at_start(context, red, seen.files),
    )


def _red_tests(results: Results, names: Sequence[str]) -> RedTests:
    found = {
        name: [test for test in results.named(name) if test.outcome in ("failed", "error")]
        for name in names
    }
    return {name: tests for name, tests in found.items() if tests}


def _reproduction(item: int, red: RedTests, tree: str) -> Reproduction:
    failed = list(chain.from_iterable(red.values()))
    # The tests of a file that did not load are known only by the name that the worker gave.
    shown = (name if t.outcome == "error" else t.id for name, tests in red.items() for t in tests)
    return Reproduction(
        item=item,
        tests=tuple(dict.fromkeys(shown)),
        files=tuple(sorted({test.file for test in failed} - {""})),
        tree=tree,
        missing_name=any(_NO_SUCH_NAME.search(test.detail) for test in failed),
    )


def _passing_at_start(context: Context, red: RedTests, files: Sequence[str]) -> tuple[str, ...]:
    """Breaking the code makes any test fail, so they must fail on the code of the start too."""
    if not red:
        return ()
    names, trees = context.action.tests, context.get(judged_trees)
    start = proof.run_tests(context, names, code=trees.before, tests=trees.after, files=files)
    return tuple(filter(start.passes, red))


def _unparsable(context: Context, red: RedTests, tree: str) -> tuple[str, ...]:
    def is_unparsable(test: TestResult) -> bool:
        # A syntax error in the code under test may be the bug itself, so the test's file is read.
        if test.outcome == "error" and test.file.endswith(".py"):
            return None in map(parse, context.workspace.read(tree, [test.file]).values())
        is_check = test.id in context.run.brief.commands()
        return (test.outcome == "error" or is_check) and blames_syntax(test.detail)

    return tuple(test.id for test in chain.from_iterable(red.values()) if is_unparsable(test))


def blames_syntax(detail: str) -> bool:
    """Whether a runner says that a file does not parse, rather than that it lacks a name."""
    return _BAD_SYNTAX.search(detail) is not None


@fact(slow=True, name="unfixed")
def unfixed(context: Context) -> tuple[TestResult, ...]:
    """The reproducing tests that are gone or gutted, or do not pass as they were written."""
    shown = [seen for seen in reproductions(context.run).values() if seen.tests]
    return tuple(test for seen in shown for test in _unfixed_tests(context, seen))


def _unfixed_tests(context: Context, seen: Reproduction) -> Iterator[TestResult]:
    now, tree = context.get(proof.results), context.get(judged_trees).after
    as_written = proof.run_tests(context, seen.tests, code=tree, tests=seen.tree, files=seen.files)
    tests = [test for name in seen.tests for test in now.named(name)]
    gutted = proof.lost_assertions(context, tests, since=seen.tree)
    for name in seen.tests:
        if failing := [results for results in (now, as_written) if not results.passes(name)]:
            yield TestResult(name, "failed", detail=first_failure(failing[0].named(name)).strip())
        elif gutted.intersection(now.named(name)):
            yield TestResult(name, "failed", detail="It has lost its assertions.")


@guard(name="names_an_item")
def names_an_item(run: RunView, action: Reproduce) -> Iterator[Unmet]:
    if _number(run, action) is None:
        yield Unmet(
            f"There is no item {clip(str(action.item), 60)}.",
            f"Give a number from 1 to {len(run.brief.to_reproduce)}, as the briefing does.",
        )
    if not action.tests and not action.reason.strip():
        yield Unmet("It names no test.", "Name tests, or give the reason why none can show it.")


@guard(attempt, name="fails_before_the_fix")
def fails_before_the_fix(run: RunView, _: object, found: Attempt) -> Iterator[Unmet]:
    for names, message, next_step in [
        (
            found.unknown,
            "The checks ran no such test",
            "Use the test runner's ids, or a check's command.",
        ),
        (found.unparsable, "This does not parse, which shows nothing", "Fix the test's syntax."),
        (
            found.passing,
            "These do not fail",
            "Write a test that shows the item. If you have fixed it, undo the fix first.",
        ),
        (
            found.passing_at_start,
            "These pass on the code as it was at the start, and fail only by your change",
            "Write a test that shows the item on the code as you found it.",
        ),
    ]:
        if names:
            yield Unmet(f"{message}: {ids(names)}.", next_step, {"tests": list(names)})


@effect(repeatable=True, name="record_reproduction")
def record_reproduction(context: Context) -> str:
    seen = context.get(attempt).seen
    context.note(seen)
    said = (
        f"Seen to fail: {ids(seen.tests)}." if seen.tests else "The summary will give the reason."
    )
    return f"{said} Still to reproduce: {ids(map(str, _outstanding(context.run))) or 'nothing'}."


def _outstanding(run: RunView) -> dict[int, str]:
    done = reproductions(run)
    return {n: text for n, text in enumerate(run.brief.to_reproduce, 1) if n not in done}


@guard(raises=Unreproduced, name="reproduced_first")
def reproduced_first(run: RunView, _: object) -> Iterator[Unmet]:
    """Before you fix a listed item, call reproduce with tests that fail for it."""
    if left := _outstanding(run):
        yield Unmet(
            "Not reproduced: " + " ".join(f"({n}) {clip(text, 160)}" for n, text in left.items()),
            "Call reproduce for each, with its fix taken out, or with the reason why no test can "
            "show it.",
            {"items": list(left)},
        )


@guard(name="nothing_to_reproduce")
def nothing_to_reproduce(run: RunView, _: object) -> bool:
    return not _outstanding(run)


@guard(unfixed, name="reproductions_pass")
def reproductions_pass(run: RunView, _: object, left: tuple[TestResult, ...]) -> Iterator[Unmet]:
    """Tests given to reproduce must pass at the end, unedited and under the same names."""
    if names := [test.id for test in left]:
        yield Unmet(
            f"Removed, emptied, or not passing as given to reproduce: {ids(names)}."
            f"{first_failure(left)}",
            "Keep them, and fix the code. If one was wrong, undo the fix and reproduce again.",
            {"tests": names},
        )
