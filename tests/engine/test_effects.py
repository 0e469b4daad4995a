"""An effect is intended before it begins, and never silently repeated."""

import threading

import pytest
from attrs import frozen

from rolebound import Move, Signal, WorkspaceError, define, effect
from tests.support.toy import DONE, QUESTION, Submit, codes, resume, role_with, section, start


class Killed(BaseException):
    pass


def sending(sent, *, before=None, after=None, checkable=True):
    @effect(happened=(lambda context: bool(sent)) if checkable else None)
    def send(context):
        if before:
            before()
        sent.append(context.action.summary)
        if after:
            after()
        return "Sent."

    return role_with(effect=send)


def raising(error):
    def fail():
        raise error

    return fail


def test_an_effect_is_journalled_before_and_after():
    run = start(sending([]))
    assert run.call("submit", DONE).text.startswith("Sent.")
    assert [type(event).__name__ for event in run.events[1:]] == ["Intended", "Moved", "Closed"]


def test_an_effect_that_fails_refuses_its_move():
    run = start(sending([], before=raising(WorkspaceError("The post is shut."))))
    reply = run.call("submit", DONE)
    assert (codes(reply), run.status) == (["effect_failed"], "running")
    assert "The post is shut." in reply.text


def test_an_effect_whose_reply_was_lost_counts():
    sent = []
    run = start(sending(sent, after=raising(WorkspaceError("Timed out."))))
    assert run.call("submit", DONE).ok
    assert sent == ["Drafted."]


@pytest.mark.parametrize(
    ("moment", "status", "expected"),
    [("after", "complete", ["Drafted."]), ("before", "running", [])],
)
def test_resuming_finds_out_whether_an_interrupted_effect_happened(moment, status, expected):
    sent = []
    run = start(sending(sent, **{moment: raising(Killed)}))
    with pytest.raises(Killed):
        run.call("submit", DONE)
    assert (resume(run).status, sent) == (status, expected)


def test_an_interrupted_effect_that_cannot_be_checked_is_reported_and_not_repeated():
    sent = []
    with pytest.raises(Killed), start(sending(sent, after=raising(Killed), checkable=False)) as run:
        run.call("submit", DONE)
    assert (run.status, sent) == ("failed", ["Drafted."])
    assert "submit may be partly done" in section(run.handoff, "Unresolved")


def test_while_an_effect_is_under_way_others_wait_or_end_the_run():
    begun, proceed, replies = threading.Event(), threading.Event(), []
    run = start(sending([], before=lambda: (begun.set(), proceed.wait(30))))
    worker = threading.Thread(target=lambda: replies.append(run.call("submit", DONE)))
    worker.start()
    begun.wait(30)
    other = resume(run)
    assert codes(other.call("ask", QUESTION)) == ["busy"]
    other.abort("Enough.")
    proceed.set()
    worker.join()
    assert (replies[0].ok, run.status) == (False, "failed")


def test_a_run_that_lost_its_workspace_does_nothing_to_it():
    sent = []
    run = start(sending(sent))
    start(workspace=run.workspace, take_over=True)
    assert "has taken over" in run.call("submit", DONE).text
    assert sent == []


@frozen
class Posted(Signal):
    """The draft is in the post."""


def test_taking_over_sends_the_signal_that_a_dead_host_left_due():
    def die_once_moved(event):
        if getattr(event, "then", None):
            raise Killed

    moves = [Move("writing", Submit, "posting", then=Posted), Move("posting", Posted, "complete")]
    run = start(define("poster", states=["writing", "posting"], moves=moves))
    run.subscribe(die_once_moved)
    with pytest.raises(Killed):
        run.call("submit", DONE)
    assert resume(run).state == "posting"
    assert resume(run, take_over=True).handoff.status == "complete"
