"""The actions and decisions that roles share, for typed callers. A role's package has its own."""

from rolebound.core.actions import GiveUp
from rolebound.guards.choices import Answer, Ask, Deny, Grant
from rolebound.guards.others import Disown
from rolebound.guards.scope import ExtendScope
from rolebound.guards.tests import ChangeTests, RunChecks

__all__ = [
    "Answer",
    "Ask",
    "ChangeTests",
    "Deny",
    "Disown",
    "ExtendScope",
    "GiveUp",
    "Grant",
    "RunChecks",
]
