"""Write a finished run of each role, for every later release to open.

    python -m scripts.write_stored_runs

Run it when a new format is introduced. The runs of a format that has been released never change.
"""

import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

from benchmarks.soak.stories import Builder, Mission, MissionGivenUp, Spec
from rolebound.core.events import FORMAT

SCRATCH = Path("/tmp/rolebound-stored-runs")  # Journals hold their paths, so these are neutral.
TARGET = Path(__file__).parents[1] / f"tests/fixtures/format-{FORMAT}"
RUNS = {"mission": Mission, "mission-given-up": MissionGivenUp, "builder": Builder, "spec": Spec}


def main():
    SCRATCH.mkdir()
    try:
        with (
            patch.dict(os.environ, {"PATH": os.defpath}, clear=True),
            patch("rolebound.driver.processes._machine", return_value="host"),
            patch("platform.platform", return_value="Linux"),
        ):
            for name, kind in RUNS.items():
                story = kind(SCRATCH / name, f"jsonl:///{SCRATCH}/store").make()
                with story.open(story.ports()) as run:
                    story.play(run)
        private = [os.uname().nodename, str(Path.home()), str(TARGET.parents[2]), sys.prefix]
        for path in filter(Path.is_file, (SCRATCH / "store").rglob("*")):
            if found := [text for text in private if f'"{text}' in path.read_text()]:
                sys.exit(f"{path.name} names {found[0]}.")
        shutil.rmtree(TARGET, ignore_errors=True)
        shutil.copytree(SCRATCH / "store", TARGET)
    finally:
        shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main()
