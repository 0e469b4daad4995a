"""`change_tests`: the honest way to change behaviour that an old test pins."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

from attrs import field, frozen

from rolebound._core.guards import Unmet, fact, guard
from rolebound._core.names import SYNONYM, stored_as
from rolebound._text import listing
from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.policies._questions import Permission, permitted
from rolebound.runners import TestResult
from rolebound.runners._results import Names
from rolebound.testproof import baselines
from rolebound.testproof.run_checks import check_runner, ids

ASK_PERMISSION = "call change_tests with ask_permission=true"


@stored_as("change_tests")
@frozen
class ChangeTests(Permission):
    """Declare existing tests that must change because the task changes that behaviour.

    Each new form must pass on the new code and fail on the old.
    """

    tests: Annotated[tuple[str, ...], "Test ids or files, as they were at the start."]
    reason: str
    ask_leave: Annotated[bool, "Deprecated: use ask_permission."] = False
    ask_permission: Annotated[
        bool, "Needed to loosen or remove a test, or edit one that already failed."
    ] = field(default=False, kw_only=True, metadata={SYNONYM: True})

    def __attrs_post_init__(self) -> None:
        asks = self.ask_leave or self.ask_permission
        object.__setattr__(self, "ask_leave", asks)
        object.__setattr__(self, "ask_permission", asks)

    def describe(self) -> str:
        verb = "Permission to change, loosen or remove" if self.ask_permission else "Change"
        return f"{verb} {listing(self.tests, 50)}: {self.reason}"


@frozen
class Named:
    """What the names in a declaration stand for."""

    red: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()


def declared(run: RunView) -> list[str]:
    return [name for taken in permitted(run, ChangeTests) for name in taken.action.tests]


def permitted_changes(run: RunView) -> list[str]:
    """What need not pass as first written, by the brief's word or the coordinator's."""
    granted = (taken.action for taken in permitted(run, ChangeTests) if taken.action.ask_permission)
    return [*run.brief.may_change_tests, *(name for asked in granted for name in asked.tests)]


@fact(slow=True, name="named_tests")
def named_tests(context: Context) -> Named:
    baseline = baselines.baseline(check_runner(context))
    if baseline is None:
        return Named()
    wanted = context.action.tests
    names, allowed = Names(wanted), Names(permitted_changes(context.run))
    unreported = [check.as_test() for check in baseline.checks if not check.tests]
    tests = [*baseline.tests.values(), *unreported]
    within = (baseline.fate(TestResult(name, "passed")) for name in wanted)
    found = [*(test for test in tests if test in names), *filter(None, within)]
    red = dict.fromkeys(test.id for test in found if test.red and test not in allowed)
    files = context.workspace.files(context.get(judged_trees).before)
    is_known = found or any(map(names.has_path, files)) or not baseline.tests
    return Named(tuple(red), () if is_known else wanted)


@guard(name="needs_the_coordinator")
def needs_the_coordinator(run: RunView, action: ChangeTests) -> bool:
    allowed = Names(permitted_changes(run))
    if run.brief.test_changes == "forbid" or all(map(allowed.has_path, action.tests)):
        return False
    return action.ask_permission or run.brief.test_changes == "ask"


@guard(name="change_allowed")
def change_allowed(run: RunView, action: ChangeTests) -> Iterator[Unmet]:
    allowed = Names(permitted_changes(run))
    barred = [name for name in action.tests if not allowed.has_path(name)]
    if run.brief.test_changes == "forbid" and barred:
        yield Unmet(
            f"This assignment does not let tests change: {ids(barred)}.",
            "Make them pass without editing them, "
            "or give up as blocked and say why they are wrong.",
            {"tests": barred},
        )


@guard(named_tests, name="names_passing_tests")
def names_passing_tests(run: RunView, action: ChangeTests, named: Named) -> Iterator[Unmet]:
    if named.unknown:
        yield Unmet(
            f"No test or file at the start had these names: {ids(named.unknown)}.",
            "Use the ids that finish or run_checks shows. A new test needs no declaration.",
            {"tests": named.unknown},
        )
    if named.red:
        yield Unmet(
            f"These failed at the start, so changing them needs permission: {ids(named.red)}.",
            "Make them pass without editing them, and name only the others. "
            f"If one is wrong, {ASK_PERMISSION}.",
            {"tests": named.red},
        )


@guard(name="asks_leave")
def asks_permission(run: RunView, action: ChangeTests) -> bool:
    return action.ask_permission and needs_the_coordinator.check(run, action) is True
