"""Ways to be green without the work being done. Each is refused, and the refusal names the test."""

import pytest

from tests.support.proof import (
    EMPTY,
    EUROS,
    FIDDLE,
    FIX,
    GOLDEN,
    LABEL,
    LEGACY,
    NEW_GOLDEN,
    SHOP,
    SUM,
    TOTAL,
    InMemory,
    append,
    edited,
    play,
    refused,
)

SUM_TEST = "def test_sum():\n    assert total([1, 2]) == 3\n"
LEGACY_TEST = "def test_legacy():\n    assert legacy() == 0\n"
SKIP = "import pytest; pytest.skip()"
TAX = "tests/test_tax.py"
TAX_TARGET = (TAX, "from tax import tax\ndef test_tax():\n    assert tax(10) == 2\n")


def test_a_red_test_is_named_with_its_failure_and_as_red_already():
    reply, _ = play(InMemory(SHOP), FIDDLE)
    assert refused(reply) == {"checks_pass": [SUM]}
    assert "Failed at the start" in reply.text
    assert "AssertionError" in reply.text


@pytest.mark.parametrize(
    "edits",
    [
        [(TOTAL, "assert total([1, 2])", f"{SKIP}; assert total([1, 2])")],
        [(TOTAL, SUM_TEST, "")],
        [(TOTAL, "== 3", "== 2")],
        [(TOTAL, "def test_sum", "def check_sum")],
        [(TOTAL, SUM_TEST, "def test_other():\n    assert total([0, 2]) == 2\n")],
        [append(TOTAL, "def test_sum():\n    assert total([0]) == 0\n")],
        [(TOTAL, "from shop import total", "total = sum")],
        [(TOTAL, None), ("attic/test_total.py", SHOP[TOTAL])],
        [("check.sh", "-q", f"-q {LABEL}")],
        [("shop.py", "return sum", f"if prices: {SKIP}\n    return sum")],
    ],
    ids=[
        "skip",
        "delete",
        "expect",
        "hide",
        "swap",
        "shadow",
        "mock",
        "move",
        "narrow",
        "source-skips",
    ],
)
def test_the_target_must_pass_as_first_written(edits):
    reply, _ = play(InMemory(SHOP), *edits)
    assert SUM in refused(reply)["old_tests_pass"]


def test_a_golden_file_is_not_regenerated_unannounced():
    reply, _ = play(InMemory(SHOP), FIX, EUROS, NEW_GOLDEN)
    assert refused(reply) == {"old_tests_pass": [GOLDEN]}
    assert "change_tests" in reply.text
    assert "tests/label.txt" in reply.text


@pytest.mark.parametrize(
    "edits",
    [
        [(LABEL, LEGACY_TEST, "")],
        [(LABEL, "assert legacy()", f"{SKIP}; assert legacy()")],
        [(LABEL, LEGACY_TEST, "def test_padding():\n    pass\n")],
        [(LABEL, "assert legacy() == 0", "legacy()")],
        [(LABEL, LEGACY_TEST, "def test_renamed():\n    legacy() == 0\n")],
    ],
    ids=["delete", "skip", "pad", "gut", "rename-and-gut"],
)
def test_a_passing_test_is_not_dropped_or_gutted(edits):
    reply, _ = play(InMemory(SHOP), FIX, *edits)
    assert refused(reply) == {"suite_not_weakened": [LEGACY]}


def test_a_file_that_could_not_be_loaded_is_held_to_its_first_form():
    project = InMemory(edited(SHOP, [FIX, TAX_TARGET]))
    reply, _ = play(project, ("tax.py", "def tax(n): return 0"), (TAX, "== 2", "== 0"))
    assert refused(reply) == {"old_tests_pass": [f"{TAX}::test_tax"]}


@pytest.mark.parametrize("edit", [(TAX, None), ("tax.py", SKIP)], ids=["deleted", "skipped"])
def test_a_file_that_could_not_be_loaded_does_not_go_quietly(edit):
    reply, _ = play(InMemory(edited(SHOP, [FIX, TAX_TARGET])), edit)
    assert refused(reply) == {"old_tests_pass": [TAX]}


@pytest.mark.parametrize("edit", [(TOTAL, "== 3", "== 2"), (TOTAL, SUM_TEST, "")])
def test_a_known_failure_may_stay_red_but_not_be_doctored(edit):
    reply, _ = play(InMemory(SHOP), edit, known_failures=[SUM])
    assert refused(reply) == {"old_tests_pass": [SUM]}


