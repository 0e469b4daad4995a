"""Attempts at one step, in every order that Temporal can make them. These need no server."""

from threading import Event

import pytest

from rolebound import StoreError, effect
from tests.support.toy import DONE, QUESTION, codes, resume, role_with, start

pytest.importorskip("temporalio")
from rolebound.hosts.temporal._once import once


class Killed(BaseException):
    pass


def attempt(run, number, name="ask", arguments=QUESTION, *, step="s", before=None, dies_on=None):
    def die(event):
        if type(event).__name__ == dies_on:
            raise Killed

    def take():
        if before:
            before(cancel)
        return resumed.call(name, arguments)

    resumed, cancel = resume(run), Event()
    resumed.subscribe(die)
    return once(resumed._engine, step, number, name, take, cancel)


def verdicts(run):
    return [kind for event in run.events if (kind := type(event).__name__) in ("Moved", "Refused")]


def test_a_lost_reply_is_given_again_word_for_word():
    run = start()
    assert attempt(run, 1) == attempt(run, 2)
    assert verdicts(run) == ["Moved"]


def test_the_same_call_as_another_step_is_taken_again():
    run = start()
    attempt(run, 1, "submit", DONE)
    attempt(run, 1, "submit", DONE, step="next")
    assert verdicts(run) == ["Refused", "Refused"]


@pytest.mark.parametrize(
    ("name", "arguments", "dies_on", "verdict", "unmet"),
    [
        ("ask", QUESTION, "Noted", "Moved", []),
        ("ask", QUESTION, "Moved", "Moved", []),
        ("submit", DONE, "Refused", "Refused", ["has_text"]),
    ],
)
def test_a_step_is_taken_once_wherever_its_worker_died(name, arguments, dies_on, verdict, unmet):
    run = start()
    with pytest.raises(Killed):
        attempt(run, 1, name, arguments, dies_on=dies_on)
    assert codes(attempt(run, 2, name, arguments)) == unmet
    assert verdicts(run) == [verdict]


@pytest.mark.parametrize(
    ("checkable", "unmet", "sent"), [(True, [], ["Drafted."]), (False, ["effect_failed"], [])]
)
def test_an_interrupted_effect_is_tried_again_only_if_known_not_to_have_happened(
    checkable, unmet, sent
):
    post = []

    @effect(happened=(lambda context: bool(post)) if checkable else None)
    def send(context):
        post.append(context.action.summary)

    run = start(role_with(effect=send))
    with pytest.raises(Killed):
        attempt(run, 1, "submit", DONE, dies_on="Intended")
    assert (codes(attempt(run, 2, "submit", DONE)), post) == (unmet, sent)


def test_an_attempt_that_was_given_up_for_dead_can_add_nothing():
    run = start()
    with pytest.raises(StoreError, match="replaced"):
        attempt(run, 1, "submit", DONE, before=lambda _: attempt(run, 2, "submit", DONE))
    assert verdicts(run) == ["Refused"]


def test_an_attempt_that_begins_after_a_later_one_stands_back():
    run = start()
    with pytest.raises(Killed):
        attempt(run, 2, dies_on="Noted")
    with pytest.raises(StoreError, match="later attempt"):
        attempt(run, 1)
    assert verdicts(run) == []


def test_a_cancelled_attempt_leaves_no_verdict_for_the_next_to_repeat():
    run = start()
    with pytest.raises(StoreError, match="cancelled"):
        attempt(run, 1, before=Event.set)
    assert attempt(run, 2).ok
