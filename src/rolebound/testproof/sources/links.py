"""Which helper, fixture or value a name in a test stands for.

Names are matched, not types, so the nearest definition of a name is taken to be the one meant.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rolebound.runners._registry import installed, language_of
from rolebound.runners.languages import Definition, Language, Module
from rolebound.runners.languages._module import SHADOWED

_TEST_PATH = re.compile(r"(^|[/_.])(conf)?(tests?|spec)[/_.]")


class Place(NamedTuple):
    """A definition or a group. A file's top level is the group with no name."""

    path: str
    name: str

    @property
    def group(self) -> Place:
        return Place(self.path, self.name.rpartition("::")[0])

    @property
    def leaf(self) -> str:
        return self.name.rpartition("::")[2].removesuffix(SHADOWED)


class Links:
    def __init__(self, modules: Mapping[str, Module]) -> None:
        self._modules = modules
        self.definitions: dict[Place, Definition] = {
            Place(path, name): definition
            for path, module in modules.items()
            for name, definition in module.definitions.items()
            if not definition.is_product or _TEST_PATH.search(path)
        }
        self._members: dict[Place, dict[str, Place]] = {}
        self._named: dict[str, list[Place]] = {}
        self._hooks: dict[Place, list[Place]] = {}
        for place, definition in self.definitions.items():
            # A title is not a name, so no code can mean it.
            if not definition.is_test or self._is_callable(place):
                self._members.setdefault(place.group, {})[place.leaf] = place
            self._named.setdefault(place.leaf, []).append(place)
            if definition.is_hook:
                self._hooks.setdefault(place.group, []).append(place)
        self._holders = {place.path for place, each in self.definitions.items() if each.is_test}
        self._ambient: dict[str, list[str]] = {}
        for path in filter(is_ambient, modules):
            self._ambient.setdefault(posixpath.dirname(path), []).append(path)
        self._scopes: dict[Place, list[Place]] = {}
        self._elsewhere: dict[tuple[str, str], list[Place]] = {}

    def _is_callable(self, test: Place) -> bool:
        return self.is_class(test.group) or bool(re.fullmatch(r"[Tt]est\w*", test.leaf))

    def scopes(self, group: Place) -> list[Place]:
        """A group, the classes that it inherits from, and then the groups around it."""
        if group not in self._scopes:
            outer = self.scopes(group.group) if group.name else []
            self._scopes[group] = [*self.lineage(group), *outer]
        return self._scopes[group]

    def lineage(self, group: Place) -> list[Place]:
        lineage = [group]
        for place in lineage:
            definition = self.definitions.get(place)
            for base in (definition.bases or ()) if definition else ():
                found = self.resolve(base, place, [place.group, Place(place.path, "")])
                lineage += [each for each in found[:1] if each not in lineage]
        return lineage

    def members(self, group: Place) -> Mapping[str, Place]:
        return self._members.get(group, {})

    def named(self, name: str) -> Sequence[Place]:
        return self._named.get(name, ())

    def hooks(self, scopes: Sequence[Place]) -> list[Place]:
        """What runs unasked around a test in these scopes."""
        shared = (path for path in self._around(scopes[0].path) if path not in self._holders)
        groups = [*scopes, *(Place(path, "") for path in shared)]
        return [hook for group in groups for hook in self._hooks.get(group, ())]

    def aliases(self, user: Place) -> Iterator[str]:
        """The names that it calls which stand for others, as in `import zero as price`."""
        bindings = self._modules[user.path].bindings
        for name in bindings.keys() & self.definitions[user].reaches:
            if (origin := _words(bindings[name])[-1]) != name:
                yield f"{origin} as {name}"

    def resolve(self, name: str, user: Place, scopes: Sequence[Place]) -> list[Place]:
        """What `user` may mean by a name. There are several only if nothing tells them apart."""
        origin = _words(self._modules[user.path].bindings.get(name, ""))[-1]
        if name.lstrip(".") not in self._named and origin not in self._named:
            return []
        for scope in scopes:
            place = self.members(scope).get(name)
            if place and place != user:
                return [place]
        if (name, user.path) not in self._elsewhere:
            find = self._imported if name in self._modules[user.path].bindings else self._nearest
            self._elsewhere[name, user.path] = find(name, user.path)
        return [place for place in self._elsewhere[name, user.path] if place != user]

    def _imported(self, name: str, path: str) -> list[Place]:
        """What an import bound, perhaps under another name or through a package."""
        words = _words(self._modules[path].bindings[name])
        places = [*self.named(words[-1]), *self.named(name)]
        places = [place for place in places if self._may_mean(name, place, path)]
        direct = [place for place in places if stem_of(place.path) in words]
        shared = [p for p in places if p.path not in self._holders and _folder(p.path) in words]
        return list(dict.fromkeys(direct or shared))

    def _nearest(self, name: str, path: str) -> list[Place]:
        places = [p for p in self.named(name.lstrip(".")) if self._may_mean(name, p, path)]
        imported = {w for each in self._modules[path].imports for w in _words(each)}
        circles = [
            [place for place in places if place.path == path],
            [place for place in places if stem_of(place.path) in imported],
            *([place for place in places if place.path == near] for near in self._around(path)),
            [place for place in places if self._is_shared(place, imported)],
        ]
        return next(filter(None, circles), [])

    def _may_mean(self, name: str, place: Place, path: str) -> bool:
        """Whether a name in a file can stand for a definition that is in none of its scopes."""
        if self.definitions[place].is_test or _kin(place.path) != _kin(path):
            return False
        if not place.group.name:
            return place.path != path
        # A bare name means a member only where that was imported, as in Java or Rust.
        is_reached = name.startswith(".") or not path.endswith(".py")
        return is_reached and self.is_class(place.group)

    def is_class(self, place: Place) -> bool:
        return place in self.definitions and self.definitions[place].bases is not None

    def _is_shared(self, place: Place, imported: set[str]) -> bool:
        """Whether it may be reached through a package, an object or a plugin."""
        if place.path in self._holders or is_ambient(place.path):
            return False
        return _folder(place.path) in imported or self.definitions[place].assertions > 0

    def _around(self, path: str) -> Iterator[str]:
        """The files whose definitions it need not import, nearest first."""
        folder = path
        while folder.strip("/"):
            folder = posixpath.dirname(folder)
            yield from (other for other in self._ambient.get(folder, ()) if other != path)


def is_ambient(path: str) -> bool:
    language = language_of(path)
    return bool(language and re.fullmatch(language.ambient, posixpath.basename(path)))


def _kin(path: str) -> Sequence[Language]:
    """The languages that one runner reads together with this file's."""
    groups = (runner.languages for runner in installed())
    return next(group for group in groups if any(path.endswith(each.suffixes) for each in group))


def _words(imported: str) -> list[str]:
    return re.split(r"[./:]+", imported)


def _folder(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))


def stem_of(path: str) -> str:
    """The word by which a file is imported."""
    stem = posixpath.basename(path).partition(".")[0]
    return _folder(path) if stem in ("__init__", "index", "mod") else stem
