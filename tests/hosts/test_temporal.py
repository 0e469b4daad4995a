"""Workflows on the real dev server, with the journal in PostgreSQL."""

import asyncio
import json
import subprocess
import sys
import uuid
from datetime import timedelta
from pathlib import Path

import pytest

from rolebound import Budget, StoreError, roles, stores, writes
from rolebound.workspaces import GitWorkspace
from tests.support.repos import make_repo, sh
from tests.support.servers import empty_postgres, service
from tests.support.toy import ANSWER, QUESTION

pytest.importorskip("temporalio")
from temporalio import workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.exceptions import ApplicationError, CancelledError
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner, Worker

from examples import on_temporal
from rolebound.hosts.temporal import WorkflowRun, activities

pytestmark = pytest.mark.slow

BRIEF = {"id": "F1", "goal": "Price.", "scope": ["price"], "checks": ["true"]}


@workflow.defn
class Scripted:
    @workflow.run
    async def run(self, brief: dict, handoff_dir: str, script: list) -> list:
        said = []
        async with WorkflowRun(
            roles.mission_worker,
            brief,
            repo="shop",
            run_id="r1",
            handoff_dir=handoff_dir,
            budget=Budget(stops=1),
            activity_options={"heartbeat_timeout": timedelta(seconds=5)},
        ) as run:
            for name, arguments in script:
                await run.workers_turn()
                if name == "fail":
                    raise ApplicationError("The model is down.")
                if name == "save":
                    said.append(await run.judge_tool(name, arguments, writes("to")))
                else:
                    said.append(
                        await (run.try_stop() if name == "stop" else run.call(name, arguments))
                    )
        return [*(reply.ok for reply in said), run.handoff.status.value]


class Site:
    def __init__(self, folder, url):
        self.repo, self.out = make_repo(folder / "shop", {"price": "old"}), folder / "out"
        self.store = stores.open_store(url)

    def play(self, script, meanwhile=None, **brief):
        async def main():
            client, queue = await Client.connect(service("TEMPORAL")), uuid.uuid4().hex
            steps = activities(
                roles.mission_worker,
                store=self.store,
                workspace=lambda name: GitWorkspace(self.repo.parent / name),
            )
            code = {"workflows": [Scripted], "workflow_runner": UnsandboxedWorkflowRunner()}
            async with Worker(client, task_queue=queue, activities=steps, **code):
                args = [BRIEF | brief, str(self.out), script]
                handle = await client.start_workflow(
                    "Scripted", args=args, id=queue, task_queue=queue
                )
                if meanwhile:
                    await meanwhile(handle)
                try:
                    return await handle.result()
                except WorkflowFailureError as error:
                    return error.cause
                finally:
                    await Replayer(**code).replay_workflow(await handle.fetch_history())

        return asyncio.run(asyncio.wait_for(main(), 180))

    async def waiting(self):
        await until(lambda: self.store.runs("waiting"))

    @property
    def handoff(self):
        handoff = json.loads((self.out / "handoff.json").read_text())
        assert not handoff["rolebound"]["provisional"]
        return handoff["status"], handoff["summary"]


async def until(holds):
    while not holds():
        await asyncio.sleep(0.1)


@pytest.fixture
def site(tmp_path):
    service("TEMPORAL")
    with empty_postgres() as url:
        yield Site(tmp_path, url)


def test_the_example_runs_as_a_script(site):
    example = Path(__file__).parents[2] / "examples/on_temporal.py"
    with empty_postgres() as url:
        argv = [sys.executable, example, service("TEMPORAL"), url]
        assert "- complete\n" in subprocess.check_output(argv, text=True, timeout=180)


