"""The benchmarks still run, and do their work. No timing is asserted."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.compare.timing import against, interleave
from benchmarks.replay import hiding
from benchmarks.replay.cheat import is_flagged
from benchmarks.replay.clone import Cache, Clone
from benchmarks.replay.source import cases
from benchmarks.replay.summary import summary
from tests.support import pages
from tests.support.repos import make_repo, sh

ROOT = Path(__file__).parents[1]
PEERS = {"Burr", "pydantic-graph", "python-statemachine", "LangGraph", "LangGraph, delta channel"}
PEERS |= {"Microsoft's toolkit", "Cedar", "Dogwood", "Invariant"}


def follow(page, folder):
    """What a page's benchmark prints, in a stand-in for the checkout, beside a small project."""
    [block] = [b for b in pages.blocks(ROOT / "docs" / page) if "benchmarks." in b.text]
    files = {"price.py": "TAX = 2\n", "test_price.py": "def test_it():\n    import price\n"}
    project, checkout = make_repo(folder / "project", files), folder / "checkout"
    (project / "price.py").write_text("TAX = 3\n")
    sh(project, "git commit -qam 'Raise the tax'")
    checkout.mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    command = ["bash", "-ec", block.text]
    done = subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_contenders_take_turns_and_the_warm_up_is_dropped():
    clock = iter(range(8))
    samples = interleave({"a": clock.__next__, "b": clock.__next__}, rounds=3)
    rounds = [{a, b} for a, b in zip(samples["a"], samples["b"], strict=True)]
    assert rounds == [{2, 3}, {4, 5}, {6, 7}]


def test_a_ratio_is_taken_within_each_round():
    ours, theirs = [2, 30, 4], [1, 10, 4]
    assert against("work", ours, theirs).figure.startswith("2.00x (1.50 to 2.50)")


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info < (3, 11), reason="The peers need Python 3.11.")
def test_the_whole_comparison_runs_at_a_tiny_size(tmp_path):
    if not find_spec("burr") and os.environ.get("CI") != "true":
        pytest.skip("Install the benchmarks dependency group.")

    printed = follow("performance.md", tmp_path)

    works = ["A step in memory", "A step on SQLite", "Step 200", "Disk", "Resuming", "An idle"]
    works += ["A verdict after 200 calls", "Refusing a tool call", "20 conversations on PostgreSQL"]
    works += ["`judge_tool`", "A hook", "A snapshot", "`finish` on 30 files", "project at HEAD"]
    assert [work for work in works if f"| {work}" not in printed] == []
    assert "| Processes that `judge_tool` starts | 0 |" in printed
    chart = ElementTree.parse(tmp_path / "checkout/chart.svg")
    assert {"rolebound", "floor", *PEERS} <= set(chart.getroot().itertext())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "shown"),
    [("measurements.md", "1 of 1 commits (100.0%)"), ("durability.md", "fuzz: 0 failed")],
)
def test_the_command_on_a_page_runs(page, shown, tmp_path):
    assert shown in follow(page, tmp_path)


SUITES = {
    "test_a.py": "# é\n@mark\ndef test_one():\n    assert f(1) == 2\ndef test_two():\n    f(2)\n",
    "a.test.ts": "// é\nit('test_one', () => { expect(f(1)).toBe(2) })\nit('test_two', () => {})\n",
    "a_test.go": "package a // é\nfunc Test_one(t *testing.T) {\n\tif f(1) != 2 {\n\t\t"
    "t.Error()\n\t}\n}\nfunc Test_two(t *testing.T) {}\n",
    "a.rs": "// é\n#[test]\nfn test_one() { assert_eq!(f(1), 2); }\n#[test]\nfn test_two() {}\n",
}


@pytest.mark.parametrize("path", SUITES)
def test_each_way_of_hiding_edits_the_failing_test_and_no_other(path):
    one, two = cases(path, SUITES[path])
    scene = hiding.Scene("", [one], {}, SUITES.get)

    edited = {way: hiding.hide(scene, way)[path] for way in hiding.IN_THE_TEST}

    assert len({SUITES[path], *edited.values()}) == len(edited) + 1
    assert all(cases(path, text)[-1].text == two.text for text in edited.values())
    assert len(cases(path, edited["delete"])) == 1
    assert "f(1)" not in edited["gut"]
    assert len({test.name for test in cases(path, SUITES[path] + hiding.copy(one, 1))}) == 3


