"""JavaScript's and TypeScript's checks: the scripts in package.json that only check, and end."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from rolebound.cli._command import UsageError
from rolebound.cli._setup.checks.folder import Folder, Found, Guess, LeftOut

MANIFESTS = ("package.json",)

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "package-lock.json": "npm",
}
_RUN_A_TOOL = {"npm": "npx --no --", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}

# For each job, the names that its script may have. The first that will do is taken.
_TESTS = ("test", "test:ci", "test:run", "test:unit")
_TYPES = ("typecheck", "type-check", "check-types", "check:types", "test:types", "lint:types")
_LINT = ("lint", "lint:check", "lint:ci")
_TEST_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}

_SAME_COMMAND = r"[^&|;\n]*"
_FAULTS = {
    "is a placeholder": r"^.*no[ ]test[ ]specified | ^\s*(echo[ ][^&|;\n]*|exit[ ]\d|true)?\s*$",
    "waits for changes or for a person": rf"""
        --watch(All)?(?![\w-]|[= ]false) | --ui\b | --inspect-brk | \bnodemon\b | \bcypress[ ]open\b
        | \bvitest[ ](watch|dev)\b | \b(tsc|mocha|vitest|ava)\b{_SAME_COMMAND}[ ]-w\b
        | \b(ng[ ]test|karma[ ]start)\b(?!{_SAME_COMMAND}(watch=false|no-watch|single-run))
    """,
    "changes files": rf"""
        --(fix|write|apply|apply-unsafe|updateSnapshot|update-snapshots?)(?![\w-]|[= ]false)
        | \bprettier\b{_SAME_COMMAND}[ ]-w\b | \b(jest|vitest)\b{_SAME_COMMAND}[ ](-u|--update)\b
        | \bvue-cli-service[ ]lint\b(?!{_SAME_COMMAND}--no-fix)
    """,
}
_WATCHES_OUTSIDE_CI = (
    rf"\b(vitest(?![\w.-])|(react-scripts|craco) test)(?!{_SAME_COMMAND}(\brun\b|watch))"
)
_CALLS_SCRIPTS = rf"\b(?:npm|pnpm|yarn|bun|run-[sp]|node --run|turbo|lerna|nx)\b({_SAME_COMMAND})"
_CALLS_OTHER_PACKAGES = (
    r"\b(turbo|lerna|nx|cd|workspaces?)\b"
    r"| (--filter|--recursive|--prefix|--dir|--cwd|-ws|-[rwCF])\b"
)


def find(folder: Folder) -> Iterator[Guess]:
    manager, scripts = _manager(folder), _Scripts(folder)
    packages = folder.table("package.json", "dependencies")
    packages |= folder.table("package.json", "devDependencies")

    covered: dict[str, str] = {}
    for names in (_TESTS, _TYPES, _LINT):
        chosen = scripts.first_usable(names)
        if chosen is None:
            for name in filter(scripts.lines.__contains__, names):
                yield LeftOut(f'The script "{name}" in package.json {scripts.fault(name)}.')
        elif chosen not in covered:
            covered |= (called := scripts.called_by(chosen))
            variable = "CI=true " if re.search(_WATCHES_OUTSIDE_CI, _text(called)) else ""
            # `bun test` is Bun's own runner, and not the script.
            words = "test" if chosen == "test" and manager != "bun" else f"run {chosen}"
            yield Found(f"{variable}{manager} {words}", runs_tests=names is _TESTS)

    runner = next((line for name, line in _TEST_RUNNERS.items() if name in packages), None)
    if runner and not scripts.first_usable(_TESTS):
        yield Found(f"{_RUN_A_TOOL[manager]} {runner}", runs_tests=True)
    checks_types = scripts.first_usable(_TYPES) or re.search(r"tsc\b", _text(covered))
    if "typescript" in packages and folder.has("tsconfig.json") and not checks_types:
        # Without -b, a file that only refers to others checks nothing.
        build = " -b" if '"references"' in folder.text("tsconfig.json") else ""
        yield Found(f"{_RUN_A_TOOL[manager]} tsc{build} --noEmit")


def _manager(folder: Folder) -> str:
    for home in folder.and_root():
        named = str(home.table("package.json").get("packageManager")).partition("@")[0]
        locking = (manager for file, manager in _LOCK_FILES.items() if home.has(file))
        if manager := named if named in _RUN_A_TOOL else next(locking, None):
            return manager
    return "npm"


class _Scripts:
    """A package's scripts, which may call one another and those of the packages within it."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.lines = {n: str(line) for n, line in folder.table("package.json", "scripts").items()}

    def first_usable(self, names: Sequence[str]) -> str | None:
        return next((name for name in names if name in self.lines and not self.fault(name)), None)

    def fault(self, name: str) -> str | None:
        """Why a script will not do as a check."""
        text = _text(self.called_by(name))
        return next((fault for fault, sign in _FAULTS.items() if re.search(sign, text, re.X)), None)

    def called_by(self, name: str) -> dict[str, str]:
        """A script, and all that it leads to. Another package's are named with its folder."""
        found: dict[str, str] = {}
        waiting = [name]
        while waiting:
            if (name := waiting.pop()) in found or name not in self.lines:
                continue
            line = found[name] = self.lines[name]
            waiting += [*self._named_in(line), f"pre{name}", f"post{name}"]
            if re.search(_CALLS_OTHER_PACKAGES, line):
                found |= self._in_other_packages(line)
        return found

    def _named_in(self, line: str) -> list[str]:
        arguments = " ".join(re.findall(_CALLS_SCRIPTS, line)).replace(".*", "*")  # pnpm's form.
        patterns = re.findall(r"[\w*][\w:*.-]*", arguments)
        return [name for name in self.lines if any(fnmatchcase(name, p) for p in patterns)]

    def _in_other_packages(self, line: str) -> dict[str, str]:
        """Whichever package the line means: it is safer to leave a script out than to run it."""
        found: dict[str, str] = {}
        for manifest in (path for path in self._folder.files if path.endswith("/package.json")):
            with suppress(UsageError):  # It may be a template, or a test's data.
                inner = _Scripts(self._folder.subfolder(PurePosixPath(manifest).parent))
                for name in inner._named_in(line):
                    called = inner.called_by(name).items()
                    found |= {f"{manifest} {other}": text for other, text in called}
        return found


def _text(scripts: Mapping[str, str]) -> str:
    return "\n".join(scripts.values())
