"""What a tool returns reaches guards whole, whatever Python values it is made of."""

import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from rolebound._engine.payloads import text_of

PRICES = {date(2024, 5, 15): Decimal("12.5"), None: b"none"}


@dataclass
class Fare:
    prices: dict


@pytest.mark.parametrize("result", [{"prices": PRICES}, Fare(PRICES)])
def test_no_entry_is_lost_for_a_key_that_json_lacks(result):
    assert json.loads(text_of(result)) == {"prices": {"2024-05-15": 12.5, "null": "none"}}
