import pytest

from rolebound.roles._builder.churn import churn, moves

PYTHON = '''\
from math import floor

def low(items, step):
    """The lowest."""
    best = min(items)  # Cheap.
    return floor(best - step, best=items.best)

def other(best):
    return low(best, "a b")
'''
SCRIPT = "function low(items) {\n  const best = min(items, 'a b');\n  return [best];\n}\n"
SOURCES = {"a.py": PYTHON, "a.js": SCRIPT, "a.yml": "a:\n  b: 1\n", "a.md": "a b\n", "a.txt": "a b"}


@pytest.mark.parametrize(
    ("path", "edits", "kind"),
    [
        ("a.py", {'"a b"': "(\n'a b'\n)", "    ": "\t", "# C": "#C"}, "formatting"),
        ("a.py", {"\n": "\r\n", "lowest.": "lowest.\n    "}, "formatting"),
        ("a.py", {"step": "gap"}, "renaming"),
        ("a.py", {"low(": "lowest("}, "renaming"),
        ("a.py", {"best =": "least =", "(best -": "(least -"}, "renaming"),
        ("a.py", {}, None),
        ("a.py", {"def other": "def __getattr__"}, None),
        ("a.py", {"Cheap": "type: ignore"}, None),
        ("a.py", {"min(": "max("}, None),
        ("a.py", {"floor": "ceil"}, None),
        ("a.py", {"items.best": "items.least"}, None),
        ("a.py", {"best - step": "step - best"}, None),
        ("a.py", {"(items, step)": "(step, items)"}, None),
        ("a.py", {"best =": "least ="}, None),
        ("a.py", {"best =": "step =", "(best -": "(step -"}, None),
        ("a.py", {'"a b"': '"a  b"'}, None),
        ("a.py", {"def low(": "def low(("}, None),
        ("a.js", {"\n  ": " ", "'": '"', "best]": "best,]"}, "formatting"),
        ("a.js", {"best": "least"}, "renaming"),
        ("a.js", {"min": "max"}, None),
        ("a.js", {"a b": "a  b"}, None),
        ("a.yml", {"\n": " \n\n"}, "formatting"),
        ("a.yml", {"  b": "b"}, None),
        ("a.md", {" ": "\n"}, "formatting"),
        ("a.md", {"b": "c"}, None),
        ("a.txt", {" ": "\n"}, None),
    ],
)
def test_churn_is_a_change_that_can_do_nothing_else(path, edits, kind):
    after = SOURCES[path]
    for old, new in edits.items():
        assert old in after
        after = after.replace(old, new)
    assert churn(path, SOURCES[path].encode(), after.encode()) == kind


def test_a_name_that_was_asked_for_is_no_churn():
    assert churn("a.py", PYTHON.encode(), PYTHON.replace("step", "gap").encode(), {"gap"}) is None


def test_a_file_that_kept_its_content_was_moved():
    gone = {"a.py": b"x = 1\n", "b.py": b"y = 1\n", "__init__.py": b""}
    added = {"c.py": b"x = 1\r\n", "d.py": b"y = 2\n", "e/__init__.py": b""}
    assert list(moves(gone, added)) == [("a.py", "c.py")]
