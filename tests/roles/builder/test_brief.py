import pytest

from rolebound import BriefError, roles
from tests.support.builder import (
    LABEL,
    PLAN,
    PRICE,
    R_LOOP,
    finish,
    fixed,
    make_vault,
    start,
    summary_of,
)

read_brief = roles.builder.read_brief


def test_a_vault_is_read_from_its_folder_or_its_plan(tmp_path):
    vault = make_vault(tmp_path / "02-round", R_LOOP=R_LOOP)
    brief = read_brief(vault)
    assert brief == read_brief(vault / "PLAN.md")
    assert (brief.id, brief.scope, len(brief.criteria)) == ("02-round", (PRICE,), 2)
    assert brief.items == ("A refund must not make the total negative.", "The docs are stale.")


def test_the_briefing_holds_the_plan_and_the_last_findings_and_no_other_document(tmp_path):
    plan = PLAN + "\n## Amendment 2026-03-02\n\nRound half up.\n"
    vault = make_vault(tmp_path, PLAN=plan, R_LOOP=R_LOOP)
    briefing = start(read_brief(vault, checks=["pytest"])).run.briefing()
    assert plan.strip() in briefing
    assert "1. A refund must not" in briefing
    assert "An old finding" not in briefing
    assert "secret spec" not in briefing


def test_the_briefing_shows_the_derived_scope_and_asks_for_what_no_guard_can_hold():
    briefing = start(max_diff_lines=9).run.briefing()
    for words in (f"change): {PRICE}", f"In {PRICE}, only: total", "9 lines", "no padding"):
        assert words in briefing
    for words in ("style", "domain behaviour", "user's choice", "API behaviour", "beyond spec"):
        assert words in briefing


def test_priority_rules_are_advice_and_gate_nothing():
    plan = PLAN + "\n## Priority Rules\nDomain(s): shop\n1. Never round.\n"
    sim = fixed(plan=plan, priority_rules=["Use decimals."])
    assert "Never round." in sim.run.briefing()
    assert "advice only\n\n1. Use decimals." in sim.run.briefing()
    finish(sim).allowed("returned")


def test_an_unapproved_plan_does_not_start(tmp_path):
    pending = PLAN.replace("approved-by-user", "pending")
    with pytest.raises(BriefError, match=r'PLAN\.md: .* not approved: its status is "pending"'):
        read_brief(make_vault(tmp_path, PLAN=pending))
    with pytest.raises(BriefError, match="not approved"):
        start(plan=pending)


def test_a_plans_commands_are_offered_and_never_run_unasked(tmp_path):
    brief = read_brief(make_vault(tmp_path))
    assert brief.offered_commands == ("make deploy",)
    with pytest.raises(BriefError, match="pass it in checks=: make deploy"):
        start(brief)
    sim = fixed(read_brief(tmp_path, checks=["pytest"]))
    finish(sim).allowed()
    assert set(sim.commands) == {"pytest"}


@pytest.mark.parametrize(
    ("state", "bug"),
    [
        (b'{"schema_version": 3, "mode": "DEBUG"}', True),
        (b'\xef\xbb\xbf{"mode": "debug"}\r\n', True),
        (b'{"mode": "GREENFIELD|DEBUG|LEGACY"}', False),
        (b'{"mode": "\\uff24EBUG."}', True),
        (b'{"phase": "verify"}', False),
    ],
)
def test_the_run_state_or_the_host_says_whether_it_is_a_bug(tmp_path, state, bug):
    (make_vault(tmp_path) / "run-state.json").write_bytes(state)
    assert read_brief(tmp_path).bug is bug
    assert read_brief(tmp_path, bug=not bug).bug is not bug


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_plan_saved_another_way_reads_the_same(tmp_path, encoding):
    clean = read_brief(make_vault(tmp_path), checks=[])
    (tmp_path / "PLAN.md").write_bytes(PLAN.replace("\n", "\r\n").encode(encoding))
    assert read_brief(tmp_path, checks=[]).assignment() == clean.assignment()


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("PLAN.md", None, "PLAN.md is missing"),
        ("PLAN.md", b"# Holiday plan\n", "PLAN.md: .* no `## Approval` section"),
        ("PLAN.md", b"caf\xe9", "PLAN.md is not UTF-8, at byte 3"),
        ("R-LOOP.md", b"-" * (5 << 20), "R-LOOP.md is over the limit"),
        ("run-state.json", b'{"mode": "DEB', r"run-state.json is not a JSON object \(.*bug=True"),
        ("run-state.json", b"[]", "run-state.json is not a JSON object"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(tmp_path, name, data, message):
    path = make_vault(tmp_path) / name
    path.unlink() if data is None else path.write_bytes(data)
    with pytest.raises(BriefError, match=message):
        read_brief(tmp_path)


def test_an_unreadable_file_or_a_mistyped_override_is_a_brief_error(tmp_path):
    with pytest.raises(BriefError, match='Did you mean "checks"'):
        read_brief(make_vault(tmp_path), check=["pytest"])
    (tmp_path / "R-LOOP.md").mkdir()
    with pytest.raises(BriefError, match=r"R-LOOP\.md cannot be read"):
        read_brief(tmp_path)


@pytest.mark.parametrize("name", ["PLAN.md", "R-LOOP.md"])
def test_a_brief_that_its_vault_has_outdated_does_not_start(tmp_path, name):
    brief = read_brief(make_vault(tmp_path), checks=[])
    (tmp_path / name).write_text(PLAN + R_LOOP)
    with pytest.raises(BriefError, match=f"{name} in .* changed after it was read"):
        start(brief)


def test_a_plan_with_no_checklist_has_no_criteria_and_says_so():
    sim = fixed(plan=PLAN.partition("## Acceptance")[0])
    assert "The plan has no criteria." in sim.run.briefing()
    finish(sim, covers={}).allowed()
    assert "no acceptance checklist" in summary_of(sim)


def test_a_plan_can_be_fields_with_no_vault():
    sim = fixed({"goal": "Round.", "criteria": ["Rounded.", "Empty."], "scope": [PRICE]})
    assert "2. Empty." in sim.run.briefing()
    finish(sim).allowed()
    assert sim.handoff.run_to_prove == ("pytest",)


def test_text_that_is_no_plan_is_refused_as_a_file_is():
    with pytest.raises(BriefError, match="no `## Approval` section"):
        start(plan="Round the totals.")


def test_the_start_holds_base_names_against_the_repository_unless_the_host_gave_a_scope(tmp_path):
    make_vault(tmp_path, PLAN=PLAN.replace("shop/price.py", "price.py"))
    assert f"change): {PRICE}\n" in start(read_brief(tmp_path, checks=[])).run.briefing()
    briefing = start(read_brief(tmp_path, checks=[], scope=[LABEL])).run.briefing()
    assert f"change): {LABEL}\n" in briefing
    assert "only: total" not in briefing


def test_colour_codes_from_a_terminal_hide_no_criterion(tmp_path):
    plan = PLAN.replace("- [ ] Totals", "\x1b[1;32m- [ ] Totals\x1b[0m")
    brief = roles.builder.read_brief(make_vault(tmp_path, PLAN=plan), checks=[])
    assert brief.criteria == ("Totals are rounded to cents.", "An empty basket costs nothing.")
