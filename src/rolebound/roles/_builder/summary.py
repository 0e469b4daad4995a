"""`summary.md`, the Builder's return, and the same as `handoff.json`."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, TypeVar

from attrs import evolve, field, frozen

from rolebound import Action, Context, Handoff, RunView, Section, Status, proof, stored_as
from rolebound.facts import changes, history
from rolebound.roles._builder.criteria import lists_left_out
from rolebound.roles._builder.extensions import extended_edits
from rolebound.roles._builder.finish import Finish, NotTestable, RunToProve
from rolebound.roles._builder.markdown import code_name, prose
from rolebound.roles._builder.qa import on_one_line
from rolebound.roles._builder.reproductions import Reproduction, reproductions
from rolebound.roles._builder.vault import vault_edits
from rolebound.roles._builder.work import DiffSize, diff_size
from rolebound.text import clip, listing, markdown_code

T = TypeVar("T")

_RECENT = 20


@stored_as("assume")
@frozen
class Assume(Action):
    """Settle a generic coding ambiguity with the most conservative reversible default."""

    idle = True
    choice: str
    default: Annotated[str, "What you chose."]
    rationale: str


@frozen
class Criterion:
    text: str
    covered_by: tuple[str, ...] = ()
    not_testable: str = ""


@frozen(kw_only=True)
class BuilderHandoff(Handoff):
    """The Builder's return.

    A `scope-extension:` line stands for an edit that was seen, whatever the worker declared.
    Python's symbols come from its syntax tree. In JavaScript, TypeScript, Go, Rust, Java and their
    kin they are the declarations that start at the margin, so a method counts as its class. In
    other files the symbol is the one that the worker declared.

    A row in `QA.md` follows the file's table or bullets, has the source `agent_detected`, and is
    never added twice. No other byte changes. It gives the worker's summary, on one line and
    escaped, after "The worker says (unchecked):". A backslash that Markdown does not show hides
    `Verdict:`, `frozen_repo`, `evaluator_owned` and `scope-extension:` from tools that search for
    them. A command that spans lines, or holds a trusted source's name, is written as an `eval` line
    that runs the same text.

    Attributes:
        diff: How many `files` changed, and how many lines were `added` and `removed`.
        went_green: Tests that were red at the start, and new ones.
        run_to_prove: The commands that ran green and prove the work.
        criteria: Each with its `text`, and what it is `covered_by` or why it is `not_testable`.
        reproductions: For each item, the `tests` that were seen to fail, or the worker's `reason`.
        assumptions: The defaults that the worker chose.
        open_gates: The requests that the coordinator has yet to settle.
        scope_extensions: Each edit beyond the plan, as `file:symbol`, or a file alone where no
            symbol can be told.
    """

    diff: DiffSize = field(factory=DiffSize)
    went_green: tuple[str, ...] = ()
    run_to_prove: tuple[str, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    reproductions: tuple[Reproduction, ...] = ()
    assumptions: tuple[Assume, ...] = ()
    open_gates: tuple[str, ...] = ()
    scope_extensions: tuple[str, ...] = ()

    def observe(self, context: Context) -> BuilderHandoff:
        """Fill in this class's fields.

        Args:
            context: That from which the handoff is being made.

        Returns:
            A copy with those fields filled in.
        """
        run = context.run
        return evolve(
            self,
            diff=context.get(diff_size),
            went_green=proof.went_green(context),
            run_to_prove=tuple(c for note in run.notes(RunToProve, last=1) for c in note.commands),
            criteria=tuple(_criteria(run)),
            reproductions=tuple(reproductions(run).values()),
            assumptions=tuple(taken.action for taken in _recent(run, run.taken(Assume))),
            open_gates=tuple(f"{key}: {gate.action.describe()}" for key, gate in run.open.items()),
            scope_extensions=context.get(extended_edits),
        )

    def files(self) -> Mapping[str, str]:
        """The text of `summary.md` and `handoff.json`, by name."""
        record = json.dumps(self.to_data(), indent=2, ensure_ascii=False) + "\n"
        return {"summary.md": self.markdown(), "handoff.json": record}

    def markdown(self, *extra: Section) -> str:
        """The text of `summary.md`.

        Args:
            *extra: A subclass's own sections, which follow the Builder's.
        """
        parts = self._own_parts()
        for section in (*extra, *self.sections):
            if section.title != "Open requests":  # They are shown as decision gates.
                bullets = _bullets(section.lines, section.commands)
                parts.setdefault(prose(section.title), []).extend(bullets)
        shown = ("\n".join([f"## {title}", "", *lines]) for title, lines in parts.items() if lines)
        return "\n\n".join([f"# Builder's return: {prose(self.brief_id)}", *shown]) + "\n"

    def _own_parts(self) -> dict[str, list[str]]:
        """The lines under each of the Builder's own headings."""
        status = f"{self.status} (provisional)" if self.provisional else str(self.status)
        standing = [f"{status}: {self.reason}"]
        commands = [f"- {markdown_code(on_one_line(command))}" for command in self.run_to_prove]
        if self.status is Status.COMPLETE:
            standing.append("The work is uncommitted, and the verifier has yet to judge it.")
            commands = commands or ["- None: no check ran green, so QA.md has no new row."]
        size = f"{self.diff.files} file(s), +{self.diff.added} -{self.diff.removed} lines"
        assumptions = (
            f"{a.choice} Default: {a.default} Why: {a.rationale}" for a in self.assumptions
        )
        return {
            "Status": _bullets(standing),
            "Open decision gates": _bullets(self.open_gates),
            "In the worker's words": _bullets([self.summary]),
            "What changed": [f"- {size}", *(f"- {code_name(p)}" for p in self.files_changed)],
            "Run to prove": commands,
            "Criteria": [f"- {_covered(*each)}" for each in enumerate(self.criteria, 1)],
            "Reproduced first": [f"- {_reproduced(seen)}" for seen in self.reproductions],
            "Assumptions": _bullets(assumptions),
            "For the conductor": [
                f"scope-extension: {prose(clip(e, 400))}" for e in self.scope_extensions
            ],
        }


