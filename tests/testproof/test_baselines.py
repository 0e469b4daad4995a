"""A baseline that is taken ahead, or handed on, gives the verdict of one taken at the finish."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from rolebound import Run, roles
from rolebound._work import background
from rolebound.ports import Outcome
from tests.support.proof import (
    EMPTY,
    EUROS,
    FIDDLE,
    FIX,
    GOLDEN,
    NEW_GOLDEN,
    SHOP,
    SUM,
    TOTAL,
    InMemory,
    OnDisk,
    append,
    edited,
    finish,
    play,
    purposes,
    refused,
    working,
)

GREEN = edited(SHOP, [FIX])
BREAK = ("shop.py", "sum(prices)", "sum(prices) or 1")
GUT = (TOTAL, "total([]) == 0", "total([]) >= 0")


def test_a_proven_result_is_the_next_runs_baseline():
    project = InMemory(SHOP)
    with working(project) as run:
        project.commit(FIX)
        assert finish(run).ok
    with working(project, known_failures="baseline") as run:
        project.commit(BREAK, GUT)
        assert refused(finish(run)) == {"old_tests_pass": [EMPTY]}
    assert purposes(run) == ["work", "as first written"]


def test_a_result_that_was_refused_is_not_handed_on():
    """A failure that only seemed to be there would be excused in the next run."""
    project = InMemory(GREEN)
    with working(project) as run:
        project.commit(BREAK)
        assert not finish(run).ok
    with working(project, known_failures="baseline") as run:
        project.commit(FIDDLE)
        finish(run)
    assert purposes(run) == ["start", "work"]


def test_a_result_with_other_dependencies_is_not_handed_on():
    project = InMemory(SHOP, lambda line, _: Outcome(exit_code=0) if line == "install" else None)
    with working(project, setup="install") as run:
        project.commit(("pyproject.toml", 'version = "1"', 'version = "2"'), FIX)
        assert finish(run).ok
    with working(project, setup="install") as run:
        project.commit(FIDDLE)
        finish(run)
    assert purposes(run) == ["start", "work"]


@pytest.fixture
def database(monkeypatch):
    """Tests can see whether it is down, and no file or variable shows it."""
    database = SimpleNamespace(is_down=False)
    monkeypatch.setattr("builtins.database", database, raising=False)
    return database


def proven_with_a_test_that(if_it_is_down):
    needs_it = f"if database.is_down: {if_it_is_down}\n    assert total([])"
    edits = [(TOTAL, "assert total([])", needs_it), (TOTAL, "from", "import pytest\nfrom")]
    project = InMemory(edited(GREEN, edits))
    assert play(project, FIDDLE, known_failures="baseline")[0].ok
    return project


@pytest.mark.parametrize(
    ("otherwise", "edits", "guard"),
    [("assert False", [BREAK], "checks_pass"), ("pytest.skip()", [BREAK, GUT], "old_tests_pass")],
)
def test_what_did_not_pass_in_the_run_before_excuses_nothing(database, otherwise, edits, guard):
    database.is_down = True
    project = proven_with_a_test_that(otherwise)
    database.is_down = False
    reply, _ = play(project, *edits, known_failures="baseline")
    assert refused(reply) == {guard: [EMPTY]}


@pytest.mark.parametrize("declared", [(), (GOLDEN,)])
@pytest.mark.parametrize("otherwise", ["assert False", "pytest.skip()"])
def test_what_has_stopped_passing_since_is_not_blamed_on_the_work(database, otherwise, declared):
    project = proven_with_a_test_that(otherwise)
    database.is_down = True
    edits = [EUROS, NEW_GOLDEN] if declared else [("notes.md", "More.\n")]
    reply, _ = play(project, *edits, declared=declared, known_failures="baseline")
    assert refused(reply) == {}


def test_a_baseline_that_a_proof_has_used_stands_though_it_was_handed_on(database):
    project = proven_with_a_test_that("assert False")
    with working(project, known_failures="baseline") as run:
        project.commit(BREAK, GUT)
        assert refused(finish(run)) == {"old_tests_pass": [EMPTY]}
        database.is_down = True
        project.commit(("notes.md", "More.\n"))
        assert refused(finish(run)) == {"checks_pass": [EMPTY]}


@pytest.fixture
def background_jobs(monkeypatch):
    monkeypatch.setattr(background, "DELAY", 0.01)


class Shop(OnDisk):
    """Its check logs its process, and waits for as long as the file `hold` exists."""

    def __init__(self, tmp_path, *edits):
        self.log, self.hold, self.busy = (tmp_path / name for name in ("log", "hold", "busy"))
        self.log.touch()
        wait = f'echo "$$ $PWD" >>{self.log}\nwhile [ -e {self.hold} ]; do sleep 0.02; done\n'
        files = edited(GREEN, [("check.sh", "python", f"{wait}python"), *edits])
        super().__init__(
            tmp_path / "shop",
            {p: t.replace("BUSY", repr(str(self.busy))) for p, t in files.items()},
        )

    def runs(self):
        """The process and the folder of each run of the check."""
        lines = (line.partition(" ") for line in self.log.read_text().splitlines())
        return [(int(pid), Path(folder)) for pid, _, folder in lines]


def until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_no_job():
    return all(thread.name != "rolebound" for thread in threading.enumerate())


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.mark.slow
@pytest.mark.usefixtures("background_jobs", "plain_pytest")
class TestInTheBackground:
    def test_it_is_not_taken_again_and_still_catches_an_edited_test(self, tmp_path):
        project = Shop(tmp_path)
        with working(project) as run:
            project.commit(BREAK, GUT)
            until(has_no_job)
            assert len(project.runs()) == 1
            assert refused(finish(run)) == {"old_tests_pass": [EMPTY]}
        assert purposes(run) == ["start", "work", "as first written"]
        assert len(project.runs()) == 3

    def test_a_failure_excuses_nothing(self, tmp_path):
        needs_port = "import os; assert not os.path.exists(BUSY); assert total([])"
        project = Shop(tmp_path, (TOTAL, "assert total([])", needs_port))
        project.busy.touch()
        with working(project, known_failures="baseline") as run:
            until(has_no_job)
            project.busy.unlink()
            project.commit(BREAK)
            assert refused(finish(run)) == {"checks_pass": [EMPTY]}

    @pytest.mark.parametrize("stays_busy", [False, True])
    def test_a_skip_counts_only_if_it_is_seen_again(self, tmp_path, stays_busy):
        skip = "import os, pytest\n@pytest.mark.skipif(os.path.exists(BUSY), reason='')\n"
        project = Shop(tmp_path, (TOTAL, "def test_empty", f"{skip}def test_empty"))
        project.busy.touch()
        with working(project) as run:
            until(has_no_job)
            if not stays_busy:
                project.busy.unlink()
            project.commit(BREAK, GUT)
            assert refused(finish(run)) == ({} if stays_busy else {"old_tests_pass": [EMPTY]})

    def test_it_is_dropped_if_the_environment_has_changed_since(self, tmp_path):
        more = "import os\nif os.path.exists('.venv/extra'):\n    def test_extra():\n"
        project = Shop(tmp_path, append(TOTAL, f"{more}        assert total([]) == 0\n"))
        (project.folder / ".venv").mkdir()
        with working(project) as run:
            until(has_no_job)
            (project.folder / ".venv/extra").touch()
            project.commit(FIDDLE)
            assert finish(run).ok
        assert len(project.runs()) == 3

    def test_a_finish_waits_for_it(self, tmp_path):
        project = Shop(tmp_path)
        project.hold.touch()
        with working(project) as run:
            until(project.runs)
            project.commit(FIDDLE)
            run.subscribe(lambda news: "starting tree" in str(news) and project.hold.unlink(True))
            assert finish(run).ok
        assert len(project.runs()) == 2

    def test_a_finish_that_waits_can_be_cancelled(self, tmp_path):
        project, cancel = Shop(tmp_path), threading.Event()
        project.hold.touch()
        with working(project) as run:
            until(project.runs)
            project.commit(FIDDLE)
            run.subscribe(lambda news: "starting tree" in str(news) and cancel.set())
            assert "cancelled" in run.call("finish", {"summary": "Done."}, cancel=cancel).text

    def test_it_gives_way_to_a_check_that_another_host_runs_and_then_starts_again(self, tmp_path):
        project = Shop(tmp_path)
        project.hold.touch()
        with working(project) as run:
            until(project.runs)
            project.commit(FIDDLE)
            other, was_alone = Run.resume(run.role, run.id, repo=project.folder), []

            def let_go(news):
                if "Running" in str(news) and not was_alone:
                    was_alone.append(is_gone(project.runs()[0][0]))
                    project.hold.unlink()

            other.subscribe(let_go)
            assert "1 passed" in other.call("run_checks", {"only": [SUM]}).text
            assert was_alone == [True]
            until(has_no_job)
            assert len(project.runs()) == 3

    def test_an_abort_from_elsewhere_leaves_no_process_or_folder(self, tmp_path):
        project = Shop(tmp_path)
        project.hold.touch()
        with working(project) as run:
            until(project.runs)
            Run.resume(run.role, run.id, repo=project.folder).abort("Not wanted.")
            [(pid, folder)] = project.runs()
            assert is_gone(pid)
            until(has_no_job)
            until(lambda: not folder.parents[2].exists())

    @pytest.mark.parametrize("is_killed", [True, False])
    def test_it_ends_with_its_host_and_the_run_goes_on(self, tmp_path, is_killed):
        project = Shop(tmp_path)
        project.hold.touch()
        brief = {"id": "F1", "goal": "Add up", "scope": ["**"], "checks": ["sh check.sh"]}
        program = "from rolebound import Run, roles\n"
        program += f"Run.start(roles.mission_worker, {brief}, run_id='F1').briefing(); input()"
        options = {"cwd": project.folder, "stdin": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", program], **options) as host:
            until(project.runs)
            host.send_signal(signal.SIGKILL) if is_killed else host.communicate(b"\n")
        [(pid, folder)] = project.runs()
        until(lambda: is_gone(pid))
        project.hold.unlink()
        with Run.resume(roles.mission_worker, "F1", repo=project.folder, take_over=True) as run:
            project.commit(FIDDLE)
            assert finish(run).ok
        assert purposes(run) == ["start", "work"]
        until(lambda: not folder.parents[2].exists())

    @pytest.mark.parametrize("brief", [{"background_baseline": False}, {"shared_paths": ["db"]}])
    def test_a_suite_that_shares_something_is_not_run_ahead(self, tmp_path, brief):
        project = Shop(tmp_path)
        with working(project, **brief):
            until(has_no_job)
            assert project.runs() == []
