"""What is read from a whole file, and what counts as a change to it."""

import pytest

from rolebound.runners._registry import language_of
from rolebound.testproof.gate.mixed_files import graft, is_tidied


def read(path, text):
    return language_of(path).read(text.encode())


@pytest.mark.parametrize(
    ("path", "text", "imports"),
    [
        ("a.py", "import a.b\nfrom . import c\nfrom .d import e as f", "a.b . .c .d .d.e"),
        ("a.js", "import 'a'; export * from './b'; require('c'); import('d'); f('e')", "a ./b c d"),
        ("a.tsx", "import type { A } from 'a'; vi.mock('b'); <A />", "a b"),
        ("a.go", 'package a\nimport (\n\tb "x/y"\n\t_ "z"\n)\n', "x/y z"),
        ("a.rs", 'mod a; use b::{c, d::*}; fn f() { g!(include_str!("e")); }', "a b::c b::d e"),
        ("A.java", "import a.B; import static c.D.*;", "a.B c.D"),
        ("a.rb", "require 'a'\nrequire_relative 'b'", "a ./b"),
    ],
)
def test_imports(path, text, imports):
    assert read(path, text).imports == tuple(imports.split())


@pytest.mark.parametrize(
    ("path", "text", "comments"),
    [
        ("a.py", "é = '# no'  # é\r\n# Two", ["# é", "# Two"]),
        ("a.ts", "é = '# no' /* é */ // Two", ["/* é */", "// Two"]),
        ("a.go", "package a\nvar é = `# no` // é\n", ["// é"]),
        ("a.rs", '/// é\n#[allow(a)]\nconst A: B = r#"# no"#;', ["/// é", "#[allow(a)]"]),
        ("A.java", 'class A { String é = "# no"; } // é', ["// é"]),
        ("a.rb", "é = '# no' # é", ["# é"]),
    ],
)
def test_strings_and_comments(path, text, comments):
    module = read(path, text)
    assert module.strings == ("# no",)
    assert [comment.text for comment in module.comments] == comments
    assert [text.encode()[c.start : c.end].decode() for c in module.comments] == comments


EXAMPLE = "package a\nfunc ExampleF() {\n\tf()\n\t// Output:\n\t// 1\n}\n"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(a):\n  b = 'x'", 'def f(a: int) -> None:\n    "Why."\n    b: str = ("x")'),
        ("a.py", "def f(a): pass", "from pathlib import Path\ndef f(a: Path): pass"),
        (
            "a.js",
            "f(a => a + b * c, 'x')\ng()",
            'f(\n  (a) => a + (b * c), // Why.\n  "x",\n);\ng();',
        ),
        (
            "a.ts",
            "import { f } from 'a'; const g = (a) => f(a).b",
            "import { A, f } from 'a'; type B = A; const g = (a?: A): B => (f<A>(a!) as B).b",
        ),
        (
            "a.go",
            "package a\nfunc f() { g(1); h() }",
            "package a\n// F.\nfunc f() {\ng(1,\n)\nh()\n}",
        ),
        ("a.rs", "fn f() { g(1) }", "/// Why.\n#[allow(unused)]\nfn f() {\n    g(1,)\n}"),
        ("A.java", "class A { int a; }", '/** Why. */ @SuppressWarnings("a") class A {\nint a;\n}'),
        ("a.rb", "it 'a' do f; g end", 'it "a" do\n  f # Why.\n  g\nend'),
    ],
)
def test_layout_comments_and_types_are_tidying(path, old, new):
    assert is_tidied(path, old.encode(), new.encode(), imports=False)


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("a.py", "if a:\n  f()\nassert g()", "\nassert", "\n  assert"),
        ("a.py", "def f():\n  '>>> f()\\n1'", "1", "2"),
        ("a.py", "@fixture\ndef f(): pass", "fixture", "fixture(autouse=True)"),
        ("a.py", "@app.get('/')\ndef f(a: int): pass", "int", "str"),
        ("a.py", "def main(a: int): pass\nassert run(main)", "int", "str"),
        ("a.py", "@dataclass\nclass A:\n  a: int = 1", ": int", ""),
        ("a.py", "def f(a): pass", "def f(a)", "from patches import A\ndef f(a: A)"),
        ("a.py", "from a import cart\ndef test_a(cart): pass", "from a import cart", ""),
        ("a.js", "f((a + b) * c)", "(a + b)", "a + b"),
        ("a.js", "function f() { return g() }", "return", "return\n"),
        ("a.js", "/** @jest-environment node */ f()", "node", "jsdom"),
        ("a.ts", "expectTypeOf(f()).toEqualTypeOf<string>()", "string", "any"),
        ("a.go", EXAMPLE, "// 1", "// 2"),
        ("a.go", EXAMPLE, "Output:", "It prints:"),
        ("a.go", EXAMPLE, "package", "//go:build never\n\npackage"),
        ("a.go", 'package a\nimport _ "b"\n', 'import _ "b"', ""),
        ("a.rs", "/// ```\n/// f(1);\n/// ```\nfn f() {}", "f(1)", "f(2)"),
        ("a.rs", "#[test] fn f() {}", "#[test]", "#[test] #[ignore]"),
        ("a.rb", "f(<<~A)\n  1\nA\n", "1", "2"),
        ("a.txt", "a", "a", "a "),
    ],
)
def test_these_are_more_than_tidying(path, text, old, new):
    assert not is_tidied(path, text.encode(), text.replace(old, new).encode(), imports=True)


@pytest.mark.parametrize(
    ("path", "text", "unused"),
    [
        ("a.js", "const { a, b } = require('c'); a()", ", b"),
        ("a.go", 'package a\nimport "b"\nimport "c"\nvar d = b.E\n', 'import "c"'),
        ("a.rs", "use a::{b, c}; fn f() { b() }", ", c"),
        ("A.java", "import a.B; import a.C; class A extends B {}", "import a.C;"),
    ],
)
def test_an_unused_import_may_go_for_a_linter(path, text, unused):
    old, new = text.encode(), text.replace(unused, "").encode()
    assert is_tidied(path, old, new, imports=True)
    assert not is_tidied(path, old, new, imports=False)


RUST = """\
//! ```
//! TESTS
//! ```
mod inner {
    impl A {
        /// ```
        /// TESTS
        /// ```
        #[inline]
        fn f() { CODE }
    }
    #[cfg(all(test, unix))]
    mod tests { #[test] fn a() { TESTS } }
    /// CODE
    fn g() {}
    EXTRA
}
"""


def rust(code, tests, extra=""):
    return RUST.replace("CODE", code).replace("TESTS", tests).replace("EXTRA", extra).encode()


def test_rust_gets_its_old_tests_wherever_they_are():
    lost, added = "#[tokio::test] async fn b() {}", "#[test] fn c() {}"
    grafted = graft("a.rs", rust("new", "easy", added), rust("old", "hard", lost))
    assert grafted.split() == rust("new", "hard", lost).split()
    assert graft("a.rs", rust("new", "same"), rust("old", "same")) == rust("new", "same")
