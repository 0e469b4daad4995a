"""The Builder: it implements an approved plan from a supergoal vault."""

from rolebound.roles.supergoal.brief import BuilderBrief
from rolebound.roles.supergoal.reproducing import Reproduce
from rolebound.roles.supergoal.returning import Finish, NotTestable
from rolebound.roles.supergoal.summary import Assume, BuilderHandoff

__all__ = ["Assume", "BuilderBrief", "BuilderHandoff", "Finish", "NotTestable", "Reproduce"]
