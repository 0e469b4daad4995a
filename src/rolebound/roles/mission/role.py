"""The mission worker's machine."""

from typing import Annotated

from attrs import frozen

from rolebound import testproof as tests
from rolebound._core.actions import Action, Briefed
from rolebound._core.moves import Move, State
from rolebound._core.names import stored_as
from rolebound.policies._define import define
from rolebound.policies._others.disown import disownable
from rolebound.policies._others.restore import set_work_aside
from rolebound.roles.mission import commits, runner
from rolebound.roles.mission.brief import MissionBrief
from rolebound.roles.mission.handoff import MissionHandoff
from rolebound.roles.mission.reader import read_brief


@stored_as("finish")
@frozen
class Finish(Action):
    """Hand the feature over. The library checks the commits and runs the checks itself."""

    summary: Annotated[str, "What you did."]
    implemented: tuple[str, ...] = ()
    left_undone: tuple[str, ...] = ()
    issues_discovered: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()


AT_WORK = ("orienting", "working")

mission_worker = define(
    "mission_worker",
    purpose="You are a mission worker. Implement exactly one feature, commit it, and finish.",
    states=[
        State("orienting", "Read the briefing first.", permits=["read"]),
        State("working", "Do the work, then commit and finish. If you cannot, ask or give_up."),
    ],
    moves=[
        Move(AT_WORK, Briefed, "working", effect=tests.take_baseline),
        Move(AT_WORK, commits.Commit, "working", guards=commits.READY, effect=commits.make_commit),
        Move(
            AT_WORK,
            Finish,
            "complete",
            guards=[*commits.DONE, runner.mission_intact],
        ),
    ],
    tool_guards=[runner.keeps_off_the_runner],
    brief=MissionBrief,
    reader=read_brief,
    policies=[tests.policy(AT_WORK)],
    facts={disownable: runner.disownable_here},
    wind_up=set_work_aside,
    reports=[commits.report_commits, runner.report_mission],
    handoff=MissionHandoff,
)
