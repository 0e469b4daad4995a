"""Damaged input for each reader that the library has of its own. Only typed errors may come out.

A reader's function prepares sound input, and returns another that damages some and reads it.
"""

import io
import json
import logging
import random
import sys
import traceback
from collections import Counter
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from hashlib import sha256
from unittest.mock import patch

from benchmarks.soak import stories
from benchmarks.soak.damage import damaged
from benchmarks.soak.trials import run_all
from examples.spec_people import People
from rolebound import RoleboundError, Run, cli, errors, roles, stores
from rolebound.cli._command import UsageError
from rolebound.hosts._hooks.events import Answer
from rolebound.roles._builder import qa
from rolebound.roles.spec.records import graph, readiness
from rolebound.runners import _formats as reports
from rolebound.runners._native import read_native, render
from rolebound.runners._results import BadReport, TestResult, merge
from rolebound.testing import simulate
from rolebound.workspaces import MemoryWorkspace

JUNIT = b"""<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="shop" tests="3" failures="1" errors="0">
<testcase classname="shop.Price" name="rounds" file="price.py" time="0.1"/>
<testcase classname="shop.Price" name="taxes"><failure message="1 != 2">at x</failure></testcase>
<testcase name="later"><skipped/></testcase>
</testsuite></testsuites>
"""
TAP = b"""TAP version 14
# Subtest: price
    ok 1 - rounds
    not ok 2 - taxes
      ---
      error: '1 != 2'
      ...
    1..2
not ok 1 - price
ok 2 - later # SKIP not yet
1..2
"""
QA = b"# QA\n\n## Commands\n\n| Command | Source | Proves |\n|---|---|---|\n| `a` | b | c |\n"
MISSION = {
    "mission.json": '{"id": "M", "title": "Shop", "milestones": [{"id": "M1", "objective": "Sell.",'
    ' "features": [{"id": "F1", "title": "Price", "description": "Round it."}]}]}',
    "runs/one/run-ownership.json": '{"kind": "worker", "itemId": "F1"}',
    "plan/objective.md": "# Objective\n\nSell things.\n",
    "skills/worker/SKILL.md": "Commit your work.\n",
}
CALLS = {
    "ask": stories.QUESTION,
    "give_up": {"status": "blocked", "reason": "No rate."},
    "extend_scope": {"path": "docs/a.md", "reason": "It states the price.", "symbol": "total"},
    "change_tests": {"tests": ["tests/test_a.py::test_a"], "reason": "New.", "ask_leave": False},
    "run_checks": {"only": ["tests/test_a.py"]},
    "commit": {"message": "Round"},
    "reproduce": {"item": 1, "tests": ["tests/test_a.py::test_a"]},
    "assume": {"choice": "Name?", "default": "total", "rationale": "As elsewhere."},
    "finish": {"summary": "Rounded."},
}


@contextmanager
def one_damaged(paths, chance):
    path = chance.choice(paths)
    sound = path.read_bytes()
    path.write_bytes(damaged(sound, chance))
    try:
        yield
    finally:
        path.write_bytes(sound)


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [folder / name for name in files]


def start_in_memory(role, brief):
    workspace = MemoryWorkspace({"src/price": "old\n"})
    return Run.start(role, brief, workspace=workspace, store=stores.MemoryStore()).handoff.files()


def junit_and_tap(folder):
    return lambda chance: reports.read("report", damaged(chance.choice([JUNIT, TAP]), chance))


def plugin_reports(folder):
    sound = render([TestResult("a.py::a", "failed", "a.py", "1 != 2")] * 2)

    def read(chance):
        lines = sound.splitlines()
        at = chance.randrange(len(lines))
        lines[at] = damaged(lines[at], chance)
        merge(read_native(b"\n".join(lines) + b"\n").tests)

    return read


def vaults(folder):
    findings = "## iteration 1\n\n- [ ] A refund must not go negative.\n"
    files = {"PLAN.md": stories.PLAN, "R-LOOP.md": findings, "run-state.json": '{"mode": "DEBUG"}'}
    paths = lay_out(folder, files)

    def read(chance):
        with one_damaged([*paths, paths[0], paths[0]], chance):
            start_in_memory(roles.builder, roles.builder.read_brief(folder, checks=["true"]))

    return read


def qa_files(folder):
    return lambda chance: qa.add_row(damaged(QA, chance), "make test", "It rounds.")


def missions(folder):
    paths, role = lay_out(folder, MISSION), roles.mission_worker

    def read(chance):
        with one_damaged([*paths, paths[0], paths[0]], chance):
            start_in_memory(role, role.read_brief(folder / "runs/one", scope=["src/**"], checks=[]))

    return read


def spec_records(folder):
    """The damage is done as a record is written, so that the digests which lead to it agree."""

    class Careless(People):
        def file(self, path, text):
            self.written += 1
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            self.sound[path] = data = text.encode()
            spoil = self.written == self.target
            (self.root / path).write_bytes(damaged(data, self.chance) if spoil else data)
            return self.ref(path)

        def read(self, path):
            return json.loads(self.sound[path])

        def next_revision(self, kind, id):
            return 1

    def read(chance):
        people = Careless(folder)
        vars(people).update(written=0, target=chance.randint(5, 16), chance=chance, sound={})
        project = people.specify(threshold=1, paired=chance.random() < 0.3)
        loaded = graph.load(str(folder), graph.entry(project, "project"))
        if not loaded.findings:
            list(readiness.obstacles(loaded, loaded.records[project]))

    return read


