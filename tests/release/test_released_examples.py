"""Each release's examples, taken from git, run unchanged on today's code.

One that is the same today is skipped here, since the tests of today's examples run it.
"""

import os
import subprocess
import sys
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.release.archive import FIXTURES, RELEASES
from tests.support.servers import empty_postgres, service

ROOT = Path(__file__).parents[2]
FRAMEWORKS_ENDING = "complete ('price.py',)\n"
EXAMPLES = {  # What each needs installed, and what it prints when all went well.
    "builder": ("rolebound", "# Builder's return"),
    "claude_agent": ("claude_agent_sdk", ""),
    "custom_loop": ("rolebound", "The run is complete"),
    "custom_role": ("rolebound", ""),
    "mcp_client": ("mcp", "The run is complete."),
    "on_temporal": ("temporalio", "- complete\n"),
    "orchestrator": ("rolebound", "F3 is complete."),
    "quickstart": ("langchain", "The run is complete"),
    "spec_worker": ("rolebound", "complete complete complete"),
    "test_policy": ("rolebound", " passed"),
    "with_deepagents": ("deepagents", FRAMEWORKS_ENDING),
    "with_langgraph": ("langchain", FRAMEWORKS_ENDING),
    "with_openai_agents": ("agents", FRAMEWORKS_ENDING),
    "with_pydantic_ai": ("pydantic_ai", FRAMEWORKS_ENDING),
}
IMPORTS = {"spec_worker": ["spec_people"]}
ARGUMENTS = {
    "claude_agent": ["-c", "import claude_agent"],  # Running it takes a real model.
    "custom_role": [
        "-c",
        "from custom_role import reviewer; from rolebound.testing import explore\n"
        "explore(reviewer).assert_ok()",
    ],
    "test_policy": ["-m", "pytest", "test_policy.py"],
}


@pytest.fixture(scope="module", params=RELEASES)
def released(request):
    """The text of each example, by its name."""
    commit = (FIXTURES / f"release-{request.param}/commit").read_text().strip()

    def git(*words):
        done = subprocess.run(["git", *words], cwd=ROOT, capture_output=True)
        if done.returncode:
            stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            stop(f"This needs a clone whose history has the commit {commit}.")
        return done.stdout

    files = git("ls-tree", "--name-only", f"{commit}:examples").decode().split()
    return {Path(file).stem: git("show", f"{commit}:examples/{file}") for file in files}


def is_same_today(name, text):
    today = ROOT / "examples" / f"{name}.py"
    return today.exists() and today.read_bytes() == text


def test_every_released_example_is_listed(released):
    assert set(released) <= set(EXAMPLES).union(*IMPORTS.values())


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_released_example_runs(released, name, tmp_path):
    (needs, prints), files = EXAMPLES[name], [name, *IMPORTS.get(name, [])]
    if name not in released:
        pytest.skip("It came in a later release.")
    if all(is_same_today(file, released[file]) for file in files):
        pytest.skip("It is the same today.")
    if not find_spec(needs):
        pytest.skip(f"{needs} is not installed")
    for file in files:
        (tmp_path / f"{file}.py").write_bytes(released[file])
    command = [sys.executable, *ARGUMENTS.get(name, [f"{name}.py"])]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with empty_postgres() if name == "on_temporal" else nullcontext() as url:
        command += [service("TEMPORAL"), url] if url else []
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert prints in done.stdout
