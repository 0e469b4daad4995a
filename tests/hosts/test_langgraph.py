import asyncio
import json
import subprocess
import sys
from pathlib import Path
from typing import TypedDict

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy

from rolebound import BriefError, Run, roles
from rolebound.hosts.langchain import RoleMiddleware
from rolebound.hosts.langgraph import role_node
from tests.hosts.chat import THREAD, Chat
from tests.hosts.conformance import (
    ANSWER,
    ASK,
    BRIEF,
    COMMIT,
    FINISH,
    FIX,
    Call,
    FrameworkConformance,
    HostCase,
    Model,
    OutageError,
    own_tools,
)
from tests.support.repos import sh


class Mission(TypedDict, total=False):
    brief: dict
    handoff: dict


def graph_for(model, checkpointer, *before, retry_policy=None, **options):
    def agent(run):
        middleware = [*before, RoleMiddleware(run)]
        return create_agent(Chat(script=model), own_tools(run), middleware=middleware)

    node = role_node(roles.mission_worker, agent, **options)
    graph = StateGraph(Mission).add_node("work", node, retry_policy=retry_policy)
    return graph.add_edge(START, "work").compile(checkpointer)


@pytest.mark.slow
class TestNode(FrameworkConformance):
    def invoke(self, model, given):
        graph = graph_for(model, self.saver, repo=self.repo, handoff_dir=self.out, run_id="r")
        return graph.invoke(given, THREAD)

    def play(self, model, brief=()):
        self.saver = InMemorySaver()
        self.invoke(model, {"brief": BRIEF | dict(brief)})
        return Run.resume(roles.mission_worker, "r", repo=self.repo)

    def answer(self, run, model, answer):
        assert self.invoke(model, Command(resume=answer))["handoff"]["status"] == "complete"


def resume_from_disk(repo, checkpoints):
    with SqliteSaver.from_conn_string(checkpoints) as saver:
        graph = graph_for(Model(FINISH), saver, repo=repo)
        print(json.dumps(graph.invoke(Command(resume=ANSWER), THREAD)["handoff"]))


class TestResuming(HostCase):
    @pytest.mark.slow
    def test_another_process_resumes_without_repeating_an_effect(self, tmp_path):
        checkpoints, tally = str(tmp_path / "graph.db"), tmp_path / "tally"
        count = Call("shell", {"command": f"echo once >> '{tally}'"})
        with SqliteSaver.from_conn_string(checkpoints) as saver:
            graph = graph_for(Model([FIX, count, COMMIT, ASK]), saver, repo=self.repo)
            question = graph.invoke({"brief": BRIEF}, THREAD)["__interrupt__"][0].value

        code = "import sys, tests.hosts.test_langgraph as t; t.resume_from_disk(*sys.argv[1:])"
        command = [sys.executable, "-c", code, self.repo, checkpoints]
        handoff = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))

        assert (handoff["run_id"], handoff["status"]) == (question["run_id"], "complete")
        assert tally.read_text() == "once\n"
        run = Run.resume(roles.mission_worker, handoff["run_id"], repo=self.repo)
        actions = [getattr(event, "action", None) for event in run.events]
        assert [actions.count(name) for name in ("commit", "ask", "answer")] == [1, 1, 1]
        assert sh(self.repo, "git rev-list --count HEAD") == "2"

    def test_an_async_graph_pauses_and_resumes(self):
        graph = graph_for(Model(FIX, ASK, COMMIT, FINISH), InMemorySaver(), repo=self.repo)
        assert "__interrupt__" in asyncio.run(graph.ainvoke({"brief": BRIEF}, THREAD))
        result = asyncio.run(graph.ainvoke(Command(resume=ANSWER), THREAD))
        assert result["handoff"]["status"] == "complete"

    def test_an_interrupt_of_the_hosts_own_does_not_fail_the_run(self):
        approval = HumanInTheLoopMiddleware({"write_file": True})
        graph = graph_for(Model(FIX, COMMIT, FINISH), InMemorySaver(), approval, repo=self.repo)
        graph.invoke({"brief": BRIEF}, THREAD)
        result = graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
        assert result["handoff"]["status"] == "complete"

    def test_each_visit_is_a_new_run(self):
        give_up = Call("give_up", {"status": "blocked", "reason": "Not today."})
        graph = graph_for(Model(then=give_up), InMemorySaver(), repo=self.repo)
        first, second = (graph.invoke({"brief": BRIEF}, THREAD)["handoff"] for _ in range(2))
        assert first["run_id"] != second["run_id"]

    def test_a_missing_brief_is_named(self):
        with pytest.raises(BriefError):
            graph_for(Model(), None, repo=self.repo).invoke({"handoff": {}})


