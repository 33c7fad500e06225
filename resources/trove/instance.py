"""OS::Trove::Instance."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial

from stoker.resources.asking import ask_once
from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron.base import entries, given
from stoker.resources.neutron.order import subnets_of
from stoker.resources.outcomes import Failed, NotYet
from stoker.resources.rest import RestType
from stoker.resources.trove import base, contents
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap, is_known, select

WORD = r"[a-zA-Z0-9_]+[a-zA-Z0-9_@?#\s]*[a-zA-Z0-9_]+"
DATABASE_NAME = r"[a-zA-Z0-9_\-]+[a-zA-Z0-9_@?#\s\-]*[a-zA-Z0-9_\-]+"
DATABASE = {
    "name": Property("string", "Its name.", required=True, length=(None, 64), pattern=DATABASE_NAME),
    "character_set": Property("string", "How its text is encoded. It counts only at first.", default="utf8"),
    "collate": Property("string", "How its text is sorted. It counts only at first.", default="utf8_general_ci"),
}
USER = {
    "name": Property("string", "The name to log in with.", required=True, length=(None, 16), pattern=WORD),
    "password": Property("string", "The password.", required=True, secret=True, pattern=WORD),
    "host": Property("string", "Where the user may connect from. % is anywhere.", default="%"),
    "databases": Property("list", "Those that it may use.", required=True, length=(1, None), items=Property("string")),
}
SERVING = ("HEALTHY", "ACTIVE", "RESTART_REQUIRED")  # of the operating status, which the guest reports


class Instance(RestType):
    description = "A database server, with its databases and users."
    service, path, envelope = base.SERVICE, "/instances", "instance"
    states = base.STATES
    holds_data = True
    properties = {
        "name": Property("string", "Left out, it is made from the stack's name.", update=True, length=(None, 255)),
        "flavor": replace(base.FLAVOR, update=True),
        "size": replace(base.SIZE, description="The size of its volume, in GiB. It can only grow.", update=True),
        "datastore_type": Property("string", "The database program, if not the cloud's default.", length=(None, 255)),
        "datastore_version": Property("string", "Its version, if not the default.", length=(None, 255)),
        "networks": base.NETWORKS,
        "databases": Property(
            "list", "One that is taken out is dropped.", default=[], update=True, items=Property("map", fields=DATABASE)
        ),
        "users": Property("list", "Who may log in.", default=[], update=True, items=Property("map", fields=USER)),
        "availability_zone": base.ZONE,
        "restore_point": Property("string", "The id of a backup to fill it from."),
        "replica_of": Property("string", "The id of the instance that it follows, and takes its datastore from."),
        "replica_count": Property(
            "integer", "How many replicas to make. Their names are numbered, and the last gives the id and attributes."
        ),
    }
    attributes = {
        "hostname": Attribute("string", "Its name in DNS or, where Trove has no DNS, its first address."),
        "href": Attribute("string", "Its URL in Trove's API."),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from base.network_problems(properties["networks"])
        if given(properties, "datastore_version") and "datastore_type" not in properties:
            yield "datastore_version needs a datastore_type."
        if given(properties, "replica_of") and given(properties, "databases", "users"):
            yield "A replica has the databases and users of its source, and takes none of its own."
        if is_known(databases := properties["databases"]):
            used = (user["databases"] for user in entries(properties["users"]) if is_known(user["databases"]))
            if missing := set().union(*used) - {each["name"] for each in databases}:
                yield f"A user has a database that is not among the databases: {', '.join(sorted(missing))}."

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return (subnets_of(entry.get("network")) for entry in entries(properties.get("networks")))

    def check_change(self, old: JsonMap, changed: JsonMap) -> None:
        if isinstance(size := changed.get("size"), int) and size < old.get("size", 0):
            raise Failed(f"The instance's volume has {old['size']} GiB, and cannot shrink.")

    def data_lost(self, properties: JsonMap, changed: frozenset[str] | None) -> str | None:
        if changed and "databases" in changed:
            return "any database that is no longer listed"
        return super().data_lost(properties, changed)

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        datastore = {part: properties.get(f"datastore_{part}") for part in ("type", "version")}
        inherited = {  # Trove refuses these for a replica
            "flavorRef": properties["flavor"],
            "volume": {"size": properties["size"]},
            "datastore": {part: value for part, value in datastore.items() if value},
        }
        fields = {name: properties.get(name) for name in ("name", "databases", "availability_zone", "replica_of")} | {
            "users": [*map(contents.user_to_wire, properties["users"])],
            "restorePoint": properties.get("restore_point") and {"backupRef": properties["restore_point"]},
            **({} if properties.get("replica_of") else inherited),
        }
        return {name: value for name, value in fields.items() if value}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        size = {"size": found["volume"]["size"]} if "volume" in found else {}
        return {"name": found["name"], "flavor": found["flavor"]["id"], **size}

    async def create_body(self, resource: Draft) -> JsonMap:
        nics = await base.nics(resource.cloud, resource.properties["networks"])
        return await super().create_body(resource) | ({"nics": nics} if nics else {})

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        if name == "hostname":
            return found.get("hostname") or select(found, ("ip", 0))
        return next((link["href"] for link in found["links"] if link["rel"] == "self"), None)

    def judge(self, resource: Existing, found: JsonMap) -> None:
        """The status is that of its server, and says nothing of the database program."""
        super().judge(resource, found)
        if (operating := found.get("operating_status")) and operating not in SERVING:
            settling = resource.action in (Action.CREATE, Action.UPDATE)
            raise (NotYet if settling else Failed)(f"The instance's database is {operating}")

    async def configure(self, resource: Existing) -> None:
        if resource.properties.get("replica_of"):  # it starts with the sizes of its source
            await self._resize(resource, await self._at_rest(resource))

    async def update(self, resource: Existing) -> None:
        found = await self._at_rest(resource)
        if resource.changed & {"flavor", "size"}:
            await self._resize(resource, found)
        name = resource.properties.get("name") or self.default_name(resource)
        if "name" in resource.changed and found["name"] != name:
            await self._rename(resource, found, name)
        if resource.changed & {"databases", "users"}:
            self.judge(resource, found)
            await contents.bring_in_line(resource, self.url(resource))

    async def _at_rest(self, resource: Existing) -> JsonMap:
        found = await self.fetch(resource)
        super().judge(resource, found)
        return found

    async def _resize(self, resource: Existing, found: JsonMap) -> None:
        """The status is RESIZE before the call is answered. So one at rest with its old size has been put back."""
        wanted, live = resource.properties, self.from_wire(resource, found)
        self.check_change(live, wanted)
        for name, body in ("flavor", {"flavorRef": wanted["flavor"]}), ("size", {"volume": {"size": wanted["size"]}}):
            if live.get(name, wanted[name]) != wanted[name]:
                send = partial(self.call, resource, "POST", f"{self.url(resource)}/action", {"resize": body})
                await ask_once(resource, f"change the {name}", send, patience=0)

    async def _rename(self, resource: Existing, found: JsonMap, name: str) -> None:
        """Older releases detach a configuration group that a change does not name. One that names it is refused, but
        only after the rename.
        """
        group = {"configuration": found["configuration"]["id"]} if "configuration" in found else {}
        try:
            await self.change(resource, {"name": name, **group})
        except Refused:
            if (await self.fetch(resource))["name"] != name:
                raise
