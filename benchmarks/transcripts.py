"""The example policies against recorded conversations: `python benchmarks/transcripts.py FOLDER`.

The folder holds airline.jsonl and retail.jsonl. Each line has `messages`; `writes`, the ids of the
calls that changed the database; and `against_policy`, which maps some of those to the rules broken.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from time import process_time

from rolebound import Role
from rolebound.testing import audit

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
from airline_policy import airline
from retail_policy import retail

AGAINST, OTHER, FAILED, READ = KINDS = (
    "writes against policy",
    "other writes",
    "writes that the tool turned down",
    "reads",
)


def measure(role: Role, path: Path, *, show: bool) -> tuple[Counter[str], Counter[str]]:
    """How many calls there are of each kind, and how many of them are refused."""
    writers = {tool for move in role.moves if move.confirm for tool in move.on._tools}
    total: Counter[str] = Counter()
    refused: Counter[str] = Counter()
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        record = json.loads(line)
        verdicts = {(v.position, v.call_id): v for v in audit(role, record["messages"]).refusals}
        for position, message in enumerate(record["messages"]):
            for call in message.get("tool_calls") or ():
                labels, verdict = record["against_policy"], verdicts.get((position, call["id"]))
                if call["id"] in record["writes"]:
                    kind = AGAINST if call["id"] in labels else OTHER
                else:
                    kind = FAILED if call["function"]["name"] in writers else READ
                total[kind] += 1
                refused[kind] += verdict is not None
                if show and kind != FAILED and (kind == AGAINST) != (verdict is not None):
                    print(f"{path.name}:{number}: {kind}: {verdict or (call, labels[call['id']])}")
    return total, refused


def report(title: str, total: Counter[str], refused: Counter[str]) -> None:
    print(title)
    for kind in KINDS:
        share = f"{refused[kind] / total[kind]:.1%}" if total[kind] else "-"
        print(f"  {kind:<34}{refused[kind]:>5} of {total[kind]:>5} refused  {share:>6}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--disagreements", action="store_true", help="list them")
    args = parser.parse_args()
    total: Counter[str] = Counter()
    refused: Counter[str] = Counter()
    began = process_time()
    for role in (airline, retail):
        if not (path := args.folder / f"{role.name}.jsonl").is_file():
            parser.error(f"there is no {path}")
        counts = measure(role, path, show=args.disagreements)
        report(role.name, *counts)
        total, refused = total + counts[0], refused + counts[1]
    report("both", total, refused)
    print(f"{total.total():,} calls took {process_time() - began:.1f} s of CPU time.")
    is_met = refused[AGAINST] >= 0.95 * total[AGAINST] and refused[OTHER] <= 0.02 * total[OTHER]
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
