"""The blast radius: a scope derived from the paths and symbols that a plan happens to name."""

from __future__ import annotations

import builtins
import keyword
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from attrs import field, frozen

from rolebound import BriefError
from rolebound.roles._builder.markdown import CODE_SPAN
from rolebound.roles._builder.outline import (
    CRITERIA,
    OUT_OF_SCOPE,
    PROOF,
    Part,
    holds_steps,
    outline,
)
from rolebound.roles._builder.plan import VAULT_FILES
from rolebound.roles._builder.symbols import defined, names_it
from rolebound.text import listing, one_line

Reader = Callable[[Iterable[str]], Mapping[str, bytes]]

_BACKGROUND = re.compile("approval|intent|priority rules|domain brief")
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


_Step = list[_Mention]
"""One paragraph, table row or list item of a plan."""
_Symbols = dict[str, tuple[str, ...]]


def derive(plan: str, files: Sequence[str], read: Reader) -> BlastRadius:
    """Resolve what the plan names against the repository's files."""
    repository = _Repository(files)
    steps = [step for part in outline(plan) if holds_steps(part) for step in _steps(part)]
    named = dict.fromkeys(path for step in steps for path in repository.paths(step))
    definitions = {path: defined(data) for path, data in read(_python(named)).items()}

    names = list(dict.fromkeys(_names(chain.from_iterable(steps))))
    in_named_files = list(chain.from_iterable(definitions.values()))
    unplaced = [name for name in names if not _among(name, in_named_files)]
    symbols = {
        path: _allowed(names, unplaced, definitions[path])
        for path in _narrowed_files(steps, repository, definitions)
    }

    for stem in _stems(steps, placed={*names} - {*unplaced}):
        named |= dict.fromkeys(repository.with_stem(stem))
    if named and unplaced:
        symbols |= _homes(unplaced, read(_python(files, but=named)))
    return _radius(named, symbols, repository)


def require_no_paths(plan: str, files: Sequence[str]) -> None:
    """Refuse to leave a scope unbounded if the plan's steps may be under an unknown title."""
    repository, parts = _Repository(files), outline(plan)
    has_steps = any(holds_steps(part) and part.section.body.strip() for part in parts)
    for part in parts:
        if any(map(part.is_under, (CRITERIA, PROOF, OUT_OF_SCOPE))):
            continue
        if has_steps and part.is_under(_BACKGROUND):
            continue
        if paths := [path for step in _steps(part) for path in repository.paths(step)]:
            raise BriefError(
                f"The plan's scope is unclear: no step names a path, but {part.place()} names "
                f"{listing(dict.fromkeys(paths))}. Put what is to change under `## Steps`, or pass "
                'scope=, which may be ["**"].'
            )


def _steps(part: Part) -> list[_Step]:
    return [
        list(_mentions(_BRACES.sub(_spelt_out, _FORBIDDEN.sub("", one_line(passage)))))
        for passage in (part.section.title, *part.section.passages())
    ]


def _python(paths: Iterable[str], but: Collection[str] = ()) -> list[str]:
    return [path for path in paths if path.endswith(".py") and path not in but]


def _narrowed_files(
    steps: list[_Step], repository: _Repository, definitions: Mapping[str, list[str]]
) -> Iterator[str]:
    """The files that a step names together with one of their symbols."""
    for step in steps:
        for path in repository.paths(step):
            if any(_among(name, definitions.get(path, ())) for name in _names(step)):
                yield path


def _allowed(names: list[str], unplaced: list[str], defines: list[str]) -> tuple[str, ...]:
    """What may change in one file. A name that no named file defines may be new in any of them."""
    return tuple(name for name in names if name in unplaced or _among(name, defines))


def _stems(steps: list[_Step], placed: Collection[str]) -> Iterator[str]:
    """The words that may be a file's name less its suffix, such as README."""
    for word, quoted, _ in chain.from_iterable(steps):
        if word not in placed and (quoted or re.search("[-_]|^[A-Z]{3}", word)):
            yield word


