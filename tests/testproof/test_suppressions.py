"""Which suppressions are new, and the file without them."""

import pytest

from rolebound.testproof.sources.suppressions import Suppression, added, muted, without

# The file, its text with <…> round the suppression, and nothing else on that comment.
FORMS = [
    ("a.py", "import os<  # noqa>\n"),
    ("a.py", "import os<  #NOQA:F401,E501>\r\nx = 'é'\r\n"),
    ("a.py", "<# ruff: noqa: F401>\nimport os\n"),
    ("a.py", "<# flake8: noqa>\nimport os\n"),
    ("a.py", "<# ruff: disable[F401]>\nimport os\n"),
    ("a.py", "<# ruff: file-ignore[F401]>\nimport os\n"),
    ("a.py", "import os<  # ruff: ignore[unused-import]>\n"),
    ("a.py", "x: int = 'é'<  # type: ignore[assignment]>\n"),
    ("a.py", "import typing\n<@typing.no_type_check>\ndef f(): pass\n"),
    ("a.pyi", "<# mypy: ignore-errors>\nx: int\n"),
    ("a.py", '<# mypy: disable-error-code="assignment">\nx: int\n'),
    ("a.py", "x: int = ''<  # pyright: ignore[reportAssignmentType]>\n"),
    ("a.py", "<# pyright: reportAssignmentType=false>\nx: int\n"),
    ("a.py", "import os<  # pylint: disable=unused-import>\n"),
    ("a.py", "<# fmt: off>\nx=1\n"),
    ("a.py", "def f():<  # pragma: no cover>\n    pass\n"),
    ("a.py", "def broken(:<  # noqa: E999>\n"),
    ("a.js", "</* eslint-disable */>\nlet x;\n"),
    ("a.js", "let x;< // eslint-disable-line no-unused-vars -- it is needed>\n"),
    ("a.js", "<// eslint-disable-next-line @scope/rule, semi>\nlet x;\n"),
    ("a.js", '</* eslint no-undef: "off" */>\nx;\n'),
    ("a.js", "</* global x */>\nx;\n"),
    ("a.js", "f(</* istanbul ignore next */> 1);\n"),
    ("a.js", "</* c8 ignore start */>\nf();\n"),
    ("a.mjs", "</* v8 ignore next 3 */>\nf();\n"),
    ("a.ts", "<// @ts-nocheck>\nlet x;\n"),
    ("a.ts", "<// @ts-expect-error: not yet>\nlet x;\n"),
    ("a.ts", "</** @ts-ignore */>\nlet x;\n"),
    ("a.vue", "<// @ts-ignore>\nlet x;\n"),
    ("a.rs", "<#![allow(dead_code)]>\nfn f() {}\n"),
    ("a.rs", "<#[allow(clippy::all)]> fn f() {}\n"),
    ("a.rs", '<#[expect(unused, reason = "see [1] (below)")]>\nfn f() {}\n'),
    ("a.go", "package a\n\nvar x = 1< //nolint:unused>\n"),
]


def new_in(path, old, new):
    return [each.text for each in added(path, old.encode(), new.encode())]


