"""Coding agents' hooks: one neutral layer, and a thin dialect for each agent.

A dialect reads its client's event into a `HookEvent`, and writes an `Answer` back in its client's
words. Everything between the two is the same for every agent.

The dialects, `tool_rules`, `activity` and `state` are loaded for every tool call, by the command
line's quick path. So they import nothing of the engine, and little of the standard library. Their
named tuples do without postponed annotations, which `typing` would compile one by one.
"""

from __future__ import annotations

from importlib import import_module

from rolebound.hosts._hooks.dialect import Dialect, Payload

NAMES = ("claude", "codex", "gemini", "copilot", "cursor", "opencode", "pi")


def dialect_of(name: str) -> Dialect:
    """Only that one is imported, since a hook pays for every import on each tool call."""
    found: Dialect = import_module(f"{__name__}.{name}").dialect
    return found


def dialect_of_sender(name: str, payload: Payload) -> Dialect:
    """That of the client which really sent an event, since some load another's hook file."""
    dialect = dialect_of(name)
    sender = dialect.sender and dialect.sender(payload)
    return dialect_of(sender) if sender else dialect
