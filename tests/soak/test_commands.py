"""The audit of killed commands can see harm, and the kills land where they are aimed."""

import json
import random
import signal

import pytest

from benchmarks.soak.commands import audit, process, scenes
from benchmarks.soak.commands.trial import Trial
from benchmarks.soak.stories import Mission
from tests.support.repos import sh

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]

LATER = {"src/later": "Later.\n"}


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory):
    return scenes.rehearse(tmp_path_factory.mktemp("commands").resolve(), [Mission])


@pytest.fixture
def before(rehearsed):
    return lambda name: Trial(rehearsed[f"mission_worker.{name}"], random.Random(1))


@pytest.fixture
def after(before):
    def unharmed(name):
        trial = before(name)
        trial.command(*trial.scene.words)
        assert not trial.findings
        return trial

    return unharmed


def found(trial):
    return {finding.partition(":")[0] for finding in trial.findings}


def audit_again(trial):
    trial.closed.clear()
    trial.audit_handoffs(was_retry=False)


def edit_later(trial, files):
    replaced = {path: trial.story.read(path) for path in files}
    for path, content in files.items():
        trial.story.write(path, content)
    sh(trial.story.root, "git add src; git commit -qm Later")
    commit = audit.git(trial.story.root, "rev-parse", "HEAD").strip()
    trial.edits.append(audit.Edit(files, replaced, commit, set(), set(trial.runs)))
    return commit


def forge(trial, **fields):
    path = trial.story.out / "handoff.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    for events in trial.runs.values():
        events.pop()  # As if it had been killed before it journalled the handoff.


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
@pytest.mark.parametrize("kind", ["a subprocess", "a file write", "a store write"])
def test_a_kill_lands_at_each_kind_of_point(before, kind, sent, code):
    trial = before("give_up")
    # Aimed by kind, since timing can give two runs of one command different numbers of points.
    result = trial.command(*trial.scene.words, kill=process.Kill(0, sent, kind=kind))
    assert (result.killed, result.code) == (True, code)
    later = result.points[result.points.index(kind) + 1 :]
    if sent == signal.SIGKILL:  # After SIGINT it tidies up.
        assert len(later) <= (1 if kind == "a subprocess" else 0)


@pytest.mark.parametrize("name", ["finish", "give_up", "retry"])
def test_an_unharmed_run_passes(after, name):
    trial = after(name)
    trial.look()
    trial.end()
    assert not trial.findings


def test_it_sees_complete_name_a_later_commit(after):
    trial = after("finish")
    commit = edit_later(trial, LATER | {"src/price": "broken\n"})
    forge(trial, commit=commit)
    audit_again(trial)
    assert found(trial) == {
        "complete names a commit that was not judged",
        "a handoff lists a person's later commit",
    }


def test_it_sees_a_later_file_listed_as_the_workers(after):
    trial = after("give_up")
    edit_later(trial, LATER)
    forge(trial, filesChanged=[*LATER])
    audit_again(trial)
    assert found(trial) == {"a handoff lists a person's later file"}


def test_it_sees_a_later_edit_undone(after):
    trial = after("give_up")
    edit_later(trial, LATER)
    trial.story.remove(*LATER)
    trial.recover(("abort",))
    assert found(trial) == {"an edit made after the run ended is undone"}


@pytest.mark.parametrize(
    ("name", "harm", "finding"),
    [
        ("give_up", "rm work/untracked", '"restored" is false'),
        ("give_up", "echo Unfinished tax. > work/src/tax", '"reverted" is false'),
        ("give_up", "rm -r work/.git/refs/rolebound", "a handoff names a ref that is gone"),
        (
            "give_up",
            "cd work; git update-ref $(cd .git; ls refs/rolebound/*/unfinished-*) HEAD",
            '"saved" is false',
        ),
        (
            "give_up",
            "sed -i s/failed/complete/ handoff/*.json",
            "the handoff's status is not the journal's",
        ),
        ("finish", "rm handoff/handoff.json", "a run that started has no handoff"),
    ],
)
def test_it_sees_a_false_claim(after, name, harm, finding):
    trial = after(name)
    sh(trial.story.folder, harm)
    audit_again(trial)
    assert finding in found(trial)


@pytest.mark.parametrize(
    ("harm", "finding"),
    [
        ("rm -r .git/refs/rolebound", "a file is neither in place nor where a handoff says"),
        ("touch .git/HEAD.lock", "git is left locked"),
        ("touch src/.rolebound-1.tmp", "a temporary file is left in the work tree"),
    ],
)
def test_it_sees_harm_at_the_end(after, harm, finding):
    trial = after("give_up")
    sh(trial.story.root, harm)
    trial.end()
    assert finding in found(trial)


@pytest.mark.parametrize(
    ("command", "harm", "step", "finding"),
    [
        ("status", "echo more >> work/notes", Trial.look, "looking changes the work tree"),
        ("log", "cd work; git add notes", Trial.look, "looking changes the work tree"),
        ("hook", "echo more >> handoff/handoff.md", Trial.look, "looking changes the handoff"),
        ("retry", "rm work/src/tax", Trial.retry, "retry does not bring the work back"),
    ],
)
def test_it_sees_a_command_do_harm(after, monkeypatch, command, harm, step, finding):
    trial, run = after("give_up"), process.run

    def harmful(story, words, **options):
        result = run(story, words, **options)
        if words[0] == command:
            sh(story.folder, harm)
        return result

    monkeypatch.setattr(process, "run", harmful)
    with trial.noting():
        step(trial)
    assert found(trial) == {finding}


def test_it_sees_a_run_that_abort_does_not_end(after, monkeypatch):
    trial, run = after("retry"), process.run

    def without_abort(story, words, **options):
        return run(story, ["status"] if words[0] == "abort" else words, **options)

    monkeypatch.setattr(process, "run", without_abort)
    with trial.noting():
        trial.end()
    assert found(trial) == {
        "a run cannot be ended",
        "the hook still objects after abort",
        "start fails",
    }
