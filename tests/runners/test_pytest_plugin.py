"""What pytest reports of skips, subtests and failures."""

import subprocess
import sys

import pytest

from tests.support.programs import needs
from tests.support.proof import plain_pytest  # noqa: F401
from tests.support.python_checks import check

pytestmark = pytest.mark.usefixtures("plain_pytest")

SUBTESTS = """\
import unittest

class T(unittest.TestCase):
    def test_skips_one(self):
        for n in (0, 1):
            with self.subTest(n=n):
                n or self.skipTest("zero")

    def test_fails_one(self):
        for n in (0, 1):
            with self.subTest(n=n):
                self.assertTrue(n)

    def test_skips_one_and_fails(self):
        with self.subTest():
            self.skipTest("first")
        self.fail("second")
"""
CAUSES = """\
import pytest

@pytest.mark.skipif(True, reason="no DATABASE_URL")
def test_skipped(): pass

@pytest.mark.xfail(reason="not yet")
def test_expected(): assert 0

def test_long():
    raise ValueError("what went wrong\\n" + "and more\\n" * 400)
"""


@pytest.mark.parametrize("options", ["", "--tb=no"])
def test_a_result_says_why(tmp_path, options):
    away = "import pytest\npytest.skip('no server', allow_module_level=True)"
    files = {"test_a.py": CAUSES, "test_b.py": away, "test_c.py": "import missing"}
    checked = check(tmp_path, files, f"python -m pytest {options}")
    details = {test.name: test.detail for test in checked.tests.values()}
    assert "ValueError: what went wrong" in details.pop("test_long")
    assert "No module named 'missing'" in details.pop("test_c.py")
    assert details == {
        "test_skipped": "no DATABASE_URL",
        "test_expected": "not yet",
        "test_b.py": "no server",
    }


def assert_subtests_are_reported(checked):
    assert (checked.exit_code, checked.problems) == (1, []), checked.output
    assert {test.name: test.outcome for test in checked.tests.values()} == {
        "test_skips_one": "passed",
        "test_fails_one": "failed",
        "test_skips_one_and_fails": "failed",
    }, checked.output


def test_subtests_count_for_their_test(tmp_path):
    assert_subtests_are_reported(check(tmp_path, {"test_a.py": SUBTESTS}, "python -m pytest"))


@pytest.mark.slow
@needs("uv")
def test_subtests_under_pytest_8_with_its_plugin(tmp_path):
    install = ["uv", "pip", "install", "-q", "-p", sys.executable, "--target", tmp_path / "old"]
    subprocess.run([*install, "pytest==8.3.5", "pytest-subtests==0.14.1"], check=True)
    command = f"PYTHONPATH=$PYTHONPATH:{tmp_path}/old python -m pytest -p pytest_subtests.plugin"
    checked = check(tmp_path / "shop", {"test_a.py": SUBTESTS}, command)
    assert "pytest-8.3.5" in checked.output
    assert_subtests_are_reported(checked)
