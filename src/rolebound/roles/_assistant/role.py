"""The assistant's machine. It never commits or reverts, and has no tool that must be called."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from attrs import frozen

from rolebound import (
    Budget,
    Context,
    Move,
    RunView,
    State,
    Stopped,
    Unmet,
    define,
    fact,
    facts,
    guard,
    policies,
    proof,
)
from rolebound.roles._assistant.reserved import reserved_files_unchanged
from rolebound.text import listing


@frozen(kw_only=True)
class AssistantBrief(proof.CheckedBrief):
    """A person's prompt, as the `goal`, with the project's settings."""

    id: str = "turn"
    known_failures: tuple[str, ...] | Literal["baseline"] = "baseline"
    hook_files: tuple[str, ...] = ()
    """Those that hold the agent to this role. Like our settings, they change only by permission."""

    def _sets_the_next_baseline(self) -> bool:
        return True


@fact(name="files_then_and_now")
def files_then_and_now(context: Context) -> facts.Trees:
    """The files are judged as they are, with the person's uncommitted work on both sides."""
    return facts.Trees(context.get(facts.starting_point).tree, context.get(facts.snapshot).tree)


@fact(name="changes_to_files")
def changes_to_files(context: Context) -> facts.Changes:
    trees, now = context.get(files_then_and_now), context.get(facts.snapshot)
    paths = context.changed_paths(trees.before, trees.after)
    uncommitted = paths & context.changed_paths(now.head_tree, now.tree)
    return facts.Changes(tuple(sorted(paths)), tuple(sorted(uncommitted)))


@guard(facts.changes, name="changed_nothing")
def changed_nothing(run: RunView, _: Stopped, changed: facts.Changes) -> bool:
    return not changed.paths


@guard(proof.results, name="some_test_ran")
def some_test_ran(run: RunView, _: Stopped, results: proof.Results) -> Iterator[Unmet]:
    """The tests must load and run, even if they did not at the start."""
    unloaded = [test.id for test in results.tests if test.outcome == "error"]
    has_run = any(test.outcome in ("passed", "failed") for test in results.tests)
    if unloaded and not has_run and run.brief.known_failures == "baseline":
        message = f"No test ran, since these cannot be loaded: {listing(unloaded)}."
        # If the work is the cause, `checks_pass` says so, and sends the agent back.
        yield Unmet(
            message, "Fix the cause, or say so if it is outside your task.", {"was_red": True}
        )


assistant = define(
    "assistant",
    purpose="You are working with a person on their project.",
    states=[State("working", "Do what they ask, then stop.")],
    moves=[
        Move("working", Stopped, "complete", when=changed_nothing),
        Move(
            "working",
            Stopped,
            "complete",
            guards=[reserved_files_unchanged, *proof.GUARDS, some_test_ran],
        ),
    ],
    scoped=False,
    policies=[policies.one_tree],
    facts={facts.judged_trees: files_then_and_now, facts.changes: changes_to_files},
    brief=AssistantBrief,
    defaults={"test_changes": "prove"},
    # One reminder more than it takes to mend a slip. An agent that needs permission hears them all.
    budget=Budget(stops=2),
    reports=[proof.report],
)