def _criteria(run: RunView) -> Iterator[Criterion]:
    covers = next((taken.action.covers for taken in run.taken(Finish)[-1:]), {})
    for number, text in enumerate(run.brief.criteria, 1):
        cover = covers.get(str(number), ())
        if isinstance(cover, NotTestable):
            yield Criterion(text, not_testable=cover.not_testable)
        else:
            yield Criterion(text, cover)


def _recent(run: RunView, records: Sequence[T]) -> Sequence[T]:
    """All of them for a final handoff; the last few for one that is rewritten at every move."""
    return records if run.ended else records[-_RECENT:]


def report(context: Context) -> Iterator[Section]:
    run, brief = context.run, context.run.brief
    standing = reproductions(run)
    replaced = [
        note for note in run.notes(Reproduction) if note.tests and note != standing[note.item]
    ]
    titles = lists_left_out(brief.plan, brief.criteria) if run.ended else []
    left_out = [f'"{clip(title, 80)}"' for title in titles]
    lines = [
        *["The scope was unbounded: the plan names no path, and the host gave no scope."]
        * (brief.scope is None),
        *["The plan has no acceptance checklist, so no criteria."] * (not brief.criteria),
        *[f"Not taken for criteria: the lists under {listing(left_out)}."] * bool(left_out),
        *(
            f"Item {note.item} was reproduced again, in place of: {listing(note.tests)}"
            for note in _recent(run, replaced)
        ),
        *(f"{path} changed in the frozen vault." for path in context.get(vault_edits)),
    ]
    yield Section("Limits of this return", tuple(lines), "risk")
    if run.ended and run.status is not Status.COMPLETE and context.get(changes).paths:
        past = context.get(history)
        has_moved = past.commits or past.rewritten
        how = ". HEAD has moved, so some of it may be committed" if has_moved else ", uncommitted"
        left = f"The unfinished work was left in the work tree{how}."
        yield Section("Unfinished work", (left,), "undone")


def _covered(number: int, criterion: Criterion) -> str:
    opening = f"({number}) {clip(criterion.text, 120)} —"
    if criterion.not_testable:
        return _line(f"{opening} not testable, says the worker: {criterion.not_testable}")
    return f"{_line(opening)} {_names(criterion.covered_by) or 'not covered'}"


def _reproduced(seen: Reproduction) -> str:
    if not seen.tests:
        return _line(f"Item {seen.item}: no test can show it, says the worker: {seen.reason}")
    why = ", on a name that did not exist yet" if seen.missing_name else ""
    return f"Item {seen.item}: {_names(seen.tests)} failed before the fix{why}."


def _names(tests: Iterable[str]) -> str:
    return listing(code_name(clip(name, 400)) for name in tests)


def _bullets(lines: Iterable[str], commands: Collection[str] = ()) -> list[str]:
    return [f"- {_line(line, commands)}" for line in lines if line]


def _line(text: str, commands: Collection[str] = ()) -> str:
    # A command that is cut is of no use.
    return prose(text if commands else clip(text, 2000), commands)
