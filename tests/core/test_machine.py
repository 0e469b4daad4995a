"""`transitions` holds the branches, evaluates their conditions and sets the state."""

import logging

import transitions

from tests.support.toy import ANSWER, DONE, QUESTION, codes, role_with, start


def test_the_state_is_the_one_that_transitions_sets(monkeypatch):
    run, set_state = start(role_with()), transitions.Machine.set_state
    states = []

    def watched(machine, state, model=None):
        states.append(state)
        set_state(machine, state, model)

    monkeypatch.setattr(transitions.Machine, "set_state", watched)
    run.call("ask", QUESTION)
    run.decide("answer", ANSWER)
    run.call("submit", DONE)
    assert states == ["waiting", "writing", "complete"]


def test_the_conditions_are_the_ones_that_transitions_evaluates(monkeypatch):
    run = start(role_with())
    monkeypatch.setattr(transitions.core.Condition, "check", lambda condition, event: False)
    assert not run.call("submit", DONE).ok
    assert run.state == "writing"


def test_a_branch_that_is_refused_does_not_fall_through_to_the_next():
    run = start(brief={"outside_scope": "ask"})
    assert codes(run.call("extend_scope", {"path": "*", "reason": "All."})) == ["names_one_place"]


def test_it_adds_nothing_to_the_hosts_log(caplog):
    with caplog.at_level(logging.INFO):
        start(role_with()).call("submit", DONE)
    assert {record.name for record in caplog.records} == {"rolebound"}
