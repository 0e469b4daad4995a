"""The settings table, held against the commands and the files."""

import shlex

import pytest

from rolebound.roles.spec import Call, Setting, Submit
from rolebound.roles.spec.passed_values import contradictions
from tests.roles.spec.support import SCRIPT, TWO_PASS, WORK, both, put, refused, work

LAST_LINE = TWO_PASS.count("\n")


def said_of(name, value, source, *lines, others=()):
    rows = [Setting(n, v, "decision", source, SCRIPT) for n, v in [(name, value), *others]]
    commands = tuple(Call(tuple(shlex.split(line))) for line in lines)
    plan = Submit(settings=tuple(rows), commands=commands, observations=(), runtime="Python")
    return " ".join(contradictions(rows[0], plan, declined=["mean"]))


@pytest.mark.parametrize(
    ("name", "value", "source", "line", "said"),
    [
        ("threshold", 1, "command line", "python fit.py 0.9", "no command has that argument"),
        ("threshold", 1, "sys.argv[2]", "python v1.py 1/a.csv 10 -1", "no command has"),
        ("threshold", 1, "--limit", "python fit.py", "no command has"),
        ("threshold", 1, "a constant", "python fit.py --threshold 0.9", "passes 0.9"),
        ("threshold", 1, "CLI", "python fit.py --threshold=0.9 --jobs 1", "passes 0.9"),
        ("threshold", 1, "CLI", "python fit.py --threshold -1", "passes -1"),
        ("threshold", 1, "CLI", "python fit.py --threshold 1 --threshold 2", "passes 2"),
        ("threshold", "1", "CLI", "make threshold=2", "passes 2"),
        ("min_ppm", 1, "CLI", "sh -c 'python fit.py --min-ppm \"0.9\"; true'", "passes 0.9"),
        ("method", "median", "CLI", "python fit.py --method mean", "passes mean"),
        ("centre", True, "CLI", "python fit.py --centre=false", "passes false"),
        ("SEED", 7, "environment", "env SEED=8 python fit.py", "passes 8"),
        ("LC_ALL", "C", "environment", "python fit.py", "no command lists it"),
        ("SEED", 7, "an environment variable", "python fit.py", "no command lists it"),
    ],
)
def test_a_command_that_plainly_says_otherwise_is_caught(name, value, source, line, said):
    assert said in said_of(name, value, source, line)


@pytest.mark.parametrize(
    ("name", "value", "source", "line"),
    [
        ("threshold", 1, "command line", "python fit.py 1.0 0.9"),
        ("threshold", 0.001, "command line", "python fit.py --threshold 1e-3"),
        ("threshold", -1, "command line", "python fit.py --limit=-1"),
        ("threshold", 0.5, "command line", "python fit.py --threshold 50%"),
        ("threshold", 1, "command line", "python fit.py '{\"limit\": 1}'"),
        ("threshold", 1, "command line", "Rscript -e 'fit(threshold=1, n=2)'"),
        ("threshold", 1, "a constant", "head -n 5 data.csv"),
        ("threshold", 1, "the default of --threshold", "python fit.py"),
        ("threshold", 1, "a file named on the command line", "python fit.py fit.toml"),
        ("threshold", 1, "a keyword argument", "python fit.py"),
        ("jobs", 4, "command line", "make -j4"),
        ("memory", 4096, "command line", "sort -S 4G"),
        ("m", "median", "command line", "python -m mean median"),
        ("centre", True, "command line", "python fit.py --centre data.csv"),
        ("method", "Welch's t-test", "command line", "python fit.py --method welch"),
        ("method", "Benjamini-Hochberg", "command line", "Rscript fit.R --method BH"),
        ("encoding", "UTF-8", "command line", "python fit.py --encoding utf8"),
        ("input", "data/a.csv", "command line", "python fit.py --input ../data/a.csv"),
        ("range", [1, 5], "command line", "python fit.py --range 1 5"),
        ("LC_ALL", "C", "environment", "env LC_ALL=C python fit.py"),
        ("TZ", None, "environment", "python fit.py"),
        ("python", "3.11", "environment", "python fit.py"),
    ],
)
def test_other_ways_to_pass_a_value_are_left_to_the_reviewer(name, value, source, line):
    assert said_of(name, value, source, line) == ""


