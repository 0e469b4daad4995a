"""Running the checks on a tree, and never twice on the same one."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from attrs import evolve, field, frozen

from rolebound._codec import structure, to_json, unstructure
from rolebound._core.guards import fact
from rolebound._core.names import stored_as
from rolebound._work.changes import snapshot, starting_point
from rolebound._work.context import Context
from rolebound._work.patterns import matcher
from rolebound.errors import StoreError
from rolebound.runners._results import Names
from rolebound.testproof import baseline_cache as checks_cache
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
from rolebound.testproof.shell import Shell, was_cut_short, went_unread

_FORMAT = 2
"""Results in an earlier format know of fewer runners, so the checks are run again."""
_REMEMBERED = 100
_DEPENDENCIES = """
    **/pyproject.toml **/setup.py **/setup.cfg *requirements*.txt **/requirements/ **/Pipfile *.lock
    **/package.json *-lock.* **/Cargo.toml **/go.mod **/pom.xml **/Gemfile **/environment.y*ml
"""
_VOLATILE = re.compile(r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|PYTEST_CURRENT_TEST|(TERM|SSH|CLAUDE).*")
_LABELS: dict[Purpose, str] = {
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


@stored_as("baseline")
@frozen
class Baseline:
    """The same for the starting tree. It stands for the whole run, whatever else changes."""

    tree: str
    results: tuple[str, ...]
    format: int = 1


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

    def baseline(self) -> Suite | None:
        """None if the checks run in place, and the starting tree went unobserved."""
        context, start = self.context, Candidate(self.base)
        for known in context.run.notes(Baseline, last=1):
            if known.tree == self.base and (known.format == _FORMAT or self.in_place):
                return self._fetch(known.results)
        if self.in_place and context.get(snapshot).tree != context.run.origin.snapshot.tree:
            return None
        env = sorted(
            i for i in context.executor.environment().items() if not _VOLATILE.fullmatch(i[0])
        )
        place = (context.workspace.root, type(context.executor).__name__)
        shared = _digest(self._key(start), self.refs(self.base), env, *place)
        suite = self.recorded(start) or self._shared(shared) or self._observe(start, "start")
        # A baseline that was cut short may say more about the machine than about the tree.
        if not any(check.problems or check.exit_code == 127 for check in suite.checks):
            with suppress(StoreError):  # Another run may be emptying the shelf.
                checks_cache.put(context.store, shared, _encoded(suite))
        if not any(map(went_unread, suite.checks)):
            context.note(Baseline(self.base, self._keep(suite), _FORMAT))
        return suite

    def run(self, candidate: Candidate, purpose: Purpose, only: Sequence[str] = ()) -> Suite:
        """With `only`, the result holds at least those tests."""
        recorded = self.recorded(candidate) or (only and self.recorded(candidate, only))
        return recorded or self._observe(candidate, purpose, only)

    def recorded(self, candidate: Candidate, only: Sequence[str] = ()) -> Suite | None:
        """Earlier results that still stand."""
        note = self._last_run(candidate, only)
        if note is None or note.refs != self.refs(candidate.tree):
            return None
        return self._fetch(note.results)

    def last_seen(self, candidate: Candidate) -> Suite | None:
        """The latest results of the whole suite, even if a ref has moved since."""
        note = self._last_run(candidate)
        return self._fetch(note.results) if note else None

    def _last_run(self, candidate: Candidate, only: Sequence[str] = ()) -> Observed | None:
        recent = self.context.run.notes(Observed, last=_REMEMBERED)
        on_tree = {note.key: note for note in recent if note.tree == candidate.tree}
        return on_tree.get(self._key(candidate, only)) if on_tree else None

    def _observe(self, candidate: Candidate, purpose: Purpose, only: Sequence[str] = ()) -> Suite:
        context, key, refs = self.context, self._key(candidate, only), self.refs(candidate.tree)
        setup = self.setup if self.setup and self._has_other_dependencies(candidate) else None
        results: list[CheckResult] = []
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
                _LABELS[purpose],
                candidate.tree,
                lambda command: Scripts(context.workspace, candidate.tree, [command]),
            )
            ready = self._note(shell.set_up(setup), purpose, candidate) if setup else None
            attempts = Attempts(shell, candidate, may_mute=not self.in_place)
            for check in self.checks:
                if ready and not ready.green:
                    problem = f"the set-up `{ready.command}` failed"
                    results.append(evolve(ready, command=check.command, problems=(problem,)))
                else:
                    results.append(self._with_retries(attempts, check, only, purpose))
        suite = Suite(tuple(results))
        # A check cut short or a failed set-up need not recur, so is not held against the tree.
        settled = not any(map(was_cut_short, results)) and (ready is None or ready.green)
        # Nor is a starting tree's single attempt, if the checks allow more.
        final = purpose != "start" or suite.green or not any(c.retries for c in self.checks)
        if settled and final:
            context.note(Observed(candidate.tree, key, self._keep(suite), refs))
        return suite

    def _with_retries(
        self, attempts: Attempts, check: Check, only: Sequence[str], purpose: Purpose
    ) -> CheckResult:
        failed: set[str] = set()
        rewritten: list[Rewrite] = []
        expects_failures = purpose in ("start", "old code", "old file", "unsuppressed")
        for _ in range(1 if expects_failures else 1 + check.retries):
            result = self._note(attempts.run(check, only), purpose, attempts.candidate)
            rewritten += result.rewritten
            red = result.red or ([] if result.green else [result.as_test()])
            if all(test in self.tolerated for test in red):
                break
            failed.update(test.id for test in red)
        passed = [test.id for test in (*result.tests, result.as_test()) if test.passed]
        flaky = tuple(id for id in passed if id in failed)
        return evolve(result, flaky=flaky, rewritten=tuple(rewritten))

    def _note(self, result: CheckResult, purpose: Purpose, candidate: Candidate) -> CheckResult:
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

    def _has_other_dependencies(self, candidate: Candidate) -> bool:
        # The environment was built before anything came from upstream, which moves the base.
        context = self.context
        moved = context.workspace.diff(
            context.run.origin.snapshot.head_tree, context.get(starting_point).head_tree
        )
        changes = [*moved, *context.workspace.diff(self.base, candidate.tree)]
        return any(matcher(tuple(_DEPENDENCIES.split()))(change.path) for change in changes)

    def _key(self, candidate: Candidate, only: Sequence[str] = ()) -> str:
        patches = {path: sha256(data).hexdigest() for path, data in candidate.patches.items()}
        return _digest(
            _FORMAT,
            self.context.get(snapshot).tree if self.in_place else [candidate.tree, patches],
            unstructure([*self.checks, self.setup]),
            sorted(self.context.get(linked).items()),
            sorted(only),
            *self.share,
        )

    def _keep(self, suite: Suite) -> tuple[str, ...]:
        return tuple(self.context.keep(_encoded(check)) for check in suite.checks)

    def _fetch(self, digests: Sequence[str]) -> Suite:
        kept = (json.loads(self.context.fetch(digest)) for digest in digests)
        return Suite(tuple(structure(check, CheckResult) for check in kept))

    def _shared(self, key: str) -> Suite | None:
        with suppress(ValueError):  # It is only a cache.
            return structure(json.loads(checks_cache.get(self.context.store, key) or b""), Suite)
        return None


def _encoded(value: object) -> bytes:
    return to_json(unstructure(value)).encode()


def _digest(*parts: object) -> str:
    return sha256(to_json(parts).encode()).hexdigest()
