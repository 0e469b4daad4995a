"""The workflow that the Temporal soak runs, and a worker process for it."""

import asyncio
import sys
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from benchmarks.soak.stories import QUESTION, Mission
    from rolebound import stores
    from rolebound.hosts.temporal import WorkflowRun, activities, workflow_runner

PATIENCE = timedelta(seconds=10)


@activity.defn
async def write_price(folder: str, price: str) -> None:
    Mission(folder).write("src/price", f"{price}\n")


@workflow.defn
class Soak:
    @workflow.run
    async def run(self, folder: str) -> list[bool]:
        story, verdicts = Mission(folder), []
        async with WorkflowRun(
            story.role,
            story.brief(),
            repo=str(story.root),
            run_id=story.id,
            handoff_dir=str(story.out),
            activity_options={"heartbeat_timeout": PATIENCE},
        ) as run:
            for price in ("wrong", "right"):
                await workflow.execute_activity(
                    write_price, args=[folder, price], start_to_close_timeout=PATIENCE
                )
                verdicts.append(await run.call("commit", {"message": price}))
                verdicts.append(await run.call("finish", story.words))
                if price == "wrong":
                    verdicts.append(await run.call("ask", QUESTION))
                    await run.workers_turn()
        return [reply.ok for reply in verdicts]


async def serve(address, queue, store_url):
    steps = activities(Mission.role, store=stores.open_store(store_url))
    await Worker(
        await Client.connect(address),
        task_queue=queue,
        workflows=[Soak],
        workflow_runner=workflow_runner(Mission.role),
        activities=[*steps, write_price],
        max_concurrent_activities=6,
    ).run()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
