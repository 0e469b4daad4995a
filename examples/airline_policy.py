"""An airline's support agent, after the airline policy of Sierra's tau2-bench.

The guards hold what the tools' results can show. What only the conversation shows, such as whether
insurance covers the reason for cancelling, is for the person who confirms each write.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

from rolebound import (
    Move,
    State,
    Unmet,
    UserMessage,
    call_of,
    define,
    guard,
    guards,
    memory,
    result_of,
)

NOW = datetime(2024, 5, 15, 15)  # The policy fixes the time. Yours would come from a @fact.
TODAY = NOW.date().isoformat()

SEARCH = "search_direct_flight", "search_onestop_flight"
BOOK, CANCEL, COMPENSATE = "book_reservation", "cancel_reservation", "send_certificate"
FLIGHTS, BAGS = "update_reservation_flights", "update_reservation_baggages"
PASSENGERS = "update_reservation_passengers"
RESERVATIONS = result_of("get_reservation_details", BOOK, CANCEL, FLIGHTS, BAGS, PASSENGERS)

FREE_BAGS = {"basic_economy": 0, "economy": 1, "business": 2}
MORE_FREE_BAGS = {"regular": 0, "silver": 1, "gold": 2}
MOST_PAYMENTS = Counter(certificate=1, credit_card=1, gift_card=3)

READ_PROFILE = Unmet("You have not read the user's profile.", "Call get_user_details first.")


# Arguments. A call whose arguments do not fit these is refused.


@dataclass(frozen=True)
class Leg:
    flight_number: str
    date: str


@dataclass
class Trip:
    cabin: Literal["basic_economy", "economy", "business"]
    flights: list[Leg]


@dataclass
class Bags:
    total_baggages: int
    nonfree_baggages: int


@dataclass
class Payment:
    payment_id: str


@dataclass
class Payments:
    payment_methods: list[Payment]


def legs(reservation):
    return [Leg(flight["flight_number"], flight["date"]) for flight in reservation["flights"]]


# What the agent has seen


@memory(UserMessage, start=list)
def said(known, message):
    known.append(message.text.lower())


@memory(result_of("get_user_details"))
def users(known, result):
    known[result.value["user_id"]] = result.value


@memory(RESERVATIONS)
def reservations(known, result):
    known[result.value["reservation_id"]] = result.value


@memory(RESERVATIONS)
def itineraries(known, result):
    """Each leg that a reservation has had, since a delayed one may be changed for another."""
    known.setdefault(result.value["reservation_id"], set()).update(legs(result.value))


@memory(result_of(FLIGHTS, CANCEL), start=set)
def rearranged(known, result):
    known.add(result.value["reservation_id"])


@memory(result_of(COMPENSATE), start=Counter)
def sent(known, result):
    known[result.arguments["amount"]] += 1


@memory(result_of("get_flight_status"))
def statuses(known, result):
    known[Leg(result.arguments["flight_number"], result.arguments["date"])] = result.value


@memory(result_of(*SEARCH), RESERVATIONS)
def routes(known, result):
    for found in result.value if result.tool in SEARCH else result.value["flights"]:
        for flight in found if isinstance(found, list) else [found]:
            known[flight["flight_number"]] = flight["origin"], flight["destination"]


# Booking


@guard
def five_at_most(run, call):
    """A reservation has from one to five passengers."""
    return 1 <= len(call.arguments["passengers"]) <= 5


@guard(users)
def payments_allowed(run, call, users):
    """Pay from the profile, with at most one certificate, one credit card and three gift cards."""
    if (user := users.get(call.arguments["user_id"])) is None:
        return READ_PROFILE
    wallet = user["payment_methods"]
    methods = {payment.payment_id for payment in call.read(Payments).payment_methods}
    for method in sorted(methods - wallet.keys()):
        yield Unmet(f"{method} is not in the profile.", "Use one from get_user_details.")
    kinds = Counter(wallet[method]["source"] for method in methods & wallet.keys())
    for kind in sorted(kinds - MOST_PAYMENTS):
        yield Unmet(f"At most {MOST_PAYMENTS[kind]} {kind} may be used.", "Ask how else to pay.")


@guard(statuses, reservations)
def flights_on_sale(run, call, statuses, reservations):
    """Book only flights that are available."""
    reservation = reservations.get(call.arguments.get("reservation_id"))
    kept = legs(reservation) if reservation else []
    for leg in call.read(Trip).flights:
        if leg not in kept and (status := statuses.get(leg, "available")) != "available":
            yield Unmet(f"{leg.flight_number} is {status}.", "Call search_direct_flight.")


@guard(users, reservations)
def bags_charged(run, call, users, reservations):
    """Charge for just the bags beyond the allowance, which goes by cabin and membership."""
    if call.tool == BOOK:
        booking, paid_for = call.arguments, 0
    elif booking := reservations.get(call.arguments["reservation_id"]):
        paid_for = booking["nonfree_baggages"]
    else:
        return
    if (user := users.get(booking["user_id"])) is None:
        return READ_PROFILE
    bags = call.read(Bags)
    each = FREE_BAGS[booking["cabin"]] + MORE_FREE_BAGS[user["membership"]]
    due = max(0, bags.total_baggages - each * len(booking["passengers"]))
    if not due <= bags.nonfree_baggages <= max(due, paid_for):
        yield Unmet(f"Each passenger has {each} free.", f"Set nonfree_baggages to {due}.")


# Changing and cancelling


@guard(reservations, said)
def own_reservation(run, call, reservations, said):
    """Read a reservation first. It must stand, and the user must have given its owner's id."""
    reservation = reservations.get(call.arguments["reservation_id"])
    if reservation is None:
        yield Unmet("You have not read that reservation.", "Call get_reservation_details first.")
    elif not any(reservation["user_id"].lower() in words for words in said):
        yield Unmet("The user has not given its owner's id.", "Ask for their user id.")
    elif reservation.get("status") == "cancelled":
        yield Unmet("It is cancelled already.", "Tell the user.")


