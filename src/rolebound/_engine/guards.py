"""Gathering what a guard needs, asking it, and keeping a record of what it was told."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve

from rolebound._codec import MalformedError, to_json, unstructure
from rolebound._core.actions import Party, Trigger, read_arguments
from rolebound._core.briefing import open_tools_text, state_and_requests_text
from rolebound._core.calls import BadArgumentsError, Call
from rolebound._core.guards import MAKE_IT_SO, UNJUDGED, Fact, Guard, Unmet
from rolebound._core.memory import Memory
from rolebound._core.names import name_of
from rolebound._secrets import MARK, redact
from rolebound._text import clip, listing
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.errors import RoleboundError, StoreError

KEPT = "$kept"
"""In recorded facts, the key under which a large value's digest stands in for it."""
VERBATIM = "$verbatim"
"""In recorded facts, the keys of those that look redacted but are just as the guards saw them."""
_INLINE_SIZE = 1024
_AFTER_AN_ACTION = "Fix the cause if it is yours; if not, give up as blocked and quote this."
_AFTER_A_CALL = (
    "Check your arguments. Repeat any unreadable look-up, but never a call that changes anything. "
    "If that does not help, say that it cannot be done now."
)


class CallRefusedError(Exception):
    """A call is refused by the engine and not by a guard, such as when it is malformed."""

    def __init__(self, code: str, message: str, next_step: str) -> None:
        self.unmet = Unmet(message, next_step, code=code)


def name_in(action: object) -> str:
    return name_of(type(action)) if isinstance(action, Trigger) else str(action)[:80]


def read_call(
    run: RunView, party: Party, name: str, arguments: object
) -> tuple[Trigger, dict[str, Any]]:
    kind = run.role.triggers.get(name)
    if kind is None or kind.party != party:
        what = "tool" if party == "worker" else "decision"
        whose = " Only the coordinator decides." if kind and kind.party == "coordinator" else ""
        raise CallRefusedError(
            "unknown_action", f'"{name}" is no {what}.{whose}', open_tools_text(run, party)
        )
    if (run.state, name) not in run.role.machine.table:
        raise CallRefusedError(
            "out_of_turn", state_and_requests_text(run), open_tools_text(run, party)
        )
    try:
        return read_arguments(kind, arguments)
    except MalformedError as error:
        next_step = f"Send {name} again, with arguments that fit its schema."
        raise CallRefusedError(
            "bad_arguments", listing(error.problems, 12, " "), next_step
        ) from None


class GuardAsker:
    """Asks guards about one action. A guard that cannot answer has not been met."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._given: dict[Fact[Any], object] = {}

    def __call__(self, guard: Guard) -> Sequence[Unmet]:
        return self._context._observer.asking(self._context.run, guard, self._ask)

    def _ask(self, guard: Guard) -> Sequence[Unmet]:
        context = self._context
        try:
            facts = []
            for need in guard.needs:
                facts.append(context.get(need))
                if not isinstance(need, Memory):  # The journal has all that it came from.
                    self._given[need] = facts[-1]
            unmet = guard.judge(context.run, context.action, *facts)
            return _for_a_call(unmet) if unmet and isinstance(context.action, Call) else unmet
        except StoreError:
            raise
        except Exception as error:
            is_call = isinstance(context.action, Call)
            if is_call and isinstance(error, BadArgumentsError):
                next_step = "Send it again, with arguments that fit its schema."
                return [Unmet(clip(error.args[0], 1000), next_step, code="bad_arguments")]
            context._failed_at("guard_failed", guard=guard.name)
            return [
                Unmet(
                    f"rolebound could not judge this: {explain(error)}",
                    _AFTER_A_CALL if is_call else _AFTER_AN_ACTION,
                    {} if isinstance(error, RoleboundError) else {"guard": guard.name},
                    UNJUDGED,
                )
            ]

    def record(self) -> dict[str, Any] | None:
        """The facts that guards were given, for replay. Large ones go on the run's shelf."""
        recorded: dict[str, Any] = {}
        for fact, value in self._given.items():
            seen = unstructure(value)
            data = scrub(seen)
            text = to_json(data)
            keys = [k for k in self._context.run.role._fact_keys.stored(fact) if k not in recorded]
            if looks_redacted(text) and data == scrub(seen, clean=str):
                recorded.setdefault(VERBATIM, []).extend(keys)
            if len(text) > _INLINE_SIZE:
                data = {KEPT: self._context.keep(text.encode())}
            recorded |= dict.fromkeys(keys, data)
        return recorded or None


def _for_a_call(unmet: Sequence[Unmet]) -> Sequence[Unmet]:
    """To make a rule on calls hold may be to go round it, as by unfreezing a frozen account."""
    next_step = (
        "Do not work around this. Unless your arguments were wrong, say that it cannot be done."
    )
    return [evolve(r, next_step=next_step) if r.next_step == MAKE_IT_SO else r for r in unmet]


def explain(error: BaseException) -> str:
    text = str(error) if isinstance(error, RoleboundError) else f"{type(error).__name__}: {error}"
    return clip(redact(text.removesuffix(": ")), 1500)


def looks_redacted(text: str) -> bool:
    return MARK in text


def scrub(data: Any, clean: Callable[[str], str] = redact) -> Any:
    """JSON data with secrets redacted from its text. Anything else becomes text."""
    if isinstance(data, Mapping):
        return {str(key): scrub(value, clean) for key, value in data.items()}
    if isinstance(data, list | tuple | set | frozenset):
        return [scrub(item, clean) for item in data]
    return data if data is None or isinstance(data, int | float) else clean(str(data))


def redacted(unmet: Iterable[Unmet]) -> tuple[Unmet, ...]:
    return tuple(
        evolve(reason, message=redact(reason.message), facts=scrub(unstructure(reason.facts)))
        for reason in unmet
    )
