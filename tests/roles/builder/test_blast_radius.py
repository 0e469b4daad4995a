import pytest

from rolebound.roles._builder.blast_radius import BlastRadius, derive

FILES = {
    "README.md": b"",
    "README.de.md": b"",
    "Makefile": b"",
    "docs/README.md": b"",
    "docs/user guide.md": b"",
    "docs/설명.md": b"",
    "web/[id].ts": b"",
    "web/cart-view.ts": b"",
    "src/shop/__init__.py": b"",
    "src/shop/price.py": b"RATE = 2\ndef total(): ...\ndef tax(): ...\n",
    "src/shop/cart.py": b"class Cart:\n def add(self): ...\ndef empty_cart(): ...\n",
}
PRICE, CART = "src/shop/price.py", "src/shop/cart.py"


def radius(steps, more=""):
    def read(paths):
        return {path: FILES[path] for path in paths if path in FILES}

    return derive(f"## Steps\n\n1. {steps}\n\n{more}", list(FILES), read)


@pytest.mark.parametrize(
    ("step", "patterns"),
    [
        ("Edit `src/shop/price.py`.", [PRICE]),
        ("Edit ./src/shop/price.py.", [PRICE]),
        ("Edit **shop/price.py**.", [PRICE]),
        ("Edit `src\\shop\\price.py`.", [PRICE]),
        ("See `src/shop/price.py:12-30` and [this](src/shop/cart.py#L3).", [PRICE, CART]),
        ("Export it from src/shop/__init__.py.", ["src/shop/__init__.py"]),
        ("price.py를 고친다.", [PRICE]),
        ("Edit `shop.price`.", [PRICE]),
        ("Edit `docs/user guide.md`, `docs/설명.md`.", ["docs/user guide.md", "docs/설명.md"]),
        ("Edit `web/[id].ts`.", [r"web/\[id\].ts"]),
        ("Edit README.md and the Makefile.", ["README.md", "Makefile"]),
        ("Add docs/a.md, b.md.", ["docs/a.md", "**/b.md", "docs/b.md"]),
        ("Add `refund.py`.", ["**/refund.py"]),
        ("Sweep docs/ and `web`, then src/shop.", ["docs/**", "web/**", "src/shop/**"]),
        ("Sweep `web/` (cart-view).", ["web/**"]),
        ("Edit `src/shop/{price,cart}.py`.", [PRICE, CART]),
        ("Edit src/shop/{price, cart}.py.", [PRICE, CART]),
        ("Add `lib/` and `web/parts`.", ["lib/**", "web/parts"]),
        ("Edit `web/*.ts`.", ["web/*.ts"]),
        ("Edit cart-view and `price`.", ["web/cart-view.ts", PRICE]),
        ("Update the README.", ["README.md", "README.de.md"]),
        (f"Edit `{PRICE}`; do not touch `{CART}`, `web/a.ts`. Add `b.go`.", [PRICE, "**/b.go"]),
        (f"Edit `{PRICE}` and leave `{CART}` alone.", [PRICE]),
    ],
)
def test_paths_are_found_however_the_plan_names_them(step, patterns):
    assert radius(step) == BlastRadius(tuple(patterns))


@pytest.mark.parametrize(
    "step",
    [
        "Handle add/remove and/or the price, e.g. in Node.js v1.2.3.",
        "Run `pytest src/shop/price.py` with the `tdd` skill.",
        "See https://example.org/a.md, `/etc/a.ini`, `../a.py` and Z-<date>.md.",
        "Record it in QA.md and `GOAL.md`.",
        "Change `total` and `Cart.add`.",
        "Like so:\n   ```\n   src/shop/price.py\n   ```",
    ],
)
def test_a_plan_that_names_no_path_has_no_bounds(step):
    assert radius(step) == BlastRadius()


def test_amendments_and_the_ledger_count_and_tools_do_not():
    more = "## Tools\n- `Makefile`\n## Grounding ledger\n- `price.py`\n## Amendment\n`cart.py` too"
    assert radius("Think.", more).patterns == (PRICE, CART)


@pytest.mark.parametrize(
    ("step", "symbols"),
    [
        ("In `price.py`, make `total` return `None`.", {PRICE: ("total",)}),
        ("In price.py, fix total() and `tax(x, y)`.", {PRICE: ("total", "tax")}),
        (f"Fix `{PRICE}:total` and `{CART}::Cart::add`.", {PRICE: ("total",), CART: ("Cart.add",)}),
        ("Fix `shop.price.total`.", {PRICE: ("shop.price.total",)}),
        ("In `price.py`, change `total`.\n2. Add `refund`.", {PRICE: ("total", "refund")}),
        ("In `price.py`, add `refund`.", {}),
        ("Rewrite `price.py`.\n2. Call `total` from `cart.py`.", {}),
        ("Rewrite `price.py`.\n2. Update empty_cart.", {CART: ("empty_cart",)}),
        ("Rewrite `src/`, starting with `empty_cart`.", {}),
    ],
)
def test_a_python_file_named_with_its_symbols_is_narrowed_to_them(step, symbols):
    found = radius(step)
    assert found.symbols == symbols
    assert set(symbols) <= set(found.patterns)
