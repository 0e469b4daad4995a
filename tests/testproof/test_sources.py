"""Finding a test in its source, and what it checks, calls and rests on."""

import re
import sys
import textwrap

import pytest

from rolebound.runners import TestResult
from rolebound.runners.languages import _reader
from rolebound.testproof.sources.bodies import Sources, is_source
from rolebound.testproof.sources.revision import Revision

HELPERS = "def same(a, b):\n    assert a == b\ndef check(a):\n    pass\ndef loop():\n    loop()\n"


def read(files):
    sources = Sources({path: text.encode() for path, text in files.items()})
    assert sources.unread == ()
    return sources


def find(files, id, file=""):
    return read(files).body(TestResult(id, "passed", file))


def assertions(path, text, id):
    return Sources({path: text.encode()}).body(TestResult(id, "passed")).assertions


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("assert f() == 1\nassert g()", 2),
        ("with pytest.raises(KeyError):\n    f()", 1),
        ("self.assertEqual(f(), 1)\nmock.assert_called_once()", 2),
        ("same(f(), 1)", 1),
        ("same(f(), 1)\nsame(g(), 2)", 2),
        ("check_total(f())\ncheckout(f())\nexpected(f())", 1),
        ("self.assertEqual(f(), f())\nself.assertTrue(f() or True)", 0),
        ("if f() and False:\n    assert f()\nfor _ in []:\n    assert f()", 0),
        ("for x in f():\n    continue\n    assert x", 0),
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
        ("const cb = after(1, done); f(() => cb(new Error('No')), () => cb());", 1),
        ("const cb = after(1, done); f(() => cb());", 0),
        ("f((cb) => cb(new Error('A fake failure')));", 0),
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


FRAMES = {
    "a.test.ts": 'import assert, { ok } from "node:assert";\nit("a", (t, done) => { BODY })',
    "a_test.go": 'package a\nimport "x/testify/assert"\nfunc TestA(t *testing.T) {\nBODY\n}\n',
    "tests/a.rs": "macro_rules! same { ($a:expr) => (assert_eq!($a, 1)) }\n#[test] fn a() { BODY }",
    "ATest.java": "class ATest { @Test void a() { BODY } }",
    "a_spec.rb": 'describe "A" do\n  it "a" do\nBODY\n  end\nend',
    "test_a.py": "import json, shop\nfrom shop import total as add\ndef test_a(tmp_path): BODY",
}
TS, GO, RS, JAVA, RB, PY = FRAMES


def only_test(path, text):
    sources = read({path: text})
    return sources.body(sources.tests()[0])


