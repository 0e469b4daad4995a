"""`verify`: a live run's verdict, on commits."""

import json

import pytest

from rolebound import BriefError, WorkspaceError, verify
from tests.support.proof import (
    EUROS,
    FIX,
    GOLDEN,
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
