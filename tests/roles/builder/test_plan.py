import re

import pytest

from rolebound.errors import BriefError
from rolebound.roles._builder.criteria import read_criteria
from rolebound.roles._builder.plan import read_findings, read_plan

PLAN = """\
# PLAN - round prices

## Approval

- Status: approved-by-user
- Record: "yes"

## Steps

1. In `shop/price.py`, round in `total`.

## Acceptance checklist

- [ ] Totals are rounded
  to cents.
- [x] An empty basket costs 0.

## Verification strategy

- Trusted commands: `pytest -q` (frozen_repo)
"""
CRITERIA = ("Totals are rounded to cents.", "An empty basket costs 0.")
FENCE = "```md\n## Approval\n- Status: pending\n## Acceptance checklist\n- [ ] No.\n```\n"


def reordered(text):
    title, *parts = re.split(r"(?m)^(?=## )", text)
    return title + "\n".join(reversed(parts))


SAME_PLAN = {
    "crlf": PLAN.replace("\n", "\r\n"),
    "cr": PLAN.replace("\n", "\r"),
    "bom and no title": "\ufeff" + PLAN.partition("\n\n")[2],
    "stars": PLAN.replace("\n- ", "\n* "),
    "pluses": PLAN.replace("\n- ", "\n+ "),
    "typed bullets": PLAN.replace("\n- ", "\n• "),
    "numbers": PLAN.replace("\n- ", "\n1) "),
    "no space before the box": PLAN.replace("- [", "-["),
    "boxes with no bullets": PLAN.replace("- [", "["),
    "an appendix": PLAN.replace("\n## Verif", "\n# Appendix\n- A note.\n\n## Verif"),
    "no boxes": re.sub(r"\[.\] ", "", PLAN),
    "upper-case headings": re.sub(r"(?m)^## .*", lambda m: m[0].upper(), PLAN),
    "decorated headings": re.sub(r"(?m)^## (.*)", r"## 2. **\1**: ##", PLAN),
    "indented headings": PLAN.replace("\n## ", "\n  ## "),
    "underlined headings": re.sub(r"(?m)^## (.*)", r"\1\n---", PLAN),
    "no blank lines": PLAN.replace("\n\n", "\n"),
    "trailing spaces": PLAN.replace("\n", "  \n"),
    "no-break spaces": PLAN.replace("## ", "##\xa0").replace("- [ ]", "-\xa0[\xa0]"),
    "other order": reordered(PLAN),
    "status with no dash": PLAN.replace("- Status", "Status").replace("- Record", "Reason"),
    "bold status": PLAN.replace("Status:", "**Status:**"),
    "headings in a fence": PLAN.replace("## Approval", FENCE + "\n## Approval"),
    "a fence in the checklist": PLAN.replace("\n## Verif", FENCE + "\n## Verif"),
    "headings in a comment": PLAN + "\n<!--\n## Acceptance checklist\n- [ ] No.\n-->\n",
    "headings in a quotation": PLAN + "\n> ## Acceptance checklist\n> - [ ] No.\n",
    "grouped criteria": PLAN.replace("- [x]", "\n### Edge cases\n\n- Baskets\n  - [x]"),
}


def test_a_plan_gives_its_status_criteria_and_commands():
    plan = read_plan(PLAN)
    assert (plan.approved, plan.commands) == (True, ("pytest -q",))
    assert read_criteria(PLAN) == CRITERIA


@pytest.mark.parametrize("form", SAME_PLAN)
def test_a_plan_written_another_way_reads_the_same(form):
    assert read_plan(SAME_PLAN[form]) == read_plan(PLAN)
    assert read_criteria(SAME_PLAN[form]) == CRITERIA


@pytest.mark.parametrize(
    ("status", "approved"),
    [
        ("auto-approved", True),
        ("`Approved-By-User` on Monday, not by mail", True),
        ("pending", False),
        ("pending | approved-by-user | auto-approved", False),
        ("not auto-approved", False),
        ("rejected", False),
        ("", False),
    ],
)
def test_only_the_two_approved_statuses_are_approval(status, approved):
    text = PLAN.replace("approved-by-user", status).replace('"yes"', "auto-approved")
    assert read_plan(text).approved is approved


@pytest.mark.parametrize(
    ("text", "missing"),
    [("", "## Approval"), (f"# Notes\n{FENCE}", "## Approval"), ("## Approval\nOK\n", "Status:")],
)
def test_a_file_that_is_no_plan_is_told_what_it_lacks(text, missing):
    with pytest.raises(BriefError, match=missing):
        read_plan(text)


