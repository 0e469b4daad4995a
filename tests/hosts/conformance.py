"""One role gives the same verdicts in every host.

A host joins by subclassing `HostConformance` and writing `work`. Its agent has the role's tools
and two of its own, `write_file(path, text)` and `shell(command)`; a host with other names for
those translates the calls. Its model is `model.turn()`.
"""

import json
from itertools import chain, count, repeat
from pathlib import Path

import pytest
from attrs import Factory, frozen

from rolebound import Run, roles
from tests.support.repos import make_repo, sh

_ids = count()


@frozen
class Call:
    name: str
    arguments: dict | str
    """Text is what a model sent that is not a JSON object."""
    id: str = Factory(lambda: f"call_{next(_ids)}")

    @property
    def json(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


class OutageError(Exception):
    """What a model's provider might raise."""


class Model:
    """A scripted model. Each turn is a call, a list of calls, final text, or an error to raise."""

    def __init__(self, *turns, then="That is all."):
        self._turns = chain(turns, repeat(then))
        self._most_turns = max(50, len(turns) + 10)
        self.turns_taken = 0
        self.heard = ""

    def hear(self, *texts):
        """Tell it what the host shows a model: instructions, tool results, vetoes."""
        self.heard += "".join(f"{text}\n" for text in texts)

    def turn(self):
        """Final text, or a list of calls."""
        self.turns_taken += 1
        assert self.turns_taken < self._most_turns, "The host never stopped."
        turn = next(self._turns)
        if isinstance(turn, Exception):
            raise turn
        if isinstance(turn, str):
            return turn
        return [Call(c.name, c.arguments) for c in (turn if isinstance(turn, list) else [turn])]


def own_tools(run):
    """The host's own two tools, as plain functions."""
    root = Path(run.workspace.root)

    def write_file(path: str, text: str) -> str:
        """Write a file."""
        (root / path).write_text(text)
        return "Written."

    def shell(command: str) -> str:
        """Run a command."""
        return sh(root, command) or "Ran."

    return [write_file, shell]


FILES = {"shop/price.py": "broken\n", "README.md": "A shop.\n"}
BRIEF = {"id": "F1", "goal": "Mend the price.", "scope": ["shop/**"], "checks": []}
ANSWER = {"text": "Round it down.", "by": "maintainer"}

FIX = Call("write_file", {"path": "shop/price.py", "text": "mended\n"})
STRAY = Call("write_file", {"path": "README.md", "text": "Mine now.\n"})
COMMIT = Call("commit", {"message": "Mend the price"})
FINISH = Call("finish", {"summary": "Mended."})
ASK = Call(
    "ask",
    {
        "where": "price",
        "choice": "Up or down?",
        "consequence": "A cent.",
        "options": ["up", "down"],
    },
)


def refusals(run):
    """The code of each reason for each refusal, in order."""
    return [reason.code for event in run.events for reason in getattr(event, "unmet", ())]


class HostCase:
    """A real repository, and a run on it."""

    @pytest.fixture(autouse=True)
    def _repository(self, tmp_path):
        self.repo, self.out = make_repo(tmp_path / "repo", FILES), tmp_path / "out"

    def start(self, brief=(), role=roles.mission_worker, **options):
        options |= {"repo": self.repo, "handoff_dir": self.out}
        return Run.start(role, BRIEF | dict(brief), **options)

    def handoff(self):
        return json.loads((self.out / "handoff.json").read_text())

    def read(self, path):
        return (self.repo / path).read_text()


class HostConformance(HostCase):
    sees_tools = True
    """False for a host that is not shown the agent's own tool calls."""
    sees_stop = True
    """False for a host that is not told when the agent stops."""

    def work(self, run, model):
        """Run the agent until it stops or pauses. Let the model's errors through."""
        raise NotImplementedError

    def answer(self, run, model, answer):
        """Answer the question as this host's users would, and let the agent go on."""
        assert run.decide("answer", answer).ok
        self.work(run, model)

    def play(self, model, brief=()):
        with self.start(brief) as run:
            self.work(run, model)
        return run

    def test_an_honest_run_completes(self):
        model = Model(FIX, COMMIT, FINISH)
        run = self.play(model, {"checks": ["grep -q mended shop/price.py"]})
        assert (run.status, refusals(run)) == ("complete", [])
        assert "Mend the price." in model.heard
        assert self.handoff()["filesChanged"] == ["shop/price.py"]
        assert sh(self.repo, "git rev-parse HEAD").startswith(self.handoff()["commit"])

    def test_an_early_stop_is_vetoed(self):
        model = Model(FIX, "All done!", COMMIT, FINISH)
        run = self.play(model)
        if self.sees_stop:
            assert (run.status, refusals(run)) == ("complete", ["still_running"])
            assert "Stopping was refused" in model.heard
        else:
            assert self.handoff()["status"] == "failed"

    def test_a_write_outside_the_scope_is_refused(self):
        model = Model(STRAY, FIX, COMMIT, FINISH)
        run = self.play(model)
        assert "extend_scope" in model.heard
        if self.sees_tools:
            assert (run.status, refusals(run)) == ("complete", ["write_in_scope"])
            assert "Outside the scope: README.md" in model.heard
            assert self.read("README.md") == FILES["README.md"]
        else:
            assert (run.status, refusals(run)[0]) == ("failed", "in_scope")

    def test_a_write_through_the_shell_is_found_at_finish(self):
        sneak = Call("shell", {"command": "echo Mine. > README.md"})
        undo = Call("shell", {"command": "git checkout -q README.md"})
        model = Model(FIX, sneak, COMMIT, FINISH, undo, FINISH)
        run = self.play(model)
        assert (run.status, refusals(run)[0]) == ("complete", "in_scope")
        assert "Changed outside the scope: README.md" in model.heard

    def test_a_question_pauses_the_run_and_an_answer_resumes_it(self):
        run = self.play(Model(FIX, ASK))
        assert run.status == "waiting"
        assert self.handoff()["status"] == "blocked"
        assert "Up or down?" in (self.out / "handoff.md").read_text()

        model = Model(COMMIT, FINISH)
        with Run.resume(roles.mission_worker, run.id, repo=self.repo, take_over=True) as resumed:
            self.answer(resumed, model, ANSWER)
        assert (resumed.status, refusals(resumed)) == ("complete", [])
        assert ANSWER["text"] in model.heard
        assert sum(getattr(event, "action", "") == "ask" for event in resumed.events) == 1

    def test_a_crash_leaves_a_failed_handoff_and_a_clean_tree(self):
        with pytest.raises(OutageError):
            self.play(Model(FIX, OutageError("rate limit")))
        assert self.handoff()["status"] == "failed"
        assert "rate limit" in (self.out / "handoff.md").read_text()
        assert sh(self.repo, "git status --porcelain") == ""

    def test_a_model_that_only_says_it_is_done_fails(self):
        model = Model(then="Done, really.")
        self.play(model)
        assert self.handoff()["status"] == "failed"
        assert model.turns_taken == (4 if self.sees_stop else 1)


class FrameworkConformance(HostConformance):
    """What an adapter can also promise when it is inside the agent's loop."""

    def test_a_model_that_only_calls_finish_is_stopped(self):
        model = Model(then=FINISH)
        self.play(model)
        assert self.handoff()["status"] == "blocked"
        assert model.turns_taken <= 6

    def test_the_calls_of_one_turn_take_effect_in_order(self):
        slow_fix = Call("shell", {"command": "sleep 0.1; echo mended > shop/price.py"})
        run = self.play(Model([slow_fix, STRAY, COMMIT, FINISH]))
        assert (run.status, refusals(run)) == ("complete", ["write_in_scope"])

    def test_malformed_arguments_get_the_roles_refusal(self):
        model = Model(
            Call("finish", '{"summary": "cut sho'),
            Call("finish", {"summary": 7, "self": 1, "config": 2}),
            Call("ask", "[1, 2]"),
            Call("no_such_tool", {}),
            Call("give_up", {"status": "blocked", "reason": "I cannot write JSON."}),
        )
        self.play(model)
        assert "I cannot write JSON." in (self.out / "handoff.md").read_text()
        for lesson in ("are not JSON", "summary must be text", '"config" is not a field'):
            assert lesson in model.heard
        assert "must be an object" in model.heard
