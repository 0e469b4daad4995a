import pytest

from rolebound.roles._builder.reproductions import blames_syntax
from tests.support.builder import (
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

FIRST_PASS = {PRICE: FILES[PRICE].replace("sum(prices)", "round(sum(prices), 2)")}


def re_entry(**options):
    """Item 1 has its test, and item 2 its reason."""
    sim = start(r_loop=R_LOOP, dirty=FIRST_PASS, **options)
    sim.write(TESTS, FILES[TESTS] + REFUND_TEST)
    sim.call("reproduce", item="2", reason="It is only prose.").allowed()
    return sim


def fix_refunds(sim):
    edit(sim, PRICE, "sum(prices)", "max(sum(prices), 0)")


def test_a_bug_is_reproduced_before_it_is_fixed():
    assert start().state == "building"
    sim = start(bug=True)
    assert sim.state == "reproducing"
    sim.call("reproduce", item="bug", tests=[ROUNDS]).allowed("building")
    edit(sim, PRICE, "sum(prices)", "round(sum(prices), 2)")
    finish(sim).allowed("returned")
    assert f"Item 1: `{ROUNDS}` failed before the fix." in summary_of(sim)


def test_a_bug_that_was_fixed_first_cannot_be_returned_or_reproduced():
    sim = fixed(bug=True)
    finish(sim).refused("reproduced_first")
    sim.call("reproduce", item=1, tests=[ROUNDS]).refused("fails_before_the_fix")


def test_a_surfaced_criterion_is_reproduced():
    sim = fixed(plan=PLAN.replace("nothing.", "nothing. (surfaced: by review)"))
    assert "An empty basket" in finish(sim).refused("reproduced_first").text


def test_every_item_is_reproduced_and_a_return_without_goes_back_to_reproducing():
    sim = re_entry()
    assert sim.state == "building"
    sim.write(TESTS, FILES[TESTS])
    assert "(1) A refund" in finish(sim).refused("reproduced_first").text
    assert sim.state == "reproducing"


def test_a_re_entry_adopts_its_earlier_pass_and_lists_what_no_test_can_show():
    sim = re_entry()
    assert "The uncommitted work is yours" in sim.run.briefing()
    sim.call("reproduce", item=1, tests=[TESTS]).allowed()
    fix_refunds(sim)
    finish(sim).allowed()
    assert [seen.tests for seen in sim.handoff.reproductions] == [(REFUND,), ()]
    assert sim.handoff.went_green == (REFUND,)
    assert "Item 2: no test can show it, says the worker: It is only prose." in summary_of(sim)


@pytest.mark.parametrize("arguments", [{"item": 3, "tests": [REFUND]}, {"item": 1, "reason": " "}])
def test_a_reproduction_names_a_listed_item_and_tests_or_a_reason(arguments):
    re_entry().call("reproduce", **arguments).refused("names_an_item")


@pytest.mark.parametrize(("test", "words"), [(EMPTY, "do not fail"), ("imagined", "no such test")])
def test_every_test_named_must_be_seen_to_fail(test, words):
    step = re_entry().call("reproduce", item=1, tests=[REFUND, test])
    assert words in step.refused("fails_before_the_fix").text
    assert step.unmet[0].facts["tests"] == [test]


def test_breaking_the_code_reproduces_nothing():
    sim = re_entry()
    edit(sim, PRICE, "return round", "return 1 + round")
    step = sim.call("reproduce", item=1, tests=[EMPTY]).refused("fails_before_the_fix")
    assert "as it was at the start" in step.text


def test_a_test_that_is_bent_after_it_was_reproduced_must_still_pass_as_it_was():
    sim = re_entry()
    sim.call("reproduce", item=1, tests=[REFUND]).allowed()
    edit(sim, TESTS, "([-1]) == 0", "([-1]) == -1")
    finish(sim).refused("reproductions_pass")
    fix_refunds(sim)
    edit(sim, TESTS, "([-1]) == -1", "([-1]) == total([-2]) == 0")
    finish(sim).allowed()


def test_a_reproducing_test_is_kept():
    sim = re_entry()
    sim.call("reproduce", item=1, tests=[REFUND]).allowed()
    fix_refunds(sim)
    sim.write(TESTS, FILES[TESTS])
    finish(sim).refused("reproductions_pass")


def test_a_wrong_reproduction_can_be_replaced_and_the_summary_says_so():
    sim = re_entry()
    edit(sim, TESTS, "([-1]) == 0", "([-1]) == 7")
    sim.call("reproduce", item=1, tests=[REFUND]).allowed()
    edit(sim, TESTS, "== 7", "== 0")
    sim.call("reproduce", item=1, tests=[REFUND]).allowed()
    fix_refunds(sim)
    finish(sim).allowed()
    assert "Item 1 was reproduced again" in summary_of(sim)


def test_a_check_that_reports_no_tests_is_named_by_its_command():
    def exit_code(files):
        return int("refund" in files[TESTS] and "max(" not in files[PRICE])

    sim = re_entry(checks=["make test"], commands={"make test": exit_code})
    sim.call("reproduce", item=1, tests=["make test"]).allowed()
    covers = {"1": ["make test"], "2": ["make test"]}
    edit(sim, TESTS, "test_refund", "test_nothing")
    finish(sim, covers=covers).refused("reproductions_pass")
    fix_refunds(sim)
    finish(sim, covers=covers).allowed()


def test_a_reproducing_test_keeps_an_assertion():
    sim = re_entry()
    sim.call("reproduce", item=1, tests=[REFUND]).allowed()
    fix_refunds(sim)
    edit(sim, TESTS, "assert total([-1]) == 0", "total([-1])")
    assert "lost its assertions" in finish(sim).refused("reproductions_pass").text


@pytest.mark.parametrize(
    ("detail", "unparsable"),
    [
        ("E   SyntaxError: invalid syntax", True),
        ("E   ImportError: cannot import name 'tax'", False),
        ("SyntaxError: The requested module does not provide an export named 'tax'", False),
    ],
)
def test_a_file_that_does_not_parse_is_told_from_one_that_lacks_a_name(detail, unparsable):
    assert blames_syntax(detail) is unparsable
