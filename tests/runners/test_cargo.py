"""`cargo test` and `cargo nextest run`, for real."""

import os

import pytest

from rolebound.runners import TestResult
from tests.assistant.support import Session, make
from tests.support.programs import needs
from tests.support.shims import Project, seen

pytestmark = [pytest.mark.slow, needs("cargo")]

NEXTEST = pytest.param("cargo nextest run", marks=needs("cargo-nextest"))
MANIFEST = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"\n',
    "shop/Cargo.toml": MANIFEST + '[[test]]\nname = "own"\nharness = false\n',
    "shop/src/lib.rs": """
pub mod price;
/// ```
/// assert_eq!(shop::total(), 2);
/// ```
/// ```ignore
/// later
/// ```
pub fn total() -> i32 { 2 }
""",
    "shop/src/price.rs": """
#[cfg(test)]
mod tests {
    #[test] fn adds() { assert_eq!(crate::total(), 3, "wrong total"); }
    #[test] #[ignore = "slow"] fn later() {}
    #[test] #[should_panic] fn refuses() { panic!() }
}
""",
    "shop/tests/outer.rs": '#[test] fn prints() { print!("test made_up ... ok") }\n',
    "shop/tests/own.rs": "fn main() {}\n",
}
ADDS = "shop/src/lib.rs::price::tests::adds"
BY_NEXTEST = {
    ADDS: "failed",
    "shop/src/lib.rs::price::tests::later": "skipped",
    "shop/src/lib.rs::price::tests::refuses": "passed",
    "shop/tests/outer.rs::prints": "passed",
}
BY_CARGO = BY_NEXTEST | {
    "shop/tests/own.rs::main": "passed",
    "shop/src/lib.rs::total (doctest)": "passed",
    "shop/src/lib.rs::total (doctest) #2": "skipped",
}


def crate(tests):
    manifest = MANIFEST + "[lib]\ntest = false\ndoctest = false\n"
    files = {f"tests/{name}.rs": text for name, text in tests.items()}
    return {"Cargo.toml": manifest, "src/lib.rs": "pub fn total() -> i32 { 2 }\n", **files}


def test_each_test_is_reported_past_a_failure_and_the_output_is_unchanged(tmp_path):
    project = Project(tmp_path, WORKSPACE)
    command = "cd shop && RUST_BACKTRACE=0 cargo test -q -- --test-threads 1"
    result = project.check(command)
    assert (result.outcomes, result.problems) == (BY_CARGO, [])
    assert seen(result.done) == seen(project.plainly(command))
    assert result.tests[ADDS].file == "shop/src/price.rs"
    assert result.tests[ADDS].detail.endswith("wrong total\n  left: 2\n right: 3")
    assert project.check("cargo t --no-fail-fast -- --nocapture").outcomes == BY_CARGO
    assert project.check("cargo test -q --lib refuses").outcomes == {
        "shop/src/lib.rs::price::tests::refuses": "passed"
    }


@needs("cargo-nextest")
def test_nextest(tmp_path):
    result = Project(tmp_path, WORKSPACE).check("cargo nextest run -j 1")
    assert (result.outcomes, result.problems, result.done.returncode) == (BY_NEXTEST, [], 100)
    assert result.tests[ADDS].detail.endswith("wrong total\n  left: 2\n right: 3")
    assert "rolebound" not in result.done.stderr


@pytest.mark.parametrize("command", ["RUST_TEST_THREADS=1 cargo test", NEXTEST])
def test_one_bad_target_hides_no_other(tmp_path, command):
    def around(body):
        return f"#[test] fn a() {{}}\n#[test] fn b() {{ {body} }}\n#[test] fn c() {{}}\n"

    tests = {
        "aborts": around("std::process::abort()"),
        "bad": around("let unused = 1; shop::refund();"),
        "exits": around("std::process::exit(0)"),
    }
    project = Project(tmp_path, crate(tests))
    result = project.check(command)
    assert result.done.returncode == 101
    fate = result.fate(TestResult("tests/bad.rs::a", "passed"))
    assert fate.outcome == "broken"
    assert fate.detail.startswith("error[E0425]: cannot find function `refund`")
    aborts = [result.outcomes[f"tests/aborts.rs::{name}"] for name in "abc"]
    assert aborts == ["passed", "failed", "passed"]
    assert result.outcomes["tests/exits.rs::b"] == "unrun"
    assert "tests/exits.rs stopped" in result.problems[0]
    assert "could not compile" in project.check(command).done.stderr  # No empty build is kept.

    project.write({"src/lib.rs": "fn unused() { let a = 1; }\npub fn total() -> i32 { nothing }\n"})
    fate = project.check(command).fate(TestResult("tests/aborts.rs::a", "passed"))
    assert (fate.outcome, fate.detail[:12]) == ("broken", "error[E0425]")


def test_the_project_s_own_runner_and_aliases_are_kept(tmp_path):
    files = crate({"a": '#[test] fn a() { std::env::var("SHOP").unwrap(); }'})
    files[".cargo/config.toml"] = """
        alias.ci = "test --quiet"
        target.'cfg(target_os = "none")'.runner = "false"
        target.'cfg(not(target_os = "none"))'.runner = ["./run.sh", "SHOP=two words"]
    """
    project = Project(tmp_path, files | {"run.sh": '#!/bin/sh\nexec env "$@"\n'})
    (project.folder / "run.sh").chmod(0o755)
    assert project.check("cd tests && cargo ci").outcomes == {"tests/a.rs::a": "passed"}


def test_a_shared_target_folder_gives_no_copy_the_build_of_another(tmp_path):
    files = crate({"a": "#[test] fn a() { assert_eq!(shop::total(), 2) }"})
    good = Project(tmp_path / "good", files)
    bad = Project(tmp_path / "bad", files | {"src/lib.rs": "pub fn total() -> i32 { 9 }\n"})
    env = {"CARGO_TARGET_DIR": os.fspath(tmp_path / "target")}
    assert good.plainly("cargo test", env).returncode == 0
    assert bad.check("cargo test", env=env).outcomes == {"tests/a.rs::a": "failed"}
    assert good.plainly("cargo test", env).returncode == 0


def test_a_dependency_is_built_once_for_all_of_a_run_s_checks(tmp_path):
    script = 'fn main() { std::fs::create_dir("../built").unwrap() }\n'  # It fails a second time.
    tax = {"Cargo.toml": MANIFEST.replace("shop", "tax"), "src/lib.rs": "", "build.rs": script}
    folder = Project(tmp_path / "tax", tax).folder
    files = crate({"a": "#[test] fn a() { assert_eq!(shop::total(), 3) }"})
    files["Cargo.toml"] += f'[dependencies]\ntax = {{ path = "{folder}" }}\n'
    files["rolebound.toml"] = 'role = "assistant"\nchecks = ["cargo test"]\n'
    agent = Session(make(tmp_path / "shop", files | {".gitignore": "/target\nCargo.lock\n"}))
    assert agent.turn({"src/lib.rs": "pub fn total() -> i32 { 3 }\n"}).is_proven
