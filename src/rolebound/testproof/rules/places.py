"""Where in the work the tests are that a proof names. It refuses nothing."""

from __future__ import annotations

from rolebound.testproof.evidence import Evidence
from rolebound.testproof.proof import Place, Proof

_MOST = 200


def of(found: Proof, evidence: Evidence) -> dict[str, Place]:
    """The place of each test or file that is at fault, changed or removed, where it is known."""
    names = [name for fault in found.faults for name in fault.tests]
    names += [*found.changed, *found.diffs, *found.edits.removed]
    sources, at_start = evidence.revision.new, evidence.baseline.tests if evidence.baseline else {}
    known = (*evidence.revision.old.tests(), *at_start.values(), *evidence.work.tests.values())
    tests = {name: test for test in known for name in (test.family, test.id)}
    places = {}
    for name in list(dict.fromkeys(names))[:_MOST]:
        if name in evidence.diff.paths:
            places[name] = Place(name)
        elif test := tests.get(name):
            now = evidence.moved_to(test) or test
            if body := sources.body(now):
                line = 1 + sources.text(body.path).count(b"\n", 0, body.span[0])
                places[name] = Place(body.path, line)
            elif now.file:
                places[name] = Place(now.file)
    return places
