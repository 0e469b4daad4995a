"""What a source file holds, in one shape whatever its language."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache

from attrs import field, frozen

SETUP = "(setup)"
"""The name of the hook that holds a group's statements, other than its definitions."""
SHADOWED = " (defined)"
"""What is added to the name of a helper where a test or a group has that for its title."""
_LARGEST_KEPT = 1 << 17


@frozen(kw_only=True)
class Definition:
    """A test, a function, a class, a hook or a named value.

    Attributes:
        tokens: Its code, less its own name, its comments, its types and its layout.
        assertions: How many of its own can be reached and can fail.
        exact: How many of those demand an exact result.
        calls: The names that it calls, apart from the language's and the runner's own.
        uses: Every name that it mentions, by which its helpers and fixtures are found. That of
            another object's member starts with a dot, here and in `reaches` and `presumed`.
        is_test: Whether it is written as a test.
        skipped: Whether it is skipped, or its failure excused, with no condition.
        reaches: The names that it calls or passes on where their failure would be its own, once
            for each time.
        presumed: The calls that are among `assertions` only because of their names.
        is_hook: Whether it applies unasked to each test of its group, as `setUp` does.
        is_product: Whether it is code under test, in a file that may hold tests too.
        bases: For a class, the names of those that it inherits from. None for anything else.
        span: The offsets in the file between which its code lies.
    """

    tokens: tuple[str, ...] = ()
    assertions: int = 0
    exact: int = 0
    calls: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    is_test: bool = False
    skipped: bool = False
    reaches: tuple[str, ...] = ()
    presumed: tuple[str, ...] = ()
    is_hook: bool = False
    is_product: bool = False
    bases: tuple[str, ...] | None = None
    span: tuple[int, int] = field(default=(0, 0), eq=False)


@frozen
class Comment:
    """A comment, or an attribute that speaks to tools, such as Rust's `#[allow(…)]`.

    Attributes:
        text: With its delimiters.
        start: The offset of its first byte in the file.
        end: The offset just past its last.
    """

    text: str
    start: int
    end: int


@frozen(kw_only=True)
class Module:
    """One source file.

    Attributes:
        definitions: By name. That of a method or a nested test is joined to its group's by "::".
            What a title gains only when it runs is written `${…}`.
        tokens: All its code, less comments, docstrings, types and layout. A comment that is run or
            that steers the build, such as a doctest, is code.
        imports: What it imports, as written: "shop.price", ".helpers.same", "../src/shop.js".
        strings: Its string literals, which may name the files that it reads.
        comments: In order.
        bindings: For each name that an import at its top level binds, what it is bound to. An
            import that binds no one name is given a name that starts with a dot.
        rest: `tokens`, less those imports.
    """

    definitions: Mapping[str, Definition] = field(factory=dict)
    tokens: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    strings: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()
    bindings: Mapping[str, str] = field(factory=dict)
    rest: tuple[str, ...] = ()


@frozen
class Language:
    """How to read one language.

    Attributes:
        suffixes: Those of its files, with the dot.
        read: Parses a file. It gives None for one that cannot be parsed.
        ambient: A regular expression for the names of the files whose definitions the others in
            their folder, and below it, can use without importing them.
    """

    suffixes: tuple[str, ...]
    read: Callable[[bytes], Module | None]
    ambient: str = "(?!)"

    def module(self, data: bytes) -> Module | None:
        """What `read` gives. Many rules ask about the same few files, so the latest are kept."""
        return _remembered(self.read, data) if len(data) <= _LARGEST_KEPT else self.read(data)


@lru_cache(maxsize=256)
def _remembered(read: Callable[[bytes], Module | None], data: bytes) -> Module | None:
    return read(data)