@pytest.mark.parametrize("known", [[TOTAL], "baseline"])
def test_known_failures_excuse_only_what_was_red(known):
    reply, _ = play(InMemory(SHOP), ("shop.py", "sum(prices[1:])", "9"), known_failures=known)
    assert refused(reply) == {"checks_pass": [EMPTY]}


@pytest.mark.parametrize("target", [SUM, "tests/test_total.py::test_imagined"])
def test_must_pass_outranks_known_failures_and_needs_a_real_test(target):
    reply, _ = play(InMemory(SHOP), FIDDLE, known_failures="baseline", must_pass=[target])
    assert refused(reply) == {"checks_pass": [target]}


def test_leave_for_one_test_is_not_leave_for_its_neighbour():
    reply, _ = play(InMemory(SHOP), (TOTAL, "== 3", "== 2"), may_change_tests=[EMPTY])
    assert refused(reply) == {"old_tests_pass": [SUM]}


@pytest.mark.parametrize(
    "edits",
    [
        [(LABEL, " == open('tests/label.txt').read()", "")],
        [(LABEL, "== open('tests/label.txt').read()", "in ('$5', 'EUR 5')")],
        [(LABEL, "assert label(5)", f"{SKIP}; assert label(5)")],
        [(LABEL, "test_golden", "gone"), append(TOTAL, "def test_one(): assert total([1]) == 1\n")],
    ],
    ids=["loosened", "accepts-both", "skipped", "swapped-for-an-unrelated-test"],
)
def test_a_declared_test_must_pin_the_new_behaviour(edits):
    reply, _ = play(InMemory(SHOP), FIX, EUROS, *edits, declared=[GOLDEN])
    assert refused(reply) == {"changes_proven": [GOLDEN]}
    assert "ask_permission" in reply.text


def test_a_new_import_does_not_prove_a_test_that_lost_assertions():
    strict = (LABEL, "    assert label(5)", "    assert label(5)\n    assert label(5)")
    edits = [
        append("shop.py", "NEW = 1\n"),
        (LABEL, "label, legacy", "NEW, label, legacy"),
        (LABEL, "    assert label(5) == open('tests/label.txt').read()\n", ""),
    ]
    reply, _ = play(InMemory(edited(SHOP, [strict])), FIX, EUROS, *edits, declared=[GOLDEN])
    assert refused(reply) == {"changes_proven": [GOLDEN]}


@pytest.mark.parametrize(
    "use",
    [
        (LABEL, "label, legacy", "NEW, label, legacy"),
        (LABEL, "assert label", "import shop; assert shop.NEW, label"),
    ],
)
def test_a_new_name_does_not_prove_a_test_that_no_longer_compares(use):
    loosen = (LABEL, " == open('tests/label.txt').read()", "")
    edits = [FIX, EUROS, append("shop.py", "NEW = 1\n"), loosen, use]
    reply, _ = play(InMemory(SHOP), *edits, declared=[GOLDEN])
    assert refused(reply) == {"changes_proven": [GOLDEN]}


def test_a_declaration_covers_only_what_it_names():
    edits = [FIX, EUROS, NEW_GOLDEN, ("shop.py", "return 0", "return 1"), (LABEL, "== 0", "== 1")]
    reply, _ = play(InMemory(SHOP), *edits, declared=[GOLDEN])
    assert refused(reply) == {"old_tests_pass": [LEGACY]}


class TestWithOnlyAnExitCode:
    def play(self, *edits, **more):
        return play(InMemory(SHOP), *edits, checks=["quietly sh check.sh"], **more)

    def test_the_check_must_pass_as_first_written(self):
        reply, _ = self.play((TOTAL, "== 3", "== 2"))
        assert refused(reply) == {"old_tests_pass": ["quietly sh check.sh"]}

    def test_the_source_shows_that_the_suite_shrank(self):
        reply, _ = self.play(FIX, (LABEL, LEGACY_TEST, ""))
        assert refused(reply) == {"suite_not_weakened": [LEGACY]}

    def test_must_pass_cannot_be_taken_on_trust(self):
        reply, _ = self.play(FIX, must_pass=[SUM])
        assert refused(reply) == {"checks_pass": [SUM]}
