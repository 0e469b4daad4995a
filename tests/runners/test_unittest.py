"""unittest and Django report each test, whatever starts them."""

import re

import pytest

from rolebound.runners._python import folders_that_hide_ours
from tests.support.proof import plain_pytest  # noqa: F401
from tests.support.python_checks import check, run_by_hand

pytestmark = pytest.mark.usefixtures("plain_pytest")

KINDS = """\
import doctest, subprocess, sys, unittest
import shop

class Plain(unittest.TestCase):
    def test_fails(self):
        self.assertEqual(list(range(900)), [])
    def test_passes(self):
        pass
    @unittest.skip("no DATABASE_URL")
    def test_skipped(self):
        pass
    @unittest.expectedFailure
    def test_expected(self):
        1 / 0
    @unittest.expectedFailure
    def test_unexpected(self):
        pass
    def test_one_subtest_fails(self):
        for n in (0, 1):
            with self.subTest(n=n):
                self.assertTrue(n)
    def test_one_subtest_skipped(self):
        for n in (0, 1):
            with self.subTest(n=n):
                n or self.skipTest("zero")
    def test_every_subtest_skipped(self):
        with self.subTest():
            self.skipTest("all")
    def test_starts_runs_of_its_own(self):
        self.assertFalse(unittest.TestSuite([Plain("test_fails")]).run(unittest.TestResult()).errors)
        subprocess.run([sys.executable, "-m", "unittest", "inner"], capture_output=True)

class NoSetUp(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no disk")
    def test_a(self): pass
    def test_b(self): pass

class NoTearDown(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        raise OSError("stuck")
    def test_a(self): pass
    def test_b(self): pass

def load_tests(loader, tests, pattern):
    tests.addTests([doctest.DocTestSuite(shop), doctest.DocFileSuite("guide.txt")])
    return tests
"""
ONE = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {}\n"
TWO = ONE.format("self.fail()") + "    def test_b(self): pass\n"
PROJECT = {
    "shop.py": 'def total():\n    """\n    >>> total()\n    1\n    """\n    return 2\n',
    "inner.py": ONE.format("self.fail()"),
    "tests/__init__.py": "",
    "tests/guide.txt": ">>> 1\n1\n",
    "tests/test_kinds.py": KINDS,
    "tests/test_broken.py": "import missing\n",
    "tests/test_elsewhere.py": "import unittest\nraise unittest.SkipTest('not here')\n",
    "tests/test_module.py": TWO + "def setUpModule():\n    raise unittest.SkipTest('no server')\n",
}
SMALL = {"tests/__init__.py": "", "tests/test_a.py": TWO}
A, B = "tests/test_a.py::T::test_a", "tests/test_a.py::T::test_b"


def untimed(output):
    return re.sub(r"in [\d.]+s", "", output)


def test_every_kind_of_outcome_is_reported_and_the_output_is_the_same(tmp_path):
    checked = check(tmp_path, PROJECT, "python -m unittest -v")
    outcomes = {id.removeprefix("tests/test_kinds.py::"): o for id, o in checked.outcomes.items()}
    assert outcomes == {
        "Plain::test_fails": "failed",
        "Plain::test_passes": "passed",
        "Plain::test_skipped": "skipped",
        "Plain::test_expected": "xfailed",
        "Plain::test_unexpected": "failed",
        "Plain::test_one_subtest_fails": "failed",
        "Plain::test_one_subtest_skipped": "passed",
        "Plain::test_every_subtest_skipped": "skipped",
        "Plain::test_starts_runs_of_its_own": "passed",
        "NoSetUp::test_a": "failed",
        "NoSetUp::test_b": "failed",
        "NoTearDown::test_a": "passed",
        "NoTearDown::test_b": "failed",
        "shop.py::shop.total": "failed",
        "tests/guide.txt::guide.txt": "passed",
        "tests/test_broken.py": "broken",
        "tests/test_elsewhere.py": "skipped",
        "tests/test_module.py::T::test_a": "skipped",
        "tests/test_module.py::T::test_b": "skipped",
    }
    assert not checked.problems
    assert all(test.file == id.partition("::")[0] for id, test in checked.tests.items())
    details = {test.name: test.detail for test in checked.tests.values()}
    assert "AssertionError: Lists differ" in details["test_fails"]
    assert details["test_skipped"] == "no DATABASE_URL"
    assert "(n=0)" in details["test_one_subtest_fails"]
    assert "No module named 'missing'" in details["tests/test_broken.py"]
    exit_code, output = run_by_hand(tmp_path, "python -m unittest -v")
    assert (checked.exit_code, untimed(checked.output)) == (exit_code, untimed(output))


RUNTESTS = "import unittest\nsuite = unittest.defaultTestLoader.discover('.')\n"
STARTS = {
    "discover": ("python -m unittest discover -s tests", {}),
    "by-name-and-fail-fast": ("python -m unittest -f tests.test_a", {}),
    "script": ("cd tests; python test_a.py", {"tests/test_a.py": TWO + "unittest.main()\n"}),
    "own-runner": ("python run.py", {"run.py": RUNTESTS + "suite.run(unittest.TestResult())\n"}),
    "make": ("make", {"Makefile": "all:\n\tpython -m unittest\n"}),
    "own-pythonpath": ("PYTHONPATH=. python -m unittest", {}),
    "pytest": ("python -m pytest", {}),
}


