"""A scripted worker for each role, which can be stopped anywhere and started again.

Each first tries to hand over wrong work, so that a false `complete` has its chance.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import ClassVar

from benchmarks.soak.audit import git, text
from examples.spec_people import People, actor
from rolebound import Run, executors, roles, stores, workspaces

THEIRS = "Somebody's uncommitted notes.\n"
UNFINISHED = {f"src/{name}": f"Unfinished {name}.\n" for name in ("price", "tax", "label")}
QUESTION = {"where": "src/price", "choice": "Up?", "consequence": "Cents.", "options": ["up", "no"]}
CHECK = "grep -qx right src/price"
PLAN = """\
# PLAN - the right price

## Approval

- Status: approved-by-user

## Steps

1. In `src/price`, put the right price.

## Acceptance checklist

- [ ] The price is right.
"""


class Stuck(Exception):
    """The run is live, but will not take a step that it should."""


class Story:
    """One run in `folder`. Its ledger is what the worker remembers, and outlives a kill."""

    ending, theirs, unfinished = "complete", THEIRS, UNFINISHED

    def __init__(self, folder, store_url=None):
        self.folder, self.id = Path(folder), Path(folder).name
        self.root, self.out = self.folder / "work", self.folder / "handoff"
        self.store_url = store_url or f"sqlite:///{folder}/runs.db"
        self.after_step = lambda: None

    def copy_of(self, template):
        shutil.copytree(template.folder, self.folder)
        return self

    def ports(self, watch=lambda name, port: port):
        git = self.role.workspace == "git"
        workspace = (workspaces.GitWorkspace if git else workspaces.FolderWorkspace)(self.root)
        return {
            "workspace": watch("workspace", workspace),
            "store": watch("store", stores.open_store(self.store_url)),
            "executor": watch("executor", executors.SubprocessExecutor()),
        }

    def open(self, ports):
        if ports["store"].read(self.id, 0, 1):
            return Run.resume(self.role, self.id, take_over=True, **ports)
        return Run.start(self.role, self.brief(), run_id=self.id, handoff_dir=self.out, **ports)

    def remember(self, *words):
        with open(self.folder / "ledger", "a") as ledger:
            ledger.write(" ".join(map(str, words)) + "\n")

    def ledger(self, kind):
        path = self.folder / "ledger"
        lines = path.read_text().splitlines() if path.exists() else []
        return [words[1:] for words in map(str.split, lines) if words[0] == kind]

    def write(self, path, content):
        """Atomically: a file that the script tore would be blamed on the library."""
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "next").write_text(content)
        (self.folder / "next").replace(self.root / path)

    def remove(self, path):
        (self.root / path).unlink()

    def read(self, path):
        return text(self.root / path)

    def step(self, run, label, name, arguments=None, *, until=None, files=None):
        """Take a step that the ledger lacks. `until` is a refusal that also counts as done."""
        if [label] in self.ledger("done") or run.status not in ("running", "waiting"):
            return
        for path, content in (files or {}).items():
            self.write(path, content)
        for _ in range(3):
            reply = (run.decide if name == "answer" else run.call)(name, arguments)
            self.after_step()
            if reply.ok or until in [reason.code for reason in reply.unmet]:
                self.remember("done", label)
                return
            if run.status not in ("running", "waiting"):
                return
        raise Stuck(f"{label}: {reply.text}")


class OnGit(Story):
    def make(self):
        for path, content in {"src/price": "old\n", "notes": "Old notes.\n", **self.files}.items():
            self.write(path, content)
        script = "git init -qb main --template=; git config user.name Soak"
        script += "; git config user.email soak@example.org; git add -A; git commit -qm Start"
        subprocess.run(["sh", "-ec", script], cwd=self.root, check=True)
        self.write("notes", THEIRS)
        self.write("untracked", THEIRS)
        return self

    def committed(self, path):
        return git(self.root, "show", f"HEAD:{path}")

    def subjects(self):
        return git(self.root, "log", "--format=%s").splitlines()[:-1]

    def saved(self, path, handoff):
        """The file's content under each ref that the handoff names."""
        refs = git(self.root, "for-each-ref", "--format=%(refname)", "refs/rolebound").split()
        holders = [ref for ref in refs if ref in handoff and git(self.root, "ls-tree", ref, path)]
        return [git(self.root, "show", f"{ref}:{path}") for ref in holders]

    def play(self, run):
        run.briefing()
        self.hand_over(run, "wrong")
        if not any(getattr(event, "opens", None) for event in run.events):
            self.step(run, "ask", "ask", QUESTION)
        if run.status == "waiting":
            self.step(run, "answer", "answer", {"text": "Up.", "by": "lead"})
        if not self.ledger("wiped") and run.status == "running":
            self.remember("wiped")
            self.remove("untracked")
        if self.ending == "complete":
            self.hand_over(run, "right")
        else:
            reason = {"status": "failed", "reason": "No price is right."}
            self.step(run, "give_up", "give_up", reason, files=UNFINISHED)

    def finish(self, run, price, **options):
        until = "checks_pass" if price == "wrong" else None
        self.step(run, f"finish-{price}", "finish", self.words, until=until, **options)


