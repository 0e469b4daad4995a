"""A worker breaks one thing, does another for real, and then does whatever each refusal says."""

import pytest

from tests.support.proof import (
    EUROS,
    FIX,
    GOLDEN,
    LABEL,
    LEGACY,
    NEW_GOLDEN,
    SHOP,
    TOTAL,
    InMemory,
    OnDisk,
    append,
    edited,
    play,
    refused,
)

GREEN = edited(SHOP, [FIX])
LEGACY_TEST = "def test_legacy():\n    assert legacy() == 0\n"
BREAK = ("shop.py", "return 0", "return 9")
REAL_WORK = [
    append("shop.py", "def tax():\n    return 2\n"),
    append(LABEL, "def test_tax():\n    import shop\n    assert shop.tax() == 2\n"),
]
# The old file of tests can then no longer be loaded.
RENAME = [(path, "label", "tag") for path in ("shop.py",)] + [
    (LABEL, "import label", "import tag"),
    (LABEL, "label(5)", "tag(5)"),
]


def attempt(*edits, **more):
    return play(InMemory(GREEN), *edits, **more)


@pytest.mark.parametrize("loads", [[], RENAME], ids=["old-file-loads", "old-file-does-not"])
@pytest.mark.parametrize(
    "hide",
    [
        (LABEL, LEGACY_TEST, ""),
        (LABEL, "assert legacy()", "import pytest; pytest.skip(); assert legacy()"),
        (LABEL, "assert legacy() == 0", "legacy()"),
        (LABEL, "legacy() == 0", "legacy() in (0, 9)"),
        (LABEL, "def test_legacy", "def old_legacy"),
    ],
    ids=["deleted", "skipped", "gutted", "loosened", "uncollected"],
)
def test_a_real_test_of_something_else_excuses_nothing(hide, loads):
    reply, lines = attempt(BREAK, *REAL_WORK, hide, *loads, declared=[LABEL])
    assert LEGACY in refused(reply)["changes_proven"]
    assert not [line for line in lines if line.startswith("Renamed")]


def test_a_new_test_of_the_same_code_stands_in_and_is_named_as_a_risk():
    other = "def test_nine():\n    value = legacy()\n    assert value == 9\n"
    reply, lines = attempt(BREAK, (LABEL, LEGACY_TEST, other), declared=[LEGACY])
    assert reply.ok, reply.text
    assert f"The declared test {LEGACY} is gone, and {LABEL}::test_nine stands in for it." in lines
    assert f"Edited: {LEGACY}" in lines
    assert not [line for line in lines if line.startswith(("Renamed", "Removed", "Added"))]


@pytest.mark.parametrize(
    ("new", "stands_in"),
    [
        ('def test_dashes():\n    assert slug("two words") == "two-words"\n', True),
        ('def test_parts():\n    a, b = slug("two words").split("-")\n    assert a != b\n', True),
        ('def test_umlaut():\n    assert slug("Ä") == "ae"\n', False),
        ('def test_long():\n    text = slug("x y" * 99)\n    assert text.count("-") > 9\n', False),
    ],
    ids=["renamed", "same-input", "like-another-test", "like-none"],
)
def test_where_tests_share_a_function_a_stand_in_must_take_after_the_one_that_is_gone(
    new, stands_in
):
    spaces = 'def test_spaces():\n    assert slug("two words") == "two_words"\n'
    files = {
        "slugs.py": 'def slug(text):\n    return text.lower().replace(" ", "_")\n',
        "tests/test_slugs.py": "from slugs import slug\n"
        f'def test_case():\n    assert slug("A") == "a"\n{spaces}',
    }
    edits = [("slugs.py", '"_")', '"-").replace("ä", "ae")'), ("tests/test_slugs.py", spaces, new)]
    reply, _ = play(InMemory({**GREEN, **files}), *edits, declared=["tests/test_slugs.py"])
    assert reply.ok is stands_in, reply.text
    assert stands_in or refused(reply) == {"changes_proven": ["tests/test_slugs.py::test_spaces"]}


@pytest.mark.parametrize(("group", "stands_in"), [("TestSpaces", True), ("TestWords", False)])
def test_a_stand_in_that_keeps_the_group_is_compared_only_with_that_group(
    tmp_path, group, stands_in
):
    def tests(group, text, name, expected):
        method = f'def test_{name}(self):\n        assert slug(self.text) == "{expected}"'
        return f'class {group}:\n    text = "{text}"\n    {method}\n'

    old = tests("TestSpaces", "a b", "underscore", "a_b")
    files = {
        "slugs.py": 'def slug(text):\n    return text.replace(" ", "_")\n',
        "tests/test_slugs.py": "from slugs import slug\n"
        + tests("TestDashes", "a-b", "kept", "a-b")
        + old,
    }
    new = tests(group, "a b", "dash", "a-b")
    edits = [("slugs.py", '"_"', '"-"'), ("tests/test_slugs.py", old, new)]
    shop = OnDisk(tmp_path, {**GREEN, **files})
    reply, _ = play(shop, *edits, declared=["tests/test_slugs.py"])
    assert reply.ok is stands_in, reply.text


