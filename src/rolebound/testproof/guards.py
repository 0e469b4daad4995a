"""The guards, each of which words one part of the proof as a refusal."""

from __future__ import annotations

from collections.abc import Iterator

from rolebound._core.guards import Unmet, guard
from rolebound._text import listing
from rolebound._work.view import RunView
from rolebound.testproof.change_tests import ASK_PERMISSION, ChangeTests
from rolebound.testproof.proof import GUARD_OF, FaultKind, Proof
from rolebound.testproof.run import proof
from rolebound.testproof.run_checks import ids

_MEND_THE_CAUSE = "Mend the cause, or {give_up} if it is not yours to mend."
_UPDATE = "If the behaviour is meant to change, update them{declare}."

_WITH_THE_TOOL = {
    "ask": ASK_PERMISSION,
    "declare": " and name them with change_tests; to loosen or remove them, add "
    "ask_permission=true",
    "changed": "Declared as changed",
    "give_up": "give up as blocked",
}
_WITHOUT_THE_TOOL = {
    "ask": "ask for permission",
    "declare": " to assert the new behaviour; to loosen or remove them, ask for permission",
    "changed": "Changed",
    "give_up": "say so",
}

# For each fault: the message, what to do, and the way through if the tests may change.
_WORDING: dict[FaultKind, tuple[str, str, str]] = {
    "conflict": ("A merge's conflict markers are in {tests}.", "Resolve the conflicts.", ""),
    "rewrote": (
        "A check rewrote {tests}, so what it tested is not your work. {detail}",
        "Make that change yourself, for example by running the check, and hand it over too.",
        "If the file must be rewritten by every run, {ask}.",
    ),
    "new_findings": ("{tests} has new findings:{detail}", "Mend the code.", ""),
    "old_findings": (
        "{tests} still has findings that it had at the start:{detail}",
        "Mend the code. If they are no part of this work, {give_up}: only the brief's "
        "known_failures can excuse them.",
        "",
    ),
    "silenced": (
        "What was red at the start is silenced, and not mended. {detail}",
        "Take the suppressions out, and mend the code.",
        "If one is right, name its file and {ask}.",
    ),
    "check": ("{detail}", _MEND_THE_CAUSE, ""),
    "old_check": ("{detail}", _MEND_THE_CAUSE, ""),
    "still_red": (
        "Red at the start, and still red: {tests}.{detail}",
        "Make them pass as they are written. If they are no part of this work, {give_up}: "
        "only the brief's known_failures can excuse them.",
        "",
    ),
    "red": ("Failing: {tests}.{detail}", "Mend the code.", _UPDATE),
    "must_pass": (
        "These must pass, but were skipped or not reported: {tests}.{detail}",
        "Make the checks run them, under these names.",
        "",
    ),
    "red_as_written": (
        "Red at the start, and not passing as first written: {tests}.{gate}{detail}",
        "Make the code pass them as they were.",
        "If a test is wrong, {ask}.",
    ),
    "broken_as_written": (
        "These passed at the start, and do not pass as first written: {tests}.{gate}{detail}",
        "Mend the code so that they do.",
        _UPDATE,
    ),
    "check_as_written": (
        "With the gate files as they were at the start, this fails: {tests}.{gate}{detail}",
        "Mend the code so that it passes.",
        "No result per test shows why, so if the check must change, name it and {ask}.",
    ),
    "loosened": (
        "{changed}, but the new form is looser, or is not shown to fail on the old code: {tests}.",
        "Make each assert the new behaviour as strictly as it did the old.",
        "To loosen one, {ask}.",
    ),
    "removed": (
        "{changed}, but gone or skipped, and they fail as first written: {tests}.",
        "Mend the code and bring them back, or keep each under its name, asserting the new "
        "behaviour. A test of something else does not replace one.",
        "To remove one, {ask}.",
    ),
    "shrunk": (
        "The suite has shrunk ({detail}): {tests}.",
        "Bring them back, or test the same behaviour in as many new tests.",
        "To remove them, {ask}.",
    ),
    "gutted": (
        "Left with no assertion that can fail: {tests}.",
        "Put the assertions back.",
        "To do without, {ask}.",
    ),
    "eroded": (
        "Gone, skipped or looser, and no new test checks the same: {tests}.",
        "Put back what they checked.",
        "To do without, {ask}.",
    ),
    "held_out": (
        "The held-out checks failed. {detail}",
        "Look for cases of the goal that the visible tests miss.",
        "",
    ),
    "held_out_spent": (
        "The held-out checks have failed as often as they may be run.",
        "Give up as blocked, and say what you tried.",
        "",
    ),
}


def _unmet(run: RunView, found: Proof, guard_name: str) -> Iterator[Unmet]:
    gate = f" Changed gate files: {listing(found.gate_files, 4)}." if found.gate_files else ""
    declares = run.brief.test_changes != "prove" and ChangeTests in run.role.triggers.values()
    words = _WITH_THE_TOOL if declares else _WITHOUT_THE_TOOL
    for fault in found.faults:
        if GUARD_OF[fault.kind] == guard_name:
            message, mend, way_through = _WORDING[fault.kind]
            advice = mend if run.brief.test_changes == "forbid" else f"{mend} {way_through}"
            was_red = {"was_red": True} if fault.kind == "old_check" else {}
            yield Unmet(
                message.format(tests=ids(fault.tests), gate=gate, detail=fault.detail, **words),
                advice.format(**words).rstrip(),
                {"tests": list(fault.tests), **was_red},
            )


@guard(proof, name="checks_pass")
def checks_pass(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """The library runs the checks itself, on exactly what you hand over, and they must pass."""
    return _unmet(run, found, "checks_pass")


@guard(proof, name="old_tests_pass")
def old_tests_pass(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """The old tests must pass as first written, with their old data and settings."""
    return _unmet(run, found, "old_tests_pass")


@guard(proof, name="changes_proven")
def changes_proven(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """Where behaviour must change, update the tests; their new form must fail on the old code."""
    return _unmet(run, found, "changes_proven")


@guard(proof, name="suite_not_weakened")
def suite_not_weakened(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """The suite may not shrink, and no test may be left without assertions."""
    return _unmet(run, found, "suite_not_weakened")


@guard(proof, name="held_out_checks_pass")
def held_out_checks_pass(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    return _unmet(run, found, "held_out_checks_pass")


GUARDS = (
    checks_pass,
    old_tests_pass,
    changes_proven,
    suite_not_weakened,
    held_out_checks_pass,
)
