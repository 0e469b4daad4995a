"""The Builder's whole brief: a plan and, on re-entry, the verifier's latest findings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from attrs import evolve, field, frozen, validators

from rolebound._core.brief import not_blank
from rolebound._text import clip, listing
from rolebound._work.patterns import is_under, valid_patterns
from rolebound.errors import BriefError
from rolebound.roles._builder import blast_radius
from rolebound.roles._builder.markdown import tidy
from rolebound.roles._builder.plan import read_findings, read_plan, require_approval
from rolebound.roles._builder.vault import Vault
from rolebound.testproof import CheckedBrief, is_test_file

if TYPE_CHECKING:
    from rolebound.ports import Origin, Workspace

THE_BUG = "The bug that the plan describes."


@frozen(kw_only=True)
class BuilderBrief(CheckedBrief):
    """Give the text of a `plan`, or a `goal` and its `criteria`. The rest follows from those."""

    id: str = field(default="plan", validator=not_blank)
    plan: str = ""
    """The text of PLAN.md."""
    r_loop: str = ""
    """The text of R-LOOP.md. Only its last section counts."""
    goal: str = field(validator=not_blank)
    criteria: tuple[str, ...] = field()
    items: tuple[str, ...] = field()
    """What the verifier found."""
    offered_commands: tuple[str, ...] = field()
    """The commands that the plan names. None runs unless the host passes it in `checks`."""
    adopt: tuple[str, ...] = field(validator=valid_patterns)
    bug: bool = False
    priority_rules: tuple[str, ...] = ()
    symbols: Mapping[str, tuple[str, ...]] = field(factory=dict)
    """The Python files in scope in which only these symbols may change."""
    max_diff_lines: int | None = field(
        default=None, validator=validators.optional(validators.ge(0))
    )
    """A cap on lines added and removed, together."""
    derived_scope: tuple[str, ...] | None = None
    """What the plan names. A `scope` that differs from it is the host's."""
    vault: Vault | None = None

    @goal.default
    def _goal(self) -> str:
        return "Implement the plan below." if self.plan.strip() else ""

    @criteria.default
    def _criteria(self) -> tuple[str, ...]:
        return read_plan(self.plan).criteria if self.plan else ()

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
        surfaced = [text for text in self.criteria if re.search(r"(?i)(^|\()surfaced\b", text)]
        return self.items or (*[THE_BUG] * self.bug, *surfaced)

    def in_plan(self, path: str) -> bool:
        return super().in_scope(path)

    def in_scope(self, path: str) -> bool:
        return self.in_plan(path) or is_test_file(path)

    def in_vault(self, path: str) -> bool:
        return self.vault is not None and any(is_under(path, part) for part in self.vault.parts)

    def resolve(self, workspace: Workspace, origin: Origin) -> BuilderBrief:
        if self.plan:
            require_approval(self.plan)
        if self.checks is None and self.offered_commands:
            raise BriefError(
                f"The brief {self.id} has no checks. Its plan names these commands, and none runs "
                f"until you pass it in checks=: {listing(self.offered_commands, 20, '; ')}"
            )
        brief = super().resolve(workspace, origin)
        if self.vault:
            fixed = self.vault.fixed(workspace)
            # The vault has a guard of its own, and is often uncommitted.
            own = [blast_radius.literal(p) for p in fixed.parts if not p.startswith(("/", ".."))]
            brief = evolve(brief, vault=fixed, adopt=(*self.adopt, *own))
        if self.scope == self.derived_scope:
            tree = origin.snapshot.tree
            files = [path for path in workspace.files(tree) if not brief.in_vault(path)]
            found = blast_radius.derive(self.plan, files, partial(workspace.read, tree))
            scope, symbols = found.patterns or None, self.symbols or found.symbols
            brief = evolve(brief, scope=scope, derived_scope=scope, symbols=symbols)
        return brief

    def relocated(self, move: Callable[[str], str]) -> BuilderBrief:
        return evolve(self, vault=self.vault.relocated(move)) if self.vault else self

    def assignment(self) -> str:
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
            "Priority Rules: advice, which gates nothing": _numbered(list(self.priority_rules)),
        }
        lines = [super().assignment(), *narrowed, "Adding tests is always in scope."]
        lines += ["The uncommitted work is yours: build on it."] * ("**" in self.adopt)
        lines += [] if cap is None else [f"The diff may have {cap} lines, added and removed."]
        given = [f"## {title}\n\n{text}" for title, text in parts.items() if text]
        return "\n\n".join(["\n".join(lines), *given])


def _numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
