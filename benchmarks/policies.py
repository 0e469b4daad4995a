"""CPU time for 1,000 simulated ten-step policy tests, and for exploring each built-in role."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

from rolebound import roles
from rolebound.testing import explore, simulate

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
from custom_role import reviewer

FILES = {"shop/price.py": "total = 1", "tests/test_price.py": "def test_total(): assert total"}
QUESTION = {"where": "shop/price.py", "choice": "Up?", "consequence": "Cents.", "options": ["up"]}


def review() -> None:
    """An own role: ten steps, from the start to the final handoff."""
    sim = simulate(reviewer, files=FILES)
    sim.use("read_file", path="shop/price.py").allowed()
    sim.call("comment", path="shop/price.py", quote="nope", text="No.").refused("quotes_the_code")
    sim.call("comment", path="shop/price.py", quote="total", text="Round it.").allowed()
    sim.call("ask", **QUESTION).allowed("waiting")
    sim.decide("answer", text="Up.").allowed("open")
    sim.use("write_file", path="notes.txt").refused("not_permitted")
    sim.write("notes.txt", "Anyway.")
    sim.call("finish", summary="One fault.").refused("in_scope")
    sim.remove("notes.txt")
    sim.call("finish", summary="One fault.").allowed("complete")


def mission() -> None:
    """The mission worker: ten steps, with a baseline, a commit and the checks at finish."""
    sim = simulate(
        roles.mission_worker,
        {"scope": ["shop/**"]},
        files=FILES,
        tests=lambda files: {"tests/test_price.py::test_total": "2" in files["shop/price.py"]},
    )
    sim.use("write_file", path="shop/price.py").allowed()
    sim.write("shop/price.py", "total = 2")
    sim.call("ask", **QUESTION).allowed("waiting")
    sim.decide("answer", text="Up.").allowed("working")
    sim.use("write_file", path="README.md").refused("write_in_scope")
    sim.call("extend_scope", path="README.md", reason="It states the total.").allowed()
    sim.write("README.md", "The total is 2.")
    sim.call("finish", summary="Done.").refused("work_committed")
    sim.call("commit", message="Raise the total").allowed()
    sim.call("finish", summary="Done.").allowed("complete")


def seconds(work: Callable[[], object], times: int) -> float:
    start = process_time()
    for _ in range(times):
        work()
    return process_time() - start


if __name__ == "__main__":
    for test in (review, mission):
        print(f"1,000 {test.__name__} tests: {seconds(test, 1000):.2f} s")
    for role in (getattr(roles, name) for name in roles.__all__):
        print(f"explore({role.name}): {seconds(partial(explore, role), 1) * 1000:.0f} ms")
