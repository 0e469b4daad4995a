"""The three rules by which an observation is compared with what was expected."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from typing import Any, Literal

from rolebound.roles.spec.records.kinds import RULE
from rolebound.roles.spec.records.shapes import Walk

CheckOutcome = tuple[Literal["pass", "fail", "unable_to_determine"], str]
"""How a check came out, and why."""


def compare(observed: Any, expected: Any, rule: Mapping[str, Any]) -> CheckOutcome:
    if rule["category"] == "numerical":
        return _numerical(observed, expected, rule)
    if rule["category"] == "exact_bytes":
        observed, expected = _digest(observed), _digest(expected)
        if observed is None or expected is None:
            return "unable_to_determine", "Bytes are given as text, or as an object with a sha256."
    if equal(observed, expected):
        return "pass", f"Equal by {rule['category']}."
    return "fail", f"Not equal by {rule['category']}."


def result(check: str, observed: Any, outcome: CheckOutcome) -> dict[str, Any]:
    """A check's result, as records hold it."""
    return {"check_id": check, "outcome": outcome[0], "observed": observed, "detail": outcome[1]}


def equal(left: Any, right: Any) -> bool:
    """Key order is ignored. True is not 1, -0 is not 0, null is not absent, and 1 is 1.0."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if all(map(_is_number, (left, right))):
        return _same_number(left, right)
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


def _same_number(left: float, right: float) -> bool:
    return left == right and math.copysign(1, left) == math.copysign(1, right)


def _digest(value: Any) -> Any:
    if isinstance(value, str):
        return hashlib.sha256(value.encode()).hexdigest()
    return value.get("sha256") if isinstance(value, dict) else None


def _numerical(observed: Any, expected: Any, rule: Mapping[str, Any]) -> CheckOutcome:
    if not _is_computable(rule):
        return "unable_to_determine", "This numerical rule is not one that can be computed."
    numbers, references = _as_list(observed), _as_list(expected)
    if not all(map(_is_finite, numbers + references)):
        return "unable_to_determine", "Only a finite number or a flat list of them is compared."
    if isinstance(observed, list) != isinstance(expected, list) or len(numbers) != len(references):
        return "fail", "The shapes differ."
    metric, tolerance = rule["metric"], rule["tolerance"]
    if metric == "relative_error" and rule["zero_policy"] == "reject" and 0 in references:
        return "unable_to_determine", "The rule rejects a relative error at a zero reference."
    for index, (number, reference) in enumerate(zip(numbers, references, strict=True)):
        if not _is_within_tolerance(number, reference, rule):
            return "fail", f"Value {index}, {number}, is beyond the {metric} of {tolerance}."
    return "pass", f"Within the {metric} of {tolerance}."


def _is_computable(rule: Mapping[str, Any]) -> bool:
    return (
        rule["metric"] in ("absolute_error", "relative_error")
        and _is_number(rule["tolerance"])
        and rule["zero_policy"] in ("exact", "reject")
        and (rule["nonfinite_policy"], rule["alignment"]) == ("reject", "position")
    )


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_finite(value: Any) -> bool:
    return _is_number(value) and math.isfinite(value)


def _is_within_tolerance(number: float, reference: float, rule: Mapping[str, Any]) -> bool:
    relative = rule["metric"] == "relative_error"
    if relative and reference == 0:
        return equal(number, reference)
    error = abs((number - reference) / (reference if relative else 1))
    tolerance: float = rule["tolerance"]
    return error <= tolerance if rule["boundary"] == "inclusive" else error < tolerance
