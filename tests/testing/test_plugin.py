import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.support import OWN_ROLE, OWN_RULES
from tests.support.repos import sh

ROLE = "tests.testing.publisher:publisher"
SUITE = """
import pytest
from rolebound.testing import simulate as start
from tests.testing.publisher import QUESTION, publisher

@pytest.fixture
def role():
    return publisher

@pytest.fixture(scope="module")
def misspelt():
    return start(publisher, files={"post.md": "x"}, commands={"spell": 1}).call("submit", title="A")

def test_empty(simulation):
    simulation.call("submit", title="A").refused("has_words")

def test_spelling(misspelt):
    assert not misspelt.ok

def test_answer(simulation):
    simulation.call("ask", **QUESTION)
    simulation.decide("answer", id="q7", text="Yes.").refused("names_an_open_request")

def test_edit_after_approval(simulate):
    sim = simulate(publisher, files={"post.md": "x"})
    sim.call("submit", title="A")
    sim.decide("approve")
    sim.write("post.md", "y")
    sim.call("publish")
    assert sim.state == "drafting"
"""


@pytest.fixture
def run_pytest(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.chdir(tmp_path)

    def run(source, *options):
        (tmp_path / f"{tmp_path.name}.py").write_text(source)
        code = pytest.main(["-q", "-p", "rolebound", "--import-mode=importlib", *options])
        return code, "".join(capsys.readouterr())

    return run


def test_a_suite_that_does_not_use_it_imports_none_of_the_library(run_pytest):
    Path("test_other.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    assert 'pytest_rolebound' in sys.modules and 'rolebound' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-p", "rolebound"], check=True)


def test_a_plain_failed_assert_shows_the_path(run_pytest):
    code, output = run_pytest(SUITE.replace('== "drafting"', '== "complete"'))
    assert code == 1
    assert output.count("The path of publisher") == 1
    assert "publish REFUSED\n      [as_approved]" in output


def test_a_suite_that_holds_every_guard_passes(run_pytest):
    code, output = run_pytest(SUITE, f"--role-mutation={ROLE}", f"--role-coverage={ROLE}")
    assert code == 0, output
    assert "a test fails without 3 of 3 guards" in output  # The fourth is the library's.
    assert "never taken: approved --publish--> complete" in output
    assert "4 passed" in output


def test_a_surviving_guard_fails_the_session(run_pytest):
    code, output = run_pytest(SUITE.replace("assert not ", ""), f"--role-mutation={ROLE}")
    assert code == 1
    assert "no test misses: well_spelt" in output


def test_conditions_and_ready_made_guards_are_the_users_own(run_pytest, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("paying.py").write_text(
        "from rolebound import Move, call_of, guard\n"
        "from tests.support.shop import support\n"
        "large = guard(name='large')(lambda run, call: True)\n"
        "role = support(Move('serving', call_of('pay'), when=large))\n"
    )
    code, output = run_pytest("def test_nothing(): pass", "--role-mutation=paying:role")
    assert code == 1
    assert "no test misses: large" in output
    assert "no test misses: at_most_1_per_order_id" in output


def test_a_name_that_is_no_role_is_a_usage_error(run_pytest):
    code, output = run_pytest(SUITE, "--role-coverage=tests.testing.publisher:nobody")
    assert code == pytest.ExitCode.USAGE_ERROR
    assert "Give module:name" in output


def test_a_role_beside_its_tests_is_found_and_only_its_own_guards_are_mutated(
    tmp_path, monkeypatch
):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")  # Being installed must be enough.
    (tmp_path / "mine.py").write_text(OWN_ROLE.replace("team.rules", "rules"))
    (tmp_path / "rules.py").write_text(OWN_RULES)
    (tmp_path / "test_mine.py").write_text(
        "from mine import writer\n"
        "def test_manners(simulate):\n"
        "    simulate(writer).call('submit', summary='Now.').refused('says_please')\n"
    )
    # -I, since the `pytest` program does not put the current folder on the path either.
    output = sh(tmp_path, f"{sys.executable} -I -m pytest --role-mutation=mine:writer")
    assert "a test fails without 1 of 1 guards" in output
