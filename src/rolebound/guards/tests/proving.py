"""Gathering the proof: the fewest runs of the checks that settle whether the tests pass."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import cached_property

from attrs import evolve, frozen

from rolebound.core.codec import structure, to_json, unstructure
from rolebound.core.guards import fact
from rolebound.core.text import listing
from rolebound.evidence.changes import judged_trees
from rolebound.evidence.checks import Candidate, CheckResult, Suite, tally
from rolebound.evidence.checks_bench import linked
from rolebound.evidence.context import Context
from rolebound.evidence.reports import Names, TestResult
from rolebound.guards.tests import outcomes, strength
from rolebound.guards.tests.brief import CheckedBrief
from rolebound.guards.tests.changing import declared, given_leave
from rolebound.guards.tests.gate import CODE, Gate, is_test_file
from rolebound.guards.tests.outcomes import Start, fault
from rolebound.guards.tests.running import bench
from rolebound.guards.tests.sources import BRACED, Sources
from rolebound.guards.tests.verdict import Fault, Proof


@frozen
class Proved:
    """A proof was gathered, and is on the run's shelf."""

    digest: str


@frozen
class HeldOutFailed:
    tree: str


@fact(slow=True)
def proof(context: Context) -> Proof:
    found = Inquiry(context).prove()
    context.note(Proved(context.keep(to_json(unstructure(found)).encode())))
    return found


def last_proof(context: Context) -> Proof | None:
    """The latest proof, unless the tree has changed since. Runs nothing."""
    for note in context.run.notes(Proved, last=1):
        found = structure(json.loads(context.fetch(note.digest)), Proof)
        if found.tree == context.get(judged_trees).after:
            return found
    return None


