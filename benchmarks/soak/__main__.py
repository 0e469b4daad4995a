"""Put runs through faults, kills, crowds, dying servers and bad input.

    scripts/services python -m benchmarks.soak

It prints counts, and exits 1 if any promise was broken. A failed trial's folder is kept.
"""

import argparse
import shutil
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

PARTS = ("faults", "kills", "commands", "crowd", "conversations", "temporal", "fuzz")


def main(words=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; or all")
    for name, default, meaning in [
        ("seed", 1, "fixes every choice, though not the timing"),
        ("jobs", 2, "trials at a time"),
        ("faults", None, "a sample of this size, in place of every fault at every call"),
        ("kills", 1000, "at least this many"),
        ("open-runs", 1000, "in the crowd"),
        ("processes", 16, "in the crowd"),
        ("conversations", 200, "at once, through one agent"),
        ("server-kills", 20, "among the conversations, on each store"),
        ("workflows", 100, "on Temporal"),
        ("inputs", 2000, "for each reader"),
    ]:
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} ({default})")
    parser.add_argument("--on-git", action="store_true", help="faults on real repositories")
    parser.add_argument("--points", default="*", help="of commands, such as 'builder.finish:*'")
    options, failed = parser.parse_args(words), 0
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    for part in options.parts or PARTS:
        folder, began = Path(tempfile.mkdtemp(prefix=f"soak-{part}-")).resolve(), time.monotonic()
        counts = import_module(f"benchmarks.soak.{part}").soak(folder, options)
        print(f"{part}: {counts['FAILED']} failed, in {time.monotonic() - began:.0f} s")
        print(*(f"{n:>9,}  {name}" for name, n in sorted(counts.items())), sep="\n", flush=True)
        failed += counts["FAILED"]
        if not counts["FAILED"]:
            shutil.rmtree(folder)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
