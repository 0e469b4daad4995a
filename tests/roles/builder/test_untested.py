"""A Builder that can show nothing needs the coordinator."""

import pytest

from tests.support.builder import (
    COVERS,
    EMPTY,
    FILES,
    PLAN,
    PRICE,
    R_LOOP,
    REFUND,
    REFUND_TEST,
    ROUNDS,
    TESTS,
    edit,
    finish,
    fixed,
    start,
    summary_of,
)

NOT_TESTABLE = {number: {"not_testable": "n/a"} for number in COVERS}
QUESTION = {
    "where": PRICE,
    "choice": "Untested?",
    "consequence": "A return.",
    "options": ["y", "n"],
}


def unfixed(**fields):
    """The checks are green, and the edit mends nothing."""
    files = FILES | {PRICE: FILES[PRICE].replace("sum(prices)", "round(sum(prices), 2)")}
    sim = start(files=files, **fields)
    edit(sim, PRICE, "sum(prices)", "sum(prices, 0)")
    return sim


@pytest.mark.parametrize("covers", [NOT_TESTABLE, COVERS, {"1": ["pytest"], "2": [EMPTY]}])
def test_a_bug_that_no_test_shows_is_not_returned_whatever_covers_the_criteria(covers):
    sim = unfixed(bug=True, checks=["pytest"])
    sim.call("reproduce", item=1, reason="n/a").allowed()
    assert "No test shows the bug" in finish(sim, covers=covers).refused("something_shown").text


def test_nor_is_a_re_entry_that_shows_none_of_its_items():
    sim = unfixed(r_loop=R_LOOP)
    for item in (1, 2):
        sim.call("reproduce", item=item, reason="n/a").allowed()
    finish(sim).refused("something_shown")


def test_nor_is_a_plan_with_no_criterion_shown():
    assert "any criterion" in finish(unfixed(), covers=NOT_TESTABLE).refused("something_shown").text


def test_a_reproduction_shows_something():
    sim = start(bug=True)
    sim.call("reproduce", item=1, tests=[ROUNDS]).allowed()
    edit(sim, PRICE, "sum(prices)", "round(sum(prices), 2)")
    finish(sim, covers=NOT_TESTABLE).allowed("returned")
    assert "No test shows" not in summary_of(sim)


def test_only_the_coordinators_decision_allows_it_and_the_summary_names_them():
    sim = fixed()
    assert not sim.run.call("allow_untested", {"by": "me"}).ok
    sim.call("ask", **QUESTION).allowed("waiting")
    sim.decide("answer", text="No.").allowed()
    finish(sim, covers=NOT_TESTABLE).refused("something_shown")
    sim.call("ask", **QUESTION).allowed("waiting")
    sim.decide("allow_untested", by="conductor").allowed("waiting")
    sim.decide("answer", text="Yes.").allowed()
    finish(sim, covers=NOT_TESTABLE).allowed("returned")
    assert "No test shows any criterion, which conductor allowed." in summary_of(sim)


@pytest.mark.parametrize("fields", [{"allow_untested": True}, {"checks": []}])
def test_the_brief_can_allow_it(fields):
    sim = fixed(**fields)
    finish(sim, covers=NOT_TESTABLE).allowed("returned")
    assert "which the brief allowed" in summary_of(sim)


NO_CRITERIA = PLAN.partition("## Acceptance")[0]
ALWAYS_PASSES = "\ndef test_one():\n    assert total([1]) == 1\n"


@pytest.mark.parametrize("cited", [EMPTY, "pytest", TESTS, f"{TESTS}::test_one"])
@pytest.mark.parametrize("other", [{"not_testable": "n/a"}, [EMPTY]])
def test_tests_that_pass_without_the_change_show_nothing_be_they_old_or_new(cited, other):
    sim = unfixed(checks=["pytest"])
    sim.write(TESTS, sim.files[TESTS] + ALWAYS_PASSES)
    refusal = finish(sim, covers={"1": [cited], "2": other}).refused("something_shown")
    assert "as in a refactoring, ask the coordinator for allow_untested" in refusal.text