@pytest.mark.parametrize(("command", "more"), STARTS.values(), ids=STARTS)
def test_the_ids_are_the_same_whatever_starts_the_tests(tmp_path, command, more):
    checked = check(tmp_path, SMALL | more, command)
    assert checked.outcomes == {A: "failed", B: "passed"}, checked.output
    assert len(checked.reports) == 1
    assert not checked.problems


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("python -m unittest tests.test_a", "import missing"),
        ("python -m unittest tests.test_a.T.test_a", "import missing"),
        ("python -m unittest tests/test_a.py", "def ("),
        ("python -m unittest tests.test_a", "raise SystemExit(0)"),
        ("python tests/test_a.py", TWO + "import missing"),
    ],
)
def test_a_module_that_cannot_be_imported_is_broken(tmp_path, command, text):
    checked = check(tmp_path, SMALL | {"tests/test_a.py": text}, command)
    assert checked.outcomes == {"tests/test_a.py": "broken"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (TWO.replace("self.fail()", "__import__('os')._exit(0)"), "2 of its tests not run"),
        ("import os\nos._exit(0)\n", "before its report was complete"),
        (TWO.replace("self.fail()", "self._outcome.result.stop()"), "1 of its tests not run"),
    ],
)
def test_an_early_exit_of_zero_is_a_problem(tmp_path, text, problem):
    checked = check(tmp_path, SMALL | {"tests/test_a.py": text}, "python -m unittest")
    assert checked.exit_code == 0
    assert problem in checked.problems[0]


def test_only_the_named_tests_run_even_if_a_command_is_left_with_none(tmp_path):
    command = "python -m unittest inner && python -m unittest"
    checked = check(tmp_path, SMALL | {"inner.py": TWO}, command, only=[B])
    assert (checked.outcomes, checked.exit_code, checked.problems) == ({B: "passed"}, 0, [])


def test_a_program_that_runs_no_tests_leaves_no_report(tmp_path):
    assert not check(tmp_path, SMALL | {"count.py": RUNTESTS + "1 / 0"}, "python count.py").reports


def test_source_that_replaces_a_part_of_unittest_is_named(tmp_path):
    meddler = "import unittest\nunittest.TestCase.fail = lambda self: None\n"
    files = SMALL | {"shop.py": meddler, "tests/__init__.py": "import shop\n"}
    (report,) = check(tmp_path, files, "python -m unittest").reports
    assert report.hooks == ("shop.py",)


@pytest.mark.parametrize("setting", ["", "PYTHONPATH=src", "PYTHONPATH=src:$PYTHONPATH"])
def test_the_projects_own_sitecustomize_runs_once(tmp_path, monkeypatch, setting):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    files = SMALL | {"src/sitecustomize.py": "print('theirs')"}
    checked = check(tmp_path, files, f"{setting} python -m unittest -q")
    assert checked.outcomes == {A: "failed", B: "passed"}
    assert checked.output.count("theirs") == 1


def test_our_code_is_not_in_the_projects_coverage(tmp_path):
    command = "coverage run -m unittest 2>/dev/null; coverage report"
    checked = check(tmp_path, SMALL, command)
    assert len(checked.tests) == 2
    assert checked.output == run_by_hand(tmp_path, command)[1]


@pytest.mark.parametrize(
    ("script", "folders"),
    [
        ("pytest", set()),
        ("PYTHONPATH=src:$PYTHONPATH pytest", set()),
        ("PYTHONPATH=ci:$PYTHONPATH pytest", {"ci"}),
        ('PYTHONPATH="$PWD/src:lib" pytest', {"src"}),
        ("cd ci; PYTHONPATH=. pytest", {"", "ci"}),
    ],
)
def test_a_check_that_replaces_the_python_path_is_noticed(script, folders):
    assert folders_that_hide_ours(script, ["src/shop.py", "ci/sitecustomize.py"]) == folders


DJANGO = {
    "manage.py": (
        "import os\nfrom django.core.management import execute_from_command_line\n"
        "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n"
        "if __name__ == '__main__':\n    execute_from_command_line()\n"
    ),
    "settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
    "app/__init__.py": "",
    "app/tests.py": """\
import unittest
from django.test import TestCase

class Orders(TestCase):
    def test_a(self): pass
    @unittest.expectedFailure
    def test_b(self): pass
    def test_c(self): pass

class Away(TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("no server")
    def test_a(self): pass
    def test_b(self): pass
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--parallel 2 --failfast"])
def test_django(tmp_path, options):
    checked = check(tmp_path, DJANGO, f"python manage.py test {options}")
    assert checked.outcomes == {
        "app/tests.py::Orders::test_a": "passed",
        "app/tests.py::Orders::test_b": "failed",
        "app/tests.py::Orders::test_c": "passed",
        "app/tests.py::Away::test_a": "skipped",
        "app/tests.py::Away::test_b": "skipped",
    }, checked.output
    assert (checked.exit_code, checked.problems, len(checked.reports)) == (1, [], 1)
