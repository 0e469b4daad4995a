"""The assistant's answer to each of a hook's events."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import evolve

from rolebound.cli._assistant import baseline, judging, tool_calls, words
from rolebound.cli._assistant.baseline import changed
from rolebound.cli._assistant.free_stop import FreeStop
from rolebound.cli._assistant.project import Project, projects_around
from rolebound.cli._assistant.stop import Stop
from rolebound.hosts._hooks.dialect import Dialect
from rolebound.hosts._hooks.events import Answer, HookEvent, ToolCall

_NO_STOP_SEEN = "No stop has judged it: a turn is still going on, or was cut off."


def respond(folders: Iterable[str], event: HookEvent, dialect: Dialect) -> Answer:
    """Answer an event of a session that no started run holds.

    An agent that moves to another worktree leaves work in two projects, and both are judged.
    """
    answers = [_respond(project, event, dialect) for project in projects_around(folders)]
    return Answer(
        *("\n".join(filter(None, dict.fromkeys(parts))) for parts in zip(*answers, strict=True))
    )


def _respond(project: Project, event: HookEvent, dialect: Dialect) -> Answer:
    if not project.is_watched:
        with project.locked():
            if not project.is_watched:
                project.begin_watching(mid_turn=event.kind not in ("session_start", "prompt"))
    if event.call:
        return _on_tool_call(project, event, event.call)
    if event.is_subagent:  # Its work is judged with that of the agent which started it.
        return Answer()
    match event.kind:
        case "session_start":
            return Answer(context=words.RULES)
        case "prompt" if event.is_automatic or words.is_our_veto(event.prompt):
            _on_waking(project, event)
        case "prompt":
            return _on_prompt(project, event)
        case "stop":
            return Stop(project, event, dialect).answer()
        case "session_end":  # A turn that is still open stays so, since no stop has judged it.
            judging.end_runs(project, [project.turns.get(event.session)])
    return Answer()


def _on_tool_call(project: Project, event: HookEvent, call: ToolCall) -> Answer:
    def is_allowed(path: str) -> bool:
        from rolebound.runners._results import Names  # Its package is slow to load.

        return Names(project.read().allowed).has_path(path)

    if barred := tool_calls.barred_files(project.folders, event, call, is_allowed):
        return Answer(refusal=words.reserved(barred))
    if tool_calls.speaks_for_the_person(event, call):
        return Answer(refusal=words.ONLY_THE_PERSON)
    tool_calls.let_through(project.folders, event, call)
    return Answer()


def _on_waking(project: Project, event: HookEvent) -> None:
    """No person has spoken, and what has changed since the stop may be background work."""
    with project.locked():
        project.read()
        if not project.turns.get(event.session).tree:
            project.turns.begin(event.session, "", project.files.snapshot().tree)


def _on_prompt(project: Project, event: HookEvent) -> Answer:
    files, command, notice = project.files, words.command_in(event.prompt), ""
    with project.locked():
        record, cut_off = project.read(), project.turns.get(event.session)
        is_at_rest, free_stop = not project.turns, FreeStop(project)
        record, now = baseline.at_a_prompt(record, files, at_rest=is_at_rest)
        if command and command.verb == "accept":
            notice = words.accepted(changed(files, record.tree, now.tree))
            record = baseline.settled(record, files, now)
        elif command:
            notice = words.allowed(names := command.names or record.needs_permission)
            record = evolve(record, allowed=(*record.allowed, *names), refused=None)
        project.write(record)
        judging.end_runs(project, [cut_off])
        project.turns.begin(event.session, event.prompt, now.tree)
        free_stop.clear(event.session, record, now)
    if command:
        return Answer(context=f"{words.CARRIED_OUT} {notice}", notice=notice)
    if words.is_nearly_a_command(event.prompt):
        return Answer(context=words.NOT_A_COMMAND, notice=words.NOT_A_COMMAND)
    unproven = changed(files, record.tree, now.tree)
    if not unproven or project.is_switched_off(record):
        return Answer()
    # A client that gives up on a hook may say nothing, and would do the same at the next stop.
    notice = "" if is_at_rest else words.unproven(unproven, [_NO_STOP_SEEN])
    return Answer(context=words.still_unproven(unproven), notice=notice)