@pytest.mark.parametrize(
    ("path", "body", "count", "exact"),
    [
        (TS, "expect(f()).toEqual([1]); expect(f()).not.toBe(1); expect.soft(f()).toBe(2)", 3, 2),
        (TS, "expect(f()).to.be.ok; f().should.equal(1); ok(f() === 1); assert(f())", 4, 2),
        (TS, "await request(app).get('/').expect(200).expect('Hi')", 2, 2),
        (TS, "f(done); screen.getByText('Hi'); if (f()) throw new Error()", 3, 0),
        (TS, "t.plan(1); f(() => t.pass())", 1, 0),
        (TS, "try { f(); assert.fail() } catch (e) { assert(e.code) }", 2, 0),
        (TS, "if (slow) t.skip(); checkTotal(f())", 1, 0),
        (TS, "checkout(x); expect(f()); expect(f()).toBe; expect.assertions(0); t.pass()", 0, 0),
        (TS, "expect(1 + 1).toBe(2); expect(x).toBe(x); assert(f() || true); ok(1, 'Yes')", 0, 0),
        (TS, "try { expect(f()).toBe(1) } catch (e) { console.log(e) }", 0, 0),
        (TS, "await f().then((x) => expect(x).toBe(1)).catch(() => {})", 0, 0),
        (TS, "if (false) { assert(f()) } if (!false) { return } assert(f())", 0, 0),
        (GO, 'if f() != 1 { t.Errorf("no") }\nif err != nil { t.Fatal(err.Error()) }', 2, 1),
        (
            GO,
            "assert.Equal(t, 1, f())\na := assert.New(t)\na.True(f())\ngolden.Match(t, f())",
            3,
            1,
        ),
        (GO, "for _, c := range cases { t.Run(c.name, func(t *testing.T) { t.Fail() }) }", 1, 0),
        (GO, 'if testing.Short() { t.Skip() }\nif f() { panic("no") }', 1, 0),
        (GO, 't.Parallel(); t.Helper(); t.Log(checkout(1)); t.Run("a", func(t *T) {})', 0, 0),
        (GO, "if x != x { t.Fail() }\nassert.True(t, true)\nassert.Equal(t, x, x)", 0, 0),
        (GO, "if false { t.Fail() }\nreturn\nt.Fail()", 0, 0),
        (RS, "assert_eq!(f(), 1); assert!(f() == 1); assert!(matches!(f(), A(_) if b))", 3, 2),
        (RS, 'f()?; f().unwrap(); f().expect("no"); same!(f());', 4, 1),
        (RS, "checkout(1); assert!(true); assert_eq!(1, 1); assert_eq!(f(), f());", 0, 0),
        (RS, "let _ = std::panic::catch_unwind(|| assert!(f()));", 0, 0),
        (RS, "if false { panic!() } return; assert!(f());", 0, 0),
        (JAVA, 'assertEquals("Why", "a", f()); assertTrue(f()); assert f() == 1;', 3, 2),
        (JAVA, 'assertThat(f()).as("f").isNotNull().isEqualTo(1); verify(mock).g();', 3, 1),
        (JAVA, "try { f(); fail(); } catch (IllegalStateException e) {}", 1, 0),
        (JAVA, "checkout(1); assertTrue(true); assertEquals(1, 1); assertThat(f());", 0, 0),
        (JAVA, "try { assertTrue(f()); } catch (AssertionError e) {}", 0, 0),
        (RB, "expect(f).to eq(1)\nexpect { f }.not_to raise_error\nf.should be > 1", 3, 1),
        (RB, "expect(f).to be_ok\nrescue => error", 1, 0),
        (RB, "checkout 1\nexpect(f)\nexpect(true).to be true\nallow(f).to receive(:g)", 0, 0),
        (RB, "expect(f).to be_ok\nrescue Exception", 0, 0),
        (RB, "expect(f).to be_ok unless true\nnext\nexpect(f).to be_ok", 0, 0),
        (PY, "assert f() == 1; assert f() > 1; self.assertEqual(f(), 1); assert f() != 1", 4, 2),
    ],
)
def test_assertions_that_can_fail(path, body, count, exact):
    found = only_test(path, FRAMES[path].replace("BODY", body))
    assert (found.assertions, found.exact, found.skipped) == (count, exact, False)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (TS, "it.skip('a', () => assert(f()))"),
        (TS, "xit('a', () => assert(f()))"),
        (TS, "it.todo('a')"),
        (TS, "test.skipIf(true)('a', () => assert(f()))"),
        (TS, "test('a', { skip: 'Later' }, () => assert(f()))"),
        (TS, "test('a', (t) => { t.skip(); assert(f()) })"),
        (TS, "describe.skip('g', () => { it('a', () => assert(f())) })"),
        (TS, "describe('g', () => { before(function () { this.skip() }); it('a', check) })"),
        (TS, "if (false) it('a', () => assert(f()))"),
        (GO, 'package a\nfunc TestA(t *testing.T) { t.Helper(); t.Skip("old"); t.Fail() }'),
        (RS, "#[test]\n// Later.\n#[ignore]\n#[should_panic]\nfn a() { assert!(f()) }"),
        (JAVA, "class A { @Disabled @Test void a() { assertTrue(f()); } }"),
        (JAVA, "@Ignore class A { @Test void a() { assertTrue(f()); } }"),
        (JAVA, "class A { @Test void a() { assumeTrue(false); assertTrue(f()); } }"),
        (RB, 'describe "A", skip: true do\n it("a") { expect(f).to be_ok }\nend'),
        (RB, 'describe "A" do\n before { skip }\n it("a") { expect(f).to be_ok }\nend'),
        (PY, "pytestmark = [pytest.mark.skip]\ndef test_a(): assert f()"),
        (PY, "@unittest.skipIf(True, '')\nclass A(TestCase):\n  def test_a(self): assert f()"),
        (PY, "def test_a():\n  self.skipTest('')\n  assert f()"),
    ],
)
def test_a_skip_with_no_condition(path, text):
    found = only_test(path, text)
    assert (found.skipped, found.assertions) == (True, 0)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (RS, "#[test]\n#[should_panic]\nfn a() { f(); }"),
        (JAVA, "class A { @Test(expected = E.class) public void a() { f(); } }"),
        (GO, "package a\nfunc ExampleF() {\n\tf()\n\t// Output: 1\n}"),
    ],
)
def test_an_assertion_outside_the_code(path, text):
    assert only_test(path, text).assertions == 1


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (TS, "expect(JSON.parse(new Cart().total([1].map(String)))).toBe(Math.abs(1))"),
        (TS, "const cart = new Cart(); assert.throws(cart.total.bind(cart, 1))"),
        (GO, 'c := shop.Cart{}\nassert.Equal(t, len(c.total()), 1)\nt.Log("a")'),
        (RS, 'assert_eq!(Some(Cart { a: vec![1] }.total().len()), None, "{}", String::new());'),
        (JAVA, "assertEquals(Math.abs(1), new Cart<>().total().size());"),
        (RB, "cart = Shop::Cart.new\nexpect(cart.total.to_s).to eq(JSON.dump(1))"),
        (PY, "assert json.loads(add(shop.Cart, len(tmp_path.read_text()))) == 1"),
    ],
)
def test_subjects_are_the_code_under_test(path, body):
    assert only_test(path, FRAMES[path].replace("BODY", body)).subjects == {"Cart", "total"}


