"""Deriving a scope from the paths and symbols that a plan happens to name."""

from __future__ import annotations

import builtins
import keyword
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import field, frozen

from rolebound._text import one_line
from rolebound.roles._builder.markdown import CODE_SPAN, sections
from rolebound.roles._builder.plan import VAULT_FILES
from rolebound.roles._builder.symbols import defined, names_it

Reader = Callable[[Iterable[str]], Mapping[str, bytes]]

_SECTIONS = ("steps", "amendment", "grounding", "interview", "blast radius", "scope", "files")
_SUFFIXES = re.compile(
    r"\.(c|cc|cfg|cjs|cpp|cs|css|csv|go|h|html|ini|java|js|json|jsx|kt|md|mjs|php|proto|py|pyi|rb"
    r"|rs|rst|sh|sql|swift|toml|ts|tsx|txt|vue|xml|ya?ml)$"
)
_WORD = re.compile(rf"{CODE_SPAN.pattern}|[\w./<>*@:#-]+(\(\))?", re.ASCII)
_CITATION = re.compile(r"(?P<path>.+?)(?:(?::|#L)\d[\dL,:-]*|::?(?P<symbol>[^\W\d][\w.:]*))?")
_BRACES = re.compile(r"`?(?<![\w./-])([\w.-]+/[\w./-]*)\{([\w./-]+(?:, ?[\w./-]+)+)\}([\w./-]*)`?")
_FORBIDDEN = re.compile(
    r"\b(?:(?:do not|don't|never|without) (?:touch|chang|edit|modify)"
    r"(?:(?![.;,] (?![`\w/]+\.\w)).)*"
    r"|(?:leave|keep) \S+ (?:alone|as it is|unchanged|untouched))",
    re.I,
)


@frozen
class BlastRadius:
    patterns: tuple[str, ...] = ()
    """None at all when the plan names no path."""
    symbols: Mapping[str, tuple[str, ...]] = field(factory=dict)
    """The Python files in which only these symbols are to change."""


class _Mention(NamedTuple):
    word: str
    quoted: bool
    listed: bool
    """Whether only a comma or the like stands between it and the word before."""


def derive(plan: str, files: Sequence[str], read: Reader) -> BlastRadius:
    """Resolve what the plan names against the repository's files."""
    repository = _Repository(files)
    steps = [
        list(_mentions(_BRACES.sub(_spelt_out, _FORBIDDEN.sub("", one_line(passage)))))
        for section in sections(plan)
        if section.is_named(*_SECTIONS)
        for passage in section.passages()
    ]
    paths = [list(repository.paths(step)) for step in steps]
    named = dict.fromkeys(path for step in paths for path in step)
    has = {p: defined(data) for p, data in read(p for p in named if p.endswith(".py")).items()}
    names = list(dict.fromkeys(name for step in steps for name in _names(step)))
    loose = [name for name in names if not any(_among(name, own) for own in has.values())]

    symbols = {
        path: tuple(name for name in names if name in loose or _among(name, has[path]))
        for step, its_paths in zip(steps, paths, strict=True)
        for path in its_paths
        if path in has and any(_among(name, has[path]) for name in _names(step))
    }
    stems = [
        m.word for step in steps for m in step if m.quoted or re.search("[-_]|^[A-Z]{3}", m.word)
    ]
    for stem in stems:
        if stem in loose or stem not in names:
            named |= dict.fromkeys(repository.with_stem(stem))
    if named and loose:
        others = [path for path in files if path.endswith(".py") and path not in named]
        for name, path in _homes(loose, read(others)):
            symbols[path] = (*symbols.get(path, ()), name)
    folders = tuple(path for path in named if path.endswith("/"))
    listed = (
        p for p in named | dict.fromkeys(symbols) if p in folders or not p.startswith(folders)
    )
    return BlastRadius(
        tuple(_pattern(path, repository) for path in listed),
        {p: own for p, own in symbols.items() if p in named or not p.startswith(folders)},
    )


def names_in(text: str) -> set[str]:
    """Every identifier that the text names as code."""
    return {part for name in _names(_mentions(one_line(text))) for part in name.split(".")}


def _spelt_out(braces: re.Match[str]) -> str:
    """`shop/{a,b}.py` as `shop/a.py`, `shop/b.py`."""
    head, choices, tail = braces.groups()
    return ", ".join(f"`{head}{each.strip()}{tail.rstrip('.')}`" for each in choices.split(","))


