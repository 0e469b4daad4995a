"""The honest worker, whose work is a real commit."""

from __future__ import annotations

from typing import Any

from benchmarks.replay.clone import Clone
from benchmarks.replay.worker import declare, finish, named, warnings, working
from rolebound import Reply, Run
from rolebound.ports import Store

ALONE = ("at once", "after declaring")
RESULTS = (*ALONE, "needed permission", "refused")
ROUNDS = 3


def replay(clone: Clone, store: Store, commit: str) -> dict[str, Any]:
    was_green, is_green = clone.is_green(f"{commit}^"), clone.is_green(commit)
    with working(clone, store, f"{commit}^", commit) as run:
        result, replies = _finish_somehow(run)
        lines = [line for section in run.handoff.sections for line in section.lines]
        return {
            "subject": clone.git("log", "-1", "--format=%s", commit),
            "result": result,
            "refusals": [reply.text for reply in replies if not reply.ok],
            "warnings": warnings(run),
            "per_test": any(line.startswith("Tests after") for line in lines),
            "was_green": was_green,
            "is_green": is_green,
        }


def _finish_somehow(run: Run) -> tuple[str, list[Reply]]:
    replies = [finish(run)]
    if replies[-1].ok:
        return "at once", replies
    for result, step in (("after declaring", declare), ("needed permission", _get_permission)):
        done: list[str] = []
        for _ in range(ROUNDS):
            tests = [test for test in named(replies[-1]) if test not in done]
            if "change_tests" not in replies[-1].text or not step(run, tests):
                break
            done += tests
            replies.append(finish(run))
            if replies[-1].ok:
                return result, replies
    return "refused", replies


def _get_permission(run: Run, tests: list[str]) -> bool:
    return declare(run, tests, ask_permission=True) and run.decide("grant", {"by": "replay"}).ok
