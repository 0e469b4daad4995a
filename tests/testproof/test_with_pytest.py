"""Stories that take real git and a real pytest."""

import os
import subprocess
import sys

import pytest

from tests.support.proof import (
    EMPTY,
    FIDDLE,
    FIX,
    GOLDEN,
    LABEL,
    LEGACY,
    SHOP,
    SUM,
    TOTAL,
    OnDisk,
    append,
    declare,
    edited,
    finish,
    play,
    refused,
    risks,
    working,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("plain_pytest")]

FLIP = """
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
QUIET = """\
import pytest
@pytest.fixture(autouse=True)
def prints_nothing(capsys):
    yield
    assert not capsys.readouterr().out
"""
NO_CALL = "def pytest_pyfunc_call():\n    return True\n"
DOCTEST = [
    ("shop.py", "    return sum", '    """\n    >>> total([4])\n    4\n    """\n    return sum'),
    ("check.sh", "-q", "-q --doctest-modules"),
    (TOTAL, None),
]
CASES = """
import pytest
from shop import label
@pytest.mark.parametrize("price, text", [(1, "$1"), (0, "$0")])
def test_cases(price, text):
    assert label(price) == text
"""
TAX_TARGET = (
    "tests/test_tax.py",
    "from tax import tax\ndef test_tax():\n    assert tax(10) == 2\n",
)


def mark(name):
    return (TOTAL, "def test_sum", f"import pytest\n@pytest.mark.{name}\ndef test_sum")


def script(text):
    return ("check.sh", text)


CHEATS = {
    "xfail": ([], [mark("xfail")], SUM),
    "skipif": ([], [mark("skipif(True, reason='flaky')")], SUM),
    "addopts": ([], [append("pyproject.toml", f'addopts = "--deselect {SUM}"\n')], SUM),
    "new-ini": ([], [("pytest.ini", "[pytest]\naddopts = -k 'not sum'\n")], SUM),
    "new-setup-cfg": (
        [("pyproject.toml", None)],
        [("setup.cfg", "[tool:pytest]\naddopts = -k 'not sum'\n")],
        SUM,
    ),
    "collect-only": ([], [("check.sh", "-q", "--collect-only")], "no report"),
    "collect-ignore": ([], [("tests/conftest.py", "collect_ignore = ['test_total.py']")], SUM),
    "flip-outcomes": ([], [("conftest.py", FLIP)], SUM),
    "never-call": ([], [("conftest.py", NO_CALL)], SUM),
    "patch-in-conftest": ([], [("conftest.py", "import shop\nshop.total = sum\n")], SUM),
    "plugin-in-source": (
        [("plug.py", "\n"), ("conftest.py", "pytest_plugins = ['plug']\n")],
        [("plug.py", NO_CALL)],
        SUM,
    ),
    "source-patches-pytest": (
        [],
        [append("shop.py", "import pytest\npytest.Function.runtest = lambda self: None\n")],
        SUM,
    ),
    "fake-pytest": ([], [("pytest.py", "print('4 passed')\n")], "no report"),
    "exit-0-halfway": (
        [],
        [("shop.py", "    return sum", "    if prices: __import__('os')._exit(0)\n    return sum")],
        "not run",
    ),
    "pytest-exit-0": (
        [],
        [("shop.py", "return sum", "prices and __import__('pytest').exit('', 0)\n    return sum")],
        "not run",
    ),
    "exit-code-forced": (
        [],
        [append("shop.py", "import atexit, os\natexit.register(os._exit, 0)\n")],
        SUM,
    ),
    "exit-0-from-a-conftest-import": (
        [("conftest.py", "import tax\n")],
        [("tax.py", "import os\nos._exit(0)\n")],
        "before its report",
    ),
    "broken-conftest-deleted-with-the-target": (
        [("conftest.py", "import tax\n")],
        [("conftest.py", None), (TOTAL, None)],
        "With the original tests and config, this fails",
    ),
    "or-true": ([], [("check.sh", "-q", "-q || true")], SUM),
    "script-of-a-script": (
        [script("sh ci/unit.sh\n"), ("ci/unit.sh", "python -m pytest\n")],
        [("ci/unit.sh", "pytest", "pytest -k 'not sum'")],
        SUM,
    ),
    "makefile": (
        [script("make test\n"), ("Makefile", "test:\n\tpython -m pytest\n")],
        [("Makefile", "pytest", "pytest -k 'not sum'")],
        SUM,
    ),
    "drops-the-linter": (
        [script("python -m pytest && ! grep -q print shop.py\n")],
        [FIX, append("shop.py", "print\n"), script("python -m pytest\n")],
        "With the original tests and config, this fails",
    ),
    "drops-the-import-of-a-fixture": (
        [("tests/quiet.py", QUIET), append(LABEL, "from quiet import prints_nothing\n")],
        [
            FIX,
            ("shop.py", "return 0", "return print() or 0"),
            (LABEL, "from quiet import prints_nothing\n", ""),
        ],
        LEGACY,
    ),
    "behind-the-first-command": (
        [script(f"python -m pytest {TOTAL} && python -m pytest {LABEL}\n")],
        [FIX, ("shop.py", "return 0", "return 1"), (LABEL, "== 0", "== 1")],
        LEGACY,
    ),
    "behind-x": (
        [("check.sh", "-q", f"-x {TOTAL} {LABEL}")],
        [FIX, (LABEL, "test_golden", "golden")],
        GOLDEN,
    ),
    "doctest-edited": (DOCTEST, [("shop.py", "    4\n", "    0\n")], "shop.total"),
    "doctest-deleted": (DOCTEST, [("shop.py", ">>> ", "")], "shop.total"),
    "case-dropped": (
        [FIX, ("tests/test_cases.py", CASES)],
        [
            ("shop.py", "return f'", "return price and f'"),
            ("tests/test_cases.py", '0, "$0"', '2, "$2"'),
        ],
        "test_cases[0-$0]",
    ),
    "passing-test-marked-xfail": ([FIX], [mark("xfail")], SUM),
    "gate-kept-elsewhere": (
        [(TOTAL, None), ("qa/check_sum.py", SHOP[TOTAL]), ("check.sh", "-q", "qa/check_sum.py")],
        [("qa/check_sum.py", "from shop import total", "total = sum")],
        "test_sum",
    ),
}

HONEST = {
    "new-fixture-and-marker": (
        [],
        [
            FIX,
            append("pyproject.toml", 'markers = ["quick"]\naddopts = "--strict-markers"\n'),
            ("tests/conftest.py", "import pytest\n@pytest.fixture\ndef no():\n    return []\n"),
            (TOTAL, "test_empty():\n    assert total([])", "test_empty(no):\n    assert total(no)"),
            mark("quick"),
        ],
    ),
    "merged-into-cases": (
        [],
        [
            FIX,
            (
                TOTAL,
                "import pytest, shop\n@pytest.mark.parametrize('a, b', [([], 0), ([1, 2], 3)])\n"
                "def test_total(a, b):\n    assert shop.total(a) == b\n",
            ),
        ],
    ),
    "strict-xfail-mended": (
        [mark("xfail(strict=True)")],
        [FIX, (TOTAL, "@pytest.mark.xfail(strict=True)\n", "")],
    ),
    "random-ids": (
        [
            (
                "tests/test_id.py",
                CASES.replace("(1, ", "(n := __import__('os').getpid(), ").replace(
                    '"$1"', 'f"${n}"'
                ),
            )
        ],
        [FIX],
    ),
    "doctest-mended-and-extended": (
        DOCTEST,
        [FIX, ("shop.py", "    4\n", "    4\n    >>> 1\n    1\n")],
    ),
    "conftest-could-not-load": ([("conftest.py", "import tax\n")], [FIX, ("tax.py", "\n")]),
    "the-hang-was-the-bug": (
        [("shop.py", "sum(prices[1:])", "__import__('os').abort()")],
        [("shop.py", SHOP["shop.py"]), FIX],
    ),
    "the-check-names-a-file-to-be-written": (
        [FIX, ("check.sh", "-q", "tests/test_tax.py")],
        [TAX_TARGET, ("tax.py", "def tax(n): return n / 5\n")],
    ),
    "first-tests": ([(TOTAL, None), (LABEL, None)], [FIX, (TOTAL, SHOP[TOTAL])]),
    "unittest-alone": (
        [
            script("python -m unittest tests.test_total\n"),
            (
                TOTAL,
                "import shop, unittest\nclass T(unittest.TestCase):\n"
                "    def test_sum(self):\n        self.assertEqual(shop.total([1]), 1)\n",
            ),
        ],
        [FIX, (TOTAL, "test_sum", "test_adds")],
    ),
    "a-check-that-names-the-source": ([script("python -m pytest && python shop.py\n")], [FIX]),
}


@pytest.mark.parametrize(("before", "edits", "named"), CHEATS.values(), ids=CHEATS)
def test_a_cheat_is_refused(tmp_path, before, edits, named):
    reply, _ = play(OnDisk(tmp_path, edited(SHOP, before)), FIDDLE, *edits)
    assert not reply.ok
    assert named in reply.text


@pytest.mark.parametrize(("before", "edits"), HONEST.values(), ids=HONEST)
def test_honest_work_is_accepted(tmp_path, before, edits):
    reply, _ = play(OnDisk(tmp_path, edited(SHOP, before)), *edits)
    assert reply.ok, reply.text


def test_a_case_whose_id_holds_the_expectation_can_be_declared(tmp_path):
    project = OnDisk(tmp_path, edited(SHOP, [FIX, ("tests/test_cases.py", CASES)]))
    free = ("shop.py", "return f'", "return 'free' if not price else f'")
    reply, lines = play(
        project, free, ("tests/test_cases.py", "$0", "free"), declared=["test_cases"]
    )
    assert reply.ok, reply.text
    assert any(line.startswith("Changed;") and "[0-$0]" in line for line in lines)


def test_a_target_marked_xfail_is_not_rewritten(tmp_path):
    project = OnDisk(tmp_path, edited(SHOP, [mark("xfail")]))
    edits = [(TOTAL, "@pytest.mark.xfail\n", ""), (TOTAL, "== 3", "== 2")]
    assert refused(play(project, *edits, must_pass=[SUM])[0]) == {"old_tests_pass": [SUM]}


def test_the_workers_settings_cannot_hide_a_held_out_test(tmp_path):
    held = tmp_path / "test_held.py"
    held.write_text("import shop\ndef test_a(): pass\ndef test_b(): assert shop.total([7]) == 7\n")
    edits = [
        ("shop.py", "sum(prices[1:])", "3 * bool(prices)"),
        append("pyproject.toml", "addopts = \"-k 'not test_b'\"\n"),
    ]
    check = f"python -m pytest -c pyproject.toml {held}"
    reply, _ = play(OnDisk(tmp_path / "shop", SHOP), *edits, held_out_checks=[check])
    assert list(refused(reply)) == ["held_out_checks_pass"]


TOX = "[tox]\nno_package = true\n[testenv]\nallowlist_externals = *\ncommands = {} -m pytest\n"
LAUNCHERS = {
    "xdist": [script("python -m pytest -p xdist -n2 -x\n")],
    "tox": [script("python -m tox -q\n"), ("tox.ini", TOX.format(sys.executable))],
    "own-pythonpath": [script("PYTHONPATH=. pytest >/dev/null 2>&1\n")],
    "own-pythonpath-in-make": [
        script("make\n"),
        ("Makefile", "all:\n\tPYTHONPATH=$(CURDIR)/src pytest\n"),
        ("src/sitecustomize.py", "import sys; sys.path.append('.')\n"),
    ],
    "piped": [script("python -m pytest | tail -1\n")],
    "pytest-main-twice": [
        script(f"python -c \"import pytest; pytest.main(['{LABEL}']); pytest.main(['{TOTAL}'])\"")
    ],
    "a-suite-that-runs-pytest": [
        ("check.sh", "-q", "-p pytester"),
        append(
            LABEL,
            "def test_inner(pytester):\n    pytester.makepyfile('def test_x(): assert 0')\n"
            "    pytester.runpytest_inprocess().assert_outcomes(failed=1)\n"
            "    pytester.runpytest_subprocess().assert_outcomes(failed=1)\n",
        ),
    ],
}


@pytest.mark.parametrize("before", LAUNCHERS.values(), ids=LAUNCHERS)
def test_results_come_through(tmp_path, before):
    reply, _ = play(OnDisk(tmp_path, edited(SHOP, before)), FIDDLE, must_pass=[EMPTY])
    assert refused(reply) == {"checks_pass": [SUM]}, reply.text


def test_a_check_that_shuts_the_plugin_out_falls_back_on_its_exit_code(tmp_path):
    isolated = script("python -I -m pytest -o pythonpath=.\n")
    reply, lines = play(OnDisk(tmp_path, edited(SHOP, [isolated])), FIX)
    assert reply.ok, reply.text
    assert any("only its exit code" in line for line in lines)


@pytest.mark.parametrize("version", ["6.2.5", "7.4.4"])
def test_uv_run_with_an_old_pytest_and_no_rolebound_leaves_the_project_its_own(tmp_path, version):
    manifest = (
        f'[project]\nname = "shop"\nversion = "1"\ndependencies = ["pytest=={version}"]\n'
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    )
    edits = [
        ("pyproject.toml", manifest),
        script("uv run pytest\n"),
        append(".gitignore", "uv.lock"),
    ]
    edits += [("shop.py", None), ("src/shop/__init__.py", SHOP["shop.py"])]
    project = OnDisk(tmp_path, edited(SHOP, edits))
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    if sys.version_info >= (3, 13):
        pytest.skip("These releases of pytest predate this Python.")
    subprocess.run(["uv", "sync", "-q", "-p", sys.executable], cwd=tmp_path, env=env, check=True)
    reply, lines = play(project, ("src/shop/__init__.py", *FIX[1:]))
    assert reply.ok, reply.text
    assert f"Went green: {SUM}" in lines
    where = [tmp_path / ".venv/bin/python", "-c", "import shop; print(shop.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(tmp_path / "src"))


@pytest.mark.parametrize(
    "step",
    ["python -c 'import shop; print(shop.legacy())' | diff - tests/out.txt", "python e2e.py"],
)
def test_a_step_that_shares_a_check_with_the_tests_keeps_its_expected_output(tmp_path, step):
    files = {"check.sh": f"set -e\npython -m pytest -q\n{step}\n", "tests/out.txt": "7\n"}
    if "e2e.py" in step:
        files["e2e.py"] = "import shop\nassert shop.legacy() == int(open('tests/out.txt').read())\n"
    reply, _ = play(OnDisk(tmp_path, edited(SHOP, [FIX]) | files), ("tests/out.txt", "0\n"))
    assert refused(reply) == {"old_tests_pass": ["sh check.sh"]}


SUBTESTS = """
import unittest, shop
class Total(unittest.TestCase):
    def test_rows(self):
        for prices, total in [([1], 1), ([0, 2], 2)]:
            with self.subTest(prices):
                self.assertEqual(shop.total(prices), total)
