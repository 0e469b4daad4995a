"""What the worker is told, derived from the role."""

from __future__ import annotations

from rolebound._core.role import BaseRole
from rolebound._core.view import BaseRunView
from rolebound._text import clip, one_line

_RECENT = 20


def briefing(run: BaseRunView, how_it_is_judged: str, *extra: str) -> str:
    role = run.role
    rulings = [
        f"- {clip(one_line(request.action.describe()), 400)} {one_line(ruling.describe())}"
        for request in run.requests[-_RECENT:]
        if (ruling := request.ruling)
    ]
    parts = [
        role.purpose,
        "Only an accepted tool call ends this run; saying that you are done does not. "
        + how_it_is_judged,
        "# Assignment\n\n" + "\n\n".join(filter(None, [run.brief.assignment(), *extra])),
        "# Rules\n\n" + "\n".join(f"- {rule}" for rule in _rules(role)),
        "# Decided so far\n\n" + "\n".join(rulings) if rulings else "",
        f"# Where the run stands\n\n{state_and_requests_text(run)} {open_tools_text(run)}",
    ]
    return "\n\n".join(filter(None, parts)).rstrip()


def _rules(role: BaseRole) -> list[str]:
    """The rule of each guard that can refuse the worker, said once."""
    guards = [guard for move in role.moves if move.on.party == "worker" for guard in move.guards]
    echoes = {early: guard for policy in role.policies for early, guard in policy.echoes.items()}
    guards += [guard for guard in role.tool_guards if echoes.get(guard) not in guards]
    return list(dict.fromkeys(guard.rule for guard in guards if guard.rule))


def state_text(run: BaseRunView) -> str:
    return run.role.machine.states[run.state].summary


def state_and_requests_text(run: BaseRunView) -> str:
    text = state_text(run)
    for request_id, request in list(run.open.items())[-_RECENT:]:
        text += f"\nOpen request {request_id}: {clip(one_line(request.action.describe()), 400)}"
    return text


def open_tools_text(run: BaseRunView, party: str = "worker") -> str:
    triggers = run.role.triggers
    names = [name for name in run.role.machine.open_in(run.state) if triggers[name].party == party]
    what = "tools" if party == "worker" else "decisions"
    return f"The {what} open now: {', '.join(names)}." if names else ""
