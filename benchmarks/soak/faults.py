"""One fault at each call to each port, in a whole run of each story."""

import errno
import random
import re
from collections import Counter
from itertools import takewhile
from operator import eq

from benchmarks.soak import audit, in_memory
from benchmarks.soak.stories import STORIES, templates
from benchmarks.soak.trials import audited, run_all
from benchmarks.soak.watching import watching
from rolebound import ExecutorError, RoleboundError, StoreError, WorkspaceError
from rolebound.ports import Outcome

FAULTS = ("error", "timeout", "full disk", "lost reply")
ERRORS = {"store": StoreError, "executor": ExecutorError, "handoff": OSError}
ONLY_READ = re.compile(r".*\.(read|get|locate|files|diff|history|linked|environment|prepare)")


class Saboteur:
    """Spoils call number `at`. A full disk then fails every write until the step has returned."""

    def __init__(self, at=None, fault=None):
        self.at, self.fault, self.calls, self.full = at, fault, [], False

    def __call__(self, name, call):
        port = name.partition(".")[0]
        now = len(self.calls) == self.at
        self.calls.append(name)
        if not now and not (self.full and not ONLY_READ.fullmatch(name)):
            return call()
        self.full = self.fault == "full disk"
        if self.fault == "timeout":
            if name == "executor.run":
                return Outcome(exit_code=None, ended_by="timeout")
            raise TimeoutError(errno.ETIMEDOUT, "Timed out")  # As a careless adapter would.
        if self.fault == "lost reply":
            call()
        raise ERRORS.get(port, WorkspaceError)(f"Injected: {self.fault}.")

    def relent(self):
        self.full = False


def play(story, saboteur, *, reopen=False):
    """After an error the host either goes on with the same `Run`, or resumes it afresh."""
    story.after_step, run = saboteur.relent, None
    with watching(story, saboteur) as ports:
        try:
            run = story.open(ports())
            story.play(run)
        except (RoleboundError, TimeoutError):
            saboteur.relent()
            audit.at_any_moment(story)
            run = story.open(ports()) if reopen or run is None else run
            story.play(run)
            with run:  # Leaving the block writes a handoff that the fault held up.
                pass


def soak(folder, options):
    kinds = STORIES if options.on_git else in_memory.STORIES
    starts = templates(folder, kinds)

    def trial(kind, at, fault, call):
        name = f"{kind.__name__}-{at}-{fault.replace(' ', '-')}"
        story, saboteur = kind(folder / name).copy_of(starts[kind]), Saboteur(at, fault)
        counts = Counter({"faults": 1, f"faults at the {call.partition('.')[0]}": 1})
        with audited(counts, f"{name} at {call}", story.folder):
            play(story, saboteur, reopen=(at + FAULTS.index(fault)) % 2)
            audit.require(saboteur.calls[at] == call, "the fault missed its call")
            status = audit.at_the_end(story)
            # A reviewed command that outruns its approved time ends the run, by design.
            overran = (kind.role.name, call, fault) == ("spec_worker", "executor.run", "timeout")
            expected = "blocked" if overran else kind.ending
            audit.require(status == expected, f"one fault made the run end {status}")
        return counts

    cases, earlier, counts = [], {}, Counter()
    for kind in kinds:
        story, spy = kind(folder / f"{kind.__name__}-clean").copy_of(starts[kind]), Saboteur()
        play(story, spy)
        audit.require(audit.at_the_end(story) == kind.ending, f"{kind.__name__} fails unharmed")
        # A second story of one role has new calls only from where it parts from the first.
        shared = sum(takewhile(bool, map(eq, spy.calls, earlier.get(kind.role.name, []))))
        earlier[kind.role.name] = spy.calls
        for at, call in list(enumerate(spy.calls))[shared:]:
            # A read fills no disk, and losing its reply is the same as an error.
            faults = FAULTS[:2] if ONLY_READ.fullmatch(call) else FAULTS
            cases += [(kind, at, fault, call) for fault in faults]
        counts["calls"] += len(spy.calls) - shared
    random.Random(options.seed).shuffle(cases)
    return counts + run_all(trial, cases[: options.faults], options.jobs)