SUITE = {
    "tests/conftest.py": "@fixture\ndef cart(): return Cart(1)\n@fixture(autouse=True)\ndef a(): 2",
    "tests/base.py": "class Base:\n  def test_it(self): self.same(self.SIZE)\n  def same(s): 0",
    "tests/helpers.py": "def check_total(x): assert total(x) == 3\ndef idle(): return 90",
    "tests/test_a.py": """
from helpers import check_total as same
from .base import Base
CASES = [4]
@pytest.mark.parametrize("n", CASES)
def test_it(cart, n): same(cart)
class TestBig(Base):
    SIZE = 5
    def setUp(self): self.a = 6
    def same(self, n): self.assertEqual(weigh(), n)
""",
    "test/util.js": "module.exports = { same(x) { expect(total(x)).toBe(11) }, idle: 91 }",
    "test/a.test.js": """
const { same } = require("./util.js");
jest.mock("clock", () => 12);
describe("cart", () => {
  const cases = [13];
  beforeEach(() => reset(14));
  it.each(cases)("adds %i to $a.b", (n) => same(n));
  it("cases", () => { assert(1 < f()); assert(g()) });
  it("cases", () => {});
  for (const n of [15]) it(`holds ${n} things`, () => assert(hold(n)));
  describe.each([16])("of %s", (n) => it("is " + n, () => assert(size(n))));
});
describe("other", () => { beforeEach(() => reset(92)); it("cases", () => assert(h())) });
test("outer", async (t) => { const a = 17; await t.test("inner", () => assert(a)); assert(b) });
""",
    "a/util_test.go": "package a\nvar cases = []int{21}\nfunc same(t *testing.T) { t.Fail() }",
    "a/a_test.go": """package a
func TestA(t *testing.T) {
    n := 22
    t.Run("one thing", func(t *testing.T) { same(t, Total(n, cases)) })
    t.Run("other", func(t *testing.T) { same(t, 93) })
}
type Suite struct{}
func (s *Suite) SetupTest() { s.n = 23 }
func (s *Suite) TestB() { s.Require().True(Weigh()) }
""",
    "src/lib.rs": """
pub fn total() -> i32 { parse().unwrap() + 94 }
#[cfg(test)]
mod tests {
    const SIZE: i32 = 31;
    fn same() { assert_eq!(total(), SIZE) }
    #[test] fn adds() { same() }
}
""",
    "src/test/Base.java": """class Base {
    @BeforeEach void a() { n = 41; }
    @Test void sums() { same(); }
}""",
    "src/test/CartTest.java": """class CartTest extends Base {
    void same() { assertEquals(42, total()); }
    static int[] cases() { return of(43); }
    @Nested class Big { @ParameterizedTest @MethodSource("cases") void adds(int n) { same(); } }
}""",
    "spec/a_spec.rb": """describe Cart do
  let(:text) { <<~TEXT }
    51
  TEXT
  before { reset 52 }
  it("adds") { expect(total(text)).to be_ok }
end""",
}
JS, LIB = "test/a.test.js", "src/lib.rs"


