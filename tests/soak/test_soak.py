"""A small, seeded part of each soak."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.soak import audit, conversations, faults
from benchmarks.soak.stories import Mission, MissionGivenUp
from tests.support.repos import sh
from tests.support.servers import service

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("words", "servers", "line"),
    [
        ("faults --faults 100", [], "100  faults\n"),
        ("faults --faults 12 --on-git", [], "12  faults\n"),
        ("kills --kills 24", ["POSTGRES"], "kills on postgres"),
        ("commands --kills 24 --jobs 1", [], "points hit"),
        ("crowd --open-runs 40 --processes 4", ["POSTGRES"], "40  runs complete"),
        (
            "conversations --conversations 12 --server-kills 2",
            ["POSTGRES"],
            "24  writes on postgres",
        ),
        ("temporal --workflows 4", ["POSTGRES", "TEMPORAL"], "4  runs complete"),
        ("fuzz --inputs 100", [], "900  inputs"),
    ],
    ids=[
        "faults",
        "faults on git",
        "kills",
        "commands",
        "crowd",
        "conversations",
        "temporal",
        "fuzz",
    ],
)
def test_no_promise_is_broken(words, servers, line):
    for server in servers:
        service(server)
    if "TEMPORAL" in servers:
        pytest.importorskip("temporalio")
    argv = [sys.executable, "-m", "benchmarks.soak", *words.split()]
    done = subprocess.run(argv, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert line in done.stdout


@pytest.mark.parametrize(
    ("kind", "harm", "finding"),
    [
        (Mission, "sed -i '$d' store/run.jsonl", "acknowledged event is lost"),
        (Mission, "rm handoff/handoff.json", "no handoff"),
        (Mission, "echo other > work/notes", "uncommitted file has changed"),
        (Mission, "cd work; git reset -q --soft HEAD^", "wrong work is complete"),
        (Mission, "cd work; git commit -q --allow-empty -m 'F1: right'", "made twice"),
        (MissionGivenUp, "rm -r work/.git/refs/rolebound", "neither in place nor"),
    ],
)
def test_the_audit_sees_harm(tmp_path, kind, harm, finding):
    story = kind(tmp_path / "run", f"jsonl:///{tmp_path}/run/store").make()
    faults.play(story, faults.Saboteur())
    audit.at_the_end(story)
    sh(story.folder, harm)
    with pytest.raises(audit.Broken, match=finding):
        audit.at_the_end(story)


@pytest.mark.parametrize("more", ["refund customer-1 customer-1", "refund customer-2 customer-1"])
def test_the_audit_of_conversations_sees_a_doubled_or_stray_write(more):
    moves = [{"action": f"result:{tool}", "to": "serving"} for tool in conversations.WRITES]
    events = [{"brief": {"id": "customer-1"}}, *moves]
    log = [f"{tool} customer-1 customer-1" for tool in conversations.WRITES]
    assert conversations.check(events, log)["writes"] == 2
    with pytest.raises(audit.Broken, match="it did"):
        conversations.check(events, [*log, more])
