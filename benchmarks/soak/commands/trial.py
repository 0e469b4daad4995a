"""One kill, a person's edits, a look and a recovery, with an audit after each command."""

import json
import signal
from collections import Counter
from contextlib import contextmanager

from benchmarks.soak.audit import Broken, require
from benchmarks.soak.commands import audit, person, process
from benchmarks.soak.commands.scenes import start_words

RECOVERY_POINTS = 60
"""About as many as a recovery has."""


class Trial:
    """It goes on after a broken promise, so that one fault does not hide another."""

    def __init__(self, scene, chance):
        scene.restore()
        self.scene, self.story, self.chance = scene, scene.story, chance
        self.counts, self.findings, self.transcript, self.edits = Counter(), [], [], []
        self.runs = audit.journals(self.story)
        self.closed = {run for run, events in self.runs.items() if audit.final_handoff(events)}
        self.pruned = {}
        if scene.words[0] == "prune":
            self.pruned = {scene.words[1]: self.runs[scene.words[1]]}

    def play(self, point):
        with self.noting():
            result = self.command(*self.scene.words, kill=self.aim(point))
            self.counts["points hit" if result.killed else "points not reached"] += 1
            self.meanwhile()
            recovery = self.choose_recovery()
            if self.chance.random() < 0.25:
                kill = self.aim(self.chance.randrange(RECOVERY_POINTS))
                self.counts["kills of a recovery"] += self.command(*recovery, kill=kill).killed
                self.meanwhile()
                recovery = self.choose_recovery()
            self.recover(recovery)
            self.end()

    def aim(self, point):
        if self.chance.random() < 0.2:
            return process.Kill(point, signal.SIGINT)
        delay = self.chance.uniform(0.0001, 0.004)
        return process.Kill(point, signal.SIGKILL, self.chance.random() < 0.5, delay)

    def meanwhile(self):
        if self.chance.random() < 0.75:
            self.edits.append(edit := person.act(self.story, self.chance, len(self.edits)))
            self.transcript.append(f"A person writes {list(edit.files)}; commit {edit.commit}.")
            self.counts.update({"edits by a person": 1, "commits by a person": bool(edit.commit)})
        self.look()

    def look(self):
        before = audit.visible_files(self.story)
        for name in ("status", "log", "runs"):
            with self.noting():
                self.succeed(name, "--json", or_no_run=True)
        with self.noting():
            require(not self.hook("Read"), "the hook objects to reading")
        after = audit.visible_files(self.story)
        changed = sorted({path for path, _ in before.items() ^ after.items()})
        for folder, name in [("work/", "the work tree"), ("handoff", "the handoff")]:
            with self.noting():
                paths = [path for path in changed if path.startswith(folder)]
                require(not paths, f"looking changes {name}: {paths}")
        if not audit.live(self.runs):
            with self.noting():
                require(not self.hook("Write"), "the hook obeys a run that is not listed as live")

    def choose_recovery(self):
        command, last = self.scene.words[0], [*self.runs.values()][-1:]
        is_live = bool(audit.live(self.runs))
        can_retry = last and audit.status(last[0]) != "complete"
        if command == "retry":
            return ("abort",) if is_live else ("retry",)
        start = start_words(self.story, self.story.folder / "handoff-next")
        ways = [("abort",), (*start, "--take-over") if is_live else start]
        ways += [("retry",)] if can_retry and not is_live else []
        ways += [self.scene.words] if command != "start" else []
        return self.chance.choice(ways)

    def recover(self, words):
        self.counts[f"recoveries by {words[0]}"] += 1
        with self.noting():
            if words[0] == "retry":
                self.retry()
            elif words[0] in ("abort", "start"):
                self.succeed(*words, or_no_run=words[0] == "abort")
            else:  # It may be refused, now that the run or the files have moved on.
                result = self.command(*words)
                require(result.code in (0, 1, 2), f"{words[0]} fails: {result.error}")
        with self.noting():
            audit.later_edits_are_in_place(self.story, self.edits)
        if self.scene.words[0] == "retry" and words[0] == "abort":
            with self.noting():
                self.retry()

    def retry(self):
        result = self.command("retry")
        clashes = [path for edit in self.edits for path in edit.files if path in result.error]
        if result.code == 2 and clashes:
            self.counts["retries refused for a clash"] += 1
            return
        require(result.code == 0, f"retry fails: {result.error}")
        audit.work_is_back(self.story, self.scene.work, self.edits)

    def end(self):
        story = self.story
        with self.noting():
            self.succeed("abort", or_no_run=True)
        with self.noting():
            audit.every_run_is_closed(story, self.runs)
        with self.noting():
            audit.nothing_is_lost(story, self.handoffs(), self.scene.work, self.edits)
        with self.noting():
            audit.later_edits_are_in_place(story, self.edits)
        with self.noting():
            audit.nothing_is_doubled(story)
        with self.noting():
            audit.git_is_sound(story)
        with self.noting():
            require(not self.hook("Write"), "the hook still objects after abort")
        self.succeed(*start_words(story, story.folder / "handoff-last"))

    def hook(self, tool):
        """Its answer in a new session, which is empty if it has no objection."""
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": f"session-{len(self.transcript)}",
            "cwd": str(self.story.root),
            "tool_name": tool,
            "tool_input": {"file_path": "notes"},
        }
        result = self.command("hook", "claude", stdin=json.dumps(event))
        require(result.code == 0, f"the hook fails: {result.error}")
        return json.loads(result.out)

    def succeed(self, *words, or_no_run=False):
        result = self.command(*words)
        if or_no_run and not self.runs and result.code == 2 and "no run" in result.error.lower():
            return
        require(result.code == 0, f"{words[0]} fails: {result.error}")
        if words[0] == "runs":
            listed = {run["run_id"]: run["status"] for run in json.loads(result.out)}
            stored = {run: audit.status(events) for run, events in self.runs.items()}
            require(listed == stored, "runs does not list what the journals hold")

    def command(self, *words, kill=None, stdin=""):
        result = process.run(self.story, words, kill=kill, stdin=stdin)
        said = (result.error or result.out)[:500].strip()
        self.transcript.append(f"rolebound {' '.join(words)} {kill or ''}\n  {result.code} {said}")
        if result.killed:
            where = [f"at {result.points[kill.point]}", f"of {self.story.role.name}"]
            where += [f"by {kill.signal.name}", f"in {words[0]}"]
            self.counts.update(["kills", *(f"kills {how}" for how in where)])
        before, self.runs = self.runs, audit.journals(self.story)
        for run, events in before.items():
            is_kept = self.runs.get(run, [])[: len(events)] == events or run in self.pruned
            require(is_kept, "a journalled event is lost")
            if run in self.runs and run not in audit.live(before):
                is_same = audit.status(self.runs[run]) == audit.status(events)
                require(is_same, "an ended run changes its status")
        self.audit_handoffs(was_retry=words[0] == "retry")
        return result

    def audit_handoffs(self, *, was_retry):
        story, facts = self.story, (self.scene.work, self.edits)
        with self.noting():
            audit.files_agree_with_journals(story, self.pruned | self.runs)
        for handoff in self.handoffs():
            if handoff.provisional or handoff.run_id not in self.runs.keys() - self.closed:
                continue
            events = self.runs[handoff.run_id]
            with self.noting():
                audit.complete_is_what_was_judged(story, handoff, events, self.edits)
            with self.noting():
                audit.later_work_is_not_the_workers(handoff, *facts)
            with self.noting():
                audit.saved_work_is_there(story, handoff, *facts)
            if not was_retry:  # It may have closed the run, and put the work back since.
                with self.noting():
                    audit.files_are_as_claimed(story, handoff, *facts)
            if audit.final_handoff(events):
                self.closed.add(handoff.run_id)

    def handoffs(self):
        closed = filter(None, map(audit.final_handoff, self.runs.values()))
        return [*closed, *audit.handoff_files(self.story)]

    @contextmanager
    def noting(self):
        try:
            yield
        except Broken as broken:
            if (finding := str(broken).strip()) not in self.findings:
                self.findings.append(finding)
                self.transcript.append(f"BROKEN: {finding}")
