"""SARIF 2.1, which most linters and scanners can write."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from rolebound.runners._results import BadReport, Finding, Report, steady

Json = dict[str, Any]


def read_sarif(text: str) -> Report:
    try:
        log = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadReport(f"is not valid JSON: {error}") from error
    if not isinstance(log, dict) or not str(log.get("version")).startswith("2.1"):
        raise BadReport("is JSON, but not SARIF 2.1")
    if not log.get("runs"):
        raise BadReport("has no run")
    try:
        runs = [_Run(run) for run in log["runs"]]
        return Report(
            findings=tuple(finding for run in runs for finding in run.findings()),
            problems=tuple(problem for run in runs for problem in run.problems()),
        )
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise BadReport(f"is not valid SARIF: {type(error).__name__}: {error}") from error


class _Run:
    def __init__(self, run: Json) -> None:
        self._run = run
        self._driver: Json = run["tool"]["driver"]
        self._tool = self._driver["name"].lower()
        self._invocations: list[Json] = run.get("invocations") or []
        components = [self._driver, *(run["tool"].get("extensions") or ())]
        self._rules = {rule["id"]: rule for each in components for rule in each.get("rules") or ()}

    def findings(self) -> list[Finding]:
        """SARIF does not say which levels make its tool fail. Errors are taken to, and results
        that are given no level. Where there is no error, only warnings can have failed it.
        """
        results = [result for result in self._run.get("results") or () if _stands(result)]
        levels = [self._level(result) for result in results]
        failing = ("", "error") if "error" in levels else ("", "warning")
        return [
            self._finding(r) for r, level in zip(results, levels, strict=True) if level in failing
        ]

    def problems(self) -> Iterator[str]:
        if self._run.get("results") is None:  # An empty list is how a clean run is written.
            yield f"{self._tool} gave no results"
        for invocation in self._invocations:
            notes = [
                *(invocation.get("toolExecutionNotifications") or ()),
                *(invocation.get("toolConfigurationNotifications") or ()),
            ]
            errors = [_text(note, {}) for note in notes if note.get("level") == "error"]
            if errors or invocation.get("executionSuccessful") is False:
                yield ": ".join([f"{self._tool} did not finish", *errors[:1]])

    def _rule(self, result: Json) -> Json:
        reference = result.get("rule") or {}
        id = result.get("ruleId") or reference.get("id")
        index = result.get("ruleIndex", reference.get("index", -1))
        if not id and index >= 0:
            return dict(self._driver["rules"][index])
        return dict(self._rules.get(id, {"id": id or ""}))

    def _level(self, result: Json) -> str:
        rule = self._rule(result)
        overrides = [
            override["configuration"]
            for invocation in self._invocations
            for override in invocation.get("ruleConfigurationOverrides") or ()
            if override["descriptor"].get("id") == rule["id"]
        ]
        sources = [result, *overrides, rule.get("defaultConfiguration") or {}]
        level = next((each["level"] for each in sources if each.get("level")), "")
        if level not in ("", "none", "note", "warning", "error"):
            raise ValueError(f"{level!r} is not a level")
        return str(level)

    def _finding(self, result: Json) -> Finding:
        rule = self._rule(result)
        place = (result.get("locations") or [{}])[0].get("physicalLocation") or {}
        artifact = place.get("artifactLocation") or {}
        if "uri" not in artifact and artifact.get("index", -1) >= 0:
            artifact = self._run["artifacts"][artifact["index"]]["location"]
        strings = (self._driver.get("globalMessageStrings") or {}) | (
            rule.get("messageStrings") or {}
        )
        line = int((place.get("region") or {}).get("startLine") or 0)
        return Finding(
            self._tool, self._path(artifact), str(rule["id"]), _text(result, strings), line=line
        )

    def _path(self, artifact: Json) -> str:
        """Absolute, or else relative to the root, which is what an undefined base stands for."""
        bases = dict(self._run.get("originalUriBaseIds") or {})
        path = ""
        while artifact:
            uri = artifact.get("uri", "")
            part = unquote(urlsplit(uri).path if uri.startswith("file:") else uri)
            path = posixpath.join(part, path) if path else part
            artifact = bases.pop(artifact.get("uriBaseId"), {})  # Each once, in case of a loop.
        return posixpath.normpath(path)


def _stands(result: Json) -> bool:
    """Whether it is a fault that the code has now, and that nobody has accepted."""
    statuses = [each.get("status", "accepted") for each in result.get("suppressions") or ()]
    suppressed = bool(statuses) and set(statuses) == {"accepted"}
    kind = result.get("kind", "fail")
    if kind not in ("fail", "pass", "notApplicable", "informational", "open", "review"):
        raise ValueError(f"{kind!r} is not a kind")
    return bool(kind == "fail") and not suppressed and result.get("baselineState") != "absent"


def _text(holder: Json, strings: Json) -> str:
    message = holder["message"]
    text = message.get("text") or strings.get(message.get("id"), {}).get("text") or message["id"]
    if arguments := message.get("arguments"):
        text = re.sub(r"\{(\d+)\}", lambda match: arguments[int(match[1])], text)
    return steady(text)
