"""LangGraph: the mission worker is a node, and its question is an interrupt.

Needs `pip install 'rolebound[langgraph]'`, and no API key: the model is scripted.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TypedDict

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from rolebound import roles, writes
from rolebound.hosts.langchain import RoleMiddleware
from rolebound.hosts.langgraph import role_node

repo = Path(tempfile.mkdtemp(prefix="rolebound-"))
(repo / "price.py").write_text("def total(prices):\n    return 0\n")
subprocess.run(
    "git init -q && git config user.name Example && git config user.email example@example.com"
    " && git config commit.gpgsign false && git add . && git commit -qm Start",
    shell=True,
    cwd=repo,
    check=True,
)
check = f"{shlex.quote(sys.executable)} -c 'from price import total; assert total([1, 2]) == 3'"
brief = {"id": "F1", "goal": "Mend total().", "scope": ["price.py"], "checks": [check]}
MENDED = "def total(prices):\n    return sum(prices)\n"


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def call(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])


script = [
    call("ask", where="total", choice="Round how?", consequence="A cent.", options=["up", "down"]),
    call("save", file="price.py", text=MENDED),
    call("commit", message="Mend total"),
    call("finish", summary="total() adds the prices."),
    AIMessage("Done."),
]
model = ScriptedModel(messages=iter(script))


def save(file: str, text: str) -> str:
    """Create or replace a file."""
    (repo / file).write_text(text)
    return f"Saved {file}."


class Mission(TypedDict):
    brief: dict
    handoff: dict


def agent(run):
    return create_agent(model, [save], middleware=[RoleMiddleware(run, {"save": writes("file")})])


builder = StateGraph(Mission).add_node("work", role_node(roles.mission_worker, agent, repo=repo))
graph = builder.add_edge(START, "work").compile(InMemorySaver())
thread = {"configurable": {"thread_id": "F1"}}

paused = graph.invoke({"brief": brief}, thread)
print(paused["__interrupt__"][0].value["requests"])

# With a checkpointer on disk, another process can do this, days later.
answer = {"text": "Round down.", "by": "maintainer"}
handoff = graph.invoke(Command(resume=answer), thread)["handoff"]
print(*next(part["lines"] for part in handoff["sections"] if part["title"] == "Decisions"))
print(handoff["status"], tuple(handoff["files_changed"]))
