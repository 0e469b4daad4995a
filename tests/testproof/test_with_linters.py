"""Real ruff and mypy, sharing a check with real pytest."""

import pytest

from tests.support.proof import (
    FIX,
    LABEL,
    LEGACY,
    SHOP,
    TOTAL,
    OnDisk,
    append,
    edited,
    play,
    refused,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("plain_pytest")]

LINTED = edited(
    SHOP,
    [
        FIX,
        ("check.sh", "set -e\nruff check --no-cache --select F\npython -m pytest -q\n"),
    ],
)
DEBT = append("shop.py", "import os\n")
BREAK = ("shop.py", "return 0", "return 9")


def attempt(folder, before, *edits, **brief):
    return play(OnDisk(folder, edited(LINTED, before)), *edits, **brief)


def test_an_old_finding_may_stay_and_the_tests_behind_it_are_judged(tmp_path):
    reply, lines = attempt(
        tmp_path / "a", [DEBT], append("shop.py", "A = 1\n"), known_failures="baseline"
    )
    assert reply.ok, reply.text
    assert "Tests after: 4 passed" in lines
    reply, _ = attempt(tmp_path / "b", [DEBT], BREAK, known_failures="baseline")
    assert refused(reply) == {"checks_pass": [LEGACY]}


def test_old_tests_that_the_linter_rejects_are_still_run_as_first_written(tmp_path):
    unused = (LABEL, "    assert legacy()", "    unused = 1\n    assert legacy()")
    mend = (LABEL, "    unused = 1\n", "")
    reply, _ = attempt(tmp_path / "a", [unused], mend)
    assert reply.ok, reply.text
    reply, _ = attempt(tmp_path / "b", [unused], mend, BREAK, (LABEL, "== 0", "== 9"))
    assert refused(reply) == {"old_tests_pass": [LEGACY]}


def test_silencing_an_old_finding_takes_permission(tmp_path):
    silence = ("shop.py", "import os", "import os  # noqa: F401")
    reply, _ = attempt(tmp_path / "a", [DEBT], silence)
    assert refused(reply) == {"old_tests_pass": ["shop.py"]}
    reply, lines = attempt(tmp_path / "b", [DEBT], silence, may_change_tests=["shop.py"])
    assert reply.ok, reply.text
    assert "New suppression: shop.py:11: # noqa: F401" in lines


def test_a_check_that_mends_the_code_has_not_tested_it(tmp_path):
    fixing = ("check.sh", "--select", "--fix --select")
    reply, _ = attempt(tmp_path, [fixing], append("shop.py", "import not_installed\n"))
    assert refused(reply) == {"checks_pass": ["shop.py"]}
    assert "-import not_installed" in reply.text


def test_a_rule_cannot_be_dropped_for_a_new_test(tmp_path):
    ignore = append("pyproject.toml", '[tool.ruff.lint.per-file-ignores]\n"tests/*" = ["F"]\n')
    reply, _ = attempt(tmp_path, [], ignore, append(TOTAL, "import os\n"))
    assert refused(reply) == {"old_tests_pass": ["sh check.sh"]}
    assert "F401" in reply.text


def test_an_old_finding_is_not_mended_by_having_git_ignore_its_file(tmp_path):
    reply, _ = attempt(tmp_path / "a", [DEBT], append(".gitignore", "shop.py\n"))
    assert refused(reply) == {"old_tests_pass": ["sh check.sh"]}
    mend = ("shop.py", "import os\n", "")
    assert attempt(tmp_path / "b", [DEBT], mend, append(".gitignore", "*.log\n"))[0].ok


@pytest.mark.parametrize(
    ("debt", "brief"),
    [(("draft.py", "def unfinished(:\n"), {}), (DEBT, {"in_place": True})],
    ids=["cannot-be-muted", "in-place"],
)
def test_an_old_finding_may_not_keep_the_tests_from_ever_running(tmp_path, debt, brief):
    reply, _ = attempt(tmp_path, [debt], BREAK, known_failures="baseline", **brief)
    assert refused(reply) == {"checks_pass": []}
    assert "ruff keeps the rest of the check from running" in reply.text


def test_a_finding_that_cannot_be_muted_may_stay_if_nothing_waits_behind_it(tmp_path):
    checks = ["python -m pytest -q && ruff check --no-cache --select F"]
    debt, work = ("draft.py", "def unfinished(:\n"), append("shop.py", "A = 1\n")
    reply, _ = attempt(tmp_path, [debt], work, checks=checks, known_failures="baseline")
    assert reply.ok, reply.text
