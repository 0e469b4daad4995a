"""Reproduce first: tests are seen to fail before the fix, and to pass unchanged after it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from attrs import evolve, frozen

from rolebound import testproof as tests
from rolebound._core.actions import Action, Signal
from rolebound._core.guards import Unmet, effect, fact, guard
from rolebound._core.names import stored_as
from rolebound._text import clip
from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.runners import Names, TestResult
from rolebound.testproof.checks import Suite
from rolebound.testproof.gate import Gate
from rolebound.testproof.run_checks import bench, failure, ids, narrowed
from rolebound.testproof.sources import BRACED, Sources, parse
from rolebound.testproof.strength import Revision

_NO_SUCH_NAME = re.compile(
    r"(Import|ModuleNotFound|Name|Reference)Error|AttributeError: (module|type object)"
    r"|is not a (function|constructor)|provide an export|[Cc]annot find|undefined: "
)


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


def named(suite: Suite, name: str) -> list[TestResult]:
    """What a name stands for: a check, tests, or the file that kept them from loading."""
    checks = [check.as_test() for check in suite.checks if check.command.strip() == name.strip()]
    names = Names([name])
    found = checks or [test for test in suite.tests.values() if test in names]
    return found or [test for test in [suite.fate(TestResult(name, "passed"))] if test]


def passes(suite: Suite, name: str) -> bool:
    found = named(suite, name)
    return any(test.passed for test in found) and all(t.passed or t.skipped for t in found)


def sources(context: Context, tree: str) -> Sources:
    """The tests in a tree, and their helpers."""
    paths = filter(tests.is_test_file, context.workspace.files(tree))
    code = [path for path in paths if path.endswith(".py") or BRACED.search(path)]
    return Sources(context.workspace.read(tree, code))


def reproductions(run: RunView) -> dict[int, Reproduction]:
    return dict(sorted({note.item: note for note in run.notes(Reproduction)}.items()))


def _number(run: RunView, action: Reproduce) -> int | None:
    count, item = len(run.brief.to_reproduce), str(action.item).strip()
    if count <= 1 and not run.brief.items:  # There is only the plan's own subject to mean.
        return 1
    return next((n for n in range(1, count + 1) if str(n) == item), None)


def _run(context: Context, names: Sequence[str], files: Sequence[str], code: str, of: str) -> Suite:
    """The named tests, as written in the tree `of`, on the code in the tree `code`."""
    brief = context.run.brief
    holders = [TestResult(path, "passed", path) for path in files]
    gate = Gate(context.workspace, of, brief.commands(), brief.gate_files, holders)
    whole = any(name.strip() in map(str.strip, brief.commands()) for name in names)
    candidate = gate.mix(code=code, gate=of, paths=gate.changed(code))
    return narrowed(bench(context), candidate, () if whole else names)


def _is_unparsable(context: Context, tree: str, test: TestResult) -> bool:
    """A syntax error in the code under test may be the bug itself, so the test's file is read."""
    if test.outcome == "broken" and test.file.endswith(".py"):
        return any(
            parse(data) is None for data in context.workspace.read(tree, [test.file]).values()
        )
    is_check = test.id in context.run.brief.commands()
    return (evolve(test, outcome="broken") if is_check else test).unparsable


@fact(slow=True, name="attempt")
def attempt(context: Context) -> Attempt:
    action, trees = context.action, context.get(judged_trees)
    seen = Reproduction(item=_number(context.run, action) or 0)
    if not action.tests:
        return Attempt(evolve(seen, reason=action.reason), (), (), (), ())
    tests.take_baseline.perform(context)
    now = _run(context, action.tests, (), trees.after, trees.after)
    red = {name: [test for test in named(now, name) if test.red] for name in action.tests}
    failed = [test for found in red.values() for test in found]
    files = tuple(sorted({test.file for test in failed} - {""}))
    # Breaking the code makes any test fail, so they must fail on the code of the start too.
    start = _run(context, action.tests, files, trees.before, trees.after) if failed else now
    # The tests of a file that did not load are known only by the name that the worker gave.
    shown = (n if t.outcome == "broken" else t.id for n, found in red.items() for t in found)
    return Attempt(
        evolve(
            seen,
            tests=tuple(dict.fromkeys(shown)),
            files=files,
            tree=trees.after,
            missing_name=any(_NO_SUCH_NAME.search(test.detail) for test in failed),
        ),
        unknown=tuple(name for name in red if not named(now, name)),
        unparsable=tuple(t.id for t in failed if _is_unparsable(context, trees.after, t)),
        passing=tuple(name for name in red if named(now, name) and not red[name]),
        passing_at_start=tuple(name for name in red if red[name] and passes(start, name)),
    )


@fact(slow=True, name="unfixed")
def unfixed(context: Context) -> tuple[TestResult, ...]:
    """The reproducing tests that are gone or gutted, or do not pass as they were written."""
    shown = [seen for seen in reproductions(context.run).values() if seen.tests]
    if not shown:
        return ()
    tree, found = context.get(judged_trees).after, []
    now, text = tests.results(context, tree), sources(context, tree)
    for seen in shown:
        as_written = _run(context, seen.tests, seen.files, tree, seen.tree)
        revision = Revision(sources(context, seen.tree), text)
        for name in seen.tests:
            counts = (revision.assertions(test, test) for test in named(now, name))
            if lacking := [suite for suite in (now, as_written) if not passes(suite, name)]:
                detail = failure(named(lacking[0], name)).strip()
                found.append(TestResult(name, "failed", detail=detail))
            elif any(was and not left for was, left in counts):
                found.append(TestResult(name, "failed", detail="It has lost its assertions."))
    return tuple(found)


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
            "Use the runner's ids, or a check's command.",
        ),
        (found.unparsable, "This does not parse, which shows nothing", "Mend the test's syntax."),
        (
            found.passing,
            "These do not fail",
            "Write a test that shows the item. If you have fixed it, take the fix out until then.",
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
    """Reproducing tests must pass at the end, under the same names and as then written."""
    if names := [test.id for test in left]:
        yield Unmet(
            f"Gone, gutted, or not passing as when reproduced: {ids(names)}.{failure(left)}",
            "Keep them, and mend the code. If one was wrong, undo the fix and reproduce again.",
            {"tests": names},
        )
