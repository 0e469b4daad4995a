"""Where a path really leads. A hook's quick path uses this, so it does without `pathlib`."""

import os
from contextlib import suppress


def real_path(path: str | os.PathLike[str]) -> str:
    """A path with no symbolic links, and with each name in the case that the disk has for it.

    Where case is ignored, as on macOS, a rule about `README.md` must hold for `readme.md` too.
    """
    drive, rest = os.path.splitdrive(os.path.realpath(path))
    real = drive + os.sep
    for name in filter(None, rest.split(os.sep)):
        real = os.path.join(real, _as_listed(real, name))
    return real


def _as_listed(folder: str, name: str) -> str:
    if all(os.path.lexists(os.path.join(folder, spelling)) for spelling in (name, name.swapcase())):
        with suppress(OSError):
            if name not in (listed := os.listdir(folder)):
                return next((each for each in listed if each.casefold() == name.casefold()), name)
    return name


def locate(root: str, top: str, path: str) -> str:
    """A path with its links followed: from `root` if it lies within `top`, and else absolute."""
    full = os.path.join(root, path)
    with suppress(ValueError):  # No file can have such a name, so it is no link.
        full = real_path(full)
    full = os.path.normpath(full)
    return os.path.relpath(full, root) if f"{full}/".startswith(f"{top}/") else full


def is_within(path: str, folder: str) -> bool:
    """Whether a path leads to a folder or into it, with the links of both followed."""
    return f"{os.path.realpath(path)}/".startswith(os.path.join(os.path.realpath(folder), ""))
