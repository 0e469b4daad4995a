"""The rule of `shop`, in other policy engines. See there for what a contender is.

Each is set up once, as its documents advise, and none keeps a journal. Cedar and Microsoft's
toolkit remember nothing, so the application keeps a set of the orders, and tells them the answer.
"""

import asyncio
import json
import os
import warnings

import cedarpy
from dogwood.native import NativeAuthorizer
from invariant.analyzer import LocalPolicy

from benchmarks.compare.timing import require

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from agent_os.policies import PolicyDocument, PolicyEvaluator

os.environ["INVARIANT_MAX_ITERATIONS"] = str(10**9)  # By default it raises after 100.


class _Forgetful:
    def __init__(self):
        self._orders = set()

    def look_up(self, order):
        require(self.allows("get_order", order), "a look-up was refused")
        self._orders.add(order)

    def may_cancel(self, order):
        return self.allows("cancel_order", order)

    def cancelled(self):
        pass


class Cedar(_Forgetful):
    _POLICIES = cedarpy.PolicySet.from_str("""
        permit (principal, action == Action::"get_order", resource);
        permit (principal, action == Action::"cancel_order", resource) when { context.looked_up };
    """)
    _ENTITIES = cedarpy.Entities.from_json_str("[]")

    def allows(self, tool, order):
        request = {
            "principal": {"type": "Agent", "id": "support"},
            "action": {"type": "Action", "id": tool},
            "resource": {"type": "Order", "id": order},
            "context": {"looked_up": order in self._orders},
        }
        return cedarpy.is_authorized(request, self._POLICIES, self._ENTITIES).allowed


def _toolkit_rule(name, field, value, priority):
    condition = {"field": field, "operator": "eq", "value": value}
    return {"name": name, "condition": condition, "action": "allow", "priority": priority}


class Toolkit(_Forgetful):
    """A rule has one condition, so what is not allowed by either is denied."""

    _RULES = (
        _toolkit_rule("looked-up", "looked_up", True, priority=2),
        _toolkit_rule("look-up", "tool_name", "get_order", priority=1),
    )
    _EVALUATOR = PolicyEvaluator([PolicyDocument(rules=_RULES, defaults={"action": "deny"})])

    def allows(self, tool, order):
        context = {"tool_name": tool, "order_id": order, "looked_up": order in self._orders}
        return self._EVALUATOR.evaluate(context).allowed


class Dogwood:
    """Its binding records requests and no results, so the rule asks only that one was made."""

    _POLICIES = """
        permit (principal, action == Shop::Action::"get_order", resource);
        permit (principal, action == Shop::Action::"cancel_order", resource)
        when temporal {
            formerly within 1h Shop::Action::"get_order"::request{
                input.order_id: context.input.order_id
            }
        };
    """
    _SCHEMA = """
        namespace Shop {
            entity Agent;
            entity Store;
            action "get_order", "cancel_order" appliesTo {
                principal: [Agent], resource: [Store], context: { input: { order_id: String } }
            };
        }
    """

    def __init__(self):
        self._authorizer = NativeAuthorizer(self._POLICIES, self._SCHEMA)

    def look_up(self, order):
        require(self._allows("get_order", order), "a look-up was refused")

    def may_cancel(self, order):
        return self._allows("cancel_order", order)

    def cancelled(self):
        pass

    def _allows(self, tool, order):
        who = f"Shop::Action::{tool}", 'Shop::Agent::"support"', 'Shop::Store::"shop"'
        return self._authorizer.authorize_request(*who, {"order_id": order}) == "Allow"


class Invariant:
    """It judges a call against the messages so far. One event loop serves every call."""

    _POLICY = LocalPolicy.from_string("""
from invariant import count

raise "Cancel only an order that you have looked up." if:
    (cancel: ToolCall)
    cancel is tool:cancel_order
    not count(min=1):
        (look_up: ToolCall)
        look_up is tool:get_order
        look_up.function.arguments.order_id == cancel.function.arguments.order_id
""")
    _LOOP = asyncio.Runner()

    def __init__(self):
        self._messages = []

    def look_up(self, order):
        """No rule forbids one, so it is not judged."""
        self._messages.append(self._call("get_order", order))
        self._returned(json.dumps({"order_id": order}))

    def may_cancel(self, order):
        call = self._call("cancel_order", order)
        if self._LOOP.run(self._POLICY.a_analyze_pending(self._messages, [call])).errors:
            return False
        self._messages.append(call)
        return True

    def cancelled(self):
        self._returned("Cancelled.")

    def _call(self, tool, order):
        function = {"name": tool, "arguments": {"order_id": order}}
        call = {"id": str(len(self._messages)), "type": "function", "function": function}
        return {"role": "assistant", "content": "", "tool_calls": [call]}

    def _returned(self, text):
        call_id = str(len(self._messages) - 1)
        self._messages.append({"role": "tool", "tool_call_id": call_id, "content": text})
