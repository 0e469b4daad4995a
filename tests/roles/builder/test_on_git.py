"""What only real git and a real test runner can show."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.soak.stories import Builder
from rolebound import Run, roles
from tests.support.builder import COVERS, FILES, PRICE, QA, R_LOOP, REFUND, TESTS, make_vault
from tests.support.repos import make_repo, sh

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q"
OLD_TESTS = f"from shop.price import total\n{FILES[TESTS]}"
FIX = f"sed -i 's/sum(prices)/round(sum(prices), 2)/' {PRICE}"


@pytest.fixture
def repo(tmp_path):
    files = {**FILES, TESTS: OLD_TESTS, ".gitignore": "/ignored/\n"}
    return make_repo(tmp_path / "repo", files)


def start(repo, vault, checks=(PYTEST,), **options):
    brief = roles.builder.read_brief(vault, checks=checks, allow_untested=checks == ["true"])
    return Run.start(roles.builder, brief, repo=repo, **options)


@pytest.mark.parametrize(
    ("place", "committed"),
    [("v[1]", True), ("v[1]", False), ("ignored/v", False), ("../v", False), (".", False)],
)
def test_the_vault_is_frozen_and_gets_its_row_wherever_it_is(repo, place, committed):
    vault = make_vault(repo / place)
    if committed:
        sh(repo, "git add -A; git commit -qm Plan")
    finish = {"summary": "Rounded.", "covers": {1: ["true"], 2: ["true"]}}
    with start(repo, vault, ["true"], handoff_dir=vault / "return") as run:
        sh(repo, FIX)
        mode = (vault / "QA.md").stat().st_mode
        sh(vault, "echo more >> GOAL.md")
        assert [reason.code for reason in run.call("finish", finish).unmet] == ["vault_frozen"]
        make_vault(vault)
        assert run.call("finish", finish).ok
    assert (
        vault / "QA.md"
    ).read_text() == QA + "| `true` | agent_detected | The worker says (unchecked): Rounded. |\n"
    assert (vault / "QA.md").stat().st_mode == mode
    assert run.handoff.files_changed == (PRICE,)
    assert "Harm" not in (vault / "return/summary.md").read_text()


@pytest.mark.slow
def test_a_file_that_does_not_parse_is_no_reproduction_and_a_missing_name_is(repo, tmp_path):
    sh(repo, FIX)
    new, test = repo / "tests/test_new.py", "tests/test_new.py::test_refund"
    with start(repo, make_vault(repo / "v", R_LOOP=R_LOOP), handoff_dir=tmp_path / "out") as run:
        new.write_text("def test_refund(:\n")
        assert "does not parse" in run.call("reproduce", {"item": 1, "tests": [test]}).text

        new.write_text("from shop.price import refund\ndef test_refund():\n assert refund() == 0\n")
        assert run.call("reproduce", {"item": 1, "tests": [test]}).ok
        assert run.call("reproduce", {"item": 2, "reason": "Prose."}).ok
        sh(repo, f"printf 'def refund():\\n    return 0\\n' >> {PRICE}")
        run.call("extend_scope", {"path": PRICE, "symbol": "refund", "reason": "Item 1."})
        reply = run.call("finish", {"summary": "Refunds.", "covers": COVERS})
        assert reply.ok, reply.text
    assert "on a name that did not exist yet" in (tmp_path / "out/summary.md").read_text()


@pytest.mark.slow
def test_a_reproduction_outlives_its_process_and_its_tests_later_edits(repo):
    sh(repo, FIX)
    run = start(repo, make_vault(repo / "v", R_LOOP=R_LOOP))
    (repo / TESTS).write_text(f"{OLD_TESTS}def test_refund():\n    assert total([-1]) == 0\n")
    assert run.call("reproduce", {"item": 1, "tests": [REFUND]}).ok
    assert run.call("reproduce", {"item": 2, "reason": "Prose."}).ok
    run.detach()

    (repo / TESTS).write_text(f"{OLD_TESTS}def test_refund():\n    assert total([-1]) <= 0\n")
    resumed = Run.resume(roles.builder, run.id, repo=repo)
    reply = resumed.call("finish", {"summary": "Refunds.", "covers": COVERS})
    assert [reason.code for reason in reply.unmet] == ["reproductions_pass"]


@pytest.mark.slow
def test_the_example_makes_a_first_pass_and_a_re_entry():
    example = Path(__file__).parents[3] / "examples/builder.py"
    output = subprocess.check_output([sys.executable, example], text=True)
    assert output.count("finish was refused") == output.count("# Builder's return") == 2
    assert output.count("| agent_detected |") == 2


@pytest.mark.slow
def test_a_hook_resumes_a_run_without_loading_the_markdown_parser(repo):
    run = start(repo, make_vault(repo / "v", R_LOOP=R_LOOP))
    run.detach()
    hook = (
        "import sys; from rolebound import Run, roles\n"
        f"run = Run.resume(roles.builder, {run.id!r})\n"
        "assert not run.judge_tool('write_file', {'path': 'v/QA.md'})\n"
        "assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", hook], cwd=repo, check=True)


def test_a_changed_file_that_is_too_large_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr("rolebound.roles._builder.work.LARGEST_COMPARED", 100)
    story = Builder(tmp_path).make()
    with Run.start(story.role, story.brief(), repo=story.root) as run:
        sh(story.root, "echo right > src/price; seq 1000 > src/table")
        assert run.call("finish", story.words).ok
    size = next(event for event in reversed(run.events) if hasattr(event, "facts")).facts
    assert size["diff_size"] == {"files": 2, "added": 1, "removed": 1}


@pytest.mark.slow
def test_a_test_that_is_missing_without_the_work_shows_it_only_by_failing_to_load(repo):
    sh(repo, f"{FIX}; git commit -qam Round")
    price, check = repo / PRICE, f"{PYTEST} --doctest-modules"
    with start(repo, make_vault(repo / "v"), [check]) as run:

        def finish(test):
            covers = {1: [test], 2: {"not_testable": "n/a"}}
            return run.call("finish", {"summary": "Done.", "covers": covers})

        price.write_text(
            price.read_text().replace(":\n", ':\n    """\n    >>> total([])\n    0"""\n', 1)
        )
        assert [reason.code for reason in finish(PRICE).unmet] == ["something_shown"]
        price.write_text("CENTS = 2\n" + price.read_text().replace(", 2)", ", CENTS)"))
        test = "from shop.price import CENTS\ndef test_cents():\n    assert CENTS == 2\n"
        (repo / "tests/test_new.py").write_text(test)
        assert finish("test_cents").ok