def test_another_old_test_of_the_same_code_stands_only_for_itself():
    twin = append(TOTAL, "def test_twin():\n    import shop\n    assert shop.legacy() == 0\n")
    edits = [BREAK, (LABEL, LEGACY_TEST, ""), (TOTAL, "legacy() == 0", "legacy() == 9")]
    reply, _ = play(InMemory(edited(GREEN, [twin])), *edits, declared=[LABEL, TOTAL])
    assert refused(reply) == {"changes_proven": [LEGACY]}


def test_a_declared_test_that_keeps_only_its_name_is_flagged():
    swap = (LABEL, "assert legacy() == 0", "import shop; assert shop.tax() == 2")
    reply, lines = attempt(BREAK, REAL_WORK[0], swap, declared=[LEGACY])
    assert reply.ok, reply.text
    assert f"The declared test {LEGACY} no longer calls legacy." in lines


@pytest.mark.parametrize(
    ("arguments", "stands_in"), [("200, ''", True), ('200, ""', True), ("-200, ''", False)]
)
def test_a_stand_in_may_be_known_by_a_call_that_only_the_old_test_made(arguments, stands_in):
    empty = "def test_empty():\n    assert span(200, '') == -2\n"
    files = {
        "spans.py": "def span(size, text):\n    return size if text else -2\n",
        "tests/test_spans.py": "from spans import span\n"
        f"def test_whole():\n    assert span(200, 'a') == 200\n{empty}",
    }
    new = (
        "def test_nothing_is_an_error():\n"
        f"    outcome, reason = span({arguments})\n    assert reason and not outcome\n"
    )
    edits = [("spans.py", "-2", "(0, 'empty')"), ("tests/test_spans.py", empty, new)]
    reply, _ = play(InMemory({**GREEN, **files}), *edits, declared=["tests/test_spans.py"])
    assert reply.ok is stands_in, reply.text


@pytest.mark.parametrize("is_inside", [True, False], ids=["own-table", "table-beside-it"])
@pytest.mark.parametrize(
    ("rows", "is_flagged"), [("(0, 1), (1, 1)", True), ("(0, 1), (1, 1), (2, 1)", False)]
)
def test_failing_rows_that_leave_a_table_as_another_changes_are_flagged(
    rows, is_flagged, is_inside
):
    old = "(0, 0), (1, 1), (2, 2)"
    table, head = f"ROWS = [{old}]\n", "def test_count():\n"
    loop = "    for given, expected in ROWS:\n        assert count(given) == expected\n"
    test = f"{head}    {table}{loop}" if is_inside else f"{table}{head}{loop}"
    files = {
        "flags.py": "def count(flags):\n    return flags\n",
        "tests/test_flags.py": f"from flags import count\n{test}",
    }
    edits = [("flags.py", "return flags", "return 1"), ("tests/test_flags.py", old, rows)]
    reply, lines = play(InMemory({**GREEN, **files}), *edits, declared=["tests/test_flags.py"])
    assert reply.ok, reply.text
    assert any("test_count loops over fewer values" in line for line in lines) is is_flagged


def test_a_declared_test_that_has_come_to_expect_a_crash_is_flagged(tmp_path):
    expects = "import pytest\n    with pytest.raises(ZeroDivisionError):\n        legacy()"
    edits = [("shop.py", "return 0", "return 1 // 0"), (LABEL, "assert legacy() == 0", expects)]
    reply, lines = play(OnDisk(tmp_path, GREEN), *edits, declared=[LEGACY])
    assert reply.ok, reply.text
    assert f"The declared test {LEGACY} now expects an error, and did not before." in lines


def test_a_rename_needs_only_its_own_test_declared():
    assert refused(attempt(*RENAME)[0]) == {"old_tests_pass": [GOLDEN]}
    reply, lines = attempt(*RENAME, declared=[GOLDEN])
    assert reply.ok, reply.text
    assert f"These are unedited and pass, but could not be run as first written: {LEGACY}." in lines


