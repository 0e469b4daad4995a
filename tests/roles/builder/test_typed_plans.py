"""A plan that a person typed keeps its criteria and its scope, or is refused."""

import pytest

from rolebound import BriefError, roles
from rolebound.roles._builder.criteria import read_criteria
from tests.support.builder import LABEL, PLAN, PRICE, finish, fixed, make_vault, start, summary_of

APPROVAL = "# Round totals\n\n## Approval\n- Status: approved-by-user\n\n"
STEPS = f"## Steps\n1. Round in `{PRICE}`.\n\n"


@pytest.mark.parametrize(
    "text",
    [
        "### Acceptance criteria\n- [ ] a\n- [ ] b\n### Risks\n- c",
        "#### Success criteria\n1. a\n2. b",
        "# Acceptance\n## Usual\n- a\n## Rare\n- b",
        "## Definition of Done\n- a\n- b",
        "## DoD\n- a\n- b",
        "## ACs\n- a\n- b\n## AC power\n- c",
        "## Intent\nRound.\n\n**Acceptance criteria**\n- a\n- b\n\n**Risks**\n- c",
        "## Intent\n- Round.\n**Acceptance criteria:**\n- [ ] a\n- [ ] b",
        "__Done when__ (all of them):\n\n* a\n* b",
        "Acceptance criteria:\n- a\n- b\n\nRisks:\n- c",
        "**Acceptance criteria**\n- a\n\n**Edge cases**\n- b",
        "## Acceptance\n| # | Criterion |\n|-|-|\n| 1 | a |\n| 2 | b |",
        "## Acceptance\n| Done | Criterion |\n|-|-|\n| [ ] | a |\n| ✅ | b |",
        "## Acceptance\n- a\n\n| Criterion |\n|-|\n| b |",
        "## Acceptance\nAll of these.\n### Usual\n- [ ] a\n### Rare\n- b\n### Notes\n- c",
        "## Acceptance\n- a\n- b\n### Out of scope\n- [ ] c",
        "## Acceptance\n- a\n- b\n## Rollout\n- [ ] c",
        "## Acceptance\n- a\n- b\n## Verification\n### Acceptance tests\n- c",
        "## Acceptance\n- a\n## Amendment\n### Acceptance criteria\n- [ ] a\n- [ ] b",
        "## Acceptance\n- a\n## Amendment\n### Acceptance criteria\n- b",
        "## Acceptance\n- [ ] a\n\n> - b",
        "## Acceptance\n> - [ ] a\n> - [ ] b",
        "## Acceptance\n- [ ] a\n\n1. b",
        "## Acceptance\n- [ ] a\n\nAnd once it is live, also this one, please:\n\n- b",
        "## Acceptance\nEach of the criteria has a test.\n- a\n- b\n\n(Copied from GOAL.md.)",
        "## Acceptance\n- a\n- b\n\n**Note:** c\n\n> [!NOTE]\n> - d\n\n---\n```sh\nmake\n```",
        "## Acceptance\n- a\n- b\n## Critical path\n- c\n## Step 2: filter by criteria\n- d",
        "### Step 1\nRound.\n\n**Acceptance:**\n- a\n### Step 2\n**Acceptance:**\n- b",
    ],
)
def test_criteria_are_read_under_any_title_and_from_tables(text):
    assert read_criteria(f"{APPROVAL}{STEPS}{text}\n") == ("a", "b")


GHERKIN = "Scenario: b\n  Given c\n  When d\n  Then e\nScenario: f\n  When g\n  Then h"
SCENARIOS = ("Scenario: b Given c When d Then e", "Scenario: f When g Then h")


@pytest.mark.parametrize(
    ("text", "scenarios"),
    [
        (GHERKIN, SCENARIOS),
        (f"```gherkin\nFeature: Totals\n{GHERKIN}\n```", SCENARIOS),
        (f"```\n{GHERKIN}\n```", SCENARIOS),
        ("Given b, then c.\nGiven d, then e.", ("Given b, then c.", "Given d, then e.")),
    ],
)
def test_each_scenario_beside_a_checklist_is_a_criterion(text, scenarios):
    assert read_criteria(f"## Acceptance\n- [ ] a\n\n{text}\n") == ("a", *scenarios)


