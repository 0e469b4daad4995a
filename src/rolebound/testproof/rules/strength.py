"""The suite may not shrink, and a test may not be left without assertions."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from rolebound.runners import TestResult
from rolebound.testproof.cases import same_cases
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.proof import Edits, Fault
from rolebound.testproof.rules.originals import originals
from rolebound.testproof.sources.bodies import Sources
from rolebound.testproof.sources.revision import Pairs, Revision

Tests = Sequence[TestResult]


def judge(
    evidence: Evidence, forms: Mapping[str, TestResult], refused: Collection[str]
) -> tuple[Edits, list[Fault]]:
    """What became of the tests that ran.

    `forms` has the new form of each declared test, and `refused` those that other rules refuse.
    Both go by id.
    """
    revision = evidence.revision
    before, now = _before_and_now(evidence)
    old_ids, new_ids = {test.id for test in before}, {test.id for test in now}
    gone = [test for test in before if test.id not in new_ids]
    come = [test for test in now if test.id not in old_ids and test.passed]
    if evidence.work.tests:
        gone, come = _less_same_cases(evidence, gone, come)
    became = {test: forms[test.id] for test in gone if test.id in forms}
    became |= revision.renames(_less(gone, became), _less(come, became.values()))
    removed, added = _less(gone, became), _less(come, became.values())

    kept = {test.family: (test, test) for test in before if test.id in new_ids}
    kept |= {test.family: (test, form) for test, form in became.items()}
    kept |= {test.id: (test, test) for test in _unreported(revision.old, before)}
    edits = _edits(
        revision, added, removed, {t: f for t, f in became.items() if t.id not in forms}, kept
    )

    def is_excused(test: TestResult) -> bool:
        return test in evidence.permitted or test.id in refused

    owed = [test for test in removed if not is_excused(test) and not _follows_code(evidence, test)]
    gutted = [
        name for name, _, left in edits.weakened if not left and not is_excused(kept[name][0])
    ]
    faults = [
        *_shrunk(revision, owed, added),
        *([Fault("gutted", tuple(gutted))] if gutted else []),
    ]
    if evidence.brief._sets_the_next_baseline() and not faults:
        pairs = [pair for pair in kept.values() if not is_excused(pair[0])]
        # One that is skipped is still there, so a new test like it is not its renamed self.
        skipped = [t for t in became if (left := evidence.work.fate(t)) and left.skipped]
        unlike = [t for t in became if t.id in forms and not revision.renames([t], [became[t]])]
        lost = [*owed, *(test for test in (*skipped, *unlike) if not is_excused(test))]
        faults = [*_eroded(revision, lost, pairs, added)]
    return edits, faults


def _before_and_now(evidence: Evidence) -> tuple[Tests, Tests]:
    old, new, work = evidence.revision.old, evidence.revision.new, evidence.work
    if (
        not work.tests or evidence.baseline is None
    ):  # Only the source can tell what tests there are.
        return old.tests(), new.tests()

    def is_loaded(test: TestResult) -> bool:
        # A known failure that still cannot be loaded has hidden its tests all along.
        result = work.fate(test)
        return test.outcome != "broken" and not (result and result.outcome == "broken")

    before = [test for test in originals(evidence) if is_loaded(test) and not old.is_helper(test)]
    now = [test for test in work.tests.values() if not test.skipped and not new.is_helper(test)]
    return before, now


def _less_same_cases(
    evidence: Evidence, gone: Tests, come: Tests
) -> tuple[list[TestResult], list[TestResult]]:
    """Leave out the cases of unedited files whose ids differ only by a time or the like."""
    unedited = [test for test in come if test.file not in evidence.diff.paths]
    same = same_cases(gone, unedited, ())
    return _less(gone, same.values()), [test for test in come if test.id not in same]


def _edits(
    revision: Revision,
    added: Tests,
    removed: Tests,
    renamed: Pairs,
    kept: Mapping[str, tuple[TestResult, TestResult]],
) -> Edits:
    counts = {name: revision.assertions(*forms) for name, forms in kept.items()}
    weakened = {name: (was, left) for name, (was, left) in counts.items() if left < was}
    looser = (name for name, forms in kept.items() if revision.is_looser(*forms))
    return Edits(
        added=tuple(test.id for test in added),
        removed=tuple(test.id for test in removed),
        renamed=tuple((test.id, form.id) for test, form in renamed.items()),
        edited=tuple(name for name, forms in kept.items() if revision.is_edited(*forms)),
        weakened=tuple((name, was, left) for name, (was, left) in weakened.items()),
        loosened=tuple(name for name in looser if name not in weakened),
    )


def _shrunk(revision: Revision, owed: Tests, added: Tests) -> Iterator[Fault]:
    bodies = map(revision.new.body, added)
    real = sum(body is None or body.assertions > 0 for body in bodies)
    if len(owed) > real:
        detail = f"{len(owed)} gone or skipped, {real} new with assertions"
        yield Fault("shrunk", tuple(test.id for test in owed), detail)


def _eroded(
    revision: Revision, gone: Tests, kept: Sequence[tuple[TestResult, TestResult]], added: Tests
) -> Iterator[Fault]:
    """The tests that demand less than they did. They pass today, and would miss tomorrow's bug."""
    heirs = [*added, *(form for test, form in kept if revision.is_edited(test, form))]
    looser = [(test, form) for test, form in kept if revision.is_looser(test, form)]
    lost = [test.id for test in gone if not revision.lives_on(test, heirs)]
    lost += (test.family for test, form in looser if not revision.lives_on(test, [form, *added]))
    if lost:
        yield Fault("eroded", tuple(dict.fromkeys(lost)))


def _follows_code(evidence: Evidence, test: TestResult) -> bool:
    """Whether it is a case that its test, even as first written, no longer generates."""
    if test.family == test.id or evidence.written.fate(test) is not None:
        return False
    return any(other.family == test.family for other in evidence.written.tests.values())


def _unreported(sources: Sources, reported: Tests) -> Iterator[TestResult]:
    """Tests in the source that no result can be traced to, as with TAP, which names assertions."""
    traced = {body.home for test in reported if (body := sources.body(test))}
    return (test for test in sources.tests() if test.id not in traced)


def _less(tests: Tests, others: Collection[TestResult]) -> list[TestResult]:
    ids = {test.id for test in others}
    return [test for test in tests if test.id not in ids]
