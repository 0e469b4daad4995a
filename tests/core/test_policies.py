"""A policy is one value, applied whenever a role is built or derived."""

import pytest
from attrs import frozen

from rolebound import (
    Action,
    Move,
    Policy,
    RoleError,
    Section,
    State,
    define,
    effect,
    guard,
    roles,
)
from rolebound.actions import ExtendScope
from tests.support.toy import DONE, Submit, codes, section, start, writer


@frozen
class Proofread(Action):
    """Read it through."""


@guard
def was_proofread(run, action):
    """Proofread it first."""
    return bool(run.taken(Proofread))


@guard
def runs_nothing(run, use):
    return use.access != "execute"


def report_readings(context):
    yield Section("Readings", (str(len(context.run.taken(Proofread))),))


proofreading = Policy(
    name="proofreading",
    moves=[Move("writing", Proofread)],
    guards_last=[was_proofread],
    tool_guards=[runs_nothing],
    reports=[report_readings],
    defaults={"outside_scope": "forbid"},
)
SUBMIT = Move("writing", Submit, "complete")
careful = define("writer", states=["writing"], moves=[SUBMIT], policies=[proofreading])


def tools_of(role):
    return [tool.name for tool in role.tools()]


@pytest.mark.parametrize(
    "role",
    [
        careful,
        careful.derive(moves=[SUBMIT]),
        careful.derive(moves=[SUBMIT], states=[State("writing")]),
        careful.derive(tool_guards=[], reports=[], defaults={}, seals=[], facts={}, wind_up=None),
        writer.without_guard("has_text").derive(policies=[proofreading, *writer.policies]),
    ],
    ids=["defined", "new moves", "new states", "emptied", "added later"],
)
def test_every_part_of_a_policy_is_there_however_the_role_was_made(role):
    run = start(role)
    assert codes(run.judge_tool("shell")) == ["runs_nothing"]
    assert codes(run.call("submit", DONE)) == ["was_proofread"]
    assert run.call("proofread").ok
    run.workspace.write("README.md", "outside")
    assert codes(run.call("submit", DONE)) == ["in_scope"]
    assert section(run.handoff, "Readings") == "1"
    assert "README.md" in section(run.handoff, "Outside the scope")
    assert sorted(tools_of(role)) == ["ask", "extend_scope", "give_up", "proofread", "submit"]


def test_a_listed_policys_default_stands_over_a_usual_ones_and_the_roles_over_both():
    assert careful.defaults["outside_scope"] == "forbid"
    assert careful.with_defaults(outside_scope="ask").defaults["outside_scope"] == "ask"


def test_applying_policies_again_changes_nothing():
    for role in (careful, roles.mission_worker, roles.builder, roles.spec_worker):
        again = role.derive(purpose="Other words.")
        assert (again.moves, again.reports, again.states) == (role.moves, role.reports, role.states)


def test_a_policy_that_is_no_longer_listed_takes_its_parts_along():
    plain = careful.derive(policies=writer.policies)
    assert plain.outline == define("writer", states=["writing"], moves=[SUBMIT]).outline
    assert (plain.reports, plain.defaults) == (writer.reports, writer.defaults)


@pytest.mark.parametrize("name", ["was_proofread", "runs_nothing", "in_scope"])
def test_a_removed_guard_stays_removed(name):
    without = careful.without_guard(name)
    assert name not in without.derive(moves=[SUBMIT]).with_budget(steps=9).guards


def test_a_tool_that_is_edited_out_of_the_moves_stays_out():
    fixed = careful.derive(moves=[move for move in careful.moves if move.on is not ExtendScope])
    assert "extend_scope" not in tools_of(fixed.with_budget(steps=9))


def test_a_new_way_to_complete_gains_the_proof():
    ship = Move("working", Proofread, "shipped", guards=[was_proofread])
    role = roles.mission_worker.with_state(State("shipped", status="complete"), ship)
    assert "checks_pass" in [g.name for g in role.machine.table["working", "proofread"][0].guards]


def test_a_roles_own_wind_up_does_not_displace_a_policys():
    def fail(context):
        raise OSError("The lock is stuck.")

    run = start(writer.derive(wind_up=effect(repeatable=True)(fail)))
    run.abort("Enough.")
    run.workspace.write("notes", "theirs")
    run = start(run.role, workspace=run.workspace)
    run.workspace.remove("notes")
    run.abort("Enough.")
    assert "The lock is stuck." in section(run.handoff, "Unresolved")
    assert "notes was wiped during the run, and the library restored it" in run.handoff.markdown()


def test_something_that_is_no_policy_is_named():
    with pytest.raises(RoleError, match="'scope' is no Policy"):
        define("writer", states=["writing"], moves=[SUBMIT], policies=["scope"])