def test_two_programs_may_have_an_option_of_one_name_but_values_may_not_be_swapped():
    lines = ["fit --threshold 1", "plot --threshold 5"]
    assert not said_of("threshold", 1, "CLI", *lines, others=[("plot_threshold", 5)])
    swapped = "fit --threshold 5 --seed 1"
    assert "passes 5" in said_of("threshold", 1, "CLI", swapped, others=[("seed", 5)])


def test_a_table_that_says_1_is_refused_while_the_command_passes_another_number(story):
    reply = story.prepared().run.call("submit", work(put("commands/0/argv/3", "0.9")))
    assert refused(reply) == ["commands_match_settings"]
    assert "threshold is 1 in the table" in reply.text

    following = both(put("commands/0/argv/3", "0.9"), put("settings/0/value", 0.9))
    assert refused(story.run.call("submit", work(following))) == ["settings_are_decided"]
    assert story.run.call("submit", WORK).ok


@pytest.mark.parametrize(
    ("value", "passed", "ok"),
    [("Median", "avg", False), ("Median", "p50", True), ("mid", "p50", True)],
)
def test_a_word_is_refused_only_if_it_names_an_option_that_was_declined(
    start, people, value, passed, ok
):
    names = {"avg": "Mean", "p50": "Median"}
    options = [{"id": id, "label": label, "explanation": label} for id, label in names.items()]
    people.edits["threshold"] = put("options", options)
    plan = work(
        both(put("settings/0/value", value), put("commands/0/argv/3", f"--threshold={passed}"))
    )
    reply = start(value).prepared().run.call("submit", plan)
    assert [reason.code for reason in reply.unmet] == ([] if ok else ["commands_match_settings"])


def test_rewording_the_source_puts_the_argument_before_the_reviewer(story):
    plan = work(both(put("commands/0/argv/3", "0.9"), put("settings/0/source", "a constant")))
    checklist = story.submitted(TWO_PASS, plan).run.handoff.checklist
    assert "Command 1 has approved meanings for: 0.9" in checklist


@pytest.mark.parametrize(
    ("used_at", "said"),
    [
        ("code/missing.py:5", "there is no file code/missing.py"),
        ("missing.py, the filter", "there is no file missing.py"),
        ("the filter in `lib/summarise.py`.", "there is no file lib/summarise.py"),
        (f"{SCRIPT}:3 and src/fit.cpp#L3", "there is no file src/fit.cpp"),
        (f"{SCRIPT}:{LAST_LINE + 1}", f"has no line {LAST_LINE + 1}"),
        ("summarise.py, line 99", "has no line 99"),
    ],
)
def test_a_use_site_that_does_not_exist_is_refused(story, used_at, said):
    reply = story.prepared().run.call("submit", work(put("settings/0/used_at", used_at)))
    assert refused(reply) == ["use_sites_exist"]
    assert said in reply.text


def test_a_use_site_may_be_written_as_people_write_it(story, people):
    people.file("code/my helper.py", "one\r\ntwo")
    people.file("code/Makefile", "all:\n")
    sites = [
        f"{SCRIPT}:{LAST_LINE}",
        f"./{SCRIPT}:3-5",
        f"{people.root / SCRIPT}:5:12",
        "summarise.py:main",
        "`summarise.py` (line 5)",
        "code/my helper.py:2",
        "Makefile:1",
        "data/readings.csv:1",
        "results/summary.json:1",
        "the interpreter, e.g. Python 3.11: its start-up",
        "statistics.stdev, on stdin/stdout",
        "pandas/io/parsers/readers.py:620",
        "Node.js",
        "reply.json()",
        "https://example.org/docs/fit.py:3",
    ]
    rows = [WORK["settings"][0] | {"name": site, "used_at": site} for site in sites]
    plan = work(settings=[*WORK["settings"], *rows], runtime="pandas 2.2, and Node.js.")
    reply = story.prepared().run.call("submit", plan)
    assert reply.ok, reply.text


def test_the_preserved_copy_of_a_removed_script_is_no_use_site(story, people):
    people.file("code/old.py", "threshold = 1\n")
    story.submitted().review(finding="Remove old.py.")
    (people.root / "code/old.py").unlink()
    reply = story.run.call("submit", work(put("settings/0/used_at", "old.py:1")))
    assert refused(reply) == ["use_sites_exist"]
