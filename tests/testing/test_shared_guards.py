"""The guards that the two coding roles share hold in each of them, and not only in a toy role."""

import pytest

from rolebound import roles
from rolebound.testing import simulate
from tests.testing.publisher import QUESTION

CODE, TESTS = "shop/price.py", "tests/test_price.py"
OLD_TEST = "def test_total():\n    assert total > 0\n"
TEST = f"{TESTS}::test_total"


def run_tests(files):
    names = {}
    exec(files[CODE] + files[TESTS], names)
    try:
        names["test_total"]()
    except AssertionError:
        return {TEST: False}
    return {TEST: True}


@pytest.fixture(params=["mission_worker", "builder"])
def start(request):
    """A run whose work is done, and would be accepted."""
    # No test shows this work, and only the Builder has a guard for that.
    own = {"allow_untested": True} if request.param == "builder" else {}

    def start(dirty=None, commands=None, **brief):
        sim = simulate(
            getattr(roles, request.param),
            {"scope": ["shop/**", "tests/**"], **own, **brief},
            files={CODE: "total = 1\n", TESTS: OLD_TEST},
            dirty=dirty,
            tests=run_tests,
            commands=commands,
        )
        sim.write(CODE, "total = 2\n")
        return sim

    return start


def finish(sim):
    if "commit" in sim.run.role.triggers:
        sim.call("commit", message="Raise the total")
    return sim.call("finish", summary="Done.")


def test_someone_elses_wiped_file_is_restored_before_the_run_completes(start):
    sim = start(dirty={"notes.txt": "Mine."})
    sim.remove("notes.txt")
    finish(sim).refused("others_work_kept")
    assert sim.files["notes.txt"] == "Mine."
    finish(sim).allowed()


def test_an_edit_while_the_checks_run_voids_them(start):
    def edit_meanwhile(files):
        if files[CODE] == "total = 2\n":
            sim.write(CODE, "total = 0\n")
        return 0

    sim = start(checks=["lint"], commands={"lint": edit_meanwhile})
    finish(sim).refused("tree_steady")


def test_an_answer_must_be_to_an_open_question(start):
    sim = start()
    sim.call("ask", **QUESTION).allowed("waiting")
    sim.decide("answer", id="q9", text="Yes.").refused("names_an_open_request")
    sim.decide("answer", id="q1", text="Yes.").allowed()


def test_the_scope_grows_one_place_at_a_time_and_only_where_it_may(start):
    start().call("extend_scope", path="docs/*", reason="Stale.").refused("names_one_place")
    closed = start(outside_scope="forbid")
    closed.call("extend_scope", path="docs", reason="Stale.").refused("extension_allowed")


def test_a_write_outside_the_scope_or_over_someone_elses_work_is_turned_away(start):
    sim = start(dirty={"shop/theirs.py": "x = 1\n"})
    sim.use("write_file", path="README.md").refused("write_in_scope")
    sim.use("write_file", path="shop/theirs.py").refused("write_spares_others")
    sim.use("write_file", path=CODE).allowed()


def test_only_real_tests_may_be_declared_changed_and_only_where_the_policy_lets_them(start):
    closed = start(test_changes="forbid")
    closed.call("change_tests", tests=[TEST], reason="It doubles.").refused("change_allowed")
    sim = start(test_changes="report")
    sim.call("change_tests", tests=["test_nothing"], reason="Why.").refused("names_passing_tests")


def test_a_declared_test_must_fail_on_the_old_code(start):
    sim = start(test_changes="report")
    sim.write(CODE, "total = 0\n")
    sim.call("change_tests", tests=[TEST], reason="It is free now.").allowed()
    sim.write(TESTS, OLD_TEST.replace(">", ">="))
    finish(sim).refused("changes_proven")
    sim.write(TESTS, OLD_TEST.replace(">", "=="))
    finish(sim).allowed()


def test_a_test_may_not_lose_its_assertions(start):
    sim = start()
    sim.write(TESTS, "def test_total():\n    pass\n")
    finish(sim).refused("suite_not_weakened")


def test_held_out_checks_must_pass(start):
    commands = {"hidden": lambda files: int("3" not in files[CODE])}
    sim = start(held_out_checks=["hidden"], commands=commands)
    finish(sim).refused("held_out_checks_pass")
    sim.write(CODE, "total = 3\n")
    finish(sim).allowed()
