import runpy
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples" / "spec_worker.py"


def test_the_example_reaches_acceptance_alone_and_paired(tmp_path):
    done = subprocess.run([sys.executable, EXAMPLE], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == "complete complete complete"


def test_the_simulated_example_passes(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE.parent)
    example = runpy.run_path(str(EXAMPLE.with_name("test_spec_step.py")))
    example["test_a_wrong_result_goes_back_to_the_worker"](tmp_path)
