"""What every executor promises."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event, Timer
from typing import Any

import pytest

from rolebound.errors import ExecutorError
from rolebound.ports import Command, Executor, Outcome

Shell = Callable[..., Outcome]


class ExecutorContract:
    """Inherit from this in a class named `Test...`, and supply `make_executor`.

    The commands need a POSIX shell, and to share the test's temporary folder with the host.
    """

    def make_executor(self) -> Executor:
        """Make the executor to test."""
        raise NotImplementedError

    @pytest.fixture
    def executor(self) -> Executor:
        return self.make_executor()

    @pytest.fixture
    def sh(self, executor: Executor, tmp_path: Path) -> Shell:
        def sh(line: str, cancel: Event | None = None, **fields: Any) -> Outcome:
            fields = {"timeout": 30, "writable": (str(tmp_path),), **fields}
            command = Command(argv=("/bin/sh", "-c", line), cwd=str(tmp_path), **fields)
            return executor.run(command, cancel=cancel)

        return sh

    @pytest.fixture
    def survivors(self, tmp_path: Path) -> Iterator[Callable[[], bool]]:
        """Whether any process still has the pipe `alive` open for writing."""
        os.mkfifo(tmp_path / "alive")
        pipe = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)

        def survivors() -> bool:
            try:
                return os.read(pipe, 1) != b""
            except BlockingIOError:
                return True

        yield survivors
        os.close(pipe)

    def test_a_failure_is_an_outcome_with_both_streams(self, sh: Shell) -> None:
        outcome = sh(r"printf 'out\377\r\n'; printf err >&2; exit 1")
        assert (outcome.exit_code, outcome.ended_by, outcome.truncated) == (1, "exit", False)
        assert (outcome.stdout, outcome.stderr) == (b"out\xff\r\n", b"err")

    def test_a_killed_command_is_no_success(self, sh: Shell) -> None:
        assert sh("kill -9 $$").exit_code != 0

    def test_arguments_are_not_shell_text(self, executor: Executor, tmp_path: Path) -> None:
        words = ("$HOME", "a b", "*", "", "--é;")
        outcome = executor.run(Command(argv=("printf", "%s\n", *words), cwd=str(tmp_path)))
        assert tuple(outcome.stdout.decode().splitlines()) == words

    def test_it_runs_in_its_folder(self, sh: Shell, tmp_path: Path) -> None:
        (tmp_path / "given").write_text("text")
        assert sh("cat given > made").exit_code == 0
        assert (tmp_path / "made").read_text() == "text"

    def test_a_missing_program_or_folder_is_an_error(
        self, executor: Executor, tmp_path: Path
    ) -> None:
        with pytest.raises(ExecutorError, match="no-such-program"):
            executor.run(Command(argv=("no-such-program",), cwd=str(tmp_path)))
        with pytest.raises(ExecutorError, match="no-such-folder"):
            executor.run(Command(argv=("true",), cwd=str(tmp_path / "no-such-folder")))

    def test_it_reads_only_the_input_that_it_is_given(self, sh: Shell) -> None:
        data = bytes(range(256)) * 2000
        assert sh("cat").stdout == b""
        assert sh("cat", stdin=data).stdout == data
        assert sh("true", stdin=data).exit_code == 0

    def test_variables_are_laid_over_the_environment(self, executor: Executor, sh: Shell) -> None:
        inherited = executor.environment().get("HOME", "")
        assert sh('printf %s "$HOME,$A"', env={"A": "1"}).stdout.decode() == f"{inherited},1"
        assert sh('printf %s "$HOME"', env={"HOME": "/other"}).stdout == b"/other"
        assert sh('printf %s "$HOME,$A"', env={"A": "1"}, inherit_env=False).stdout == b",1"

    def test_long_output_keeps_its_start_and_end(self, sh: Shell) -> None:
        outcome = sh("echo first; yes | head -c 500000; echo last; echo err >&2", max_output=1000)
        assert (outcome.exit_code, outcome.truncated, outcome.stderr) == (0, True, b"err\n")
        assert outcome.stdout.startswith(b"first\n")
        assert outcome.stdout.endswith(b"last\n")
        assert len(outcome.stdout) <= 1000

    def test_a_timeout_ends_every_process(self, sh: Shell, survivors: Callable[[], bool]) -> None:
        outcome = sh("exec 3>alive; trap '' TERM; sleep 60 & sleep 60", timeout=0.3)
        assert (outcome.exit_code, outcome.ended_by) == (None, "timeout")
        assert not survivors()

    def test_cancelling_ends_every_process(self, sh: Shell, survivors: Callable[[], bool]) -> None:
        cancel = Event()
        Timer(0.2, cancel.set).start()
        outcome = sh("exec 3>alive; sleep 60 & sleep 60", cancel)
        assert (outcome.exit_code, outcome.ended_by) == (None, "cancel")
        assert not survivors()

    def test_what_is_cancelled_already_never_starts(self, sh: Shell, tmp_path: Path) -> None:
        cancel = Event()
        cancel.set()
        assert sh(": > started", cancel).ended_by == "cancel"
        assert not (tmp_path / "started").exists()

    def test_a_child_that_holds_the_pipes_is_not_waited_for(
        self, sh: Shell, survivors: Callable[[], bool]
    ) -> None:
        outcome = sh("exec 3>alive; sleep 60 & echo done")
        assert (outcome.exit_code, outcome.stdout) == (0, b"done\n")
        assert not survivors()

    def test_a_long_command_has_a_heartbeat(self, executor: Executor, tmp_path: Path) -> None:
        beats: list[float] = []
        executor.run(Command(argv=("sleep", "1.1"), cwd=str(tmp_path)), heartbeat=beats.append)
        assert beats
