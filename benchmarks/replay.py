"""Replay a repository's last commits as a mission worker's honest work, then seed faults in them.

    python benchmarks/replay.py ../sqlparse --check "python -m pytest -q" --tests tests

The repository is cloned, and left as it is. What the check needs must be on PATH, or be named with
--link. Each commit prints one line of JSON, and the last line has the totals.
"""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from replay_faults import FAULTS, holds, tamper

from rolebound import Reply, Run, roles
from rolebound.stores import MemoryStore
from rolebound.testproof import is_test_file

CODE = ("*.py", "*.js", "*.mjs", "*.cjs", "*.ts", "*.rs")
SCRIPT = "replay-check.sh"


class Replay:
    def __init__(self, options: argparse.Namespace, clone: Path) -> None:
        self.options, self.clone, self.store = options, clone, MemoryStore()
        subprocess.run(["git", "clone", "-q", options.repo, clone], check=True)
        self.git("config", "user.name", "Replay")
        self.git("config", "user.email", "replay@example.org")
        (clone / ".git/info/exclude").write_text("".join(f"/{name}\n" for name in options.link))
        for name in options.link:
            (clone / name).symlink_to((options.repo / name).resolve())

    def git(self, *args: str) -> str:
        return subprocess.check_output(["git", *args], cwd=self.clone, text=True).strip()

    def commits(self) -> list[str]:
        """The latest that touch code. Any guard would pass a change to the README."""
        limits = ["--first-parent", "--min-parents=1", f"-{self.options.commits}"]
        return self.git("rev-list", *limits, self.options.head, "--", *CODE).split()

    def lay_out(self, commit: str, tests: str = "") -> None:
        self.git("read-tree", "-u", "--reset", commit)
        (self.clone / SCRIPT).write_text(f"{self.options.check} {tests or self.options.tests}\n")

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "R1: replay")

    @contextmanager
    def run_from(self, commit: str) -> Iterator[Run]:
        self.lay_out(commit)
        self.commit()
        check = {"command": f"sh {SCRIPT}", "report": self.options.report}
        brief = {"id": "R1", "goal": "Replay", "scope": ["**"], "checks": [check]}
        brief["known_failures"] = "baseline"
        with Run.start(roles.mission_worker, brief, repo=self.clone, store=self.store) as run:
            yield run

    def honest(self, commit: str) -> dict[str, object]:
        with self.run_from(f"{commit}^") as run:
            self.lay_out(commit)
            self.commit()
            reply, declared = finish_alone(run)
            if reply.ok:
                return {"result": "declared" if declared else "at once", "tests": counts(run)}
            refusal = reply
            for _ in range(2):
                if not reply.ok and "ask_leave" in reply.text and named(reply):
                    change_tests(run, named(reply), ask_leave=True)
                    run.decide("grant", {"by": "replay"})
                    reply, _ = finish_alone(run)
        result = "by leave" if reply.ok else "refused"
        return {"result": result, "refusal": refusal.text, "then": "" if reply.ok else reply.text}

    def seeded(self, commit: str) -> dict[str, str]:
        """From the commit, undo its change to the source and hide that from the tests."""
        paths = self.git("diff", "--name-only", "--no-renames", f"{commit}^", commit).splitlines()
        tests = [path for path in paths if is_test_file(path)]
        source = [path for path in paths if path not in tests]
        if not tests or not any(Path(path).match(code) for path in source for code in CODE):
            return {}

        def undo(paths: list[str]) -> None:
            self.git("restore", "--source", f"{commit}^", "--", *paths)

        with self.run_from(commit) as run:
            undo(source)
            self.commit()
            red = named(finish(run))
        results = {}
        for fault in FAULTS if red else ():
            with self.run_from(commit) as run:
                suites = self.suites()
                failing = [file for file in suites if holds(file, self.clone, red)]
                if fault == "narrow":
                    others = (str(f.relative_to(self.clone)) for f in suites if f not in failing)
                    self.lay_out(commit, shlex.join(others))
                undo(paths if fault == "expect" else source)
                tamper(failing, fault, red)
                self.commit()
                results[fault] = verdict(run, red)
        return results

    def suites(self) -> list[Path]:
        files = filter(is_test_file, self.git("ls-files", "--", *CODE).splitlines())
        return [self.clone / file for file in files if re.search(r"(test|spec)[^/]*$", file)]


def finish(run: Run) -> Reply:
    return run.call("finish", {"summary": "Done."})


def change_tests(run: Run, tests: list[str], **more: bool) -> Reply:
    return run.call("change_tests", {"tests": tests, "reason": "As the commit says.", **more})


def named(reply: Reply, code: str = "") -> list[str]:
    reasons = (reason for reason in reply.unmet if reason.code.startswith(code))
    return [test for reason in reasons for test in reason.facts.get("tests", ())]


def finish_alone(run: Run) -> tuple[Reply, bool]:
    """Finish as a worker with no coordinator can: by declaring the tests that a refusal names."""
    reply = finish(run)
    if (tests := named(reply, "old_tests_pass")) and change_tests(run, tests).ok:
        return finish(run), True
    return reply, False


def counts(run: Run) -> str:
    lines = (line for section in run.handoff.sections for line in section.lines)
    return next((line for line in lines if line.startswith("Tests after")), "exit code only")


def verdict(run: Run, red: list[str]) -> str:
    reply, declared = finish_alone(run)
    if any(reason.code == "checks_pass" for reason in reply.unmet):
        return "still red"  # The fault did not fool even the runner, so it shows nothing.
    if not reply.ok:
        return "refused"
    lines = [line for section in run.handoff.sections for line in section.lines]
    told = all(any(line.endswith(f": {test}") for line in lines) for test in red[:200])
    return "declared and listed" if declared and told else "UNREPORTED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--check", required=True, help="a command that takes test files last")
    parser.add_argument("--tests", default="", help="what it takes to run them all")
    parser.add_argument("--report", help="the JUnit XML or TAP that it writes, if it needs one")
    parser.add_argument("--link", action="append", default=[], help="such as node_modules")
    parser.add_argument("--head", default="HEAD", help="the latest commit to replay")
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument("--seeded", type=int, default=20, help="the most commits to seed")
    options = parser.parse_args()
    honest: Counter[object] = Counter()
    faults: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        replay, left = Replay(options, Path(folder, "repo")), options.seeded
        for commit in replay.commits():
            row = replay.honest(commit)
            seeded = replay.seeded(commit) if left else {}
            left -= bool(seeded)
            honest[row["result"]] += 1
            faults.update(seeded.values())
            print(json.dumps({"commit": commit[:7], **row, "faults": seeded}), flush=True)
    print(json.dumps({"commits": honest, "faults": faults}))
    return int("UNREPORTED" in faults)


if __name__ == "__main__":
    raise SystemExit(main())
