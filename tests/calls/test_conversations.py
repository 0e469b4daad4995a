"""Runs with no workspace, and many of them under one role."""

import gc
import re
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from attrs import frozen

from rolebound import (
    Brief,
    ConversationBrief,
    Conversations,
    Move,
    RoleError,
    Run,
    RunError,
    call_of,
    facts,
    guard,
    prune,
    roles,
)
from rolebound.hosts.plain import RoleTools
from rolebound.stores import MemoryStore
from tests.support.shop import PENDING, codes, play, served, support

SUPPORT = support()
OF_FILES = re.compile(r"(?i)\b(files?|tree|commit\w*|scope|workspace|folder|head|git)(\b|_)")


def test_nothing_speaks_of_files(tmp_path):
    run = served(Run.start(support(confirm=True), handoff_dir=tmp_path))
    said = [run.briefing(), str(run.tools()), run.handoff.markdown()]
    said += [play(run, tool, order_id="W1").text for tool in ("shell", "cancel_order")]
    said += [run.call("ask", {"question": "May I?"}).text, run.briefing(), run.try_stop().text]
    assert run.decide("answer", {"by": "Bo", "text": "No."})
    said += [run.call("ask", {}).text for _ in range(5)]
    assert run.status == "blocked"
    said += [(tmp_path / name).read_text() for name in ("handoff.md", "handoff.json")]
    assert OF_FILES.findall("\n".join(said)) == []


def test_nothing_for_files_or_for_posix_alone_is_imported():
    script = """
import sys
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "resource", "termios"]))
from rolebound import Conversations
from tests.support.shop import served, support
run = served(Conversations(support(), "memory:").get(1))
run.abort("Done.")
print([m for m in sys.modules if m.startswith(("rolebound.workspaces.", "rolebound.executors."))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_replying_is_not_stopping_and_leaving_the_block_ends_nothing():
    with Run.start(SUPPORT) as run:
        assert all(run.try_stop() for _ in range(10))
    assert run.status == "running"
    assert (run.handoff.provisional, run.handoff.status) == (True, "blocked")


def test_the_briefing_gives_each_rule_with_its_tools():
    briefing = served(Run.start(support(confirm=True))).briefing()
    assert "- cancel_order: Cancel only an order that you have looked up" in briefing
    assert "- cancel_order: Calling it requests a person's approval." in briefing
    assert briefing.endswith("open now: get_order, cancel_order, refund, ask, give_up.")


def test_the_briefing_does_not_hide_tools_that_no_move_names():
    briefing = Run.start(support(other_tools="allow")).briefing()
    assert "Other tools are too, except get_order, cancel_order, refund." in briefing


def test_a_role_with_no_workspace_cannot_judge_files():
    unchanged = guard(facts.changes, name="unchanged")(lambda run, call, seen: not seen.paths)
    with pytest.raises(RoleError, match="unchanged looks at files"):
        support(Move("serving", call_of("a"), guards=[unchanged]))
    with pytest.raises(RoleError, match="ConversationBrief"):
        support(brief=frozen(type("Own", (Brief,), {})))
    with pytest.raises(RoleError, match="workspace=None"):
        Conversations(roles.mission_worker, "memory:")


def test_each_thread_has_a_run_of_its_own_in_any_process():
    here = Conversations(SUPPORT, MemoryStore())
    there = Conversations(SUPPORT, here.store)
    ids = ["a b", "a/b", "A b", "ü" * 500, "\ud800", 0]
    assert len({here.get(id).id for id in ids}) == len(ids)
    assert play(served(here.get("a b")), "refund", order_id="W1")
    assert not play(there.get("a b"), "refund", order_id="W1")
    assert there.get("a/b").state == "anonymous"
    there.get("a b").abort("Closed.")
    assert codes(play(here.get("a b"), "get_order")) == ["out_of_turn"]
    with pytest.raises(RunError, match="needs a thread id"):
        here.get(None)


def test_racing_first_requests_find_one_run(tmp_path):
    servers = [Conversations(SUPPORT, f"sqlite:///{tmp_path}/runs.db") for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        for thread in range(5):
            list(threads.map(lambda server: server.get(thread).hear("Hi"), servers))  # noqa: B023
    assert [run.length for run in servers[0].store.runs()] == [7] * 5


def test_only_so_many_are_kept_in_memory():
    conversations = Conversations(SUPPORT, "memory:", cached=3)
    runs = [weakref.ref(served(conversations.get(thread))._engine) for thread in range(10)]
    gc.collect()
    assert sum(run() is not None for run in runs) == 3
    assert play(conversations.get(0), "cancel_order", order_id="W1")


def test_a_conversation_can_have_a_brief():
    @frozen(kw_only=True)
    class Account(ConversationBrief):
        customer: str

    own = guard(name="own")(lambda run, call: call.arguments["who"] == run.brief.customer)
    role = support(Move("anonymous", call_of("profile"), guards=[own]), brief=Account)
    run = Conversations(role, "memory:", brief=lambda thread: {"customer": thread[:3]}).get("ann-1")
    assert [play(run, "profile", who=who).ok for who in ("ann", "bob")] == [True, False]
    assert run.handoff.brief_id == "ann-1"


def test_a_changed_role_takes_a_conversation_over_only_if_asked():
    store = served(Conversations(support(confirm=True), "memory:").get(1)).store
    run = Conversations(SUPPORT, store).get(1)
    assert codes(play(run, "cancel_order", order_id="W1")) == ["role_changed"]
    new = Conversations(SUPPORT, store, upgrade=True)
    new.get(1)
    Conversations(support(confirm=True), store, upgrade=True).get(1)
    run = new.get(1)
    assert play(run, "cancel_order", order_id="W1")
    assert "dropped confirm from call:cancel_order" in run.handoff.markdown()


def test_an_ended_one_can_be_retried_and_pruned():
    run = served(Run.start(SUPPORT))
    run.abort("Closed.")
    assert Run.retry(SUPPORT, run.id, store=run.store).state == "anonymous"
    prune(run.id, store=run.store)
    assert not run.store.read(run.id)


def test_a_plain_loop_runs_its_functions_under_the_rules():
    refunds = []

    def refund(order_id, amount=5):
        refunds.append(amount)
        if order_id == "W2":
            raise TimeoutError
        return {"refunded": amount}

    async def get_order(order_id):
        return PENDING

    run = Run.start(SUPPORT)
    with pytest.raises(RoleError, match="names cancel_order, find_customer, which the agent does"):
        RoleTools(run, functions=[refund, get_order])
    functions = {"refund": refund, "get_order": get_order, "find_customer": lambda: "ann"}
    tools = RoleTools(run, functions={**functions, "cancel_order": get_order})
    assert tools.call("find_customer", "").text == "ann"
    assert "pending" in tools.call("get_order", '{"order_id": "W1"}').text
    assert codes(tools.call("refund", {"order": "W1"})) == ["bad_arguments"]
    assert tools.call("refund", {"order_id": "W1"}).arguments == {"order_id": "W1", "amount": 5}
    assert not tools.call("refund", {"order_id": "W1"})
    with pytest.raises(TimeoutError):
        tools.call("refund", {"order_id": "W2"})
    assert (refunds, len(run.requests)) == ([5, 5], 1)
