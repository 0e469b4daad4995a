"""The three rules by which an observation is compared with what was expected."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from typing import Any, Literal

from rolebound.roles.spec.records.kinds import RULE
from rolebound.roles.spec.records.shapes import Walk

Verdict = tuple[Literal["pass", "fail", "unable_to_determine"], str]
"""An outcome and its reason."""


def compare(observed: Any, expected: Any, rule: Mapping[str, Any]) -> Verdict:
    if rule["category"] == "numerical":
        return _numerical(observed, expected, rule)
    if rule["category"] == "exact_bytes":
        observed, expected = _digest(observed), _digest(expected)
        if observed is None or expected is None:
            return "unable_to_determine", "Bytes are given as text, or as an object with a sha256."
    if equal(observed, expected):
        return "pass", f"Equal by {rule['category']}."
    return "fail", f"Not equal by {rule['category']}."


def result(check: str, observed: Any, verdict: Verdict) -> dict[str, Any]:
    return {"check_id": check, "outcome": verdict[0], "observed": observed, "detail": verdict[1]}


def equal(left: Any, right: Any) -> bool:
    """Key order is ignored. True is not 1, -0 is not 0, null is not absent, and 1 is 1.0."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if _is_number(left) and _is_number(right):
        return bool(left == right) and math.copysign(1, left) == math.copysign(1, right)
    return type(left) is type(right) and bool(left == right)


def as_rule(value: Any) -> dict[str, Any] | None:
    """A decision's free value as a Rule with its keys in order, if it is one."""
    if not isinstance(value, dict):
        return None
    order = ["category", *RULE.shapes.get(str(value.get("category")), ())]
    rule: dict[str, Any] = dict.fromkeys(order) | value
    if isinstance(rule.get("checker_ref"), dict):
        rule["checker_ref"] = dict(sorted(rule["checker_ref"].items()))
    walk = Walk("")
    walk.check(rule, RULE, "")
    return None if walk.findings else rule


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _digest(value: Any) -> Any:
    if isinstance(value, str):
        return hashlib.sha256(value.encode()).hexdigest()
    return value.get("sha256") if isinstance(value, dict) else None


def _numerical(observed: Any, expected: Any, rule: Mapping[str, Any]) -> Verdict:
    metric, tolerance = rule["metric"], rule["tolerance"]
    if not (
        metric in ("absolute_error", "relative_error")
        and _is_number(tolerance)
        and rule["zero_policy"] in ("exact", "reject")
        and (rule["nonfinite_policy"], rule["alignment"]) == ("reject", "position")
    ):
        return "unable_to_determine", "This numerical rule is not one that can be computed."
    got, wanted = (v if isinstance(v, list) else [v] for v in (observed, expected))
    if not all(_is_number(number) and math.isfinite(number) for number in got + wanted):
        return "unable_to_determine", "Only a finite number or a flat list of them is compared."
    if isinstance(observed, list) != isinstance(expected, list) or len(got) != len(wanted):
        return "fail", "The shapes differ."
    relative = metric == "relative_error"
    if relative and rule["zero_policy"] == "reject" and 0 in wanted:
        return "unable_to_determine", "The rule rejects a relative error at a zero reference."
    for index, (number, reference) in enumerate(zip(got, wanted, strict=True)):
        if relative and reference == 0:
            within = equal(number, reference)
        else:
            error = abs((number - reference) / (reference if relative else 1))
            within = error <= tolerance if rule["boundary"] == "inclusive" else error < tolerance
        if not within:
            return "fail", f"Value {index}, {number}, is beyond the {metric} of {tolerance}."
    return "pass", f"Within the {metric} of {tolerance}."
