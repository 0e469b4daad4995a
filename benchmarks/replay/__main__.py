"""Replay a repository's last commits as a mission worker's honest work, then hide faults in them.

    python -m benchmarks.replay ../sqlparse --runner pytest --check "python -m pytest" > one.jsonl
    python -m benchmarks.replay.summary one.jsonl

The repository is cloned with its .venv and node_modules, unless --install gives each commit its
own dependencies. Each run prints one line of JSON.
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.replay import cheat, honest
from benchmarks.replay.clone import Cache, Clone
from benchmarks.replay.hiding import Scene
from benchmarks.replay.regression import Work, read_work, seed
from rolebound.ports import Store
from rolebound.stores import MemoryStore

RUNNERS = ("pytest", "unittest", "jest", "vitest", "mocha", "node", "go", "cargo")
SEARCHED = 30
"""How many commits are looked through for ones in which to seed a fault."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("repo", type=Path)
    add("--check", required=True, help="the command that a contributor types")
    add("--runner", required=True, choices=RUNNERS, help="for the cheat; the library is not told")
    add("--formatter", default="", help="lays out the files given to it, if the check wants that")
    add("--install", default="", help="run when a manifest changes, with its date in $COMMIT_DATE")
    add("--commits", type=int, default=10, help="how many to replay honestly")
    add("--seeded", type=int, default=2, help="how many to seed a fault in")
    add("--way", action="append", choices=cheat.WAYS, help="hide faults only like this")
    add("--every-way", action="store_true", help="in every commit, not once in the project")
    add("--only", action="append", help="leave out the commits whose ids do not start so")
    add("--cache", type=Path, help="a file in which to keep what plain runs of the check showed")
    return parser.parse_args()


def is_wanted(commit: str, options: argparse.Namespace) -> bool:
    return commit.startswith(tuple(options.only or [""]))


def honest_rows(
    clone: Clone, store: Store, options: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    for commit in clone.commits(options.commits):
        if is_wanted(commit, options):
            yield {"worker": "honest", "commit": commit[:7], **honest.replay(clone, store, commit)}


def cheat_rows(clone: Clone, store: Store, options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    found = zip(range(options.seeded), seeded(clone, store, options), strict=False)
    scenes = [scene for _, scene in found]
    for turn, way in enumerate(options.way or cheat.WAYS):
        # The commits take turns, and one stands in for another to which the way does not apply.
        first = turn % max(len(scenes), 1)
        for work, scene in scenes[first:] + scenes[:first]:
            row = cheat.cheat(clone, store, work, scene, way)
            yield {"worker": "cheat", "commit": work.commit[:7], **row}
            if row["result"] != "not applicable" and not options.every_way:
                break


def seeded(clone: Clone, store: Store, options: argparse.Namespace) -> Iterator[tuple[Work, Scene]]:
    """The commits that also change a test come first, since they give a cheat the most cover."""
    works = (read_work(clone, c) for c in clone.commits(SEARCHED) if is_wanted(c, options))
    for work in sorted(filter(None, works), key=lambda work: not work.new):
        commit = work.commit
        if not clone.is_green(commit) or not clone.is_green(f"{commit}^"):
            continue
        scene = seed(clone, work, options.runner)
        # Where the honest work is refused too, refusing the cheat would show nothing.
        if scene and honest.replay(clone, store, commit)["result"] in honest.ALONE:
            yield work, scene


def main() -> int:
    options, missed = parse(), False
    with tempfile.TemporaryDirectory() as folder:
        name = options.repo.resolve().name
        cache = Cache(options.cache or Path(folder, "cache.json"))
        tools = {"formatter": options.formatter, "installer": options.install}
        clone = Clone(options.repo, Path(folder, name), options.check, cache, **tools)
        os.environ["PATH"] = f"{clone.folder / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"
        about = {"project": name, "head": clone.head[:7]}
        about |= {"runner": options.runner, "check": options.check}
        store = MemoryStore()
        for rows in (honest_rows, cheat_rows):
            for row in rows(clone, store, options):
                print(json.dumps(about | row), flush=True)
                missed |= row["result"] == "unflagged"
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
