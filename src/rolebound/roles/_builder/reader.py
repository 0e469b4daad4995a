"""The reader of the Builder's brief from a vault."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any
from unicodedata import normalize

from rolebound import BriefError
from rolebound.files import read_limited
from rolebound.roles._builder.blast_radius import derive
from rolebound.roles._builder.brief import BuilderBrief
from rolebound.roles._builder.markdown import encoding_of
from rolebound.roles._builder.plan import read_findings, require_approval
from rolebound.roles._builder.vault import Vault, digest

MAX_FILE_SIZE = 4 << 20


def read_brief(path: str | os.PathLike[str], /, **overrides: Any) -> BuilderBrief:
    """`path` is a vault's folder, or the plan in it. No plan says which command is the suite."""
    given = Path(path).resolve()
    plan_file = given if given.is_file() else given / "PLAN.md"
    folder = plan_file.parent
    plan, plan_digest = _read(plan_file)
    r_loop, r_loop_digest = _read(folder / "R-LOOP.md")
    if not plan_digest:
        raise BriefError(f"{plan_file} is missing. A vault is a folder with a PLAN.md in it.")
    try:
        require_approval(plan)
    except BriefError as error:
        raise BriefError(f"{plan_file}: {error}") from error

    fields = {
        "id": folder.name or "plan",
        "plan": plan,
        "r_loop": read_findings(r_loop).text,
        "vault": Vault(str(folder), {plan_file.name: plan_digest, "R-LOOP.md": r_loop_digest}),
        **overrides,
    }
    if fields.get("bug") is None:
        fields["bug"] = _is_debug_run(folder / "run-state.json")
    if fields.get("scope") is None:
        # As far as the text tells. The start of a run holds it against the repository's files.
        patterns = derive(plan, (), lambda paths: {}).patterns
        fields["scope"] = fields["derived_scope"] = patterns or None
    try:
        return BuilderBrief.from_data(fields)
    except BriefError as error:
        raise BriefError(f"The brief for {folder} cannot be used: {error}") from error


def _is_debug_run(path: Path) -> bool:
    """Every version of the file has `mode`, or says nothing of it."""
    text, found = _read(path)
    try:
        state = json.loads(text) if found else {}
        return normalize("NFKC", str(state.get("mode"))).strip(" .").upper() == "DEBUG"
    except (ValueError, AttributeError, RecursionError) as error:
        cause = f" ({error})" if isinstance(error, ValueError) else ""
        raise BriefError(
            f"{path} is not a JSON object{cause}, so it cannot say whether this is a bug. "
            "Mend it, or pass bug=True or bug=False."
        ) from error


def _read(path: Path) -> tuple[str, str]:
    """A file's text and its digest, both empty if there is no such file."""
    try:
        data = read_limited(path, MAX_FILE_SIZE)
        return data.decode(encoding_of(data)).removeprefix("\ufeff"), digest(data)
    except FileNotFoundError:
        return "", ""
    except OSError as error:
        raise BriefError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BriefError(
            f"{path} is not UTF-8, at byte {error.start}. Save it as UTF-8."
        ) from error
