"""Store runs at every stage, with their workspaces, for every later release to carry on.

    python -m scripts.write_stored_runs

Run it once for each release, with the Python in which that release is installed.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing, redirect_stdout
from functools import partial
from importlib.metadata import version
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from examples.spec_people import People, actor
from rolebound import Run
from rolebound.cli import main as command_line
from rolebound.events import Moved
from rolebound.executors import SubprocessExecutor
from rolebound.workspaces import GitWorkspace
from tests.release.archive import MADE_IN, MADE_ON, archive_of
from tests.release.workers import QUESTION, THEIRS, WORKERS, Builder, Editor, Spec, accepted

RUN_ID = "r1"
CHECK = {"command": "sh tests/run.sh", "report": "report.tap"}
BRIEF = {"id": "F1", "goal": "Put the right price.", "scope": ["src/**"]}
PROJECT = {
    ".gitignore": "report.tap\n",
    "notes": "Old notes.\n",
    "src/price": "old\n",
    "tests/run.sh": """\
grep -qx right src/price || not="not "
printf '1..2\\nok 1 - shop\\n%sok 2 - price\\n' "$not" > report.tap
test -z "$not"
""",
    "vault/QA.md": "# QA\n\n## Commands\n",
    "vault/PLAN.md": """\
# PLAN - the right price

## Approval

- Status: approved-by-user

## Steps

1. In `src/price`, put the right price.

## Acceptance checklist