@pytest.mark.parametrize("cited", [REFUND, "pytest", TESTS])
def test_a_new_test_that_fails_without_the_change_shows_it_by_any_name(cited):
    sim = unfixed(checks=["pytest"])
    sim.write(TESTS, sim.files[TESTS] + REFUND_TEST)
    edit(sim, PRICE, "sum(prices, 0)", "max(sum(prices), 0)")
    finish(sim, covers={"1": [cited], "2": {"not_testable": "n/a"}}).allowed("returned")


def test_with_no_criteria_the_checks_must_show_the_change():
    refusal = finish(unfixed(plan=NO_CRITERIA), covers={}).refused("something_shown")
    assert "No test shows the change" in refusal.text
    finish(fixed(plan=NO_CRITERIA), covers={}).allowed("returned")


def test_a_known_failure_neither_shows_the_change_nor_hides_it():
    files = FILES | {TESTS: FILES[TESTS] + REFUND_TEST}
    sim = start(plan=NO_CRITERIA, files=files, known_failures=[REFUND, ROUNDS])
    edit(sim, PRICE, "sum(prices)", "sum(prices, 0)")
    finish(sim, covers={}).refused("something_shown")
    edit(sim, PRICE, "sum(prices, 0)", "round(sum(prices), 2)")
    finish(sim, covers={}).allowed("returned")


def test_adopted_work_is_part_of_the_change():
    done = FILES[PRICE].replace("sum(prices)", "round(sum(prices), 2)")
    finish(start(dirty={PRICE: done}, adopt=[PRICE])).allowed("returned")


def test_a_refactoring_returns_once_allowed_and_the_summary_says_what_its_tests_show():
    sim = unfixed()
    finish(sim).refused("something_shown")
    sim.decide("allow_untested", by="conductor").allowed()
    finish(sim).allowed("returned")
    assert "No test shows any criterion, which conductor allowed." in summary_of(sim)
    assert "no more than that nothing broke" in summary_of(sim)


def test_the_summary_names_the_cited_tests_that_passed_all_along():
    sim = fixed()
    finish(sim).allowed()
    (line,) = (line for line in summary_of(sim).splitlines() if "nothing broke" in line)
    assert "empty" in line
    assert "rounds" not in line


UNCHECKED = "Not checked: that the tests which the worker chose are about the plan's bug."


def with_rounding_reproduced(reproduction):
    """A refund's test is red too, and the brief excuses it."""
    files = FILES | {TESTS: FILES[TESTS] + REFUND_TEST}
    sim = start(plan=PLAN + reproduction, bug=True, files=files, known_failures=[REFUND])
    sim.call("reproduce", item=1, tests=[ROUNDS]).allowed()
    edit(sim, PRICE, "sum(prices)", "round(sum(prices), 2)")
    return sim


@pytest.mark.parametrize(
    "reproduction",
    [f"- Before proof: `{REFUND}` fails.", "## Steps to reproduce\n1. Run test_refund."],
)
def test_a_bug_is_not_fixed_while_the_plans_own_reproduction_fails(reproduction):
    sim = with_rounding_reproduced(reproduction)
    assert "test_refund does not pass" in finish(sim).refused("something_shown").text
    edit(sim, PRICE, "sum(prices)", "max(sum(prices), 0)")
    finish(sim).allowed("returned")


@pytest.mark.parametrize(
    ("reproduction", "is_unchecked"),
    [
        (f"## Reproduction\nRun `pytest {ROUNDS}`.", False),
        ("## Reproduction\nOrder two things, and look at the total.", True),
        (f"## Reproduction\nSee `{TESTS}`.\n## Notes\ntest_refund fails too.", True),
    ],
)
def test_the_summary_says_when_nothing_ties_the_tests_to_the_plans_bug(reproduction, is_unchecked):
    sim = with_rounding_reproduced(reproduction)
    finish(sim).allowed("returned")
    assert (UNCHECKED in summary_of(sim)) is is_unchecked