@pytest.mark.slow
class TestRetrying(HostCase):
    def graph(self, model, saver=None, **options):
        options.setdefault("retry_policy", RetryPolicy(initial_interval=0, jitter=False))
        return graph_for(model, saver, repo=self.repo, handoff_dir=self.out, run_id="r", **options)

    def test_the_agent_goes_on_from_its_saved_work(self):
        model = Model(FIX, OutageError(), COMMIT, OutageError(), FINISH)
        handoff = self.graph(model).invoke({"brief": BRIEF})["handoff"]
        assert (handoff["run_id"], handoff["status"]) == ("r-attempt-3", "complete")
        assert self.handoff()["filesChanged"] == ["shop/price.py"]

    def test_a_suspended_run_goes_on_itself(self):
        graph = self.graph(Model(FIX, OutageError(), COMMIT, FINISH), on_error="suspend")
        handoff = graph.invoke({"brief": BRIEF})["handoff"]
        assert (handoff["run_id"], handoff["status"]) == ("r", "complete")

    def test_the_last_error_reaches_the_caller(self):
        model = Model(FIX, then=OutageError("rate limit"))
        with pytest.raises(OutageError):
            asyncio.run(self.graph(model).ainvoke({"brief": BRIEF}))
        assert (model.turns_taken, self.handoff()["status"]) == (4, "failed")
        assert sh(self.repo, "git status --porcelain") == ""

    def test_a_graph_that_is_resumed_after_an_error_tries_again(self):
        model = Model(FIX, OutageError(), COMMIT, FINISH)
        graph = self.graph(model, InMemorySaver(), retry_policy=None)
        with pytest.raises(OutageError):
            graph.invoke({"brief": BRIEF}, THREAD)
        assert graph.invoke(None, THREAD)["handoff"]["status"] == "complete"

    def test_an_answer_reaches_the_attempt_that_asked(self):
        model = Model(FIX, OutageError(), ASK, COMMIT, FINISH)
        graph = self.graph(model, InMemorySaver())
        assert "__interrupt__" in graph.invoke({"brief": BRIEF}, THREAD)
        assert graph.invoke(Command(resume=ANSWER), THREAD)["handoff"]["status"] == "complete"

    def test_a_run_that_was_given_up_is_not_tried_again(self):
        model = Model(Call("give_up", {"status": "failed", "reason": "No."}), OutageError())
        handoff = self.graph(model).invoke({"brief": BRIEF})["handoff"]
        assert (handoff["run_id"], handoff["status"], model.turns_taken) == ("r", "failed", 2)


@pytest.mark.slow
class TestLongWork(HostCase):
    def test_no_default_limit_on_steps_ends_it(self):
        graph = graph_for(Model(*[FIX] * 30, COMMIT, FINISH), None, repo=self.repo)
        assert graph.invoke({"brief": BRIEF})["handoff"]["status"] == "complete"

    def test_a_limit_that_the_graph_is_given_does(self):
        graph = graph_for(Model(then=FIX), None, repo=self.repo)
        with pytest.raises(GraphRecursionError):
            graph.invoke({"brief": BRIEF}, {"recursion_limit": 10})
