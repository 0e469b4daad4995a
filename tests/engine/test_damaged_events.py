"""An event that is well chained but makes no sense, as a faulty writer would leave."""

import json
from hashlib import sha256

import pytest

from rolebound import StoreError
from rolebound.stores import MemoryStore
from tests.support.toy import ANSWER, QUESTION, resume, start


@pytest.mark.parametrize(
    ("position", "change"),
    [
        (0, {"brief": 7}),
        (0, {"budget": {"steps": []}}),
        (1, {"at": []}),
        (1, {"status": "odd"}),
        (2, {"settles": "q9"}),
    ],
)
def test_it_is_reported_with_its_position(position, change):
    run, store, digest = start(), MemoryStore(), ""
    run.call("ask", QUESTION)
    run.decide("answer", ANSWER)
    for entry in run.store.read(run.id):
        body = json.dumps(json.loads(entry.body) | (change if entry.position == position else {}))
        digest = sha256((digest + body).encode()).hexdigest()
        store.append(run.id, entry._replace(body=body, digest=digest))
    with pytest.raises(StoreError, match=f"damaged at position {position}"):
        resume(run, store=store)
