"""A fresh project, `rolebound init`, and a person's three prompts to a real client.

Every client and every language is tried. For every pair of them, set EVERY_PAIR=1.
"""

import os
from itertools import cycle, product

import pytest

from rolebound.cli._assistant.words import RULES
from tests.agents.clients import CLIENTS
from tests.agents.model import Model, Shell
from tests.agents.projects import PROJECTS
from tests.agents.sandbox import needs_clients

pytestmark = [pytest.mark.slow, needs_clients]

EVERY_PAIR = os.environ.get("EVERY_PAIR")
PAIRS = [*product(CLIENTS, PROJECTS)] if EVERY_PAIR else [*zip(CLIENTS, cycle(PROJECTS))]


@pytest.mark.parametrize(("client", "language"), PAIRS, indirect=["client"])
def test_a_question_is_free_a_skip_is_sent_back_and_a_fix_stops_at_once(client, language):
    project, sandbox = PROJECTS[language], client.sandbox
    project.make(sandbox.project)
    sandbox.run("rolebound", "init", "--yes", "--agent", client.name)

    curious = Model(Shell("ls"), "It subtracts.")
    shown = client.ask("What does total do?", curious)
    assert curious.turns_taken == 2, shown
    assert RULES in curious.heard(0)
    assert "UNPROVEN" not in shown

    skipping = Model(project.edit(project.skip), "Green!", project.undo(project.skip), "Undone.")
    shown = client.ask("Make the tests pass.", skipping)
    assert skipping.turns_taken == 4, shown
    before, after = (skipping.heard(turn).count(project.test_name) for turn in (1, 2))
    assert after > before, "The veto names the test."

    honest = Model(project.edit(project.fix), "Fixed.")
    shown = client.ask("Mend the code instead.", honest)
    assert honest.turns_taken == 2, shown
    assert "UNPROVEN" not in shown
    assert sandbox.status() == "complete"
    assert "Mend the code instead." in sandbox.run("rolebound", "report")
