"""Whole sessions of the real client on a started run. test_claude_client.py runs this file."""

import json
import os
import pty
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.hosts import conformance
from tests.hosts.claude_offline import CLIENT, SUBAGENTS_TASK, ClaudeCodeCase, serving
from tests.hosts.conformance import COMMIT, FINISH, FIX, Call, Model
from tests.hosts.conversations import CANCEL, FIND, LOOK, REFUND
from tests.support.repos import sh

ESCAPE = "\x1b"
SOON_IN_THE_BACKGROUND = {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "2000"}


class Terminal:
    """A person at the client's keyboard."""

    def __init__(self, keyboard, process):
        self._keyboard, self._process, self._shown = keyboard, process, b""

    def sees(self, text):
        """Whether it has been shown. The client moves the cursor in place of printing a space."""
        return text.replace(" ", "") in self.text

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;?<>]*[a-zA-Z]|\s", "", self._shown.decode(errors="replace"))

    def wait_for(self, condition):
        deadline = time.monotonic() + 90
        while not (self.sees(condition) if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline, self.text[-2000:]
            self._read(0.1)
        for _ in range(10):  # A dialog takes no keys until it has been up for a moment.
            self._read(0)
            time.sleep(0.1)

    def press(self, keys):
        self._shown = b""
        os.write(self._keyboard, keys.encode())

    def say(self, text):
        self.press(text)
        self.wait_for(lambda: True)
        self.press("\r")

    def quit(self):
        self.say("/exit")
        self.wait_for(lambda: self._process.poll() is not None)

    def _read(self, seconds):
        while select.select([self._keyboard], [], [], seconds)[0]:
            self._shown += os.read(self._keyboard, 1 << 16)
            seconds = 0


class SessionCase(ClaudeCodeCase):
    def refusals(self):
        log = self.project.ok("log", "--json").json
        return [reason["code"] for event in log for reason in event.get("unmet", ())]

    @contextmanager
    def terminal(self, model, allowed="Write,Bash,mcp__rolebound,mcp__shop", env=()):
        servers = list(json.loads(self.read(".mcp.json"))["mcpServers"])
        trusted = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": servers}
        settings = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(self.repo): trusted},
        }
        keyboard, screen = pty.openpty()
        with serving(model, self.repo):
            (Path.home() / ".claude.json").write_text(json.dumps(settings))
            with subprocess.Popen(
                [CLIENT, "--permission-mode", "default", "--allowedTools", allowed],
                cwd=self.repo,
                env=os.environ | {"TERM": "xterm", **dict(env)},
                start_new_session=True,
                **dict.fromkeys(["stdin", "stdout", "stderr"], screen),
            ) as process:
                try:
                    (terminal := Terminal(keyboard, process)).wait_for("for shortcuts")
                    terminal.say("/mcp")  # The model may call their tools only once they are up.
                    terminal.wait_for(lambda: terminal.text.count("✔") >= len(servers))
                    terminal.press(ESCAPE)
                    terminal.wait_for("for shortcuts")
                    yield terminal
                finally:
                    process.kill()
                    os.close(keyboard)
                    os.close(screen)


