"""What `verify` writes in GitHub Actions."""

import re
from urllib.parse import unquote

import pytest

from rolebound import Unmet
from rolebound._verify import Verdict
from rolebound.cli._github import workflow_commands
from rolebound.testproof.proof import Fault, Proof
from tests.cli.support import Project
from tests.support.proof import (
    EUROS,
    FIX,
    GOLDEN,
    LABEL,
    SHOP,
    OnDisk,
    plain_pytest,  # noqa: F401
)

OLD = "label(5) == open('tests/label.txt').read()"


def commands_in(log):
    """Each annotation's level, properties and message, read as GitHub's runner reads them."""
    heeded = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", log)
    return [
        (level, {k: unquote(v) for k, v in re.findall("(\\w+)=([^,]*)", listed)}, unquote(message))
        for level, listed, message in re.findall(r"(?m)^\s*::(\S+?)(?: (.*?))?::(.*)", heeded)
    ]


@pytest.fixture
def job(tmp_path):
    (tmp_path / "summary.md").write_text("Earlier.\n")
    return {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}


@pytest.mark.slow
@pytest.mark.usefixtures("plain_pytest")
@pytest.mark.parametrize(
    ("new", "code", "levels", "said"),
    [
        ("label(5) == 'EUR 5'", 0, ["warning"], "- Accepted."),
        ("label(5)", 1, ["error", "warning"], "### Refused: changes_proven"),
    ],
)
def test_a_changed_test_is_marked_at_its_line(tmp_path, job, new, code, levels, said):
    shop = OnDisk(tmp_path / "all", {f"app/{path}": text for path, text in SHOP.items()})
    shop.commit(*((f"app/{path}", *edit) for path, *edit in (FIX, EUROS, (LABEL, OLD, new))))
    flags = ("--base", "HEAD^", "--check", "sh check.sh", "--declare-changed-tests")
    done = Project(shop.folder)("verify", *flags, cwd="app", env=job)
    assert done.code == code, done
    found = commands_in(done.out)
    places = [(level, where["file"], where["line"]) for level, where, _ in found]
    assert places == [(level, f"app/{LABEL}", "4") for level in levels]
    assert found[-1][2].startswith(GOLDEN)
    assert found[-1][2].endswith(f"-     assert {OLD}\n+     assert {new}")
    summary = (tmp_path / "summary.md").read_text()
    assert said in summary
    assert f"+     assert {new}" in summary


@pytest.fixture
def noisy(project):
    """Commits whose check fails, prints a workflow command and writes to the job's summary."""
    check = 'echo Theirs >>"$GITHUB_STEP_SUMMARY"; echo "::notice::Forged"; false'
    OnDisk(project.folder, {"shop/price.py": "mended\n"})
    return lambda *flags, env: project(
        "verify", "--base", "HEAD^", "--check", check, *flags, env=env
    )


def test_a_checks_output_is_no_command_and_no_summary(noisy, job, tmp_path):
    done = noisy(env=job)
    assert "\n::notice::Forged" in done.out
    assert [level for level, *_ in commands_in(done.out)] == ["error"]
    assert (tmp_path / "summary.md").read_text().startswith("Earlier.\n\n## The verdict")


def test_json_stays_apart(noisy, job):
    done = noisy("--json", env=job)
    assert done.json["ok"] is False
    assert [level for level, *_ in commands_in(done.err)] == ["error"]


def test_elsewhere_nothing_is_added(noisy, job, tmp_path):
    done = noisy(env=job | {"GITHUB_ACTIONS": ""})
    assert "::error" not in done.out + done.err
    assert "verdict" not in (tmp_path / "summary.md").read_text()


def test_a_summary_that_cannot_be_written_does_not_change_the_verdict(noisy, job, tmp_path):
    done = noisy(env=job | {"GITHUB_STEP_SUMMARY": str(tmp_path / "no/folder")})
    assert (done.code, "cannot be written" in done.err) == (1, True)


def test_any_text_is_escaped():
    text = "a,line=9::b%0A\r\n::error::c"
    verdict = Verdict(False, "", (Unmet(text, facts={"paths": [text]}, code="in_scope"),))
    assert commands_in(workflow_commands(verdict, ".")) == [
        ("error", {"title": "rolebound: in_scope", "file": text}, text)
    ]


def test_findings_and_suppressions_are_at_their_lines():
    detail = "\na.py:3: ruff F401 unused\nb.py:7: ruff E501 long"
    proof = Proof(
        tree="t",
        faults=(Fault("new_findings", ("ruff check",), detail),),
        suppressions=("c.py:2: # noqa: E501",),
    )
    verdict = Verdict(False, "", (Unmet(f"It has new findings:{detail}"),), proof)
    found = commands_in(workflow_commands(verdict, "."))
    assert [(level, at["file"], at["line"]) for level, at, _ in found] == [
        ("error", "a.py", "3"),
        ("error", "b.py", "7"),
        ("warning", "c.py", "2"),
    ]


def test_a_reason_with_many_places_crowds_out_no_other():
    many = Unmet("Many.", facts={"paths": list("abcdefghijklmnop")})
    found = commands_in(workflow_commands(Verdict(False, "", (many, Unmet("Other."))), "."))
    assert [message for *_, message in found] == ["Many.", "Other.", *["Many."] * 8]