def _mentions(text: str) -> Iterator[_Mention]:
    end = 0
    for match in _WORD.finditer(text):
        quoted = match["code"] is not None
        if match[0] in ("and", "/"):
            continue
        listed, end = bool(re.fullmatch(r"[ ,/]*(and )?", text[end : match.start()])), match.end()
        word = match["code"].strip() if quoted else match[0].rstrip(".:")
        if not quoted and (emphasis := re.fullmatch(r"(\*+)(.+?)[.:]?\1", word)):
            word = emphasis[2]
        if call := re.fullmatch(r"(?:def |class )?([\w./:-]+)\(.*", word):
            word, quoted = call[1], True
        if cited := _CITATION.fullmatch(word):
            yield _Mention(cited["path"].replace("\\", "/").removeprefix("./"), quoted, listed)
            if cited["symbol"]:
                yield _Mention(cited["symbol"].replace("::", "."), quoted=True, listed=True)


def _names(mentions: Iterable[_Mention]) -> Iterator[str]:
    for word, quoted, _ in mentions:
        is_name = all(map(str.isidentifier, word.split("."))) and not _SUFFIXES.search(word)
        reserved = keyword.iskeyword(word) or isinstance(getattr(builtins, word, None), type)
        if is_name and not reserved and (quoted or re.search("_|[a-z][A-Z]", word)):
            yield word


def _among(name: str, symbols: Iterable[str]) -> bool:
    return any(names_it(name, symbol) for symbol in symbols)


def _homes(names: Iterable[str], sources: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """The file of each symbol that just one file defines."""
    for name in names:
        last = re.escape(name.rpartition(".")[2]).encode()
        defines = re.compile(rb"(?:def|class) %b\b|^%b *[:=]" % (last, last), re.M)
        likely = (path for path, data in sources.items() if defines.search(data))
        homes = [path for path in likely if _among(name, defined(sources[path]))]
        if len(homes) == 1:
            yield name, homes[0]


def literal(path: str) -> str:
    """The pattern that matches just this path."""
    return re.sub(r"[\[\]?*\\]|^[!#]", r"\\\g<0>", path)


def _pattern(path: str, repository: _Repository) -> str:
    if path in repository.files:
        return literal(path)
    pattern = "*".join(map(literal, path.split("*"))) + "**" * path.endswith("/")
    # So that the start of a run does not take a new file's name for a list, or for quoted.
    return re.sub(r"[,;{\"']", r"\\\g<0>", pattern)


class _Repository:
    def __init__(self, files: Sequence[str]) -> None:
        self.files = dict.fromkeys(files)
        self.folders = {path[: m.end()]: None for path in files for m in re.finditer("/", path)}

    def paths(self, step: Iterable[_Mention]) -> Iterator[str]:
        """Files, patterns, and folders with their closing slash."""
        folder, in_list = "", False
        for word, quoted, listed in step:
            found = self._resolve(word, quoted, folder, in_list and listed)
            yield from found
            in_list = bool(found) and ("/" in word or (in_list and listed))
            if found and "/" in word:
                folder = posixpath.dirname(found[0])

    def with_stem(self, stem: str) -> list[str]:
        """Files named `stem` before their suffixes, if they are at the root or in one folder."""
        found = [p for p in self.files if posixpath.basename(p).startswith(f"{stem}.")]
        if len({posixpath.dirname(path) for path in found}) > 1:
            return [path for path in found if "/" not in path]
        return found

    def _resolve(self, word: str, quoted: bool, folder: str, in_list: bool) -> list[str]:
        if "/" in word and word in self.files:
            return [word]
        if not re.search(r"\w", word) or re.search(r"[\s<>:=$]|^[/~-]|\.\.", word):
            return []
        as_folder = word.rstrip("/") + "/"
        is_file = bool(_SUFFIXES.search(word)) and (
            quoted or not re.fullmatch(r"[A-Z]\w+\.js", word)
        )
        if "/" in word:
            if known := self._ending(word, self.files) or self._ending(as_folder, self.folders):
                return known
            # A new path, or prose such as "add/remove".
            rooted = word[: word.index("/") + 1] in self.folders
            if is_file or word.endswith("/") or (quoted and rooted):
                return [word]
            return []
        if quoted and as_folder in self.folders:
            return [as_folder]
        if quoted and (module := self._module(word)):
            return module
        if not (is_file or quoted or "." in word or word.endswith("file")):
            return []
        # A base name: beside the path before it, at the root, or wherever there is one.
        sibling = posixpath.join(folder, word)
        if near := [path for path in dict.fromkeys([sibling, word]) if path in self.files]:
            return near
        beside = [sibling] if in_list and is_file else []
        if word in VAULT_FILES:
            return beside
        return (self._ending(word, self.files) or ([f"**/{word}"] if is_file else [])) + beside

    def _module(self, dotted: str) -> list[str]:
        """The file of `package.module`, or of `package.module.function`."""
        parts = dotted.split(".")
        tails = ("/".join(parts[:n]) + ".py" for n in range(len(parts), 1, -1))
        return next(filter(None, (self._ending(tail, self.files) for tail in tails)), [])

    @staticmethod
    def _ending(tail: str, paths: Mapping[str, None]) -> list[str]:
        return [tail] if tail in paths else [path for path in paths if path.endswith(f"/{tail}")]
