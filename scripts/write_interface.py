"""List the public names, parameters, tools and flags, for every later release to keep.

    python -m scripts.write_interface

Run it once for each release, with the Python in which that release and its extras are installed.
"""

import json
import re
import sys
from importlib.metadata import version
from pathlib import Path

from tests.release.archive import FIXTURES
from tests.release.interface import describe

REFERENCE = Path(__file__).parents[1] / "docs/reference.md"


def section(name):
    """One entry a line, so that the file can be read and searched."""
    lines = [f"    {json.dumps(key)}: {json.dumps(entry)}" for key, entry in describe(name).items()]
    return f'  "{name}": {{\n' + ",\n".join(lines) + "\n  }"


def main():
    target = FIXTURES / f"release-{version('rolebound')}" / "interface.json"
    if target.exists():
        sys.exit(f"{target} exists, and the interface of a release never changes.")
    modules = re.findall(r"(?m)^::: (\S+)$", REFERENCE.read_text())
    text = ",\n".join(map(section, [*modules, "tools", "commands"]))
    target.parent.mkdir(exist_ok=True)
    target.write_text(f"{{\n{text}\n}}\n")


if __name__ == "__main__":
    main()
