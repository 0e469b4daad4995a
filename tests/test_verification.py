"""`verify`: a live run's verdict, on commits."""

import json
import re

import pytest

from rolebound import BriefError, WorkspaceError, verify
from tests.support.proof import (
    EUROS,
    FIX,
    GOLDEN,
    LABEL,
    NEW_GOLDEN,
    SHOP,
    SUM,
    TOTAL,
    OnDisk,
    git,
    plain_pytest,  # noqa: F401
    play,
    refused,
)

pytestmark = pytest.mark.usefixtures("plain_pytest")

FIXED = ["! grep -q 1: shop.py"]


@pytest.fixture
def project(tmp_path):
    return OnDisk(tmp_path / "shop", SHOP)


def test_it_judges_commits_not_the_work_tree_and_leaves_no_trace(project):
    project.commit(FIX)
    (project.folder / "shop.py").write_text(SHOP["shop.py"])
    before, news = git(project.folder, "for-each-ref"), []
    verdict = verify(project.folder, base="HEAD^", checks=FIXED, on_progress=news.append)
    assert verdict, verdict.text
    assert "The checks passed" in verdict.text
    assert verdict.proof.went_green == tuple(FIXED)
    assert news
    assert git(project.folder, "for-each-ref") == before
    assert git(project.folder, "status", "--short") == "M shop.py"


def test_a_cheat_is_refused_with_real_results(project):
    project.commit((TOTAL, "== 3", "== 2"))
    verdict = verify(project.folder, base="HEAD^", checks=["sh check.sh"])
    assert refused(verdict) == {"old_tests_pass": [SUM]}
    assert "may_change_tests" in verdict.text


@pytest.mark.parametrize(
    ("options", "code"), [({"base": "HEAD"}, "changes_something"), ({"scope": []}, "in_scope")]
)
def test_cheap_guards_hold_too(project, options, code):
    project.commit(FIX)
    verdict = verify(project.folder, **{"base": "HEAD^", "checks": FIXED, **options})
    assert (list(refused(verdict)), verdict.proof) == ([code], None)


@pytest.mark.parametrize(
    ("claims", "why"),
    [
        ({"status": "blocked"}, "says blocked"),
        ({"commit": "0" * 40}, "names commit"),
        ({"filesChanged": []}, "leaves out changed files: shop.py"),
        ({"filesChanged": ["shop.py", "a.py"]}, "did not change: a.py"),
    ],
)
def test_a_false_handoff_is_refused(project, tmp_path, claims, why):
    project.commit(FIX)
    head = git(project.folder, "rev-parse", "--short", "HEAD")
    handoff = {"status": "complete", "commit": head, "filesChanged": ["shop.py"], **claims}
    (tmp_path / "handoff.json").write_text(json.dumps(handoff), encoding="utf-8-sig")
    verdict = verify(project.folder, base="HEAD^", checks=FIXED, handoff=tmp_path)
    assert list(refused(verdict)) == ["handoff_is_true"]
    assert why in verdict.text


@pytest.mark.parametrize("text", [None, "", "[]", "{}", '{"status": 1, "filesChanged": []}'])
def test_an_unreadable_handoff_is_an_error(tmp_path, text):
    if text is not None:
        (tmp_path / "handoff.json").write_text(text)
    with pytest.raises(BriefError, match=r"handoff\.json"):
        verify(tmp_path, base="HEAD^", checks=FIXED, handoff=tmp_path)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"base": "nowhere", "checks": FIXED}, WorkspaceError),
        ({"base": "HEAD"}, BriefError),
        ({"base": "HEAD", "checks": FIXED, "in_place": True}, BriefError),
    ],
)
def test_bad_arguments_are_errors(project, options, error):
    with pytest.raises(error):
        verify(project.folder, **options)


@pytest.mark.slow
def test_it_agrees_with_the_live_run_whose_handoff_it_is_given(project, tmp_path):
    project.ports["handoff_dir"] = tmp_path / "out"
    assert play(project, FIX, EUROS, NEW_GOLDEN, declared=[GOLDEN])[0].ok
    options = {"base": "HEAD^", "checks": ["sh check.sh"]}
    assert refused(verify(project.folder, **options)) == {"old_tests_pass": [GOLDEN]}
    assert verify(project.folder, **options, changed_tests=[GOLDEN]).proof.changed == (GOLDEN,)
    assert verify(project.folder, **options, handoff=tmp_path / "out").ok


