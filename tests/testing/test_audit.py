"""`audit`: a role tried on recorded conversations."""

import pytest

from examples.airline_policy import airline
from examples.retail_policy import retail
from rolebound import Move, UserMessage, call_of, effect, fact, guard, guards, roles
from rolebound.testing import audit, explore
from tests.support.shop import support
from tests.support.transcripts import CALLS, W1, anthropic, openai_chat, openai_responses

FIND, _, LOOK, CANCEL = CALLS
REFUND = ("r1", "refund", W1, "Refunded.")
HEARS = support().with_guard("get_order", guards.came_from("order_id", UserMessage))


def in_langchain(save):
    def record():
        messages = pytest.importorskip("langchain_core.messages")
        return save(messages, messages.convert_to_messages(openai_chat()))

    return record


def dumped(_, objects):
    from langchain_core.load import dumpd

    return dumpd(objects)


FORMS = {
    "chat": openai_chat,
    "responses": openai_responses,
    "anthropic": anthropic,
    "langchain": in_langchain(lambda _, objects: objects),
    "model_dump": in_langchain(lambda _, objects: [each.model_dump() for each in objects]),
    "messages_to_dict": in_langchain(lambda module, objects: module.messages_to_dict(objects)),
    "dumpd": in_langchain(dumped),
}


def refused(role, *calls):
    return [(v.call_id, *sorted(v.codes)) for v in audit(role, openai_chat(calls)).refusals]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_verdicts(form):
    found = audit(HEARS, FORMS[form]())
    (verdict,) = found.refusals
    assert (verdict.call_id, verdict.tool, verdict.arguments) == ("c2", "cancel_order", W1)
    assert (bool(found), found.calls, found.by_rule) == (False, 4, {"order_is_pending": 1})
    assert found.never_fired == ["order_id_from_user", "at_most_1_per_order_id"]
    assert "You have not read that order" in str(found)


def test_a_call_that_would_have_been_refused_still_happened():
    assert refused(support(), FIND, CANCEL, ("c5", *CANCEL[1:])) == [
        ("c4", "order_is_pending"),
        ("c5", "order_is_pending"),
    ]
    assert "It is cancelled" in str(audit(support(), openai_chat([FIND, CANCEL, CANCEL])))


def test_budgets_are_ignored_and_confirmation_is_no_refusal():
    calls = [*[REFUND] * 30, FIND, LOOK, CANCEL]
    assert audit(support(confirm=True), openai_chat(calls)).by_rule == {"out_of_turn": 30}


def test_an_id_that_comes_again_is_another_call():
    assert refused(support(), *((("1", *call[1:])) for call in (FIND, LOOK, CANCEL))) == []


def test_unnamed_tools_and_malformed_arguments_are_reported():
    calls = FIND, ("w", "wipe", {}, "Gone."), ("m", "refund", '{"order_id', "Bad."), REFUND
    assert refused(support(), *calls) == [("w", "not_permitted"), ("m", "bad_arguments")]


def test_a_write_with_no_result_holds_up_the_next():
    unanswered = ("r0", "refund", {"order_id": "W2"}, None)
    assert refused(support(), FIND, unanswered, REFUND) == [("r1", "unresolved")]


def test_a_call_that_a_role_refused_at_the_time_did_not_happen():
    held_back = (
        "r0",
        "refund",
        W1,
        "refund was refused.\n- [out_of_turn] This tool is not open now.",
    )
    assert refused(support(), held_back, FIND, REFUND) == [("r0", "out_of_turn")]


def test_a_call_that_was_put_off_did_not_happen():
    text = "refund has not run. It waits for an earlier call of this turn."
    assert refused(support(), FIND, ("r0", "refund", W1, text), REFUND) == []


def test_a_question_is_taken_to_have_been_answered():
    assert refused(support(), FIND, ("q", "ask", {"question": "May I?"}, "Yes."), REFUND) == []


def test_no_fact_is_gathered_and_no_effect_runs_and_what_is_unknown_is_said_to_be():
    touched = []
    is_frozen = fact(name="is_frozen")(touched.append)
    noting = effect(name="noting")(touched.append)
    thawed = guard(is_frozen, name="thawed")(lambda run, call, frozen: not frozen)
    role = support(Move("serving", call_of("note"), effect=noting))
    found = audit(
        role.with_guard("refund", thawed), openai_chat([FIND, ("n", "note", {}, ""), REFUND])
    )
    assert (touched, found.refusals, bool(found)) == ([], [], False)
    assert [verdict.codes for verdict in found.unjudged] == [{"thawed"}]
    assert "thawed" not in found.never_fired


def test_a_coding_role_cannot_be_judged_by_messages_alone_and_says_so():
    calls = [("w", "write_file", {"path": "a.py"}, "Done."), ("f", "finish", {"summary": "x"}, "")]
    found = audit(roles.mission_worker, openai_chat(calls), brief={"scope": ["src/**"]})
    assert [verdict.call_id for verdict in found.unjudged] == ["w", "f"]
    assert not found


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("Hello.", "Give a list"),
        ([{"role": "user", "content": "Hi."}, {"speaker": "bot"}], "Message 2: It has no role"),
        ([{"role": "model", "parts": []}], "Its role is 'model'"),
        ([{"role": "assistant", "tool_calls": [{"id": "1"}]}], "has no name"),
        ([{"role": "assistant", "tool_calls": "refund"}], "not a list"),
        ([{"role": "tool", "content": "x"}], "no tool_call_id"),
        ([3], "stands where an object should"),
    ],
)
def test_what_is_not_understood_is_an_error_and_is_not_passed_over(messages, cause):
    with pytest.raises(ValueError, match=cause):
        audit(support(), messages)


@pytest.mark.parametrize("role", [retail, airline], ids=lambda role: role.name)
def test_every_tool_of_an_example_can_be_reached(role):
    assert explore(role)
