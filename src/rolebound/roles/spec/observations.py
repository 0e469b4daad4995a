"""Observations: the values that checks read from an attempt's outputs."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rolebound.roles.spec.actions import Observation
from rolebound.roles.spec.records.graph import File
from rolebound.roles.spec.records.rules import compare, result
from rolebound.roles.spec.records.strict_json import MAX_JSON_BYTES, dump, parse, select
from rolebound.roles.spec.terms import Check

MAX_OBSERVATION = 1 << 20


def check_result(
    root: str, check: Check, source: Observation, kept: Mapping[str, File]
) -> dict[str, Any]:
    """Judge one check. `kept` maps the path of each output to its preserved copy."""
    try:
        observed = _observe(root, check, source, kept)
    except LookupError as missing:
        return result(check.id, None, ("unable_to_determine", missing.args[0]))
    return result(check.id, observed, compare(observed, check.expected, check.rule))


def _observe(root: str, check: Check, source: Observation, kept: Mapping[str, File]) -> Any:
    if not (file := kept.get(source.path)):
        raise LookupError(f"{source.path} was not written.")
    if check.rule["category"] == "exact_bytes":
        return {"sha256": file.sha256}
    if file.size > MAX_JSON_BYTES:
        raise LookupError(f"{source.path} is too large to read an observation from.")
    value, findings = parse(Path(root, file.path).read_bytes(), source.path)
    if findings:
        raise LookupError(str(findings[0]))
    try:
        observed = select(value, source.pointer)
    except LookupError:
        raise LookupError(f"{source.path} has nothing at {source.pointer}.") from None
    # A comparison record holds it seven levels down.
    if len(nested := dump([[[[[[[observed]]]]]]])) > MAX_OBSERVATION or parse(nested, "")[1]:
        raise LookupError(f"The observation in {source.path} is too large or deep for a record.")
    return observed
