"""Good work is accepted, and the handoff says what was proved."""

import pytest

from rolebound.ports import Outcome
from rolebound.runners._native import render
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
)

CHANGED = "Changed; fails on the old code and passes on the new: "
GREEN = edited(SHOP, [FIX])


def accepted(*edits, files=SHOP, **more):
    reply, lines = play(InMemory(files), *edits, **more)
    assert reply.ok, reply.text
    return lines


def test_the_handoff_shows_the_proof():
    lines = accepted(FIX, append(TOTAL, "def test_one():\n    assert total([1]) == 1\n"))
    assert lines[0].startswith("The checks passed on tree ")
    assert lines[1:6] == [
        "Tests before: 3 passed, 1 failed",
        "Tests after: 5 passed",
        f"Went green: {SUM}",
        f"Added: {TOTAL}::test_one",
        f"Gate file changed: {TOTAL}",
    ]
    assert "verified" not in " ".join(lines).lower()


@pytest.mark.parametrize(
    ("edits", "line"),
    [
        ([(TOTAL, "test_empty", "test_none")], f"Renamed: {EMPTY} to {TOTAL}::test_none"),
        ([(TOTAL, "test_sum", "test_adds")], f"Renamed: {SUM} to {TOTAL}::test_adds"),
        (
            [(TOTAL, None), ("tests/unit/test_adding.py", SHOP[TOTAL])],
            f"Renamed: {SUM} to tests/unit/test_adding.py::test_sum",
        ),
        ([(TOTAL, "total([]) == 0", "not total([])")], f"Edited: {EMPTY}"),
        (
            [
                ("tests/helpers.py", "def same(a, b):\n    assert a == b\n"),
                (TOTAL, "from shop", "from tests.helpers import same\nfrom shop"),
                (TOTAL, "assert total([]) == 0", "same(total([]), 0)"),
            ],
            f"Edited: {EMPTY}",
        ),
        (
            [
                (
                    LABEL,
                    "test_legacy():\n    assert legacy() == 0",
                    "test_x(): assert '7' in label(7)",
                )
            ],
            f"Removed or skipped: {LEGACY}",
        ),
    ],
    ids=["rename", "rename-the-target", "move", "rewrite", "extract-a-helper", "replace"],
)
def test_tests_that_pass_as_first_written_may_be_reshaped_and_are_listed(edits, line):
    assert line in accepted(FIX, *edits)


def test_reformatting_is_no_edit():
    lines = accepted(FIX, (LABEL, "'", '"'), (TOTAL, "[1, 2]", "[\n1,\n2,\n]"))
    assert not [line for line in lines if line.startswith("Edited")]


def test_a_new_test_that_is_skipped_is_listed():
    lines = accepted(FIX, append(TOTAL, "def test_hard():\n    import pytest; pytest.skip()\n"))
    assert f"Added, but skipped or marked as failing: {TOTAL}::test_hard" in lines


def test_a_lost_assertion_is_listed():
    files = edited(SHOP, [(TOTAL, "== 0\n", "== 0\n    assert total([0]) == 0\n")])
    lines = accepted(FIX, (TOTAL, "    assert total([0]) == 0\n", ""), files=files)
    assert f"Lost assertions: {EMPTY} (2 to 1)" in lines


@pytest.mark.parametrize("name", [GOLDEN, "test_golden", LABEL, "./tests/test_l*.py"])
def test_a_declared_change_of_behaviour_is_proved(name):
    assert CHANGED + GOLDEN in accepted(FIX, EUROS, NEW_GOLDEN, declared=[name])


def test_a_declared_test_may_be_renamed_and_rewritten():
    old = "test_golden():\n    assert label(5) == open('tests/label.txt').read()"
    new = "test_euros():\n    text = label(7)\n    assert text.split() == ['EUR', '7']"
    assert CHANGED + GOLDEN in accepted(FIX, EUROS, (LABEL, old, new), declared=[GOLDEN])


def test_a_renamed_function_takes_its_tests_along():
    renames = [(path, "legacy", "zero") for path in ("shop.py", LABEL)]
    lines = accepted(FIX, *renames, declared=[LEGACY])
    assert CHANGED + LEGACY in lines
    assert any("only by a missing name" in line for line in lines)


