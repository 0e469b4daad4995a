"""The evidence on one tree. Each run of the checks is made when it is first needed."""

from __future__ import annotations

from functools import cached_property

from attrs import evolve

from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound.runners import TestResult
from rolebound.runners._results import Names
from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.change_tests import declared, permitted_changes
from rolebound.testproof.checks import Candidate, Suite
from rolebound.testproof.gate import Gate
from rolebound.testproof.mixed_files import is_tidied
from rolebound.testproof.outcomes import Start, originals
from rolebound.testproof.run_checks import bench
from rolebound.testproof.sources import Sources, is_source
from rolebound.testproof.strength import Revision


class ProofPlan:
    def __init__(self, context: Context) -> None:
        self.context, self.workspace = context, context.workspace
        self.brief: CheckedBrief = context.run.brief
        self.trees = context.get(judged_trees)
        self.bench = bench(context)
        self.permitted, self.declared = permitted_changes(context.run), declared(context.run)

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
        base, tests = self.trees.before, before.tests.values()
        commands = [*brief.commands(), *(check.command for check in brief.held_out_checks)]
        return Gate(self.workspace, base, commands, brief.gate_files, tests, hooks)

    @cached_property
    def changed(self) -> tuple[str, ...]:
        return self.gate.changed(self.trees.after)

    @cached_property
    def excused(self) -> list[str]:
        """The changed gate files that the brief or the coordinator permits to change."""
        # With no results per test, permission for a test is permission for its file.
        names = (
            self.permitted if self.after.tests else [n.partition("::")[0] for n in self.permitted]
        )
        return list(filter(Names(names).has_path, self.changed))

    @cached_property
    def reverted(self) -> list[str]:
        # A new file that holds no tests, such as shop/test_mode.py, may be needed by the code.
        holders = {test.file for test in self.after.tests.values()}
        is_known = self.after.tests and "" not in holders
        source = {p for p in self.changed if is_known and self.gate.is_namesake(p)} - holders
        return sorted({*self.changed} - {*self.excused} - source - self._tidied(holders))

    def _tidied(self, holders: set[str]) -> set[str]:
        # An import that looks unused may be a fixture's, so it can go only for a linter that
        # had kept the runner from starting.
        pairs = zip(self.start.checks(self.after), self.after.checks, strict=True)
        linted = any(was and not was.reported and now.reported for was, now in pairs)
        python = [path for path in self.changed if path.endswith(".py") and path in holders]
        old, new = (self.workspace.read(t, python) for t in (self.trees.before, self.trees.after))
        return {p for p in old.keys() & new.keys() if is_tidied(p, old[p], new[p], imports=linted)}

    @cached_property
    def old_gate(self) -> Candidate:
        """The new code, with the gate as it was."""
        return self.gate.mix(code=self.trees.after, gate=self.trees.before, paths=self.reverted)

    @cached_property
    def written(self) -> Suite:
        """The results of the tests as first written, on the new code."""
        if not self.reverted or self.brief.in_place:
            return self.after
        known = [test.id for test in self.after.tests.values() if test.red]
        tolerated = Names([*self.declared, *self.permitted, *known])
        return evolve(self.bench, tolerated=tolerated).run(self.old_gate, "as first written")

    @cached_property
    def originals(self) -> list[TestResult]:
        return originals(self.start, self.written, self.gate.was)

    @cached_property
    def revision(self) -> Revision:
        def read(tree: str) -> dict[str, bytes]:
            paths = self.workspace.files(tree) if self.changed else ()
            code = filter(is_source, paths)
            holders = {test.file for test in self.after.tests.values()}
            return dict(
                self.workspace.read(tree, [p for p in code if p in holders or p in self.gate])
            )

        old = Sources(read(self.trees.before))
        return Revision(old, Sources(read(self.trees.after), like=old))

    def on_old_code(self, only: list[str]) -> Suite:
        """The results of the tests as they are now, on the code as it was."""
        mixed = self.gate.mix(code=self.trees.before, gate=self.trees.after, paths=self.changed)
        return self.bench.run(mixed, "old code", only)
