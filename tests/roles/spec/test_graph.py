"""Bad input gets a finding with its file and pointer, and all findings come at once."""

import hashlib
import os
import random
import tracemalloc

import pytest
from attrs import evolve

from rolebound.roles.spec.records import graph as graphs
from rolebound.roles.spec.records import strict_json
from rolebound.roles.spec.records.readiness import obstacles
from tests.roles.spec.support import DRAFT, Meddlers, both, put

STEP = ".vibe2spec/records/step/summarise/r1.json"
ZEROS = "0" * 64


def found(graph):
    return {(finding.code, finding.pointer) for finding in graph.findings}


def listing(people, *paths, id="list"):
    entries = [{"path": path, "sha256": ZEROS, "size_bytes": 1} for path in paths]
    return people.record("snapshot", id, purpose="A list.", entries=entries)["path"]


@pytest.mark.parametrize(
    ("data", "code", "pointer"),
    [
        (b'{"a": {"b/c": 1, "b/c": 2}}', "duplicate-key", "/a/b~1c"),
        (b"\xef\xbb\xbf{}", "bom", ""),
        (b'{"a": ["caf\xe9"]}', "invalid-utf8", "/a/0"),
        (b'{"a": \xe9}', "invalid-utf8", ""),
        ("{}".encode("utf-16"), "invalid-utf8", ""),
        (b'{"a": "\\ud800"}', "invalid-utf8", "/a"),
        (b'{"a": 1', "invalid-json", ""),
        (b"", "invalid-json", ""),
        (b"[NaN]", "invalid-number", "/0"),
        (b"[0.10000000000000001]", "invalid-number", "/0"),
        (b"[9007199254740992]", "invalid-number", "/0"),
        (b"[1e-99999999999999999999999]", "invalid-number", "/0"),
        (b"[" + b"9" * 5000 + b"]", "invalid-number", "/0"),
        (b"[" * 65 + b"]" * 65, "limit-exceeded", "/0" * 64),
        (b"[" * 500_000, "limit-exceeded", ""),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_json_that_upstream_refuses_is_refused(data, code, pointer):
    [finding] = strict_json.parse(data, "x.json")[1]
    assert (finding.code, finding.path, finding.pointer) == (code, "x.json", pointer)
    assert ("cannot be forgiven" in finding.message) == (code in ("bom", "invalid-utf8"))


def test_json_at_the_edge_of_the_rules_is_read():
    text = b'[9007199254740991, 1.0, 1e2, 0.1, -0, "\\ud83d\\ude00", ' + b"[" * 63 + b"]" * 64
    value, findings = strict_json.parse(text.replace(b", ", b",\r\n\t"), "x.json")
    assert not findings
    assert repr(value[:6]) == "[9007199254740991, 1, 100, 0.1, -0.0, '😀']"


def test_a_pointer_selects_a_part():
    assert strict_json.select({"a/b": [0, {"~": 7}]}, "/a~1b/1/~0") == 7
    for pointer in ("/x", "/a/-1", "/a/2", "/a/0/b"):
        with pytest.raises(LookupError):
            strict_json.select({"a": [0]}, pointer)


def reordered(record):
    record["content"] = dict(reversed(record["content"].items()))


@pytest.mark.parametrize(
    ("id", "edit", "code", "pointer"),
    [
        ("bounds", put("/schema_version", 2), "unknown-version", "/schema_version"),
        ("bounds", put("/schema_version", True), "unknown-version", "/schema_version"),
        ("bounds", put("/kind", "wish"), "invalid-enumeration", "/kind"),
        ("bounds", put("/id", "Bounds"), "invalid-identifier", "/id"),
        ("bounds", put("/revision", 0), "invalid-integer", "/revision"),
        ("bounds", put("/content", []), "invalid-type", "/content"),
        ("bounds", put("/project_id", "other"), "context-conflict", "/project_id"),
        ("bounds", put("/context", "example"), "record-inconsistency", "/author"),
        ("bounds", put("/id", "locale"), "duplicate-identity", "/id"),
        ("bounds", both(put("/id", "project"), put("/revision", 9)), "duplicate-identity", "/kind"),
        ("bounds", reordered, "invalid-field-order", "/content"),
        ("bounds", put("note", "x"), "unknown-field", "/content/note"),
        ("bounds", lambda r: r["content"].pop("rationale"), "missing-field", "/content/rationale"),
        ("bounds", put("selection", None), "invalid-type", "/content/selection"),
        (
            "bounds",
            put("selection/mode", "guess"),
            "invalid-enumeration",
            "/content/selection/mode",
        ),
        ("bounds", put("options", {}), "invalid-type", "/content/options"),
        ("summarise", put("checks/1/id", "count"), "duplicate-value", "/content/checks/1"),
        ("summarise", put("outputs", []), "empty-value", "/content/outputs"),
        ("summarise", put("outputs/0/path", "a/../b"), "invalid-path", "/content/outputs/0/path"),
        ("summarise", put("outputs/0/path", "a\\b"), "invalid-path", "/content/outputs/0/path"),
        (
            "summarise",
            put("checks/1/rule/tolerance", -1),
            "invalid-number",
            "/content/checks/1/rule/tolerance",
        ),
        (
            "summarise",
            put("paired_validation/mode", "enabled"),
            "record-inconsistency",
            "/content/paired_validation/unit_ids",
        ),
        (
            "summarise",
            lambda r: r["content"].update(unit_refs=r["content"]["input_refs"]),
            "wrong-kind",
            "/content/unit_refs/0",
        ),
        ("spec-snapshot", put("entries/0/size_bytes", 1), "size-mismatch", "/content/entries/0"),
        (
            "spec-snapshot",
            lambda r: r["content"]["entries"].reverse(),
            "record-inconsistency",
            "/content/entries",
        ),
        ("review-", put("reviewer/context_id", "x"), "record-inconsistency", "/content/reviewer"),
        ("project", put("step_order", ["x"]), "record-inconsistency", "/content/states"),
        (
            "project",
            put("current_step_id", "x"),
            "record-inconsistency",
            "/content/current_step_id",
        ),
        (
            "project",
            put("states/0/blocked_by", ["x"]),
            "record-inconsistency",
            "/content/states/0/blocked_by",
        ),
        (
            "project",
            put("project_settings", {"A": None}),
            "invalid-identifier",
            "/content/project_settings/A",
        ),
    ],
)
def test_a_record_of_the_wrong_shape_is_refused(people, id, edit, code, pointer):
    people.edits[id] = edit
    assert (code, pointer) in found(people.graph(people.specify(1)))


def test_a_draft_may_leave_any_value_null(people):
    people.edits["summarise"] = both(DRAFT, put("outputs", None), put("checks/0/rule", None))
    assert not people.graph(people.specify(1)).findings


def test_a_ref_inside_a_free_value_is_no_link(people):
    decision = people.decide("source", "Which?", {"path": "gone", "sha256": ZEROS})
    assert not people.graph(decision["path"]).findings


def test_one_changed_byte_in_any_file_is_named(people):
    project = people.specify(1)
    paths = set(people.graph(project).files) - {project}
    assert paths == people.reach(project) - {project}
    for path in paths:
        original = (people.root / path).read_bytes()
        (people.root / path).write_bytes(original[:-1] + b" ")
        findings = people.graph(project).findings
        assert {finding.code for finding in findings} == {"digest-mismatch"}
        assert all(finding.message.startswith(f"{path} has changed") for finding in findings)
        (people.root / path).write_bytes(original)


def test_all_findings_come_at_once(people):
    project = people.specify(1)
    (people.root / "docs/tasks.md").unlink()
    step = people.root / STEP
    step.write_bytes(b"\xef\xbb\xbf" + step.read_bytes().replace(b'"title"', b'"title":1,"title"'))
    codes = {finding.code for finding in people.graph(project).findings}
    assert codes == {"missing-reference", "bom", "duplicate-key", "digest-mismatch"}


@pytest.mark.parametrize("linked", ["data", "data/readings.csv"])
def test_a_symlink_is_refused_even_to_the_same_bytes(people, linked):
    project = people.specify(1)
    (people.root / linked).rename(people.root / "moved")
    (people.root / linked).symlink_to(people.root / "moved")
    assert ("symlink", "/content/input_refs/0") in found(people.graph(project))


def test_a_pipe_is_refused_without_being_opened(people):
    os.mkfifo(people.root / "pipe")
    assert found(people.graph(listing(people, "pipe"))) == {
        ("missing-reference", "/content/entries/0")
    }


def test_a_cycle_is_refused(people):
    first = listing(people, ".vibe2spec/records/snapshot/second/r1.json", id="first")
    second = listing(people, first, id="second")
    [cycle] = [f for f in people.graph(first).findings if f.code == "reference-cycle"]
    assert (cycle.path, cycle.pointer) == (second, "/content/entries/0")


def test_paths_that_differ_only_by_case_are_refused(people):
    people.file("A", "x"), people.file("a", "x")
    assert ("path-alias", "") in found(people.graph(listing(people, "A", "a")))


def test_a_file_outside_is_read_only_when_the_host_lists_it(tmp_path):
    people, outside = Meddlers(tmp_path / "project"), str(tmp_path.resolve() / "big.csv")
    people.file(outside, "x")
    snapshot = people.approve("x", [outside])[0]["path"]
    assert found(people.graph(snapshot)) == {("invalid-path", "/content/entries/0")}
    assert not people.graph(snapshot, external=[outside]).findings


def test_any_json_file_that_is_listed_must_be_strict(people):
    people.file("out.json", '{"a": ')
    assert ("invalid-json", "") in found(people.graph(listing(people, "out.json")))


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 5), ("MAX_REFS", 9)])
def test_reading_stops_at_a_limit(people, monkeypatch, limit, value):
    monkeypatch.setattr(graphs, limit, value)
    graph = people.graph(people.specify(1))
    assert [finding.code for finding in graph.findings] == ["limit-exceeded"]
    assert len(graph.files) <= value


