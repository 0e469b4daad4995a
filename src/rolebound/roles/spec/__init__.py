"""The spec worker: one fully specified step of a Vibe2Spec project."""

from rolebound.roles.spec.actions import (
    Accept,
    Answer,
    Begin,
    Call,
    Edit,
    Execute,
    Observation,
    Pair,
    ProposeReopening,
    Review,
    Setting,
    Submit,
)
from rolebound.roles.spec.brief import SpecBrief
from rolebound.roles.spec.handoff import SpecHandoff
from rolebound.roles.spec.records.graph import Actor

__all__ = [
    "Accept",
    "Actor",
    "Answer",
    "Begin",
    "Call",
    "Edit",
    "Execute",
    "Observation",
    "Pair",
    "ProposeReopening",
    "Review",
    "Setting",
    "SpecBrief",
    "SpecHandoff",
    "Submit",
]