- [ ] The price is right.
""",
    "editing.py": '''\
from attrs import frozen

from rolebound import Action, Move, Section, define, effect, fact, guard


@frozen
class Publish(Action):
    """Publish the draft."""


@frozen
class Finish(Action):
    summary: str


@frozen
class PublishedDraft:
    text: str


@fact
def current_draft(context) -> str:
    workspace = context.workspace
    return workspace.read(workspace.snapshot().tree, ["src/price"])["src/price"].decode()


@effect(happened=lambda context: bool(context.run.notes(PublishedDraft)))
def publish_draft(context):
    context.note(PublishedDraft(context.get(current_draft)))


@guard(current_draft)
def improves_on_the_draft(run, action, text):
    """A draft has been published, and the final text differs from it."""
    published = [draft.text for draft in run.notes(PublishedDraft)]
    return bool(published) and text not in published


def drafts(context):
    yield Section("Drafts", tuple(d.text.strip() for d in context.run.notes(PublishedDraft)))


editor = define(
    "editor",
    states=["drafting", "revising"],
    moves=[
        Move("drafting", Publish, "revising", effect=publish_draft),
        Move("revising", Finish, "complete", guards=[improves_on_the_draft]),
    ],
    reports=[drafts],
)
''',
}


def make_project(worker):
    """Returns the brief."""
    root = worker.root
    if isinstance(worker, Spec):
        project = People(root).specify(threshold=1)
        worker.write(THEIRS)
        options = {"workspace": root, "scope": ["code/**"], "worker": actor("worker")}
        return worker.role.read_brief(root / project, **options)
    worker.write(PROJECT)
    script = "git init -qb main --template=; git config user.name Tester"
    script += "; git config user.email t@example.org; git add -A; git commit -qm Start"
    subprocess.run(["sh", "-ec", script], cwd=root, check=True)
    worker.write(THEIRS)
    if isinstance(worker, Builder):
        return worker.role.read_brief(root / "vault", checks=[CHECK], scope=BRIEF["scope"])
    return BRIEF if isinstance(worker, Editor) else BRIEF | {"checks": [CHECK]}


def start(worker):
    brief, folder = make_project(worker), worker.root.parent / "handoff"
    run = Run.start(worker.role, brief, repo=worker.root, run_id=RUN_ID, handoff_dir=folder)
    run.briefing()
    return run


# Stages. Each leaves a run as its host's death would, in a process of its own.


def running(worker):
    """It has some history, and unfinished work."""
    run = start(worker)
    if isinstance(worker, Spec):
        worker.work_until(run, "preparing")
    elif isinstance(worker, Editor):
        assert not run.call("finish", {"summary": "Too soon."})
    else:
        assert not worker.hand_over(run, "wrong")
    worker.write(worker.unfinished)
    if isinstance(worker, Editor):
        accepted(run.call("publish"))
    return run


def waiting(worker):
    with running(worker) as run:
        accepted(run.call("ask", QUESTION))


def awaiting_acceptance(worker):
    with running(worker) as run:
        worker.work_until(run, "awaiting_acceptance")


def before_effect(worker):
    run = running(worker)
    die_at(run, lambda event: type(event).__name__ == "Intended")
    worker.finish(run)


def during_effect(worker):
    """The effect has done its work, or some of it, and the move is not yet journalled."""
    if isinstance(worker, Editor):
        run = start(worker)
        worker.write(worker.unfinished)
        die_at(run, is_note("published_draft"))
        run.call("publish")
    run = running(worker)
    if isinstance(worker, Spec):
        die_after(SubprocessExecutor, "run")
    elif isinstance(worker, Builder):
        die_at(run, is_note("run_to_prove"))
    else:
        die_after(GitWorkspace, "commit")
    worker.finish(run)


def failed(worker, *, killed=False):
    run = running(worker)
    if killed:
        die_at(run, is_ending)
    accepted(run.call("give_up", {"status": "failed", "reason": "No price is right."}))


def complete(worker, *, killed=False):
    run = running(worker)
    if killed:
        die_at(run, is_ending)
    worker.finish(run)


def launched(worker):
    """Started by the command line, which keeps a record of its own beside the run."""
    make_project(worker)
    words = ["start", "--run-id", RUN_ID, "--handoff-dir", "../handoff", "--scope", "src/**"]
    words += ["--id", BRIEF["id"], "--goal", BRIEF["goal"], "--check", "grep -qx right src/price"]
    os.chdir(worker.root)
    with redirect_stdout(StringIO()):
        assert command_line(words) == 0
    worker.write(worker.unfinished)


def is_ending(event):
    return isinstance(event, Moved) and event.status in ("complete", "failed")


def is_note(subject):
    return lambda event: getattr(event, "subject", None) == subject


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_at(run, is_last):
    run.subscribe(lambda event: is_last(event) and die())


def die_after(kind, name):
    method = getattr(kind, name)

    def dying(*args, **kwargs):
        method(*args, **kwargs)
        die()

    setattr(kind, name, dying)


BUILT_IN = ("mission", "builder", "spec")
KILLED = -signal.SIGKILL
STAGES = {  # How to reach it, with which roles, and how its process ends.
    "running": (running, WORKERS, 0),
    "launched": (launched, ["mission"], 0),
    "waiting": (waiting, WORKERS, 0),
    "awaiting_acceptance": (awaiting_acceptance, ["spec"], 0),
    "before_effect": (before_effect, ["mission", "spec"], KILLED),
    "during_effect": (during_effect, WORKERS, KILLED),
    "failed": (failed, BUILT_IN, 0),
    "failed_unclosed": (partial(failed, killed=True), BUILT_IN, KILLED),
    "complete": (complete, BUILT_IN, 0),
    "complete_unclosed": (partial(complete, killed=True), BUILT_IN, KILLED),
}


def make_runs(folder):
    with (
        patch.dict(os.environ, {"PATH": os.defpath}, clear=True),
        patch("platform.node", return_value=MADE_ON),
        patch("platform.platform", return_value="Linux"),
    ):
        for stage, (reach, roles, exit_code) in STAGES.items():
            for role in roles:
                worker = WORKERS[role](folder / f"{role}-{stage}" / "work")
                host = get_context("fork").Process(target=reach, args=[worker])
                host.start()
                host.join()
                if host.exitcode != exit_code:
                    sys.exit(f"The host of {role}-{stage} ended with {host.exitcode}.")
    for path in folder.rglob("*.db"):
        with closing(sqlite3.connect(path)) as store:
            store.execute("VACUUM")  # Closing it folds in what a killed host left in the log.


def require_neutral(folder):
    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for repository in folder.glob("*/work/.git"):
        objects = ["git", "cat-file", "--batch", "--batch-all-objects"]
        contents[repository] = subprocess.check_output(objects, cwd=repository)
    private = [os.uname().nodename, f"{Path.home()}/", str(Path(__file__).parents[1]), sys.prefix]
    for path, data in contents.items():
        if found := [text for text in private if text.encode() in data]:
            sys.exit(f"{path} names {found[0]}.")


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mtime = int(member.mtime)
    return member


def main():
    target, folder = archive_of(version("rolebound")), Path(MADE_IN)
    if target.exists():
        sys.exit(f"{target} exists, and the runs of a release never change.")
    folder.mkdir()
    try:
        make_runs(folder)
        require_neutral(folder)
        target.parent.mkdir(exist_ok=True)
        with tarfile.open(target, "w:xz") as archive:
            for run in sorted(folder.iterdir()):
                archive.add(run, run.name, filter=anonymous)
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
