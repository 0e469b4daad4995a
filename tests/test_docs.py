"""Every code block of the README and the manual runs, and prints what the page shows."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import pages
from tests.support.repos import make_repo

ROOT = Path(__file__).parent.parent
TUTORIALS = ROOT / "docs/tutorials"
PAGES = [
    page
    for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
    if page.parent.name != "generated"
]
FOLLOWED = [page for page in PAGES if any(block.is_followed for block in pages.blocks(page))]
OTHERS = [(page, block) for page in PAGES for block in pages.blocks(page) if not block.is_followed]
SHOP = {
    "shop/__init__.py": "",
    "shop/price.py": "def total(prices):\n    return max(prices)\n",
    "tests/test_price.py": (
        "from shop.price import total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n"
    ),
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    ".gitignore": "__pycache__/\n",
}


def follow(page, folder):
    """A tutorial starts from nothing, and any other page in a shop with one failing test."""
    home = folder / "home"
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.org\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # `init` passes an active environment by, so ours must seem to be the machine's own Python.
    unset = ("GITHUB_ACTIONS", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    return subprocess.run(
        [sys.executable, pages.__file__, page],
        cwd=home if page.parent == TUTORIALS else make_repo(home / "shop", SHOP),
        env=env | {"PATH": path, "HOME": str(home), "PYTEST_PLUGINS": "pytest_rolebound"},
        capture_output=True,
        text=True,
    )


def commands_on_the_checkout():
    scripts = [block.text.replace("\\\n", "") for _, block in OTHERS if block.language == "sh"]
    lines = {line.split("#")[0].strip() for script in scripts for line in script.splitlines()}
    return sorted(lines - {""})


@pytest.mark.slow
@pytest.mark.parametrize("page", FOLLOWED, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_can_be_followed(page, tmp_path):
    done = follow(page, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```python\nprint(1)\n```\n```text\n2\n```", "but got"),
        ("```python\ndef unused():\n    return 1\n```", "never called"),
        ("```sh\nfalse\ntrue\n```", "exit code 1"),
        ("```console\n$ echo one two\none ... three\n```", "but got"),
    ],
)
def test_a_wrong_page_is_noticed(text, complaint, tmp_path):
    (tmp_path / "page.md").write_text(text)
    done = follow(tmp_path / "page.md", tmp_path)
    assert (done.returncode, complaint in done.stderr) == (1, True)


def test_output_with_no_code_before_it_is_quoted_from_a_tutorial():
    tutorials = "".join(page.read_text(encoding="utf-8") for page in TUTORIALS.glob("*.md"))
    for page, block in OTHERS:
        if block.language == "text":
            assert page.parent != TUTORIALS, f"{page}:{block.line}"
            assert block.text in tutorials, f"{page}:{block.line}"


def test_the_only_other_blocks_are_a_map_and_the_workflow_that_test_action_lints():
    rest = [(p.name, block.language) for p, block in OTHERS if block.language not in ("sh", "text")]
    assert rest == [("CONTRIBUTING.md", "tree"), ("pull-requests.md", "yaml")]


def test_ci_runs_the_scripts_that_the_pages_name():
    ci = (ROOT / ".ci/run").read_text()
    for command in commands_on_the_checkout():
        if command not in ("scripts/quickstart", ".ci/run") and "benchmarks" not in command:
            assert command in ci


@pytest.mark.slow
def test_the_quickstart_sets_itself_up(tmp_path):
    env = os.environ | {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "venv"), "TMPDIR": str(tmp_path)}
    done = subprocess.run([ROOT / "scripts/quickstart"], env=env, capture_output=True, text=True)
    assert "The run is complete" in done.stdout, done.stdout + done.stderr


def test_the_pages_that_run_benchmarks_are_those_that_test_benchmarks_follows():
    named = {page.name for page, block in OTHERS if "benchmarks." in block.text}
    assert named == {"durability.md", "measurements.md", "performance.md"}