class Inquiry:
    """One judgement of one tree. Each run of the checks is made when it is first needed."""

    def __init__(self, context: Context) -> None:
        self.context, self.workspace = context, context.workspace
        self.brief: CheckedBrief = context.run.brief
        self.trees = context.get(judged_trees)
        self.bench = bench(context)
        self.leave, self.declared = Names(given_leave(context.run)), Names(declared(context.run))
        self.faults: list[Fault] = []
        self.unobserved: list[str] = []

    def prove(self) -> Proof:
        found = self._judge() if self.brief.checks else Proof(tree=self.trees.after)
        if self.brief.held_out_checks and not self.faults:
            # Unless tests had to change, the worker's own gate has no say in this either.
            untouched = not (found.changed or found.waived or self.brief.in_place)
            on = self.as_written if self.brief.checks and untouched else Candidate(found.tree)
            found = evolve(found, held_out=self._hold_out(on))
        unobserved = (*self._blind_spots(), *self.unobserved)
        return evolve(found, faults=tuple(self.faults), unobserved=unobserved)

    def _judge(self) -> Proof:
        start, after = self.start, self.after
        self.faults += outcomes.failures(start, after, self.leave)
        if not self.faults:
            self.faults += outcomes.unmet_targets(self.brief.must_pass, start, after)
        now = [*after.tests.values(), *(c.as_test() for c in after.checks if not c.reported)]
        found = Proof(
            tree=self.trees.after,
            checks=tuple(self.brief.commands()),
            before=tally(start.suite.tests.values()) if start.suite else "",
            after=tally(after.tests.values()),
            went_green=tuple(test.id for test in now if test.passed and start.was_red(test)),
            still_red=tuple(test.id for test in now if test.red and start.may_stay_red(test)),
            flaky=tuple(id for check in after.checks for id in check.flaky),
            gate_files=self.changed,
        )
        return found if self.faults else self._judge_the_gate(found)

    def _judge_the_gate(self, found: Proof) -> Proof:
        start, after, gate = self.start, self.after, self.gate
        written = after
        if self.reverted and not self.brief.in_place:
            expected = Names(
                [*declared(self.context.run), *given_leave(self.context.run), *found.still_red]
            )
            written = evolve(self.bench, tolerated=expected).run(
                self.as_written, "as first written"
            )
        ran = outcomes.originals(start, written, lambda path: path in self.old_gate_files)
        failing = outcomes.not_passing(ran, written, gate.is_mixed)
        failing += self._failing_checks(written, failing)
        if self.brief.in_place:
            failing += [test for test in ran if test.red and self.revision.is_edited(test, test)]
        failing = [test for test in failing if not self._stays_red(test)]

        waived = [test for test in failing if test in self.leave]
        failing = [test for test in failing if test not in self.leave]
        red = [test for test in failing if not test.passed]
        claimed = [test for test in failing if test.passed and self._is_declared(test)]
        changed = self._prove_changes(claimed, ran)
        broken = [test for test in failing if test.passed and not self._is_declared(test)]
        broken = self._less_bystanders(broken, [*waived, *changed], written)
        checks = [test for test in (*red, *broken) if test.id in self.brief.commands()]
        self.faults += fault("check_as_written", checks)
        self.faults += fault("red_as_written", [test for test in red if test not in checks])
        self.faults += fault("broken_as_written", [test for test in broken if test not in checks])

        running = [test for test in after.tests.values() if not test.skipped]
        ran = [test for test in ran if test.outcome != "broken"]
        if not after.tests or (start.suite is None):  # Only the source can tell what there was.
            ran, running = self.revision.old.tests(), self.revision.new.tests()
        # What is refused above is not refused a second time.
        excused = Names(
            [*given_leave(self.context.run), *(id for f in self.faults for id in f.tests)]
        )
        edits, faults = strength.compare(self.revision, ran, running, excused)
        self.faults += faults
        free = [path for path in self.changed if path not in self.reverted]
        return evolve(
            found,
            edits=edits,
            flaky=tuple({id: 0 for s in (after, written) for c in s.checks for id in c.flaky}),
            changed=tuple(test.id for test in changed),
            waived=(*(test.id for test in waived), *free),
        )

    @cached_property
    def start(self) -> Start:
        return Start(self.bench.baseline(), self.brief.known(), Names(self.brief.must_pass))

    @cached_property
    def after(self) -> Suite:
        return self.bench.run(Candidate(self.trees.after), "work")

    @cached_property
    def gate(self) -> Gate:
        before, brief = self.start.suite or self.after, self.brief
        # Source that has begun to meddle with the runner is part of the gate, whatever its name.
        hooks = {
            hook
            for was, check in zip(before.checks, self.after.checks, strict=True)
            for hook in check.hooks
            if was.tests and hook not in was.hooks
        }
        tests = before.tests.values()
        return Gate(
            self.workspace, self.trees.before, brief.commands(), brief.gate_files, tests, hooks
        )

    @cached_property
    def changed(self) -> tuple[str, ...]:
        return self.gate.changed(self.trees.after)

    @cached_property
    def reverted(self) -> list[str]:
        """The changed gate files that no leave covers."""
        leave = given_leave(self.context.run)
        if not self.after.tests:  # With no results per test, leave for a test is for its file.
            leave = [name.partition("::")[0] for name in leave]
        free = Names(leave)
        return [path for path in self.changed if not free.has_path(path)]

    @cached_property
    def as_written(self) -> Candidate:
        return self.gate.mix(code=self.trees.after, gate=self.trees.before, paths=self.reverted)

    @cached_property
    def old_gate_files(self) -> set[str]:
        return {path for path in self.workspace.files(self.trees.before) if path in self.gate}

    @cached_property
    def revision(self) -> strength.Revision:
        def read(tree: str) -> dict[str, bytes]:
            paths = {*self.old_gate_files, *self.changed} if self.changed else ()
            code = (path for path in paths if path.endswith(".py") or BRACED.search(path))
            return dict(self.workspace.read(tree, sorted(code)))

        old = Sources(read(self.trees.before))
        return strength.Revision(old, Sources(read(self.trees.after), like=old))

    def _stays_red(self, test: TestResult) -> bool:
        """Whether it is a known failure that has been left as one."""
        return self.start.may_stay_red(test) and (now := self._now(test)) is not None and now.red

    def _now(self, test: TestResult) -> TestResult | None:
        checks = (check.as_test() for check in self.after.checks if check.command == test.id)
        return self.after.fate(test) or next(checks, None)

    def _is_declared(self, test: TestResult) -> bool:
        """A check that reports no tests may hold any test that was declared."""
        is_opaque = any(c.command == test.id and not c.tests for c in self.after.checks)
        return test in self.declared or (is_opaque and bool(declared(self.context.run)))

    def _failing_checks(self, written: Suite, failing: Sequence[TestResult]) -> list[TestResult]:
        """The checks that fail as first written where no test's result shows it."""
        if written is self.after or self.start.suite is None:
            return []
        shown = {test.id for test in failing}
        only_tests = all(is_test_file(path) for path in self.reverted)

        def fails(was: CheckResult, check: CheckResult) -> bool:
            if check.green or any(test.id in shown for test in (*was.tests, *check.tests)):
                return False
            if not check.tests:
                return not self._is_first_suite()
            # With fewer tests, a demand for coverage may fail. Only a new config can have hidden more.
            return bool(check.problems) or not (only_tests or check.red)

        return [
            evolve(was.as_test(), detail=check.output, outcome="passed" if was.green else "failed")
            for was, check in zip(self.start.suite.checks, written.checks, strict=True)
            if fails(was, check)
        ]

    def _is_first_suite(self) -> bool:
        """Whether the project had no tests, and the work only adds some."""
        old = self.old_gate_files
        had_tests = any(is_test_file(path) and CODE.search(path) for path in old)
        rewritten = any(path in old and self.gate.is_whole(path) for path in self.reverted)
        return not had_tests and not rewritten and any(map(is_test_file, self.reverted))

    def _prove_changes(
        self, claimed: Sequence[TestResult], ran: Sequence[TestResult]
    ) -> list[TestResult]:
        """The declared tests whose new form passes on the new code and fails on the old."""
        if not claimed:
            return []
        if self.brief.in_place:
            self.faults += fault("removed", claimed)
            return []
        old, families = {test.id for test in ran}, {test.family for test in claimed}
        passing = [test for test in self.after.tests.values() if test.passed]
        passing += [check.as_test() for check in self.after.checks if check.green]
        # A new form has the old one's function, or is new. Parameters may have moved about.
        forms = [
            test
            for test in passing
            if test.family in families
            or (test.id not in old and test.id not in self.brief.commands())
        ]
        recognised = self.revision.pair(claimed, forms)
        on_old_code = self._on_old_code(claimed, forms) if recognised else Suite()
        checks = {check.command: check.as_test() for check in on_old_code.checks}
        fates = {test: on_old_code.fate(test) or checks.get(test.id) for test in forms}
        if any(
            not check.tests and not check.green for check in on_old_code.checks if check.reported
        ):
            # The new tests cannot even start on the old code.
            fates = {test: fate or evolve(test, outcome="broken") for test, fate in fates.items()}
        wanted = {test.family for test in recognised.values()}
        telling = {
            t: fate for t, fate in fates.items() if fate and (fate.red or fate.outcome == "unrun")
        }
        pairs = self.revision.pair(
            claimed,
            [t for t in telling if t.family in wanted or not recognised.keys() >= set(claimed)],
        )

        proven = []
        for test, form in pairs.items():
            was, left = self.revision.assertions(test, form)
            # An import that fails on the old code says nothing of what the test still checks.
            if telling[form].outcome != "broken" or left >= was:
                proven.append(test)
        unloaded = [test.id for test in proven if telling[pairs[test]].outcome == "broken"]
        if unloaded:
            self.unobserved.append(
                f"The new form fails on the old code only by not loading: {listing(unloaded)}."
            )
        done = set(proven)
        unproven = [evolve(test, detail="") for test in claimed if test not in done]
        known = {test.id for test in recognised}
        self.faults += fault("loosened", [test for test in unproven if test.id in known])
        self.faults += fault("removed", [test for test in unproven if test.id not in known])
        return proven

    def _on_old_code(self, claimed: Sequence[TestResult], forms: Sequence[TestResult]) -> Suite:
        mixed = self.gate.mix(code=self.trees.before, gate=self.trees.after, paths=self.changed)
        whole = any(test.id in self.brief.commands() for test in claimed)
        return self.bench.run(mixed, "old code", () if whole else sorted({t.family for t in forms}))

    def _less_bystanders(
        self, broken: Sequence[TestResult], excused: Sequence[TestResult], written: Suite
    ) -> list[TestResult]:
        """An excused test may take a name with it that its old file imported, and so break the file.

        The file's other tests are let through if they are unedited, and only such files changed.
        """
        files = {test.file for test in excused}
        holders = {test.file for test in self.after.tests.values()} | files

        def stood_by(test: TestResult) -> bool:
            then, now = written.fate(test), self.after.tests.get(test.id)
            unloaded = then is not None and then.outcome == "broken" and test.file in files
            return unloaded and bool(now and now.passed) and not self.revision.is_edited(test, test)

        spared = {t.id: t for t in broken if holders.issuperset(self.reverted) and stood_by(t)}
        if spared:
            self.unobserved.append(
                f"These are unedited and pass, but their old file no longer loads: {listing(spared)}."
            )
        return [test for test in broken if test.id not in spared]

    def _hold_out(self, candidate: Candidate) -> bool | None:
        held = evolve(self.bench, checks=self.brief.held_out_checks, tolerated=Names(()))
        failed = [note.tree for note in self.context.run.notes(HeldOutFailed)]
        left = self.brief.held_out_attempts - len(failed)
        suite = held.recorded(candidate)
        if suite is None and left <= 0:
            self.faults.append(Fault("held_out_spent"))
            return None
        is_new = suite is None
        suite = suite or held.run(candidate, "held out")
        if not suite.green:
            if is_new:
                self.context.note(HeldOutFailed(candidate.tree))
            self.faults.append(Fault("held_out", (), f"Attempts left: {left - is_new}."))
        return suite.green

    def _blind_spots(self) -> Iterator[str]:
        if not self.brief.checks:
            if not self.brief.held_out_checks:
                yield "The brief has no checks, so the work is unproven."
            return
        for check in self.after.checks:
            if not check.reported:
                yield f"`{check.command}` gave no results per test, so only its exit code counts."
            elif check.exit_code and check.red and not self.faults:
                yield f"`{check.command}` fails on known failures, which may hide its later steps."
        if self.brief.in_place:
            yield (
                "The checks ran in place, which is a weaker proof: they may have used files outside "
                "the tree, and the tests were not run as first written."
            )
        if self.start.suite is None:
            yield "The files changed before the checks had run, so there is no baseline."
        elif cut := [check.command for check in self.start.suite.checks if check.problems]:
            yield f"At the start, these did not give a whole set of results: {listing(cut)}."
        then, now = self.context.run.origin.linked, self.context.get(linked)
        if moved := sorted(path for path in {*then, *now} if then.get(path) != now.get(path)):
            yield f"Ignored files that the checks use changed during the run: {listing(moved)}."
