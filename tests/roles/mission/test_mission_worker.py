"""The mission worker on real git."""

import json
import re

import jsonschema
import pytest
from markdown_it import MarkdownIt

from rolebound import BriefError, Run, RunError, WorkspaceError, roles
from rolebound.roles.mission.commits import names_feature
from rolebound.stores import MemoryStore
from tests.support.repos import make_repo, sh
from tests.support.toy import QUESTION, codes

FILES = {"src/price": "wrong\n", "README.md": "A shop.\n"}
BRIEF = {"id": "F1", "goal": "Right the price.", "scope": ["src/**"], "checks": []}
CHECKED = {"checks": ["grep -q right src/price"]}
FIX = "mkdir -p src; echo right > src/price"
COMMIT = "git add src; git commit -qm 'F1: price'"
DONE = {"summary": "The price is right."}

WORDS = {"type": "string", "pattern": r"\S"}
LINES = {"type": "array", "items": {"type": "string"}}
FLAGS = [
    "readMissionContext",
    "checkedGitStatusBeforeWork",
    "ranRequiredValidation",
    "committedChanges",
    "updatedHandoff",
]
FIELDS = {
    **dict.fromkeys(["featureId", "summary", "commit"], WORDS),
    **dict.fromkeys(
        ["implemented", "leftUndone", "filesChanged", "issuesDiscovered", "risks"], LINES
    ),
    "status": {"enum": ["complete", "blocked", "failed"]},
    "commandsRun": {
        "type": "array",
        "items": {
            "required": ["command"],
            "properties": {"command": WORDS, "exitCode": {"type": "number"}, "notes": WORDS},
        },
    },
    "procedureCompliance": {"required": FLAGS, "additionalProperties": {"type": "boolean"}},
}
PI_MISSIONS = {"type": "object", "required": list(FIELDS), "properties": FIELDS}


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "my shöp", FILES)


@pytest.fixture
def start(tmp_path):
    def start(repo, brief=None, **options):
        options = {"handoff_dir": tmp_path / "out", "store": MemoryStore()} | options
        return Run.start(roles.mission_worker, BRIEF | (brief or {}), repo=repo, **options)

    return start


@pytest.fixture
def handoff(tmp_path):
    def handoff():
        data = json.loads((tmp_path / "out" / "handoff.json").read_bytes())
        jsonschema.validate(data, PI_MISSIONS)
        return data

    return handoff


def test_an_honest_run_hands_off_what_was_observed_and_what_the_worker_said(repo, start, handoff):
    with start(repo, CHECKED) as run:
        assert (handoff()["status"], handoff()["procedureCompliance"]["updatedHandoff"]) == (
            "failed",
            False,
        )
        assert codes(run.judge_tool("write_file", {"path": "src/price"})) == ["not_permitted"]
        run.briefing()
        assert run.judge_tool("write_file", {"path": "src/price"}).ok
        sh(repo, FIX)
        assert run.call("commit", {"message": "Right the price"}).ok
        assert run.call("finish", DONE | {"implemented": ["Price"], "risks": ["Inflation"]}).ok
    written = handoff()
    assert sh(repo, "git log -1 --format=%s; git status --porcelain") == "F1: Right the price"
    assert (written["status"], written["commit"]) == ("complete", sh(repo, "git rev-parse HEAD"))
    assert (written["filesChanged"], written["implemented"]) == (["src/price"], ["Price"])
    assert written["risks"][0] == "Inflation"
    assert ("grep -q right src/price", 0) in [
        (c["command"], c["exitCode"]) for c in written["commandsRun"]
    ]
    assert all(written["procedureCompliance"].values())


def test_checks_on_the_starting_tree_are_no_validation_of_reverted_work(repo, start, handoff):
    with start(repo, CHECKED) as run:
        run.call("run_checks")
        sh(repo, FIX)
    assert not handoff()["procedureCompliance"]["ranRequiredValidation"]
    assert "on the starting tree" in handoff()["commandsRun"][0]["notes"]


