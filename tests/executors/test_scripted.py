from attrs import evolve

from rolebound.executors import ScriptedExecutor, SubprocessExecutor
from rolebound.ports import Command, Outcome
from rolebound.testing.contracts import ExecutorContract


class TestContract(ExecutorContract):
    def make_executor(self):
        def handler(command):
            # It runs past the command's limits, so that keeping them is left to the executor.
            loose = evolve(command, timeout=1.3, max_output=1 << 30, inherit_env=False)
            return SubprocessExecutor().run(loose)

        return ScriptedExecutor(handler)


def test_a_slow_outcome_is_a_timeout_without_the_wait():
    executor = ScriptedExecutor(lambda command: Outcome(exit_code=0, seconds=900))
    command = Command(argv=("make",), cwd="/workspace", timeout=600)
    assert executor.run(command) == Outcome(exit_code=None, ended_by="timeout", seconds=600)
    assert executor.commands == [command]
