"""The example policies allow what they should, and refuse each rule's breach."""

import pytest

from examples.airline_policy import airline
from examples.retail_policy import retail
from rolebound.testing import simulate

ASKS = "needs_confirmation"
SWAP = {"order_id": "#1", "item_ids": ["a"], "new_item_ids": ["b"], "payment_method_id": "c1"}
OUT = {"flight_number": "H1", "date": "2024-05-20"}
OTHER = {"flight_number": "H2", "date": "2024-05-21"}
TODAY = {"flight_number": "H1", "date": "2024-05-15"}
ROUTE = {"origin": "SFO", "destination": "JFK"}
R1 = {"reservation_id": "R1"}


class TestRetail:
    def served(self, **order):
        sim = simulate(retail)
        sim.call("get_order_details", order_id="#1").refused("out_of_turn")
        sim.call("find_user_id_by_email", email="ann@example.com").returns("ann")
        paid = [{"payment_method_id": "c1"}]
        known = {"order_id": "#1", "user_id": "ann", "status": "pending", "payment_history": paid}
        sim.call("get_order_details", order_id="#1").returns(known | order)
        sim.call("get_product_details", product_id="p").returns({"variants": {"a": {}, "b": {}}})
        return sim

    @pytest.mark.parametrize(
        ("order", "changes", "code"),
        [
            ({}, {}, ASKS),
            ({"status": "delivered"}, {}, "order_is_open"),
            ({"user_id": "bo"}, {}, "order_is_open"),
            ({}, {"order_id": "#2"}, "order_is_open"),
            ({}, {"new_item_ids": ["a"]}, "items_differ"),
            ({}, {"new_item_ids": ["z"]}, "new_item_seen"),
            ({}, {"payment_method_id": "c2"}, "card_seen"),
        ],
    )
    def test_a_change_of_items(self, order, changes, code):
        self.served(**order).call("modify_pending_order_items", **SWAP | changes).refused(code)

    def test_an_item_may_be_looked_up_by_itself(self):
        sim = self.served()
        sim.call("get_item_details", item_id="z").returns({"item_id": "z"})
        sim.call("modify_pending_order_items", **SWAP | {"new_item_ids": ["z"]}).refused(ASKS)

    def test_only_the_first_customer_is_served(self):
        sim = self.served()
        sim.call("find_user_id_by_email", email="bo@example.com").returns("bo")
        sim.call("get_user_details", user_id="bo").refused("own_profile")


class TestAirline:
    def served(self, flight=OUT, membership="regular", **changes):
        sim = simulate(airline)
        sim.says("I am ann_1.")
        methods = {f"{kind}_1": {"source": kind} for kind in ("credit_card", "certificate")}
        user = {"user_id": "ann_1", "membership": membership, "payment_methods": methods}
        sim.call("get_user_details", user_id="ann_1").returns(user)
        reservation = R1 | ROUTE | {"user_id": "ann_1", "flight_type": "one_way"}
        reservation |= {"cabin": "economy", "flights": [flight | ROUTE]}
        reservation |= {"passengers": [{}], "total_baggages": 1, "nonfree_baggages": 0}
        reservation |= {"insurance": "no", "created_at": "2024-05-01T10:00:00"}
        reservation |= {"payment_history": [], **changes}
        sim.call("get_reservation_details", **R1).returns(reservation)
        return sim

    @pytest.mark.parametrize(
        ("reservation", "code"),
        [
            ({}, "may_cancel"),
            ({"insurance": "yes"}, ASKS),
            ({"cabin": "business"}, ASKS),
            ({"created_at": "2024-05-14T16:00:00"}, ASKS),
            ({"cabin": "business", "flight": TODAY}, "nothing_flown"),
            ({"cabin": "business", "status": "cancelled"}, "own_reservation"),
            ({"cabin": "business", "user_id": "bo_2"}, "own_reservation"),
        ],
    )
    def test_cancelling(self, reservation, code):
        self.served(**reservation).call("cancel_reservation", **R1).refused(code)

    @pytest.mark.parametrize(
        ("cabin", "goes_to", "card", "code"),
        [
            ("economy", "JFK", "credit_card_1", ASKS),
            ("basic_economy", "JFK", "credit_card_1", "basic_economy_is_fixed"),
            ("economy", "EWR", "credit_card_1", "same_journey"),
            ("economy", "JFK", "certificate_1", "card_on_file"),
        ],
    )
    def test_changing_flights(self, cabin, goes_to, card, code):
        sim = self.served(cabin=cabin)
        sim.call("search_direct_flight").returns([OTHER | ROUTE | {"destination": goes_to}])
        change = {"cabin": cabin, "flights": [OTHER], "payment_id": card}
        sim.call("update_reservation_flights", **R1, **change).refused(code)

    @pytest.mark.parametrize(
        ("total", "paid", "code"), [(2, 1, ASKS), (2, 0, "bags_charged"), (0, 0, "no_bag_removed")]
    )
    def test_bags(self, total, paid, code):
        bags = {"total_baggages": total, "nonfree_baggages": paid, "payment_id": "credit_card_1"}
        self.served().call("update_reservation_baggages", **R1, **bags).refused(code)

    @pytest.mark.parametrize(
        ("membership", "status", "amount", "code"),
        [
            ("gold", "cancelled", 100, ASKS),
            ("gold", "cancelled", 200, "compensation_is_due"),
            ("gold", "delayed", 50, "compensation_is_due"),
            ("regular", "cancelled", 100, "compensation_is_due"),
        ],
    )
    def test_compensation(self, membership, status, amount, code):
        sim = self.served(membership=membership)
        sim.call("get_flight_status", **OUT).returns(status)
        sim.call("send_certificate", user_id="ann_1", amount=amount).refused(code)

    @pytest.mark.parametrize(
        ("changes", "code"),
        [
            ({}, ASKS),
            ({"passengers": [{}] * 6}, "five_at_most"),
            ({"payment_methods": [{"payment_id": "credit_card_9"}]}, "payments_allowed"),
        ],
    )
    def test_booking(self, changes, code):
        booking = {"user_id": "ann_1", "cabin": "economy", "flights": [OTHER]}
        booking |= {"passengers": [{}], "total_baggages": 1, "nonfree_baggages": 0}
        booking |= {"payment_methods": [{"payment_id": "credit_card_1"}]}
        self.served().call("book_reservation", **booking | changes).refused(code)

    def test_a_flight_is_compensated_once(self):
        sim, certificate = self.served(membership="gold"), {"user_id": "ann_1", "amount": 100}
        sim.call("get_flight_status", **OUT).returns("cancelled")
        sim.call("send_certificate", **certificate).refused(ASKS)
        sim.decide("approve_call", by="Bo")
        sim.call("send_certificate", **certificate).returns("Sent.")
        sim.call("send_certificate", **certificate).refused("compensation_is_due")

    @pytest.mark.parametrize(("flight", "code"), [(OUT, ASKS), (OTHER, "flights_on_sale")])
    def test_a_delayed_flight_can_be_kept_and_not_taken(self, flight, code):
        sim = self.served()
        sim.call("search_direct_flight").returns([OTHER | ROUTE])
        sim.call("get_flight_status", **flight).returns("delayed")
        change = {"cabin": "business", "flights": [flight], "payment_id": "credit_card_1"}
        sim.call("update_reservation_flights", **R1, **change).refused(code)
