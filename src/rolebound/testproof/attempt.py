"""One attempt at a check: its results, what it rewrote, and what lies behind its linters."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from hashlib import sha256

from attrs import Factory, define, evolve

from rolebound._secrets import redact
from rolebound._text import clip
from rolebound.ports import SupportsRewritten, supports
from rolebound.runners._findings import holds_up
from rolebound.runners._registry import installed
from rolebound.testproof.checks import Candidate, Check, CheckResult, Rewrite
from rolebound.testproof.shell import Shell
from rolebound.testproof.sources import suppressions

_MOST_REWRITES = 200
_LINTERS_IN_A_ROW = 4
_DIFFED = 1 << 18


@define
class Attempts:
    """Runs checks, one after another, in one checkout.

    Attributes:
        may_mute: Whether files of the checkout may be written to for a while.
    """

    shell: Shell
    candidate: Candidate
    may_mute: bool
    _seen: Mapping[str, bytes | None] = Factory(dict)

    def run(self, check: Check, only: Sequence[str]) -> CheckResult:
        result = self._run(check, only)
        if _is_lone_linter(check.command):
            return result
        return self._past_linters(result, check, only)

    def _run(self, check: Check, only: Sequence[str]) -> CheckResult:
        result, checkout = self.shell.run(check, only), self.shell.checkout
        if not supports(checkout, SupportsRewritten):
            return result
        before, self._seen = self._seen, checkout.rewritten()
        paths = sorted(p for p, data in self._seen.items() if p not in before or before[p] != data)
        old = self._originals(paths)
        paths = sorted(paths, key=lambda path: path not in old)[:_MOST_REWRITES]
        return evolve(
            result, rewritten=tuple(_rewrite(p, old.get(p), self._seen[p]) for p in paths)
        )

    def _past_linters(self, first: CheckResult, check: Check, only: Sequence[str]) -> CheckResult:
        """In `lint && test`, a finding keeps the tests from running, and so would hide them.

        The check is run again, with the linter told to pass by the files that it objected to.
        """
        result, last = first, first
        muted: dict[str, bytes] = {}
        for _ in range(_LINTERS_IN_A_ROW if self.may_mute else 0):
            wanted = self._muted(result) if last.findings and last.exit_code else muted
            if wanted == muted:
                break
            self._put(muted := wanted)
            last = self._run(check, only)
            later = [finding for finding in last.findings if finding not in result.findings]
            result = evolve(
                last,
                exit_code=first.exit_code,
                exit_past_findings=0 if last.findings else last.exit_code,
                seconds=result.seconds + last.seconds,
                linted=True,
                findings=(*result.findings, *later),
                rewritten=(*result.rewritten, *last.rewritten),
                output=last.output if last.exit_code else first.output,
                problems=tuple(dict.fromkeys((*first.problems, *last.problems))),
            )
        self._put(self._originals(sorted(muted)))
        return evolve(result, problems=(*result.problems, *self._still_in_the_way(last)))

    def _still_in_the_way(self, last: CheckResult) -> Iterator[str]:
        """Some findings cannot be muted, such as a syntax error or any of `go vet`'s."""
        tools = {finding.tool for finding in last.findings if last.exit_code}
        for linter in (runner for runner in installed() if runner.name in tools):
            blocks = holds_up(self.shell.scripts(last.command).text, linter.command)
            # Behind a script that cannot be read, only a report shows that the tests were reached.
            if blocks or (blocks is None and not last.reported):
                yield (
                    f"{linter.name} keeps the rest of the check from running. Fix its findings, "
                    "or check it apart"
                )

    def _muted(self, result: CheckResult) -> dict[str, bytes]:
        """Each file that has findings and can be muted, so muted."""
        tools: dict[str, set[str]] = {}
        for finding in result.findings:
            tools.setdefault(finding.file, set()).add(finding.tool)
        sources = self._originals(sorted(tools))
        muted = {
            path: suppressions.muted(path, data, tools[path]) for path, data in sources.items()
        }
        return {path: data for path, data in muted.items() if data != sources[path]}

    def _put(self, files: Mapping[str, bytes]) -> None:
        for path, data in files.items():
            self.shell.checkout.put(f"{self.shell.checkout.folder}/{path}", data)

    def _originals(self, paths: Sequence[str]) -> dict[str, bytes]:
        workspace, patches = self.shell.context.workspace, self.candidate.patches
        stored = workspace.read(self.candidate.tree, paths) if paths else {}
        return {**stored, **{path: patches[path] for path in paths if path in patches}}


def _is_lone_linter(command: str) -> bool:
    # Clippy is never alone: a crate with findings keeps those that use it from being checked.
    linters = [runner for runner in installed() if runner.lints and runner.name != "clippy"]
    names_one = any(re.search(runner.command, command) for runner in linters)
    return names_one and not re.search(r"[;&|\n]", command.strip())


def _rewrite(path: str, old: bytes | None, new: bytes | None) -> Rewrite:
    if old is None:
        return Rewrite(path, is_new=True)
    if new is None:
        return Rewrite(path, diff=f"It deleted {path}.")
    before, after = (data[:_DIFFED].decode(errors="replace").splitlines() for data in (old, new))
    diff = "\n".join(unified_diff(before, after, path, path, n=0, lineterm=""))
    return Rewrite(path, digest=sha256(new).hexdigest(), diff=clip(redact(diff), 600))