def journals(folder):
    """Half the time the hash chain is mended, as it would be after a faulty writer."""
    sim = simulate(roles.mission_worker, {"scope": ["src/**"]}, files={"src/price": "old\n"})
    sim.write("src/price", "right\n")
    for name in ("finish", "commit", "ask"):
        sim.call(name, **CALLS[name])
    sim.decide("answer", text="Up.")
    sim.call("finish", **CALLS["finish"]).allowed("complete")
    run, files = sim.run, stores.JSONLinesStore(folder)
    stores.copy_run(run.id, run.store, files)

    def read(chance):
        if chance.random() < 0.5:
            with one_damaged(list(folder.glob("*.jsonl")), chance):
                files.runs()
                return list(
                    Run.resume(run.role, run.id, workspace=run.workspace, store=files).events
                )
        store, entries, digest = stores.MemoryStore(), run.store.read(run.id), ""
        target = chance.choice(entries)
        for entry in entries:
            body = entry.body
            if entry is target:
                body = damaged(body.encode(), chance).decode(errors="replace")
            digest = sha256((digest + body).encode()).hexdigest()
            store.append(run.id, entry._replace(body=body, digest=digest))
        return list(Run.resume(run.role, run.id, workspace=run.workspace, store=store).events)

    return read


def hook_events(folder):
    story = stories.Mission(folder).make()
    budget = {"budget": type(story.role.budget)(stops=None)}
    Run.start(story.role, story.brief(), repo=story.root, **budget).detach()
    write = {"tool_name": "Write", "tool_input": {"file_path": "src/price", "content": "x"}}
    events = [{"hook_event_name": "PreToolUse", **write}] * 8 + [{"hook_event_name": "Stop"}]
    events += [{"hook_event_name": "UserPromptSubmit", "source": "startup"}]
    typed = (UsageError, errors.WorkspaceError)

    def read(chance):
        event = chance.choice(events) | {"cwd": str(story.root), "session_id": "one"}
        stdin = io.TextIOWrapper(io.BytesIO(damaged(json.dumps(event).encode(), chance)))
        # The command turns any error into an answer that blocks, so watch what reaches that point.
        with (
            patch("sys.stdin", stdin),
            patch("rolebound.cli.hook.failure", wraps=lambda *_: Answer()) as failure,
            patch("rolebound.cli._dispatch.explain", wraps=str) as explain,
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            cli.main(["hook", "claude", "--repo", str(story.root)])
        for call in (*failure.call_args_list, *explain.call_args_list):
            if not isinstance(call.args[-1], typed):
                raise Exception("untyped") from call.args[-1]
            raise call.args[-1]

    return read


def tool_arguments(folder):
    """A model's mistakes get a reply, so here not even a typed error will do."""

    def read(chance):
        role = chance.choice([roles.mission_worker, roles.builder])
        fields = {"plan": stories.PLAN} if role is roles.builder else {}
        files = {"src/price": "old\n", "tests/test_a.py": "def test_a(): assert 1\n"}
        tests = {"tests/test_a.py::test_a": True}
        sim = simulate(role, {"scope": ["src/**"], **fields}, files=files, tests=tests)
        sim.write("src/price", "right\n")
        name = chance.choice([tool.name for tool in role.tools()])
        given = CALLS[name] | (stories.Builder.words if fields and name == "finish" else {})
        try:
            sim.run.call(name, damaged(json.dumps(given).encode(), chance).decode(errors="replace"))
            sim.run.handoff.files()
        except RoleboundError as error:
            raise Exception("a call raised") from error

    return read


READERS = (
    *(junit_and_tap, plugin_reports, vaults, qa_files, missions),
    *(spec_records, journals, hook_events, tool_arguments),
)


class Swallowed(logging.Handler):
    """The driver turns a guard's crash into a refusal. An untyped one still counts here."""

    def emit(self, record):
        if not isinstance(error := sys.exc_info()[1], RoleboundError | None):
            self.error = error


def soak(folder, options):
    def trial(reader):
        (place := folder / reader.__name__).mkdir()
        read, counts, seen, swallowed = reader(place), Counter(), set(), Swallowed()
        logging.getLogger("rolebound").addHandler(swallowed)
        for number in range(options.inputs):
            outcome, swallowed.error = "read", None
            try:
                read(random.Random(f"{options.seed}/{number}"))
                if swallowed.error:
                    raise swallowed.error
            except (RoleboundError, BadReport):
                outcome = "typed error"
            except Exception as error:
                counts["FAILED"] += 1
                cause = error.__cause__ or error
                if (where := traceback.format_tb(cause.__traceback__, -1)[0]) not in seen:
                    seen.add(where)
                    said = "".join(traceback.format_exception(cause, limit=-3))[-900:]
                    print(f"FAILED {reader.__name__}, input {number}: {said}", file=sys.stderr)
                continue
            counts.update(["inputs", f"{reader.__name__}: {outcome}"])
        logging.getLogger("rolebound").removeHandler(swallowed)
        return counts

    return run_all(trial, [(reader,) for reader in READERS], options.jobs)