def test_a_plan_with_no_checklist_has_no_criteria():
    assert read_criteria(PLAN.partition("## Acceptance")[0]) == ()


def test_a_nested_box_is_a_criterion_and_a_nested_bullet_is_detail():
    text = PLAN.replace("- [x]", "  - half up\n  - [ ] Also refunds.\n- [x]")
    assert read_criteria(text) == (f"{CRITERIA[0]} half up", "Also refunds.", CRITERIA[1])


def test_an_amendments_boxes_are_criteria_after_the_checklists():
    text = PLAN + "\n## Amendment 2026-03-02\n\n- Asked for by mail.\n- [ ] Yen have no cents.\n"
    assert read_criteria(text) == (*CRITERIA, "Yen have no cents.")


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("- Trusted commands: `make a`; `CI=1 make b`, then by eye", ("make a", "CI=1 make b")),
        ("- Trusted commands: `check`, `fmt <file>`", ("check",)),
        ("- Trusted commands: make a (frozen_repo); a look at the page.", ("make a",)),
        ("- `sh a.sh | tail`\n- the `tdd` skill\n- `pytest`", ("sh a.sh | tail", "pytest")),
    ],
)
def test_commands_are_told_from_prose_names_and_placeholders(line, commands):
    assert read_plan(PLAN.rpartition("- Trusted")[0] + line).commands == commands


OLD = "## Iteration 9 (2031-01-01)\n\n- [ ] Old.\n\n"
ITEMS = "- [ ] Criteria 1\u20132: wrong\n  cents.\n- [ ] Surfaced criterion 3: refunds.\n"


@pytest.mark.parametrize(
    "last",
    [
        f"## 2026-03-02T10:00 iteration 2\n\n{ITEMS}Regression: none\nNext: round\nlater.\n",
        f"## Iteration 9 — findings\n{ITEMS}\nSmallest next fix: round.\n---\n",
        f"## 2026-03-02T10:00:00Z - again\r\n{ITEMS}- Regression: none\n- Next: round.",
        f"## Again\n{ITEMS.replace('[ ] ', '')}- **Next:** round.\n",
        f"## Again\n{ITEMS}\n```\n## Not a section\n- [ ] No.\n```\n",
    ],
)
def test_the_findings_are_the_items_of_the_last_section(last):
    findings = read_findings(f"# R-LOOP\n\n{OLD}{last}")
    assert findings.items == ("Criteria 1\u20132: wrong cents.", "Surfaced criterion 3: refunds.")
    assert "Old." not in findings.text


def test_a_last_section_with_no_items_does_not_revive_older_ones():
    findings = read_findings(f"{OLD}## Iteration 10\n\nNothing new.\n")
    assert findings.items == ()
    assert "Nothing new." in findings.text


def test_findings_in_a_table_count():
    table = "## Iteration 2\n\n| # | Expected | Actual |\n|-|-|-|\n| 1 | 0.3 | 0.30004 |\n"
    assert read_findings(table).items == ("0.3 | 0.30004",)


def test_findings_under_no_heading_still_count():
    assert len(read_findings(ITEMS).items) == 2


@pytest.mark.parametrize("text", ["", "# R-LOOP\n", "## <time> iteration <n>\n- [ ] <item>\n"])
def test_an_unfilled_file_has_no_findings(text):
    assert read_findings(text).text == ""


@pytest.mark.parametrize(
    "text",
    [
        "## Acceptance criteria\n- [ ] a\n- [ ] b",
        "## Acceptance checklist\nNotes:\n- from GOAL.md\n\nThese:\n- [~] a\n- b",
        "## Acceptance checklist\nThese:\n\n\t- [ ] a\n\t- [ ] b",
        "## Acceptance checklist\n<details>\n<summary>Two</summary>\n- [ ] a\n- [ ] b\n</details>",
        '<a name="criteria"></a>\n## Acceptance checklist\n- [ ] a\n<!-- - [ ] old -->\n- [ ] b',
        "## Acceptance checklist\n- [ ] a\n## 2026-07-01T10:00Z Amendment\n- [ ] b",
    ],
)
def test_no_criterion_is_lost_or_gained_by_its_layout(text):
    assert read_criteria(f"## Approval\n- Status: auto-approved\n\n{text}\n") == ("a", "b")


@pytest.mark.parametrize("status", ["revoked (was auto-approved)", "awaiting approved-by-user"])
def test_a_status_that_only_mentions_approval_is_none(status):
    assert not read_plan(f"## Approval\n- Status: {status}\n").approved
