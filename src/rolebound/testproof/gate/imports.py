"""Which files of a tree an import stands for.

Search paths and aliases are set in too many ways to follow, so a module is found by how its path
ends.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

_STANDS_FOR_FOLDER = ("__init__", "index", "mod")
_SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$")


def module_name(path: str) -> str:
    """The path by which a file is imported: with no suffix, or else that of its folder."""
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    is_folder = stem in _STANDS_FOR_FOLDER or path.endswith(".go")
    return folder if is_folder else posixpath.join(folder, stem)


class Imports:
    def __init__(self, sources: Iterable[str]) -> None:
        self._sources = set(sources)
        self._by_last_name: dict[str, list[str]] = defaultdict(list)
        for path in self._sources:
            if not path.endswith("_test.go"):
                self._by_last_name[posixpath.basename(module_name(path))].append(path)

    def resolve(self, importer: str, name: str) -> set[str]:
        """The files that are loaded when `importer` imports this name."""
        found: Iterable[str]
        if importer.endswith((".py", ".pyi")):
            found = self._python(importer, name)
        elif importer.endswith(".go"):
            found = self._go(name)
        elif name.startswith(("./", "../")) or name in (".", ".."):
            found = self._exactly(posixpath.join(posixpath.dirname(importer), name))
        elif _SCRIPT.search(importer):
            found = self._aliased(name)
        else:
            found = self._qualified(name)
        return {path for path in found if _family(path) == _family(importer)} - {importer}

    def _python(self, importer: str, name: str) -> Iterator[str]:
        parts = name.lstrip(".").split(".")
        if dots := len(name) - len(name.lstrip(".")):
            home = posixpath.join(posixpath.dirname(importer), *[".."] * (dots - 1))
            for length in range(len(parts) + 1):
                yield from self._exactly(posixpath.join(home, *parts[:length]))
            return
        for length in range(1, len(parts) + 1):
            tail = "/".join(parts[:length])
            for path in self._ending(tail):
                root = module_name(path).removesuffix(tail)
                is_beside = root.rstrip("/") == posixpath.dirname(importer)
                if is_beside or not root or f"{root}__init__.py" not in self._sources:
                    yield path

    def _go(self, name: str) -> Iterator[str]:
        if "/" in name:  # Else it is of the standard library.
            package = self._by_last_name.get(posixpath.basename(name), ())
            yield from (path for path in package if name.endswith(f"/{module_name(path)}"))

    def _aliased(self, name: str) -> Iterator[str]:
        """Such as "@/test-utils", "src/price" or "shop/testing". One bare word is a dependency."""
        parts = _SCRIPT.sub("", name).removesuffix("/index").replace("#", "#/").split("/")
        tails = ("/".join(parts[skipped:]) for skipped in range(min(len(parts), 3)))
        if len(parts) > 1:
            yield from next(filter(None, map(self._ending, tails)), ())

    def _qualified(self, name: str) -> Iterator[str]:
        """Such as "com.shop.Price.of" or "crate::price::total"."""
        parts = re.split(r"::|[./]", name)
        if "::" in name and parts[0] not in ("std", "core"):
            parts = [part for part in parts[1:] if part != "super"]  # The crate is no folder.
        for length in range(1, len(parts) + 1):
            yield from self._ending("/".join(parts[:length]))

    def _exactly(self, path: str) -> list[str]:
        # TypeScript imports "./price.js" to get price.ts.
        name = module_name(f"{_SCRIPT.sub('', posixpath.normpath(path))}.any")
        name = "" if name == "." else name
        return [path for path in self._ending(name) if module_name(path) == name]

    def _ending(self, tail: str) -> Sequence[str]:
        alike = self._by_last_name.get(posixpath.basename(tail), ())
        return [path for path in alike if f"/{module_name(path)}".endswith(f"/{tail}")]


def _family(path: str) -> str:
    """The same for files that can import each other."""
    return ".js" if _SCRIPT.search(path) else posixpath.splitext(path)[1].replace(".pyi", ".py")
