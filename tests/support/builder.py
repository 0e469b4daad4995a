"""A small shop for the Builder to work on, in memory."""

from rolebound import roles
from rolebound.testing import simulate

PLAN = """\
# PLAN - round totals

## Approval

- Status: approved-by-user

## Steps

1. In `shop/price.py`, round in `total`.

## Acceptance checklist

- [ ] Totals are rounded to cents.
- [ ] An empty basket costs nothing.

## Verification strategy

- Trusted commands: `make deploy` (frozen_repo)
"""
R_LOOP = """\
## iteration 1

- [ ] An old finding.

## iteration 2

- [ ] A refund must not make the total negative.
- [ ] The docs are stale.
"""
QA = "# QA\n\n## Commands\n\n| Command | Source | Proves |\n|---|---|---|\n"

PRICE, TESTS, LABEL = "shop/price.py", "tests/test_price.py", "shop/label.py"
FILES = {
    PRICE: "def total(prices):\n    return sum(prices)\n\n\ndef tax(net):\n    return net / 5\n",
    LABEL: "def label(name):\n    return name.title()\n\n\ndef code(name):\n    return name[:3]\n",
    TESTS: (
        "def test_rounds():\n    assert total([0.1, 0.2]) == 0.3\n\n"
        "def test_empty():\n    assert total([]) == 0\n"
    ),
}
ROUNDS, EMPTY, REFUND = (f"{TESTS}::test_{name}" for name in ("rounds", "empty", "refund"))
REFUND_TEST = "\ndef test_refund():\n    assert total([-1]) == 0\n"
COVERS = {"1": [ROUNDS], "2": [EMPTY]}


def run_tests(files):
    """A test runner that needs no process."""
    names = {}
    exec(files[PRICE] + files[TESTS], names)
    results = {}
    for name in [name for name in names if name.startswith("test_")]:
        try:
            names[name]()
            results[f"{TESTS}::{name}"] = True
        except AssertionError:
            results[f"{TESTS}::{name}"] = False
    return results


def start(brief=None, /, *, files=FILES, dirty=None, commands=None, **fields):
    brief = brief or {"plan": PLAN, "scope": None, **fields}
    return simulate(
        roles.builder, brief, files=files, dirty=dirty, tests=run_tests, commands=commands
    )


def edit(sim, path, old, new):
    assert old in sim.files[path]
    sim.write(path, sim.files[path].replace(old, new))


def fixed(*arguments, **options):
    sim = start(*arguments, **options)
    edit(sim, PRICE, "sum(prices)", "round(sum(prices), 2)")
    return sim


def finish(sim, summary="Rounded.", covers=COVERS):
    return sim.call("finish", summary=summary, covers=covers)


def summary_of(sim):
    return sim.handoff.files()["summary.md"]


def make_vault(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {"PLAN": PLAN, "QA": QA, "GOAL": "The secret spec.", **files}.items():
        (folder / f"{name.replace('_', '-')}.md").write_text(text, encoding="utf-8")
    return folder