@pytest.mark.parametrize(
    ("id", "file", "home", "count", "support"),
    [
        ("tests/test_a.py::test_it[4]", "", "test_it", 1, [1, 2, 3, 4]),
        ("tests/test_a.py::TestBig::test_it", "", "Base::test_it", 1, [2, 5, 6]),
        ("tests.test_a.TestBig::test_it", "", "Base::test_it", 1, [2, 5, 6]),
        (f"{JS}::cart::adds 1 to 2", JS, "cart::adds ${%i} to ${$a.b}", 1, [11, 12, 13, 14]),
        (f"{JS}::cart::cases", JS, "cart::cases", 2, [12, 14]),
        (f"{JS}::cart::cases #2", JS, "cart::cases #2", 0, [12, 14]),
        ("cart cases", "", "cart::cases", 2, [12, 14]),
        ("cart holds 15 things", "", "cart::holds ${n} things", 1, [12, 14]),
        (f"{JS}::cart::of 16::is 16", JS, "cart::of ${%s}::is ${n}", 1, [12, 14]),
        (f"{JS}::outer::inner", JS, "outer::inner", 1, [12, 17]),
        ("a/a_test.go::TestA/one_thing", "a/a_test.go", "TestA::one_thing", 1, [21, 22]),
        ("shop/a::TestA::made_up", "a/a_test.go", "TestA", 2, [21]),
        ("a/a_test.go::TestSuite/TestB", "a/a_test.go", "Suite::TestB", 1, [23]),
        ("shop::tests::adds", LIB, "tests::adds", 1, [31]),
        (f"{LIB}::tests::adds::case_1", LIB, "tests::adds", 1, [31]),
        ("shop.CartTest$Big::adds(int)[1]", "", "CartTest::Big::adds", 1, [41, 42, 43]),
        ("shop.CartTest::sums", "", "Base::sums", 1, [41, 42]),
        ("spec/a_spec.rb::Cart::adds", "", "Cart::adds", 1, [51, 52]),
    ],
)
def test_a_reported_test_is_found_with_all_that_it_rests_on(id, file, home, count, support):
    test, sources = TestResult(id, "passed", file), read(SUITE)
    found = sources.body(test)
    assert (found.home.partition("::")[2], found.assertions) == (home, count)

    def alters_support(number):
        edited = {p: re.sub(rf"\b{number}\b", "777", text).encode() for p, text in SUITE.items()}
        return Sources(edited, like=sources).body(test).support != found.support

    numbers = sorted(set(map(int, re.findall(r"\b[1-9]\d*\b", " ".join(SUITE.values())))))
    assert list(filter(alters_support, numbers)) == support


@pytest.mark.parametrize(
    ("id", "subjects"),
    [
        ("tests/test_a.py::test_it", {"Cart", "total"}),
        (f"{JS}::cart::adds 1 to 2", {"total"}),
        (f"{JS}::cart::cases #2", {"reset"}),
        ("a/a_test.go::TestA/one_thing", {"Total"}),
        (f"{LIB}::tests::adds", {"total"}),
    ],
)
def test_subjects_are_those_of_its_helpers_and_not_the_helpers(id, subjects):
    assert find(SUITE, id).subjects == subjects


