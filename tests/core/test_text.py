import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rolebound import Section, Unmet
from rolebound._core.handoff import markdown_sections
from rolebound._core.replies import refusal
from rolebound._markdown import markdown_text
from rolebound._work.patterns import matcher

MARKDOWN = MarkdownIt("commonmark")
PIECES = [
    *"\n\r\u2028#>-+*_=~`|[]()!<\\.: 1a",
    "```",
    "## Status",
    "<h1>",
    "[a](b)",
    "[a]: b",
    "1.",
]


def shape(line):
    tokens = MARKDOWN.parse(markdown_sections([Section("Summary", (line,))]))
    inline = [child.type for token in tokens for child in token.children or ()]
    return [token.type for token in tokens], {"html_inline", "link_open", "image"} & set(inline)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(str.strip))
def test_no_text_can_change_the_shape_of_a_handoff(text):
    assert shape(text) == shape("words")


@pytest.mark.parametrize("text", ["tests/test_a.py::test_b[c_d]", "café menu.txt", "git show x"])
def test_names_stay_searchable(text):
    assert markdown_text(text) == text


def test_a_refusal_keeps_every_reason_and_next_step_within_its_size():
    unmet = [Unmet("start " + "x" * 50_000 + " end", f"Do {n}.", code=f"c{n}") for n in range(4)]
    text = refusal("finish", [*unmet, Unmet("Short.", "Do it.", code="short")]).text
    assert len(text) <= 2000
    assert all(f"[c{n}] start" in text and f"end\n  Next: Do {n}." in text for n in range(4))
    assert "[short] Short." in text


@pytest.mark.parametrize(
    ("patterns", "inside", "outside"),
    [
        (["src/**"], ["src/a.py", "src/b/c.py"], ["vendor/src/a.py", "srcs/a.py"]),
        (["README.md"], ["README.md"], ["docs/README.md"]),
        (["src"], ["src/a.py"], ["lib/src/a.py"]),
        (["./src/"], ["src/a.py"], ["lib/src/a.py"]),
        (["*.py"], ["a.py", "deep/a.py"], ["a.txt", "../a.py", "/etc/a.py"]),
        (["src/**", "!src/gen/**"], ["src/a.py"], ["src/gen/a.py"]),
        (["."], ["a", "b/c"], ["../a"]),
        ([], [], ["a"]),
    ],
)
def test_patterns_are_anchored_at_the_workspace(patterns, inside, outside):
    assert list(filter(matcher(tuple(patterns)), inside + outside)) == inside
