"""A small role on in-memory adapters, for testing what all roles share."""

from typing import Annotated

from attrs import frozen

from rolebound import Action, Move, Run, Unmet, define, fact, guard
from rolebound._work.changes import snapshot
from rolebound.stores import MemoryStore
from rolebound.workspaces import MemoryWorkspace

BRIEF = {"id": "T1", "goal": "Write the draft.", "scope": ["src/**"]}
QUESTION = {
    "where": "src/draft.txt",
    "choice": "Long or short?",
    "consequence": "The layout depends on it.",
    "options": ["long", "short"],
}
ANSWER = {"text": "Short.", "by": "editor"}
DONE = {"summary": "Drafted."}


@frozen
class Submit(Action):
    """Hand the draft over."""

    summary: Annotated[str, "What you wrote."]


@fact
def draft(context):
    files = context.workspace.read(context.get(snapshot).tree, ["src/draft.txt"])
    return files.get("src/draft.txt", b"").decode()


@guard(draft)
def has_text(run, action, text):
    """The draft is not empty."""
    if not text:
        yield Unmet("The draft is empty.", "Write src/draft.txt.", {"path": "src/draft.txt"})


def role_with(*guards, **move):
    moves = [Move("writing", Submit, "complete", guards=guards, **move)]
    return define("writer", states=["writing"], moves=moves)


writer = role_with(has_text)


def start(role=writer, brief=None, **options):
    if "repo" not in options:
        options.setdefault("workspace", MemoryWorkspace({"src/old.txt": "old", "README.md": "hi"}))
        options.setdefault("store", MemoryStore())
    return Run.start(role, BRIEF | (brief or {}), **options)


def resume(run, role=None, **options):
    options = {"workspace": run.workspace, "store": run.store} | options
    return Run.resume(role or run.role, run.id, **options)


def codes(reply):
    return [reason.code for reason in reply.unmet]


def section(handoff, title):
    return "\n".join(line for s in handoff.sections if s.title == title for line in s.lines)


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now
