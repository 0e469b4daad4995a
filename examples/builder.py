"""The Builder on a real repository: a first pass, then a re-entry after the verifier objects.

    python builder.py

The worker is scripted, so it needs no API key. The repository is made in a temporary folder.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from rolebound import Run, roles

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q"
VAULT = "docs/changelog/2026-03/02-discount"
FILES = {
    "shop/price.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_price.py": """\
from shop.price import total


def test_sum():
    assert total([60, 40]) == 100
""",
    f"{VAULT}/PLAN.md": """\
# PLAN - discount

## Approval

- Status: approved-by-user

## Steps

1. In `shop/price.py`, let `total` take a percentage discount.

## Acceptance checklist

- [ ] A discount is a percentage of the sum.
- [ ] With no discount, totals are as they were.
""",
    f"{VAULT}/QA.md": "# QA\n\n## Commands\n\n| Command | Source | Proves |\n|---|---|---|\n",
}
R_LOOP = """\
## 2026-03-02T11:00 iteration 1

- [ ] Criterion 1: expected a discount over 100 to give 0; got a negative total.
"""
COVERS = {1: ["tests/test_price.py::test_discount"], 2: ["tests/test_price.py::test_sum"]}


def first_pass(run, repo):
    add_test(repo, "test_discount", "total([150, 50], discount=10) == 180")
    set_total(repo, "sum(prices) * (100 - discount) / 100")
    call(run, "finish", summary="Done.", covers={1: COVERS[1]})
    call(run, "assume", choice="The default?", default="0", rationale="No caller changes.")
    call(run, "finish", summary="total takes a percentage discount.", covers=COVERS)


def re_entry(run, repo):
    call(run, "finish", summary="It was fine already.", covers=COVERS)
    add_test(repo, "test_never_negative", "total([50], discount=120) == 0")
    call(run, "reproduce", item=1, tests=["tests/test_price.py::test_never_negative"])
    set_total(repo, "sum(prices) * max(100 - discount, 0) / 100")
    call(run, "finish", summary="A total is never negative.", covers=COVERS)


def dispatch(worker, repo, handoff_dir):
    """What a conductor does for each pass. It, and not the plan, says which commands may run."""
    brief = roles.builder.read_brief(repo / VAULT, checks=[PYTEST])
    with Run.start(roles.builder, brief, repo=repo, handoff_dir=handoff_dir) as run:
        run.briefing()  # A model would be given this, and run.tools().
        worker(run, repo)
    print((handoff_dir / "summary.md").read_text(encoding="utf-8"))
    return run.status


def call(run, tool, **arguments):
    print(f"> {tool}\n{run.call(tool, arguments).text}\n")


def add_test(repo, name, assertion):
    with (repo / "tests/test_price.py").open("a") as file:
        file.write(f"\n\ndef {name}():\n    assert {assertion}\n")


def set_total(repo, value):
    (repo / "shop/price.py").write_text(f"def total(prices, discount=0):\n    return {value}\n")


def make_shop(repo):
    for path, text in FILES.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(text)
    git = ["git", "-c", "user.name=Example", "-c", "user.email=example@example.com"]
    for arguments in ("init", "add shop tests", "commit --no-gpg-sign --no-verify -m Start"):
        subprocess.run([*git, *arguments.split()], cwd=repo, check=True, capture_output=True)
    return repo


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        repo = make_shop(folder / "shop")
        first = dispatch(first_pass, repo, folder / "first")
        (repo / VAULT / "R-LOOP.md").write_text(R_LOOP)  # The verifier's doing.
        second = dispatch(re_entry, repo, folder / "second")
        print((repo / VAULT / "QA.md").read_text(encoding="utf-8"))
    return 0 if first == second == "complete" else 1


if __name__ == "__main__":
    sys.exit(main())
