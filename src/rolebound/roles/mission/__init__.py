"""The mission worker: it implements one feature of a pi-missions mission."""

from rolebound.roles.mission.brief import MissionBrief
from rolebound.roles.mission.commits import Commit
from rolebound.roles.mission.handoff import MissionHandoff
from rolebound.roles.mission.role import Finish

__all__ = ["Commit", "Finish", "MissionBrief", "MissionHandoff"]
