"""The manual's table of limits is the source's."""

import inspect
from pathlib import Path
from pkgutil import resolve_name

import pytest

PAGE = Path(__file__).parent.parent / "docs/limits.md"
LIMITS = {
    "The arguments of one call": "_core.actions:MAX_ARGUMENT_SIZE",
    "A host tool's result": "_core.calls:MAX_RESULT_SIZE",
    "A host tool's time": "_core.budget:Budget call_seconds",
    "Nesting in arguments": "_codec:MAX_DEPTH",
    "One run's journal": "_engine.engine:MAX_EVENTS",
    "A file given to the command line": "cli._input:_MAX_SIZE",
    "A file read from a mission": "roles.mission.reader:MAX_FILE_SIZE",
    "A file read from a Builder's": "roles._builder.reader:MAX_FILE_SIZE",
    "A Builder's `QA.md`": "roles._builder.vault:MAX_QA_SIZE",
    "A file that a Builder changes": "roles._builder.work:LARGEST_COMPARED",
    "A handoff given": "_verify:MAX_HANDOFF_SIZE",
    "A Vibe2Spec record": "roles.spec.records.strict_json:MAX_JSON_BYTES",
    "Nesting in a Vibe2Spec": "roles.spec.records.strict_json:MAX_DEPTH",
    "Files that a Vibe2Spec": "roles.spec.records.graph:MAX_FILES",
    "Refs that a Vibe2Spec": "roles.spec.records.graph:MAX_REFS",
    "One observation": "roles.spec.observations:MAX_OBSERVATION",
    "One check's reports": "runners._formats:MAX_BYTES",
    "A changed source": "testproof.observe:MAX_SOURCE",
    "One stream": "ports:Command max_output",
    "A check's output": "testproof.shell:_OUTPUT",
    "A check's time": "testproof.checks:Check timeout",
    "`git commit`": "workspaces.git._commits:COMMIT_TIMEOUT",
    "A sandboxed command's": "executors:BubblewrapExecutor timeout",
    "A sandboxed process's": "executors:BubblewrapExecutor memory",
    "An untracked file": "workspaces.git._scanner:LARGEST_UNTRACKED",
    "Ignored data copied": "workspaces.git._copy_plan:MOST_BYTES",
    "Ignored files copied": "workspaces.git._copy_plan:MOST_FILES",
    "A file in a plain folder": "workspaces:FolderWorkspace copy_limit",
}


@pytest.mark.parametrize(("row", "source"), LIMITS.items())
def test_a_stated_limit_is_the_real_one(row, source):
    (line,) = (line for line in PAGE.read_text().splitlines() if line.startswith(f"| {row}"))
    number, unit = line.split("|")[2].split()
    name, _, parameter = source.partition(" ")
    value = resolve_name(f"rolebound.{name}")
    if parameter:
        value = inspect.signature(value).parameters[parameter].default
    assert value == int(number.replace(",", "")) * (1 << 20 if unit == "MiB" else 1)
