"""OS::Nova::Server."""

from collections.abc import Hashable, Iterable
from typing import Final

from stoker.resources.cinder import attaching
from stoker.resources.contract import Draft, Existing
from stoker.resources.guests.server import GuestServer, transport_properties
from stoker.resources.markers import InTags
from stoker.resources.neutron import order
from stoker.resources.nova import addresses, changes, disks, images, interfaces, networks
from stoker.resources.nova.pairs import as_text
from stoker.resources.nova.server_schema import ATTRIBUTES, PROPERTIES
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.resources.rest import DELETING, RestType, States
from stoker.schemas.status import Action
from stoker.schemas.values import UNKNOWN, Json, JsonMap, select

TASK: Final = "OS-EXT-STS:task_state"
NAME_LENGTH = 53  # it becomes a host name, which with Nova's domain may not pass 63
MOST_TAGS = 50
REPLACING_POLICIES = {name: f"{name}_update_policy" for name in ("flavor", "image", "user_data")}
BUSY = {"BUILD", "REBUILD", "RESIZE", "REVERT_RESIZE", "REBOOT", "HARD_REBOOT", "MIGRATING", "PASSWORD"}
# A server that its owner has stopped is still a healthy one, which no update should replace.
AT_REST = {"ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED", "RESCUE", "VERIFY_RESIZE"}


def _states(ready: set[str]) -> States:
    return States(
        ready=ready, busy=BUSY, error={"ERROR"}, suspended={"SUSPENDED"}, gone={"DELETED"}, reason=("fault", "message")
    )


RUNNING, STANDING = _states({"ACTIVE"}), _states(AT_REST)