class TestAWorker(SessionCase):
    def until_it_stops(self):
        """A command that ends once the main agent's stop has been answered."""
        stopped = self.repo.parent / "stopped"
        settings = json.loads(self.read(".claude/settings.json"))
        ours = settings["hooks"]["Stop"][0]["hooks"][0]
        ours["command"] += f"; touch {stopped}"
        self.project.write(".claude/settings.json", json.dumps(settings))
        sh(self.repo, "git commit -qam 'Tell of stops'")
        return stopped, f"until test -e {stopped}; do sleep 0.1; done"

    def test_waiting_for_a_subagent_is_not_stopping(self):
        _, wait = self.until_it_stops()
        self.begin()
        task = Call("Agent", {"description": "Help", "prompt": SUBAGENTS_TASK})
        subagent = Model(Call("shell", {"command": wait}), FIX)
        self.claude(Model(task, "I will wait.", COMMIT, FINISH), subagent=subagent)
        assert (self.handoff()["status"], self.refusals()) == ("complete", [])

    def test_nor_is_waiting_for_a_slow_finish(self):
        stopped, wait = self.until_it_stops()
        stopped.touch()
        self.begin(checks=[f"{wait}; grep -q mended shop/price.py"])
        stopped.unlink()
        model = Model(FIX, COMMIT, FINISH, "I will wait.", FIX, "That is the end.")
        with self.terminal(model, env=SOON_IN_THE_BACKGROUND) as terminal:
            terminal.say("Do your assignment.")
            terminal.wait_for("is complete. Every guard was met.")
        assert "moved to the background" in model.last_request
        assert (self.handoff()["status"], self.refusals()) == ("complete", [])
        assert "[not_permitted]" in model.last_request, "The news of it is no person's prompt."

    def test_waiting_for_ever_still_ends_in_a_true_handoff(self):
        self.begin()
        serve = Call("shell", {"command": "sleep 600", "run_in_background": True})
        with self.terminal(model := Model(FIX, serve, then="All done!")) as terminal:
            terminal.say("Do your assignment.")
            terminal.wait_for("is not finished")
            terminal.say("/exit")
            terminal.wait_for("sleep 600")  # It asks whether to quit with that still running.
            terminal.press("\r")
            terminal.wait_for("The session ended before the worker finished")
        assert model.last_request.count("If you are only waiting") >= 1
        assert (self.handoff()["status"], self.project.status()["closed"]) == ("failed", True)

    @pytest.mark.parametrize(("lines", "tools_first"), [(250, 0), (700, 2)])
    def test_a_long_briefing_arrives_whole(self, lines, tools_first):
        needs = [f"Requirement {n} is that prices stay in cents." for n in range(lines)]
        self.begin(goal="\n".join(needs))
        model = Model(
            *[Call("shell", {"command": "true"})] * tools_first, conformance.OutageError()
        )
        with pytest.raises(conformance.OutageError):
            self.claude(model)
        assert [need for need in needs if model.last_request.count(need) != 1] == []
        assert "Where the run stands" in model.last_request

    def test_a_subagent_cannot_finish(self):
        self.begin()
        task = {"description": "Help", "prompt": SUBAGENTS_TASK, "run_in_background": False}
        by_shell = Call("shell", {"command": "rolebound call finish summary=Theirs"})
        subagent = Model(Call("finish", {"summary": "Theirs."}), by_shell)
        self.claude(Model(FIX, COMMIT, Call("Agent", task), FINISH), subagent=subagent)
        assert subagent.last_request.count("[not_main_agent]") == 2
        assert (self.handoff()["status"], self.handoff()["summary"]) == ("complete", "Mended.")

    def test_it_stays_out_of_worktrees(self):
        self.begin()
        isolated = Call("Agent", {"description": "Help", "prompt": "Go.", "isolation": "worktree"})
        self.claude(model := Model(Call("EnterWorktree", {}), isolated, FIX, COMMIT, FINISH))
        assert model.last_request.count("[other_worktree]") == 2
        assert self.handoff()["status"] == "complete"

    def test_it_keeps_its_own_plans_and_notes_and_nothing_else_there(self):
        self.begin()
        own, project = self.repo.parent / "home/.claude", re.sub(r"\W|_", "-", str(self.repo))
        paths = [own / "plans/a.md", own / f"projects/{project}/memory/a.md", own / "CLAUDE.md"]
        notes = [Call("write_file", {"path": str(path), "text": "Cents."}) for path in paths]
        self.claude(model := Model(*notes, FIX, COMMIT, FINISH))
        assert (self.refusals(), paths[1].exists()) == (["write_in_scope"], True)
        assert f"Outside the scope: {paths[2]}" in model.last_request

    def test_quitting_says_where_the_work_went_and_spares_the_persons(self):
        self.begin()
        with self.terminal(Model(FIX, Call("shell", {"command": "touch x"})), "Write") as terminal:
            terminal.say("Do your assignment.")
            terminal.wait_for("Do you want to proceed?")
            terminal.press(ESCAPE)
            terminal.wait_for("Interrupted")
            self.project.write("shop/tax.py", "mine\n")
            terminal.quit()
            assert terminal.sees("Uncommitted work on shop/price.py was saved as refs/rolebound/")
            assert terminal.sees("left in place: shop/tax.py")
        assert (self.read("shop/price.py"), self.read("shop/tax.py")) == ("broken\n", "mine\n")
        self.project.ok("retry")
        assert (self.read("shop/price.py"), self.read("shop/tax.py")) == ("mended\n", "mine\n")


