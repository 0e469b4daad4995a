"""The real Claude Code client. Its tests, in *_offline.py, run where there is no network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("claude_agent_sdk")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("bwrap") or os.environ.get("CI")), reason="needs bubblewrap"
    ),
]

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "suite",
    [
        "claude_offline.py::TestClaudeCode",
        "claude_offline.py::TestAgentSDK",
        "claude_conversations_offline.py",
        "claude_sessions_offline.py",
    ],
)
def test_offline(suite):
    ours = [ROOT / name for name in ("src", "tests", "examples", "pyproject.toml")]
    shown = ["/usr", "/bin", "/lib", "/lib64", sys.base_prefix, sys.prefix, *ours]
    sandbox = [
        *("bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
        *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--chdir", ROOT),
        *(word for path in shown for word in ("--ro-bind-try", path, path)),
    ]
    tests = f"tests/hosts/{suite}"
    done = subprocess.run(
        [*sandbox, sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", tests],
        env={"PATH": "/usr/bin:/bin", "HOME": "/tmp", "ROLEBOUND_TEST_OFFLINE": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
