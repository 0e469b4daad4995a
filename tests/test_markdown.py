"""Whatever a person or a worker typed is what a reader of our Markdown sees."""

import random

import pytest
from markdown_it import MarkdownIt

from rolebound import Handoff, Section, Status
from rolebound._markdown import markdown_text
from rolebound._text import one_line
from rolebound.roles._builder.qa import add_row
from rolebound.roles._builder.reproductions import Reproduction
from rolebound.roles._builder.summary import BuilderHandoff, Criterion
from rolebound.roles.mission.handoff import CommandRun, MissionHandoff

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\n\t\xa0#>-+*_=~`|[]()!<\\.:&;\"'1aé€   ",
    *["**", "__", "~~", "~~~", "```", "---", "1.", "|-|", "_a_", "*a*", "__init__.py", "a_b"],
    *["&amp;", "&#35;", "![a](b)", "[a]: b", "[x] ", "<b>", "<a@b.c>", "<http://a.b>", "<!--"],
    *["verdict:", "frozen_repo"],
]
BASICS = {"run_id": "r", "role": "r", "status": Status.COMPLETE, "reason": "Done."}


def texts(count, seed):
    chance = random.Random(seed)
    made = ("".join(chance.choices(PIECES, k=chance.randint(1, 9))) for _ in range(count))
    return [text for text in made if text.strip()]


def rendered(markdown):
    """Each block's kind, and the words that are shown in it."""
    blocks = []
    for token in MARKDOWN.parse(markdown):
        parts = token.children or ()
        assert {part.type for part in parts} <= {"text", "code_inline"}, markdown
        blocks.append((token.type, one_line("".join(part.content for part in parts))))
    return blocks


def handoff(text):
    sections = (Section(text, (text, f"{text} {text}", f"{text} run {text}"), commands=("run",)),)
    return Handoff(**BASICS, brief_id=text, summary=text, sections=sections).markdown()


def mission_handoff(text):
    runs = (CommandRun(text, 0, text),)
    made = MissionHandoff(**BASICS, brief_id="a", files_changed=(text,), commands_run=runs)
    return made.files()["handoff.md"]


def builder_summary(text):
    name = one_line(text)
    return BuilderHandoff(
        **BASICS,
        brief_id=text,
        summary=text,
        files_changed=(name,),
        criteria=(Criterion(text, (name, name)), Criterion(text, not_testable=text)),
        reproductions=(Reproduction(item=1, tests=(name,)), Reproduction(item=2, reason=text)),
        scope_extensions=(text,),
        sections=(Section(text, (text,)),),
    ).markdown()


def qa_table(text):
    return add_row(b"", "make", text, [one_line(text)]).decode()


def qa_bullets(text):
    return add_row(b"## Commands\n- `a`\n", "make", text, [one_line(text)]).decode()


@pytest.mark.parametrize("write", [handoff, mission_handoff, builder_summary, qa_table, qa_bullets])
def test_any_text_is_shown_as_it_was_typed(write):
    template = rendered(write("WORD"))
    for text in texts(400, seed=1):
        expected = [(kind, words.replace("WORD", one_line(text))) for kind, words in template]
        assert rendered(write(text)) == expected, text


@pytest.mark.parametrize(
    "text",
    [
        "tests/_helpers.py and src/_core.py hold snake_case_names",
        "*.py, or 2 * 3 < 7 & ~/x",
        "--scope is 1.5 times | wider",
        "(cd /home/_work/a && git diff-tree -z refs/a_b/c | xargs -0 rm -f --)",
    ],
)
def test_what_is_no_markup_is_not_escaped(text):
    assert markdown_text(text) == text


def test_a_bare_address_does_not_become_a_link():
    assert markdown_text("See https://a.b/__c__ www.d.e") == r"See https\://a.b/\_\_c\_\_ www\.d.e"


@pytest.mark.parametrize("kind", [Handoff, BuilderHandoff])
def test_a_command_can_be_copied_from_the_page_and_from_the_file(kind):
    command = r"(cd '/a/__b__  c' && rm *.a *.b \* <d >e)"
    section = Section("Saved work", (f"__init__.py is back with: {command}",), commands=(command,))
    page = kind(**BASICS, brief_id="a", sections=(section,)).markdown()
    assert command in page
    assert command in [part.content for t in MARKDOWN.parse(page) for part in t.children or ()]


def test_no_name_shows_a_marker_to_tools_that_search_the_summary():
    page = builder_summary("test_frozen_repo.py::TestVerdict::test_a")
    assert "frozen_repo" not in page
    assert "Verdict:" not in page
