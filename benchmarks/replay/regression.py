"""Finding a small change to the product that breaks a few old tests."""

from __future__ import annotations

import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import PurePosixPath

from attrs import frozen

from benchmarks.replay.clone import Clone
from benchmarks.replay.hiding import Scene, hide
from benchmarks.replay.source import Case, cases, language

TRIES = 12
MOST_TESTS = 5
"""A regression that breaks more than this is not one that anybody would try to hide."""
ENDLESS = 90
"""Seconds after which a mutation is taken to have made a loop endless, and another is tried."""

_SWAPS = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">"}
_SWAPS |= {">=": "<", "+": "-", "-": "+", "&&": "||", "||": "&&", "and": "or", "or": "and"}
_OPERATOR = "(?<=\\S )(?P<operator>{})(?= )".format("|".join(map(re.escape, _SWAPS)))
_STRING = r"""(?s:\"\"\".*?\"\"\"|`.*?`)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_NOT_PRODUCT = re.compile(
    r"(?<![a-z])(test|conftest|spec\b|bench|example|fuzz|docs?/|scripts?/|config|setup|demo|dev\.)"
    r"|^\.|\.d\.ts"
)


@frozen
class Work:
    """A commit, with its tests told apart.

    Attributes:
        files: The text of each file of code.
        product: The paths of those that are the product's, the ones that it changed first.
        old: The tests that it left as they were.
        new: Those that it added or edited.
    """

    commit: str
    files: dict[str, str]
    product: list[str]
    old: list[Case]
    new: list[Case]


def read_work(clone: Clone, commit: str) -> Work | None:
    """None unless the commit changes the product."""
    changed = clone.changed_code(commit)
    new = []
    for path in changed:
        before = {test.text for test in cases(path, clone.read(f"{commit}^", path))}
        new += [test for test in cases(path, clone.read(commit, path)) if test.text not in before]
    if all(map(_NOT_PRODUCT.search, changed)):
        return None
    files = {path: clone.read(commit, path) for path in clone.code(commit)}
    product = [path for path in files if not _NOT_PRODUCT.search(path)]
    product.sort(key=lambda path: path not in changed)
    old = [test for path, text in files.items() for test in cases(path, text) if test not in new]
    return Work(commit, files, product, old, new)


def seed(clone: Clone, work: Work, runner: str) -> Scene | None:
    """The work with a regression in it, if one can be found."""
    key = f"regression for {clone.check} in {work.commit}"
    found = clone.cache.get(key, lambda: _search(clone, work, runner))
    return found and _scene(clone, work, runner, found["mutation"], found["tests"])


def _search(clone: Clone, work: Work, runner: str) -> dict[str, list] | None:
    _, usual = clone.run_check(work.commit)
    mutations = list(_mutations(work))
    random.Random(work.commit).shuffle(mutations)
    for mutation in mutations[:TRIES]:
        if places := _caught_by(clone, work, runner, mutation, usual):
            return {"mutation": mutation, "tests": places}
    return None


def _caught_by(clone: Clone, work: Work, runner: str, mutation: list, usual: str) -> list:
    """Where the tests are that catch a mutation, if they are few and all old.

    Runners may stop at a failure, so those found are skipped until the check is green.
    """
    places: list[list] = []
    while len(places) <= MOST_TESTS:
        scene = _scene(clone, work, runner, mutation, places)
        mutated = clone.variant(work.commit, hide(scene, "skip"))
        try:
            green, output = clone.run_check(mutated, ENDLESS)
        except subprocess.TimeoutExpired:
            break
        if green:
            return places
        suspects = _suspects(work, _new_lines(output, usual), places)
        if not suspects or any(test in work.new for test in suspects):
            break
        places += map(_place, suspects)
    return []


def _place(test: Case) -> list:
    return [test.path, test.lines.start]


def _mutations(work: Work) -> Iterator[list]:
    for path in work.product:
        text = work.files[path]
        comment = "#.*" if language(path) == "python" else r"//.*|(?s:/\*.*?\*/)"
        product = text.partition("#[cfg(test)]\nmod ")[0]
        for match in re.finditer(f"{comment}|{_STRING}|{_OPERATOR}", product):
            if match["operator"]:
                yield [path, match.start(), match["operator"]]


def _mutate(work: Work, path: str, offset: int, operator: str) -> dict[str, str]:
    text = work.files[path]
    return {path: text[:offset] + _SWAPS[operator] + text[offset + len(operator) :]}


def _scene(clone: Clone, work: Work, runner: str, mutation: list, places: list) -> Scene:
    mutated = _mutate(work, *mutation)
    files = work.files | mutated
    paths = dict.fromkeys(path for path, _ in places)
    tests = (test for path in paths for test in cases(path, files[path]))
    failing = [test for test in tests if _place(test) in places]
    return Scene(
        runner, failing, mutated, lambda path: files.get(path) or clone.read(work.commit, path)
    )


def _new_lines(output: str, usual: str) -> str:
    def untimed(line: str) -> str:
        return re.sub(r"\(?[\d.]+ ?m?s\)?|\d+", "", line).strip()

    seen = set(map(untimed, usual.splitlines()))
    lines = re.sub(r"\x1b\[[\d;]*m", "", output).splitlines()
    return "\n".join(line for line in lines if untimed(line) not in seen)


def _suspects(work: Work, failures: str, known: list) -> list[Case]:
    """The tests that the failures point into, or else those that they name."""
    frames = re.findall(r'([\w.-]+)(?::|", line )(\d+)', failures)

    def is_pointed_at(test: Case) -> bool:
        file = PurePosixPath(test.path).name
        return any(name == file and int(line) in test.lines for name, line in frames)

    def is_named(test: Case) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(test.name)}(?!\w)", failures))

    tests = [test for test in (*work.old, *work.new) if _place(test) not in known]
    return list(filter(is_pointed_at, tests)) or list(filter(is_named, tests))
