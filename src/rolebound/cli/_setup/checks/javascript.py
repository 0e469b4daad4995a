"""JavaScript's and TypeScript's checks: the scripts in package.json that only check, and end."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from rolebound.cli._setup.checks.folder import Folder, Found, Guess, LeftOut

MANIFESTS = ("package.json",)

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_RUN_A_TOOL = {"npm": "npx --no --", "pnpm": "pnpm exec", "yarn": "yarn run"}

# For each job, the names that its script may have. The first that will do is taken.
_TESTS = ("test", "test:ci", "test:run", "test:unit")
_TYPES = ("typecheck", "type-check", "check-types", "check:types", "test:types", "lint:types")
_LINT = ("lint", "lint:check", "lint:ci")
_TEST_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}

_SAME_COMMAND = r"[^&|;\n]*"
_FAULTS = {
    "is a placeholder": r"no[ ]test[ ]specified | ^\s*(echo[ ][^&|;\n]*|exit[ ]\d|true)?\s*$",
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


def find(folder: Folder) -> Iterator[Guess]:
    manager = _manager(folder)
    scripts = {name: str(line) for name, line in folder.table("package.json", "scripts").items()}
    packages = folder.table("package.json", "dependencies")
    packages |= folder.table("package.json", "devDependencies")

    covered: dict[str, str] = {}
    for names in (_TESTS, _TYPES, _LINT):
        chosen = _choose(names, scripts)
        if chosen is None:
            yield from _left_out(names, scripts)
        elif chosen not in covered:
            covered |= (called := _called(chosen, scripts))
            variable = "CI=true " if re.search(_WATCHES_OUTSIDE_CI, _text(called)) else ""
            words = "test" if chosen == "test" else f"run {chosen}"
            yield Found(f"{variable}{manager} {words}", runs_tests=names is _TESTS)

    runner = next((line for name, line in _TEST_RUNNERS.items() if name in packages), None)
    if runner and not _choose(_TESTS, scripts):
        yield Found(f"{_RUN_A_TOOL[manager]} {runner}", runs_tests=True)
    checks_types = _choose(_TYPES, scripts) or re.search(r"tsc\b", _text(covered))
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


def _choose(names: tuple[str, ...], scripts: Mapping[str, str]) -> str | None:
    return next((name for name in names if name in scripts and not _fault(name, scripts)), None)


def _left_out(names: tuple[str, ...], scripts: Mapping[str, str]) -> Iterator[LeftOut]:
    for name in names:
        if name in scripts:
            yield LeftOut(f'The script "{name}" in package.json {_fault(name, scripts)}.')


def _fault(name: str, scripts: Mapping[str, str]) -> str | None:
    """Why a script will not do as a check."""
    text = _text(_called(name, scripts))
    return next((fault for fault, sign in _FAULTS.items() if re.search(sign, text, re.X)), None)


def _called(name: str, scripts: Mapping[str, str]) -> dict[str, str]:
    """A script, and all the scripts that it leads to."""
    found: dict[str, str] = {}
    waiting = [name]
    while waiting:
        if (name := waiting.pop()) in found or name not in scripts:
            continue
        found[name] = scripts[name]
        calls = re.findall(
            rf"\b(?:npm|pnpm|yarn|run-[sp]|node --run)\b({_SAME_COMMAND})", found[name]
        )
        patterns = re.findall(r"[\w*][\w:*.-]*", " ".join(calls))
        waiting += [other for other in scripts if any(fnmatchcase(other, p) for p in patterns)]
        waiting += [f"pre{name}", f"post{name}"]
    return found


def _text(scripts: Mapping[str, str]) -> str:
    return "\n".join(scripts.values())
