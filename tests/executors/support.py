import os
import select
import subprocess
import sys

import pytest

from rolebound.ports import Command
from rolebound.testing.contracts import ExecutorContract

HOST = """
import sys
from rolebound import executors, ports

command = ports.Command(argv=("sh", "-c", sys.argv[2]), cwd=".", writable=(".",))
getattr(executors, sys.argv[1])().run(command)
"""


class ProcessContract(ExecutorContract):
    """What our executors of real processes promise on top of the port."""

    def test_a_daemon_that_hides_is_ended(self, sh, survivors):
        daemon = "setsid env -i sh -c 'sleep 60 & : > started; wait' >/dev/null 2>&1"
        outcome = sh(f"exec 3>alive; ({daemon} &); until [ -e started ]; do sleep 0.01; done")
        assert outcome.exit_code == 0
        assert not survivors()

    def test_a_command_that_keeps_forking_is_ended(self, sh, survivors):
        line = "exec 3>alive; while :; do setsid sleep 60 & sleep 0.01; done"
        assert sh(line, timeout=0.3).ended_by == "timeout"
        assert not survivors()

    def test_an_interrupt_ends_the_command(self, executor, tmp_path, survivors):
        def interrupt(seconds):
            raise KeyboardInterrupt

        argv = ("sh", "-c", "exec 3>alive; setsid sleep 60 & sleep 60")
        with pytest.raises(KeyboardInterrupt):
            executor.run(
                Command(argv=argv, cwd=str(tmp_path), writable=(".",)), heartbeat=interrupt
            )
        assert not survivors()

    def test_the_death_of_the_host_ends_the_command(self, executor, tmp_path):
        os.mkfifo(tmp_path / "alive")
        line = "exec 3>alive; setsid sleep 600 & echo up >&3; sleep 600"
        argv = [sys.executable, "-c", HOST, type(executor).__name__, line]
        with subprocess.Popen(argv, cwd=tmp_path) as host, open(tmp_path / "alive", "rb") as alive:
            assert alive.readline() == b"up\n"
            host.kill()
            assert select.select([alive], [], [], 30)[0], "Something still holds the pipe open."

    def test_nothing_of_the_executors_leaks_into_the_command(self, sh):
        assert sh("ls /proc/$$/fd").stdout.split() == [b"0", b"1", b"2"]
        assert sh("yes | head -n 1").stderr == b""

    def test_the_hosts_secrets_are_withheld(self, sh, monkeypatch):
        monkeypatch.setenv("MODEL_API_KEY", "the-hosts-1")
        assert b"the-hosts-1" not in sh("env").stdout
        assert b"given-1" in sh("env", env={"MODEL_API_KEY": "given-1"}).stdout
