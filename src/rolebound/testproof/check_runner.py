"""Running the checks on a tree, and never twice on the same one."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from hashlib import sha256
from typing import Any

from attrs import evolve, field, frozen

from rolebound._codec import structure, to_json, unstructure
from rolebound._core.guards import fact
from rolebound._core.names import stored_as
from rolebound._work.changes import snapshot, starting_point
from rolebound._work.context import Context
from rolebound._work.patterns import matcher
from rolebound.runners._results import Names
from rolebound.testproof.attempt import Attempts
from rolebound.testproof.checks import (
    Candidate,
    Check,
    CheckResult,
    CheckRun,
    Purpose,
    Rewrite,
    Suite,
    summary,
)
from rolebound.testproof.gate.scripts import Scripts
from rolebound.testproof.shell import Shell, was_cut_short

FORMAT = 2
"""Results in an earlier format know of fewer runners, so the checks are run again."""
_REMEMBERED = 100
_DEPENDENCIES = """
    **/pyproject.toml **/setup.py **/setup.cfg *requirements*.txt **/requirements/ **/Pipfile *.lock
    **/package.json *-lock.* **/Cargo.toml **/go.mod **/pom.xml **/Gemfile **/environment.y*ml
"""
_MAY_FAIL = ("start", "old code", "old file", "unsuppressed")
"""A failure in these runs is no reason to retry."""
LABELS: dict[Purpose, str] = {
    "start": "Running `{}` on the starting tree",
    "work": "Running `{}`",
    "as first written": "Running `{}` with the tests as first written",
    "old settings": "Running `{}` with the settings as they were",
    "old data": "Running `{}` with the tests' data as it was",
    "unsuppressed": "Running `{}` without the new suppressions",
    "old code": "Running the changed tests of `{}` on the old code",
    "old file": "Running the changed tests of `{}` on the old code, in their old files",
    "held out": "Running a held-out check",
}


@fact(name="linked")
def linked(context: Context) -> Mapping[str, str]:
    return context.workspace.linked()


@stored_as("observed")
@frozen
class Observed:
    """The checks ran, and what they showed is on the run's shelf."""

    tree: str
    key: str
    results: tuple[str, ...]
    refs: str = ""
    """What `CheckRunner.refs` gave at the time."""


