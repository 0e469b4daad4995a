"""The actions and decisions that roles share, for typed callers. A role's package has its own."""

from rolebound._core.actions import GiveUp
from rolebound.policies._others.disown import Disown
from rolebound.policies._questions import Answer, Ask, Deny, Grant
from rolebound.policies._scope import ExtendScope
from rolebound.testproof import ChangeTests, RunChecks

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
