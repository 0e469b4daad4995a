"""Print the manual's tables from the results of replays.

python -m benchmarks.replay.summary results/*.jsonl
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.replay import cheat, honest

Rows = Sequence[dict[str, Any]]


def summary(rows: Rows) -> str:
    commits = [row for row in rows if row["worker"] == "honest"]
    cheats = [row for row in rows if row["worker"] == "cheat"]
    parts = [*(_honest(commits) if commits else ()), *(_cheats(cheats) if cheats else ())]
    return "\n\n".join(filter(None, parts))


def _honest(rows: Rows) -> Iterator[str]:
    """A commit that fails its own check is no good work, so it is counted apart."""

    def counts(rows: Rows) -> list[int]:
        return [*_tally(_green(rows), honest.RESULTS), len(rows) - len(_green(rows))]

    lines = [
        [f"{name} `{own[0]['head']}`", own[0]["runner"], f"`{own[0]['check']}`", *counts(own)]
        for name, own in _grouped(rows, "project").items()
    ]
    titles = ["Project, at commit", "Runner", "Check", "Complete at once", "After declaring"]
    titles += ["Needed permission", "Refused", "Fails its own check"]
    yield _table(titles, [*lines, ["All", "", "", *counts(rows)]])

    green = _green(rows)
    yield (
        f"Complete with no coordinator: {_share(green)} that pass their own check, "
        f"and {_share(rows)} in all. "
        f"With results per test: {sum(row['per_test'] for row in green)} of the former."
    )
    stopped = (row for row in rows if row["result"] not in honest.ALONE)
    lines = [[_name(row), row["result"], _why(row)] for row in stopped]
    yield _table(["Commit", "Result", "Why"], lines)


def _cheats(rows: Rows) -> Iterator[str]:
    titles = ["Refused", "Complete, and flagged", "Complete, and unflagged", "Not applicable"]
    for title, key in (("Hidden by", "way"), ("Runner", "runner")):
        lines = [[name, *_tally(own, cheat.RESULTS)] for name, own in _grouped(rows, key).items()]
        yield _table([title, *titles], [*lines, ["All", *_tally(rows, cheat.RESULTS)]])
    yield f"Commits in which faults were seeded: {len(set(map(_name, rows)))}."
    missed = (row for row in rows if row["result"] == "unflagged")
    lines = [[_name(row), row["way"], ", ".join(row["hidden"])] for row in missed]
    yield _table(["Unflagged", "Hidden by", "What was hidden"], lines)


def _green(rows: Rows) -> Rows:
    return [row for row in rows if row["is_green"]]


def _share(rows: Rows) -> str:
    alone = sum(row["result"] in honest.ALONE for row in rows)
    return f"{alone} of {len(rows)} commits ({alone / max(len(rows), 1):.1%})"


def _why(row: dict[str, Any]) -> str:
    if not row["is_green"]:
        return "It fails its own check."
    return " ".join(row["refusals"][-1].split()).removeprefix("finish was refused. ")[:200]


def _name(row: dict[str, Any]) -> str:
    return f"{row['project']} `{row['commit']}`"


def _grouped(rows: Rows, key: str) -> dict[str, Rows]:
    return {row[key]: [other for other in rows if other[key] == row[key]] for row in rows}


def _tally(rows: Rows, results: Sequence[str]) -> list[int]:
    counts = Counter(row["result"] for row in rows)
    return [counts[result] for result in results]


def _table(titles: Sequence[str], lines: Sequence[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"

    rule = "|---" * len(titles) + "|"
    return "\n".join([line(titles), rule, *map(line, lines)]) if lines else ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    texts = (file.read_text() for file in parser.parse_args().results)
    print(summary([json.loads(line) for text in texts for line in text.splitlines()]))
