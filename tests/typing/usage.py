"""The library as a typed caller uses it. mypy checks this file; nothing runs it."""

from collections.abc import Iterator
from pathlib import Path

from attrs import frozen
from typing_extensions import assert_type

import rolebound
from rolebound import (
    Action,
    AsyncRun,
    Budget,
    Check,
    Context,
    Handoff,
    Move,
    Progress,
    Reply,
    Role,
    Run,
    RunView,
    State,
    Status,
    Unmet,
    define,
    fact,
    facts,
    guard,
    proof,
    roles,
    testing,
    writes,
)
from rolebound.actions import Answer, Ask, GiveUp
from rolebound.events import Event, Moved
from rolebound.executors import BubblewrapExecutor, ScriptedExecutor, SubprocessExecutor
from rolebound.hosts.langchain import RoleMiddleware
from rolebound.ports import Executor, Outcome, Store, Workspace
from rolebound.roles.mission import Commit, Finish, MissionBrief
from rolebound.stores import JSONLinesStore, MemoryStore, PostgresStore, SQLiteStore
from rolebound.workspaces import FolderWorkspace, GitWorkspace, MemoryWorkspace

stores: list[Store] = [MemoryStore(), SQLiteStore("a.db"), JSONLinesStore("a"), PostgresStore("")]
workspaces: list[Workspace] = [GitWorkspace("."), FolderWorkspace("."), MemoryWorkspace()]
executors: list[Executor] = [
    SubprocessExecutor(),
    BubblewrapExecutor(),
    ScriptedExecutor(lambda command: Outcome(exit_code=0)),
]
brief = MissionBrief(id="F1", goal="Add tax.", scope=("src/**",), checks=(Check("pytest -q"),))


def watch(news: Event | Progress) -> None:
    if isinstance(news, Moved):
        assert_type(news.to, str)


def host() -> None:
    with Run.start(roles.mission_worker, brief, repo=Path(), budget=Budget(steps=9)) as run:
        RoleMiddleware(run, {"save": writes("path")})
        run.subscribe(watch)
        assert_type(run.briefing(), str)
        assert_type(run.tools()[0].name, str)
        assert_type(run.call(Ask("a.py", "Round?", "Totals differ.", ("yes", "no"))), Reply)
        assert_type(run.decide(Answer(text="Yes.", by="maintainer")).ok, bool)
        assert_type(run.call(Commit("Tax")).unmet, tuple[Unmet, ...])
        assert_type(run.call("finish", {"summary": "Done."}).text, str)
        assert_type(run.dry_run(Finish("Done.")), Reply)
        assert_type(run.judge_tool("save", {"path": "a"}, writes("path")), Reply)
        assert_type(run.may_stop(), Reply)
        run.call(GiveUp("complete", "Trust me."))  # type: ignore[arg-type]
        run.call(Answer(text="Mine.", by="worker"))  # type: ignore[arg-type]
    assert_type(run.status, Status)
    assert_type(run.handoff, Handoff)
    assert_type(Run.resume(roles.builder, run.id, store=stores[0]).events[0], Event)
    Run.start(roles.spec_worker, roles.spec_worker.read_brief("r1.json"), rep=".")  # type: ignore[call-arg]
    assert_type(rolebound.verify(".", base="main", checks=["pytest -q"]).ok, bool)


async def async_host() -> None:
    async with AsyncRun.start(roles.mission_worker, brief, executor=executors[0]) as run:
        assert_type(await run.call(Finish("Done.")), Reply)


@frozen
class Deliver(Action):
    summary: str


@fact
def file_count(context: Context) -> int:
    return len(context.workspace.files(context.get(facts.snapshot).tree))


@guard(facts.changes, file_count)
def small(run: RunView, action: Deliver, changed: facts.Changes, count: int) -> Iterator[Unmet]:
    if len(changed.paths) > count / 2:
        yield Unmet("Too much has changed.", "Split the work.")


fixer = define(
    "fixer",
    states=[State("fixing", permits=["read", "write"])],
    moves=[
        *proof.moves("fixing"),
        Move("fixing", Deliver, "complete", guards=[small, *proof.GUARDS]),
    ],
    brief=proof.CheckedBrief,
)
assert_type(fixer.with_guard(Deliver, small).with_budget(steps=3), Role)
assert_type(testing.explore(fixer).ok, bool)
