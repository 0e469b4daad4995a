"""Coding agents' hooks: one neutral layer, and a thin dialect for each agent.

A dialect reads its client's event into a `HookEvent`, and writes an `Answer` back in its client's
words. Everything between the two is the same for every agent.
"""

from __future__ import annotations

from importlib import import_module

from rolebound.hosts._hooks.dialect import Dialect

NAMES = ("claude", "codex", "gemini", "copilot", "cursor", "opencode", "pi")


def dialect_of(name: str) -> Dialect:
    """Only that one is imported, since a hook pays for every import on each tool call."""
    found: Dialect = import_module(f"{__name__}.{name}").dialect
    return found