def _radius(named: Collection[str], symbols: _Symbols, repository: _Repository) -> BlastRadius:
    """A folder that the plan names stands for the files in it."""
    folders = tuple(path for path in named if path.endswith("/"))
    paths = dict.fromkeys([*named, *symbols])
    outermost = [path for path in paths if path in folders or not path.startswith(folders)]
    return BlastRadius(
        tuple(_pattern(path, repository) for path in outermost),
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


def _homes(names: Iterable[str], sources: Mapping[str, bytes]) -> _Symbols:
    """The names that just one of these files defines, by that file."""
    found: _Symbols = {}
    for name in names:
        last = re.escape(name.rpartition(".")[2]).encode()
        defines = re.compile(rb"(?:def|class) %b\b|^%b *[:=]" % (last, last), re.M)
        likely = (path for path, data in sources.items() if defines.search(data))
        homes = [path for path in likely if _among(name, defined(sources[path]))]
        if len(homes) == 1:
            found[homes[0]] = (*found.get(homes[0], ()), name)
    return found


def literal(path: str) -> str:
    """The pattern that matches just this path."""
    return re.sub(r"[\[\]?*\\]|^[!#]", r"\\\g<0>", path)


def _pattern(path: str, repository: _Repository) -> str:
    if path in repository.files:
        return literal(path)
    pattern = "*".join(map(literal, path.split("*"))) + "**" * path.endswith("/")
    # So that the start of a run does not take a new file's name for a list, or for quoted.
    return re.sub(r"[,;{\"']", r"\\\g<0>", pattern)


def _is_file_name(word: str, quoted: bool) -> bool:
    is_product = not quoted and re.fullmatch(r"[A-Z]\w+\.js", word)  # Such as Node.js.
    return bool(_SUFFIXES.search(word)) and not is_product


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
        if "/" in word:
            return self._path(word, quoted)
        if quoted and (found := self._top_folder(word) or self._module(word)):
            return found
        return self._base_name(word, quoted, folder, in_list)

    def _path(self, word: str, quoted: bool) -> list[str]:
        as_folder = word.rstrip("/") + "/"
        if known := self._ending(word, self.files) or self._ending(as_folder, self.folders):
            return known
        # A new path, or prose such as "add/remove".
        rooted = word[: word.index("/") + 1] in self.folders
        is_path = _is_file_name(word, quoted) or word.endswith("/") or (quoted and rooted)
        return [word] if is_path else []

    def _top_folder(self, word: str) -> list[str]:
        return [f"{word}/"] if f"{word}/" in self.folders else []

    def _base_name(self, word: str, quoted: bool, folder: str, in_list: bool) -> list[str]:
        """A file beside the path before it, at the root, or wherever there is one."""
        if not (quoted or "." in word or word.endswith("file")):
            return []
        sibling = posixpath.join(folder, word)
        if near := [path for path in dict.fromkeys([sibling, word]) if path in self.files]:
            return near
        beside = [sibling] if in_list and _is_file_name(word, quoted) else []
        return self._anywhere(word, quoted) + beside

    def _anywhere(self, word: str, quoted: bool) -> list[str]:
        if word in VAULT_FILES:
            return []
        yet_to_be_made = [f"**/{word}"] if _is_file_name(word, quoted) else []
        return self._ending(word, self.files) or yet_to_be_made

    def _module(self, dotted: str) -> list[str]:
        """The file of `package.module`, or of `package.module.function`."""
        parts = dotted.split(".")
        tails = ("/".join(parts[:n]) + ".py" for n in range(len(parts), 1, -1))
        return next(filter(None, (self._ending(tail, self.files) for tail in tails)), [])

    @staticmethod
    def _ending(tail: str, paths: Mapping[str, None]) -> list[str]:
        return [tail] if tail in paths else [path for path in paths if path.endswith(f"/{tail}")]
