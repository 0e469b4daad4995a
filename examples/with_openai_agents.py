"""OpenAI Agents SDK: the agent stops too early, and is sent back to work.

Needs `pip install 'rolebound[openai-agents]'`, and no API key: the model is scripted.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from agents import Agent, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from rolebound import Run, roles, writes
from rolebound.hosts.openai_agents import RoleRunner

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

set_tracing_disabled(True)
model = ScriptedModel(
    [
        [function_call("save", {"file": "price.py", "text": MENDED}, call_id="1")],
        [assistant_message("Done!")],
        [function_call("commit", {"message": "Mend total"}, call_id="2")],
        [function_call("finish", {"summary": "total() adds the prices."}, call_id="3")],
        [assistant_message("Done.")],
    ]
)


@function_tool
def save(file: str, text: str) -> str:
    """Create or replace a file."""
    (repo / file).write_text(text)
    return f"Saved {file}."


agent = Agent("worker", model=model, tools=[save])

with Run.start(roles.mission_worker, brief, repo=repo) as run:
    result = RoleRunner(run, agent, {"save": writes("file")}).run_sync("Begin.", max_turns=100)

for item in result.to_input_list():
    if item.get("role") == "user" or "output" in item:
        print(item.get("output") or item["content"])
print(run.status, run.handoff.files_changed)
