"""The guards that nearly every tool policy needs. Each has a small memory of its own."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from attrs import evolve

from rolebound._core.calls import (
    Call,
    Failure,
    HostEvent,
    Result,
    ToolEvent,
    UserMessage,
    call_of,
    failure_of,
    result_of,
    tools_in,
)
from rolebound._core.guards import Guard, GuardFunction, Unmet
from rolebound._core.memory import Memory, Update
from rolebound._core.names import valid_name
from rolebound._text import clip
from rolebound.errors import RoleError
from rolebound.policies._seen import Seen, leaves, loosely

Names = str | tuple[str, ...]


@cache
def after(*tools: str, same: Names = (), name: str | None = None) -> Guard:
    """A guard: one of these tools has given a result, and has not merely been called or failed.

    Args:
        *tools: The tools that must come first.
        same: An argument, or a tuple of them, that the two calls must have alike.
        name: The code of its refusals. The default is like `after_get_order`.
    """
    arguments, first = _as_tuple(same), " or ".join(tools)
    alike = f" for the same {' and '.join(arguments)}" if arguments else ""

    def remember(seen: set[str], result: Result) -> None:
        if all(argument in result.arguments for argument in arguments):
            seen.add(_exactly(result, arguments))

    def check(_: object, call: Call, seen: set[str]) -> Iterator[Unmet]:
        if _exactly(call, arguments) not in seen:
            yield Unmet(f"You have no result of {first}{alike}.", f"Call {first} first.")

    code = _code(name, "after", *tools, *(["same", *arguments] if arguments else []))
    seen = _memory(code, remember, set, result_of(*tools))
    return evolve(_guard(code, name, f"Only after {first}{alike}.", check, seen), follows=tools)


@cache
def at_most(times: int, *tools: str, per: Names = (), name: str | None = None) -> Guard:
    """A guard: the tool has not been called so often. A call counts unless it is seen to fail.

    Args:
        times: How many calls are allowed.
        *tools: Tools that share the limit. With none, each guarded tool has its own.
        per: An argument, or a tuple of them, each value of which has a limit of its own. Values
            that differ only in case or in the space around them are one.
        name: The code of its refusals. The default is like `at_most_1_per_order_id`.

    Raises:
        RoleError: `times` is no whole number.
    """
    if type(times) is not int or times < 0:
        raise RoleError(f"at_most takes the number of calls first, not {times!r}.")
    arguments = _as_tuple(per)
    each = f" for each {' and '.join(arguments)}" if arguments else ""

    def key(call: ToolEvent) -> tuple[str, ...]:
        return ("" if tools else call.tool, *(loosely(call.arguments[a]) for a in arguments))

    def count(counts: Counter[tuple[str, ...]], call: ToolEvent) -> None:
        if all(argument in call.arguments for argument in arguments):
            counts[key(call)] += -1 if isinstance(call, Failure) else 1

    def check(_: object, call: Call, counts: Counter[tuple[str, ...]]) -> Iterator[Unmet]:
        if tools and call.tool not in tools:
            raise RoleError(f"{code} guards {call.tool}, and does not count it. Name it too.")
        if counts[key(call)] >= times:
            yield Unmet(f"The limit is reached. {rule}", "Say that it cannot be done again.")

    code = _code(name, "at_most", str(times), *tools, *(["per", *arguments] if arguments else []))
    among = f" among {', '.join(tools)}" if len(tools) > 1 else ""
    rule = f"At most {times} {'call' if times == 1 else 'calls'}{among}{each}."
    events = (call_of(*tools), failure_of(*tools)) if tools else (Call, Failure)
    counts = evolve(_memory(code, count, Counter, *events), per_tool=not tools)
    return _guard(code, name, rule, check, counts)


@cache
def same_throughout(argument: str, *, name: str | None = None) -> Guard:
    """A guard: an argument has the value that it had in the first call that did not fail.

    Every tool that the role names counts, if it has this argument.

    Args:
        argument: Its name.
        name: The code of its refusals. The default is like `same_user_id`.
    """

    def count(counts: Counter[str], call: ToolEvent) -> None:
        if argument in call.arguments:
            value = _exactly(call, (argument,))
            counts[value] += -1 if isinstance(call, Failure) else 1
            if counts[value] <= 0:
                del counts[value]

    def check(_: object, call: Call, counts: Counter[str]) -> Iterator[Unmet]:
        value = _exactly(call, (argument,))
        if value != (first := next(iter(counts), value)):
            message = f"This conversation is about the {argument} {first[1:-1]}, and no other."
            yield Unmet(message, "Say that you cannot act for another here.")

    code, rule = _code(name, "same", argument), f"Keep to one {argument} throughout."
    return _guard(code, name, rule, check, _memory(code, count, Counter, Call, Failure))


@cache
def came_from(argument: str, *sources: type[HostEvent], name: str | None = None) -> Guard:
    """A guard: an argument was not made up. Each item of a list or an object is looked for.

    It must be a whole value or key in a result's JSON, or stand as whole words in plain text,
    whatever its case. This shows where a value came from, and never that anyone consented.

    Args:
        argument: Its name.
        *sources: `UserMessage`, or what `result_of` gives.
        name: The code of its refusals. The default is like `email_from_user`.

    Raises:
        RoleError: There is no source, or one is neither of those.
    """
    if not sources or not all(s is UserMessage or _is_result(s) for s in sources):
        raise RoleError('came_from takes an argument, then UserMessage or result_of("tool").')
    tools = [tool for source in sources for tool in tools_in(source)]
    origins = [*["user"] * (UserMessage in sources), *tools]
    where = " or ".join("the user" if origin == "user" else origin for origin in origins)

    def check(_: object, call: Call, seen: Seen) -> Iterator[Unmet]:
        for value in leaves(call.arguments[argument], keys=False):
            if value not in seen:
                message = f"The {argument} {clip(json.dumps(value), 80)} did not come from {where}."
                yield Unmet(message, f"Do not guess it: get it from {where}.")

    code, rule = _code(name, argument, "from", *origins), f"Take the {argument} from {where}."
    seen = Memory(code, Seen.add, events=sources, start=Seen)
    follows = () if UserMessage in sources else tuple(tools)
    return evolve(_guard(code, name, rule, check, seen), follows=follows)


def _exactly(call: ToolEvent, arguments: Sequence[str]) -> str:
    return json.dumps([call.arguments[name] for name in arguments], sort_keys=True)


def _is_result(source: object) -> bool:
    return bool(tools_in(source)) and isinstance(source, type) and issubclass(source, Result)


def _as_tuple(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


def _code(given: str | None, *words: str) -> str:
    return re.sub(r"\W", "_", "_".join(words)) if given is None else valid_name(given)


def _memory(
    code: str, update: Update, start: Callable[[], Any], *events: type[HostEvent]
) -> Memory[Any]:
    return Memory(code, update, events=events, start=start, reads_content=False)


def _guard(
    code: str, name: str | None, rule: str, check: GuardFunction, memory: Memory[Any]
) -> Guard:
    return Guard(code, rule, check, (memory,), declared=name is not None, ready_made=True)