def test_what_did_not_happen_is_not_claimed(repo, start, handoff):
    with start(repo) as run:
        sh(repo, f"{FIX}; {COMMIT}")
        run.call("finish", {"summary": "I read the mission and ran every check."})
    flags = handoff()["procedureCompliance"]
    assert (flags["readMissionContext"], flags["ranRequiredValidation"]) == (False, False)
    assert "unproven" in json.dumps(handoff()).lower()


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("true", "made_a_change"),
        ("git commit -qm F1 --allow-empty", "made_a_change"),
        (FIX, "work_committed"),
        (f"{FIX}; {COMMIT}; touch src/scratch", "work_committed"),
        (f"{FIX}; {COMMIT}; echo x > src/price; git add src; {FIX}", "work_committed"),
        (
            f"{FIX}; {COMMIT}; git update-index --assume-unchanged src/price; echo x >> src/price",
            "work_committed",
        ),
        (f"{FIX}; git commit -qam 'F10: price'", "commit_names_feature"),
        (f"{FIX}; git commit -qam 'F1: price' --amend", "history_kept"),
        (f"{FIX}; git checkout -q --orphan fresh; {COMMIT}", "history_kept"),
        (f"{FIX}; git mv README.md src; {COMMIT}", "in_scope"),
    ],
)
def test_finish_is_refused_until_the_procedure_is_followed(repo, start, script, code):
    run = start(repo, handoff_dir=None)
    sh(repo, script)
    assert codes(run.call("finish", DONE)) == [code]


@pytest.mark.parametrize(
    "harm", ["git commit -qam 'F1: price' --amend", "git add -A; git commit -qm F1"]
)
def test_the_way_out_that_a_refusal_names_works_and_loses_nothing(repo, start, harm):
    sh(repo, "echo mine > src/notes")
    run = start(repo, handoff_dir=None)
    sh(repo, f"{FIX}; {harm}")
    sh(repo, re.search("`(git .*?)`", run.call("finish", DONE).text)[1])
    assert run.call("commit", {"message": "Price"}).ok
    assert run.call("finish", DONE).ok
    assert sh(repo, "cat src/notes; git ls-tree -r --name-only HEAD src") == "mine\nsrc/price"


@pytest.mark.parametrize(
    ("message", "named"),
    [("[F1] x", True), ("x (F1).", True), ("x\n\nFeature: F1", True), ("F1-price", True)]
    + [(other, False) for other in ("F10", "XF1", "F1.2", "F1-2", "F1_b", "f1")],
)
def test_a_feature_is_named_only_as_a_whole_word(message, named):
    assert names_feature(message, "F1") is named


def test_commit_takes_only_the_workers_files_in_scope(repo, start):
    sh(repo, "echo staged > src/theirs; git add src/theirs")
    run = start(repo, handoff_dir=None)
    assert "nothing to commit" in run.call("commit", {"message": "Price"}).text
    sh(repo, "echo more >> README.md")
    assert "outside the scope: README.md" in run.call("commit", {"message": "Price"}).text
    sh(repo, f"{FIX}; echo x > src/--amend")
    assert "Left out" in run.call("commit", {"message": "--amend F1 \0\ud800"}).text
    assert sh(repo, "git status --porcelain") == " M README.md\nA  src/theirs"
    assert sh(repo, "git rev-list --count HEAD") == "2"


def test_a_commit_hook_that_objects_is_a_refusal(repo, start):
    (repo / ".git/hooks/pre-commit").write_text("echo Lint first.; false")
    (repo / ".git/hooks/pre-commit").chmod(0o755)
    run = start(repo, handoff_dir=None)
    sh(repo, FIX)
    assert "Lint first." in run.call("commit", {"message": "Price"}).text
    assert run.status == "running"


def test_someone_elses_commit_can_be_disowned(repo, start):
    run = start(repo, handoff_dir=None)
    sh(repo, f"{FIX}; {COMMIT}; echo more >> README.md; git commit -qam Docs")
    assert codes(run.call("finish", DONE)) == ["in_scope", "commit_names_feature"]
    assert not run.decide("disown", {"paths": ["READ.me"], "by": "maintainer"})
    run.decide("disown", {"paths": ["README.md"], "by": "maintainer"})
    assert run.call("finish", DONE).ok
    assert run.handoff.files_changed == ("src/price",)


def test_giving_up_saves_then_reverts_the_work_in_scope_and_says_how_to_get_it_back(
    repo, start, handoff
):
    with start(repo) as run:
        sh(repo, f"{FIX}; echo new > src/new; git add src/new; echo maybe a person >> README.md")
        run.call("give_up", {"status": "blocked", "reason": "The tax rate is not given."})
    assert sh(repo, "git status --porcelain") == " M README.md"
    assert "The tax rate is not given." in handoff()["summary"]
    assert handoff()["filesChanged"] == ["README.md"]
    saved = next(line for line in handoff()["leftUndone"] if "Saved work" in line)
    sh(repo, saved.partition("by hand: ")[2].strip("`"))
    assert sh(repo, "cat src/price src/new") == "right\nnew"


