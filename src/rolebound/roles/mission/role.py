"""The mission worker's machine."""

from typing import Annotated

from attrs import frozen

from rolebound import Action, Briefed, Move, State, define, proof, stored_as
from rolebound.policies import set_work_aside
from rolebound.roles.mission import commits, mission_files
from rolebound.roles.mission.brief import MissionBrief
from rolebound.roles.mission.handoff import MissionHandoff
from rolebound.roles.mission.reader import read_brief


@stored_as("finish")
@frozen
class Finish(Action):
    """Hand the feature over. This verifies your commits and runs the checks."""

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
        Move(AT_WORK, Briefed, "working", effect=proof.take_baseline),
        Move(
            AT_WORK,
            commits.Commit,
            "working",
            guards=[commits.something_to_commit],
            effect=commits.make_commit,
        ),
        Move(AT_WORK, Finish, "complete", guards=commits.FINISH_GUARDS),
    ],
    policies=[mission_files.policy, proof.policy(AT_WORK)],
    brief=MissionBrief,
    reader=read_brief,
    wind_up=set_work_aside,
    reports=[proof.report, commits.report_commits],  # Named here so that the proof leads.
    handoff=MissionHandoff,
)
