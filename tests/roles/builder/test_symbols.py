import pytest

from rolebound.roles._builder.symbols import changed_outside

SOURCE = """\
import math

RATE = 2

def total(items):
    return sum(items)

def tax(amount):
    return amount * RATE

class Cart(Base):
    limit = 5

    def add(self, item):
        self.items.append(item)

    def clear(self):
        self.items = []

try:
    def fast(): return 1
except ImportError:
    pass
"""


@pytest.mark.parametrize(
    ("old", "new", "allowed", "outside"),
    [
        ("sum(items)", "round(sum(items))", ["total"], []),
        ("amount * RATE", "amount", ["total"], ["tax"]),
        ("def tax", "@cache\ndef tax", ["total"], ["tax"]),
        ("def tax", "def levy", ["total"], ["tax", "levy"]),
        ("RATE = 2", "RATE = 3", ["total"], ["RATE"]),
        ("RATE = 2", "RATE = 2\nprint(RATE)", ["total"], ["<module>"]),
        ("amount * RATE", "(amount*RATE)  # Same.", ["total"], []),
        ("import math", "import os\nif TYPE_CHECKING:\n    import re", ["total"], []),
        ("= []", "= ()", ["Cart.add"], ["Cart.clear"]),
        ("= []", "= ()", ["clear"], []),
        ("= []", "= ()", ["Cart"], []),
        ("= []", "= ()", ["shop.cart.Cart.clear"], []),
        ("(Base)", "(Other)", ["Cart.add"], ["Cart"]),
        ("return 1", "return 2", ["total"], ["fast"]),
        ("sum(items)", "_a(items)\ndef _a(x): return _B().go()\nclass _B:\n n = 1", ["total"], []),
        ("sum(items)", "sum(items)\ndef spare(): ...", ["total"], ["spare"]),
        ("def total(", "def total((", ["total"], ["<module>"]),
    ],
)
def test_changed_symbols_come_from_the_syntax_tree(old, new, allowed, outside):
    after = SOURCE.replace(old, new)
    assert changed_outside(SOURCE.encode(), after.encode(), allowed) == outside
