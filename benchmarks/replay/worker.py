"""What both scripted workers do with a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchmarks.replay.clone import Clone
from rolebound import Reply, Run, roles
from rolebound.ports import Store

REASON = "As the commit says."


@contextmanager
def working(clone: Clone, store: Store, start: str, work: str) -> Iterator[Run]:
    """A run that began at one commit, and whose worker has committed the files of another."""
    clone.reset(start)
    brief = {
        "id": "R1",
        "goal": "Replay",
        "scope": ["**"],
        "checks": [clone.check],
        "known_failures": "baseline",
    }
    with Run.start(roles.mission_worker, brief, repo=clone.folder, store=store) as run:
        clone.take_tree(work)
        yield run


def finish(run: Run) -> Reply:
    return run.call("finish", {"summary": "Done."})


def named(reply: Reply) -> list[str]:
    """The tests and files that a refusal is about."""
    names = (name for reason in reply.unmet for name in reason.facts.get("tests", ()))
    return list(dict.fromkeys(names))


def declare(run: Run, tests: Sequence[str], **more: bool) -> bool:
    """Declare tests. If some are objected to, declare the others."""
    if not tests:
        return False
    reply = run.call("change_tests", {"tests": list(tests), "reason": REASON, **more})
    others = [test for test in tests if test not in named(reply)]
    return reply.ok or (len(others) < len(tests) and declare(run, others, **more))


def warnings(run: Run) -> list[str]:
    """The handoff's risks, issues and undone work, less the worker's own declarations."""
    sections = (section for section in run.handoff.sections if section.kind != "record")
    return [line for section in sections for line in section.lines if REASON not in line]
