"""Taking one guard out of a role leaves the others in force."""

from typing import get_args

import pytest

from rolebound import Run, roles
from rolebound.ports import Outcome
from rolebound.testproof import GUARDS
from rolebound.testproof.proof import GUARD_OF, FaultKind
from tests.support.proof import (
    EUROS,
    FIDDLE,
    FIX,
    GOLDEN,
    LABEL,
    LEGACY,
    NEW_GOLDEN,
    SHOP,
    InMemory,
    declare,
    finish,
    purposes,
    refused,
)

LOOSEN = (LABEL, "== open('tests/label.txt').read()", "!= ''")
GUT = (LABEL, "assert legacy() == 0", "legacy()")
# For each guard, work that it alone refuses: the edits, the declared tests, and the brief.
BREACHES = {
    "checks_pass": ([FIX], [], {"must_pass": ["test_absent"]}),
    "old_tests_pass": ([FIX, EUROS, NEW_GOLDEN], [], {}),
    "changes_proven": ([FIX, EUROS, LOOSEN], [GOLDEN], {}),
    "suite_not_weakened": ([FIX, GUT], [], {}),
    "held_out_checks_pass": ([FIX], [], {"held_out_checks": ["false"]}),
}
NAMES = [guard.name for guard in GUARDS]


def attempt(role, edits, declared=(), brief=None):
    project = InMemory(SHOP, lambda line, _: Outcome(exit_code=1) if line == "false" else None)
    fields = {"id": "F1", "goal": "Add up", "scope": ["**"], "checks": ["sh check.sh"]}
    with Run.start(role, fields | (brief or {}), **project.ports) as run:
        run.briefing()
        project.commit(*edits)
        assert not declared or declare(run, *declared).ok
        return finish(run), run


def test_every_fault_has_a_guard():
    assert set(GUARD_OF) == set(get_args(FaultKind))
    assert set(GUARD_OF.values()) == set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_what_a_removed_guard_would_refuse_completes_and_is_in_the_handoff(name):
    assert set(refused(attempt(roles.mission_worker, *BREACHES[name])[0])) == {name}
    reply, run = attempt(roles.mission_worker.without_guard(name), *BREACHES[name])
    assert reply.ok, reply.text
    lines = [line for section in run.handoff.sections for line in section.lines]
    assert any(f"does not have the guard {name}" in line for line in lines)
    assert not any("checks passed" in line for line in lines)


@pytest.mark.parametrize(
    ("removed", "kept"),
    [
        (removed, kept)
        for removed in NAMES
        for kept in NAMES
        # These two judge one test, by whether it was declared.
        if removed != kept and {removed, kept} != {"old_tests_pass", "changes_proven"}
    ],
)
def test_a_fault_that_no_guard_refuses_hides_no_other(removed, kept):
    (edits, declared, brief), (more, also, rest) = BREACHES[removed], BREACHES[kept]
    role = roles.mission_worker.without_guard(removed)
    reply, _ = attempt(role, dict.fromkeys(edits + more), declared + also, brief | rest)
    assert set(refused(reply)) == {kept}


def test_a_test_that_a_removed_guard_would_name_may_still_not_be_gutted():
    role = roles.mission_worker.without_guard("old_tests_pass")
    reply, _ = attempt(role, [FIX, GUT, ("shop.py", "return 0", "return 1")])
    assert refused(reply) == {"suite_not_weakened": [LEGACY]}


def test_a_fault_that_is_refused_spends_no_held_out_attempt():
    _, run = attempt(roles.mission_worker, [FIDDLE], brief={"held_out_checks": ["false"]})
    assert purposes(run) == ["start", "work"]
