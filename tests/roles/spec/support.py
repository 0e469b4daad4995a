"""The example's people and worker, with ways to have each do something differently."""

import copy
import sys

from examples import spec_people
from examples.spec_people import People, actor
from rolebound import Run
from rolebound.roles import spec_worker
from rolebound.roles.spec.records.graph import entry, load
from rolebound.stores import MemoryStore

sys.modules["spec_people"] = spec_people  # as the example finds it when run as a script
from examples.spec_worker import ONE_PASS, ROUND, SCRIPT, TWO_PASS, WORK, paired_work  # noqa: E402, F401


class Meddlers(People):
    """`edits` maps a record's id, or the start of it, to a function that changes the record."""

    def __init__(self, root, edits=None):
        super().__init__(root)
        self.edits = dict(edits or {})

    def save(self, path, record):
        record = copy.deepcopy(record)
        for id, edit in self.edits.items():
            if record["id"] == id or (id.endswith("-") and record["id"].startswith(id)):
                edit(record)
        return super().save(path, record)

    def graph(self, *paths, **options):
        return load(str(self.root), *map(entry, paths), **options)


def put(pointer, value):
    """An edit that sets one value. The pointer starts in the content, unless it starts with /."""

    def edit(record):
        *way, last = (pointer if pointer[0] == "/" else f"/content/{pointer}").split("/")[1:]
        for key in way:
            record = record[int(key) if isinstance(record, list) else key]
        record[int(last) if isinstance(record, list) else last] = value

    return edit


def both(*edits):
    return lambda record: [edit(record) for edit in edits]


DRAFT = put("/lifecycle", "draft")


QUESTION = {"where": SCRIPT, "choice": "Which?", "consequence": "The mean.", "options": ["1", "2"]}


def refused(reply):
    """The codes of a refusal."""
    assert not reply.ok
    return [reason.code for reason in reply.unmet]


def work(edit=None, **changes):
    """The example's submission, changed."""
    plan = {"content": copy.deepcopy(WORK) | changes}
    if edit:
        edit(plan)
    return plan["content"]


class Story:
    """A real run in a real folder, with a short way to bring it to each state."""

    def __init__(self, people, project, worker="worker", options=(), **brief):
        self.people, self.root, self.project, self.worker = people, people.root, project, worker
        self.options = {"repo": people.root, "store": MemoryStore(), **dict(options)}
        brief = {"scope": ["code/**"], "worker": actor(worker), **brief}
        brief = spec_worker.read_brief(project, workspace=people.root, **brief)
        self.run = Run.start(spec_worker, brief, **self.options)

    @property
    def state(self):
        return [event.to for event in self.run.events if hasattr(event, "to")][-1]

    def decide(self, name, record):
        return self.run.decide(name, {"record": record, "by": "coordinator"})

    def review(self, phase="pre_execution", **options):
        handoff = self.run.handoff
        options.setdefault("workers", [worker.context_id for worker in handoff.workers])
        return self.decide("review", self.people.review(phase, handoff.to_review, **options))

    def answer(self, project):
        assert self.run.call("ask", QUESTION).ok
        self.project = project
        return self.decide("answer", project)

    def prepared(self, code=TWO_PASS, script=SCRIPT):
        self.run.call("begin")
        assert self.state == "preparing"
        self.people.file(script, code)
        return self

    def submitted(self, code=TWO_PASS, plan=WORK):
        reply = self.prepared(code).run.call("submit", plan)
        assert reply.ok, reply.text
        return self

    def reviewed(self, *work):
        reply = self.submitted(*work).review()
        assert reply.ok, reply.text
        return self

    def executed(self, *work):
        reply = self.reviewed(*work).run.call("execute")
        assert reply.ok, reply.text
        return self

    def accepted(self):
        """From results review to the end. Returns the path of the acceptance."""
        assert self.review("results").ok
        record = self.people.accept(self.run.handoff.to_accept)
        reply = self.decide("accept", record)
        assert reply.ok, reply.text
        return record

    def record(self, path):
        """A record's content, once the strict reader has passed all that it reaches."""
        graph = self.people.graph(path)
        assert not graph.findings
        return graph.records[path].content

    def attempt(self):
        return self.record(self.run.handoff.attempts[-1])

    def listed(self, ref):
        return [entry["path"] for entry in self.record(ref["path"])["entries"]]

    def section(self, title):
        return " ".join(x for s in self.run.handoff.sections if s.title == title for x in s.lines)
