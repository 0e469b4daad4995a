"""`start` warns of a check that is red already."""

import pytest

from tests.cli.support import START, Project
from tests.support.proof import SHOP, SUM, plain_pytest  # noqa: F401


def test_the_baseline_is_taken_once_whoever_finishes(project, tmp_path, monkeypatch):
    count = tmp_path / "count"
    monkeypatch.setenv("COUNT", str(count))
    check = "echo >>$COUNT; grep -q mended shop/price.py"
    done = project.ok(*START, "--check", check, "--json", env={"ONLY_AT_THE_START": "1"})
    (warning,) = done.json["warnings"]
    assert f"`{check}` is red already (exit code 1)." in warning
    assert done.err == f"rolebound: warning: {warning}\n"
    project.complete()
    assert count.read_text() == "\n\n"


def test_a_check_that_has_gone_red_since_the_last_proof_is_named(project, tmp_path):
    check = f"--check=test ! -e {tmp_path}/down"
    project.ok(*START, check)
    project.complete()
    (tmp_path / "down").touch()
    assert "is red already" in project.ok(*START[:-1], "r2", check).err


@pytest.mark.parametrize("flags", [("--check", "true"), ("--skip-baseline",)])
def test_no_warning(project, flags):
    assert project.ok(*START, *flags).err == ""


def test_a_missing_program_is_named(project):
    assert "no-such-runner: command not found" in project.ok(*START, "--check=no-such-runner").err


@pytest.mark.slow
@pytest.mark.usefixtures("plain_pytest")
def test_red_tests_are_named(tmp_path):
    done = Project.make(tmp_path / "shop", SHOP).ok(*START, "--scope=**", "--check=sh check.sh")
    assert f"(3 passed, 1 failed; exit code 1): {SUM}." in done.err


@pytest.mark.slow
@pytest.mark.usefixtures("plain_pytest")
def test_a_test_that_only_lacked_a_package_is_no_known_failure(tmp_path):
    test = (
        "import package\ndef test_price():\n    assert 'broken' in open('shop/price.py').read()\n"
    )
    project = Project.make(tmp_path / "shop", {"tests/test_price.py": test})
    (packages := tmp_path / "packages").mkdir()
    check = f"--check=PYTHONPATH={packages}:$PYTHONPATH python -m pytest"
    assert "could not be loaded" in project.ok(*START, check, "--set=known_failures=baseline").err

    (packages / "package.py").touch()
    project.write("shop/price.py", "mended\n")
    project.ok("call", "commit", "message=Break the test")
    refused = project("call", "finish", "summary=Done.")
    assert "Failing: tests/test_price.py::test_price" in refused.out
