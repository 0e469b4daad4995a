"""Every Python block of the README and the manual runs, a page at a time, in a small repository."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.repos import make_repo

ROOT = Path(__file__).parent.parent
INCLUDE = re.compile(r'--8<-- "([^":]+)[^"]*"\s*')
SHOP = {
    "shop/__init__.py": "",
    "shop/price.py": "def total(prices):\n    return max(prices)\n",
    "tests/test_price.py": (
        "from shop.price import total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n"
    ),
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    ".gitignore": "__pycache__/\n",
}


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text())
    return [t.content for t in tokens if t.type == "fence" and t.info.split()[:1] == ["python"]]


def code(page):
    return [block for block in blocks(page) if not INCLUDE.fullmatch(block)]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if code(page)]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_runs(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n\n".join(code(page)))
    # A page that defines tests is run as tests, so that they are really called.
    has_tests = re.search(r"^def test_", script.read_text(), re.MULTILINE)
    command = [sys.executable, *(["-m", "pytest", "-q"] if has_tests else []), script]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command,
        cwd=make_repo(tmp_path / "shop", SHOP),
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