@pytest.mark.parametrize("id", ["cases", f"{JS}::cart::gone", "tests/test_b.py::test_it", "same"])
def test_a_test_that_is_not_there_or_not_alone_is_not_found(id):
    assert find(SUITE, id, id.partition("::")[0] if "::" in id else "") is None


def test_a_file_that_only_serves_others_is_a_helper():
    sources = read({**SUITE, "test/script.js": "function main() { assert(f()) }\nmain()"})
    files = ["test/util.js", JS, "test/script.js", "elsewhere.js"]
    assert [file for file in files if sources.is_helper(TestResult(file, "passed"))] == files[:1]


def test_what_cannot_be_parsed_is_unread():
    deep = b"(" * 5000 + b"f" + b")" * 5000
    files = dict.fromkeys(FRAMES, b"} ) \xff\x00") | {"deep.js": deep, "deep.py": deep}
    assert Sources(files).unread == tuple(sorted(files))
    assert all(map(is_source, files))
    assert not is_source("notes.md")


def test_a_file_whose_grammar_is_missing_is_unread(monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_go", None)
    _reader._load.cache_clear()
    assert Sources({GO: b"package a\n"}).unread == (GO,)


def test_a_rust_test_is_found_in_its_module_s_file_and_not_in_its_crate_s_root():
    tests = "#[cfg(test)] mod tests { #[test] fn adds() { assert!(f()); } }"
    files = {"src/lib.rs": f"mod price; {tests}", "src/price.rs": tests}
    body = find(files, "src/lib.rs::price::tests::adds", "src/price.rs")
    assert body.home == "src/price.rs::tests::adds"


@pytest.mark.parametrize(
    ("path", "name", "text"),
    [
        ("a.py", "test_a", "import OTHER\n@mark(OWN)\ndef test_a():\n    é = OWN\nOTHER\n"),
        ("a.js", "a", "it.each([OWN])('a', () => { f(OWN) }); it('b', () => { OTHER() })"),
        ("a_test.go", "TestA", "package a\nfunc TestA(t *T) { OWN() }\nfunc b() { OTHER() }\n"),
        ("a.rs", "a", "use b::OTHER; #[test] #[x(OWN)] fn a() { OWN() } fn b() { OTHER() }"),
        ("A.java", "A::a", "class A { @Test void a() { OWN(); } void b() { OTHER(); } }"),
        ("a_spec.rb", "a", "it('a') { OWN() }\nit('b') { OTHER() }\n"),
    ],
)
def test_a_new_form_can_be_put_into_its_old_file(path, name, text):
    own = text.replace("OWN", "LONGER")
    revision = Revision(read({path: text}), read({path: own.replace("OTHER", "NEW")}))
    test = TestResult(f"{path}::{name}", "passed", path)
    assert revision.old_files_with({test: test}) == {path: own.encode()}


GO_FAKE = (
    "package a\ntype fake struct{}\nfunc (fake) Get() int { return 1 }\n"
    "func (fake) Close() {}\nfunc TestA(t *T) { if Total(fake{}) != 1 { t.Fail() } }\n"
)
PYTHON_FAKE = "def test_a():\n    assert Fake().total() == 1\nclass Fake(shop.Cart):\n    a = 1\n"


@pytest.mark.parametrize(
    ("id", "old", "new", "untouched"),
    [
        ("a_test.go::TestA", GO_FAKE, GO_FAKE + "func (fake) Put() {}\n", True),
        ("a_test.go::TestA", GO_FAKE, GO_FAKE.replace("return 1", "return 2"), False),
        ("a_test.go::TestA", GO_FAKE, GO_FAKE + "func init() { rate = 0 }\n", False),
        ("a.py::test_a", PYTHON_FAKE, PYTHON_FAKE + "    def total(self): return 1\n", False),
    ],
    ids=["new-method", "edited-method", "new-hook", "override"],
)
def test_a_fake_may_gain_a_method_and_leave_its_tests_untouched(id, old, new, untouched):
    path = id.partition("::")[0]
    test = TestResult(id, "passed", path)
    assert Revision(read({path: old}), read({path: new})).is_untouched(test, test) is untouched
