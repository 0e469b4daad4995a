"""What a guard can know of the order of moves, and of what has changed since one."""

from attrs import frozen

from rolebound import Action, Move, Unmet, define, fact, facts, guard
from rolebound.actions import Answer, Ask
from tests.support.toy import ANSWER, DONE, QUESTION, Submit, codes, resume, start


@frozen
class Proofread(Action):
    """Read it through."""


def role_with(condition):
    moves = [Move("writing", Proofread), Move("writing", Submit, "complete", guards=[condition])]
    return define("writer", states=["writing"], moves=moves)


def test_history_is_in_order_across_kinds():
    @guard
    def read_since_the_answer(run, action):
        return isinstance(run.history(Proofread, Answer)[-1].action, Proofread)

    run = start(role_with(read_since_the_answer))
    run.call("proofread")
    run.call("ask", QUESTION)
    run.decide("answer", ANSWER)
    assert codes(resume(run).call("submit", DONE)) == ["read_since_the_answer"]
    run.call("proofread")
    kinds = [type(taken.action) for taken in run._engine.view.history()]
    assert kinds == [Proofread, Ask, Answer, Proofread]
    assert run.call("submit", DONE).ok


def test_changes_since_a_move_are_those_made_after_it_was_last_taken():
    @guard(facts.changes_since(Proofread))
    def all_read(run, action, paths):
        if paths:
            yield Unmet("Unread.", facts={"paths": paths})

    def unread():
        return [reason.facts["paths"] for reason in run.dry_run("submit", DONE).unmet]

    run = start(role_with(all_read))
    run.workspace.write("src/a", "one")
    assert unread() == [["src/a"]]
    run.call("proofread")
    assert unread() == []
    run.workspace.write("src/b", "two")
    assert unread() == [["src/b"]]


def test_they_cannot_be_had_by_a_role_that_never_said_it_needs_them():
    hidden = fact(lambda context: context.get(facts.changes_since(Proofread)))
    run = start(role_with(guard(hidden)(lambda run, action, paths: not paths)))
    run.call("proofread")
    assert "Name this fact in a @guard" in run.call("submit", DONE).text
