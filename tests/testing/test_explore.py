import attrs
import pytest
from attrs import evolve, frozen

from rolebound import Action, Decision, Handoff, Move, RoleError, Signal, State, roles
from rolebound._core.actions import GiveUp, Halt, Ruling
from rolebound._core.machine import Machine
from rolebound._core.moves import BACK
from rolebound.policies._questions import Answer
from rolebound.testing import explore, never, only_through
from tests.testing.publisher import (
    Approve,
    Publish,
    Submit,
    Voided,
    as_approved,
    has_words,
    publisher,
    upload,
)

GIVING_UP = "giving up is always open"
HANDOFF = "every exit has a handoff"
REFUSALS = "a refused action never takes its move"
PARTIES = "no worker action does a coordinator's job"
STUCK = "nothing is stuck"
TO_APPROVED = ["drafting: submit -> in_review", "in_review: approve -> approved"]


@frozen
class Hurry(Action):
    pass


@frozen
class Hurried(Signal):
    pass


def changed(*added, without=(), states=(), **fields):
    """The publisher with other moves, and none of the checks that building a role makes."""
    moves = [*added, *(move for move in publisher.moves if move.on not in without)]
    with attrs.validators.disabled():
        return publisher.derive(moves=moves, states=[*publisher.states, *states], **fields)


def breach(role, promise, *own):
    found = explore(role, *own)
    assert not found.ok
    return [str(attempt) for attempt in {c.promise: c for c in found.broken}[promise].path]


@pytest.mark.parametrize("name", roles.__all__)
def test_the_built_in_roles_keep_their_promises(name):
    explore(getattr(roles, name)).assert_ok()


@pytest.mark.parametrize("role", ["mission_worker", "builder"])
def test_coders_complete_only_through_the_checks(role):
    explore(getattr(roles, role), only_through("complete", "checks_pass")).assert_ok()


def test_the_spec_worker_executes_only_what_stands_reviewed():
    explore(
        roles.spec_worker,
        never("executing", before="it_passes", voided_by="preparing"),
        never("complete", before="executing"),
    ).assert_ok()


def test_a_guard_on_giving_up_is_found():
    role = changed(Move("approved", GiveUp, "failed", guards=[has_words]))
    assert breach(role, GIVING_UP) == [*TO_APPROVED, "approved: give_up is refused [has_words]"]


def test_a_missing_way_to_give_up_is_found():
    assert breach(changed(without=[GiveUp], policies=[]), GIVING_UP) == []
    assert breach(changed(Move("in_review", GiveUp, "failed")), GIVING_UP) == TO_APPROVED[:1]


def test_a_spent_budget_that_completes_the_run_is_found():
    role = changed(Move("drafting", Halt, "complete"))
    assert breach(role, GIVING_UP) == ["drafting: halt -> complete"]


@frozen(kw_only=True)
class NeedsAnAddress(Handoff):
    address: str | None = None

    def files(self):
        return {"post.txt": self.address.upper()}


@frozen(kw_only=True)
class SilentWhenComplete(Handoff):
    def files(self):
        return {} if self.status == "complete" else {"why.txt": self.reason}


def test_an_exit_whose_handoff_cannot_be_written_is_found():
    assert len(breach(changed(handoff=NeedsAnAddress), HANDOFF)) == 1
    assert breach(changed(handoff=SilentWhenComplete), HANDOFF)[-1].endswith("-> complete")


def test_a_move_after_the_handoff_is_found():
    role = changed(Move("blocked", Hurry, "drafting"))
    assert breach(role, HANDOFF)[1:] == ["blocked: hurry -> drafting"]


def test_a_refusal_whose_signals_take_the_move_anyway_is_found():
    role = changed(
        Move("approved", Voided, then=Hurried),
        Move("approved", Hurried, "complete"),
        without=[Voided],
    )
    assert breach(role, REFUSALS)[2:] == [
        "approved: publish is refused [as_approved]",
        "approved: voided -> approved",
        "approved: hurried -> complete",
    ]


def test_a_machine_that_ignores_its_guards_is_found(monkeypatch):
    choose = Machine.choose
    monkeypatch.setattr(
        Machine,
        "choose",
        lambda self, trial, name: choose(self, attrs.evolve(trial, enforce=False), name),
    )
    assert breach(changed(), REFUSALS) == ["drafting: submit -> in_review"]


def test_a_worker_that_approves_or_answers_for_itself_is_found():
    approves = changed(Move("in_review", Hurry, "approved"))
    assert breach(approves, PARTIES)[1:] == ["in_review: hurry -> approved"]
    answers = changed(Move("waiting", Hurry, BACK))
    assert breach(answers, PARTIES) == ["drafting: ask -> waiting", "waiting: hurry -> drafting"]


