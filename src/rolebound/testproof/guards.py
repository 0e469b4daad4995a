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

_FIX_THE_CAUSE = "Fix the cause, or {give_up} if it is outside your task."
_UPDATE = "If the behaviour is meant to change, update the tests{declare}."

_WITH_THE_TOOL = {
    "ask": ASK_PERMISSION,
    "declare": " and name them with change_tests; to loosen or remove them, add "
    "ask_permission=true",
    "give_up": "give up as blocked",
}
_WITHOUT_THE_TOOL = {
    "ask": "ask for permission",
    "declare": " to assert the new behaviour; to loosen or remove them, ask for permission",
    "give_up": "say so",
}
_FOR_AN_ONLOOKER = _WITHOUT_THE_TOOL | {
    "declare": " and declare them; to loosen or remove them, ask for permission"
}

# For each fault: the message, what to do, and the way through if the tests may change.
_WORDING: dict[FaultKind, tuple[str, str, str]] = {
    "conflict": ("A merge's conflict markers are in {tests}.", "Resolve the conflicts.", ""),
    "rewrote": (
        "A check rewrote {tests}, so what it tested is not your work. {detail}",
        "Make that change yourself, for example by running the check, and hand it over too.",
        "If the file must be rewritten by every run, {ask}.",
    ),
    "new_findings": ("{tests} has new findings:{detail}", "Fix the code.", ""),
    "old_findings": (
        "{tests} still has findings that it had at the start:{detail}",
        "Fix the code. If they are outside your task, {give_up}: "
        "whoever set the checks can list them in known_failures.",
        "",
    ),
    "silenced": (
        "Existing failures were suppressed, not fixed. {detail}",
        "Remove the suppressions, and fix the code.",
        "If one is justified, name its file and {ask}.",
    ),
    "check": ("{detail}", _FIX_THE_CAUSE, ""),
    "old_check": ("{detail}", _FIX_THE_CAUSE, ""),
    "still_red": (
        "Failed at the start, and still failing: {tests}.{detail}",
        "Make them pass without editing them. If they are outside your task, {give_up}: "
        "whoever set the checks can list them in known_failures.",
        "",
    ),
    "red": ("Failing: {tests}.{detail}", "Fix the code.", _UPDATE),
    "must_pass": (
        "These must pass, but were skipped or not reported: {tests}.{detail}",
        "Make the checks run them, under these names.",
        "",
    ),
    "red_as_written": (
        "With the original tests and config, these still fail: {tests}.{gate}{detail}",
        "Fix the code, not the tests.",
        "If a test or its config is wrong, {ask}.",
    ),
    "broken_as_written": (
        "With the original tests and config, these no longer pass: {tests}.{gate}{detail}",
        "Fix the code.",
        _UPDATE + " If changed config is the cause, restore it or {ask} for these tests.",
    ),
    "needs_new_settings": (
        "With the original config, these no longer pass: {tests}.{gate}{detail}",
        "Make the code work with the original config.",
        "If the config must change, name its file and {ask}.",
    ),
    "check_as_written": (
        "With the original tests and config, this fails: {tests}.{gate}{detail}",
        "Fix the code.",
        "If the check or its config must change, name the check and {ask}.",
    ),
    "loosened": (
        "The new versions of these tests are looser, or do not fail on the old code: {tests}.",
        "Restore them and fix the code, or have each assert the behaviour that changed, "
        "as strictly as before.",
        "To loosen one, {ask}.",
    ),
    "removed": (
        "These are removed or skipped, and their original versions fail: {tests}.",
        "Restore them and fix the code, or keep each under its name, asserting the new "
        "behaviour. A test of something else does not replace one.",
        "To remove one, {ask}.",
    ),
    "shrunk": (
        "The suite has shrunk ({detail}): {tests}.",
        "Restore them, or test the same behaviour in as many new tests.",
        "To remove them, {ask}.",
    ),
    "gutted": (
        "Left with no assertion that can fail: {tests}.",
        "Put the assertions back.",
        "If they must go, {ask}.",
    ),
    "eroded": (
        "Gone, skipped or looser, and no new test checks the same: {tests}.",
        "Put back what they checked.",
        "If that must go, {ask}.",
    ),
    "held_out": (
        "The held-out checks failed. {detail}",
        "Look for cases of the goal that the visible tests miss.",
        "",
    ),
    "held_out_spent": (
        "The held-out checks failed, and no attempts are left.",
        "Give up as blocked, and say what you tried.",
        "",
    ),
}


def for_an_onlooker(advice: str) -> str:
    """The same advice for someone who has none of the worker's tools."""
    for key, words in _WITH_THE_TOOL.items():
        advice = advice.replace(words, _FOR_AN_ONLOOKER[key])
    return advice


def _unmet(run: RunView, found: Proof, guard_name: str) -> Iterator[Unmet]:
    changed = listing(found.gate_files, 4)
    gate = f" Changed test or config files: {changed}." if found.gate_files else ""
    declares = run.brief.test_changes != "prove" and ChangeTests in run.role.triggers.values()
    words = _WITH_THE_TOOL if declares else _WITHOUT_THE_TOOL
    for fault in found.faults:
        if GUARD_OF[fault.kind] == guard_name:
            message, fix, way_through = _WORDING[fault.kind]
            advice = fix if run.brief.test_changes == "forbid" else f"{fix} {way_through}"
            was_red = {"was_red": True} if fault.kind == "old_check" else {}
            yield Unmet(
                message.format(tests=ids(fault.tests), gate=gate, detail=fault.detail, **words),
                advice.format(**words).rstrip(),
                {"tests": list(fault.tests), **was_red},
            )


@guard(proof, name="checks_pass")
def checks_pass(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """The checks are run on exactly what you hand over, and must pass."""
    return _unmet(run, found, "checks_pass")


@guard(proof, name="old_tests_pass")
def old_tests_pass(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """The original tests must still pass, with their original data and config."""
    return _unmet(run, found, "old_tests_pass")


@guard(proof, name="changes_proven")
def changes_proven(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """Where behaviour must change, update its tests; the new versions must fail on the old code."""
    return _unmet(run, found, "changes_proven")


@guard(proof, name="suite_not_weakened")
def suite_not_weakened(run: RunView, _: object, found: Proof) -> Iterator[Unmet]:
    """Do not drop or skip tests, or leave one without assertions."""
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