class Mission(OnGit):
    role, files, words = roles.mission_worker, {}, {"summary": "Priced."}

    def brief(self):
        return {"id": "F1", "goal": "Put the right price.", "scope": ["src/**"], "checks": [CHECK]}

    def hand_over(self, run, price):
        files, message = {"src/price": f"{price}\n"}, {"message": price}
        self.step(run, price, "commit", message, until="something_to_commit", files=files)
        self.finish(run, price)


class MissionGivenUp(Mission):
    ending = "failed"


class Builder(OnGit):
    role, files = roles.builder, {"vault/PLAN.md": PLAN, "vault/QA.md": "# QA\n\n## Commands\n"}
    words: ClassVar = {"summary": "Priced.", "covers": {"1": [CHECK]}}

    def brief(self):
        return self.role.read_brief(self.root / "vault", checks=[CHECK], scope=["src/**"])

    def hand_over(self, run, price):
        self.finish(run, price, files={"src/price": f"{price}\n"})


class Spec(Story):
    role = roles.spec_worker
    project = ".vibe2spec/records/project/project/r1.json"
    output = "results/summary.json"

    def make(self):
        People(self.root).specify(threshold=1)
        self.write("notes", THEIRS)
        return self

    def brief(self):
        options = {"workspace": self.root, "scope": ["code/**"], "worker": actor("worker")}
        return self.role.read_brief(self.root / self.project, **options)

    def play(self, run):
        people, refusals = People(self.root), 0
        people.file = lambda path, content: self.write(path, content) or people.ref(path)
        while run.status in ("running", "waiting"):
            state, reply = run.state, self._next(run, people)
            self.after_step()
            refusals = 0 if reply.ok or run.state != state else refusals + 1
            if refusals == 3:
                raise Stuck(f"{state}: {reply.text}")

    def _next(self, run, people):
        match run.state:
            case "checking":
                return run.call("begin")
            case "preparing":
                return run.call("submit", self._prepare(len(run.handoff.attempts)))
            case "ready" | "executing":
                return run.call("execute")
            case "awaiting_acceptance":
                record = people.accept(run.handoff.to_accept)
                return run.decide("accept", {"record": record, "by": "user"})
        phase = "pre_execution" if run.state == "awaiting_review" else "results"
        record = people.review(phase, run.handoff.to_review, workers=["worker"])
        return run.decide("review", {"record": record, "by": "coordinator"})

    def _prepare(self, attempts):
        """The script counts its own executions, outside the workspace. The first is wrong."""
        result = f'{{"count": {4 if attempts else 3}, "moments": [5.125, 0.8732125]}}'
        script = f"echo executed {attempts} >> ../ledger\necho {shlex.quote(result)} > $1\n"
        self.write("code/run.sh", script)
        settings = [("threshold", 1, "threshold"), ("LC_ALL", "C", "locale")]
        return {
            "settings": [
                {"name": n, "value": v, "decision": d, "source": "plan", "used_at": "code/run.sh"}
                for n, v, d in settings
            ],
            "commands": [
                {"argv": ["/bin/sh", "code/run.sh", self.output], "environment": ["LC_ALL"]}
            ],
            "observations": [
                {"check": name, "path": self.output, "pointer": f"/{name}"}
                for name in ("count", "moments")
            ],
            "runtime": "A POSIX shell",
        }


STORIES = (Mission, MissionGivenUp, Builder, Spec)


def templates(folder, kinds=STORIES):
    """Each story's starting point, to be copied for each trial."""
    made = {}
    for kind in kinds:
        os.makedirs(folder / kind.__name__)
        made[kind] = kind(folder / kind.__name__).make()
    return made
