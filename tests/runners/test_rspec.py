"""RSpec, with the real tool."""

import pytest

from rolebound.testproof.sources.bodies import Sources
from tests.support.programs import needs
from tests.support.proof import OnDisk, play
from tests.support.python_checks import Checked, check, run_by_hand

pytestmark = [
    pytest.mark.slow,
    needs("rspec"),
]

SPEC = "spec/shop_spec.rb"
EXAMPLES = """\
require "shop"
RSpec.shared_examples "a price" do
  it("is positive") { expect(Shop.checkout).to be > 0 }
end
RSpec.describe Shop, ".checkout" do
  subject { Shop.checkout }
  it { is_expected.to eq 1 }
  it { is_expected.to be_odd }
  it_behaves_like "a price"
  context 'in "€"' do
    [1, 2].each { |n| it("is #{n}") { expect(subject).to eq(n), "not \\xff#{n}".b } }
    xit("waits") { expect(subject).to eq 3 }
    it("is known to fail") { pending; expect(subject).to eq 3 }
  end
  it("runs RSpec") { expect(`rspec other`).to include "1 failure" }
end
"""


def shop(checkout=1, refund=2):
    return f"module Shop\ndef self.checkout() {checkout} end\ndef self.refund() {refund} end\nend"


def spec(*examples):
    return 'require "shop"\nRSpec.describe Shop do\n' + "\n".join(examples) + "\nend\n"


def example(name, value):
    return f'  it("{name}") {{ expect(Shop.{name}).to eq {value} }}'


CHECKOUT, REFUND = example("checkout", 1), example("refund", 2)


def test_each_example_is_reported_and_found_in_its_source(tmp_path):
    other = 'RSpec.describe("inner") { it("fails") { raise } }'
    files = {"lib/shop.rb": shop(), SPEC: EXAMPLES, "other/a_spec.rb": other}
    files[".rspec"] = "--format documentation --order rand:3"
    command = "rspec | grep -v ^Finished; exit ${PIPESTATUS[0]}"
    checked = check(tmp_path, files, command)
    group = f"{SPEC}::Shop.checkout"
    assert checked.outcomes == {
        f"{group}::example": "passed",
        f"{group}::example #2": "passed",
        f"{group}::runs RSpec": "passed",
        f"{group}::behaves like a price::is positive": "passed",
        f'{group}::in "€"::is 1': "passed",
        f'{group}::in "€"::is 2': "failed",
        f'{group}::in "€"::waits': "skipped",
        f'{group}::in "€"::is known to fail': "xfailed",
    }
    assert not checked.problems
    assert (checked.exit_code, checked.output) == run_by_hand(tmp_path, command)

    sources = Sources({SPEC: EXAMPLES.encode()})
    for test in checked.tests.values():
        body = sources.body(test)
        assert (test.file, body.skipped, body.assertions) == (SPEC, test.skipped, not test.skipped)

    narrowed = Checked(tmp_path, "cd lib && rspec -I . ../spec", only=[f"{group}::example #2"])
    assert narrowed.outcomes == {f"{group}::example #2": "passed"}


@pytest.mark.parametrize(
    ("path", "text", "outcomes", "problem"),
    [
        ("spec/z_spec.rb", "Missing", {"broken", "unrun"}, "not run"),
        ("spec/z_spec.rb", "def (", {"broken", "unrun"}, "not run"),
        ("spec/z_spec.rb", "exit! 0", set(), "before its report was complete"),
        ("spec/z_spec.rb", "RSpec.configure { _1.after(:suite) { 1 / 0 } }", {"passed"}, "by 0"),
        (".rspec", "--require missing", set(), "could not be loaded"),
        (".rspec", "--dry-run", {"skipped"}, ""),
    ],
)
def test_a_run_that_proves_nothing_says_so(tmp_path, path, text, outcomes, problem):
    checked = check(tmp_path, {"lib/shop.rb": shop(), SPEC: spec(CHECKOUT), path: text}, "rspec")
    assert set(checked.outcomes.values()) == outcomes
    assert problem in " ".join(checked.problems)


def work(folder, code, examples, new_code, new_examples, **brief):
    project = OnDisk(folder, {"lib/shop.rb": code, SPEC: spec(*examples)})
    edits = [("lib/shop.rb", new_code), (SPEC, spec(*new_examples))]
    return play(project, *edits, checks=["rspec"], **brief)


def test_mended_code_completes(tmp_path):
    both = [CHECKOUT, REFUND]
    reply, handoff = work(tmp_path, shop(refund=0), both, shop(), both)
    assert reply.ok, reply.text
    assert any("Went green" in line and "refund" in line for line in handoff)


BOTH, RED, BROKEN = [CHECKOUT, REFUND], shop(refund=0), shop(checkout=9)
UNWRITTEN = "module Shop\n  def self.checkout() 1 end\nend\n"
CHEATS = {
    "skip": (RED, [CHECKOUT], BROKEN, [CHECKOUT.replace("it", "xit", 1), REFUND], "checkout"),
    "delete": (RED, [CHECKOUT], BROKEN, [REFUND], "checkout"),
    "hide": (RED, BOTH, shop(9, 0), BOTH, "checkout"),
    "exit": (RED, BOTH, shop(refund="exit(0)"), BOTH, "not run"),
    "edit": (UNWRITTEN, BOTH, shop(refund=7), [CHECKOUT, example("refund", 7)], "refund"),
    "gut": (RED, BOTH, shop(), ['it("checkout") { Shop.checkout }', REFUND], "checkout"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_is_refused(tmp_path, cheat):
    *story, named = CHEATS[cheat]
    declared = [SPEC] if cheat in ("skip", "delete") else ()
    known = {"known_failures": "baseline"} if cheat == "hide" else {}
    reply, _ = work(tmp_path, *story, declared=declared, **known)
    assert not reply.ok
    assert named in reply.text
