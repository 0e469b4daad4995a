"""Pydantic AI: a write outside the scope is refused, and the agent goes on.

Needs `pip install 'rolebound[pydantic-ai]'`, and no API key: the model is scripted.
"""

import asyncio
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart, UsageLimits
from pydantic_ai.models.function import FunctionModel

from rolebound import AsyncRun, roles, writes
from rolebound.hosts.pydantic_ai import RoleCapability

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

script = [
    ToolCallPart("save", {"file": "README.md", "text": "# A fine shop"}),
    ToolCallPart("save", {"file": "price.py", "text": MENDED}),
    ToolCallPart("commit", {"message": "Mend total"}),
    ToolCallPart("finish", {"summary": "total() adds the prices."}),
    TextPart("Done."),
]
model = FunctionModel(lambda messages, info: ModelResponse([script.pop(0)]))


def save(file: str, text: str) -> str:
    """Create or replace a file."""
    (repo / file).write_text(text)
    return f"Saved {file}."


async def main():
    async with AsyncRun.start(roles.mission_worker, brief, repo=repo) as run:
        role = RoleCapability(run, {"save": writes("file")})
        agent = Agent(model, tools=[save], capabilities=[role])
        # The default of 50 requests is too few for most real work.
        result = await agent.run("Begin.", usage_limits=UsageLimits(request_limit=500))

    for message in result.all_messages():
        for part in message.parts:
            if part.part_kind == "tool-return":
                print(part.content)
    print(run.status, run.handoff.files_changed)


asyncio.run(main())