def on_reservation(*needs):
    """Like `guard`, for a rule about the call's reservation. `own_reservation` asks for that."""

    def make(rule):
        def check(run, call, reservations, *known):
            reservation = reservations.get(call.arguments["reservation_id"])
            return reservation is None or rule(call, reservation, *known)

        check.__doc__ = rule.__doc__
        return guard(reservations, *needs, name=rule.__name__)(check)

    return make


@on_reservation()
def basic_economy_is_fixed(call, reservation):
    """The flights of a basic economy reservation cannot change, though its cabin can."""
    is_same = set(call.read(Trip).flights) == set(legs(reservation))
    return is_same or reservation["cabin"] != "basic_economy"


@on_reservation(routes)
def same_journey(call, reservation, routes):
    """New flights keep the origin, the destination and the type of trip."""
    flights = call.read(Trip).flights
    if set(flights) == set(legs(reservation)):
        return
    if unknown := [leg.flight_number for leg in flights if leg.flight_number not in routes]:
        return Unmet(f"You have not seen {', '.join(unknown)}.", f"Call {' or '.join(SEARCH)}.")
    hops = [routes[leg.flight_number] for leg in sorted(flights, key=lambda leg: leg.date)]
    start, goal = reservation["origin"], reservation["destination"]
    end = start if reservation["flight_type"] == "round_trip" else goal
    joins_up = all(a[1] == b[0] for a, b in pairwise([(None, start), *hops, (end, None)]))
    if not joins_up or goal not in (arrival for _, arrival in hops):
        trip = f"{reservation['flight_type']} from {start} to {goal}"
        yield Unmet(f"Those flights make no {trip}.", "List every flight of that trip, in order.")


@on_reservation(statuses)
def nothing_flown(call, reservation, statuses):
    """Once a flight has left, the reservation cannot be cancelled or change cabin."""
    if call.tool == FLIGHTS and call.read(Trip).cabin == reservation["cabin"]:
        return
    for leg in legs(reservation):
        flight = f"{leg.flight_number} on {leg.date}"
        if statuses.get(leg) in ("flying", "landed"):
            yield Unmet(f"{flight} has left.", "Decline. Only a human agent can cancel it now.")
        elif leg not in statuses and leg.date <= TODAY:
            yield Unmet(f"{flight} may have left.", "Call get_flight_status first.")


