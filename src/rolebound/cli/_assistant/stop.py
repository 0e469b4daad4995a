"""What becomes of a stop: it is free, vetoed, proven, or let go unproven."""

from __future__ import annotations

from attrs import evolve

from rolebound._engine.run import Run
from rolebound.cli._assistant import baseline, judging, words
from rolebound.cli._assistant.baseline import Record, Work, changed
from rolebound.cli._assistant.project import Project
from rolebound.cli._assistant.turns import Turn
from rolebound.cli._command import UsageError
from rolebound.errors import BriefError
from rolebound.hosts._hooks.dialect import STOP_TIME_LIMIT, Dialect
from rolebound.hosts._hooks.events import Answer, HookEvent
from rolebound.ports import Snapshot

MOST_VETOES = 7
"""In one turn, however much the agent changes between them. Two clients override the ninth."""
CHECKS_TIME_LIMIT = STOP_TIME_LIMIT - 60.0

_NOT_JUDGED = "The turn was cut short, so it has not been judged."
_NO_CHECKS = "The settings name no checks."
_STILL_AT_WORK = "The agent's background work goes on. It is judged when that has ended."


class Stop:
    """The lock is let go while the checks run, so that other sessions need not wait for them."""

    def __init__(self, project: Project, event: HookEvent, dialect: Dialect) -> None:
        self._project, self._files = project, project.files
        self._event, self._dialect = event, dialect
        self._branches_left: list[str] = []

    def answer(self) -> Answer:
        answer = self._judge()
        if not self._branches_left:
            return answer
        return answer._replace(
            notice=f"{answer.notice}\n{words.not_judged(self._branches_left)}".strip()
        )

    def _judge(self) -> Answer:
        project, files, event = self._project, self._files, self._event
        with project.locked():
            record, now, turn = project.read(), files.snapshot(), project.turns.get(event.session)
            has_changed_files = now.tree != (turn.tree or record.seen)
            record, self._branches_left = baseline.with_work_left_on_branches(record, files, now)
            record = baseline.with_what_git_brought(record, files, now)
            if event.is_waiting or event.was_interrupted:
                why = _STILL_AT_WORK if event.is_waiting else _NOT_JUDGED
                return self._mention(_unproven_because(record, why), now.tree)
            if now.tree == record.tree:
                return self._let_go(_unproven_because(record), now.tree)
            if not has_changed_files and record.refused == Work(record.tree, now.tree):
                return self._let_go(record, now.tree)
            try:
                run = self._run_for(record, turn, now)
            except (UsageError, BriefError) as error:
                # Only the person can mend the settings, and only once the turn is closed.
                return self._let_go(_unproven_because(record, str(error)), now.tree)
            if run is None:  # The baseline stays, for when the assistant is on again.
                self._let_go(_unproven_because(record), now.tree)
                return Answer()
            project.write(record := judging.with_run(project, record, run))
            project.turns.put(event.session, turn := turn._replace(run=run.id))
        may_veto = (has_changed_files or turn.vetoes > 0) and turn.vetoes < self._most_vetoes
        verdict = judging.judge(run, may_veto=may_veto, seconds=CHECKS_TIME_LIMIT)
        with project.locked():
            return self._conclude(verdict, turn, Work(record.tree, now.tree))

    def _run_for(self, record: Record, turn: Turn, now: Snapshot) -> Run | None:
        """None if the baseline's settings do not ask for the assistant."""
        settings = self._project.settings(record)
        if settings is None or not settings.is_assistant:
            return None
        if not settings.brief.get("checks"):
            raise UsageError(_NO_CHECKS)
        return judging.run_for(self._project, record, settings, turn, now)

    def _conclude(self, verdict: judging.Verdict, turn: Turn, judged: Work) -> Answer:
        project, files, record = self._project, self._files, self._project.read()
        if verdict.handoff is None:
            project.turns.put(self._event.session, turn._replace(vetoes=turn.vetoes + 1))
            return Answer(refusal=words.veto(verdict.unmet))
        if verdict.proven:
            self._let_go(baseline.settled(record, files, verdict.proven), verdict.proven.tree)
            return Answer(notice=words.proven(verdict.handoff))
        record = evolve(
            record,
            refused=judged,
            reasons=words.reasons(verdict.unmet),
            needs_permission=words.needing_permission(verdict.unmet),
        )
        return self._let_go(record, files.snapshot().tree)

    def _let_go(self, record: Record, tree: str) -> Answer:
        """From here on, changes are the person's."""
        self._project.write(evolve(record, seen=tree))
        judging.end_runs(self._project, self._project.turns.close(self._event.session))
        return self._mention(record, tree)

    def _mention(self, record: Record, tree: str) -> Answer:
        paths = changed(self._files, record.tree, tree)
        if not paths:
            return Answer()
        return Answer(notice=words.unproven(paths, record.reasons, record.needs_permission))

    @property
    def _most_vetoes(self) -> int:
        """We let go before the client does, since only we would tell the person."""
        limit = self._dialect.max_vetoes
        return MOST_VETOES if limit is None else min(limit, MOST_VETOES)


def changes_nothing(record: Record, now: Snapshot) -> bool:
    """Whether a stop at these files and branches would say nothing, and only close its turn."""
    is_at_the_baseline = (now.tree, now.head) == (record.tree, record.baseline.files.head)
    return is_at_the_baseline and record == evolve(_unproven_because(record), seen=now.tree)


def _unproven_because(record: Record, *reasons: str) -> Record:
    """The record without its last refusal, which was of other files."""
    return evolve(record, refused=None, reasons=reasons, needs_permission=())
