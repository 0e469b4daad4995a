"""The reader of a feature's brief from a pi-missions run directory."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from rolebound import BriefError
from rolebound.files import file_digest, read_limited
from rolebound.roles.mission.brief import MissionBrief
from rolebound.text import listing

Record = Mapping[str, Any]

MAX_FILE_SIZE = 16 << 20


def read_brief(run_directory: str | os.PathLike[str], /, **overrides: Any) -> MissionBrief:
    """No field of a mission holds a feature's `scope` or `checks`, so the host gives both."""
    run = Path(run_directory).resolve()
    feature_id = _feature_id(run / "run-ownership.json")
    folder = run.parent.parent
    mission = _record(folder / "mission.json")
    features = _features(mission)
    if feature_id not in features:
        raise BriefError(
            f"{folder / 'mission.json'} has no feature {feature_id}, which this run is for. "
            f"Its features are: {listing(features) or 'none'}."
        )
    milestone, feature = features[feature_id]
    context = [
        _titled("Mission", mission),
        _text(folder / "plan" / "objective.md", ""),
        _titled("Milestone", milestone),
        _joined_text(milestone, "objective", "description"),
    ]
    fields = {
        "id": feature_id,
        "goal": _joined_text(feature, "title", "description"),
        "context": "\n\n".join(filter(None, context)),
        "skill": _text(folder / "skills" / "worker" / "SKILL.md", ""),
        "mission_dir": str(folder),
        "mission_files": fingerprints(folder),
    }
    try:
        return MissionBrief.from_data(fields | overrides)
    except BriefError as error:
        raise BriefError(f"The brief for {feature_id} in {run} cannot be used: {error}") from error


def fingerprints(folder: Path) -> dict[str, str]:
    """A digest of each thing in a mission directory that stays fixed while a worker runs."""
    try:
        digests = {
            path.relative_to(folder).as_posix(): file_digest(path)
            for part in ("plan", "skills")
            for path in sorted((folder / part).rglob("*"))
            if path.is_file()
        }
    except OSError as error:
        raise BriefError(f"{error.filename} cannot be read: {error.strerror}.") from error
    try:
        mission = _record(folder / "mission.json")
    except BriefError:
        return digests
    # The runner may pause the mission meanwhile, which rewrites the rest of this file.
    work = json.dumps([mission.get("milestones"), mission.get("features")], sort_keys=True)
    return digests | {"mission.json": sha256(work.encode()).hexdigest()}


def _feature_id(path: Path) -> str:
    ownership = _record(path)
    if ownership.get("kind", "worker") != "worker":
        raise BriefError(f"{path} is for a {ownership['kind']} run, not a worker's.")
    feature_id = ownership.get("itemId")
    if not isinstance(feature_id, str) or not feature_id.strip():
        raise BriefError(f'{path} names no feature: "itemId" must be its id.')
    return feature_id


def _features(mission: Record) -> dict[str, tuple[Record, Record]]:
    """Each feature with its milestone. Older missions also list features at the top, by id."""
    legacy = {str(feature.get("id")): feature for feature in _records(mission, "features")}
    found: dict[str, tuple[Record, Record]] = {key: ({}, value) for key, value in legacy.items()}
    for milestone in _records(mission, "milestones"):
        for feature in _records(milestone, "features"):
            key = str(feature.get("id"))
            found[key] = (milestone, {**feature, **legacy.get(key, {})})
    return found


def _records(parent: Record, key: str) -> Iterator[Record]:
    items = parent.get(key)
    return (item for item in (items if isinstance(items, list) else ()) if isinstance(item, dict))


def _joined_text(record: Record, *keys: str) -> str:
    values = (record.get(key) for key in keys)
    return "\n\n".join(v.strip() for v in values if isinstance(v, str) and v.strip())


def _titled(label: str, record: Record) -> str:
    name = " - ".join(filter(None, [_joined_text(record, "id"), _joined_text(record, "title")]))
    return name and f"{label}: {name}"


def _record(path: Path) -> Record:
    try:
        record = json.loads(_text(path))
    except (ValueError, RecursionError) as error:
        raise BriefError(f"{path} is not JSON: {error}.") from error
    if not isinstance(record, dict):
        raise BriefError(f"{path} must hold a JSON object.")
    return record


def _text(path: Path, if_missing: str | None = None) -> str:
    try:
        data = read_limited(path, MAX_FILE_SIZE)
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except (FileNotFoundError, NotADirectoryError) as error:
        if if_missing is None:
            raise BriefError(
                f"{path} is missing. A run directory is <mission>/runs/<run>, with "
                "run-ownership.json in it and mission.json two levels up."
            ) from error
        return if_missing
    except OSError as error:
        raise BriefError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BriefError(
            f"{path} is not UTF-8, at byte {error.start}. Save it as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