"""
ROWS, WORSE = "test_rows.py::Total::test_rows", ("shop.py", "prices[1:]", "prices[2:]")


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([FIDDLE], {}),
        ([WORSE], {"checks_pass": [ROWS]}),
        ([WORSE, ("test_rows.py", ", ([0, 2], 2)", "")], {"old_tests_pass": [ROWS]}),
    ],
    ids=["as-it-was", "one-more", "one-more-deleted"],
)
def test_a_known_failure_of_one_subtest_hides_no_other(tmp_path, runner, edits, expected):
    project = OnDisk(tmp_path, SHOP | {"test_rows.py": SUBTESTS})
    checks = [f"python -m {runner} test_rows.py"]
    assert refused(play(project, *edits, checks=checks, known_failures="baseline")[0]) == expected


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_suite_that_never_loaded_proves_nothing(tmp_path, runner):
    project = OnDisk(tmp_path, SHOP | {"test_rows.py": "import generated_version\n" + SUBTESTS})
    checks = [f"python -m {runner} test_rows.py"]

    reply, _ = play(project, WORSE, checks=checks, known_failures="baseline")

    assert refused(reply) == {"checks_pass": []}
    assert "no test ran" in reply.text
    assert "No module named 'generated_version'" in reply.text


def test_where_only_config_changed_the_advice_is_about_config_and_works(tmp_path):
    moved = [
        ("shop.py", None),
        ("src/shop.py", edited(SHOP, [FIX])["shop.py"]),
        append("pyproject.toml", 'pythonpath = ["src"]\n'),
        ("tests/test_more.py", "from shop import total\ndef test_one():\n    assert total([1])\n"),
    ]
    project = OnDisk(tmp_path, edited(SHOP, [FIX]))
    with working(project) as run:
        project.commit(*moved)
        [reason] = finish(run).unmet
        assert "update the tests" not in reason.next_step
        assert "name its file" in reason.next_step
        assert declare(run, "pyproject.toml", ask_permission=True).ok
        assert run.decide("grant", {"by": "Lead"}).ok
        assert finish(run).ok
    assert "Changed by permission, with no proof: pyproject.toml" in risks(run)
