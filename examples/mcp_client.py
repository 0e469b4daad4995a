"""An MCP client as a mission worker, through `rolebound mcp`. Its steps are scripted.

python mcp_client.py
"""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

from rolebound import Run, roles

BRIEF = {"id": "F1", "goal": "Say hello.", "scope": ["*.txt"], "checks": ["grep hello hello.txt"]}


async def agent(repo):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "rolebound", "mcp"], cwd=repo
    )
    async with Client(server) as client:

        async def show_progress(_number, _total, message):
            print(f"  ... {message}")

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments, progress_callback=show_progress)
            print(f"> {name}\n{result.content[0].text}\n")

        await call("briefing")
        await call("finish", summary="Nothing to it.")
        Path(repo, "hello.txt").write_text("hello\n")
        await call("commit", message="Say hello")
        await call("finish", summary="hello.txt says hello.")


with tempfile.TemporaryDirectory() as repo:
    subprocess.run(
        "git init -q && git config user.name Example && git config user.email example@example.com"
        " && git config commit.gpgsign false",
        shell=True,
        cwd=repo,
        check=True,
    )
    # The server cannot see the agent stop. Leaving this block is what promises a final handoff.
    with Run.start(roles.mission_worker, BRIEF, repo=repo) as run:
        asyncio.run(agent(repo))
    print(f"The run is {run.status}.")
    sys.exit(run.status != "complete")
