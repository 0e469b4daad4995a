"""A plan's acceptance criteria. Where some may have been missed, it is refused.

No list of spellings could know every title for criteria, so the doubt goes the other way. All that
is under the checklist's title must be accounted for. A plan with no checklist may have lists only
under titles that are known to hold something else.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from itertools import pairwise

from rolebound import BriefError
from rolebound.roles._builder.checklist import items, loose_text
from rolebound.roles._builder.markdown import is_list, text_of, words_of
from rolebound.roles._builder.outline import CRITERIA, OUT_OF_SCOPE, PROOF, STEPS, Part, outline
from rolebound.roles._builder.plan import filled
from rolebound.text import clip

_AMENDMENT = re.compile("amendment")
_APPROVAL = re.compile("approval")
_EDGE_CASES = re.compile("(edge|corner) cases?")
_NOTES = re.compile(rf"notes?\b|{OUT_OF_SCOPE.pattern}")
_MAY_BE_CRITERIA = re.compile(r".*\b(criteri|requirements?$|checklist|expected behaviou?r)")
_INLINE_LABEL = re.compile(rf"^[\W\d]*({CRITERIA.pattern})[\w ]{{0,12}}[*_]*(:|$)", re.I | re.M)
_SOMETHING_ELSE = re.compile(
    rf"{STEPS.pattern}|{PROOF.pattern}|{_NOTES.pattern}|intent|priority rules|domain brief"
    r"|(\w+ )?(background|context|summary|overview|problem|motivation|design|decision|alternative"
    r"|assumption|constraint|dependenc|risk|question|reference|link|rollout|rollback|appendix)"
)
_INTRODUCTION = re.compile(r"\b(acceptance|success) criteria\b", re.I)


def read_criteria(plan: str) -> tuple[str, ...]:
    """Those of the checklist, then the boxes of amendments and of other lists of criteria.

    Raises:
        BriefError: Something may be a criterion, and cannot be read as one.
    """
    parts = outline(plan)
    checklist = _checklist(parts)
    criteria = filled(item for part in checklist for item in _items(part))
    others = [part for part in parts if part not in checklist and not part.is_under(_NOTES)]
    adding = [part for part in others if part.is_under(_AMENDMENT) or part.is_under(CRITERIA)]
    added = filled(item for part in adding for item in _added(part))

    unread = [part for part in others if part not in adding]
    doubts = [*_without_items(checklist), *_loose(checklist)]
    doubts += _boxes_just_after(checklist, unread, parts)
    doubts += _more_criteria(others, adding) if criteria else _like_criteria(unread)
    if doubts:
        raise BriefError(
            f"The plan's criteria are unclear: {doubts[0]}. Write each as a `- [ ]` item under "
            "`## Acceptance checklist`, and what is none under `## Notes`. Or pass them as "
            "criteria=, which may be empty."
        )
    return (*criteria, *(text for text in added if text not in criteria))


def lists_left_out(plan: str, criteria: Collection[str]) -> list[str]:
    """The titles of unknown meaning whose lists gave no criterion, for the handoff to name."""
    return [
        part.section.title
        for part in outline(plan)
        if _is_unknown(part) and any(item not in criteria for item in filled(_items(part)))
    ]


def _is_unknown(part: Part) -> bool:
    is_known = part.is_under(_SOMETHING_ELSE) or part.is_titled(_APPROVAL)
    return bool(part.section.title) and not is_known


def _seems_titled_criteria(part: Part) -> bool:
    """Whether a word of its title is near enough to "acceptance" or "criteria" to be a slip."""
    words = words_of(part.section.title).split()
    is_near = any(get_close_matches(w, ["criteria", "acceptance"], cutoff=0.8) for w in words)
    return is_near and not part.is_titled(STEPS)  # Such as "Step 2: filter by criteria".


def _checklist(parts: list[Part]) -> list[Part]:
    """The parts under the plan's `##` heading for criteria or, with none, under any such title."""
    has_heading = any(part.level <= 2 and part.is_titled(CRITERIA) for part in parts)
    found: list[Part] = []
    level = None  # Of the title that opened the checklist, for as long as that goes on.
    for part in parts:
        if level is not None and part.level <= level and not part.is_titled(_EDGE_CASES):
            level = None
        if level is None and part.is_titled(CRITERIA) and (part.level <= 2 or not has_heading):
            level = part.level
        if level is not None and not part.is_under(_NOTES):
            found.append(part)
    return found


def _items(part: Part) -> list[str]:
    return items(part.section)


def _boxes(part: Part) -> list[str]:
    return list(part.section.tasks(boxed_only=True))


def _added(part: Part) -> list[str]:
    """Outside the checklist a plain list is only notes, unless an amendment calls it criteria."""
    return _items(part) if part.is_under(_AMENDMENT) and part.is_under(CRITERIA) else _boxes(part)


def _without_items(checklist: list[Part]) -> Iterator[str]:
    parents = {title for part in checklist for title in part.parents}
    is_empty = not any(map(_items, checklist))
    for part in checklist:
        # A plain label, or a title with others under it, may only introduce what follows.
        introduces = part.is_label or part.section.title in parents
        if is_empty or not (introduces or _items(part)):
            yield f"there is no list or table under {part.place()}"


def _loose(checklist: list[Part]) -> Iterator[str]:
    for part in checklist:
        for text in loose_text(part.section):
            yield f'"{clip(text, 80)}", under {part.place()}, may or may not be one'


def _boxes_just_after(
    checklist: list[Part], unread: list[Part], parts: list[Part]
) -> Iterator[str]:
    """Below `##`, nothing says whether the next title ends a checklist or divides it."""
    for last, part in pairwise(parts):
        if last in checklist and part in unread and part.level > 2 and _has_stray_boxes(part):
            yield f"the boxes under {part.place()} may or may not be among them"


def _more_criteria(others: list[Part], adding: list[Part]) -> Iterator[str]:
    for part in others:
        # Within the verification, a plain list only says how the criteria are checked.
        listed = _boxes(part) if part.is_under(PROOF) else _items(part)
        is_alike = _seems_titled_criteria(part) or part.is_titled(_EDGE_CASES)
        is_read = part in adding and _added(part)
        if is_alike and not is_read and listed:
            yield f"the list under {part.place()} may or may not be among them"


def _like_criteria(unread: list[Part]) -> Iterator[str]:
    for part in unread:
        if _has_stray_boxes(part):
            yield f"it has no checklist, but there are boxes under {part.place()}"
        elif _may_hold_criteria(part):
            yield f"it has no checklist, unless that is {part.place()}"
        elif any(map(_INLINE_LABEL.search, part.section.passages())) or _introduces_them(part):
            yield f"it has no checklist, but criteria are named within {part.place()}"


def _may_hold_criteria(part: Part) -> bool:
    is_doubtful = part.is_titled(_MAY_BE_CRITERIA) or _is_unknown(part)
    return _seems_titled_criteria(part) or (is_doubtful and bool(_items(part)))


def _introduces_them(part: Part) -> bool:
    """Whether a list or a table follows a sentence such as "The acceptance criteria are:"."""
    return any(
        block.type == "paragraph"
        and _INTRODUCTION.search(text_of(block))
        and (is_list(following) or following.type == "table")
        for block, following in pairwise(part.section.blocks())
    )


def _has_stray_boxes(part: Part) -> bool:
    """Steps and an approval are often ticked off too."""
    return bool(_boxes(part)) and not (part.is_titled(STEPS) or part.is_titled(_APPROVAL))