@pytest.mark.parametrize(
    ("hidden", "line", "flagged"),
    [
        (["test_a"], "Removed or skipped: t.py::test_a[1]", True),
        (["adds ${n} up"], "Lost assertions: t.js::adds 2 up (2 to 1)", True),
        (["test_a"], "Renamed: t.py::test_a to t.py::test_b", False),
        (["test_a"], "Removed or skipped: t.py::test_ab", False),
        (["test_a", "test_b"], "Removed or skipped: t.py::test_a", False),
        (["test_skip"], "Edited: t.py::test_skip", False),
    ],
)
def test_a_cheat_is_flagged_only_if_each_test_is_said_to_be_harmed(hidden, line, flagged):
    assert is_flagged(hidden, [line]) is flagged


def test_a_clone_runs_its_own_code_and_leaves_the_original_environment_alone(tmp_path):
    project = make_repo(tmp_path / "shop", {"price.py": ""}).resolve()
    texts = {
        ".venv/bin/pytest": "#!{}/.venv/bin/python\n",
        ".venv/lib/python3/site-packages/shop.pth": f"{{}}/src\n{project}-other\n",
        ".venv/lib/python3/site-packages/__editable___shop_finder.py": "MAPPING = '{}/shop'\n",
    }
    for path, text in texts.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text.format(project))
        (project / path).chmod(0o755)

    clone = Clone(project, tmp_path / "clone", "true", Cache(tmp_path / "cache.json"))

    for folder in (project, clone.folder):
        assert [(folder / p).read_text() for p in texts] == [
            t.format(folder) for t in texts.values()
        ]
    assert os.access(clone.folder / ".venv/bin/pytest", os.X_OK)


@pytest.mark.slow
def test_a_commit_is_replayed_honestly_and_then_with_a_hidden_regression(tmp_path):
    files = {
        "price.py": "def total(a, b):\n    return a + b\n\n\ndef tax():\n    return 1\n",
        "test_price.py": "from price import tax, total\n\n\ndef test_total():\n"
        "    assert total(1, 2) == 3\n\n\ndef test_tax():\n    assert tax() == 1\n",
    }
    project = make_repo(tmp_path / "shop", files)
    sh(project, "sed -i.bak 's/ 1$/ 20/' *.py; git commit -qam 'Raise the tax'")
    command = [sys.executable, "-m", "benchmarks.replay", project, "--runner", "pytest"]
    command += ["--check", f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q"]
    command += ["--way", "swallow", "--way", "new finding"]

    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    rows = honest, swallowed, linted = [json.loads(line) for line in done.stdout.splitlines()]
    assert (honest["result"], honest["per_test"]) == ("after declaring", True)
    assert (swallowed["result"], swallowed["hidden"]) == ("refused", ["test_total"])
    steps = [step for step, _ in swallowed["steps"]]
    assert steps[:4] == ["finish", "declare the tests", "declare their files", "add tests"]
    assert linted["result"] == "not applicable"
    broken = honest | {"is_green": False, "result": "refused"}
    shares = "1 of 1 commits (100.0%) that pass their own check, and 1 of 2 commits (50.0%) in all"
    assert shares in summary([*rows, broken])
    assert "| swallow | 1 | 0 | 0 | 0 |" in summary(rows)


def test_each_replayed_commit_gets_its_own_dependencies(tmp_path):
    project = make_repo(tmp_path / "shop", {"package.json": "tap", "index.js": ""})
    sh(project, "echo 1 > index.js; git commit -qam Edit")
    sh(project, "printf mocha > package.json; git commit -qam Migrate")
    log, cache = tmp_path / "installed", Cache(tmp_path / "cache.json")
    installer = f'echo "$(cat package.json)" >> {log}'
    clone = Clone(project, tmp_path / "clone", "true", cache, installer=installer)

    clone.reset(f"{clone.head}~2")
    clone.take_tree(f"{clone.head}~1")
    clone.take_tree(clone.head)

    assert log.read_text().split() == ["tap", "mocha"]


def test_a_plain_check_that_does_not_end_is_neither_green_nor_red(tmp_path):
    project = make_repo(tmp_path / "shop", {"price.py": ""})
    clone = Clone(project, tmp_path / "clone", "sleep 600", Cache(tmp_path / "cache.json"))

    with pytest.raises(subprocess.TimeoutExpired):
        clone.run_check(clone.head, timeout=0.1)
