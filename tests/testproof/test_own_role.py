"""A user's role, written with public names alone, on real git and a real pytest."""

import pytest
from attrs import frozen

from rolebound import Action, Move, Run, Unmet, define, fact, guard, proof
from rolebound.facts import judged_trees
from tests.support.proof import OnDisk

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("plain_pytest")]

CHECK = "python -m pytest -q"
BRIEF = {"id": "T1", "goal": "Add up", "checks": [CHECK]}
PASSES = "from shop import total\n\n\ndef test_empty():\n    assert total([]) == 0\n"
FAILS = "from shop import total\n\n\ndef test_sum():\n    assert total([1, 2]) == 3\n"
CANNOT_LOAD = "from shop import tax\n\n\ndef test_tax():\n    assert tax(0) == 0\n"
SKIPS = "import pytest\n\n\ndef test_later():\n    pytest.skip()\n"
MARKED = "import pytest\n\n\n@pytest.mark.xfail\ndef test_known():\n    assert False\n"
FIXED = "def total(prices):\n    return sum(prices)\n"


@frozen
class ShowFailure(Action):
    """Show that a test fails."""


@frozen
class Deliver(Action):
    """Hand the fix over."""


@pytest.fixture
def shop(tmp_path):
    files = {
        ".gitignore": "__pycache__/\n",
        "shop.py": "def total(prices):\n    return sum(prices[1:])\n",
        "tests/test_old.py": PASSES,
    }
    return OnDisk(tmp_path / "shop", files)


def start(shop, rule):
    role = define(
        "fixer",
        states=["testing", "fixing"],
        moves=[
            Move("testing", ShowFailure, "fixing", guards=[rule]),
            Move("fixing", Deliver, "complete"),
        ],
        policies=[proof.policy(["testing", "fixing"])],
        brief=proof.CheckedBrief,
    )
    return Run.start(role, BRIEF, **shop.ports)


def observe(shop, wanted, *edits):
    """What a guard that declares this fact is given, after these edits."""
    seen = []

    @guard(wanted)
    def looks(run, action, value):
        seen.append(value)
        return True

    with start(shop, looks) as run:
        shop.commit(*edits)
        reply = run.call("show_failure", {})
        assert reply.ok, reply.text
    return seen[0]


@guard(proof.results)
def a_test_fails(run, action, results):
    if not any(test.outcome == "failed" for test in results.tests):
        yield Unmet("No test fails.")


def test_a_guard_takes_a_failure_but_neither_an_error_nor_a_skip(shop):
    with start(shop, a_test_fails) as run:
        for text in (CANNOT_LOAD, SKIPS):
            shop.commit(("tests/test_new.py", text))
            assert [unmet.code for unmet in run.call("show_failure", {}).unmet] == ["a_test_fails"]
        shop.commit(("tests/test_new.py", FAILS))
        assert run.call("show_failure", {}).ok
        assert run.call("deliver", {}).unmet[0].code == "checks_pass"
        shop.commit(("shop.py", FIXED))
        assert run.call("deliver", {}).ok


def test_results_give_each_test_its_outcome_and_find_it_by_name(shop):
    files = {"fails": FAILS, "unloaded": CANNOT_LOAD, "skips": SKIPS, "marked": MARKED}
    results = observe(shop, proof.results, *((f"tests/test_{n}.py", t) for n, t in files.items()))

    assert {test.id: test.outcome for test in results.tests} == {
        "tests/test_old.py::test_empty": "passed",
        "tests/test_fails.py::test_sum": "failed",
        "tests/test_unloaded.py": "error",
        "tests/test_skips.py::test_later": "skipped",
        "tests/test_marked.py::test_known": "skipped",
    }
    assert [(check.command, check.passed) for check in results.checks] == [(CHECK, False)]
    assert "assert 2 == 3" in results.named("test_sum")[0].excerpt
    assert [t.outcome for t in results.named("tests/test_unloaded.py::test_tax")] == ["error"]
    assert results.named("test_nothing") == ()
    names = ["test_empty", "test_sum", "test_later", "test_nothing", "tests", CHECK]
    assert list(filter(results.passes, names)) == ["test_empty"]


def test_a_new_test_can_be_run_on_the_old_code(shop):
    @fact(slow=True)
    def then_and_now(context):
        trees = context.get(judged_trees)
        return [
            proof.run_tests(context, ["test_sum"], code=tree, tests=trees.after).tests
            for tree in (trees.before, trees.after)
        ]

    found = observe(shop, then_and_now, ("tests/test_new.py", FAILS), ("shop.py", FIXED))
    assert [[test.outcome for test in tests] for tests in found] == [["failed"], ["passed"]]


def test_the_last_results_run_nothing_and_a_tree_is_run_once(shop):
    @fact(slow=True)
    def looks_twice(context):
        before, results = proof.last_results(context), context.get(proof.results)
        context.afresh().get(proof.results)
        runs = context.run.notes(proof.CheckRun)
        return [before, proof.last_results(context) == results, len(runs)]

    assert observe(shop, looks_twice, ("shop.py", FIXED)) == [None, True, 1]


def test_the_source_shows_which_tests_check_nothing(shop):
    @fact(slow=True)
    def weak(context):
        tests, start = context.get(proof.results).tests, context.get(judged_trees).before
        found = (
            proof.cannot_fail(context, tests),
            proof.lost_assertions(context, tests, since=start),
        )
        return [[test.id for test in each] for each in found]

    edits = [
        ("tests/test_old.py", "assert total([]) == 0", "total([])"),
        ("tests/test_new.py", "def test_nothing():\n    pass\n"),
    ]
    assert observe(shop, weak, *edits) == [
        ["tests/test_new.py::test_nothing"],
        ["tests/test_old.py::test_empty"],
    ]