def test_an_oversized_record_is_refused_unread_but_data_of_that_size_is_hashed(people):
    with (people.root / "big.json").open("wb") as big:
        big.truncate(strict_json.MAX_JSON_BYTES + 1)
    graph = graphs.load(str(people.root), graphs.entry("big.json", "project"))
    assert (found(graph), graph.files) == ({("limit-exceeded", "")}, {})
    assert not people.graph("big.json").findings


@pytest.mark.parametrize("mebibytes", [32, pytest.param(3072, marks=pytest.mark.slow)])
def test_data_is_hashed_in_constant_memory(people, mebibytes):
    with (people.root / "big.bin").open("wb") as big:
        big.truncate(mebibytes << 20)
    tracemalloc.start()
    file = people.graph("big.bin").files["big.bin"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    expected, block = hashlib.sha256(), bytes(1 << 20)
    for _ in range(mebibytes):
        expected.update(block)
    assert (file.sha256, file.size) == (expected.hexdigest(), mebibytes << 20)
    assert peak < 2 << 20


def test_a_remembered_digest_does_not_hide_an_edit_that_keeps_size_and_mtime(people, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 2**40)
    place, root = people.root / people.file("a", "one")["path"], str(people.root)
    before, status = graphs.fingerprint(root, "a"), place.stat()
    while place.stat().st_ctime_ns == status.st_ctime_ns:
        place.write_text("two")
        os.utime(place, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert graphs.fingerprint(root, "a") != before


def places(value, at=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield f"{at}/{key}"
            yield from places(item, f"{at}/{key}")


@pytest.mark.parametrize("cases", [40, pytest.param(1500, marks=pytest.mark.slow)])
def test_any_one_wrong_value_gives_findings_and_never_a_crash(people, cases):
    project, chance = people.specify(1), random.Random(5)
    sound = people.graph(project)
    for _ in range(cases):
        path = chance.choice(sorted(sound.records))
        record = people.read(path)
        value = chance.choice([None, None, None, None, [], {}, "", "x", 0, True, [None]])
        put(chance.choice([*places(record["content"], "/content"), "/author"]), value)(record)
        record["lifecycle"] = chance.choice(["draft", "draft", "frozen"])
        people.save("changed.json", record)
        changed = people.graph("changed.json")
        if not changed.findings:
            # Judge it in place, as if everything that refers to it had its new fingerprint.
            swapped = sound.records | {path: evolve(changed.records["changed.json"], path=path)}
            found = list(obstacles(evolve(sound, records=swapped), swapped[project]))
            assert found or record["lifecycle"] == "frozen"