class Server(GuestServer, RestType):
    description = "A Nova server, with its interfaces and disks."
    service, path, envelope = "compute", "/servers", "server"
    list_path = "/servers/detail"
    version = "2.26"  # shows the tags, and still the flavor's id
    shared_polls = True
    marker = InTags()
    landing_seconds = 60  # Nova accepts two servers on one port, and then fails either
    properties = PROPERTIES
    attributes = ATTRIBUTES
    wire_attributes = {"instance_name": "OS-EXT-SRV-ATTR:instance_name"}

    # Decisions.

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from disks.disk_problems(properties)
        yield from networks.network_problems(properties)
        if properties.get("reservation_id") not in (None, "", UNKNOWN):
            yield "reservation_id cannot be set: Nova chooses it."
        if properties["personality"] not in ({}, UNKNOWN) and _has_volume_types(properties):
            yield "No version of Nova's API takes both personality and a block device's volume_type."

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        yield from super().replaced_by(changed, old, new)
        for name in changed & REPLACING_POLICIES.keys():
            if new.get(REPLACING_POLICIES[name]) == "REPLACE":
                yield name
            elif name == "image" and bool(old.get(name)) != bool(new.get(name)):
                yield name  # a rebuild cannot move the root between a volume and a local disk

    def data_lost(self, properties: JsonMap, changed: frozenset[str] | None) -> str | None:
        if changed is None:
            volumes = any(device["delete_on_termination"] for device in disks.block_devices(properties))
            return "its local disks, and the volumes that go with it" if volumes else "its local disks"
        rebuilt = "image" in changed or ("user_data" in changed and properties["user_data_update_policy"] == "REBUILD")
        return "its root disk, which is rebuilt" if rebuilt else None

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.user_of(entry["port"]) for entry in networks.entries_of(properties) if "port" in entry]

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return networks.follows(properties)

    def claims(self, properties: JsonMap) -> Iterable[str]:
        for entry in networks.entries_of(properties):
            yield from networks.claims(entry)
        yield from (attaching.volume_claim(device["uuid"]) for device in disks.given_volumes(properties))

    def default_name(self, resource: Draft) -> str:
        stem, _, suffix = resource.physical_name.rpartition("-")
        spare = NAME_LENGTH - len(suffix) - 1
        return f"{stem if len(stem) <= spare else f'{stem[:2]}-{stem[3 - spare :]}'}-{suffix}"

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        plain = ("name", "key_name", "availability_zone", "config_drive")
        renamed = {
            "flavor": "flavorRef",
            "image": "imageRef",
            "admin_pass": "adminPass",
            "diskConfig": "OS-DCF:diskConfig",
        }
        files = properties["personality"].items()
        body = {renamed.get(name, name): properties.get(name) for name in (*plain, *renamed)} | {
            "metadata": as_text(properties["metadata"]),
            "security_groups": [{"name": group} for group in properties["security_groups"] if group],
            "personality": [{"path": path, "contents": changes.encoded(str(text))} for path, text in files],
            "block_device_mapping_v2": disks.boot_devices(properties),
        }
        return {field: value for field, value in body.items() if value or value is False}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        wanted = resource.properties
        return {
            "name": found["name"],
            "flavor": found["flavor"]["id"],
            "image": select(found, ("image", "id")) or wanted.get("image"),
            "metadata": wanted["metadata"] if found["metadata"] == as_text(wanted["metadata"]) else found["metadata"],
            "tags": wanted.get("tags") if set(found["tags"]) == set(wanted.get("tags", ())) else found["tags"],
        }

    def judge(self, resource: Existing, found: JsonMap) -> None:
        action, status = resource.action, found["status"]
        if found[TASK] and status not in STANDING.gone:
            raise NotYet(f"The server is {found[TASK]}")
        if action is Action.DELETE and status == "ERROR" and resource.progress.get(DELETING):
            raise Failed(f"Nova could not delete the server: {select(found, STANDING.reason)}")
        if action in (Action.SUSPEND, Action.RESUME) and status not in ("ERROR", *STANDING.gone):
            # With no task left, nothing more will happen. A stopped server was not suspended, and is not resumed.
            if status != ("ACTIVE" if action is Action.SUSPEND else "SUSPENDED"):
                return
            raise Failed(f"Nova did not {action.lower()} the server: it is still {status}.")
        (RUNNING if action is Action.CREATE else STANDING).require(action, found, self.title)

    # Steps.

    async def create(self, resource: Draft) -> str:
        await self.prepare_guest(resource)
        body = await self.create_body(resource)
        body = self.marker.stamp(body | {"tags": _tags(resource)[: MOST_TAGS - 1]}, resource.token)
        if user_data := await self.user_data(resource):
            body["user_data"] = changes.encoded(user_data)
        request = {"server": body}
        if hints := resource.properties.get("scheduler_hints"):
            request["os:scheduler_hints"] = hints
        version = "2.52" if "personality" in body else "2.67" if _has_volume_types(resource.properties) else "2.60"
        try:
            body["networks"] = await interfaces.for_boot(resource)
            return str((await resource.cloud.post(self.service, self.path, request, version=version))["server"]["id"])
        except Failed as error:
            if not isinstance(error, Transient):  # with no server, nothing could make the ports give up their addresses
                await interfaces.discard_ports(resource, only_free=True)
            if "Multiple possible networks" in str(error):  # a 409, but no wait will mend it
                raise Failed(str(error)) from error
            raise

    async def configure(self, resource: Existing) -> None:
        await interfaces.point_floating_ips(resource)
        if len(_tags(resource)) >= MOST_TAGS:
            await self._at_rest(resource)  # Nova tags no server that it is building
            await self._set_tags(resource)

    async def observe(self, resource: Existing) -> JsonMap:
        server = await self.fetch(resource)
        self.judge(resource, server)
        if resource.action is Action.ADOPT:
            await interfaces.inherit_ports(resource)
        stored = {name: self.attribute_of(resource, server, name) for name, a in self.attributes.items() if not a.live}
        return stored | await addresses.address_attributes(resource, server)

    async def update(self, resource: Existing) -> None:
        changed = resource.changed
        server = await self._at_rest(resource)
        if not resource.progress.get("labelled"):
            await self._label(resource)
            if changed & transport_properties.keys():
                await self.prepare_guest(resource)
            resource.progress["labelled"] = True
        if "flavor" in changed:
            await changes.resize(resource, server)
        await changes.rebuild(resource, server, self.user_data)
        await changes.set_password(resource)
        if "networks" in changed:
            await interfaces.rewire(resource, server, networks.entries_of(resource.properties))

    async def delete(self, resource: Existing) -> None:
        await interfaces.free_floating_ips(resource)
        await super().delete(resource)
        server = await self.fetch(resource)
        # Where a cloud keeps deleted servers for a while, they go on holding their ports and volumes.
        if server[TASK] == "soft-deleting" or server["status"] == "SOFT_DELETED":
            await changes.act(resource, "forceDelete")

    async def discard(self, resource: Draft) -> None:
        await interfaces.discard_ports(resource)
        await self.discard_guest(resource)

    async def release(self, resource: Existing) -> bool:
        volumes = disks.given_volumes(resource.properties)
        server = await self.fetch(resource)
        if server["status"] == "ERROR":
            if server["OS-SRV-USG:launched_at"] or any(device["delete_on_termination"] for device in volumes):
                raise Failed(
                    f"Nova detaches nothing from the server {resource.id} while it is in ERROR, and deleting it "
                    "would lose data. Repair it or delete it yourself, and update again."
                )
            return False
        for device in volumes:
            if device["boot_index"] == 0 and attaching.volume_claim(device["uuid"]) in resource.changed:
                raise Failed(
                    f"The server boots from the volume {device['uuid']}, which Nova cannot detach. "
                    "Give its successor another volume, or remove the server in an update first."
                )
        server = await self._at_rest(resource)
        unclaimed = [entry for entry in networks.entries_of(resource.properties) if not any(networks.claims(entry))]
        await interfaces.rewire(resource, server, unclaimed)
        for device in volumes:
            if device["boot_index"] != 0:
                await attaching.detach(resource, resource.id, device["uuid"])
        return True

    async def restore(self, resource: Existing) -> None:
        await interfaces.rewire(resource, await self._at_rest(resource), networks.entries_of(resource.properties))
        for device in disks.given_volumes(resource.properties):
            options = {"device": disks.device_path(device), "delete_on_termination": device["delete_on_termination"]}
            await attaching.attach(resource, resource.id, device["uuid"], **options)

    async def suspend(self, resource: Existing) -> None:
        if (await self._at_rest(resource))["status"] == "ACTIVE":
            await changes.act(resource, "suspend")

    async def resume(self, resource: Existing) -> None:
        if (await self._at_rest(resource))["status"] == "SUSPENDED":
            await changes.act(resource, "resume")

    async def snapshot(self, resource: Existing) -> None:
        """A root volume that exists apart from the server is not the server's to save."""
        if all(device["boot_index"] != 0 for device in disks.given_volumes(resource.properties)):
            await images.save(resource)

    async def delete_snapshot(self, resource: Existing) -> None:
        await images.remove(resource)

    def restored(self, properties: JsonMap, data: JsonMap) -> JsonMap:
        if images.SAVED not in data:
            return properties
        superseded = () if properties.get("image") else disks.DISK_PROPERTIES  # such an image lists the volumes itself
        return {name: properties[name] for name in properties if name not in superseded} | {"image": data[images.SAVED]}

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "console_urls":
            return await addresses.console_urls(resource)
        if name in addresses.NAMES:
            try:
                return (await addresses.address_attributes(resource, await self.fetch(resource)))[name]
            except Gone:
                return None
        return await super().attribute(resource, name)

    async def _at_rest(self, resource: Existing) -> JsonMap:
        server = await self.fetch(resource)
        if server[TASK]:
            raise NotYet(f"The server is {server[TASK]}")
        STANDING.require(Action.UPDATE, server, self.title)
        return server

    async def _label(self, resource: Existing) -> None:
        url, body = self.url(resource), await self.create_body(resource)
        if "name" in resource.changed:
            await self.change(resource, {"name": body["name"]})
        if "metadata" in resource.changed:
            await self.call(resource, "PUT", f"{url}/metadata", {"metadata": body.get("metadata", {})})
        if "tags" in resource.changed:
            await self._set_tags(resource)

    async def _set_tags(self, resource: Existing) -> None:
        """The id is stored by now, so the marker can give its place to the template's last tag."""
        body = {"tags": _tags(resource)}
        marked = self.marker.stamp(body, resource.token) if len(body["tags"]) < MOST_TAGS else body
        await self.call(resource, "PUT", f"{self.url(resource)}/tags", marked)


def _tags(resource: Draft) -> list[str]:
    return list(dict.fromkeys(resource.properties.get("tags", ())))


def _has_volume_types(properties: JsonMap) -> bool:
    return any("volume_type" in device for device in disks.block_devices(properties))