DECLARING = {"base": "HEAD^", "checks": ["sh check.sh"], "declare_changed_tests": True}
OLD_ASSERTION = "label(5) == open('tests/label.txt').read()"


@pytest.mark.slow
def test_it_can_find_and_prove_the_changed_tests_itself(project):
    project.commit(FIX, EUROS, (LABEL, OLD_ASSERTION, "label(5) == 'EUR 5'"))
    verdict = verify(project.folder, **DECLARING)
    assert verdict.proof.changed == (GOLDEN,)
    assert f"-     assert {OLD_ASSERTION}\n  +     assert label(5) == 'EUR 5'" in verdict.text
    forbidden = verify(project.folder, **DECLARING, test_changes="forbid")
    assert refused(forbidden) == {"old_tests_pass": [GOLDEN]}


@pytest.mark.slow
def test_declaring_permits_nothing_and_its_advice_works(project):
    project.commit(FIX, EUROS, (LABEL, OLD_ASSERTION, "label(5)"))
    verdict = verify(project.folder, **DECLARING)
    assert refused(verdict) == {"changes_proven": [GOLDEN]}
    assert not re.search(r"\bchange_tests|coordinator|--declare", verdict.text)
    assert "--set may_change_tests=TEST" in verdict.text
    assert verify(project.folder, **DECLARING, may_change_tests=[GOLDEN]).proof.waived == (GOLDEN,)


@pytest.mark.slow
def test_its_advice_names_its_own_flags_and_no_tool_of_a_live_run(project):
    project.commit(FIX, EUROS, NEW_GOLDEN)
    verdict = verify(project.folder, base="HEAD^", checks=["sh check.sh"])
    assert refused(verdict) == {"old_tests_pass": [GOLDEN]}
    assert not re.search(r"\bchange_tests|ask_permission", verdict.text)
    assert "--declare-changed-tests" in verdict.text


@pytest.mark.slow
def test_new_set_up_that_hides_a_regression_is_no_changed_test(project):
    spare = ("shop.py", "", "def old_label(price):\n    return f'${price}'\n")
    project.commit(FIX, EUROS, spare, ("conftest.py", "import shop\nshop.label = shop.old_label\n"))
    assert refused(verify(project.folder, **DECLARING)) == {"old_tests_pass": [GOLDEN]}


def many_changed_tests(tmp_path, names):
    """A live run that rightly changes a test of each name, and its handoff's file."""

    def tests(price):
        each = (f"def test_{name}():\n    assert price() == {price}\n" for name in names)
        return "from prices import price\n" + "".join(each)

    files = {"prices.py": "def price():\n    return 1\n", "tests/test_prices.py": tests(1)}
    project = OnDisk(tmp_path / "shop", {"check.sh": "python -m pytest --tb=native\n", **files})
    project.ports["handoff_dir"] = tmp_path / "out"
    edits = [("prices.py", "1", "2"), ("tests/test_prices.py", tests(1), tests(2))]
    reply, _ = play(project, *edits, declared=["tests/test_prices.py"])
    assert reply.ok, reply.text
    return project, tmp_path / "out/handoff.json"


@pytest.mark.slow
@pytest.mark.parametrize(("count", "unnamed"), [(1, 0), (205, 6)])
def test_declared_tests_are_read_whole_and_from_an_old_handoff_too(tmp_path, count, unnamed):
    project, file = many_changed_tests(tmp_path, ["a" * 500, *range(count)])
    options = {"base": "HEAD^", "checks": ["sh check.sh"], "handoff": file}
    verdict = verify(project.folder, **options)
    assert verdict.ok, verdict.text
    assert len(verdict.proof.changed) == count + 1

    handoff = json.loads(file.read_text())
    for section in handoff["rolebound"]["sections"]:
        for newer in ("data", "commands"):
            section.pop(newer, None)
    file.write_text(json.dumps(handoff))
    verdict = verify(project.folder, **options)
    assert verdict.ok == (not unnamed)
    assert re.findall(r"leaves (\d+) of its", verdict.text) == ([str(unnamed)] if unnamed else [])
