"""Each command has a file of its name, and a process imports only the one that it runs."""

import sys
from pathlib import Path

import pytest

from rolebound import cli

ROOT = Path(__file__).parents[2]
IMPORTS = """
import sys
from contextlib import suppress
from rolebound.cli import main
with suppress(SystemExit):
    main(sys.argv[1:])
print(*sys.modules, file=sys.stderr)
"""


def test_the_commands_are_the_files_without_an_underscore():
    files = Path(cli.__file__).parent.glob("[!_]*.py")
    assert sorted(file.stem for file in files) == sorted(cli.COMMANDS)


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_a_command_is_in_the_manual(name):
    assert f"`{name}" in (ROOT / "docs/cli.md").read_text()


def test_no_file_imports_a_command():
    for file in Path(cli.__file__).parent.glob("*.py"):
        text = file.read_text()
        assert "from rolebound.cli import" not in text, file
        assert not [name for name in cli.COMMANDS if f"rolebound.cli.{name}" in text], file


@pytest.mark.parametrize("name", ["hook", "start"])
def test_running_a_command_imports_no_other(project, name):
    done = project.process(name, "--help", program=[sys.executable, "-c", IMPORTS])
    modules = done.err.split()
    assert [other for other in cli.COMMANDS if f"rolebound.cli.{other}" in modules] == [name]
