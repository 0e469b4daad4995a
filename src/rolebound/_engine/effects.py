"""Effects with consequences: intended before, settled after, and never silently repeated."""

from __future__ import annotations

from attrs import evolve

from rolebound._codec import structure, to_json
from rolebound._core.calls import family_of
from rolebound._core.events import Abandoned, Intended, Moved
from rolebound._core.guards import Effect
from rolebound._engine import endings
from rolebound._engine.claims import require_claim
from rolebound._engine.guards import CallRefusedError, explain, scrub
from rolebound._engine.journal import Journal, OvertakenError
from rolebound._engine.processes import is_alive, this_process
from rolebound._work.context import Context, Unresolved
from rolebound.errors import StoreError

_under_way: set[tuple[str, float]] = set()
"""The intents that threads of this process are working on, by run and time."""


def perform(journal: Journal, context: Context, effect: Effect, move: Moved, turn: int) -> str:
    """Carry out an allowed move's effect, and take the move only if the effect took place."""
    if effect.repeatable:
        if journal.catch_up() and journal.view.turn != turn:
            raise OvertakenError
        text = _attempt(context, effect)
        journal.append(_done(context, move), turn)
        return text
    intent = Intended(at=context.now(), move=move, effect=effect.name, process=this_process())
    key = (context.run.run_id, intent.at)
    _under_way.add(key)
    try:
        journal.append(intent, turn)
        try:
            text = _attempt(context, effect)
        except CallRefusedError as failure:
            if not reconcile(journal, context.afresh(), failure.unmet.message):
                raise
            return ""
        if not _take(journal, context, intent):
            raise CallRefusedError("effect_failed", "It was done, but the run had moved on.", "")
        return text
    finally:
        _under_way.discard(key)


def is_under_way(run_id: str, intent: Intended) -> bool:
    if intent.process == this_process():
        return (run_id, intent.at) in _under_way
    return is_alive(intent.process) is not False


def reconcile(journal: Journal, context: Context, cause: str) -> bool:
    """Settle an intent whose effect did not report back. Says whether its move was taken."""
    intent = context.run.intent
    if intent is None:
        return False
    move = intent.move
    try:
        happened = _happened(context, intent)
    except Exception:
        context._failed_at("reconcile_failed", effect=intent.effect)
        happened = None
    if happened:
        return _take(journal, context, intent)
    if happened is None:
        context.note(Unresolved(f"{move.action} may be partly done, and was not repeated. {cause}"))
    _settle(journal, intent, Abandoned(at=context.now(), effect=intent.effect, reason=cause))
    return False


def _happened(context: Context, intent: Intended) -> bool | None:
    """None if the effect cannot tell, or the role no longer has it."""
    role, move = context.run.role, intent.move
    branches = role.machine.table.get((move.source, move.action), [])
    # Effects of one name on different branches are told apart by where the move leads.
    for branch in sorted(branches, key=lambda branch: (branch.to or move.source) != move.to):
        if branch.effect and branch.effect.name == intent.effect:
            context.action = structure(
                move.arguments, family_of(move.action) or role.triggers[move.action]
            )
            return branch.effect.happened(context) if branch.effect.happened else None
    return None


def _done(context: Context, move: Moved) -> Moved:
    move = evolve(move, at=context.now())
    return endings.after_effect(context, move) if move.ending else move


def _attempt(context: Context, effect: Effect) -> str:
    try:
        require_claim(context)
        return _as_text(effect.perform(context))
    except StoreError:
        raise
    except Exception as error:
        context._failed_at("effect_failed", effect=effect.name)
        next_step = "Fix the cause and try again, or give up as blocked and quote it."
        raise CallRefusedError("effect_failed", explain(error), next_step) from error


def _as_text(result: object) -> str:
    """The effect has taken place, so whatever it returned must not undo the move."""
    return result if isinstance(result, str) else to_json(scrub(result)) if result else ""


def _take(journal: Journal, context: Context, intent: Intended) -> bool:
    if _settle(journal, intent, _done(context, intent.move)):
        return True
    if context.run.intent == intent:
        reason = f"{intent.move.action} took place, but the run had moved on."
        context.note(Unresolved(reason))
        _settle(journal, intent, Abandoned(at=context.now(), effect=intent.effect, reason=reason))
    return False


def _settle(journal: Journal, intent: Intended, event: Moved | Abandoned) -> bool:
    """Append the intent's end, unless another writer has ended it or left the move's state."""
    view = journal.view
    while True:
        turn = view.turn
        if view.intent != intent or (isinstance(event, Moved) and view.state != event.source):
            return False
        try:
            journal.append(event, turn)
            return True
        except OvertakenError:
            continue
