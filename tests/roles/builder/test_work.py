import pytest
from attrs import frozen

from rolebound import Decision, Move, State, roles
from rolebound.testing import simulate
from tests.support.builder import (
    COVERS,
    EMPTY,
    FILES,
    LABEL,
    PLAN,
    PRICE,
    TESTS,
    edit,
    finish,
    fixed,
    run_tests,
    start,
    summary_of,
)


def extension_lines(sim):
    return [line for line in summary_of(sim).splitlines() if line.startswith("scope-extension:")]


def test_the_suite_must_be_green():
    sim = start()
    edit(sim, PRICE, "sum(prices)", "sum(prices, 0)")
    finish(sim).refused("checks_pass", "covers_pass")


def test_a_test_may_not_be_weakened():
    sim = start()
    edit(sim, TESTS, "== 0.3", "> 0")
    finish(sim).refused("old_tests_pass", "something_shown")


def test_changing_a_passing_test_is_a_decision_gate():
    sim = fixed()
    sim.call("change_tests", tests=[EMPTY], reason="A fee applies.").allowed("waiting")
    assert "A fee applies." in sim.handoff.open_gates[0]
    sim.decide("grant").allowed("building")
    edit(sim, PRICE, "return round", "return 1 if not prices else round")
    edit(sim, TESTS, "([]) == 0", "([]) == 1")
    finish(sim).allowed()


def test_the_builder_does_not_commit():
    sim = fixed()
    sim.git_commit("Round")
    finish(sim).refused("nothing_committed")


def test_someone_elses_commit_can_be_disowned():
    sim = start()
    sim.write("NOTES.md", "Theirs.")
    sim.git_commit("Notes")
    edit(sim, PRICE, "sum(prices)", "round(sum(prices), 2)")
    sim.decide("disown", paths=["NOTES.md"]).allowed()
    finish(sim).allowed()


def test_work_outside_the_plan_needs_an_extension_and_gives_a_line():
    sim = fixed()
    edit(sim, LABEL, "title", "upper")
    finish(sim).refused("in_scope")
    sim.call("extend_scope", path=f"./{LABEL}", reason="Shouting.").allowed()
    finish(sim).allowed()
    assert extension_lines(sim) == [f"scope-extension: {LABEL}:label"]


JS = """\
import { a } from "./a.js";

export async function load(id) {
  return a(id);
}

// The rate.
export const RATE = 2;
"""
GO = "package lib\n\nfunc (c *Cart) Add() {\n\tc.n++\n}\n\nfunc Empty() {}\n"
LIB = {"lib/a.py": FILES[LABEL], "lib/b.js": JS, "lib/c.go": GO, "lib/d.txt": "one\n"}


@pytest.mark.parametrize(
    ("path", "old", "new", "edits"),
    [
        ("lib/a.py", "(name)", "(name, n=1)", ["lib/a.py:label", "lib/a.py:code"]),
        ("lib/a.py", "def code", "print()\ndef code", ["lib/a.py"]),
        ("lib/a.py", "def label", "import os\ndef label", ["lib/a.py"]),
        ("lib/b.js", "a(id)", "a(id + 1)", ["lib/b.js:load"]),
        ("lib/b.js", "= 2;", "= 3;\nclass Tax {}", ["lib/b.js:RATE", "lib/b.js:Tax"]),
        ("lib/b.js", "./a.js", "./z.js", ["lib/b.js"]),
        ("lib/c.go", "++", "--", ["lib/c.go:Add"]),
        ("lib/d.txt", "one", "two", ["lib/d.txt"]),
    ],
)
def test_an_extension_to_a_folder_gives_a_line_for_each_symbol_that_changed(path, old, new, edits):
    sim = fixed(files=FILES | LIB)
    edit(sim, path, old, new)
    sim.call("extend_scope", path="lib", reason="It is needed.").allowed()
    finish(sim).allowed()
    assert extension_lines(sim) == [f"scope-extension: {each}" for each in edits]


def test_only_edits_beyond_the_plan_give_lines():
    sim = fixed(files=FILES | LIB)
    edit(sim, PRICE, "/ 5", "/ 4")
    sim.write("shop/refund.py", "def refund():\n    return 0\n")
    for folder in ("shop", "lib"):
        sim.call("extend_scope", path=folder, reason="It may be needed.").allowed()
    finish(sim).allowed()
    assert sim.handoff.scope_extensions == (f"{PRICE}:tax", "shop/refund.py:refund")


