"""The Builder's whole brief: a plan and, on re-entry, the verifier's latest findings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from attrs import evolve, field, fields, frozen, validators

from rolebound import BriefError
from rolebound.proof import CheckedBrief, is_test_file
from rolebound.roles._builder import blast_radius
from rolebound.roles._builder.criteria import read_criteria
from rolebound.roles._builder.markdown import tidy
from rolebound.roles._builder.plan import read_findings, read_plan, require_approval
from rolebound.roles._builder.vault import Vault
from rolebound.text import clip, listing

if TYPE_CHECKING:
    from rolebound.ports import Origin, Workspace

_INHERITED = fields(CheckedBrief)

THE_BUG = "The bug that the plan describes."


@frozen(kw_only=True)
class BuilderBrief(CheckedBrief):
    """Give the text of a `plan`, or a `goal` and its `criteria`. The rest follows from those.

    Files may be UTF-8, or UTF-16 or UTF-32 with a byte order mark. Line endings, bullets, the case
    of titles and their order make no difference. `## Approval` must be written as supergoal's gate
    reads it. Any other title may be a heading, a bold line or a line such as `Steps:`. Only English
    titles are known, and a subtitle under one counts as part of it.

    - Criteria are the list items, table rows and Given-When-Then scenarios under `Acceptance...`,
      `Success criteria`, `Definition of done`, `Done when`, `AC` or `DoD`, and `Edge cases` just
      after one of those. Other prose there is refused, unless it introduces the list, cites
      `GOAL.md` or starts with `Note:`. Other fenced code is an example. Checkboxes under
      `Amendment`, or under a deeper title for criteria, are numbered after the rest.
    - Steps are under `Steps`, `Implementation...`, `Tasks`, `Changes`, `Files...`, `Scope`,
      `Approach`, `Amendment`, `Interview` or `Grounding ledger`.
    - Single tests named under `Reproduction`, `Steps to reproduce` or `Before proof:` must pass.
    - `Out of scope` and `Non-goals` are not read.
    - A list under an unknown title is named in the summary, or refused if there is no checklist.

    A plan whose criteria or steps could be missed raises `BriefError`, which names the title and
    its line. Mend the plan, or pass `criteria` or `scope` yourself. Giving `scope` replaces the
    plan's `symbols` too. Otherwise the scope is the test files and what the steps name:

    - `shop/price.py`, `shop/price.py:12`, `shop.price`, `shop/{price,cart}.py` and `shop/` are
      those files.
    - `price.py` is the one beside the path named before it or at the root, or else every file of
      that name.
    - `price` in backticks, `qa-tester` and `README` are the files with that stem, if they are in
      one folder or at the root.
    - A Python file and a symbol in one step allow the plan's symbols in that file, its imports and
      new helpers that they use. A symbol that one other file defines is allowed there.
    - With no path at all, everything is in scope, and the summary says so.

    Churn is a change, in a file outside the plan, that only alters its layout, renames its own
    names or moves it. Python is judged by its syntax tree; JavaScript, TypeScript, Go, Rust, Java
    and their kin by tokens; and Markdown and common settings files by white space. Other files,
    test data and a new name that the plan asks for are never churn.

    `bug` defaults to whether `run-state.json` has the mode DEBUG. On re-entry, `adopt` defaults to
    every uncommitted file.

    Attributes:
        plan: The text of PLAN.md.
        r_loop: The text of R-LOOP.md. Only its last section counts.
        criteria: What `finish` must cover. By default, the plan's acceptance checklist.
        items: What the verifier found. By default, the items in `r_loop`.
        offered_commands: The commands that the plan names. None runs unless the host passes it in
            `checks`.
        bug: Whether the plan describes a bug, which must be reproduced before it is fixed.
        allow_untested: Whether work that no test shows may be returned without the coordinator.
        priority_rules: Advice for the briefing. Nothing enforces it.
        symbols: The Python files in scope in which only these symbols may change.
        max_diff_lines: A cap on lines added and removed, together.
        derived_scope: What the plan names. A `scope` that differs from it is the host's.
        vault: The folder that the plan was read from, which may not change during the run.
    """

    id: str = field(default="plan", validator=_INHERITED.id.validator)
    plan: str = ""
    r_loop: str = ""
    goal: str = field(validator=_INHERITED.goal.validator)
    criteria: tuple[str, ...] = field()
    items: tuple[str, ...] = field()
    offered_commands: tuple[str, ...] = field()
    adopt: tuple[str, ...] = field(validator=_INHERITED.adopt.validator)
    bug: bool = False
    allow_untested: bool = False
    priority_rules: tuple[str, ...] = ()
    symbols: Mapping[str, tuple[str, ...]] = field(factory=dict)
    max_diff_lines: int | None = field(
        default=None, validator=validators.optional(validators.ge(0))
    )
    derived_scope: tuple[str, ...] | None = None
    vault: Vault | None = None

    @goal.default
    def _goal(self) -> str:
        return "Implement the plan below." if self.plan.strip() else ""

    @criteria.default
    def _criteria(self) -> tuple[str, ...]:
        return read_criteria(self.plan) if self.plan else ()

    @items.default
    def _items(self) -> tuple[str, ...]:
        return read_findings(self.r_loop).items

    @offered_commands.default
    def _offered_commands(self) -> tuple[str, ...]:
        return read_plan(self.plan).commands if self.plan else ()

    @adopt.default
    def _adopt(self) -> tuple[str, ...]:
        """The Builder never commits, so a re-entry finds its earlier pass uncommitted."""
        return ("**",) if self.items or read_findings(self.r_loop).text else ()

    @property
    def to_reproduce(self) -> tuple[str, ...]:
        """The verifier's items or, with none, the plan's bug and its surfaced criteria."""
        surfaced = [text for text in self.criteria if re.search(r"(?i)(^|\()surfaced\b", text)]
        return self.items or (*[THE_BUG] * self.bug, *surfaced)

    def in_plan(self, path: str) -> bool:
        """Whether the `scope` covers a file.

        Args:
            path: Relative to the workspace's root.
        """
        return super().in_scope(path)

    def in_scope(self, path: str) -> bool:
        """Whether the worker may change a file: one in the plan, or any test.

        Args:
            path: Relative to the workspace's root.
        """
        return self.in_plan(path) or is_test_file(path)

    def in_vault(self, path: str) -> bool:
        """Whether a file belongs to the vault.

        Args:
            path: Relative to the workspace's root.
        """
        return self.vault is not None and any(
            map(PurePosixPath(path).is_relative_to, self.vault.parts)
        )

    def resolve(self, workspace: Workspace, origin: Origin) -> BuilderBrief:
        """Record the vault's files, and derive the scope from the plan unless the host gave one.

        Args:
            workspace: Where the run works.
            origin: What the workspace holds at the start.

        Returns:
            The brief that is journalled.

        Raises:
            BriefError: The plan is not approved or its scope is unclear, there are no checks, or
                the vault has changed.
        """
        if self.plan:
            require_approval(self.plan)
        if self.checks is None and self.offered_commands:
            raise BriefError(
                f"The brief {self.id} has no checks. Its plan names these commands, and none runs "
                f"until you pass it in checks=: {listing(self.offered_commands, 20, '; ')}"
            )
        brief = super().resolve(workspace, origin)._with_vault_recorded(workspace)
        if self.scope == self.derived_scope:
            return brief._with_scope_derived(workspace, origin.snapshot.tree)
        return brief

    def _with_vault_recorded(self, workspace: Workspace) -> BuilderBrief:
        if self.vault is None:
            return self
        vault = self.vault.at_start(workspace)
        # The vault has a guard of its own, and is often uncommitted.
        inside = [blast_radius.literal(p) for p in vault.parts if not p.startswith(("/", ".."))]
        return evolve(self, vault=vault, adopt=(*self.adopt, *inside))

    def _with_scope_derived(self, workspace: Workspace, tree: str) -> BuilderBrief:
        files = [path for path in workspace.files(tree) if not self.in_vault(path)]
        found = blast_radius.derive(self.plan, files, partial(workspace.read, tree))
        if not found.patterns:
            blast_radius.require_no_paths(self.plan, files)
        scope = found.patterns or None
        return evolve(self, scope=scope, derived_scope=scope, symbols=self.symbols or found.symbols)

    def relocated(self, move: Callable[[str], str]) -> BuilderBrief:
        """The brief with its vault where it is today.

        Args:
            move: Gives today's place of an absolute path that was recorded at the start.
        """
        return evolve(self, vault=self.vault.relocated(move)) if self.vault else self

    def assignment(self) -> str:
        """The part of the briefing that says what to do, with the plan and the findings."""
        narrowed = [f"In {path}, only: {', '.join(own)}" for path, own in self.symbols.items()]
        # The plan and the findings are shown whole, so a few words are enough to give a number.
        criteria = [clip(text, 100) if self.plan else text for text in self.criteria]
        items = [clip(text, 100) if self.r_loop else text for text in self.to_reproduce]
        cap = self.max_diff_lines
        parts = {
            "PLAN.md": tidy(self.plan).strip(),
            "The last section of R-LOOP.md": read_findings(self.r_loop).text,
            "Criteria, numbered for covers": _numbered(criteria) or "The plan has no criteria.",
            "Items to reproduce before you fix them": _numbered(items),
            "Priority Rules: advice only": _numbered(list(self.priority_rules)),
        }
        lines = [super().assignment(), *narrowed, "Adding tests is always in scope."]
        lines += ["The uncommitted work is yours: build on it."] * ("**" in self.adopt)
        lines += [] if cap is None else [f"The diff may have {cap} lines, added and removed."]
        given = [f"## {title}\n\n{text}" for title, text in parts.items() if text]
        return "\n\n".join(["\n".join(lines), *given])


def _numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
