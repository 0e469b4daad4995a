"""The examples run as a newcomer would run them: copied elsewhere, from another folder."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
NEEDS = {
    "quickstart": "langchain",
    "custom_loop": "rolebound",
}


def run_example(name, folder, *arguments, **env):
    if not find_spec(NEEDS[name]):
        pytest.skip(f"{NEEDS[name]} is not installed")
    script = shutil.copy(EXAMPLES / f"{name}.py", folder)
    env = os.environ | {"TMPDIR": str(folder), "PATH": "/usr/local/bin:/usr/bin:/bin"} | env
    command = [sys.executable, script, *arguments]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    "name", [pytest.param("quickstart", marks=pytest.mark.slow), "custom_loop"]
)
def test_the_agent_is_refused_twice_and_then_completes(name, tmp_path):
    done = run_example(name, tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    story = ["Done!", "Stopping was refused", "finish was refused", "190 == 180", "# F1 Handoff"]
    places = [done.stdout.index(beat) for beat in story]
    assert places == sorted(places)
    (file,) = tmp_path.glob("*/handoff/handoff.json")
    handoff = json.loads(file.read_text())
    assert (handoff["status"], handoff["filesChanged"]) == ("complete", ["shop/price.py"])
