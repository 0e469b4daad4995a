"""The Builder: it implements an approved plan from a supergoal vault."""

from rolebound.roles._builder.brief import BuilderBrief
from rolebound.roles._builder.finish import Finish, NotTestable
from rolebound.roles._builder.reproductions import Reproduce
from rolebound.roles._builder.summary import Assume, BuilderHandoff

__all__ = ["Assume", "BuilderBrief", "BuilderHandoff", "Finish", "NotTestable", "Reproduce"]
