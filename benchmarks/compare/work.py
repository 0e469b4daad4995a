"""The common work, a question and its answer in turn, as rolebound and the floor do it.

A contender is a context manager. Given the path of a database and how to sync it, or neither, it
yields a function that takes an even number of steps.
"""

import json
import sqlite3
from contextlib import closing, contextmanager, nullcontext
from hashlib import sha256
from types import SimpleNamespace

import attrs
import cattrs
import transitions

from benchmarks.compare.timing import require
from rolebound import Run, roles
from rolebound.stores import MemoryStore, SQLiteStore
from rolebound.workspaces import MemoryWorkspace

QUESTION = {
    "where": "shop/urls.py:slug",
    "choice": "Keep the old slugs?",
    "consequence": "Dropping them breaks links.",
    "options": ["keep", "drop"],
}
ANSWER = {"text": "Keep them.", "by": "maintainer"}
BRIEF = {"id": "F1", "goal": "Tidy the slugs.", "scope": ["shop/**"], "checks": []}


def start(brief=BRIEF, **options):
    """A mission worker's run, briefed and at work."""
    if "repo" not in options:
        options["workspace"] = MemoryWorkspace()
    run = Run.start(roles.mission_worker, brief, **options)
    run.briefing()
    return run


def converse(run, steps):
    for _ in range(steps // 2):
        asked, answered = run.call("ask", QUESTION), run.decide("answer", ANSWER)
    require(asked.ok and answered.ok, answered.text)


@contextmanager
def rolebound(path=None, sync=None):
    with closing(SQLiteStore(path, sync) if path else MemoryStore()) as store:
        run = start(store=store)
        yield lambda steps: converse(run, steps)


def connect(path, sync, **options):
    """Everyone gets the same durability: a write-ahead log, synced as asked."""
    connection = sqlite3.connect(path, check_same_thread=False, **options)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute(f"PRAGMA synchronous = {sync}")
    return closing(connection)


@attrs.frozen
class Ask:
    where: str
    choice: str
    consequence: str
    options: tuple[str, ...]


@attrs.frozen
class Answer:
    text: str
    by: str


_CONVERTER = cattrs.Converter()
_MACHINE = transitions.Machine(
    model=None,
    states=["working", "waiting"],
    initial="working",
    auto_transitions=False,
    transitions=[
        ["ask", "working", "waiting", lambda action: bool(action.choice)],
        ["answer", "waiting", "working", lambda action: bool(action.text)],
    ],
)


@contextmanager
def floor(path=None, sync=None):
    """Structure the action, trigger a shared machine, serialise, extend the chain, and insert."""
    model, journal, digest = SimpleNamespace(state="working"), [], ""

    def step(name, kind, arguments):
        nonlocal digest
        action = _CONVERTER.structure(arguments, kind)
        _MACHINE.events[name].trigger(model, action)
        event = {"action": name, "arguments": _CONVERTER.unstructure(action), "to": model.state}
        body = json.dumps(event)
        digest = sha256((digest + body).encode()).hexdigest()
        if database:
            database.execute("INSERT INTO journal VALUES (?, ?)", (body, digest))
        else:
            journal.append((body, digest))

    def take(steps):
        for _ in range(steps // 2):
            step("ask", Ask, QUESTION)
            step("answer", Answer, ANSWER)

    with connect(path, sync, isolation_level=None) if path else nullcontext() as database:
        if database:
            database.execute("CREATE TABLE journal (body TEXT, digest TEXT)")
        yield take
