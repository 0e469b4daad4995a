import runpy
from pathlib import Path

import pytest

from rolebound.testing import explore, only_through, simulate

ROOT = Path(__file__).parents[2]
POLICY = runpy.run_path(str(ROOT / "examples" / "test_policy.py"))
REVIEWER = ROOT / "examples" / "custom_role.py"
reviewer = runpy.run_path(str(REVIEWER))["reviewer"]


@pytest.mark.parametrize("name", [name for name in POLICY if name.startswith("test_")])
def test_the_policy_example_passes(name):
    POLICY[name]()


def test_the_reviewer_fits_in_forty_lines_and_keeps_the_promises():
    assert len(REVIEWER.read_text().splitlines()) <= 40
    explore(reviewer, only_through("complete", "in_scope")).assert_ok()


def test_the_reviewer_quotes_real_code_and_changes_nothing():
    sim = simulate(reviewer, files={"a.py": "x = 1"})
    sim.call("comment", path="b.py", quote="x", text="Odd.").refused("quotes_the_code")
    sim.call("comment", path="a.py", quote="x = 1", text="Name it.").allowed()
    sim.call("extend_scope", path="a.py", reason="To mend it.").refused("extension_allowed")
    sim.write("a.py", "y = 1")
    sim.call("finish", summary="One fault.").refused("in_scope")
    sim.write("a.py", "x = 1")
    sim.call("finish", summary="One fault.").allowed("complete")
    assert "Name it." in sim.handoff.markdown()


def test_the_benchmarks_scripts_go_as_they_expect(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "policies.py"))
    benchmark["review"]()
    benchmark["mission"]()
