"""`rolebound report`, and the page that it prints."""

import re
import shutil
from pathlib import Path

import pytest
from attrs import evolve
from markdown_it import MarkdownIt

from rolebound import Handoff, Section, Status
from rolebound._work.review import deserves_a_look_as_text
from rolebound.cli._short_page import short_page
from tests.cli.support import ASK, OWN_ROLE, OWN_RULES, START, Project

BLANK = Handoff(run_id="r", role="r", brief_id="F1", status=Status.COMPLETE, reason="Done.")


def page_of(**fields):
    return short_page(evolve(BLANK, **fields)._page(Section("Verdict", ("Complete.",))))


def test_a_complete_run(started):
    started.write("shop/price.py", "mended\nand more\n")
    started.write("README.md", "A better shop.\n")
    started.ok("call", "extend_scope", "path=README.md", "reason=It names the price.")
    started.ok("call", "commit", "message=Mend the price")
    started.ok("call", "finish", "summary=Mended.", "left_undone=The tax.")
    page = started.ok("report").out
    parts = [
        "## Goal\n\n- Mend the price.",
        "## Verdict\n\n- Complete. Every guard was met.\n- The checks passed on tree",
        "## What deserves a look",
        "only its exit code counts",
        "Extend the scope to README.md: It names the price.",
        "2 files changed, +3 -2 lines.",
        "<details>",
        "### Left undone\n\n- The tax.",
    ]
    assert re.search(".*".join(map(re.escape, parts)), page, re.DOTALL), page
    assert started.ok("report", "r1", "--json").json["markdown"] == page


def test_a_live_run_has_no_verdict_and_nothing_is_changed(project):
    project.ok(*START, "--handoff-dir", "../out")
    project.ok(*ASK)
    project.write("shop/price.py", "mended\n")

    def everything():
        files = (p for p in project.folder.parent.rglob("*") if ".git" not in p.parts)
        return project.ok("log").out, {p: p.read_bytes() for p in files if p.is_file()}

    before, page = everything(), project.ok("report").out
    assert "No verdict yet: run r1 is still waiting." in page
    assert "Up or down?" in page
    assert "1 file changed." in page
    assert everything() == before


def test_a_run_of_ones_own_role_that_was_aborted(tmp_path):
    project = Project.make(tmp_path / "shop", {"own.py": OWN_ROLE, "team/rules.py": OWN_RULES})
    project.ok(*START, "--role", "own:writer")
    project.ok("abort", "--reason", "No time.")
    assert "- Failed. No time." in project.ok("report").out


@pytest.mark.parametrize(
    ("run", "said"),
    [
        ("mission", "- Complete."),
        ("mission-given-up", "- Failed. The worker gave up"),
        ("builder", "### Run to prove"),
        ("spec", "### Attempts"),
    ],
)
def test_a_run_that_the_first_release_stored(project, tmp_path, run, said):
    store = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", tmp_path / "store")
    page = project.ok("report", run, "--store", f"jsonl:///{store}").out
    assert page.startswith("## Goal\n\n- ")
    assert said in page


def test_the_first_release_named_changed_tests_only_in_the_proof():
    changed = "Changed; fails on the old code and passes on the new: test_a"
    handoff = evolve(BLANK, sections=(Section("Proof", ("Added: test_b", changed)),))
    assert deserves_a_look_as_text(handoff) == ["Changed tests:", f"  {changed}"]


@pytest.mark.parametrize(
    "word", ["@org/team", "#12", "a/b#12", "GH-12", "https://a.b/issues/1", "$x$", ":tada:"]
)
def test_what_github_would_act_on_is_code(word):
    text = f"Fixes {word} </details><img src=a>"
    page = page_of(goal=text, summary=text, sections=(Section(text, (text,), "risk"),))
    parts = [part for token in MarkdownIt().parse(page) for part in token.children or ()]
    assert [part.type for part in parts if word in part.content] == ["code_inline"] * 4
    assert MarkdownIt().render(page).count("</details>") == 1


@pytest.mark.parametrize("sections", [1, 30, 3000])
def test_the_page_fits_however_much_there_is(sections):
    lines = tuple(f"Sort {n % 20}: {'€*' * 600}" for n in range(3000 // sections))
    flagged = Section("Limits", lines, "risk", diffs=("- €\n" * 40,) * len(lines))
    page = page_of(
        goal="€" * 100_000,
        summary="€" * 100_000,
        files_changed=tuple(map(str, range(5000))),
        sections=(flagged,) * sections,
    )
    assert len(page.encode()) <= 60_000
    assert "5000 files changed." in page
    assert re.search(r"and \d+ more, not shown here|3000 sections", page)
