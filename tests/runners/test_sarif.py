"""SARIF, good and bad."""

import json
import subprocess
import sys

import pytest

from rolebound.runners import Finding
from rolebound.runners._formats import read

RULES = [
    {"id": "A", "defaultConfiguration": {"level": "note"}},
    {"id": "B", "messageStrings": {"m": {"text": "{0} is unused since line 4"}}},
]


def log(*results, **run):
    results = [{"message": {"text": "Bad"}, **result} for result in results]
    tool = {"driver": {"name": "Scan", "rules": RULES}}
    runs = [{"tool": tool, "results": results, **run}]
    return json.dumps({"version": "2.1.0", "runs": runs}).encode()


def test_what_ruff_writes(tmp_path):
    (tmp_path / "café a.py").write_text("\nimport os\n")
    command = [sys.executable, "-m", "ruff", "check", "--select=F", "--output-format=sarif"]
    report = read("r", subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    found = Finding("ruff", f"{tmp_path}/café a.py", "F401", "`os` imported but unused")
    assert (report.findings, report.problems) == ((found,), ())
    assert report.findings[0].line == 2


@pytest.mark.parametrize(
    ("result", "counts"),
    [
        ({"level": "error"}, True),
        ({"level": "warning"}, True),
        ({}, True),
        ({"level": "note"}, False),
        ({"ruleId": "A"}, False),
        ({"ruleIndex": 0}, False),
        ({"ruleId": "A", "level": "error"}, True),
        ({"kind": "pass"}, False),
        ({"baselineState": "absent"}, False),
        ({"suppressions": []}, True),
        ({"suppressions": [{"kind": "inSource"}]}, False),
        ({"suppressions": [{"kind": "external", "status": "rejected"}]}, True),
    ],
)
def test_which_results_are_findings(result, counts):
    report = read("r", log(result))
    assert (len(report.findings), report.problems) == (counts, ())


def test_warnings_beside_an_error_did_not_fail_the_tool():
    results = [{"ruleId": "W", "level": "warning"}, {"ruleId": "A"}]
    raised = {"descriptor": {"id": "A"}, "configuration": {"level": "error"}}
    report = read("r", log(*results, invocations=[{"ruleConfigurationOverrides": [raised]}]))
    assert [finding.code for finding in report.findings] == ["A"]


@pytest.mark.parametrize(
    ("artifact", "expected"),
    [
        ({"uri": "./src/a%20b.py"}, "src/a b.py"),
        ({"uri": "file://localhost/w/a.py"}, "/w/a.py"),
        ({"uri": "a.py", "uriBaseId": "%SRCROOT%"}, "a.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, "/w/src/a.py"),
        ({"uri": "a.py", "uriBaseId": "LOOP"}, "a.py"),
        ({"index": 0}, "listed.py"),
    ],
)
def test_places_and_messages(artifact, expected):
    bases = {
        "ROOT": {"uri": "file:///w/"},
        "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
        "LOOP": {"uriBaseId": "LOOP"},
    }
    result = {
        "ruleId": "B",
        "message": {"id": "m", "arguments": ["x"]},
        "locations": [{"physicalLocation": {"artifactLocation": artifact}}],
    }
    data = log(result, originalUriBaseIds=bases, artifacts=[{"location": {"uri": "listed.py"}}])
    assert read("r", data).findings == (Finding("scan", expected, "B", "x is unused since line N"),)


CRASH = {"level": "error", "message": {"text": "Out of memory"}}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (log()[:-5], "is not valid JSON"),
        (b'{"version": "1.0.0"}', "not SARIF 2.1"),
        (b'{"version": "2.1.0", "runs": []}', "has no run"),
        (b'{"version": "2.1.0", "runs": [3]}', "is not valid SARIF"),
        (log({"level": "fatal"}), "'fatal' is not a level"),
        (log({"kind": "bad"}), "'bad' is not a kind"),
        (log({"ruleIndex": 9}), "is not valid SARIF"),
        (log(results=None), "scan gave no results"),
        (log(invocations=[{"executionSuccessful": False}]), "scan did not finish"),
        (log(invocations=[{"toolExecutionNotifications": [CRASH]}]), "Out of memory"),
    ],
)
def test_a_bad_log_is_a_problem(data, expected):
    (problem,) = read("r", data).problems
    assert expected in problem
