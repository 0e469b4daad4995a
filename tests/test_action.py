"""The GitHub action: linted, and run step by step on a checkout like that of a pull request."""

import base64
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

from tests.support.programs import needs
from tests.support.proof import (
    EUROS,
    FIX,
    GOLDEN,
    LABEL,
    NEW_GOLDEN,
    SHOP,
    OnDisk,
    git,
    plain_pytest,  # noqa: F401
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("plain_pytest")]

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
FETCH, INSTALL, VERIFY = STEPS = ACTION["runs"]["steps"]
EXPRESSION = re.compile(r"\$\{\{ (.*?) \}\}")
LOOSEN = (LABEL, " == open('tests/label.txt').read()", "")


@needs("actionlint", "shellcheck")
def test_actionlint_accepts_the_action_and_the_workflows(tmp_path):
    workflows = shutil.copytree(ROOT / ".github/workflows", tmp_path / ".github/workflows")
    shutil.copy(ROOT / "action.yml", tmp_path)
    git(tmp_path, "init", "-q")
    page = (ROOT / "docs/how-to/pull-requests.md").read_text()
    (documented,) = re.findall(r"(?s)```yaml\n(.*?)```", page)
    (workflows / "documented.yml").write_text(documented.replace("OWNER/rolebound@COMMIT", "./"))
    # actionlint reads no action's steps, so they are given to it as a workflow's.
    inputs = {name: {"type": "string", **about} for name, about in ACTION["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": STEPS}
    as_workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(as_workflow))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_no_input_is_written_into_a_script():
    assert [step["name"] for step in STEPS if "${{" in step["run"]] == []


class Job:
    """Runs steps as GitHub's runner does."""

    def __init__(self, folder, temp):
        self.folder, self.summary, self.output = folder, temp / "summary.md", temp / "output"
        self.env = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(self.output),
            "GITHUB_SERVER_URL": "http://127.0.0.1",
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "RUNNER_TEMP": str(temp),
        }

    def run(self, *steps, **given):
        inputs = {name: about["default"] for name, about in ACTION["inputs"].items()}
        inputs |= {"base": "main", "token": ""}
        inputs |= {name.replace("_", "-"): text for name, text in given.items()}
        values = {f"inputs.{name}": text for name, text in inputs.items()}

        def expand(text):
            return EXPRESSION.sub(lambda found: values[found[1]], text)

        for step in steps:
            self.output.write_text("")
            self.summary.write_text("")
            env = {name: expand(text) for name, text in step.get("env", {}).items()}
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=self.folder / expand(step.get("working-directory", ".")),
                env=os.environ | self.env | env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            if done.returncode:
                break
            for name, value in re.findall("(.*?)=(.*)", self.output.read_text()):
                values[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode, done.stdout


@pytest.fixture(scope="module")
def temp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner")
    code, log = Job(folder, folder).run(INSTALL)
    assert code == 0, log
    return folder


def pull_request(tmp_path, *edits, ref="merge"):
    """A shallow checkout of a pull request, whose base has moved on before its merge and since."""
    origin = OnDisk(tmp_path / "origin", {**SHOP, "rolebound.toml": 'checks = ["sh check.sh"]\n'})
    git(origin.folder, "branch", "-M", "main")
    git(origin.folder, "checkout", "-qb", "head")
    origin.commit(FIX)
    origin.commit(*edits)

    def move_the_base(path):
        git(origin.folder, "checkout", "-q", "main")
        (origin.folder / path).write_text("def test_theirs():\n    assert 1 + 1 == 2\n")
        git(origin.folder, "add", "-A")
        git(origin.folder, "commit", "-qm", "Other work")

    move_the_base("tests/test_before.py")
    git(origin.folder, "checkout", "-qb", "merge")
    git(origin.folder, "merge", "-q", "--no-edit", "head")
    move_the_base("tests/test_since.py")
    git(tmp_path, "clone", "-q", "--depth=1", "--branch", ref, origin.folder.as_uri(), "checkout")
    return tmp_path / "checkout"


@pytest.mark.parametrize("ref", ["merge", "head"])
def test_a_test_that_changed_with_the_behaviour_passes(tmp_path, temp, ref):
    job = Job(pull_request(tmp_path, EUROS, NEW_GOLDEN, ref=ref), temp)
    code, log = job.run(FETCH, VERIFY)
    assert code == 0, log
    assert f"file={LABEL},line=4::{GOLDEN}" in log
    assert "  - $5\n  + EUR 5\n" in job.summary.read_text()
    assert not re.search("test_before|test_since", log)
    assert job.run(FETCH, VERIFY, declare_changed_tests="false")[0] == 1


def test_a_loosened_test_needs_permission(tmp_path, temp):
    job = Job(pull_request(tmp_path, EUROS, LOOSEN), temp)
    code, log = job.run(FETCH, VERIFY)
    assert (code, "::error title=rolebound%3A changes_proven" in log) == (1, True), log
    code, log = job.run(FETCH, VERIFY, may_change_tests=f"$(touch {tmp_path}/ran)\n\n{GOLDEN}\n")
    assert code == 0, log
    assert not (tmp_path / "ran").exists()


def test_checks_are_one_to_a_line_and_the_base_may_be_a_commit(tmp_path, temp):
    job = Job(pull_request(tmp_path, EUROS), temp)
    base = git(tmp_path / "origin", "rev-parse", "main~")
    code, log = job.run(FETCH, VERIFY, base=base, checks="true\ngrep -q 'no such' shop.py\n")
    assert (code, "`grep -q 'no such' shop.py`: it exited with code 1" in log) == (1, True), log


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"base": ""}, "no base"),
        ({"base": "0" * 40}, "no base"),
        ({"base": "--mian"}, "couldn't find remote ref --mian"),
        ({"declare_changed_tests": "yes"}, "must be true or false"),
    ],
)
def test_bad_input_is_named(tmp_path, temp, inputs, said):
    code, log = Job(pull_request(tmp_path, EUROS), temp).run(FETCH, VERIFY, **inputs)
    assert (code > 1, said in log) == (True, True), log


def test_the_token_is_sent_once_and_not_kept(tmp_path):
    sent = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.extend(self.headers.get_all("Authorization"))
            self.send_error(404)

    job = Job(pull_request(tmp_path, EUROS), tmp_path)
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        job.env |= {"GITHUB_SERVER_URL": url, "no_proxy": "127.0.0.1"}
        git(job.folder, "remote", "set-url", "origin", f"{url}/shop")
        git(job.folder, "config", f"http.{url}/.extraheader", "Authorization: left behind")
        job.run(FETCH, token="dummy")
    login = base64.b64encode(b"x-access-token:dummy").decode()
    assert sent == [f"Basic {login}"]
    assert login not in (job.folder / ".git/config").read_text()
