"""Many runs on two Temporal worker processes, of which one is killed in the middle of a step."""

import asyncio
import subprocess
import sys
from collections import Counter
from contextlib import suppress

from temporalio.client import Client, WorkflowUpdateRPCTimeoutOrCancelledError

from benchmarks.soak import audit
from benchmarks.soak.stories import Mission
from benchmarks.soak.trials import audited
from rolebound import stores
from tests.support.servers import empty_postgres, service

ANSWER = ["answer", {"text": "Up.", "by": "lead"}]


def soak(folder, options):
    template, counts = Mission(folder / "template").make(), Counter()
    with empty_postgres() as url:
        stories = [
            Mission(folder / f"run-{n}", url).copy_of(template) for n in range(options.workflows)
        ]
        argv = [sys.executable, "-m", "benchmarks.soak.temporal_worker"]
        argv += [service("TEMPORAL"), folder.name, url]
        workers = [subprocess.Popen(argv) for _ in range(2)]
        try:
            all_done = _drive(stories, folder.name, stores.open_store(url), workers[0])
            verdicts = asyncio.run(asyncio.wait_for(all_done, 300 + 20 * len(stories)))
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
        for story, verdict in zip(stories, verdicts, strict=True):
            with audited(counts, story.folder):
                counts += _audit(story, verdict)
    return counts


async def _drive(stories, queue, store, victim):
    client = await Client.connect(service("TEMPORAL"))
    handles = {
        story.id: await client.start_workflow(
            "Soak", str(story.folder), id=f"{queue}-{story.id}", task_queue=queue
        )
        for story in stories
    }
    ends = asyncio.gather(*(each.result() for each in handles.values()), return_exceptions=True)
    answers = {}
    while not ends.done():
        runs = store.runs()
        for run_id in {run.run_id for run in runs if run.status == "waiting"} - answers.keys():
            answers[run_id] = asyncio.ensure_future(_answer(handles[run_id]))
        if sum(run.length for run in runs) >= 5 * len(stories) and _is_at_work(victim):
            victim.kill()
        await asyncio.sleep(0.2)
    audit.require(victim.poll() == -9, "no worker was killed")
    audit.require(all(r["ok"] for r in await asyncio.gather(*answers.values())), "an answer failed")
    return ends.result()


async def _answer(handle):
    """The call can time out while a worker is down. With one id, it is safe to send again."""
    while True:
        with suppress(WorkflowUpdateRPCTimeoutOrCancelledError):
            return await handle.execute_update("decide", args=ANSWER, id="answer")
        if asyncio.current_task().cancelling():  # The client reports that as the same error.
            raise asyncio.CancelledError


def _is_at_work(worker):
    """Whether it has a git command or a check running."""
    return worker.poll() is None and subprocess.getoutput(f"cat /proc/{worker.pid}/task/*/children")


def _audit(story, verdict):
    audit.require(verdict == [True, False, True, True, True], f"the replies were {verdict!r}")
    audit.require(audit.at_the_end(story) == "complete", "the run is not complete")
    events = audit.journal(story.store_url, story.id)
    steps = [event["action"] for event in events if event["kind"] in ("moved", "refused")]
    once_each = ["commit", "finish", "ask", "answer", "commit", "finish"]
    audit.require(steps == once_each, f"the steps were {steps}")
    attempts = [event["data"] for event in events if event.get("subject") == "step_attempt"]
    again = {attempt["step"] for attempt in attempts if attempt["number"] > 1}
    return Counter({"runs complete": 1, "steps": len(steps), "steps retried": len(again)})
