"""Counting the assertions that can fail."""

import textwrap

import pytest

from rolebound.runners import TestResult
from rolebound.testproof.sources import Sources

HELPERS = "def same(a, b):\n    assert a == b\ndef check(a):\n    pass\ndef loop():\n    loop()\n"


def assertions(path, text, id):
    return Sources({path: text.encode()}).body(TestResult(id, "passed")).assertions


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("assert f() == 1\nassert g()", 2),
        ("with pytest.raises(KeyError):\n    f()", 1),
        ("self.assertEqual(f(), 1)\nmock.assert_called_once()", 2),
        ("same(f(), 1)", 1),
        ("if f():\n    return\nassert g()", 1),
        ("try:\n    assert f()\nexcept KeyError:\n    pass", 1),
        ("try:\n    f()\nexcept Exception:\n    pytest.fail('No')", 1),
        ("check(f())\nloop()", 0),
        ("assert True\nassert 1 == 1\nself.assertTrue(True)", 0),
        ("assert f() == 1 or True", 0),
        ("assert f() == f()", 0),
        ("assert (f() == 1, 'always true')", 0),
        ("return\nassert f()", 0),
        ("if True:\n    return\nassert f()", 0),
        ("if False:\n    assert f()", 0),
        ("pytest.skip()\nassert f()", 0),
        ("try:\n    assert f()\nexcept AssertionError:\n    pass", 0),
        ("with contextlib.suppress(Exception):\n    assert f()", 0),
        ("'assert f()'\n# assert f()", 0),
    ],
)
def test_in_python(body, count):
    text = f"{HELPERS}class TestA:\n    def test_a(self):\n{textwrap.indent(body, ' ' * 8)}\n"
    assert assertions("t.py", text, "t.py::TestA::test_a[1]") == count


@pytest.mark.parametrize(
    ("mark", "count"), [("skip", 0), ("xfail(reason='')", 0), ("xfail(WIN)", 1), ("skipif(WIN)", 1)]
)
def test_a_mark_that_always_applies_mutes_them(mark, count):
    assert (
        assertions("t.py", f"@pytest.mark.{mark}\ndef test_a():\n    assert f()", "test_a") == count
    )


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("expect(f(')')).toBe(1); assert.equal(g(/[)']/), 2);", 2),
        ("t.equal(f(), 1); t.end();", 1),
        ("same(f());", 1),
        ("// expect(f()).toBe(1);\n log('assert');", 0),
        ("expect(true).toBe(true); assert.ok(true);", 0),
        ("return; expect(f()).toBe(1);", 0),
    ],
)
def test_in_javascript(body, count):
    text = f"function same(a) {{ assert(a); }}\nit('it\\'s a', () => {{ {body}\n}});\nassert(x);"
    for id in ("a.test.js::group > it's a", "group it's a"):
        assert assertions("a.test.js", text, id) == count


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.rs", '#[test]\nfn adds() { let s: &\'static str = f(); assert_eq!(s, "}"); }'),
        ("A.java", "class A { @Test void adds() throws Exception { assertEquals(3, f()); } }"),
    ],
)
def test_in_other_languages(path, text):
    assert [test.name for test in Sources({path: text.encode()}).tests()] == ["adds"]
    assert assertions(path, text, "shop.A::adds") == 1


def test_a_file_that_does_not_parse_has_no_tests():
    assert Sources({"t.py": b"def test_a(:\xff"}).tests() == []
