"""Profiles and policies."""

from collections.abc import Sequence
from typing import ClassVar

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Caller, Refuse
from stoker.schemas.values import JsonMap

POLICY_VERSIONS = {
    "affinity": 1,
    "batch": 1,
    "deletion": 2,
    "health": 3,
    "loadbalance": 4,
    "region_placement": 1,
    "scaling": 1,
    "zone_placement": 1,
}


class SenlinCollection(Collection):
    envelope: ClassVar[str]
    methods: ClassVar[Sequence[str]] = ("GET", "POST", "PATCH", "DELETE")
    owner = "project"

    def not_found(self, object_id: str) -> Refuse:
        return Refuse(404, f"The {self.envelope} '{object_id}' could not be found.", "ResourceNotFound")

    def referred(self, caller: Caller, object_id: str) -> JsonMap:
        """What a body names, where a wrong id is a bad request."""
        try:
            return self.get(caller, object_id)
        except Refuse as error:
            raise Refuse(400, str(error), "BadRequest") from error

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.items() <= found.items():
            raise Refuse(400, "No property needs an update.", "BadRequest")


class Specs(SenlinCollection):
    required = ("name", "spec")
    types: ClassVar[Sequence[str]]

    def add_routes(self) -> None:
        super().add_routes()
        listed = {f"{self.envelope}_types": [{"name": name} for name in self.types]}
        self.service.route("GET", f"/{self.envelope}-types", lambda call: listed)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["type"] = f"{new['spec']['type']}-{new['spec']['version']}"
        if new["type"] not in self.types:
            raise Refuse(404, f"The {self.envelope}_type '{new['type']}' could not be found.", "ResourceNotFound")


class Profiles(Specs):
    table, path, envelope, plural = "senlin_profiles", "/profiles", "profile", "profiles"
    types = ("container.dockerinc.docker-1.0", "os.heat.stack-1.0", "os.nova.server-1.0")
    defaults = {"metadata": {}}
    updatable = ("name", "metadata")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        super().on_create(caller, new)
        given = new["spec"]["properties"] if new["type"] == "os.nova.server-1.0" else {}
        for field, title in {"flavor": "Flavor", "image": "Image", "key_name": "Keypair"}.items():
            if field in given and not self.named(f"{title.lower()}s", given[field]):
                raise Refuse(500, f"No {title} found for {given[field]}", "InternalError")  # as Senlin does

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        users = (*self.world.tables["senlin_clusters"].values(), *self.world.tables["senlin_nodes"].values())
        if any(user["profile_id"] == found["id"] for user in users):
            raise Refuse(409, f"The profile '{found['id']}' is still used by clusters or nodes.", "ResourceInUse")

    def named(self, table: str, name_or_id: object) -> JsonMap | None:
        entries = self.world.tables[table].values()
        return next((entry for entry in entries if str(name_or_id) in (entry["id"], entry["name"])), None)

    def boots(self, profile_id: str) -> bool:
        flavor = self.named("flavors", self.objects[profile_id]["spec"]["properties"].get("flavor"))
        return not flavor or flavor["name"] != "lab.unbootable"


class Policies(Specs):
    table, path, envelope, plural = "senlin_policies", "/policies", "policy", "policies"
    types = [f"senlin.policy.{name}-1.{minor}" for name, count in POLICY_VERSIONS.items() for minor in range(count)]
    updatable = ("name",)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if any(found["id"] in cluster["_policies"] for cluster in self.world.tables["senlin_clusters"].values()):
            raise Refuse(409, f"The policy '{found['id']}' is still attached to some clusters.", "ResourceInUse")
