"""The Builder: it implements an approved plan from a supergoal vault."""

from rolebound.roles._builder.brief import BuilderBrief
from rolebound.roles._builder.reproducing import Reproduce
from rolebound.roles._builder.returning import Finish, NotTestable
from rolebound.roles._builder.summary import Assume, BuilderHandoff

__all__ = ["Assume", "BuilderBrief", "BuilderHandoff", "Finish", "NotTestable", "Reproduce"]
