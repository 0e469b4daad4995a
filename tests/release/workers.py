"""A scripted worker for each role. A release begins its work, and today's code ends it.

A `host` has `Run`'s `call`, `decide`, `state` and `handoff`. Later releases must go on accepting
these calls, so add to them and do not change them.
"""

import runpy
import shlex

from examples.spec_people import People
from rolebound import roles

QUESTION = {"where": "src/price", "choice": "Up?", "consequence": "Cents.", "options": ["up", "no"]}
THEIRS = {"notes": "Somebody's uncommitted edit.\n", "untracked": "Somebody's new file.\n"}


def accepted(reply):
    assert reply.ok, reply.text


class Worker:
    """`unfinished` is what the worker has written when the run is stored."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def read(self, paths):
        return {p: (self.root / p).read_text() for p in paths if (self.root / p).exists()}

    def answer(self, host):
        accepted(host.decide("answer", {"text": "Up.", "by": "lead"}))


class Mission(Worker):
    role = roles.mission_worker
    product = "src/price"

    @property
    def unfinished(self):
        return {"src/price": "nearly\n", "src/tax": "A new file.\n"}

    def hand_over(self, host, price):
        self.write({"src/price": f"{price}\n"})
        accepted(host.call("commit", {"message": f"Put the {price} price"}))
        return host.call("finish", {"summary": "Priced."})

    def finish(self, host):
        accepted(self.hand_over(host, "right"))


class Builder(Mission):
    role = roles.builder

    def hand_over(self, host, price):
        self.write({"src/price": f"{price}\n"})
        return host.call("finish", {"summary": "Priced.", "covers": {"1": ["price"]}})


class Spec(Worker):
    role = roles.spec_worker
    product = "code/run.sh"

    @property
    def unfinished(self):
        return {"code/run.sh": "# To be written.\n"}

    def answer(self, host):
        project = People(self.root).specify(threshold=1)
        accepted(host.decide("answer", {"record": project, "by": "user"}))

    def finish(self, host):
        self.work_until(host, "complete")

    def work_until(self, host, state):
        for _ in range(12):
            if host.state == state:
                return
            accepted(self._step(host))
        raise AssertionError(f"The run is still {host.state}.")

    def _step(self, host):
        people, state, handoff = People(self.root), host.state, host.handoff
        if state == "checking":
            return host.call("begin", {})
        if state == "preparing":
            return host.call("submit", self._prepare(attempt=len(handoff.attempts) + 1))
        if state in ("ready", "executing"):
            return host.call("execute", {})
        if state == "awaiting_acceptance":
            return host.decide("accept", {"record": people.accept(handoff.to_accept), "by": "user"})
        phase = {"awaiting_review": "pre_execution", "awaiting_results_review": "results"}[state]
        review = people.review(phase, handoff.to_review, workers=["worker"])
        return host.decide("review", {"record": review, "by": "coordinator"})

    def _prepare(self, attempt):
        """Each attempt has a script of its own, since the same work is never executed twice."""
        output, result = "results/summary.json", '{"count": 4, "moments": [5.125, 0.8732125]}'
        self.write({"code/run.sh": f"# Attempt {attempt}.\necho {shlex.quote(result)} > $1\n"})
        settings = [("threshold", 1, "threshold"), ("LC_ALL", "C", "locale")]
        return {
            "settings": [
                {"name": n, "value": v, "decision": d, "source": "plan", "used_at": "code/run.sh"}
                for n, v, d in settings
            ],
            "commands": [{"argv": ["/bin/sh", "code/run.sh", output], "environment": ["LC_ALL"]}],
            "observations": [
                {"check": name, "path": output, "pointer": f"/{name}"}
                for name in ("count", "moments")
            ],
            "runtime": "A POSIX shell",
        }


class Editor(Worker):
    """A user's own role. Its source is stored with the run, as it was written for that release."""

    product = "src/price"

    @property
    def role(self):
        return runpy.run_path(str(self.root / "editing.py"))["editor"]

    @property
    def unfinished(self):
        return {"src/price": "nearly\n"}

    def finish(self, host):
        self.write({"src/price": "right\n"})
        accepted(host.call("finish", {"summary": "Edited."}))


WORKERS = {"mission": Mission, "builder": Builder, "spec": Spec, "editor": Editor}
