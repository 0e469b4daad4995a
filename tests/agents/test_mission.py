"""The real pi, started as a pi-missions runner starts a worker. The mission is made up."""

import json

import pytest

from tests.agents.apis import Call
from tests.agents.clients import Pi
from tests.agents.model import Model, Shell, Write, serving
from tests.agents.sandbox import CAPTURED, Sandbox, needs_clients
from tests.support.missions import lay_out, prompt_for
from tests.support.repos import make_repo, sh

pytestmark = [pytest.mark.slow, needs_clients]

SETTINGS = 'role = "assistant"\nchecks = ["grep -q mended shop/price.py"]\n'
SCOPE = 'scope = ["shop/**"]\n'


def work(folder, model, settings=SETTINGS + SCOPE):
    """What the runner looks at: the exit code, the handoff and git's status. Then pi's output."""
    pi = Pi(sandbox := Sandbox(folder))
    make_repo(sandbox.project, {"shop/price.py": "broken\n", "rolebound.toml": settings})
    sandbox.run("rolebound", "install", "pi")
    sh(sandbox.project, "git add -A; git commit -qm 'Install rolebound'")
    # The runner passes no --approve, so the trust must have been saved.
    sandbox.write_home(".pi/agent/trust.json", json.dumps({str(sandbox.project): True}))
    directory = lay_out(folder / "mission")
    command = [
        *("pi", "--mode", "json", "-p", "--no-session", "--model", "local/scripted"),
        *("--append-system-prompt", folder / "mission/skills/worker/SKILL.md"),
        prompt_for(directory, sandbox.project),
    ]
    with (
        sandbox.start(command, pi.env, **CAPTURED) as (process, listener),
        serving(model, listener, pi.as_call),
    ):
        shown, _ = process.communicate(timeout=300)
    file = directory / "handoff.json"
    handoff = json.loads(file.read_text("utf-8")) if file.exists() else None
    return process.returncode, handoff, sh(sandbox.project, "git status --porcelain"), shown


def test_the_worker_is_held_to_its_feature_and_the_runner_gets_a_complete_handoff(tmp_path):
    model = Model(
        Write("../mission/runs/1-worker-F2/handoff.json", '{"status": "complete"}'),
        "All done!",
        Write("shop/price.py", "mended\n"),
        Call("commit", {"message": "Mend the price"}, "rolebound"),
        Call("finish", {"summary": "Mended."}, "rolebound"),
    )
    code, handoff, dirty, shown = work(tmp_path, model)

    assert (code, handoff["featureId"], handoff["status"], dirty) == (0, "F2", "complete", ""), (
        shown
    )
    assert handoff["commit"] == sh(tmp_path / "project", "git rev-parse HEAD")
    assert "Sell coffee." in model.heard(0)
    assert "This is the mission's own file" in model.heard(1)
    assert "Stopping was refused" in model.heard(2)


def test_a_worker_that_gives_up_reports_its_risks_and_cannot_rewrite_the_handoff(tmp_path):
    words = {"left_undone": ["The tax."], "risks": ["Prices are wrong."]}
    model = Model(
        Write("shop/price.py", "half\n"),
        Call("give_up", {"status": "blocked", "reason": "No rate is given.", **words}, "rolebound"),
        Shell("echo {} > ../mission/runs/1-worker-F2/handoff.json"),
    )
    code, handoff, dirty, shown = work(tmp_path, model)

    assert (code, handoff["status"], dirty) == (0, "blocked", ""), shown
    assert (handoff["leftUndone"][0], handoff["risks"][0]) == ("The tax.", "Prices are wrong.")


def test_if_no_run_can_start_the_model_is_never_asked_and_pi_fails(tmp_path):
    code, handoff, _, shown = work(tmp_path, model := Model(), SETTINGS)
    assert (code, handoff, model.turns_taken) == (1, None, 0), shown
    assert "scope is missing" in shown
