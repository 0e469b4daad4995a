"""Guards and facts of one name are told apart."""

import pytest

from rolebound import RoleError, Unmet, effect, fact, facts, guard, roles
from rolebound._core.events import Moved, Refused
from rolebound._core.fact_keys import FactKeys
from rolebound._core.machine import Trial
from rolebound._core.names import declared_name
from rolebound.policies._others.protection import Wiped, others_work_kept
from rolebound.policies._scope import in_scope
from rolebound.testing import coverage, explore, mutate, only_through, replay, simulate
from tests.support.toy import DONE, Submit, role_with, start


def named(name, verdict):
    return guard(name=name)(lambda run, action: verdict)


def sized(value):
    @fact
    def size(context):
        return value

    return size


def equals(need, wanted):
    return guard(need, name=f"is_{wanted}")(lambda run, action, value: value == wanted)


def submitted(role):
    sim = simulate(role)
    sim.call("submit", **DONE)
    return sim.run


def recorded(run):
    return [event for event in run.events if isinstance(event, Moved | Refused)][-1].facts


@pytest.mark.parametrize("name", roles.__all__)
def test_every_part_of_a_built_in_role_declares_its_name(name):
    role = getattr(roles, name)
    conditions = [move.when for move in role.moves if move.when]
    guards = [*role.guards.values(), *conditions, *role.seals]
    needs = [need for guard in guards for need in guard.needs]
    effects = filter(None, [role.wind_up, *(move.effect for move in role.moves)])
    parts = [*guards, *needs, *role.facts, *role.facts.values(), *effects]
    assert [part.name for part in parts if not (part.declared and part.built_in)] == []
    assert [kind for kind in role.triggers.values() if not declared_name(kind)] == []


def test_facts_whose_names_are_their_own_are_recorded_under_them():
    run = submitted(role_with(equals(sized(1), 1)))
    assert recorded(run)["size"] == 1
    assert "changes" in recorded(run)
    assert not [key for key in recorded(run) if not key.isidentifier()]


def test_two_facts_of_one_name_each_replay_as_themselves():
    one, two = equals(sized(1), 1), equals(sized(2), 2)
    run = submitted(role_with(one, two))
    assert run.status == "complete"
    for guards in ([one, two], [two, one], [one], [two]):
        replay(role_with(*guards), run).assert_ok()


def test_so_do_two_that_one_guard_needs():
    role = role_with(guard(sized(1), sized(2))(lambda run, action, a, b: a < b))
    replay(role, submitted(role)).assert_ok()


def test_a_users_fact_keeps_a_name_that_a_built_in_one_has():
    role = role_with(equals(fact(name="changes")(lambda context: 7), 7))
    run = submitted(role)
    assert recorded(run)["changes"] == 7
    assert "rolebound.changes" in recorded(run)
    assert facts.changes.built_in
    replay(role, run).assert_ok()


def test_a_record_in_which_one_fact_overwrote_another_is_unknown(monkeypatch):
    role = role_with(equals(sized(1), 1), equals(sized(2), 2))
    with monkeypatch.context() as patch:
        patch.setattr(FactKeys, "stored", lambda self, fact: [fact.name])
        run = submitted(role)
    [difference] = replay(role, run).differences
    assert "another fact is named size" in difference.now.unknown


def test_a_new_guard_is_not_given_another_fact_of_the_same_name():
    role = role_with(equals(sized(1), 1))
    [difference] = replay(role.with_guard(Submit, equals(sized(2), 2)), submitted(role)).differences
    assert difference.now.unknown.startswith("is_2 cannot use what was recorded")


def test_a_name_that_is_declared_twice_is_an_error():
    one, two = (fact(name="size")(lambda context: 1) for _ in range(2))
    with pytest.raises(RoleError, match='Two different facts are named "size"'):
        role_with(equals(one, 1), equals(two, 2))
    one, two = (effect(name="tidy", repeatable=True)(lambda context: None) for _ in range(2))
    with pytest.raises(RoleError, match='Two different effects are named "tidy"'):
        role_with(effect=one).derive(wind_up=two)


def test_a_users_guard_is_listed_and_removed_apart_from_a_built_in_one():
    mine = named("in_scope", True)
    role = role_with(mine)
    assert (role.guards["in_scope"], role.guards["rolebound.in_scope"]) == (mine, in_scope)
    for gone in (mine, "in_scope"):
        assert role.without_guard(gone).guards["in_scope"] is in_scope
    for gone in (in_scope, "rolebound.in_scope"):
        assert in_scope not in role.without_guard(gone).guards.values()
        assert role.without_guard(gone).guards["in_scope"] is mine
    with pytest.raises(RoleError, match="has no guard"):
        role_with().without_guard(mine)
    assert explore(role, only_through("complete", in_scope))
    assert not explore(role.without_guard(in_scope), only_through("complete", in_scope))


def test_only_the_guard_that_refused_raises_its_signal():
    mine = named("others_work_kept", False)

    def signal_when(refusing):
        trial = Trial("writing", None, lambda g: [Unmet("", code=g.name)] * (g is refusing))
        return role_with(mine).machine.choose(trial, "submit").signal

    assert (signal_when(mine), signal_when(others_work_kept)) == (None, Wiped)


def test_coverage_and_mutation_tell_them_apart():
    role = role_with(named("in_scope", False))

    def story():
        simulate(role).call("submit", **DONE).refused("in_scope")

    with coverage(role) as seen:
        story()
    assert {"never passed: in_scope", "never refused: rolebound.in_scope"} <= set(seen.missed)
    noticed = mutate(role, [story]).noticed_by
    assert (noticed["in_scope"], noticed["rolebound.in_scope"]) == ("story", None)


def test_guards_from_one_factory_build_and_are_told_apart():
    def says(word):
        @guard
        def has_word(run, action):
            return word in action.summary

        return has_word

    role = role_with(says("Drafted"), says("please"))
    assert not start(role).call("submit", DONE).ok
    assert not start(role.without_guard("has_word")).call("submit", DONE).ok
    assert start(role.without_guard("has_word@2")).call("submit", DONE).ok
