"""Runs as `sitecustomize` in each Python that a check starts, and waits for tools to be imported.

Each file in the folder `after_import` is named after a module, and is run once that is imported.
This keeps to the syntax of Python 3.6, and imports little, since every Python pays for it.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    OURS = ""  # The folder of our files. It is set in a line that is put before this source.


class ImportWatcher:
    """A finder that finds nothing itself, but has a module's loader run our file afterwards."""

    rolebound = True

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.awaited = set(os.listdir(folder))

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self.awaited:
            return None
        self.awaited.remove(name)  # So that the search below passes this finder by.
        try:
            spec: Any = find_spec(name)
        finally:
            self.awaited.add(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = WatchedLoader(spec.loader, self)
        return spec

    def imported(self, name: str) -> None:
        self.awaited.discard(name)
        with open(os.path.join(self.folder, name), "rb") as file:
            code = compile(file.read(), "<rolebound>", "exec")
        exec(code, {"__name__": "rolebound_after_import"})


class WatchedLoader:
    def __init__(self, loader: "Any", watcher: ImportWatcher) -> None:
        self.loader, self.watcher = loader, watcher

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.watcher.imported(module.__name__)


def watch_imports() -> None:
    if any(hasattr(finder, "rolebound") for finder in sys.meta_path):
        return
    watcher = ImportWatcher(os.path.join(OURS, "after_import"))
    sys.meta_path.insert(0, watcher)
    for name in watcher.awaited.intersection(sys.modules):  # A .pth file has imported it.
        watcher.imported(name)


def run(spec: "Any") -> None:
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


def start(path: str) -> None:
    """Do our part, and run the `sitecustomize` that the one at this path hides."""
    home = os.path.dirname(path)
    is_package = os.path.basename(path) == "__init__.py"
    folder = os.path.dirname(home) if is_package else home
    position = sys.path.index(folder) if folder in sys.path else len(sys.path)
    workspaces = os.environ.get("ROLEBOUND_SITE")
    if workspaces and workspaces not in sys.path[:position] and os.path.isdir(workspaces):
        # The check's own PYTHONPATH has displaced the workspace's, which will run this again.
        sys.path[:] = [workspaces] + [entry for entry in sys.path if entry != workspaces]
        run(PathFinder.find_spec("sitecustomize", [workspaces]))
        return
    watch_imports()
    if is_package:
        run(spec_from_file_location("sitecustomize", home + ".py"))
    else:
        run(PathFinder.find_spec("sitecustomize", sys.path[position + 1 :]))


if __name__ == "sitecustomize":
    start(__file__)