def test_a_symbol_that_the_plan_does_not_name_needs_an_extension():
    sim = fixed()
    edit(sim, PRICE, "/ 5", "/ 4")
    assert f"{PRICE}:tax" in finish(sim).refused("symbols_in_scope").text
    sim.call("extend_scope", path=PRICE, symbol="tax()", reason="It is rounded too.").allowed()
    finish(sim).allowed()
    assert extension_lines(sim) == [f"scope-extension: {PRICE}:tax"]


def test_an_extension_to_one_symbol_does_not_open_the_rest_of_its_file():
    sim = fixed()
    edit(sim, LABEL, "title", "upper")
    sim.call("extend_scope", path=LABEL, symbol="code", reason="Codes.").allowed()
    finish(sim).refused("symbols_in_scope")


def test_adding_tests_is_always_in_scope():
    sim = fixed(scope=[PRICE])
    sim.use("write_file", path="tests/test_new.py").allowed()
    sim.write("tests/test_new.py", "def test_new():\n    assert 1 + 1 == 2\n")
    finish(sim).allowed()
    assert extension_lines(sim) == []
    assert "unbounded" not in summary_of(sim)


def test_a_plan_that_names_no_path_is_unbounded_and_says_so():
    sim = fixed(plan=PLAN.replace("In `shop/price.py`, r", "R"))
    edit(sim, LABEL, "title", "upper")
    finish(sim).allowed()
    assert "The scope was unbounded" in summary_of(sim)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [(LABEL, "[:3]", "[ : 3 ]"), (LABEL, "name", "word"), (TESTS, "    ", "\t")],
)
def test_churn_outside_the_plan_is_refused_even_with_an_extension(path, old, new):
    sim = fixed()
    edit(sim, path, old, new)
    sim.call("extend_scope", path=path, reason="Tidier.").allowed()
    finish(sim).refused("no_churn")


def test_moving_a_file_outside_the_plan_is_churn():
    sim = fixed()
    sim.remove(LABEL)
    sim.write("shop/labels.py", FILES[LABEL])
    sim.call("extend_scope", path="shop", reason="Tidier.").allowed()
    assert "moved to shop/labels.py" in finish(sim).refused("no_churn").text


def test_files_in_the_plan_and_test_data_may_be_laid_out_anew():
    sim = fixed(scope=["shop/"], files={**FILES, "tests/prices.json": "[1,2]"})
    edit(sim, LABEL, "name", "word")
    sim.write("tests/prices.json", "[1, 2]\n")
    finish(sim).allowed()


def test_the_summary_gives_the_size_of_the_diff_and_a_budget_caps_it():
    sim = fixed(max_diff_lines=2)
    sim.write("tests/more.txt", "one\n")
    finish(sim).refused("diff_within_budget")
    sim.write("tests/more.txt", b"\0\n\n")
    finish(sim).allowed()
    assert "2 file(s), +1 -1 lines" in summary_of(sim)


def test_on_a_first_pass_uncommitted_files_are_someone_elses():
    sim = fixed(dirty={PRICE: FILES[PRICE] + "# Mine.\n"})
    assert "others_work_untouched" in finish(sim).refused().codes


def test_giving_up_leaves_the_work_and_says_so():
    sim = fixed()
    sim.call("give_up", status="blocked", reason="No rates.").allowed("blocked")
    assert "round(" in sim.files[PRICE]
    assert "was left in the work tree" in summary_of(sim)


def test_unfinished_work_that_was_committed_is_not_said_to_be_uncommitted():
    sim = fixed()
    sim.git_commit("Round the total")
    sim.call("give_up", status="blocked", reason="No rates.").allowed("blocked")
    assert "uncommitted" not in summary_of(sim)
    assert "HEAD has moved" in summary_of(sim)


def test_the_summary_gives_the_covers_of_the_last_finish():
    @frozen(kw_only=True)
    class Accept(Decision):
        """Take it."""

    @frozen(kw_only=True)
    class SendBack(Decision):
        """Have it done again."""

    reviewed = roles.builder.with_state(
        State("in_review", status="waiting"),
        Move("in_review", Accept, "returned"),
        Move("in_review", SendBack, "building"),
        before="returned",
    )
    sim = simulate(reviewed, {"plan": PLAN, "scope": None}, files=FILES, tests=run_tests)
    edit(sim, PRICE, "sum(prices)", "round(sum(prices), 2)")
    finish(sim).allowed("in_review")
    sim.decide("send_back").allowed()
    finish(sim, covers={**COVERS, "2": {"not_testable": "It never was."}}).allowed("in_review")
    sim.decide("accept").allowed("returned")
    assert sim.handoff.criteria[1].not_testable == "It never was."
