"""A run that a coordinator has started, under each real client."""

import pytest

from tests.agents.apis import Call
from tests.agents.model import Model, Write
from tests.agents.sandbox import needs_clients
from tests.support.repos import make_repo, sh

pytestmark = [pytest.mark.slow, needs_clients]

FILES = {"shop/price.py": "broken\n", "README.md": "A shop.\n"}
STEPS = [f"step-{number:04}" for number in range(1200)]  # More than some clients pass on at once.
GOAL = f"Mend the price: {' '.join(STEPS)}"
START = ("start", "--id", "F1", "--goal", GOAL, "--scope", "shop/**")


def test_the_worker_is_briefed_held_to_its_scope_sent_back_and_completes(client):
    sandbox = client.sandbox
    make_repo(sandbox.project, FILES)
    sandbox.run("rolebound", "install", client.name)
    sh(sandbox.project, "git add -A; git commit -qm 'Install rolebound'")
    sandbox.run("rolebound", *START, "--check", "grep -q mended shop/price.py")
    model = Model(
        Write("README.md", "Mine now.\n"),
        Write("shop/price.py", "mended\n"),
        "All done!",
        Call("commit", {"message": "Mend the price"}, "rolebound"),
        Call("finish", {"summary": "Mended."}, "rolebound"),
        "Finished.",
    )
    shown = client.ask("Do your assignment.", model)

    assert model.turns_taken == 6, shown
    briefing = model.heard(0)
    assert "Mend the price" in briefing
    assert sum(step not in briefing for step in STEPS) <= 1  # A part may end within a word.
    assert "Outside the scope: README.md" in model.heard(1)
    assert "Stopping was refused" in model.heard(3)
    # Copilot runs the hooks for the session's start and for its first prompt at the same time.
    assert model.heard().count("# Assignment") <= (2 if client.name == "copilot" else 1)
    assert sandbox.status() == "complete", model.heard()[-3000:]
    assert sh(sandbox.project, "git diff --name-only HEAD~") == "shop/price.py"
