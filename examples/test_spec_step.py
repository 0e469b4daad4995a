"""A spec worker's step, simulated. In this folder, run `python -m pytest test_spec_step.py`."""

from spec_people import People, actor
from spec_worker import OUTPUT, SCRIPT, WORK

from rolebound import roles
from rolebound.testing import simulate


def test_a_wrong_result_goes_back_to_the_worker(tmp_path):
    people = People(tmp_path)
    sim = simulate(
        roles.spec_worker,
        {"project": people.specify(threshold=1), "scope": ["code/**"], "worker": actor("worker")},
        folder=tmp_path,
        commands={SCRIPT: {OUTPUT: '{"count": 6, "moments": [3.5, 2.6]}'}},
    )
    sim.call("begin").allowed("preparing")
    sim.call("submit", **WORK).refused("use_sites_exist")
    sim.write(SCRIPT, "# Never run: `commands` says what it writes.")
    sim.call("submit", **WORK).allowed("awaiting_review")

    review = people.review("pre_execution", sim.handoff.to_review, workers=["worker"])
    sim.decide("review", record=review).allowed("ready")
    sim.call("execute").allowed("preparing")
    sim.call("submit", **WORK).refused("is_no_retry")
