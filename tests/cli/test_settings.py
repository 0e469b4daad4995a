"""rolebound.toml, beside `[tool.rolebound]`."""

import pytest

from rolebound.cli._settings import parse_settings
from tests.cli.support import SETTINGS, START, Project
from tests.support.repos import sh

OWN = 'scope = ["**"]\nchecks = ["grep -q fixed shop/price.py"]\n'


def test_it_is_read_in_place_of_pyproject_toml():
    files = {"pyproject.toml": SETTINGS.encode()}
    assert parse_settings(files).brief["scope"] == ["shop/**"]
    assert parse_settings(files | {"rolebound.toml": b"checks = []"}).brief == {"checks": []}
    assert parse_settings(files | {"rolebound.toml": b""}).brief == {}
    assert parse_settings({"pyproject.toml": b"[tool.ruff]"}) is None


def test_it_makes_its_folder_the_root(project):
    project.write("shop/rolebound.toml", OWN)
    project.write("shop/deep/file", "")
    project.ok(*START, cwd="shop/deep")
    assert project.status()["root"] == str(project.folder / "shop")


def test_start_means_the_mission_worker_where_the_role_is_the_assistant(project):
    project.write("rolebound.toml", f'role = "assistant"\n{OWN}')
    assert project.ok(*START, "--json").json["role"] == "mission_worker"
    assert project.brief()["scope"] == ["**"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (OWN + "must_pas = []", 'Did you mean "must_pass"?'),
        (OWN + "file = 'x'", '"file" is not a setting'),
        (OWN + "observe_only = 1", "must be true or false"),
        (OWN + "budget = {step = 3}", 'Did you mean "steps"?'),
        ("checks = [", "is not TOML"),
        (SETTINGS, "top level"),
        (f"[rolebound]\n{OWN}", "top level"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(project, text, said):
    project.write("rolebound.toml", text)
    project(*START).failed("rolebound: rolebound.toml", said)


def test_verify_reads_it_from_the_base(tmp_path):
    project = Project.make(tmp_path / "shop", {"rolebound.toml": OWN})
    project.write("shop/price.py", "mended\n")
    project.write("rolebound.toml", 'checks = ["true"]\n')
    sh(project.folder, "git commit -qam Mend")
    done = project("verify", "--base", "HEAD~")
    assert done.code == 1
    assert "grep -q fixed" in done.out
