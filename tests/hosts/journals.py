"""What a host has told a run, read back from its journal."""

from rolebound.events import Moved


def history(run):
    return [event.action for event in run.events if isinstance(event, Moved)]


def calls_made(run):
    calls = (e for e in run.events if isinstance(e, Moved) and e.action.startswith("call:"))
    return [(call.arguments["tool"], call.arguments["arguments"]) for call in calls]


def heard(run):
    return history(run).count("user:message")