@frozen(kw_only=True)
class CheckRunner:
    context: Context
    checks: Sequence[Check]
    base: str
    """The starting tree, for which the linked environment was built."""
    setup: Check | None = None
    in_place: bool = False
    share: Sequence[str] = ()
    """Ignored paths that checkouts link in, and do not copy."""
    refs: Callable[[str], str] = lambda tree: ""
    """A digest of the branches and tags that the results on a tree may depend on."""
    tolerated: Names = field(factory=lambda: Names(()))
    """Tests whose failure is no reason to retry."""

    def run(self, candidate: Candidate, purpose: Purpose, only: Sequence[str] = ()) -> Suite:
        """With `only`, the result holds at least those tests."""
        recorded = self.recorded(candidate) or (only and self.recorded(candidate, only))
        return recorded or self._observe(candidate, purpose, only)

    def run_unnoted(self, candidate: Candidate, purpose: Purpose) -> Suite:
        """Run the checks with no set-up, and neither read the journal nor add to it."""
        return self._run_all(candidate, purpose, (), None, lambda result: result)[0]

    def recorded(self, candidate: Candidate, only: Sequence[str] = ()) -> Suite | None:
        """Earlier results that still stand."""
        note = self._last_run(candidate, only)
        if note is None or note.refs != self.refs(candidate.tree):
            return None
        return self.fetch(note.results)

    def last_seen(self, candidate: Candidate) -> Suite | None:
        """The latest results of the whole suite, even if a ref has moved since."""
        note = self._last_run(candidate)
        return self.fetch(note.results) if note else None

    def _last_run(self, candidate: Candidate, only: Sequence[str] = ()) -> Observed | None:
        recent = self.context.run.notes(Observed, last=_REMEMBERED)
        on_tree = {note.key: note for note in recent if note.tree == candidate.tree}
        return on_tree.get(self.key(candidate, only)) if on_tree else None

    def _observe(self, candidate: Candidate, purpose: Purpose, only: Sequence[str] = ()) -> Suite:
        context, key, refs = self.context, self.key(candidate, only), self.refs(candidate.tree)
        setup, background = self.setup_for(candidate), context._background
        note = partial(self.note, purpose=purpose, candidate=candidate)
        with background.paused() if background else nullcontext():
            suite, settled = self._run_all(candidate, purpose, only, setup, note)
        # A starting tree's single attempt is not held against it, if the checks allow more.
        final = purpose != "start" or suite.green or not any(c.retries for c in self.checks)
        if settled and final:
            context.note(Observed(candidate.tree, key, self.keep(suite), refs))
        return suite

    def _run_all(
        self,
        candidate: Candidate,
        purpose: Purpose,
        only: Sequence[str],
        setup: Check | None,
        note: Callable[[CheckResult], CheckResult],
    ) -> tuple[Suite, bool]:
        """The results, and whether they are the tree's: a timeout or a failed set-up may pass."""
        context, results = self.context, list[CheckResult]()
        # A workspace need not know of `share`, unless a brief asks for it.
        options: dict[str, Any] = {"share": self.share} if self.share else {}
        with context.workspace.checkout(
            candidate.tree, in_place=self.in_place, link=setup is None, **options
        ) as checkout:
            for path, data in candidate.patches.items():
                checkout.put(f"{checkout.folder}/{path}", data)
            shell = Shell(
                context,
                checkout,
                LABELS[purpose],
                candidate.tree,
                lambda command: Scripts(context.workspace, candidate.tree, [command]),
            )
            ready = note(shell.set_up(setup)) if setup else None
            attempts = Attempts(shell, candidate, may_mute=not self.in_place)
            for check in self.checks:
                if ready and not ready.green:
                    problem = f"the set-up `{ready.command}` failed"
                    results.append(evolve(ready, command=check.command, problems=(problem,)))
                else:
                    retries = 0 if purpose in _MAY_FAIL else check.retries
                    tries = (note(attempts.run(check, only)) for _ in range(1 + retries))
                    results.append(self._last_needed(tries))
        settled = not any(map(was_cut_short, results)) and (ready is None or ready.green)
        return Suite(tuple(results)), settled

    def _last_needed(self, tries: Iterable[CheckResult]) -> CheckResult:
        """Take tries until one has no failure but those that are tolerated."""
        failed: set[str] = set()
        rewritten: list[Rewrite] = []
        for result in tries:
            rewritten += result.rewritten
            red = result.red or ([] if result.green else [result.as_test()])
            if all(test in self.tolerated for test in red):
                break
            failed.update(test.id for test in red)
        passed = [test.id for test in (*result.tests, result.as_test()) if test.passed]
        flaky = tuple(id for id in passed if id in failed)
        return evolve(result, flaky=flaky, rewritten=tuple(rewritten))

    def note(self, result: CheckResult, purpose: Purpose, candidate: Candidate) -> CheckResult:
        hidden = purpose == "held out"
        self.context.note(
            CheckRun(
                command="(held-out check)" if hidden else result.command,
                exit_code=result.exit_code,
                seconds=round(result.seconds, 2),
                purpose=purpose,
                tree=candidate.tree,
                summary=("passed" if result.green else "failed") if hidden else summary(result),
                result=self.context.keep(_encoded(result)),
            )
        )
        return result

    def setup_for(self, candidate: Candidate) -> Check | None:
        """The set-up, if the tree's dependencies are not those of the linked environment."""
        if self.setup is None:
            return None
        # The environment was built before anything came from upstream, which moves the base.
        context = self.context
        moved = context.workspace.diff(
            context.run.origin.snapshot.head_tree, context.get(starting_point).head_tree
        )
        changes = [*moved, *context.workspace.diff(self.base, candidate.tree)]
        is_manifest = matcher(tuple(_DEPENDENCIES.split()))
        return self.setup if any(is_manifest(change.path) for change in changes) else None

    def key(self, candidate: Candidate, only: Sequence[str] = ()) -> str:
        patches = {path: sha256(data).hexdigest() for path, data in candidate.patches.items()}
        return digest(
            FORMAT,
            self.context.get(snapshot).tree if self.in_place else [candidate.tree, patches],
            unstructure([*self.checks, self.setup]),
            sorted(self.context.get(linked).items()),
            sorted(only),
            *self.share,
        )

    def keep(self, suite: Suite) -> tuple[str, ...]:
        return tuple(self.context.keep(_encoded(check)) for check in suite.checks)

    def fetch(self, digests: Sequence[str]) -> Suite:
        kept = (json.loads(self.context.fetch(digest)) for digest in digests)
        return Suite(tuple(structure(check, CheckResult) for check in kept))


def _encoded(value: object) -> bytes:
    return to_json(unstructure(value)).encode()


def digest(*parts: object) -> str:
    return sha256(to_json(parts).encode()).hexdigest()
