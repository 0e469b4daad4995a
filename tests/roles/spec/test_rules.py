import hashlib

import pytest

from examples.spec_people import EXACT
from rolebound.roles.spec.records.rules import as_rule, compare

UNKNOWN = "unable_to_determine"
CLOSE = {
    "category": "numerical",
    "metric": "absolute_error",
    "tolerance": 0.5,
    "boundary": "inclusive",
    "zero_policy": "exact",
    "nonfinite_policy": "reject",
    "alignment": "position",
    "checker_ref": {"path": "check.md", "sha256": "0" * 64},
}
RELATIVE = {"metric": "relative_error"}


@pytest.mark.parametrize(
    ("observed", "expected", "outcome"),
    [
        ({"a": 1, "b": [2.0]}, {"b": [2], "a": 1}, "pass"),
        ([1, 2], [2, 1], "fail"),
        ([1], [1, 1], "fail"),
        ({"a": None}, {}, "fail"),
        (True, 1, "fail"),
        (-0.0, 0, "fail"),
        ("1", 1, "fail"),
    ],
)
def test_exact_json(observed, expected, outcome):
    assert compare(observed, expected, EXACT)[0] == outcome


@pytest.mark.parametrize(
    ("observed", "expected", "changes", "outcome"),
    [
        (1.5, 1, {}, "pass"),
        (1.5, 1, {"boundary": "exclusive"}, "fail"),
        ([1, 2.75], [1, 2], {}, "fail"),
        ([1], 1, {}, "fail"),
        ([1], [1, 2], {}, "fail"),
        (-150, -100, RELATIVE, "pass"),
        (0.25, 0.1, RELATIVE, "fail"),
        (0, 0, RELATIVE, "pass"),
        (1e-300, 0, RELATIVE, "fail"),
        (0, 0, RELATIVE | {"zero_policy": "reject"}, UNKNOWN),
        (True, 1, {}, UNKNOWN),
        ([[1]], [[1]], {}, UNKNOWN),
        (float("nan"), 1, {}, UNKNOWN),
        (1, 1, {"metric": "rmse"}, UNKNOWN),
        (1, 1, {"tolerance": "0.5"}, UNKNOWN),
        (1, 1, {"alignment": "sorted"}, UNKNOWN),
    ],
)
def test_numerical(observed, expected, changes, outcome):
    assert compare(observed, expected, CLOSE | changes)[0] == outcome


def test_exact_bytes_are_expected_as_text_or_as_a_digest():
    observed, rule = {"sha256": hashlib.sha256(b"a\n").hexdigest()}, {"category": "exact_bytes"}
    outcomes = [compare(observed, each, rule)[0] for each in ("a\n", observed, "a\r\n", 7)]
    assert outcomes == ["pass", "pass", "fail", UNKNOWN]


def test_a_decided_value_is_a_rule_whatever_the_order_of_its_keys():
    assert list(as_rule(dict(reversed(CLOSE.items())))) == list(CLOSE)
    assert [as_rule(value) for value in (1, {}, {"category": "numerical"})] == [None] * 3
