"""The worker's tools, through the real MCP client."""

import asyncio
import sys
from pathlib import Path

import pytest

from rolebound import Run, roles
from tests.cli.support import SCRIPT, START, Project
from tests.hosts import conformance
from tests.support import toy
from tests.support.repos import sh

mcp = pytest.importorskip("mcp")
server = pytest.importorskip("rolebound.hosts.mcp").server


def text(result):
    return result.content[0].text


def connected(to, talk, **options):
    async def session():
        async with mcp.Client(to, **options) as client:
            return await talk(client)

    return asyncio.run(session())


@pytest.mark.slow
class TestConformance(conformance.HostConformance):
    sees_tools = sees_stop = False

    def work(self, run, model):
        own = {tool.__name__: tool for tool in conformance.own_tools(run)}

        def call(name, arguments=None):
            return text(connected(server(run), lambda client: client.call_tool(name, arguments)))

        model.hear(call("briefing"))
        while not isinstance(turn := model.turn(), str):
            for c in turn:
                model.hear(
                    own[c.name](**c.arguments) if c.name in own else call(c.name, c.arguments)
                )


def test_the_coordinators_decisions_are_neither_listed_nor_taken():
    async def talk(client):
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"briefing", "submit", "ask", "extend_scope", "give_up"}
        await client.call_tool("ask", toy.QUESTION)
        return await client.call_tool("answer", toy.ANSWER)

    with toy.start() as run:
        refused = connected(server(run), talk)
    assert refused.is_error
    assert "Only the coordinator decides" in text(refused)
    assert run.status == "waiting"


def test_a_cancelled_call_stops_its_check(tmp_path):
    project = Project.make(tmp_path / "shop")
    brief = conformance.BRIEF | {"checks": ["sleep 600"]}

    async def talk(client):
        async def cancel(*_):
            call.cancel()

        call = asyncio.ensure_future(client.call_tool("run_checks", progress_callback=cancel))
        await asyncio.wait([call])
        return await client.call_tool("give_up", {"status": "blocked", "reason": "Too slow."}, 60)

    with Run.start(roles.mission_worker, brief, repo=project.folder) as run:
        connected(server(run), talk, mode="legacy")
        assert run.status == "blocked"


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_drives_a_run_over_stdio_with_progress(tmp_path, mode):
    project, heard = Project.make(tmp_path / "shop"), []

    async def on_progress(number, _, message):
        heard.append((number, message))

    async def talk(client):
        assert "finish" in {tool.name for tool in (await client.list_tools()).tools}
        assert "No run is live" in text(await client.call_tool("briefing"))
        project.ok(*START)
        assert "Mend the price." in text(await client.call_tool("briefing"))
        assert "[bad_arguments]" in text(await client.call_tool("finish", {"summary": 7}))
        project.write("shop/price.py", "mended\n")
        await client.call_tool("commit", {"message": "Mend the price"})
        done = await client.call_tool("finish", {"summary": "x"}, progress_callback=on_progress)
        assert not done.is_error
        assert "stop now" in text(await client.call_tool("run_checks"))
        project.ok("start", "--id", "F2", "--goal", "Add tax.")
        assert "Add tax." in text(await client.call_tool("briefing"))

    command = mcp.StdioServerParameters(command=SCRIPT, args=["mcp"], cwd=project.folder)
    connected(command, talk, mode=mode)
    assert project.status("r1")["status"] == "complete"
    assert "grep -q mended" in heard[0][1]
    assert [number for number, _ in heard] == list(range(1, len(heard) + 1))


def test_serving_an_unknown_run_fails_at_once(tmp_path):
    Project.make(tmp_path)("mcp", "--run", "nope").failed('no run "nope"')


@pytest.mark.slow
def test_the_example_completes(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "mcp_client.py"
    assert sh(tmp_path, f"{sys.executable} {example}").endswith("The run is complete.")
