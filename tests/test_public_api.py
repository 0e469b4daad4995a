"""The names that every later release must keep. Any module not listed here is internal."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rolebound

ROOT = Path(__file__).parent.parent
PUBLIC = {
    "": """
        Run AsyncRun verify prune Reply Unmet Status Handoff Progress Brief Check Budget reads
        writes executes roles stores executors workspaces read_run list_runs RunRecord
        define Role State Move Action Decision Signal Briefed Stopped guard fact effect RunView
        Context Section stored_as Guard Ruling ToolUse Unresolved Policy policies
        call_of result_of failure_of UserMessage Call Result memory guards
        Conversations ConversationBrief Permit
        RoleboundError BriefError RoleError RunError HandoffError WorkspaceError ExecutorError
        StoreError ConflictError
    """,
    ".actions": "Ask GiveUp ExtendScope RunChecks ChangeTests Answer Grant Deny Disown",
    ".guards": "after at_most came_from same_throughout",
    ".events": "Event Started Moved Refused Closed",
    ".facts": """
        changes Changes history History snapshot Snapshot
        changes_since starting_point judged_trees Trees outside_scope extensions disownable
    """,
    ".policies": "scope others_work disowning one_tree ruling_moves set_work_aside",
    ".runners": "Runner Request Response Report TestResult Finding",
    ".text": "clip listing one_line markdown_text markdown_code redact without_escapes",
    ".files": "read_limited file_digest write_atomically",
    ".proof": """
        GUARDS CheckedBrief moves report policy take_baseline
        results Results TestResult run_tests last_results went_green CheckRun
        is_test_file may_change may_change_nothing cannot_fail lost_assertions
    """,
    ".roles": "mission_worker builder spec_worker assistant",
    ".roles.mission": "MissionBrief MissionHandoff Commit Finish",
    ".roles.supergoal": "BuilderBrief BuilderHandoff Reproduce Assume Finish NotTestable",
    ".roles.spec": """
        SpecBrief SpecHandoff Actor Begin Submit Setting Call Observation Execute ProposeReopening
        Edit Answer Review Pair Accept
    """,
    ".ports": """
        Store Entry RunInfo Executor Command Outcome Workspace Checkout Snapshot Origin Saved Change
        Commit
    """,
    ".stores": "MemoryStore SQLiteStore JSONLinesStore PostgresStore open_store copy_run move_run",
    ".executors": "SubprocessExecutor BubblewrapExecutor ScriptedExecutor",
    ".workspaces": "GitWorkspace FolderWorkspace MemoryWorkspace",
    ".testing": """
        simulate Simulation Step explore never only_through Attempt coverage mutate replay audit
    """,
    ".testing.contracts": "StoreContract ExecutorContract WorkspaceContract",
    ".hosts.plain": "RoleTools",
    ".hosts.claude": "respond",
}
WITH_AN_EXTRA = {
    ".hosts.langchain": "RoleMiddleware ToolGuard",
    ".hosts.langgraph": "role_node",
    ".hosts.deepagents": "create_deep_agent",
    ".hosts.openai_agents": "RoleRunner RoleStream",
    ".hosts.pydantic_ai": "RoleCapability",
    ".hosts.claude_sdk": "bind",
    ".telemetry": "OpenTelemetry",
    ".hosts.mcp": "server",
    ".hosts.temporal": "WorkflowRun activities workflow_runner",
}


@pytest.mark.parametrize(
    "module", [*PUBLIC, *(pytest.param(name, marks=pytest.mark.slow) for name in WITH_AN_EXTRA)]
)
def test_a_module_exports_exactly_its_pinned_names(module):
    imported = importlib.import_module(f"rolebound{module}")
    assert sorted(imported.__all__) == sorted((PUBLIC | WITH_AN_EXTRA)[module].split())
    assert all(hasattr(imported, name) for name in imported.__all__)


@pytest.mark.parametrize(
    ("kind", "members"),
    [
        (
            rolebound.Run,
            """start resume retry briefing tools call judge_tool may_stop try_stop decide dry_run
            abort detach subscribe diagram id role workspace store state status requests events
            handoff begin_call end_call hear offers""",
        ),
        (rolebound.RunRecord, "events requests handoff"),
        (rolebound.Reply, "ok text unmet"),
        (rolebound.Unmet, "code message next_step facts"),
        (rolebound.Status, "RUNNING WAITING COMPLETE BLOCKED FAILED"),
    ],
)
def test_a_class_has_exactly_its_pinned_members(kind, members):
    found = getattr(kind, "__members__", vars(kind))
    assert {name for name in found if not name.startswith("_")} == set(members.split())


def test_the_docs_and_examples_import_only_from_public_modules():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.py")]
    used = {
        name for p in pages for name in re.findall(r"from rolebound(\S*) import", p.read_text())
    }
    assert used <= {*PUBLIC, *WITH_AN_EXTRA}


def test_the_reference_covers_every_public_module():
    reference = (ROOT / "docs/reference.md").read_text()
    listed = set(re.findall(r"^::: rolebound(\S*)$", reference, re.MULTILINE))
    assert listed >= {*PUBLIC, *WITH_AN_EXTRA}


def test_the_package_loads_each_name_only_when_it_is_used():
    program = """
import sys, rolebound
assert [name for name in sys.modules if name.startswith("rolebound.")] == ["rolebound._lazy"]
assert set(dir(rolebound)) >= set(rolebound.__all__)
rolebound.errors.RunError, rolebound.ports.Store
from rolebound import *
"""
    subprocess.run([sys.executable, "-c", program], check=True)
