"""The spec worker under `rolebound.testing`."""

import gc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.stateful import run_state_machine_as_test

from examples.spec_people import People, actor
from rolebound import WorkspaceError, guard, roles
from rolebound.testing import RoleMachine, coverage, replay, simulate
from tests.roles.spec.support import SCRIPT, WORK, put, work

OUTPUT = "results/summary.json"
RIGHT = '{"count": 4, "moments": [5.125, 0.8732125]}'


def brief(project, worker="worker", **fields):
    return {"project": project, "scope": ["code/**"], "worker": actor(worker), **fields}


def as_files(people):
    paths = [path for path in people.root.rglob("*") if path.is_file()]
    return {path.relative_to(people.root).as_posix(): path.read_bytes() for path in paths}


def review(sim, phase):
    workers = [worker.context_id for worker in sim.handoff.workers]
    record = People(sim.workspace.root).review(phase, sim.handoff.to_review, workers=workers)
    return sim.decide("review", record=record)


def attempt(sim, code, plan=WORK):
    sim.write(SCRIPT, code)
    sim.call("submit", **plan).allowed("awaiting_review")
    review(sim, "pre_execution").allowed("ready")
    return sim.call("execute")


def accept(sim):
    review(sim, "results").allowed("awaiting_acceptance")
    record = People(sim.workspace.root).accept(sim.handoff.to_accept)
    sim.decide("accept", record=record).allowed("complete")


def test_a_step_is_simulated_from_files_with_a_program_that_is_not_installed(people):
    project = people.specify(1)
    script = {"no-such-r code/": lambda files: {OUTPUT: RIGHT} if "good" in files[SCRIPT] else 1}
    plan = work(put("commands/0/argv/0", "no-such-r"))
    with coverage(roles.spec_worker) as reached:
        sim = simulate(roles.spec_worker, brief(project), files=as_files(people), commands=script)
        sim.call("begin").allowed("preparing")
        sim.use("write_file", path=OUTPUT).refused("writes_only_prepared_work")
        attempt(sim, "bad", plan).allowed("preparing")
        sim.call("submit", **plan).refused("is_no_retry")
        attempt(sim, "good", plan).allowed("awaiting_results_review")
        accept(sim)
    assert (sim.files[OUTPUT], len(sim.commands)) == (RIGHT, 2)
    assert not (people.root / OUTPUT).exists()
    assert "never refused: is_no_retry" not in reached.missed
    assert "never refused: within_bounds" in reached.missed
    assert not replay(roles.spec_worker, sim.run).differences


def test_a_scripted_command_is_judged_by_what_it_writes(people):
    script = {"summarise.py": {OUTPUT: RIGHT, "cache.txt": ""}}
    sim = simulate(roles.spec_worker, brief(people.specify(1)), folder=people.root, commands=script)
    sim.call("begin")
    attempt(sim, "raise SystemExit('This never runs.')").allowed("blocked")
    assert "outside write_paths: cache.txt" in sim.handoff.markdown()


def test_a_pair_is_simulated_in_two_folders(people, tmp_path):
    project, files = people.specify(1, paired=True), as_files(people)
    left, right = (
        simulate(
            roles.spec_worker,
            brief(project, own, partner=str(tmp_path / other)),
            files=files,
            folder=tmp_path / own,
            commands={SCRIPT: {OUTPUT: RIGHT}},
        )
        for own, other in (("left", "right"), ("right", "left"))
    )
    for sim, code in ((left, "one way"), (right, "another")):
        sim.call("begin")
        attempt(sim, code).allowed("awaiting_partner")
    left.decide("pair", record=right.handoff.attempts[-1]).allowed("awaiting_results_review")
    accept(left)


def test_a_derived_role_is_simulated_too_and_its_temporary_folder_is_removed(people):
    @guard(name="one_command")
    def one_command(run, plan):
        return len(plan.commands) == 1

    role = roles.spec_worker.with_guard("submit", one_command)
    sim = simulate(role, brief(people.specify(1)), files=as_files(people))
    sim.call("begin")
    sim.write(SCRIPT, "")
    sim.call("submit", **work(commands=WORK["commands"] * 2)).refused("one_command")
    sim.remove(SCRIPT)
    sim.call("submit", **WORK).refused("use_sites_exist")
    with pytest.raises(WorkspaceError, match="no file"):
        sim.remove(SCRIPT)
    root = Path(sim.workspace.root)
    del sim
    gc.collect()
    assert not root.exists()


def test_other_roles_take_no_folder_and_their_commands_write_in_memory(tmp_path):
    with pytest.raises(TypeError, match="simulated in memory"):
        simulate(roles.mission_worker, folder=tmp_path)
    sim = simulate(roles.mission_worker, files={"a.py": "1"}, commands={"pytest": {"a.py": "3"}})
    sim.write("a.py", "2")
    sim.call("commit", message="Change it").allowed()
    assert "a.py" in sim.call("finish", summary="Done.").refused().text
    assert sim.files["a.py"] == "2"


@pytest.mark.slow
def test_careless_input_crashes_no_guard(people):
    project, files = people.specify(1), as_files(people)

    class Careless(RoleMachine):
        words = ("threshold", "count", OUTPUT, f"{SCRIPT}:1")

        def start(self):
            sim = simulate(roles.spec_worker, brief(project), files=files)
            sim.call("begin")
            return sim

    few = settings(max_examples=4, stateful_step_count=10, deadline=None, derandomize=True)
    run_state_machine_as_test(
        Careless, settings=settings(few, suppress_health_check=[*HealthCheck])
    )