@on_reservation(users)
def card_on_file(call, reservation, users):
    """Pay for a change with a credit card or a gift card from the profile."""
    method = call.read(Payment).payment_id
    user = users.get(reservation["user_id"])
    # What has paid for this reservation came from the profile.
    used = {payment["payment_id"] for payment in reservation["payment_history"]}
    known = user["payment_methods"] if user else used
    if method not in known and user is None:
        yield READ_PROFILE
    elif method not in known or not method.startswith(("credit_card", "gift_card")):
        yield Unmet(f"{method} is no card in the profile.", "Ask which of their cards to use.")


@on_reservation()
def no_bag_removed(call, reservation):
    """Bags can be added, and never removed."""
    return call.read(Bags).total_baggages >= reservation["total_baggages"]


@on_reservation()
def same_headcount(call, reservation):
    """Passengers can change, but not their number."""
    return len(call.arguments["passengers"]) == len(reservation["passengers"])


@on_reservation(statuses)
def may_cancel(call, reservation, statuses):
    """Cancel only what was booked in the last 24 hours, is in business, has a flight that the
    airline cancelled, or is insured and is given up for health or weather."""
    is_recent = NOW - datetime.fromisoformat(reservation["created_at"]) <= timedelta(hours=24)
    is_called_off = any(statuses.get(leg) == "cancelled" for leg in legs(reservation))
    if not (is_recent or is_called_off or is_covered(reservation)):
        next_step = "Decline, unless get_flight_status shows that the airline cancelled a flight."
        yield Unmet("It is over a day old, uninsured and not in business.", next_step)


def is_covered(reservation):
    return reservation["insurance"] == "yes" or reservation["cabin"] == "business"


# Compensation


@guard(users, reservations, itineraries, statuses, rearranged, sent)
def compensation_is_due(run, call, users, reservations, itineraries, statuses, rearranged, sent):
    """Compensate only members above regular, the insured and those in business: $100 a passenger
    for a cancelled flight, or $50 for a delayed one once the trip is changed or cancelled."""
    if (user := users.get(call.arguments["user_id"])) is None:
        return READ_PROFILE
    earned = Counter()
    for key, reservation in reservations.items():
        qualifies = user["membership"] != "regular" or is_covered(reservation)
        if reservation["user_id"] == user["user_id"] and qualifies:
            for status in map(statuses.get, itineraries[key]):
                if status == "cancelled":
                    earned[100 * len(reservation["passengers"])] += 1
                elif status == "delayed" and key in rearranged:
                    earned[50 * len(reservation["passengers"])] += 1
    if not earned:
        next_step = "Check get_reservation_details and get_flight_status. If that is so, decline."
        yield Unmet("Nothing that you have seen earns compensation.", next_step)
    elif not (due := earned - sent):
        yield Unmet("All that is due has been sent.", "Tell the user.")
    elif call.arguments["amount"] not in due:
        yield Unmet("That is not the amount due.", f"Send {' or '.join(map(str, sorted(due)))}.")


def write(tool, *rules):
    return Move("serving", call_of(tool), guards=rules, confirm=True)


id_from_user = guards.came_from("user_id", UserMessage)
airline = define(
    "airline",
    purpose="You book, change and cancel flights for an airline's customers.",
    workspace=None,
    failed=lambda result: result.text.startswith("Error"),
    states=[State("serving", may_reply=True)],
    moves=[
        Move("serving", call_of(*SEARCH, "list_all_airports", "calculate")),
        Move("serving", call_of("get_reservation_details", "get_flight_status")),
        Move("serving", call_of("get_user_details"), guards=[id_from_user], repeatable=True),
        Move("serving", result_of("transfer_to_human_agents"), "complete"),
        write(BOOK, five_at_most, payments_allowed, flights_on_sale, bags_charged),
        write(
            FLIGHTS,
            own_reservation,
            basic_economy_is_fixed,
            same_journey,
            flights_on_sale,
            nothing_flown,
            card_on_file,
        ),
        write(BAGS, own_reservation, no_bag_removed, bags_charged, card_on_file),
        write(PASSENGERS, own_reservation, same_headcount),
        write(CANCEL, own_reservation, nothing_flown, may_cancel),
        write(COMPENSATE, compensation_is_due),
    ],
)
