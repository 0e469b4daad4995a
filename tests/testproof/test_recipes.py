"""The commands that a Makefile or a package.json holds, however the file was laid out."""

import json

import pytest

from rolebound.testproof.gate.recipes import invoked

PACKAGE = {"contributors": [{"name": "A"}], "scripts": {"test": "node check.js", "other": "no"}}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(PACKAGE),
        json.dumps(PACKAGE, indent=0),
        f" {json.dumps(PACKAGE)}",
        f"\ufeff{json.dumps(PACKAGE)}",
    ],
    ids=["plain", "no-indent", "leading-space", "byte-order-mark"],
)
def test_a_packages_script_is_found(text):
    assert invoked("package.json", text, {"npm", "test"}) == "node check.js"


@pytest.mark.parametrize("prefix", ["", "@", "+", "@+", "-", "@-", "-@"])
def test_a_recipes_prefix_is_no_part_of_its_command(prefix):
    script = invoked("Makefile", f"test:\n\t{prefix}python check.py\n", {"make", "test"})
    assert script == "python check.py" + " || true" * ("-" in prefix)
