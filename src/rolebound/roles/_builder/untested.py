"""The worker may say of a detail that no test can show it, but not of the whole work.

A test shows the work only if it does not pass without it. One that passed all along shows that
nothing broke, which is as true of no work at all as of a refactoring. The library cannot tell those
two apart, so the brief or the coordinator must.
"""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from rolebound import Context, Decision, RunView, Section, Unmet, fact, guard, proof, stored_as
from rolebound.facts import changes
from rolebound.proof import Results
from rolebound.roles._builder.brief import THE_BUG
from rolebound.roles._builder.finish import Finish, Shown, shown
from rolebound.roles._builder.plan import reproducing_tests
from rolebound.roles._builder.reproductions import reproductions
from rolebound.roles._builder.wording import ids


@stored_as("allow_untested")
@frozen(kw_only=True)
class AllowUntested(Decision):
    """Let the Builder return work that no test shows, such as a refactoring.

    The checks must still pass.
    """

    def describe(self) -> str:
        return f"{self.by} allowed a return that no test shows."


@fact(slow=True, name="unshown")
def unshown(context: Context) -> str:
    """What rests on the worker's word alone, if that is the heart of the work."""
    return _unshown(context, context.get(shown), context.get(proof.results))


def _unshown(context: Context, shown: Shown, results: Results) -> str:
    run, brief = context.run, context.run.brief
    seen = reproductions(run)
    excused = [
        text for n, text in enumerate(brief.to_reproduce, 1) if n in seen and not seen[n].tests
    ]
    # Other tests make up for none of these three, whatever they show.
    if THE_BUG in excused:
        return "the bug"
    if brief.items and len(excused) == len(brief.items):
        return "any of the verifier's items"
    if failing := [name for name in _plans_tests(run, results) if not results.passes(name)]:
        return f"that the bug is fixed, since the plan's own {ids(failing)} does not pass"
    if shown.tests or any(each.tests for each in seen.values()):
        return ""
    if proof.may_change_nothing(run) and not context.get(changes).paths:
        return ""
    return "any criterion" if brief.criteria else "the change"


def _plans_tests(run: RunView, results: Results) -> list[str]:
    """The tests by which the plan reproduces its bug, of those that the checks run."""
    names = reproducing_tests(run.brief.plan) if run.brief.bug else ()
    return [name for name in names if any(t.outcome != "skipped" for t in results.named(name))]


def _allowed_by(run: RunView) -> str:
    # A host that gives no checks has left the worker nothing to show the work with.
    by_the_brief = "the brief" if run.brief.allow_untested or not run.brief.checks else ""
    return next((taken.action.by for taken in run.taken(AllowUntested)), by_the_brief)


@guard(unshown, name="something_shown")
def something_shown(run: RunView, _: object, what: str) -> Iterator[Unmet]:
    if what and not _allowed_by(run):
        yield Unmet(
            f"No test shows {what}. A test that passes without your change shows nothing.",
            "Name, in reproduce or covers, a test of what the plan asks for that fails without "
            "your change and passes with it. If there can be none, as in a refactoring, ask the "
            "coordinator for allow_untested.",
        )


def report(context: Context) -> Iterator[Section]:
    for noted in context.run.notes(Shown, last=1) if context.run.taken(Finish) else ():
        results = proof.last_results(context) or Results()
        lines = (*_allowances(context, noted, results), *_unchecked(context.run, results))
        yield Section("Limits of this return", lines, "risk")


def _allowances(context: Context, noted: Shown, results: Results) -> Iterator[str]:
    if (who := _allowed_by(context.run)) and (what := _unshown(context, noted, results)):
        yield f"No test shows {what}, which {who} allowed."
    if noted.passed_before:
        yield (
            "These pass without the change too, so they show no more than that nothing broke: "
            f"{ids(noted.passed_before)}."
        )


def _unchecked(run: RunView, results: Results) -> Iterator[str]:
    """The library sees a test fail and then pass, but not what it is about."""
    planned = {test for name in _plans_tests(run, results) for test in results.named(name)}
    for number, seen in reproductions(run).items():
        tests = (test for name in seen.tests for test in results.named(name))
        if seen.tests and run.brief.to_reproduce and planned.isdisjoint(tests):
            is_the_bug = run.brief.to_reproduce[number - 1] == THE_BUG
            what = "the plan's bug" if is_the_bug else f"item {number}"
            yield f"Not checked: that the tests which the worker chose are about {what}."
