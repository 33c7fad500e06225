"""Profiles and policies. Each is a fixed spec: a type, its version and its properties."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InMetadata
from stoker.resources.outcomes import Failed
from stoker.resources.senlin.base import NAME, SenlinType
from stoker.resources.senlin.bindings import attached, binding_list, set_bindings
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.properties import Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap, is_known

_BAD_NAME = re.compile(r"No \w+ found|More than one \w+ exists")


class Specified(SenlinType):
    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties)
        if "type" in body:
            name, _, version = body.pop("type").rpartition("-")
            body["spec"] = {"type": name, "version": version, "properties": body.pop("properties", {})}
        return body

    async def create(self, resource: Draft) -> str:
        """Senlin answers 500 when a spec names a key, flavor or image that it cannot find. No retry mends that."""
        try:
            return await super().create(resource)
        except Refused as error:
            if error.code == "InternalError" and _BAD_NAME.search(str(error)):
                raise Failed(str(error)) from error
            raise


class Profile(Specified):
    description = "How the nodes of a cluster are made."
    path, envelope = "/profiles", "profile"
    marker = InMetadata()
    properties = {
        "name": NAME,
        "type": Property(
            "string", 'With its version: "os.nova.server-1.0".', required=True, custom="senlin.profile_type"
        ),
        "metadata": Property("map", "Keys and values of your own.", update=True),
        "properties": Property("map", "The settings that this type of profile takes."),
    }

    def translate(self, properties: JsonMap) -> JsonMap:
        """`spec`, as a map or as JSON text, is the old way to give `type` and `properties`."""
        rest = dict(properties)
        spec = rest.pop("spec", None)
        if spec is None:
            return rest
        if rest.get("type") or rest.get("properties"):
            raise Invalid([Problem("Give either spec, or type and properties.")])
        return rest | _parts_of(spec)


def _parts_of(spec: Json) -> JsonMap:
    if spec is UNKNOWN:
        return {"type": UNKNOWN, "properties": UNKNOWN}
    with suppress(ValueError):
        spec = json.loads(spec) if isinstance(spec, str) else spec
    if not isinstance(spec, dict) or not {"type", "version"} <= spec.keys() <= {"type", "version", "properties"}:
        raise Invalid([Problem("spec must be a map, or the JSON text of one, with type, version and properties.")])
    name = [spec["type"], spec["version"]]
    return {"type": "-".join(map(str, name)) if is_known(name) else UNKNOWN, "properties": spec.get("properties")}


class Policy(Specified):
    description = "A rule that Senlin applies to the actions of the clusters that it is attached to."
    path, envelope, plural = "/policies", "policy", "policies"
    wire = {"bindings": None}
    properties = {
        "name": NAME,
        "type": Property(
            "string", 'With its version: "senlin.policy.deletion-1.0".', required=True, custom="senlin.policy_type"
        ),
        "properties": Property("map", "The settings that this type of policy takes."),
        "bindings": binding_list("cluster", "The clusters to attach it to."),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """A cluster takes only one policy of most types."""
        bindings = properties.get("bindings", [])
        return [f"{properties['type']} on {binding['cluster']}" for binding in bindings] if is_known(bindings) else []

    async def configure(self, resource: Existing) -> None:
        bindings = resource.properties.get("bindings", ())
        await set_bindings(resource, {(binding["cluster"], resource.id): binding["enabled"] for binding in bindings})

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        await self.configure(resource)

    async def delete(self, resource: Existing) -> None:
        await self.release(resource)
        await super().delete(resource)

    async def release(self, resource: Existing) -> bool:
        await set_bindings(resource, {})
        return True

    async def restore(self, resource: Existing) -> None:
        await self.configure(resource)

    async def live_properties(self, resource: Existing) -> JsonMap:
        live = await super().live_properties(resource)
        if bindings := resource.properties.get("bindings"):
            clusters = {binding["cluster"]: await attached(resource, binding["cluster"]) for binding in bindings}
            live["bindings"] = [
                {"cluster": cluster, "enabled": policies[resource.id]}
                for cluster, policies in clusters.items()
                if resource.id in policies
            ]
        return live
