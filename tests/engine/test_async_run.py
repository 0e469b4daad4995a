import asyncio
import os
import threading

import pytest

from rolebound import AsyncRun, Move, Run, Stopped, define, fact, guard
from rolebound.ports import Command
from rolebound.stores import MemoryStore
from rolebound.workspaces import MemoryWorkspace
from tests.support.toy import ANSWER, BRIEF, DONE, QUESTION, Submit, writer


def ports():
    return {"workspace": MemoryWorkspace(), "store": MemoryStore()}


def test_it_mirrors_run():
    assert {name for name in vars(Run) if name[0] != "_"} <= set(vars(AsyncRun))


def test_a_run_from_question_to_retry():
    shared = ports()

    async def story():
        async with AsyncRun.start(writer, BRIEF, **shared) as run:
            heard = []
            run.subscribe(heard.append)
            assert "Write the draft." in await run.briefing()
            assert "submit" in [tool.name for tool in run.tools()]
            assert not await run.judge_tool("write_file", {"path": "README.md"})
            assert not await run.may_stop()
            assert not await run.try_stop()
            assert not await run.dry_run("submit", DONE)
            await run.call("ask", QUESTION)
            assert heard[:2] == run.events[1:3]
        again = await AsyncRun.resume(run.role, run.id, **shared)
        await again.decide("answer", ANSWER | {"id": again.requests[0].id})
        await again.abort("Out of time.")
        async with await AsyncRun.retry(writer, run.id, **shared) as second:
            second.workspace.write("src/draft.txt", "text")
            await second.call("submit", DONE)
        return run.status, second.state, second.handoff.summary, second.store

    assert asyncio.run(story()) == ("failed", "complete", "Drafted.", shared["store"])


@pytest.mark.parametrize("method", ["call", "dry_run", "try_stop"])
def test_cancelling_reaches_the_running_command_and_leaves_a_handoff(tmp_path, method):
    @fact(slow=True)
    def suite(context):
        command = Command(
            argv=("sh", "-c", "echo $$ > p; mv p pid; exec sleep 600"), cwd=str(tmp_path)
        )
        return context.execute(command, "Sleeping").exit_code

    slow, runs = guard(suite)(lambda run, action, code: True), []
    moves = [Move("writing", on, "complete", guards=[slow]) for on in (Submit, Stopped)]
    role = define("writer", states=["writing"], moves=moves)

    async def work():
        async with AsyncRun.start(role, BRIEF, **ports()) as run:
            runs.append(run)
            await getattr(run, method)(*(() if method == "try_stop" else ("submit", DONE)))

    async def story():
        task = asyncio.create_task(work())
        while not (tmp_path / "pid").exists():
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(story())
    assert (runs[0].status, runs[0].handoff.provisional) == ("failed", False)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_start_that_is_cancelled_leaves_no_live_run():
    begun, proceed, store = threading.Event(), threading.Event(), MemoryStore()

    class Slow(MemoryWorkspace):
        def begin(self, run_id, exclude=()):
            begun.set()
            proceed.wait(30)
            return super().begin(run_id, exclude)

    async def story():
        task = asyncio.ensure_future(AsyncRun.start(writer, BRIEF, workspace=Slow(), store=store))
        await asyncio.to_thread(begun.wait, 30)
        task.cancel()
        await asyncio.sleep(0)
        proceed.set()
        await asyncio.wait([task])

    asyncio.run(story())
    assert [info.status for info in store.runs()] == ["failed"]
