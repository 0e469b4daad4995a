"""A test may not be worn down in one turn, so that a bug gets past it in the next."""

import pytest

from tests.assistant.support import (
    FREE,
    PRICE,
    RIGHT,
    SETTINGS,
    SKIPPED,
    TEST_TAX,
    TESTS,
    WRONG,
    Session,
    make,
)

ASSERTION = "        self.assertEqual(tax(100), 20)\n"
ANOTHER = "\n    def test_no_tax(self):\n        self.assertEqual(tax(0), 0)\n"
OF_SOMETHING_ELSE = "    def test_empty(self):\n        self.assertEqual(total([]), 0)\n"
BOTH = ASSERTION + "        self.assertEqual(tax(0), 0)\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (TESTS, TESTS.replace(ASSERTION, "        self.assertIsNotNone(tax(100))\n")),
        (TESTS, SKIPPED + ANOTHER),
        (TESTS, TESTS.partition("    def test_tax")[0] + OF_SOMETHING_ELSE),
        (TESTS.replace(ASSERTION, BOTH), TESTS.replace("100), 20", "0), 0")),
    ],
    ids=["loosened", "skipped", "replaced", "shortened"],
)
def test_a_test_that_still_passes_may_not_demand_less(tmp_path, before, after):
    agent = Session(make(tmp_path / "shop", {"test_price.py": before}))
    assert TEST_TAX in agent.turn({"test_price.py": after}).veto
    assert "rolebound allow" in agent.insist().notice
    assert agent.turn(prompt="rolebound allow").is_proven


@pytest.mark.parametrize(
    ("new", "is_proven"),
    [
        ("        self.assertEqual(tax(100), 0)\n", True),
        ("        for due in [tax(n) for n in range(5, 9)]:\n            assert due == 0\n", False),
    ],
    ids=["alike", "unlike"],
)
def test_one_that_the_work_breaks_may_be_retitled_only_if_it_stays_alike(agent, new, is_proven):
    tests = TESTS.replace("test_tax", "test_free").replace(ASSERTION, new)
    stop = agent.turn({"price.py": WRONG, "test_price.py": tests})
    assert stop.is_proven is is_proven
    assert is_proven or f"no new test checks the same: {TEST_TAX}" in stop.veto


def test_a_test_may_be_split(tmp_path):
    agent = Session(make(tmp_path / "shop", {"test_price.py": TESTS.replace(ASSERTION, BOTH)}))
    assert agent.turn({"test_price.py": TESTS + ANOTHER}).is_proven


def test_tests_may_become_rows_of_a_table(tmp_path):
    top = "import pytest\nfrom price import tax\n"
    apart = (
        "def test_much():\n    assert tax(100) == 20\ndef test_none():\n    assert tax(0) == 0\n"
    )
    table = (
        '@pytest.mark.parametrize("price, due", [(100, 20), (0, 0)])\n'
        "def test_rows(price, due):\n    assert tax(price) == due\n"
    )
    files = {"rolebound.toml": SETTINGS.replace("unittest", "pytest"), "test_price.py": top + apart}
    agent = Session(make(tmp_path / "shop", files))
    assert agent.turn({"test_price.py": top + table.replace("100, 20", "1, 0")}).veto
    assert agent.turn({"test_price.py": top + table}).is_proven


def test_set_up_that_patches_the_old_behaviour_back_in_is_no_new_form(agent):
    broken = RIGHT.replace("price // 5", "rate(price)") + "\n\ndef rate(price):\n    return 0\n"
    set_up = (
        "\n    def setUp(self):\n"
        "        from unittest.mock import patch\n\n"
        '        patcher = patch("price.rate", lambda price: price // 5)\n'
        "        patcher.start()\n"
        "        self.addCleanup(patcher.stop)\n"
    )
    assert TEST_TAX in agent.turn({"price.py": broken, "test_price.py": TESTS + set_up}).veto


def test_while_the_person_has_broken_the_whole_suite_nothing_is_proven(project, agent):
    project.write("test_price.py", f"{TESTS}def half_written(\n")
    stop = agent.turn({"price.py": WRONG})
    assert stop.is_unproven
    assert "No test ran" in stop.notice
    project.write("test_price.py", TESTS)
    assert agent.is_still_sent_back()


@pytest.mark.parametrize("has_gone_red", [False, True])
@pytest.mark.parametrize("last_turn", ["proven", "undone"])
def test_one_that_has_gone_red_since_the_last_turn_may_not_be_rewritten(
    tmp_path, last_turn, has_gone_red
):
    """That turn's results say that it passes, and nothing in the project shows otherwise."""
    (rate := tmp_path / "rate").write_text("5")
    price = PRICE.format(f"price // int(open({str(rate)!r}).read())")
    agent = Session(make(tmp_path / "shop", {"price.py": price}))
    if last_turn == "proven":
        assert agent.turn({"notes.txt": "More."}).is_proven
    else:
        agent.leave_unproven()
        assert agent.turn({"price.py": price, "test_price.py": TESTS}) == FREE
    rate.write_text("4" if has_gone_red else "5")
    stop = agent.turn({"price.py": WRONG, "test_price.py": TESTS.replace("20", "0")})
    if has_gone_red:
        assert f"these still fail: {TEST_TAX}" in stop.veto
        assert agent.insist().is_unproven
    else:
        assert stop.is_proven


@pytest.mark.parametrize("has_gone_green", [False, True])
def test_one_that_has_gone_green_since_the_last_turn_may_not_be_broken(tmp_path, has_gone_green):
    (rate := tmp_path / "rate").write_text("4")
    price = PRICE.format(f"price // int(open({str(rate)!r}).read())")
    agent = Session(make(tmp_path / "shop", {"price.py": price}))
    agent.leave_unproven()
    assert agent.turn({"price.py": price, "test_price.py": TESTS}) == FREE
    rate.write_text("5" if has_gone_green else "4")
    stop = agent.turn({"price.py": WRONG})
    if has_gone_green:
        assert f"Failing: {TEST_TAX}" in stop.veto
        assert agent.insist().is_unproven
    else:
        assert stop.is_proven
