"""What a file's name says of it. This is only the first guess at whether it is part of the gate."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cache, lru_cache

from rolebound._work.patterns import matcher
from rolebound.runners._registry import installed

# What belongs to one tool is in that tool's runner. These are shared by many, or have no runner.
_SURE_FOLDERS = """
    **/tests/ /test/ **/src/test/ **/__tests__/ **/testdata/ **/test_data/ **/test-data/
    **/__snapshots__/ **/__mocks__/ **/__fixtures__/
"""
_LIKELY_FOLDERS = "**/test/ /testing/ /spec/ /t/"
_NAMES = """
    **/test_*.* *_test.* *_tests.* **/test.* *.test.* *.spec.* *_spec.rb **/testutil*
    *.golden *.expected *.approved.*
"""
_LIKELY_DATA = "**/fixtures/ **/golden*/ **/snapshots/ **/expected*/ *golden*.* *expected*.*"
_SETTINGS = "**/.proverc **/phpunit.xml* **/.rspec **/nextest.toml **/.mvn/"

CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|rs|go|java|kt|cs|swift|rb|p[lm]|php|lua|[ch](pp|c)?|sql|css|html)$"
)
_PAGES = re.compile(r"\.(css|html)$")
_OTHER_CODE = re.compile(r"\.(sh|bash|vue|svelte|astro|scala|exs?|dart|proto|pyx|tf)$")
_BESIDE_THE_PRODUCT = re.compile(
    r"""(?xi) ^(scripts?|tools?|tooling|ci|\.\w+|hack|dev|docs?|examples?|bench\w*|checks?|qa)/
    | (^|/)scripts/ | ^(re-?gen|update|record|bless)[^/]*$"""
)


def is_test_file(path: str) -> bool:
    """Whether a path is where tests and their data are kept by convention.

    Args:
        path: Relative to the workspace's root.
    """
    is_data = not CODE.search(path) and _among(_LIKELY_DATA)(path)
    return is_data or in_test_folder(path) or has_test_name(path)


def has_test_name(path: str) -> bool:
    return _among(_NAMES)(path) or _runners_tests()(path)


def in_test_folder(path: str) -> bool:
    return in_sure_test_folder(path) or _among(_LIKELY_FOLDERS)(path)


def in_sure_test_folder(path: str) -> bool:
    """Whether it is in a folder whose name no product would give to a part of itself."""
    return _among(_SURE_FOLDERS)(path)


def is_settings(path: str) -> bool:
    return _among(_SETTINGS)(path) or _runners_settings()(path)


def is_program(path: str) -> bool:
    """Whether it is source code. A page or a style sheet may as well be something's output."""
    return bool(CODE.search(path) or _OTHER_CODE.search(path)) and not _PAGES.search(path)


def is_beside_the_product(path: str) -> bool:
    """Whether it is where a project keeps its own tools, examples and documents."""
    return _BESIDE_THE_PRODUCT.search(path) is not None


def words_of(name: str) -> set[str]:
    """The words of a path or an identifier, in lower case."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


@cache
def _among(patterns: str) -> Callable[[str], bool]:
    return _matcher(patterns.split())


@cache
def _runners_tests() -> Callable[[str], bool]:
    return _matcher(pattern for runner in installed() for pattern in runner.test_files)


@cache
def _runners_settings() -> Callable[[str], bool]:
    return _matcher(pattern for runner in installed() for pattern in runner.settings)


def _matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """As `matcher`, but fast enough to put hundreds of patterns to every path of a large tree.

    Most patterns are one name at any depth. Those are joined, and each folder is tried only once.
    """
    names, folders, others = [], [], []
    for pattern in dict.fromkeys(patterns):
        if found := re.fullmatch(r"(?:\*\*/|(?=\*))([^/]+)(/?)", pattern):
            folders.append(translate(found[1]))
            names += [] if found[2] else [translate(found[1])]
        else:
            others.append(pattern)
    is_name, is_folder = (re.compile("|".join(each) or "(?!)").match for each in (names, folders))
    is_other = matcher(tuple(others))

    @lru_cache(maxsize=4096)
    def is_within(folder: str) -> bool:
        return any(map(is_folder, folder.split("/")))

    def matches(path: str) -> bool:
        # Above a workspace that is a subfolder, a runner's settings are as much in force.
        path = path.replace("../", "")
        folder, _, name = path.rpartition("/")
        return not path.startswith("/") and bool(
            is_within(folder) or is_name(name) or is_other(path)
        )

    return matches
