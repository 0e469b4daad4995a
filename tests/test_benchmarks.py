"""The comparison still runs, and does its work. No timing is asserted."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.compare.timing import against, interleave
from tests.support.repos import make_repo

PEERS = {"Burr", "pydantic-graph", "python-statemachine", "LangGraph", "LangGraph, delta channel"}


def test_contenders_take_turns_and_the_warm_up_is_dropped():
    clock = iter(range(8))
    samples = interleave({"a": clock.__next__, "b": clock.__next__}, rounds=3)
    rounds = [{a, b} for a, b in zip(samples["a"], samples["b"], strict=True)]
    assert rounds == [{2, 3}, {4, 5}, {6, 7}]


def test_a_ratio_is_taken_within_each_round():
    ours, theirs = [2, 30, 4], [1, 10, 4]
    assert against("work", ours, theirs, 2).figure.startswith("2.00x (1.50 to 2.50)")
    assert against("work", ours, theirs, 2).met
    assert not against("work", ours, theirs, 1.9).met


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info < (3, 11), reason="The peers need Python 3.11.")
def test_the_whole_comparison_runs_at_a_tiny_size(tmp_path):
    if not find_spec("burr") and os.environ.get("CI") != "true":
        pytest.skip("Install the benchmarks dependency group.")
    files = {"price.py": "TAX = 2\n", "test_price.py": "def test_it():\n    import price\n"}
    project, chart = make_repo(tmp_path / "shop", files), tmp_path / "chart.svg"
    command = [sys.executable, "-m", "benchmarks.compare", "--tiny", "--chart", chart]
    command += ["--project", project, "--edit", "price.py"]
    command += ["--check", f"{sys.executable} -m pytest -q"]

    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    works = ["A step in memory", "A step on SQLite", "Step 200", "Disk", "Resuming", "An idle"]
    works += ["`judge_tool`", "A hook", "A snapshot", "`finish` on 30 files", "`finish` on shop"]
    assert [work for work in works if f"| {work}" not in done.stdout] == []
    assert "| Processes that `judge_tool` starts | 0 |" in done.stdout
    assert {"rolebound", "floor", *PEERS} <= set(ElementTree.parse(chart).getroot().itertext())
