"""The worker may say of a detail that no test can show it, but not of the whole work."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from rolebound import Context, Decision, RunView, Section, Unmet, guard, proof, stored_as
from rolebound.roles._builder.brief import THE_BUG
from rolebound.roles._builder.finish import Finish, NotTestable
from rolebound.roles._builder.reproductions import reproductions


@stored_as("allow_untested")
@frozen(kw_only=True)
class AllowUntested(Decision):
    """Let the Builder return work that no test shows. The checks must still pass."""

    def describe(self) -> str:
        return f"{self.by} allowed a return that no test shows."


def _unshown(run: RunView, action: Finish) -> str:
    """What rests on the worker's word alone, if that is the heart of the work."""
    brief, seen = run.brief, reproductions(run)
    excused = [
        text for n, text in enumerate(brief.to_reproduce, 1) if n in seen and not seen[n].tests
    ]
    # Tests in `covers` make up for neither of these two: they may have passed all along.
    if THE_BUG in excused:
        return "the bug"
    if brief.items and len(excused) == len(brief.items):
        return "any of the verifier's items"
    covers = [action.covers.get(str(n)) for n, _ in enumerate(brief.criteria, 1)]
    is_all_excused = bool(covers) and all(isinstance(cover, NotTestable) for cover in covers)
    if is_all_excused and not any(each.tests for each in seen.values()):
        return "any criterion"
    return ""


def _allowed_by(run: RunView) -> str:
    # A host that gives no checks has left the worker nothing to show the work with.
    by_the_brief = "the brief" if run.brief.allow_untested or not run.brief.checks else ""
    return next((taken.action.by for taken in run.taken(AllowUntested)), by_the_brief)


@guard(name="something_shown")
def something_shown(run: RunView, action: Finish) -> Iterator[Unmet]:
    if (what := _unshown(run, action)) and not _allowed_by(run):
        yield Unmet(
            f"No test shows {what}, so the return would rest on your word alone.",
            "Write a test that fails without your change, and name it in reproduce or covers, "
            "where you gave a reason. If none can, ask the coordinator for allow_untested.",
        )


def report(context: Context) -> Iterator[Section]:
    run = context.run
    for taken in run.taken(Finish):
        is_reproduced = any(seen.tests for seen in reproductions(run).values())
        if (what := _unshown(run, taken.action)) and (who := _allowed_by(run)):
            line = f"No test shows {what}, which {who} allowed."
        elif taken.action.cited() and not (is_reproduced or proof.went_green(context)):
            line = "No test went green, so the checks may show no more than that nothing broke."
        else:
            continue
        yield Section("Limits of this return", (line,), "risk")
