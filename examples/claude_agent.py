"""A claude-agent-sdk agent as a mission worker. It needs ANTHROPIC_API_KEY, and it commits.

    python claude_agent.py "Make total() take a discount" "pytest -q"

Run it in a git repository. The five lines marked `# rolebound` are all that was added.
"""

import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage

from rolebound import AsyncRun, roles  # rolebound
from rolebound.hosts.claude_sdk import bind  # rolebound


async def main(goal, check):
    options = ClaudeAgentOptions(allowed_tools=["Read", "Glob", "Grep", "Edit", "Write"])
    brief = {"id": "F1", "goal": goal, "scope": ["**"], "checks": [check]}  # rolebound
    async with (
        AsyncRun.start(roles.mission_worker, brief) as run,  # rolebound
        ClaudeSDKClient(bind(run, options)) as client,  # rolebound
    ):
        await client.query(goal)
        async for message in client.receive_response():
            if isinstance(message, ResultMessage):
                print(message.result)
    print(f"The run is {run.status}.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    asyncio.run(main(*sys.argv[1:]))