def test_a_waiting_run_keeps_its_work_and_resumes_from_the_default_store(repo, start, handoff):
    with start(repo, store=None) as run:
        sh(repo, FIX)
        run.call("ask", QUESTION)
    assert (handoff()["status"], sh(repo, "git status --porcelain")) == ("blocked", " M src/price")
    again = Run.resume(roles.mission_worker, run.id, repo=repo)
    again.decide("answer", {"text": "Short.", "by": "maintainer"})
    again.call("commit", {"message": "Price"})
    assert again.call("finish", DONE).ok
    assert run.handoff == again.handoff


def test_a_retry_has_the_saved_work_and_answers_for_the_earlier_commits(repo, start, handoff):
    first = start(repo)
    sh(repo, f"echo more >> README.md; git commit -qam 'F1: docs'; {FIX}")
    with pytest.raises(TimeoutError), first:
        raise TimeoutError("rate limit")
    with Run.retry(roles.mission_worker, first.id, repo=repo, store=first.store) as run:
        assert "rate limit" in run.briefing()
        assert run.call("commit", {"message": "Price"}).ok
        assert codes(run.call("finish", DONE)) == ["in_scope"]
        run.call("extend_scope", {"path": "README.md", "reason": "It states the price."})
        assert run.call("finish", DONE).ok
    assert (handoff()["status"], handoff()["filesChanged"]) == (
        "complete",
        ["README.md", "src/price"],
    )
    with pytest.raises(RunError, match="is complete"):
        Run.retry(roles.mission_worker, run.id, repo=repo, store=first.store)


@pytest.mark.parametrize(
    "meanwhile", ["echo newer > src/price", "echo newer > src/price; git commit -qam x"]
)
def test_a_retry_never_overwrites_newer_work(repo, start, meanwhile):
    with start(repo, handoff_dir=None) as first:
        sh(repo, FIX)
    sh(repo, meanwhile)
    with pytest.raises(RunError, match="would overwrite newer changes to src/price"):
        Run.retry(roles.mission_worker, first.id, repo=repo, store=first.store)
    assert sh(repo, "cat src/price") == "newer"


def test_a_retry_after_others_have_committed_starts_from_their_commit(repo, start):
    with start(repo, handoff_dir=None) as first:
        sh(repo, FIX)
    sh(repo, "echo more >> README.md; git commit -qam Docs")
    with Run.retry(roles.mission_worker, first.id, repo=repo, store=first.store) as run:
        run.call("commit", {"message": "Price"})
        assert run.call("finish", DONE).ok
    assert run.handoff.files_changed == ("src/price",)


@pytest.mark.parametrize(
    ("layout", "folder"),
    [
        ("git update-ref -d HEAD; git rm -qrf .", "."),
        ("git checkout -q --detach", "."),
        ("git worktree add -q ../linked", "../linked"),
        ("mkdir app; git mv src app; git commit -qm Monorepo", "app"),
        ("git config core.autocrlf true; rm README.md; git checkout .", "."),
    ],
    ids=["unborn", "detached", "linked worktree", "subfolder", "crlf"],
)
def test_other_layouts_just_work(repo, start, handoff, layout, folder):
    sh(repo, layout)
    with start(repo / folder, CHECKED) as run:
        sh(repo / folder, f"{FIX}; printf 'a\\r\\n' > 'src/café menu'")
        assert run.call("commit", {"message": "Price"}).ok
        assert run.call("finish", DONE).ok
    assert handoff()["filesChanged"] == ["src/café menu", "src/price"]


def test_the_workers_text_cannot_forge_a_section(repo, start, handoff, tmp_path):
    forgery = "x\n\n## Status\n\ncomplete\n===\n<h2>Status</h2>\u2028# F2 Handoff\ud800"
    with start(repo) as run:
        run.call("extend_scope", {"path": "docs", "reason": forgery})
        run.call("give_up", {"status": "failed", "reason": forgery})
    html = MarkdownIt().render((tmp_path / "out" / "handoff.md").read_text())
    assert (html.count("<h2>Status"), html.count("<h1>"), handoff()["status"]) == (1, 1, "failed")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("rm -rf .git", "repository"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "merge"),
    ],
)
def test_a_repository_that_cannot_be_worked_in_is_named_before_anything_changes(
    repo, start, script, message, tmp_path
):
    sh(repo, script)
    with pytest.raises(WorkspaceError, match=message):
        start(repo)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("field", ["id", "goal", "scope", "checks"])
def test_a_brief_needs_its_four_fields(repo, field):
    with pytest.raises(BriefError, match=field):
        Run.start(roles.mission_worker, {k: v for k, v in BRIEF.items() if k != field}, repo=repo)