def test_leave_to_remove_a_test_is_enough_though_its_old_file_no_longer_loads():
    edits = [
        ("shop.py", "def legacy():\n    return 0\n", ""),
        (LABEL, "label, legacy", "label"),
        (LABEL, "def test_legacy():\n    assert legacy() == 0\n", ""),
    ]
    lines = accepted(FIX, *edits, may_change_tests=[LEGACY])
    assert f"Changed by permission, with no proof: {LEGACY}" in lines


@pytest.mark.parametrize("leave", [GOLDEN, "tests/label.txt", "tests/", "tests/**"])
def test_the_brief_can_give_leave_by_test_or_by_path(leave):
    lines = accepted(FIX, EUROS, NEW_GOLDEN, may_change_tests=[leave])
    assert any(line.startswith("Changed by permission") for line in lines)


@pytest.mark.parametrize("known", [[SUM], [TOTAL], "baseline"])
def test_a_known_failure_may_stay_red(known):
    lines = accepted(FIDDLE, append(TOTAL, "NOTED = 1\n"), known_failures=known, must_pass=[EMPTY])
    assert f"Known failure, still red: {SUM}" in lines


def test_a_target_that_could_not_be_loaded_goes_green():
    target = (
        "tests/test_tax.py",
        "from tax import tax\ndef test_tax():\n    assert tax(10) == 2\n",
    )
    lines = accepted(("tax.py", "def tax(n): return n / 5"), files=edited(GREEN, [target]))
    assert "Went green: tests/test_tax.py::test_tax" in lines


def test_new_source_with_a_name_like_a_tests_is_not_taken_away():
    mode = ("test_mode.py", "def add(prices): return sum(prices)")
    use = ("shop.py", "return sum(prices[1:])", "from test_mode import add; return add(prices)")
    assert f"Went green: {SUM}" in accepted(mode, use)


@pytest.mark.parametrize(
    ("checks", "lint"),
    [
        (["sh check.sh", "lint"], "unused = 1\n"),
        (["lint && sh check.sh"], "import shop as unused\n"),
    ],
)
def test_a_linter_may_object_to_the_old_tests(checks, lint):
    def script(line, checkout):
        if "lint" in line and b"unused" in checkout.files[TOTAL]:
            return Outcome(exit_code=1)
        return Outcome(exit_code=0) if line == "lint" else None

    project = InMemory(edited(SHOP, [append(TOTAL, lint)]), script)
    reply, _ = play(project, FIX, (TOTAL, lint, ""), checks=checks)
    assert reply.ok, reply.text


def test_the_new_form_is_found_among_other_new_tests():
    old = "test_golden():\n    assert label(5) == open('tests/label.txt').read()"
    new = "test_a(): assert label(1)\ndef test_b(): assert label(1)[0] == 'E'"
    assert CHANGED + GOLDEN in accepted(FIX, EUROS, (LABEL, old, new), declared=[GOLDEN])


def test_a_new_form_may_crash_the_runner_on_the_old_code():
    def script(line, checkout):
        if b"$" in checkout.files["shop.py"] and b"EUR" in checkout.files["tests/label.txt"]:
            checkout.put(f"{checkout.exchange}/a.jsonl", render([], ended=False))
            return Outcome(exit_code=1)
        return None

    reply, lines = play(InMemory(SHOP, script), FIX, EUROS, NEW_GOLDEN, declared=[GOLDEN])
    assert reply.ok, reply.text
    assert any("only by a missing name or a crash" in line for line in lines)


def test_a_project_gets_its_first_tests():
    files = edited(GREEN, [(TOTAL, None), (LABEL, None)])
    assert f"Added: {SUM}" in accepted((TOTAL, SHOP[TOTAL]), files=files)


def test_an_exit_code_alone_is_accepted_and_called_that():
    lines = accepted(FIX, checks=["quietly"])
    assert "`quietly` gave no results per test, so only its exit code counts." in lines


@pytest.mark.parametrize("name", ["quietly", "tests/label.txt"])
def test_with_only_an_exit_code_behaviour_can_change_by_permission(name):
    lines = accepted(EUROS, NEW_GOLDEN, files=GREEN, checks=["quietly"], may_change_tests=[name])
    assert f"Changed by permission, with no proof: {name}" in lines


def test_no_checks_is_unproven():
    assert "The brief has no checks, so the work is unproven." in accepted(FIDDLE, checks=[])
