"""Makes editable installs import from a scratch checkout instead of a work tree.

This file is copied onto a check's PYTHONPATH as `sitecustomize`, and so is run by the project's
own Python, of any version, just after the `.pth` files.
"""

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every check.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


def _redirect(copy: str, top: str, *others: str) -> None:
    """`others` are the repository's other work trees, from which an install may have been made."""
    trees = sorted({copy, top, *others}, key=len, reverse=True)  # One may lie in another.
    prefixes = [os.path.realpath(prefix) + "/" for prefix in (sys.prefix, sys.base_prefix)]
    environments = [prefix for prefix in prefixes if any(_is_in(prefix, tree) for tree in trees)]
    scratch = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    kept = (*environments, scratch + "/")

    def moved(path: str) -> str:
        real = os.path.realpath(path) if os.path.isabs(path) else ""
        tree = next((tree for tree in trees if _is_in(real, tree)), copy)
        if tree == copy or (real + "/").startswith(kept):
            return path
        counterpart = copy + real[len(tree) :]
        if tree != top and not os.path.exists(counterpart) and _is_a_dependency(real, tree):
            return path
        return counterpart

    # Python dropped the lines of .pth files whose folders a sandbox hides, so read them again.
    for lines in _pth_files():
        sys.path += [line for line in lines if line not in sys.path and moved(line) != line]
    sys.path[:] = map(moved, sys.path)
    _redirect_finders(moved)


def _is_in(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


def _is_a_dependency(path: str, tree: str) -> bool:
    """Whether it is an installed package, or in a repository of its own, such as a submodule."""
    while path != tree:
        if path.endswith("/site-packages") or os.path.exists(path + "/.git"):
            return True
        path = os.path.dirname(path)
    return False


def _pth_files() -> "Iterator[list[str]]":
    """The lines of each .pth file."""
    for folder in [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]:
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            if name.endswith(".pth") and os.access(os.path.join(folder, name), os.R_OK):
                with open(os.path.join(folder, name), "rb") as file:
                    yield os.fsdecode(file.read()).splitlines()


def _redirect_finders(moved: "Callable[[str], str]") -> None:
    """Change the tables by which build backends find editable packages."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            files = getattr(module, "MAPPING", {})
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(moved, folders)
        elif name == "editables.redirector":  # hatchling and pdm
            files = module.RedirectingFinder._redirections
        else:
            continue
        files.update({package: moved(str(path)) for package, path in files.items()})


def _run_the_one_we_hide() -> None:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    here = os.path.dirname(__file__)
    after = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", after)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    with open(os.path.join(os.path.dirname(__file__), "folders"), "rb") as _file:
        _redirect(*os.fsdecode(_file.read()).split("\0"))
    _run_the_one_we_hide()
