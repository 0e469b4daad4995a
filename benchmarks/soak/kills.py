"""SIGKILL at random moments, again and again in one run, with an audit after each."""

import ctypes
import os
import random
import signal
import struct
import time
import traceback
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import cycle, islice, product
from statistics import median

from benchmarks.soak import audit
from benchmarks.soak.stories import STORIES, templates
from benchmarks.soak.trials import audited, run_all
from benchmarks.soak.watching import watching
from rolebound import stores
from tests.support.servers import empty_postgres

KILLS_A_RUN = 4
PHASES = {
    "workspace.commit": "a commit",
    "executor.run": "a check or command",
    "workspace.restore": "a revert or restore",
    "workspace.save": "a revert or restore",
    "handoff.write": "a handoff write",
    "store.append": "a store write",
    "store.put": "a store write",
}


def die_in(seconds):
    """Have the kernel send SIGKILL. A busy machine would wake a killing process too late."""
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    event = struct.pack("Pii", 0, signal.SIGKILL, 0).ljust(64, b"\0")
    when = struct.pack("4l", 0, 0, int(seconds), int(seconds % 1 * 1e9) or 1)
    assert not libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer))
    assert not libc.timer_settime(timer, 0, when, None)


def rehearse(story):
    """How long each call of each phase takes, unharmed."""
    seconds = defaultdict(list)

    def timed(name, call):
        began = time.monotonic()
        result = call()
        seconds[PHASES.get(name, "anything else")].append(time.monotonic() - began)
        return result

    with watching(story, timed) as ports:
        story.play(story.open(ports()))
    return seconds


def live(story, aim, close):
    """One process's life. `aim` is a phase, how many of its calls to spare, and a delay."""
    phase, spared, delay = aim or (None, 0, 0)
    seen = Counter()

    def around(name, call):
        now = PHASES.get(name, "anything else")
        story.remember("in", now)
        if now == phase and seen[now] == spared:
            die_in(delay)
        seen[now] += 1
        try:
            return call()
        finally:
            story.remember("in", "anything else")

    story.remember("in", "anything else")
    with watching(story, around) as ports, story.open(ports()) as run:
        run.abort("Its host died.") if close else story.play(run)


def in_a_process(story, aim, *, close=False, with_children=False):
    """Whether it was killed. The git commands that it started live on, unless `with_children`."""
    if not (child := os.fork()):
        try:
            os.setpgid(0, 0)
            live(story, aim, close)
        except BaseException:
            (story.folder / "error").write_text(traceback.format_exc(-8))
        os._exit(0)
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)  # Unreaped, its id cannot be reused.
    if with_children:
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
    killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
    audit.require(not (story.folder / "error").exists(), audit.text(story.folder / "error"))
    return killed


def soak(folder, options):
    starts = templates(folder)
    timings = {k: rehearse(k(folder / f"{k.__name__}-clean").copy_of(starts[k])) for k in STORIES}

    def trial(number, kind, store):
        chance, place = random.Random(f"{options.seed}/{number}"), folder / f"run-{number}"
        url = postgres if store == "postgres" else f"{store}:///{place}/store"
        story, counts = kind(place, url).copy_of(starts[kind]), Counter(runs=1)
        with audited(counts, f"{kind.__name__} on {store} in {place}", place):
            for _ in range(KILLS_A_RUN):
                phase, seconds = chance.choice(sorted(timings[kind].items()))
                spared = chance.randrange(max(len(seconds) // chance.choice([1, 2, 4]), 1))
                aim = phase, spared, chance.uniform(0, median(seconds))
                if not in_a_process(story, aim, with_children=chance.random() < 0.5):
                    break
                landed = " ".join(story.ledger("in")[-1])
                where = [
                    f"kills during {landed}",
                    f"kills on {store}",
                    f"kills of {kind.role.name}",
                ]
                counts.update(["kills", *where])
                audit.at_any_moment(story)
            close = chance.random() < 0.2
            in_a_process(story, None, close=close)
            status = audit.at_the_end(story)
            audit.require(close or status == kind.ending, f"the run ended {status}")
            counts[f"runs {status}"] += 1
        return counts

    pairs = list(product(STORIES, ["sqlite", "jsonl", "postgres"]))
    random.Random(options.seed).shuffle(pairs)
    cases, total = ((n, *pair) for n, pair in enumerate(cycle(pairs))), Counter()
    with empty_postgres() as postgres:
        stores.open_store(postgres).runs()  # Makes the tables.
        while (missing := options.kills - total["kills"]) > 0:
            total += run_all(trial, list(islice(cases, missing // KILLS_A_RUN + 1)), options.jobs)
    return total
