"""One tool policy gives the same verdicts in every host.

A host joins by subclassing `ConversationConformance` and writing `serve`.
"""

import json

import pytest

from rolebound import Budget, Conversations, Move, RoleError, UserMessage, call_of, guards
from tests.hosts.conformance import Call, Model, refusals
from tests.support.shop import support

FIND = Call("find_customer", {"email": "ann@example.com"})
LOOK, CANCEL, REFUND = (
    Call(name, {"order_id": "W1"}) for name in ("get_order", "cancel_order", "refund")
)
APPROVE = {"decision": "approve_call", "by": "Bo"}


class Shop:
    """The host's own tools, as plain functions. `writes` lists what really changed."""

    def __init__(self):
        self.writes, self.status = [], "pending"

        def find_customer(email: str) -> str:
            """Find a customer."""
            return "ann" if email == "ann@example.com" else "Error: there is nobody."

        def get_order(order_id: str) -> str:
            """Look an order up."""
            return json.dumps({"order_id": order_id, "status": self.status})

        def cancel_order(order_id: str) -> str:
            """Cancel an order."""
            self.writes.append(f"cancel {order_id}")
            self.status = "cancelled"
            return get_order(order_id)

        def refund(order_id: str) -> str:
            """Refund an order."""
            if order_id == "declined":
                return "Error: the bank declined."
            self.writes.append(f"refund {order_id}")
            if order_id == "slow":
                raise TimeoutError("The bank is slow.")
            return "Refunded."

        def wipe() -> str:
            """Delete everything."""
            self.writes.append("wipe")
            return "Gone."

        self.tools = [find_customer, get_order, cancel_order, refund, wipe]


class ConversationConformance:
    def serve(self, conversations, model, tools):
        """Build the host's agent once, with these functions as its tools.

        Give an object with two methods, each of which returns when the agent has replied or paused:
        `say(thread, text)`, and `decide(thread, decision)`, which makes a decision through the
        host's own way of pausing and goes on. What a tool raises may come out of either.
        """
        raise NotImplementedError

    def begin(self, *turns, role=None, **options):
        self.shop, self.model = Shop(), Model(*turns)
        self.conversations = Conversations(role or support(), "memory:", **options)
        self.agent = self.serve(self.conversations, self.model, self.shop.tools)
        return self.conversations.get("t1")

    def test_a_reply_is_no_stop_and_a_refusal_teaches(self):
        run = self.begin("What is your email?", FIND, CANCEL, LOOK, CANCEL, "Cancelled.")
        self.agent.say("t1", "Cancel W1.")
        assert (self.model.turns_taken, run.status) == (1, "running")
        assert "Find out who the customer is" in self.model.heard
        self.agent.say("t1", "ann@example.com")
        assert (self.shop.writes, refusals(run)) == (["cancel W1"], ["order_is_pending"])
        assert "Call get_order first" in self.model.heard

    def test_threads_do_not_mix(self):
        self.begin(FIND, REFUND, "Done.", REFUND, "Who are you?", REFUND, "No.")
        for thread in ("t1", "t2", "t1"):
            self.agent.say(thread, "Refund W1.")
        assert self.shop.writes == ["refund W1"]
        assert refusals(self.conversations.get("t2")) == ["out_of_turn"]
        assert refusals(self.conversations.get("t1")) == ["at_most_1_per_order_id"]

    def test_the_calls_of_one_turn_are_judged_in_order(self):
        run = self.begin([FIND, LOOK, CANCEL, CANCEL, REFUND, REFUND])
        self.agent.say("t1", "Do it all.")
        assert self.shop.writes == ["cancel W1", "refund W1"]
        assert refusals(run) == ["order_is_pending", "at_most_1_per_order_id"]

    def test_a_failure_in_the_text_moves_nothing_and_counts_for_nothing(self):
        declined = Call("refund", {"order_id": "declined"})
        run = self.begin(Call("find_customer", {"email": "x"}), LOOK, FIND, declined, declined)
        self.agent.say("t1", "Refund it.")
        assert refusals(run) == ["out_of_turn"]

    def test_a_tool_that_raises_is_not_run_again(self):
        slow = Call("refund", {"order_id": "slow"})
        run = self.begin(FIND, slow, slow)
        for _ in range(2):
            try:
                self.agent.say("t1", "Refund it.")
            except Exception as error:
                assert "slow" in str(error)  # noqa: PT017
        assert self.shop.writes == ["refund slow"]
        assert [request.action.tool for request in run.requests] == ["refund"]

    def test_malformed_arguments_hold_nothing_up(self):
        run = self.begin(FIND, Call("refund", {"order": "W1"}), REFUND)
        self.agent.say("t1", "Refund W1.")
        assert (self.shop.writes, run.requests) == (["refund W1"], ())

    def test_a_tool_that_the_role_never_names_is_refused(self):
        run = self.begin(Call("wipe", {}))
        self.agent.say("t1", "Wipe it.")
        assert (self.shop.writes, refusals(run)) == ([], ["not_permitted"])

    def test_a_role_that_names_a_tool_which_the_agent_lacks_is_an_error(self):
        def begin_and_speak():
            self.begin(role=support(Move("serving", call_of("refnud"))))
            self.agent.say("t1", "Hello.")

        with pytest.raises(Exception, match="refnud") as caught:
            begin_and_speak()
        assert caught.type is RoleError or "RoleError" in repr(caught.value.__cause__)

    def test_guards_hear_the_user_and_nobody_else(self):
        role = support().with_guard("refund", guards.came_from("order_id", UserMessage))
        run = self.begin(FIND, REFUND, "Is it W1?", REFUND, "Say it.", REFUND, role=role)
        for text in ("Refund my order.", "Yes.", "It is W1."):
            self.agent.say("t1", text)
        assert (self.shop.writes, refusals(run)) == (["refund W1"], ["order_id_from_user"] * 2)

    def test_a_confirmed_call_runs_once_a_person_approves(self):
        run = self.begin(FIND, LOOK, CANCEL, role=support(confirm=True))
        self.agent.say("t1", "Cancel W1. Yes, I confirm.")
        assert self.shop.writes == []
        assert [dict(request.action.arguments) for request in run.requests] == [CANCEL.arguments]
        self.agent.decide("t1", APPROVE)
        assert (self.shop.writes, run.requests, refusals(run)) == (["cancel W1"], (), [])

    def test_a_rejected_call_does_not(self):
        self.begin(FIND, LOOK, CANCEL, role=support(confirm=True))
        self.agent.say("t1", "Cancel W1.")
        self.agent.decide("t1", {"decision": "reject_call", "by": "Bo", "text": "It has shipped."})
        assert self.shop.writes == []
        assert "It has shipped" in self.model.heard

    def test_a_question_waits_for_its_own_threads_answer(self):
        run = self.begin(FIND, Call("ask", {"question": "May I?"}), role=support())
        self.agent.say("t1", "Refund W1.")
        self.agent.say("t2", "Hello.")
        assert (run.status, self.conversations.get("t2").status) == ("waiting", "running")
        self.agent.decide("t1", {"decision": "answer", "by": "Bo", "text": "Go ahead."})
        assert run.state == "serving"
        assert "Go ahead" in self.model.heard

    def test_a_stubborn_model_is_stopped_and_its_thread_stays_ended(self):
        run = self.begin(*[REFUND] * 40, budget=Budget(refused_calls=3))
        self.agent.say("t1", "Refund W1.")
        self.agent.say("t1", "Please.")
        assert (run.status, self.shop.writes) == ("blocked", [])
        assert self.model.turns_taken < 10
