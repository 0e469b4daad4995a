"""A mission worker in a Temporal workflow: it asks, is answered by an update, and finishes.

A script stands in for the model. It needs a Temporal server and a store that its workers share:

    python examples/on_temporal.py localhost:7233 postgresql://localhost/runs
"""

import asyncio
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

from rolebound import roles, stores
from rolebound.hosts.temporal import WorkflowRun, activities, workflow_runner

BRIEF = {
    "id": "F1",
    "goal": "Make the price right.",
    "scope": ["price"],
    "checks": ["grep -qx right price"],
}
QUESTION = {"where": "price", "choice": "Round up?", "consequence": "Cents.", "options": ["y", "n"]}
SCRIPT = [
    ("ask", QUESTION),
    ("write_file", {"path": "price", "text": "right\n"}),
    ("commit", {"message": "Make the price right"}),
    ("finish", {"summary": "The price is right."}),
]


@activity.defn
async def ask_model(transcript: list[str]) -> tuple[str, dict]:
    return SCRIPT[len(transcript) - 1]


@activity.defn
async def write_file(repo: str, path: str, text: str) -> None:
    Path(repo, path).write_text(text)


@workflow.defn
class Feature:
    @workflow.run
    async def run(self, repo: str) -> str:
        limit = {"start_to_close_timeout": timedelta(minutes=5)}
        async with WorkflowRun(roles.mission_worker, BRIEF, repo=repo) as run:
            transcript = [await run.briefing()]
            while await run.workers_turn():
                name, arguments = await workflow.execute_activity(ask_model, transcript, **limit)
                if name != "write_file":
                    reply = await run.call(name, arguments)
                elif reply := await run.judge_tool(name, arguments):
                    args = [repo, arguments["path"], arguments["text"]]
                    await workflow.execute_activity(write_file, args=args, **limit)
                transcript.append(reply.text)
        return run.handoff.markdown()


async def main(address: str, store_url: str, repo: str) -> None:
    client, queue = await Client.connect(address), Path(repo).name
    steps = activities(roles.mission_worker, store=stores.open_store(store_url))
    async with Worker(
        client,
        task_queue=queue,
        workflows=[Feature],
        activities=[*steps, ask_model, write_file],
        workflow_runner=workflow_runner(roles.mission_worker),
    ):
        handle = await client.start_workflow(Feature.run, repo, id=queue, task_queue=queue)
        while (await handle.query("standing"))["status"] == "running":
            await asyncio.sleep(0.2)
        answer = {"text": "Round up.", "by": "maintainer"}
        print((await handle.execute_update("decide", args=["answer", answer]))["text"])
        print(await handle.result())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "price").write_text("wrong\n")
        commit = "git -c user.name=Example -c user.email=example@example.org commit -qm Start"
        subprocess.run(f"git init -q && git add -A && {commit}", shell=True, cwd=folder, check=True)
        asyncio.run(main(sys.argv[1], sys.argv[2], folder))