def test_every_cell_of_a_row_is_part_of_its_criterion():
    table = "## Acceptance\n| ID | Given | Total |\n|-|-|-|\n| AC1 | no items | 0 |\n"
    assert read_criteria(table) == ("AC1 | no items | 0",)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("## Acceptance criteria\nTotals are rounded.", '"Acceptance criteria" (line 9)'),
        ("## Acceptance criteria\n```\n- [ ] a\n```", '"Acceptance criteria"'),
        ("## Acceptance criteria\n", '"Acceptance criteria"'),
        ("## Acceptance\n### Rounding\n- a\n### Refunds\nNever negative.", '"Refunds"'),
        ("**Acceptance**\n- [ ] a\n\n**Resilience**\n- [ ] b", '"Resilience"'),
        ("## 수용 기준\n- [ ] a", '"수용 기준"'),
        ("**Acceptance criteria** - all must hold\n- a", '"Steps"'),
        ("## Intent\nThe acceptance criteria for this change are:\n\n1. a", '"Intent"'),
        ("## Acceptance\n- a\n## Additional criteria\n- [ ] b", '"Additional criteria"'),
        ("## Acceptance\n- a\n## Risks\nNone.\n## Edge cases\n- [ ] b", '"Edge cases"'),
        ("## Acceptance\n- [ ] a\n\nRefunds are never negative.", '"Refunds are never negative."'),
        ("## Acceptance\nTotals below zero fail.\n\n- [ ] a", '"Totals below zero fail."'),
        ("## Acceptance\n- [ ] a\n\n> One more criterion: b", '"One more criterion: b"'),
        ("## Acceptance\n- [ ] a\n\nIt prints this, exactly:\n```\nb\n```", "It prints"),
        ("## Acceptance\n- [ ] a\n```gherkin\nAngenommen b\nDann c\n```", "Angenommen"),
        ("## Acceptance\n- a\n## Further critera\n- b", '"Further critera"'),
        ("## Acceptance\n- a\n## Risks\nNone.\n## Edge cases\n- b", '"Edge cases"'),
        ("## Acceptence\n- a", '"Acceptence"'),
        ("**Acceptence critera**\nTotals are rounded.", '"Acceptence critera"'),
        ("## 수용 기준\n- a", '"수용 기준"'),
        ("## Abnahme\n> 1. a", '"Abnahme"'),
        (f"## Behaviour\n```\n{GHERKIN}\n```", '"Behaviour"'),
        ("## Checklist\n- a", '"Checklist"'),
        ("## Requirements\n- a", '"Requirements"'),
        ("## Intent\n**Acceptance criteria:** totals are rounded.", '"Intent"'),
        ("2. Test it.\n   - Acceptance criteria:\n     - [ ] a", '"Steps"'),
    ],
)
def test_what_may_be_a_criterion_and_cannot_be_read_is_refused(text, place):
    with pytest.raises(BriefError, match="criteria are unclear") as refusal:
        read_criteria(f"{APPROVAL}{STEPS}{text}\n")
    assert place in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "## Tasks\n- [ ] Round.",
        "## Acceptance\n- [ ] <copy them>",
        "### Backend\n- a\n## Known risks\n- b\n## Open questions\n- c\n## Warum\nDarum.",
    ],
)
def test_a_plan_may_have_no_criteria(text):
    assert read_criteria(f"{APPROVAL}{STEPS}{text}\n") == ()


def test_the_summary_names_the_lists_of_unknown_meaning_beside_a_checklist():
    sim = fixed(plan=f"{PLAN}\n## Abnahme\n- a\n\n## Risks\n- b\n")
    finish(sim).allowed()
    assert 'Not taken for criteria: the lists under "Abnahme".' in summary_of(sim)


def test_a_plans_name_is_no_checklist():
    plan = f"# Acceptance of refunds\n\nSome prose.\n\n{STEPS}### Success criteria\n- a\n"
    assert read_criteria(plan) == ("a",)


def test_the_host_can_give_the_criteria_of_a_plan_that_is_refused(tmp_path):
    vault = make_vault(tmp_path, PLAN=f"{APPROVAL}{STEPS}## Acceptance\nIt rounds.\n")
    with pytest.raises(BriefError, match="pass them as criteria="):
        roles.builder.read_brief(vault, checks=["pytest"])
    brief = roles.builder.read_brief(vault, checks=["pytest"], criteria=["It rounds."])
    assert "1. It rounds." in start(brief).run.briefing()


@pytest.mark.parametrize(
    "text",
    [
        "## Implementation steps\n1. Edit `{}`.",
        "## Implementation Plan\n### Rounding\nEdit `{}`.",
        "## Proposed changes\n| File | Change |\n|-|-|\n| `{}` | Round |",
        "## Step 1: edit `{}`\nRound.",
        "## Intent\n### Tasks\n- [ ] Edit `{}`.",
        "**Files to change**\n- `{}`",
        "Steps:\n1. Edit `{}`.",
        f"## Steps\n1. Edit `{{}}`.\n### Out of scope\n- `{LABEL}`",
        f"## Steps to reproduce\n1. Run `{LABEL}`.\n## Steps\n1. Edit `{{}}`.",
        f"## Steps\n1. Edit `{{}}`.\n## Verification\nSteps:\n1. Run `{LABEL}`.",
    ],
)
def test_the_scope_is_read_under_the_titles_that_people_give_their_steps(text):
    sim = start(plan=APPROVAL + text.format(PRICE))
    sim.use("write_file", path=PRICE).allowed()
    sim.use("write_file", path=LABEL).refused("write_in_scope")


@pytest.mark.parametrize(
    "text", ["## 단계\n1. `{}`", "## Intent\nEdit `{}`.", "## Steps\n1. Round.\n## Where\n`{}`"]
)
def test_a_plan_whose_only_paths_are_under_another_title_needs_a_scope(text):
    plan = f"{APPROVAL}{text.format(PRICE)}\n## Acceptance\n- a"
    with pytest.raises(BriefError, match=f"scope is unclear.*names {PRICE}"):
        start(plan=plan)
    start(plan=plan, scope=["**"]).use("write_file", path=LABEL).allowed()
