"""Ended runs in each released format. If one stops opening, mend the reader, not the fixture."""

import json
import shutil
from pathlib import Path

import pytest

from rolebound import Run, roles, stores
from rolebound.workspaces import MemoryWorkspace

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("format", sorted(path.name for path in FIXTURES.glob("format-*")))
@pytest.mark.parametrize(
    ("run_id", "role", "status", "changed"),
    [
        ("mission", "mission_worker", "complete", "src/price"),
        ("mission-given-up", "mission_worker", "failed", "src/price"),
        ("builder", "builder", "complete", "src/price"),
        ("spec", "spec_worker", "complete", "code/run.sh"),
    ],
)
def test_a_stored_run_opens_whole(tmp_path, format, run_id, role, status, changed):
    folder = shutil.copytree(FIXTURES / format, tmp_path / "store")
    stored = (folder / f"{run_id}.jsonl").read_bytes()
    store = stores.JSONLinesStore(folder)
    run = Run.resume(getattr(roles, role), run_id, workspace=MemoryWorkspace({}), store=store)

    assert len(list(run.events)) == len(stored.splitlines())
    assert (run.status, run.handoff.status, run.handoff.provisional) == (status, status, False)
    assert changed in run.handoff.files_changed
    assert json.loads(run.handoff.files()["handoff.json"])["status"] == status
    assert run.state in run.diagram()
    assert (folder / f"{run_id}.jsonl").read_bytes() == stored