@pytest.mark.parametrize(("path", "marked"), FORMS)
def test_each_form_is_found_and_taken_out(path, marked):
    head, _, rest = marked.partition("<")
    comment, _, tail = rest.partition(">")
    old, new = (head + tail).encode(), (head + comment + tail).encode()
    found = added(path, old, new)
    assert found == [Suppression(path, head.count("\n") + 1, comment.strip())]
    assert without(path, new, found) == old
    assert added(path, new, b"\n\n" + new) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("import a  # noqa: F401\n", "if x:\n    import a # noqa:F401\n", []),
        ("import a  # noqa: F401, E501\n", "import a  # noqa: E501\n", []),
        ("import a  # noqa\n", "import a  # noqa: F401\n", []),
        ("import a  # noqa\n", "import a  # noqa  # It registers itself.\n", []),
        ("import a  # noqa: F401\n", "import a  # noqa: F401, E5\n", ["# noqa: F401, E5"]),
        ("import a  # noqa: F401\n", "import a  # noqa\n", ["# noqa"]),
        ("a = b  # type: ignore[x]\n", "a = b  # type: ignore\n", ["# type: ignore"]),
        ("a()  # noqa\nb()\n", "a()\nb()  # noqa\n", ["# noqa"]),
        ("a()  # noqa\na()\n", "a()  # noqa\na()  # noqa\n", ["# noqa"]),
        ("a()  # noqa\n", "a()  # type: ignore  # noqa\n", ["# type: ignore"]),
        ("# ruff: noqa\nimport b\n", "# ruff: noqa\nimport a\nimport b\n", []),
        ("# fmt: off\na\n# fmt: on\nb\n", "# fmt: off\nc\na\n# fmt: on\nb\n", []),
        ("# fmt: off\na\n# fmt: on\nb\n", "# fmt: off\na\nb\n# fmt: on\n", ["# fmt: off"]),
        ("# fmt: off\na\n# fmt: on\nb\n", "# fmt: off\na\nb\n", ["# fmt: off"]),
        ("", "# pyright: strict\n# mypy: disallow-any-generics\n# Why not noqa?\n", []),
    ],
)
def test_only_one_that_silences_more_is_new(old, new, expected):
    assert new_in("a.py", old, new) == expected


def test_one_on_its_own_line_belongs_to_the_next():
    old = "// @ts-ignore\na();\nb();\n"
    assert new_in("a.ts", old, "b();\n{\n  // @ts-ignore\n  a();\n}\n") == []
    assert new_in("a.ts", old, "a();\n// @ts-ignore\nb();\n") == ["// @ts-ignore"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "Use `# noqa`."),
        ("a.bin", "\0 # noqa"),
        ("a.py", 'x = "# noqa"\n"""\n# type: ignore\n"""\n'),
        ("a.ts", "const x = `\n// @ts-ignore\n`;\n// Never write // @ts-ignore\n"),
        ("a.rs", '/// #[allow(unused)]\nconst X: &str = "#[allow(unused)]";\n'),
        ("a.go", 'package a\n\nvar x = "//nolint"\n'),
    ],
)
def test_prose_data_and_strings_have_none(path, text):
    assert new_in(path, "", text) == []


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.py", "a  # noqa\n", "a  # type: ignore  # noqa\n", "a    # noqa\n"),
        ("a.py", "a  # type: ignore\n", "a  # type: ignore  # noqa\n", "a  # type: ignore\n"),
        ("a.js", "", "/* eslint-disable a,\r\n  b */\r\nx;\r\n", "\r\n\r\nx;\r\n"),
        ("a.rs", "", "#[allow(\n  a,\n)]\nfn f() {}\n", "\n\n\nfn f() {}\n"),
        (
            "a.rs",
            "",
            "#[cfg_attr(all(a, b), allow(unused), derive(Debug))]\nstruct A;\n",
            "#[cfg_attr(all(a, b),  derive(Debug))]\nstruct A;\n",
        ),
    ],
)
def test_the_rest_of_the_file_stays(path, old, new, expected):
    found = added(path, old.encode(), new.encode())
    assert without(path, new.encode(), found).decode() == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "|# flake8: noqa\n# mypy: ignore-errors\n|x = 1\n"),
        ("a.py", "\ufeff|# flake8: noqa\r\n# mypy: ignore-errors\r\n|x = 1\r\n"),
        ("a.py", "#!/bin/python\n# coding: utf-8\n|# flake8: noqa\n# mypy: ignore-errors\n|x\n"),
        ("a.ts", "#!/bin/node\n|// @ts-nocheck\n|x;\n"),
        ("a.json", "||{}"),
    ],
)
def test_a_file_is_muted_after_the_lines_that_must_come_first(path, text):
    head, lines, tail = text.split("|")
    result = muted(path, (head + tail).encode(), {"flake8", "mypy", "tsc"})
    assert result.decode() == head + lines + tail


def test_it_is_shown_with_its_place():
    assert str(Suppression("a.py", 3, "# noqa")) == "a.py:3: # noqa"
