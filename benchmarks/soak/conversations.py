"""Many conversations at once through one LangChain agent, in two processes that are killed.

Both processes serve every conversation, so each write is raced for. `conversations_server.py` is
the agent, and logs what its tools really did.
"""

import json
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import nullcontext

from benchmarks.soak import audit
from benchmarks.soak.trials import audited
from rolebound import stores
from tests.support.servers import empty_postgres

WRITES = ("cancel_order", "refund")


def soak(folder, options):
    counts = Counter()
    places = {"sqlite": nullcontext(f"sqlite:///{folder}/runs.db"), "postgres": empty_postgres()}
    for name, place in places.items():
        (here := folder / name).mkdir()
        with place as url:
            found = _serve(here, url, options)
            log = (here / "log").read_text().splitlines()
            runs = [info.run_id for info in stores.open_store(url).runs()]
            found["FAILED"] += len(runs) != options.conversations
            for run_id in runs:
                with audited(found, run_id):
                    found += check(audit.journal(url, run_id), log)
        counts["FAILED"] += found.pop("FAILED", 0)
        counts.update({f"{what} on {name}": count for what, count in found.items()})
    return counts


def _serve(folder, url, options):
    """Kill a server whenever the writes pass another mark, and start it again."""
    chance, counts, log = random.Random(options.seed), Counter(), folder / "log"
    total = options.conversations * len(WRITES)
    marks = sorted(chance.sample(range(1, total), min(options.server_kills, total - 1)))
    log.touch()

    def start(number):
        words = [folder, url, number, options.conversations]
        module = "benchmarks.soak.conversations_server"
        return subprocess.Popen([sys.executable, "-m", module, *map(str, words)])

    servers = [start(0), start(1)]
    while alive := [number for number in (0, 1) if servers[number].poll() is None]:
        if marks and log.read_text().count("\n") >= marks[0]:
            victim = chance.choice(alive)
            servers[victim].kill()
            servers[victim].wait()
            servers[victim] = start(victim)
            counts["kills"] += 1
            del marks[0]
            _wait_until_serving(folder, servers[victim], servers[1 - victim])
        time.sleep(0.005)
    counts["FAILED"] += sum(bool(server.returncode) for server in servers)
    return counts


def _wait_until_serving(folder, server, other):
    """The other is held still meanwhile, or it would do all the work in the time of an import."""
    other.send_signal(signal.SIGSTOP)
    while server.poll() is None and not (folder / f"serving-{server.pid}").exists():
        time.sleep(0.01)
    other.send_signal(signal.SIGCONT)


def check(events, log):
    """One conversation's journal, against the log of every tool's writes."""
    thread = events[0]["brief"]["id"]
    own = [line for line in log if thread in line.split()]
    audit.require(sorted(own) == [f"{tool} {thread} {thread}" for tool in WRITES], f"it did {own}")
    named = set(re.findall(r"customer-\d+", json.dumps(events)))
    audit.require(named == {thread}, f"its journal names {named}")
    moves = [event for event in events if "to" in event]
    made = Counter(move["action"] for move in moves)
    for tool in WRITES:
        audit.require(made[f"result:{tool}"] == 1, f"{tool} has {made[f'result:{tool}']} results")
    approved = made["approve_call"] >= made["call:cancel_order"]
    audit.require(approved, "an approval was used twice")
    refused = Counter(reason["code"] for event in events for reason in event.get("unmet", ()))
    return Counter(
        {
            "conversations": 1,
            "writes": len(own),
            "calls settled by a person": made["settle_call"],
            "replays refused": refused["already_made"],
            "repeats refused": refused["at_most_1_per_order_id"] + refused["order_is_pending"],
        }
    )
