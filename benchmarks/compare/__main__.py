"""Measure rolebound against the floor and its peers, and print the findings as Markdown.

It needs the `benchmarks` dependency group.
"""

import argparse
import os
import platform
import sqlite3
import statistics
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.compare import repositories
from benchmarks.compare.timing import FULL, TINY, Race, apart, findings, spread

PARTS = ("calls", "steps", "runs", "conversations", "hooks", "trees", "project")
_PEERS = (
    *("agent-governance-toolkit-core", "cedarpy", "dogwood-py", "invariant-ai"),
    *("apache-burr", "langgraph", "pydantic-graph", "python-statemachine"),
)


def main(words=None):
    options, races, loads = _parse(words), [], [os.getloadavg()[0]]
    print("| Work | Figure |\n|---|---|")
    with TemporaryDirectory(prefix="rolebound-benchmark-") as scratch:
        options.scratch = Path(scratch).resolve()
        for job in _jobs(options):
            for found in apart(findings, *job):
                if isinstance(found, Race):
                    races.append(found)
                else:
                    print(f"| {found.work} | {found.figure} |", flush=True)
            loads.append(os.getloadavg()[0])
    for race in races:
        _print_race(race)
    _print_machine(loads)
    if options.chart:
        import_module("benchmarks.compare.chart").draw(races, options.chart)


def _parse(words):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    add = parser.add_argument
    add("--tiny", dest="size", action="store_const", const=TINY, default=FULL, help="a smoke test")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--chart", type=Path, metavar="FILE.svg", help="where to draw the calls and steps")
    add("--tenfold", action="store_true", help="also use a repository ten times the size")
    add("--repositories", type=Path, metavar="FOLDER", help="keep the generated ones here")
    add(
        "--project",
        nargs=3,
        action="append",
        metavar=("REPOSITORY", "COMMIT", "CHECK"),
        help="a commit to take as a worker's work, in a clone; give it once for each project",
    )
    options = parser.parse_args(words)
    if not options.project and options.only == ["project"]:
        parser.error("That part needs --project.")
    if options.chart and not {"calls", "steps"} & {*options.only}:
        parser.error("--chart draws the calls and the steps, which --only leaves out.")
    return options


def _jobs(options):
    for part in options.only:
        if part == "trees":
            folder, size = (options.repositories or options.scratch).resolve(), options.size
            folder.mkdir(parents=True, exist_ok=True)
            cases = [(size.files, size.long_rounds), (10 * size.files, 1)]
            for files, rounds in cases[: 1 + options.tenfold]:
                yield part, apart(repositories.generated, folder, files), files, rounds
        elif part != "project" or options.project:
            yield part, options


def _print_race(race):
    print(f"\n| {race.title} | {race.unit} | Against rolebound |\n|---|--:|---|")
    for name, values in sorted(race.samples.items(), key=lambda item: statistics.median(item[1])):
        ratio = "" if name == "rolebound" else spread(values, race.samples["rolebound"])
        print(f"| {name} | {statistics.median(values):,.1f} | {ratio} |")


def _print_machine(loads):
    git = repositories.git(".", "--version").stdout.decode().split()[2]
    print(
        f"\n{os.cpu_count()} cores, {platform.system()} on {platform.machine()}, "
        f"load average {min(loads):.1f} to {max(loads):.1f}. Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, git {git}, "
        + ", ".join(f"{name} {version(name)}" for name in _PEERS)
    )


if __name__ == "__main__":
    main()
