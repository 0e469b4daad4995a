"""What the worker is told, derived from the role."""

from __future__ import annotations

from rolebound._core.actions import Stopped
from rolebound._core.calls import tools_in
from rolebound._core.role import BaseRole
from rolebound._core.status import Status
from rolebound._core.view import BaseRunView
from rolebound._text import clip, one_line

_RECENT = 20
_HOW_IT_ENDS = "Only an accepted tool call ends this run; saying that you are done does not."
_JUDGED_AT_THE_STOP = "Your work is judged when you stop."
_HOW_TO_CONVERSE = (
    "Each tool call is checked before it runs. A refusal says why, and what to do next. To turn a "
    "request down, just tell the user: give_up ends the conversation for good."
)


def briefing(run: BaseRunView, how_it_is_judged: str, *extra: str) -> str:
    role = run.role
    rulings = [
        f"- {clip(one_line(request.action.describe()), 400)} {one_line(ruling.describe())}"
        for request in run.requests[-_RECENT:]
        if (ruling := request.ruling)
    ]
    converses = any(state.may_reply for state in role.states)
    assignment = "\n\n".join(filter(None, [run.brief.assignment(), *extra]))
    rules = "\n".join(f"- {rule}" for rule in (*_rules(role), *_rules_on_calls(role)))
    ends = _JUDGED_AT_THE_STOP if Stopped in role.triggers.values() else _HOW_IT_ENDS
    parts = [
        role.purpose,
        _HOW_TO_CONVERSE if converses else f"{ends} {how_it_is_judged}",
        assignment and f"# Assignment\n\n{assignment}",
        rules and f"# Rules\n\n{rules}",
        "# Decided so far\n\n" + "\n".join(rulings) if rulings else "",
        f"# Where the run stands\n\n{state_and_requests_text(run)} {open_tools_text(run)}",
    ]
    return "\n\n".join(filter(None, parts)).rstrip()


def _rules(role: BaseRole) -> list[str]:
    """The rule of each guard that can refuse the worker, said once."""
    moves = (move for move in role.moves if move.on.party == "worker" or move.on is Stopped)
    guards = [guard for move in moves for guard in move.guards]
    echoes = {early: guard for policy in role.policies for early, guard in policy.echoes.items()}
    guards += [guard for guard in role.tool_guards if echoes.get(guard) not in guards]
    return list(dict.fromkeys(guard.rule for guard in guards if guard.rule))


def _rules_on_calls(role: BaseRole) -> list[str]:
    """Each rule once, after the tools that it holds for."""
    of_each_move: dict[str, list[list[str]]] = {}
    for move in role.moves:
        if move.on.party == "call":
            rules = [guard.rule for guard in move.guards if guard.rule]
            rules += ["Calling it requests a person's approval."] * move.confirm
            of_each_move.setdefault(tools_in(move.on)[0], []).append(rules)
    tools: dict[str, list[str]] = {}
    for tool, moves in of_each_move.items():
        for rule in dict.fromkeys(rule for rules in moves for rule in rules):
            always = all(rule in rules for rules in moves)
            tools.setdefault(rule, []).append(tool if always else f"{tool} (in some cases)")
    return [f"{', '.join(names)}: {rule}" for rule, names in tools.items()]


def state_text(run: BaseRunView) -> str:
    return run.role.machine.states[run.state].summary


def state_and_requests_text(run: BaseRunView) -> str:
    text = state_text(run)
    for request_id, request in list(run.open.items())[-_RECENT:]:
        text += f"\nOpen request {request_id}: {clip(one_line(request.action.describe()), 400)}"
    return text


def open_tools_text(run: BaseRunView, party: str = "worker") -> str:
    triggers = run.role.triggers
    parties = (party, "call") if party == "worker" else (party,)
    opened = (
        name for name in run.role.machine.open_in(run.state) if triggers[name].party in parties
    )
    names = [name.removeprefix("call:") for name in opened]
    what = "tools" if party == "worker" else "decisions"
    others = _other_tools_text(run, names) if party == "worker" else ""
    return f"The {what} open now: {', '.join(names)}.{others}" if names else ""


def _other_tools_text(run: BaseRunView, opened: list[str]) -> str:
    if run.role.other_tools != "allow" or run.status is not Status.RUNNING:
        return ""
    rules = run.role._tool_rules.named
    closed = [tool for tool in rules if rules[tool].has_moves and tool not in opened]
    return (
        f" Other tools are too, except {', '.join(closed)}." if closed else " Other tools are too."
    )
