"""One step of a small analysis, from a missing threshold to acceptance; then the same, paired.

A script plays the worker, and `spec_people` plays everyone who decides, approves or reviews.
It needs no key: `python examples/spec_worker.py`. Name a new folder after that to keep the records.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from spec_people import People, actor

from rolebound import Run, executes, roles

TWO_PASS = """\
import csv, json, statistics, sys

source, threshold, target = sys.argv[1:]
readings = [float(row["ppm"]) for row in csv.DictReader(open(source))]
kept = [ppm for ppm in readings if ppm >= float(threshold)]
moments = [statistics.mean(kept), statistics.stdev(kept)]
with open(target, "w") as out:
    json.dump({"count": len(kept), "moments": moments}, out)
"""

ONE_PASS = """\
import json, sys

count = mean = squares = 0
for line in list(open(sys.argv[1]))[1:]:
    if (ppm := float(line.split(",")[1])) >= float(sys.argv[2]):
        count += 1
        step = ppm - mean
        mean += step / count
        squares += step * (ppm - mean)
with open(sys.argv[3], "w") as out:
    json.dump({"count": count, "moments": [mean, (squares / (count - 1)) ** 0.5]}, out)
"""

ROUND = """\
import json, sys

full = json.load(open(sys.argv[1]))
with open(sys.argv[2], "w") as out:
    json.dump({"count": full["count"], "moments": [round(x, 6) for x in full["moments"]]}, out)
"""

SCRIPT, OUTPUT = "code/summarise.py", "results/summary.json"
WORK = {
    "settings": [
        {
            "name": "threshold",
            "value": 1,
            "decision": "threshold",
            "source": "command line",
            "used_at": f"{SCRIPT}, the filter",
        },
        {
            "name": "LC_ALL",
            "value": "C",
            "decision": "locale",
            "source": "environment",
            "used_at": "the interpreter",
        },
    ],
    "commands": [
        {
            "argv": [sys.executable, SCRIPT, "data/readings.csv", "1", OUTPUT],
            "environment": ["LC_ALL"],
        }
    ],
    "observations": [
        {"check": "count", "path": OUTPUT, "pointer": "/count", "pairwise": "counts-agree"},
        {"check": "moments", "path": OUTPUT, "pointer": "/moments", "pairwise": "moments-agree"},
    ],
    "runtime": "Python 3.10 or later, standard library only",
}


def paired_work(own_path):
    """The same plan, but the checks read the worker's own file, and the summary is rounded."""
    [command] = WORK["commands"]
    commands = [
        {**command, "argv": [*command["argv"][:-1], own_path]},
        {**command, "argv": [sys.executable, "code/round.py", own_path, OUTPUT]},
    ]
    observations = [{**each, "path": own_path} for each in WORK["observations"]]
    return {**WORK, "commands": commands, "observations": observations}


def show(label, reply, *, ok=True):
    print(f"\n> {label}\n{reply.text}")
    assert reply.ok is ok


def start(people, project, worker, **options):
    brief = roles.spec_worker.read_brief(
        project, workspace=people.root, scope=["code/**"], worker=actor(worker), **options
    )
    return Run.start(roles.spec_worker, brief, repo=people.root)


def review(run, people, phase):
    handoff = run.handoff
    workers = [worker.context_id for worker in handoff.workers]
    record = people.review(phase, handoff.to_review, workers=workers)
    show(f"{phase} review", run.decide("review", {"record": record, "by": "coordinator"}))


def prepare_and_execute(run, people, scripts, plan):
    show("begin", run.call("begin"))
    for path, code in scripts.items():
        people.file(path, code)
    show("a quick test first", run.judge_tool("shell", {}, executes()), ok=False)
    show("submit", run.call("submit", plan))
    show("execute, before the review", run.call("execute"), ok=False)
    review(run, people, "pre_execution")
    show("execute", run.call("execute"))


def conclude(run, people):
    review(run, people, "results")
    record = people.accept(run.handoff.to_accept)
    show("accept", run.decide("accept", {"record": record, "by": "user"}))
    print(f"The step is finished in {people.root / people.finish(run.handoff.project, record)}")


def single(folder):
    people = People(folder)
    with start(people, people.specify(threshold=None), "worker") as run:
        show("begin", run.call("begin"), ok=False)
        question = {
            "where": f"{SCRIPT}, the filter on ppm",
            "choice": "From what ppm is a reading real?",
            "consequence": "It sets the count, the mean and the deviation.",
            "options": ["0.5", "1"],
        }
        show("ask", run.call("ask", question))
        show("an answer in words", run.decide("answer", {"text": "1", "by": "user"}), ok=False)
        decided = people.specify(threshold=1)
        show("answer", run.decide("answer", {"record": decided, "by": "user"}))
        prepare_and_execute(run, people, {SCRIPT: TWO_PASS}, WORK)
        conclude(run, people)
    return run


def paired(folder):
    here, there = People(folder / "left"), People(folder / "right")
    project = here.specify(threshold=1, paired=True)
    shutil.copytree(here.root, there.root)
    with (
        start(here, project, "left-worker", partner=there.root) as left,
        start(there, project, "right-worker", partner=here.root) as right,
    ):
        scripts = {SCRIPT: TWO_PASS, "code/round.py": ROUND}
        prepare_and_execute(left, here, scripts, paired_work("results/left.json"))
        show("a peek", right.judge_tool("read_file", {"path": f"../left/{SCRIPT}"}), ok=False)
        scripts = {SCRIPT: ONE_PASS, "code/round.py": ROUND}
        prepare_and_execute(right, there, scripts, paired_work("results/right.json"))
        for run, people, other in ((left, here, right), (right, there, left)):
            record = other.handoff.attempts[-1]
            show("pair", run.decide("pair", {"record": record, "by": "coordinator"}))
            conclude(run, people)
    return left, right


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        runs = [single(folder / "single"), *paired(folder / "paired")]
        print(f"\n{runs[0].handoff.markdown()}")
        print(*(run.status for run in runs))
