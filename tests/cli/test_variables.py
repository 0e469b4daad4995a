"""Secret-looking variables: withheld from the checks, named when that matters, and allowed."""

import shutil

import pytest

from tests.cli.support import SETTINGS, START, Project

SECRET = {"SHOP_TOKEN": "not-a-real-one"}
CHECK = ("--check", 'test -n "$SHOP_TOKEN"')


def mend(project):
    (project.folder / "shop/price.py").write_text("mended\n")
    assert project("call", "commit", "message=Mend").code == 0


def finish(project):
    return project("call", "finish", "summary=Mended.", env=SECRET)


def test_a_withheld_variable_is_named_in_the_refusal(tmp_path):
    project = Project.make(tmp_path)
    project(*START, *CHECK, env=SECRET)
    mend(project)
    done = finish(project)
    assert done.code == 1
    assert "mentions them: SHOP_TOKEN" in done.out
    assert "not-a-real-one" not in done.out


@pytest.mark.parametrize(
    ("setting", "flags"), [("", ["--allow-env", "SHOP_TOKEN"]), ('allow_env = ["SHOP_*"]\n', [])]
)
def test_a_flag_or_a_setting_allows_it_for_the_run_its_retry_and_verify(tmp_path, setting, flags):
    project = Project.make(tmp_path, {"pyproject.toml": SETTINGS + setting})
    project(*START, *CHECK, *flags)
    project("abort", "--reason", "Later.")
    assert project("retry").code == 0
    mend(project)
    assert finish(project).code == 0
    assert project("verify", "--base", "HEAD~", *CHECK, *flags, env=SECRET).code == 0


def test_a_record_from_another_machine_gets_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    project = Project.make(tmp_path / "shop")
    project(*START, *CHECK, "--allow-env", "SHOP_TOKEN")
    shutil.rmtree(tmp_path / "state")
    mend(project)
    assert "mentions them: SHOP_TOKEN" in finish(project).out
