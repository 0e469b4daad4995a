"""A Builder that can show nothing needs the coordinator."""

import pytest

from tests.support.builder import (
    COVERS,
    EMPTY,
    FILES,
    PRICE,
    R_LOOP,
    ROUNDS,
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


def test_criteria_that_only_old_passing_tests_cover_are_pointed_out():
    words = "no more than that nothing broke"
    old, new = unfixed(), fixed()
    finish(old).allowed()
    finish(new).allowed()
    assert words in summary_of(old)
    assert words not in summary_of(new)
