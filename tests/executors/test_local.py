import tracemalloc

import pytest

from rolebound.errors import ExecutorError
from rolebound.executors import SubprocessExecutor
from rolebound.ports import Command
from tests.executors.support import ProcessContract


class TestContract(ProcessContract):
    def make_executor(self):
        return SubprocessExecutor()

    def test_a_signal_is_told_from_an_exit_code(self, sh):
        outcome = sh("kill -TERM 0")
        assert (outcome.exit_code, outcome.ended_by) == (None, "signal")
        assert sh("exit 143").exit_code == 143

    def test_the_quickest_commands_get_no_noise_from_the_supervisor(self, sh):
        assert {sh(":").stderr for _ in range(30)} == {b""}

    def test_a_flood_of_output_costs_bounded_memory(self, sh):
        tracemalloc.start()
        try:
            assert sh("head -c 100000000 /dev/zero").truncated
            assert tracemalloc.get_traced_memory()[1] < 8 << 20
        finally:
            tracemalloc.stop()

    def test_the_loss_of_the_supervisor_is_no_success(self, sh):
        assert sh("sleep 0.2; kill -9 $PPID; sleep 60").ended_by == "signal"


@pytest.mark.parametrize("allowed", ["MODEL_API_KEY", ["MODEL_*"]])
def test_a_secret_can_be_allowed(monkeypatch, allowed):
    monkeypatch.setenv("MODEL_API_KEY", "one-1")
    monkeypatch.setenv("OTHER_API_KEY", "two-2")
    environment = SubprocessExecutor(allow_env=allowed).environment()
    assert environment["MODEL_API_KEY"] == "one-1"
    assert "OTHER_API_KEY" not in environment


def test_an_environment_that_is_not_inherited_is_exact():
    command = Command(argv=("env",), cwd="/", env={"A": "é"}, inherit_env=False)
    assert SubprocessExecutor().run(command).stdout.decode() == "A=é\n"


def test_a_program_is_found_as_a_shell_in_its_folder_would(tmp_path):
    (tmp_path / "tool").write_text("#!/bin/sh\necho mine")
    (tmp_path / "tool").chmod(0o755)
    for fields in ({"argv": ("./tool",)}, {"argv": ("tool",), "env": {"PATH": "."}}):
        assert SubprocessExecutor().run(Command(cwd=str(tmp_path), **fields)).stdout == b"mine\n"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"argv": ()}, "no program"),
        ({"argv": ("true", "a\0b")}, "NUL"),
        ({"argv": ("true", "\ud800")}, "encode"),
        ({"argv": ("true",), "env": {"A=B": ""}}, "no variable name"),
        ({"argv": ("true", "x" * (1 << 22))}, "too long"),
        ({"argv": ("./data",)}, "format error"),
    ],
)
def test_what_cannot_be_started_says_why(tmp_path, fields, reason):
    (tmp_path / "data").write_bytes(b"\0\0")
    (tmp_path / "data").chmod(0o755)
    with pytest.raises(ExecutorError, match=reason):
        SubprocessExecutor().run(Command(cwd=str(tmp_path), **fields))
