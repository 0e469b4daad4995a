"""Which files of tests need not be parsed. Parsing a whole suite can cost more than running it.

Source is read to say what became of a test. Of one that has the result that it had, in a file that
no edit can reach, there is nothing to say.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from rolebound.testproof.checks import Suite
from rolebound.testproof.sources.links import is_ambient, stem_of


def are_steady(baseline: Suite, later: Iterable[Suite], changed: Collection[str]) -> bool:
    """Whether each old test has had one result throughout, and each new one is in a changed file.

    Otherwise a test may have moved or be excused by another, and that is looked for everywhere.
    """
    before = {(test.id, test.outcome, test.file) for test in baseline.tests.values()}
    if not before or not baseline.green or not all(file for _, _, file in before):
        return False
    for suite in later:
        now = {(test.id, test.outcome, test.file) for test in suite.tests.values()}
        if not before <= now or any(file not in changed for _, _, file in now - before):
            return False
    return True


def unaffected(
    sources: Mapping[str, bytes], holders: Collection[str], changed: Collection[str]
) -> set[str]:
    """The files of tests that use no changed file, and are used by no file that is parsed.

    Args:
        sources: The tests and their helpers. A changed one has its old text and its new.
        holders: Those of them in which a runner found tests.
        changed: The paths that the work changed.
    """
    # A helper is found by its name alone, but a file of tests must be imported by its own.
    imported = {path for path in sources if path in holders and not is_ambient(path)}
    stems = {path: stem_of(path).encode(errors="replace") for path in sources}
    affected = [path for path in sources if path in changed]
    spare = sources.keys() - affected
    for path in affected:
        users = {other for other in spare if stems[path] in sources[other]}
        affected += users
        spare -= users
    if not imported.issuperset(affected):
        return set()
    spare &= imported
    # One old file stays, to show whether this runner's results can be traced to their source.
    spare -= set(sorted(spare, key=lambda path: (len(sources[path]), path))[:1])
    parsed = [path for path in sources if path not in spare]
    for path in parsed:
        used = {other for other in spare if stems[other] in sources[path]}
        parsed += used
        spare -= used
    return spare