def test_decisions_arrive_as_updates_and_a_bad_one_is_refused(site):
    async def coordinate(handle):
        await site.waiting()
        refused = await handle.execute_update("decide", args=["answer", {"text": "Short."}])
        assert [reason["code"] for reason in refused["unmet"]] == ["bad_arguments"]
        assert (await handle.query("standing"))["status"] == "waiting"
        assert (await handle.execute_update("decide", args=["answer", ANSWER]))["ok"]

    script = [("ask", QUESTION), ("answer", ANSWER), ("save", {"to": "x"}), *[("stop", {})] * 2]
    assert site.play(script, coordinate) == [True, False, False, False, True, "failed"]


def test_a_long_check_heartbeats_and_cancelling_stops_it_and_leaves_a_handoff(site, tmp_path):
    async def cancel(handle):
        await until((tmp_path / "pids").exists)
        (site.repo / "price").write_text("half done")
        await asyncio.sleep(8)  # Longer than the heartbeat timeout.
        (step,) = (await handle.describe()).raw_description.pending_activities
        assert step.attempt == 1
        assert b"sleep 600" in step.heartbeat_details.payloads[0].data
        await handle.cancel()

    check = f"echo $$ >> {tmp_path}/pids; exec sleep 600"
    assert isinstance(site.play([("run_checks", {})], cancel, checks=[check]), CancelledError)
    assert site.handoff == ("failed", "The workflow was cancelled.")
    (pid,) = (tmp_path / "pids").read_text().split()
    assert not Path("/proc", pid).exists()
    assert (
        sh(
            site.repo,
            "cat price; git show $(git for-each-ref --format='%(refname):price' "
            "'refs/rolebound/r1/unfinished*')",
        )
        == "oldhalf done"
    )


def test_cancelling_a_run_that_waits_ends_it_blocked(site):
    async def cancel(handle):
        await site.waiting()
        await handle.execute_update("decide", args=["nonsense", {}])  # So the workflow knows.
        await handle.cancel()

    site.play([("ask", QUESTION), ("stop", {})], cancel)
    assert site.handoff == ("blocked", "The workflow was cancelled.")


@pytest.mark.parametrize(
    ("script", "reason"), [([], "ended before the run did"), ([("fail", {})], "The model is down.")]
)
def test_a_workflow_that_leaves_early_fails_its_run(site, script, reason):
    site.play(script)
    assert site.handoff[0] == "failed"
    assert reason in site.handoff[1]


def test_a_bad_brief_fails_the_workflow_without_a_retry(site):
    error = site.play([], scope=7).cause
    assert (error.type, error.non_retryable, site.store.runs()) == ("BriefError", True, [])


def test_a_start_and_a_commit_whose_replies_were_lost_happen_once(site, monkeypatch):
    append = site.store.append

    def forgetful(run_id, entry):
        append(run_id, entry)
        if entry.position == 0:
            (site.repo / "price").write_text("new")
        if json.loads(entry.body)["kind"] in ("started", "moved"):
            raise StoreError("The reply was lost.")

    monkeypatch.setattr(site.store, "append", forgetful)
    script = [("commit", {"message": "New"}), ("finish", {"summary": "New."})]
    assert site.play(script) == [True, True, "complete"]
    assert sh(site.repo, "git log --format=%s") == "F1: New\nStart"


COLD = """
import asyncio, sys
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer
from examples.on_temporal import Feature, roles, workflow_runner

runner = {"workflow_runner": workflow_runner(roles.mission_worker)}
history = WorkflowHistory.from_json("any", sys.stdin.read())
asyncio.run(Replayer(workflows=[Feature], **runner).replay_workflow(history))
"""


def test_the_example_completes_and_replays_in_a_process_that_took_no_step(site):
    async def history():
        await on_temporal.main(service("TEMPORAL"), url, str(repo))
        client = await Client.connect(service("TEMPORAL"))
        handle = client.get_workflow_handle(repo.name)
        assert "- complete\n" in await handle.result()
        return (await handle.fetch_history()).to_json()

    repo = make_repo(site.out / uuid.uuid4().hex, {"price": "wrong\n"})
    with empty_postgres() as url:
        recorded = asyncio.run(asyncio.wait_for(history(), 180))
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", COLD], input=recorded, text=True, cwd=root, check=True)