def test_so_is_one_that_has_a_signal_do_it():
    role = changed(Move("in_review", Hurry, then=Hurried), Move("in_review", Hurried, "approved"))
    assert breach(role, PARTIES)[-1] == "in_review: hurried -> approved"


def test_a_decision_offered_as_a_tool_is_found():
    @frozen(kw_only=True)
    class Waive(Decision):
        party = "worker"

    assert breach(changed(Move("drafting", Waive)), PARTIES) == ["drafting: waive -> drafting"]


def test_withdrawing_and_a_decisions_own_signal_are_fair():
    role = changed(
        Move("in_review", Hurry, "drafting"),
        Move("in_review", Approve, then=Hurried),
        Move("in_review", Hurried, "approved"),
        without=[Approve],
    )
    explore(role).assert_ok()


def test_a_wait_that_nobody_asked_for_is_stuck_though_the_role_builds():
    role = publisher.derive(moves=[*publisher.moves, Move("drafting", Hurry, "waiting")])
    assert breach(role, STUCK) == ["drafting: hurry -> waiting"]


def test_a_state_whose_only_way_on_can_fail_is_stuck():
    role = changed(
        Move("approved", Publish, "uploading", then=Hurried),
        Move("uploading", Hurried, "complete", effect=upload),
        without=[Publish],
        states=[State("uploading")],
    )
    assert breach(role, STUCK)[-1] == "uploading: hurried is refused [effect_failed]"


def test_signals_that_set_each_other_off_for_ever_are_stuck():
    role = changed(Move("drafting", Hurry, then=Hurried), Move("drafting", Hurried, then=Hurried))
    assert breach(role, STUCK) == ["drafting: hurry -> drafting"]


def test_a_request_that_no_ruling_settles_is_stuck():
    asks = Move("drafting", Hurry, "waiting", opens=True)
    assert breach(changed(asks), STUCK) == ["drafting: hurry -> waiting"]

    @frozen(kw_only=True)
    class Allow(Ruling):
        settles = Hurry

    rulings = [evolve(move, on=Allow) for move in publisher.moves if move.on is Answer]
    explore(changed(asks, *rulings)).assert_ok()


def test_own_promises_hold_of_a_sound_role():
    found = explore(
        publisher,
        never(Publish, before=Approve, voided_by=Voided),
        never("in_review", before=has_words),
        never(lambda attempt: attempt.party == "coordinator" and attempt.target == "complete"),
        only_through("complete", as_approved),
    )
    assert found
    assert str(found).startswith("publisher keeps 10 of 10 promises")


def test_a_broken_promise_comes_with_its_shortest_counterexample():
    role = changed(Move("drafting", Hurry, "approved"))
    with pytest.raises(AssertionError) as failure:
        explore(role, never("publish", before="approve")).assert_ok()
    assert str(failure.value).splitlines()[1:] == [
        "Broken: never publish before approve. This path breaks it.",
        "  1. drafting: hurry -> approved",
        "  2. approved: publish -> complete",
    ]


def test_what_was_voided_must_happen_again():
    role = changed(Move("approved", Voided), without=[Voided])
    assert explore(role, never(Publish, before=Approve)).ok
    promise = never(Publish, before=Approve, voided_by=Voided)
    assert len(breach(role, promise.name, promise)) == 5


def test_a_way_round_a_guard_is_found():
    promise = only_through("complete", "as_approved")
    role = changed(Move("approved", Hurry, "complete"))
    assert breach(role, promise.name, promise)[-1] == "approved: hurry -> complete"


def test_a_misspelt_promise_never_holds_by_accident():
    with pytest.raises(RoleError, match='Did you mean "publish"'):
        explore(publisher, never("publsh", before=Submit))
    assert 'mean "as_approved"' in str(explore(publisher, only_through("complete", "as_aproved")))
    with pytest.raises(TypeError, match="before="):
        never(Publish, voided_by=Voided)


@pytest.mark.parametrize("effect", [upload, "upload"])
def test_a_promise_can_be_about_an_effect(effect):
    through = only_through("complete", effect)
    promises = [through, only_through(effect, as_approved), never(effect, before=Approve)]
    explore(publisher, *promises).assert_ok()
    assert not explore(publisher, only_through(effect, has_words))
    role = changed(Move("approved", Hurry, "complete"))
    assert breach(role, through.name, through)[-1] == "approved: hurry -> complete"
