import runpy
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rolebound import roles
from rolebound.testing import simulate
from tests.testing.publisher import publisher

ROOT = Path(__file__).parents[2]
MARKUP = '<b>"x"|`y`\\N&amp;$$'


def drawn(dot):
    """The text of each arrow, by the titles of its ends, and of each box, as Graphviz has it."""
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed.")
    done = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    assert not done.stderr
    parts = defaultdict(list)
    for group in ElementTree.fromstring(done.stdout).findall("*/{*}g"):
        lines = [" ".join(text.text.split()) for text in group.findall("{*}text")]
        parts[group.findtext("{*}title")] += lines
    return {
        tuple("".join(parts[end][:1]) for end in name.split("->")): lines
        for name, lines in parts.items()
    }


def test_guards_are_on_the_arrows():
    picture = drawn(publisher.diagram("dot"))
    assert picture["drafting", "in_review"] == ["submit [has_words, well_spelt]"]
    assert picture["any live state", "waiting"] == ["ask"]
    assert picture["waiting", "where it asked"] == ["answer [names_an_open_request]"]


def test_mermaid_dashes_what_is_not_the_workers():
    text = publisher.diagram()
    assert 'n1 --- a1["submit [has_words,<br>well_spelt]"]:::move --> n2' in text
    assert 'n2 -.- a2["approve"]:::move -.-> n3' in text


@pytest.mark.parametrize("name", roles.__all__)
def test_nothing_of_a_built_in_role_is_left_out(name):
    role = getattr(roles, name)
    words = {*role.machine.states, *role.triggers}
    words |= {guard.name for move in role.moves for guard in move.guards}
    shown = " ".join(line for lines in drawn(role.diagram("dot")).values() for line in lines)
    assert [word for word in words if word not in shown or word not in role.diagram()] == []


def test_a_run_shows_its_path_and_where_it_was_refused():
    sim = simulate(publisher)
    sim.call("submit", title="A")
    sim.call("submit", title="A")
    sim.write("post.md", "Hello")
    sim.call("submit", title="A")
    picture = drawn(sim.run.diagram("dot"))
    assert picture["refused",] == ["refused", "1, 2: submit [has_words]"]
    assert picture["drafting", "in_review"] == ["3: submit"]
    assert ("drafting", "refused") in picture
    assert ("approved",) not in picture


def test_an_observed_run_shows_what_would_have_been_refused():
    sim = simulate(publisher, observe_only=True)
    sim.call("submit", title="A")
    assert "1: submit [has_words] (not enforced)" in sim.run.diagram("dot")


def test_a_models_words_stay_text():
    sim = simulate(publisher)
    sim.call(MARKUP)
    assert drawn(sim.run.diagram("dot"))["refused",][1] == f"1: {MARKUP} [unknown_action]"
    [label] = [line for line in sim.run.diagram().splitlines() if "unknown_action" in line]
    assert label.count("<b>") == 1
    assert label.count('"') == 2
    assert not set(label) & set("|`\\&$")


def test_a_long_run_makes_a_small_picture():
    sim = simulate(publisher.with_budget(refusals=None))
    for number in range(200):
        sim.call("submit", title="A")
        sim.call(f"guess_{number}")
    assert len(sim.run.diagram()) < 1500
    assert "and 189 more" in sim.run.diagram()


def test_both_show_in_a_notebook():
    for value in (publisher, simulate(publisher).run):
        assert value._repr_markdown_() == f"```mermaid\n{value.diagram()}```\n"


def test_an_unknown_format_is_an_error():
    with pytest.raises(ValueError, match='"mermaid" or "dot"'):
        publisher.diagram("png")


def test_the_generated_docs_are_current():
    script = runpy.run_path(str(ROOT / "scripts" / "generate_docs.py"))
    written = {page.name: page.read_text("utf-8") for page in script["FOLDER"].glob("*.md")}
    assert written == script["pages"](), "Run scripts/generate_docs.py."