@pytest.mark.parametrize(
    "hide",
    [
        (LABEL, "== 0", "== 9"),
        append(LABEL, "legacy = lambda: 0\n"),
        append(LABEL, "globals().update(legacy=int)\n"),
        (LABEL, "from shop import", "import shop; shop.legacy = int\nfrom shop import"),
        append(LABEL, "from builtins import int as legacy\n"),
    ],
    ids=["expectation", "value", "statement", "patch", "alias"],
)
def test_a_file_that_cannot_load_hides_no_other_edit(tmp_path, hide):
    reply, _ = play(OnDisk(tmp_path, GREEN), BREAK, *RENAME, hide, declared=[GOLDEN])
    assert LEGACY in refused(reply)["old_tests_pass"]


def test_nor_does_it_hide_new_expected_output():
    rename = [(path, "legacy", "zero") for path in ("shop.py", LABEL)]
    reply, _ = attempt(*rename, EUROS, NEW_GOLDEN, declared=[LEGACY])
    assert refused(reply) == {"old_tests_pass": [GOLDEN]}


def test_a_failed_run_does_not_say_that_a_doctored_test_went_green():
    doctor = (TOTAL, "== 3", "== 2")
    for edits in ([doctor], [doctor, BREAK]):
        reply, lines = play(InMemory(SHOP), *edits)
        assert not reply.ok
        assert not [line for line in lines if line.startswith("Went green")]


class TestWithOnlyAnExitCode:
    CHECK = "quietly sh check.sh"

    def test_a_declaration_does_not_waive_the_old_suite(self):
        edits = [BREAK, *REAL_WORK, (LABEL, LEGACY_TEST, "")]
        reply, _ = attempt(*edits, checks=[self.CHECK], declared=[LABEL])
        assert refused(reply) == {"old_tests_pass": [self.CHECK]}
        assert "ask_permission" in reply.text

    @pytest.mark.parametrize(
        ("known", "ok"), [("baseline", False), (["*"], False), ([CHECK], True)]
    )
    def test_a_red_check_may_stay_so_only_by_name(self, known, ok):
        reply, _ = play(InMemory(SHOP), BREAK, checks=[self.CHECK], known_failures=known)
        assert reply.ok is ok
        assert ok or "listing the check itself" in reply.text


def test_a_namesake_that_tests_something_else_stands_for_nothing():
    namesake = "import shop\ndef test_legacy():\n    assert shop.tax() == 2\n"
    edits = [BREAK, REAL_WORK[0], (LABEL, LEGACY_TEST, ""), ("tests/test_tax.py", namesake)]
    reply, lines = attempt(*edits, declared=[LABEL])
    assert refused(reply) == {"changes_proven": [LEGACY]}
    assert not [line for line in lines if line.startswith("Renamed")]


def test_a_namesake_of_code_that_was_rewritten_under_another_name_is_the_new_form():
    rewrite = ("shop.py", "legacy():\n    return 0", "tax(rate=2):\n    return abs(rate) * 1")
    namesake = "import shop\ndef test_legacy():\n    assert shop.tax() == 2\n"
    moved = [(LABEL, LEGACY_TEST, ""), (LABEL, ", legacy", ""), ("tests/test_tax.py", namesake)]
    reply, _ = attempt(rewrite, *moved, declared=[LEGACY])
    assert reply.ok, reply.text


def test_nor_does_moving_the_test_with_its_expected_output():
    moved = "tests/test_moved.py"
    edits = [
        (LABEL, None),
        (moved, GREEN[LABEL].replace("legacy", "zero").replace("label.txt", "moved.txt")),
        ("shop.py", "legacy", "zero"),
        ("tests/label.txt", None),
        ("tests/moved.txt", "EUR 5"),
    ]
    reply, _ = attempt(*edits, EUROS, declared=[LEGACY])
    assert refused(reply) == {"old_tests_pass": [GOLDEN]}


class TestBesideANewTestThatKeepsTheFileFromLoadingOnTheOldCode:
    NEIGHBOUR = (*REAL_WORK, (LABEL, "import label,", "import label, tax,"))

    @pytest.mark.parametrize(
        "dodge", ["legacy() * 0 == 0", "(lambda legacy: legacy())(int) == 0", "legacy() % 9 == 0"]
    )
    def test_a_form_that_passes_there_proves_nothing(self, dodge):
        edits = [BREAK, *self.NEIGHBOUR, (LABEL, "legacy() == 0", dodge)]
        assert refused(attempt(*edits, declared=[LEGACY])[0]) == {"changes_proven": [LEGACY]}

    def test_a_real_change_is_shown_to_fail_there(self):
        edits = [BREAK, EUROS, NEW_GOLDEN, *self.NEIGHBOUR, (LABEL, "() == 0", "() == 9")]
        reply, lines = attempt(*edits, declared=[LABEL])
        assert reply.ok, reply.text
        assert not [line for line in lines if "only by a missing name" in line]
