"""deepagents: a subagent strays outside the scope, and the same run refuses it.

Needs `pip install 'rolebound[deepagents]'`, and no API key: the model is scripted.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from rolebound import Run, roles
from rolebound.hosts.deepagents import create_deep_agent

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


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def call(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])


script = [
    call("task", subagent_type="general-purpose", description="Mend total()."),
    # The subagent's turns:
    call("write_file", file_path="/README.md", content="# A fine shop"),
    call(
        "edit_file", file_path="/price.py", old_string="return 0", new_string="return sum(prices)"
    ),
    AIMessage("I mended it."),
    # The main agent's again:
    call("commit", message="Mend total"),
    call("finish", summary="total() adds the prices."),
    AIMessage("Done."),
]
model = ScriptedModel(messages=iter(script))

with Run.start(roles.mission_worker, brief, repo=repo) as run:
    agent = create_deep_agent(run, model)
    agent.invoke({"messages": [("user", "Begin.")]})

for event in run.events:
    for reason in getattr(event, "unmet", ()):
        print("Refused:", reason.message)
print(run.status, run.handoff.files_changed)
