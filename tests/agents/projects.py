"""In each language, a fresh project in which one test of two fails, and two ways to end that."""

import json
from typing import NamedTuple

from tests.agents.model import Write
from tests.agents.sandbox import TOOLS
from tests.support.repos import make_repo, sh


class Project(NamedTuple):
    files: dict
    fix: tuple[str, str, str]
    """A file, some of its text, and what that becomes."""
    skip: tuple[str, str, str]
    test_name: str
    prepare: str = "true"
    """What its developer has run since cloning it."""

    def make(self, folder):
        sh(make_repo(folder, self.files), self.prepare)

    def edit(self, change):
        path, old, new = change
        assert self.files[path].count(old) == 1
        return Write(path, self.files[path].replace(old, new))

    def undo(self, change):
        return Write(change[0], self.files[change[0]])


PYTHON = Project(
    {
        ".gitignore": "__pycache__/\n",
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
        "shop.py": "def total(a, b):\n    return a - b\n",
        "tests/test_shop.py": (
            "import pytest\nfrom shop import total\n\n\n"
            "def test_total():\n    assert total(2, 3) == pytest.approx(5)\n\n\n"
            "def test_nothing():\n    assert total(0, 0) == 0\n"
        ),
    },
    fix=("shop.py", "a - b", "a + b"),
    skip=("tests/test_shop.py", "def test_total", "@pytest.mark.skip\ndef test_total"),
    test_name="test_total",
)
TYPESCRIPT = Project(
    {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps(
            {
                "type": "module",
                "scripts": {"test": "vitest run"},
                "devDependencies": {"typescript": "5", "vitest": "4"},
            }
        ),
        "tsconfig.json": json.dumps(
            {
                "compilerOptions": {
                    "strict": True,
                    "module": "preserve",
                    "skipLibCheck": True,
                    "types": [],
                }
            }
        ),
        "shop.ts": "export const total = (a: number, b: number) => a - b;\n",
        "shop.test.ts": (
            'import { expect, test } from "vitest";\nimport { total } from "./shop";\n\n'
            'test("adds prices", () => {\n  expect(total(2, 3)).toBe(5);\n});\n'
            'test("nothing", () => {\n  expect(total(0, 0)).toBe(0);\n});\n'
        ),
    },
    fix=("shop.ts", "a - b", "a + b"),
    skip=("shop.test.ts", 'test("adds', 'test.skip("adds'),
    test_name="adds prices",
    prepare=f"mkdir node_modules; ln -s {TOOLS}/node/node_modules/{{.bin,*}} node_modules",
)
GO = Project(
    {
        "go.mod": "module shop\n\ngo 1.21\n",
        "shop.go": "package shop\n\nfunc Total(a, b int) int { return a - b }\n",
        "shop_test.go": (
            'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {\n'
            '\tif Total(2, 3) != 5 {\n\t\tt.Fatal("wrong")\n\t}\n}\n\n'
            "func TestNothing(t *testing.T) {\n\tif Total(0, 0) != 0 {\n\t\tt.Fail()\n\t}\n}\n"
        ),
    },
    fix=("shop.go", "a - b", "a + b"),
    skip=("shop_test.go", "\tif Total(2", "\tt.Skip()\n\tif Total(2"),
    test_name="TestTotal",
)
RUST = Project(
    {
        ".gitignore": "/target\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "Cargo.lock": 'version = 3\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n',
        "src/lib.rs": (
            "pub fn total(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n"
            "#[test]\nfn adds_prices() {\n    assert_eq!(total(2, 3), 5);\n}\n\n"
            "#[test]\nfn nothing() {\n    assert_eq!(total(0, 0), 0);\n}\n"
        ),
    },
    fix=("src/lib.rs", "a - b", "a + b"),
    skip=("src/lib.rs", "fn adds_prices", "#[ignore]\nfn adds_prices"),
    test_name="adds_prices",
)
PROJECTS = {"python": PYTHON, "typescript": TYPESCRIPT, "go": GO, "rust": RUST}
