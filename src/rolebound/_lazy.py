"""Exports that are imported on first use, so that importing their package is nearly free."""

import sys
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any


def lazy(
    package: str, exports: Mapping[str, str], modules: Collection[str] = ()
) -> Callable[[str], Any]:
    """A module `__getattr__` that finds each name in its module, such as `{"Name": ".module"}`.

    `modules` are those of the package's own that can be reached as its attributes.
    """

    def __getattr__(name: str) -> Any:
        if name in modules:
            return import_module(f".{name}", package)
        if name not in exports:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(exports[name], package), name)
        setattr(sys.modules[package], name, value)
        return value

    return __getattr__
