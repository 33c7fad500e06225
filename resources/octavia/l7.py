"""Policies that route HTTP requests by their content, and the rules that they match by."""

from collections.abc import Iterable

from stoker.resources.contract import Draft
from stoker.resources.octavia.base import ADMIN_STATE, NAME, Provisioned
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, JsonMap

TARGETS = {"REDIRECT_TO_POOL": "redirect_pool", "REDIRECT_TO_URL": "redirect_url"}


class L7Policy(Provisioned):
    description = "What a listener does with a request that matches all of this policy's rules."
    path, envelope, plural = "/lbaas/l7policies", "l7policy", "l7policies"
    wire = {"listener": "listener_id", "redirect_pool": "redirect_pool_id"}
    cleared = {"redirect_pool": None, "redirect_url": None}
    properties = {
        "name": NAME,
        "description": Property("string", "Free text.", update=True),
        "admin_state_up": ADMIN_STATE,
        "action": Property("string", "What to do.", required=True, update=True, allowed=("REJECT", *TARGETS)),
        "redirect_pool": Property("string", "For REDIRECT_TO_POOL.", update=True, refers_to="octavia.pool"),
        "redirect_url": Property("string", "For REDIRECT_TO_URL.", update=True),
        "position": Property("number", "Its place among the listener's policies.", update=True, range=(1, None)),
        "listener": Property("string", "Whose requests it sees.", required=True, refers_to="octavia.listener"),
    }
    attributes = {"rules": Attribute("list", "Its rules, each as a map with an id.", live=True)}

    def validate(self, properties: JsonMap) -> Iterable[str]:
        for action, target in TARGETS.items():
            unsure = UNKNOWN in (properties["action"], properties.get(target))
            if not unsure and (properties["action"] == action) != bool(properties.get(target)):
                yield f"{target} is given if, and only if, the action is {action}."

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        """Octavia takes a whole number for the position, and has no way to unset it."""
        body = super().to_wire(resource, properties)
        position = body.pop("position", None)
        return body | ({"position": int(position)} if position else {})


class L7Rule(Provisioned):
    description = "One test of an HTTP request."
    path, envelope = "/lbaas/l7policies/{l7policy}/rules", "rule"
    cleared = {"key": None}
    properties = {
        "admin_state_up": ADMIN_STATE,
        "l7policy": Property("string", "The policy that it belongs to.", required=True, refers_to="octavia.l7policy"),
        "type": Property(
            "string",
            "The part of the request to test.",
            required=True,
            update=True,
            allowed=("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE"),
        ),
        "compare_type": Property(
            "string",
            "How it is compared with the value.",
            required=True,
            update=True,
            allowed=("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO"),
        ),
        "invert": Property("boolean", "Match when the comparison fails.", default=False, update=True),
        "key": Property("string", "The name of the header or cookie.", update=True),
        "value": Property("string", "What to compare with.", required=True, update=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties["type"] in ("HEADER", "COOKIE") and not properties.get("key"):
            yield f"A rule of the type {properties['type']} needs a key."
