"""A guard, fact or effect that gives no real answer lets nothing through."""

import re
from collections import deque
from functools import partial

import pytest

from rolebound import Move, RoleError, Unmet, define, effect, fact, guard, roles, writes
from tests.support.toy import DONE, Submit, codes, draft, role_with, start, writer

REASON = Unmet("No.")


def generator(*yielded, returned=None):
    yield from yielded
    return returned


async def coroutine(*arguments):
    return True


async def async_generator(*arguments):
    yield REASON


class AsyncCallable:
    async def __call__(self, *arguments):
        return True


class Reasons:
    def __iter__(self):
        return iter(())


class Truthy:
    def __bool__(self):
        return True


def giving(make):
    return guard(name="mine")(lambda run, action: make())


MET = [lambda: True, list, tuple, deque, {}.values, Reasons, generator, lambda: filter(None, [])]
MET += [lambda: generator(returned=True), lambda: generator(returned=[])]
UNMET = [lambda: False, lambda: REASON, lambda: [REASON], lambda: generator(REASON, returned=True)]
UNMET += [partial(generator, returned=value) for value in (False, REASON, [REASON])]
NO_VERDICT = [dict, set, frozenset, str, bytes, int, {}.keys, Truthy, coroutine, async_generator]
NO_VERDICT += [
    lambda: None,
    lambda: 1,
    lambda: range(0),
    lambda: re.match("a", "a"),
    lambda: [True],
]
NO_VERDICT += [lambda: generator(False), lambda: generator(returned=0)]


@pytest.mark.parametrize("make", MET)
def test_true_or_no_reasons_meets_a_guard(make):
    assert start(role_with(giving(make))).call("submit", DONE).ok


@pytest.mark.parametrize("make", UNMET)
def test_false_or_a_reason_refuses(make):
    assert codes(start(role_with(giving(make))).call("submit", DONE)) == ["mine"]


@pytest.mark.parametrize("make", NO_VERDICT)
def test_anything_else_is_not_judged_wherever_the_guard_stands(make):
    mine = giving(make)
    assert codes(start(role_with(mine)).call("submit", DONE)) == ["not_judged"]
    branches = [Move("writing", Submit, when=mine), Move("writing", Submit, "complete")]
    run = start(define("writer", states=["writing"], moves=branches, tool_guards=[mine]))
    assert codes(run.call("submit", DONE)) == ["not_judged"]
    assert codes(run.judge_tool("read_file", {"path": "README.md"})) == ["not_judged"]


def test_the_refusal_says_what_to_return():
    [reason] = start(role_with(giving(dict))).call("submit", DONE).unmet
    assert "it gave {} (dict)" in reason.message
    assert "return bool(value)" in reason.message


PLACES = {
    "guard": lambda f: role_with(guard(f)),
    "condition": lambda f: role_with(when=guard(f)),
    "tool guard": lambda f: writer.derive(tool_guards=[guard(f)]),
    "fact": lambda f: role_with(guard(fact(f))(lambda run, action, value: True)),
    "replaced fact": lambda f: writer.derive(facts={draft: fact(f)}),
    "effect": lambda f: role_with(effect=effect()(f)),
    "happened": lambda f: role_with(effect=effect(happened=f)(lambda context: None)),
    "wind-up": lambda f: writer.derive(wind_up=effect(repeatable=True)(f)),
    "report": lambda f: writer.derive(reports=[f]),
}
ASYNC = [coroutine, partial(coroutine), AsyncCallable(), partial(AsyncCallable())]
NEVER_AWAITED = ("guard", "condition", "tool guard", "report")


@pytest.mark.parametrize("function", [*ASYNC, async_generator])
@pytest.mark.parametrize("place", NEVER_AWAITED)
def test_an_async_function_is_refused_when_the_role_is_built(place, function):
    with pytest.raises(RoleError, match="is async"):
        PLACES[place](function)


@pytest.mark.parametrize("place", sorted(PLACES.keys() - NEVER_AWAITED))
def test_so_is_a_fact_or_an_effect_that_yields_asynchronously(place):
    with pytest.raises(RoleError, match="would never run"):
        PLACES[place](async_generator)


@pytest.mark.parametrize("function", [*ASYNC, lambda context: coroutine()])
def test_a_guard_is_given_what_an_async_fact_comes_to(function):
    is_true = guard(fact(function))(lambda run, action, value: value is True)
    assert start(role_with(is_true)).call("submit", DONE).ok


@pytest.mark.parametrize("place", ["effect", "happened", "wind-up"])
def test_so_is_an_effect_that_yields(place):
    with pytest.raises(RoleError, match="would never run"):
        PLACES[place](generator)


@pytest.mark.parametrize(
    ("place", "make", "code"),
    [
        ("fact", async_generator, "not_judged"),
        ("effect", async_generator, "effect_failed"),
        ("effect", generator, "effect_failed"),
    ],
)
def test_a_plain_function_that_leaves_its_work_undone_is_refused(place, make, code):
    run = start(PLACES[place](lambda context: make()))
    assert codes(run.call("submit", DONE)) == [code]
    assert run.status == "running"


def test_an_awaitable_is_no_sign_that_an_effect_happened():
    async def did_not(context):
        return False

    fails = effect(happened=did_not)(lambda context: 1 / 0)
    assert codes(start(role_with(effect=fails)).call("submit", DONE)) == ["effect_failed"]


def test_each_guard_sees_all_that_a_fact_yields():
    faults = fact(lambda context: generator("typo"))
    counted = guard(faults, name="counted")(lambda run, action, found: len(list(found)) < 5)
    clean = guard(faults, name="clean")(lambda run, action, found: not list(found))
    assert codes(start(role_with(counted, clean)).call("submit", DONE)) == ["clean"]


def test_a_tool_guards_rule_is_in_the_briefing_once():
    @guard
    def spares_locks(run, use):
        """Never write a lock file."""
        return not any(path.endswith(".lock") for path in use.paths)

    run = start(writer.derive(tool_guards=[spares_locks, spares_locks, *writer.tool_guards]))
    assert run.briefing().count("Never write a lock file.") == 1
    assert not run.judge_tool("save", {"path": "src/a.lock"}, writes("path")).ok


def test_a_shared_tool_guards_rule_is_said_only_where_no_other_says_it():
    rule = roles.builder.guards["write_in_scope"].rule
    assert rule not in start().briefing()
    assert rule in start(writer.without_guard("in_scope")).briefing()