class TestAToolPolicy(SessionCase):
    @pytest.fixture(autouse=True)
    def _started(self, _installed, monkeypatch):
        monkeypatch.setenv("HOME", str(self.repo.parent / "home"))
        self.log = self.repo.parent / "writes"
        self.log.touch()
        servers = json.loads(self.read(".mcp.json"))
        arguments = [str(Path(__file__).with_name("shop_server.py")), str(self.log)]
        servers["mcpServers"]["shop"] = {"command": sys.executable, "args": arguments}
        self.project.write(".mcp.json", json.dumps(servers))
        shop = (Path(__file__).parents[1] / "support/shop.py").read_text()
        self.project.write("policy.py", f"{shop}\nrole = support(confirm=True)\n")
        self.project.ok("start", "--role", "policy:role")

    def writes(self):
        return self.log.read_text().splitlines()

    def requests(self):
        return [request["action"] for request in self.project.status()["requests"]]

    def converse(self, *turns, allowed="mcp__shop"):
        # The client waits only briefly for a project's servers, but for these until they are up.
        flags = ["--mcp-config", ".mcp.json", "--strict-mcp-config", "--allowedTools", allowed]
        self.claude(model := Model(*turns), "Help me.", *flags, env={"MCP_TIMEOUT": "120000"})
        assert "No such tool" not in model.last_request
        return model

    def test_calls_are_judged_on_the_results_of_those_before(self):
        nobody = Call("find_customer", {"email": "x"})
        self.converse(nobody, LOOK, [FIND, REFUND, REFUND], Call("wipe", {}))
        assert (self.writes(), self.requests()) == (["refund W1"], [])
        assert self.refusals() == ["out_of_turn", "at_most_1_per_order_id", "not_permitted"]

    def test_a_call_that_the_client_denies_holds_nothing_up(self):
        self.converse(FIND, REFUND, REFUND, allowed="mcp__shop__find_customer")
        assert (self.writes(), self.requests(), self.refusals()) == ([], [], [])
        self.converse(REFUND)
        assert self.writes() == ["refund W1"]

    def test_with_nobody_to_ask_a_call_waits_for_decide(self):
        model = self.converse(FIND, LOOK, CANCEL)
        assert (self.writes(), "rolebound decide" in model.last_request) == ([], True)
        self.project.ok("decide", "approve_call", "--by", "Bo")
        self.converse(CANCEL)
        assert (self.writes(), self.requests()) == (["cancel W1"], [])

    def test_the_person_confirms_in_the_client(self):
        with self.terminal(Model(FIND, LOOK, CANCEL, CANCEL, "It is gone.")) as terminal:
            terminal.say("Cancel W1.")
            terminal.wait_for("Do you want to proceed?")
            terminal.press(ESCAPE)
            terminal.wait_for("Interrupted")
            assert self.writes() == []
            terminal.say("Yes, after all.")
            terminal.wait_for("Do you want to proceed?")
            terminal.press("\r")
            terminal.wait_for("It is gone.")
        assert (self.writes(), self.requests(), self.refusals()) == (["cancel W1"], [], [])
        assert "in Claude Code" in self.project.ok("log").out

    @pytest.mark.parametrize("env", [{}, SOON_IN_THE_BACKGROUND], ids=["interrupted", "background"])
    def test_a_call_whose_end_is_not_seen_must_be_settled(self, env):
        endless = Call("refund", {"order_id": "endless"})
        turns = [FIND, endless, *["It is slow."] * bool(env), REFUND, "Somebody must look."]
        with self.terminal(Model(*turns), env=env) as terminal:
            terminal.say("Refund it.")
            terminal.wait_for("It is slow." if env else self.writes)
            if not env:
                terminal.press(ESCAPE)
                terminal.wait_for("Interrupted")
            terminal.say("And W1.")
            terminal.wait_for("Somebody must look.")
        assert (self.writes(), self.refusals()) == (["refund endless"], ["unresolved"])
