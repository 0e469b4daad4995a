"""The rules by which the fields of one well-shaped record must agree with each other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


def contradictions(record: dict[str, Any], draft: bool) -> Iterator[tuple[str, str]]:
    """The pointer and message of each broken rule. A draft's content is not judged."""
    content, author = record["content"], record["author"]
    named_as_example = all(name.startswith("example-") for name in author.values())
    if record["context"] == "example" and not named_as_example:
        yield "/author", "In an example, both of an actor's names start with example-."
    if draft:
        return
    for key in ("reviewer", "worker"):
        if content.get(key, author) != author:
            yield f"/content/{key}", f"The {key} must be the record's author."
    if rules := _RULES_OF_KIND.get(record["kind"]):
        yield from rules(content)


def _project(content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    states = content["states"]
    if [state["step_id"] for state in states] != content["step_order"]:
        yield "/content/states", "There must be one state for each step, in step_order."
    unfinished = (state["step_id"] for state in states if state["state"] != "finished")
    if content["current_step_id"] != next(unfinished, None):
        yield "/content/current_step_id", "The current step must be the first unfinished one."
    for index, state in enumerate(states):
        for key, when in (("acceptance_ref", "finished"), ("blocked_by", "suspended")):
            if bool(state[key]) != (state["state"] == when):
                yield f"/content/states/{index}/{key}", f"This is set exactly when {when}."


def _snapshot(content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    paths = [entry["path"] for entry in content["entries"]]
    if paths != sorted(paths):  # code points sort as their UTF-8 bytes do
        yield "/content/entries", "Entries must be sorted by the bytes of their paths."


def _review(content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    authors = [tuple(actor.values()) for actor in content["artifact_authors"]]
    if authors != sorted(authors):
        yield "/content/artifact_authors", "Authors must be sorted by session, then context."


def _step(content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    pairing = content["paired_validation"]
    if (pairing["mode"] == "enabled") != bool(pairing["unit_ids"]):
        yield "/content/paired_validation/unit_ids", "Units are listed exactly when enabled."


def _run(content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if content["finished_at"] < content["started_at"]:
        yield "/content/finished_at", "The run finishes before it starts."


def _comparison(content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    count = 2 if content["mode"] == "paired" else 1
    for key in ("run_refs", "worker_contexts", "correctness_results"):
        if len(content[key]) != count:
            yield f"/content/{key}", f"A {content['mode']} comparison has {count} of these."


_RULES_OF_KIND = {
    "project": _project,
    "snapshot": _snapshot,
    "review": _review,
    "step": _step,
    "run": _run,
    "comparison": _comparison,
}
