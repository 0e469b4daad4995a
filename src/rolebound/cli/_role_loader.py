"""The role loader, which imports a role by name and can later import it again as it was.

A worker can edit the project, and with it the file that defines its own role. So `start` records
the source of the project's modules that the role imports, and later commands run that source.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any

from rolebound import roles
from rolebound._engine.guards import explain
from rolebound._text import suggest
from rolebound._work.role import Role
from rolebound.errors import RoleError

Sources = Mapping[str, tuple[str, ...]]
"""The path and the text of each of the project's own modules that a role imports."""

_loaded: set[str] = set()


def load_current_role(name: str, root: Path) -> tuple[Role, Sources]:
    """The role as it is now, with what `load_recorded_role` needs to make it again."""
    if ":" not in name:
        return load_recorded_role(name, {}), {}
    _unload()
    root, before = root.resolve(), set(sys.modules)
    with _importing_from(root):
        role = _import(name)
        sources = {
            module: source
            for module in sorted(sys.modules.keys() - before)
            if (source := _source(module, root))
        }
    _loaded.update(sources)
    return role, sources


def load_recorded_role(name: str, sources: Sources) -> Role:
    if ":" not in name:
        if (built_in := name.replace("-", "_")) in roles.__all__:
            return getattr(roles, built_in)  # type: ignore[no-any-return]
        hint = suggest(name, roles.__all__) or f" Use {', '.join(roles.__all__)}."
        raise RoleError(f'There is no role "{name}".{hint} Name your own as module:attribute.')
    finder: Any = _RecordedModules(sources)
    _unload()
    _loaded.update(sources)
    sys.meta_path.insert(0, finder)
    try:
        return _import(name)
    finally:
        sys.meta_path.remove(finder)


def _unload() -> None:
    """A server may meet two runs whose roles are different versions of one module."""
    while _loaded:
        sys.modules.pop(_loaded.pop(), None)


def _import(name: str) -> Role:
    module, _, attribute = name.partition(":")
    try:
        role = reduce(getattr, attribute.split("."), import_module(module))
    except (Exception, SystemExit) as error:
        raise RoleError(
            f"The role {name} cannot be loaded: {explain(error).rstrip('.')}. Name it as "
            "module:attribute, with the module installed or in the project's folder."
        ) from error
    if not isinstance(role, Role):
        raise RoleError(f"{name} is a {type(role).__name__}. Name what rolebound.define returned.")
    return role


@contextmanager
def _importing_from(root: Path) -> Iterator[None]:
    """With no bytecode left in the project, where it would count as someone's work."""
    path, quiet = sys.path[:], sys.dont_write_bytecode
    sys.path[:0], sys.dont_write_bytecode = [str(root), str(root / "src")], True
    invalidate_caches()
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, quiet


def _source(name: str, root: Path) -> tuple[str, str] | None:
    spec = getattr(sys.modules[name], "__spec__", None)
    if spec is None or name.partition(".")[0] == "rolebound":
        return None
    folders = list(spec.submodule_search_locations or ())
    # A namespace package has no file, and comes back as an empty one.
    path = Path(spec.origin or (f"{folders[0]}/__init__.py" if folders else ""))
    if not _is_project_module(path, root):
        return None
    return str(path), decode_source(path.read_bytes()) if spec.origin else ""


def _is_project_module(path: Path, root: Path) -> bool:
    installed = "site-packages" in path.parts or path.is_relative_to(Path(sys.base_prefix, "lib"))
    return path.suffix == ".py" and not installed and path.resolve().is_relative_to(root)


class _RecordedModules:
    """A finder that serves modules from their recorded source."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        path, text = self._sources[name]

        class Loader(SourceFileLoader):
            def get_code(self, _: str) -> CodeType:
                return compile(text, path, "exec", dont_inherit=True)

        return spec_from_file_location(name, path, loader=Loader(name, path))
