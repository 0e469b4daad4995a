"""What a brief says about its checks."""

from __future__ import annotations

import inspect
import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, TypeVar

from attrs import Attribute, field, frozen, validators

from rolebound._text import listing
from rolebound._work.brief import Brief, PermissionMode
from rolebound._work.patterns import valid_patterns
from rolebound.errors import BriefError
from rolebound.runners._results import Names
from rolebound.testproof.checks import Check

if TYPE_CHECKING:
    from rolebound.ports import Origin, Workspace

B = TypeVar("B", bound="CheckedBrief")


def _plain_paths(_: object, attribute: Attribute[tuple[str, ...]], paths: tuple[str, ...]) -> None:
    for path in paths:
        name = posixpath.basename(posixpath.normpath(path))
        if name in ("", ".", "..") or path.startswith(("/", "~/")) or {*"*?\0"} & {*path}:
            raise ValueError(
                f"{attribute.name}: {path!r} is not one file or folder, named from the workspace"
            )


@frozen(kw_only=True)
class CheckedBrief(Brief):
    """An assignment whose end is proved by checks.

    Tests are named by the runner's id, or by a function, file or folder that holds them.
    """

    checks: tuple[Check, ...] | None = None
    """Required to start a run. With an empty list, the handoff says that the work is unproven."""
    known_failures: tuple[str, ...] | Literal["baseline"] = ()
    """Tests that are red at the start and may stay so; "baseline" is all that are."""
    must_pass: tuple[str, ...] = ()
    may_change_tests: tuple[str, ...] = ()
    """Tests, gate files and checks that need not pass as they were first written."""
    gate_files: tuple[str, ...] = field(default=(), validator=valid_patterns)
    """More files that decide whether the checks pass. After "!", files that do not."""
    test_changes: Literal[PermissionMode, "prove"] | None = None
    """What `change_tests` leads to; "prove" needs no such call. None leaves it to the role."""
    held_out_checks: tuple[Check, ...] = ()
    """Run last. The worker learns only whether they passed."""
    held_out_attempts: int = field(default=3, validator=validators.ge(1))
    setup: Check | None = None
    """Builds the environment for a tree whose dependencies are not those of the start."""
    in_place: bool = False
    """Run the checks in the workspace itself, for a project that runs nowhere else."""
    shared_paths: tuple[str, ...] = field(default=(), validator=_plain_paths)
    """Ignored files and folders that checks use where they are, and so can change."""
    background_baseline: bool = True
    """Take the baseline while the worker works. Not for a suite that cannot run twice at once."""
    allow_no_change: bool = False
    """The task may turn out to need no change, and can then complete with none."""

    def known(self) -> Names:
        """Which of the tests that are red at the start may stay so."""
        return Names(["*"] if self.known_failures == "baseline" else self.known_failures)

    def _sets_the_next_baseline(self) -> bool:
        """Whether later work is judged by the tests as this work leaves them, with no review."""
        return False

    def commands(self) -> list[str]:
        return [check.command for check in self.checks or ()]

    def all_commands(self) -> list[str]:
        """The held-out checks' too."""
        return [*self.commands(), *(check.command for check in self.held_out_checks)]

    def assignment(self) -> str:
        known = self.known_failures
        named: dict[str, Iterable[str]] = {
            "Checks": [f"`{command}`" for command in self.commands()] or ["none"],
            "Must pass": self.must_pass,
            "May keep failing": ["whatever fails at the start"] if known == "baseline" else known,
            "Tests that you may change": self.may_change_tests,
        }
        lines = [f"{title}: {listing(names, 30)}" for title, names in named.items() if names]
        if self.checks and self.test_changes in ("report", "ask"):
            lines.append("If existing tests must change, name them with change_tests.")
        if self.allow_no_change:
            lines.append("If the task needs no change, you may hand over with none.")
        if self.held_out_checks:
            lines.append(f"Hidden checks run last, {self.held_out_attempts} times at most.")
        return "\n".join([super().assignment(), *lines])

    def resolve(self: B, workspace: Workspace, origin: Origin) -> B:
        if self.checks is None:
            raise BriefError(
                f'The brief {self.id} has no checks. Give some, such as checks=["pytest -q"], or '
                "checks=[] to accept unproven work."
            )
        if self.must_pass and not self.checks:
            raise BriefError(f"The brief {self.id} has must_pass, but no check to run those tests.")
        if self.shared_paths and "share" not in inspect.signature(workspace.checkout).parameters:
            raise BriefError(
                f"The brief {self.id} has shared_paths, which a {type(workspace).__name__} cannot "
                "link into its copies."
            )
        return self
