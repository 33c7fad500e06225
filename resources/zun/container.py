"""OS::Zun::Container."""

import re
import shlex
from collections.abc import Hashable, Iterable

from stoker.resources.cinder.attaching import volume_claim
from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InMetadata
from stoker.resources.neutron.base import conflicts, entries, needs_one
from stoker.resources.neutron.order import subnets_of
from stoker.resources.nova import networks as server_networks
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.resources.rest import RestType, States
from stoker.resources.zun import networks
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

MOUNT = {
    "mount_path": Property("string", "Where the container sees it.", required=True),
    "volume_id": Property("string", "A volume that exists.", refers_to="cinder.volume"),
    "volume_size": Property("integer", "Or else the GiB of a new one, which goes with the container."),
}
MOUNT_WIRE = {"mount_path": "destination", "volume_id": "source", "volume_size": "size"}
RESTARTS = r"(?:no|always|unless-stopped|on-failure(?::\d*)?)?"


class Container(RestType):
    description = "A container, which is started once it is made."
    service, path, plural, id_field = networks.SERVICE, "/containers", "containers", "uuid"
    update_method = "PATCH"
    marker = InMetadata("labels")
    # Deleted says that the runtime has lost it. Zun's record of it is still there.
    states = States(
        ready={"Running", "Stopped"},
        busy={"Creating", "Created", "Restarting", "Rebuilding"},
        error={"Error", "Dead", "Deleted"},
        locked={"Creating", "Restarting", "Rebuilding", "Deleting"},  # only an administrator may force it
    )
    wire = {"networks": None}
    properties = {
        "name": Property("string", "Left out, it is made from the stack's name.", update=True),
        "image": Property("string", "What it runs.", required=True),
        "image_driver": Property("string", "Where the image comes from.", allowed=("docker", "glance")),
        "image_pull_policy": Property("string", "When that is fetched.", allowed=("ifnotpresent", "always", "never")),
        "command": Property("string", "In place of the image's own. It is split as a shell would split it."),
        "workdir": Property("string", "The folder that the command starts in."),
        "environment": Property("map", "The command's variables."),
        "cpu": Property("number", "How many CPUs it may use. Taking this out keeps the last limit.", update=True),
        "memory": Property("integer", "How many MiB it may use. Taking this out keeps the last limit.", update=True),
        "labels": Property("map", "Its labels."),
        "restart_policy": Property("string", "When it is started again after it exits.", pattern=RESTARTS),
        "interactive": Property("boolean", "Whether its standard input stays open. It then must not stop."),
        "tty": Property("boolean", "Whether it has a terminal. Left out, an interactive one has."),
        "hints": Property("map", "Hints for Zun's scheduler."),
        "hostname": Property("string", "The name that it knows itself by."),
        "security_groups": Property("list", "Those of the ports that Zun makes for it.", default=[]),
        "mounts": Property("list", "Its volumes.", items=Property("map", fields=MOUNT)),
        "networks": Property(
            "list",
            "With none, Zun picks one. Taking out the last replaces the container.",
            update=True,
            items=Property("map", fields=networks.FIELDS),
        ),
    }
    attributes = {
        "name": Attribute("string", "Its name."),
        "addresses": Attribute("map", "Lists of maps with addr and port, by each network's id and by its name."),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        for mount in entries(properties.get("mounts")):
            yield from needs_one(mount, "volume_id", "volume_size")
            yield from conflicts(mount, "volume_id", "volume_size")
        for entry in entries(properties.get("networks")):
            yield from networks.problems(entry)
        if isinstance(command := properties.get("command"), str):
            try:
                shlex.split(command)
            except ValueError as error:
                yield f"The command cannot be split into words: {error}."

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        yield from super().replaced_by(changed, old, new)
        if old.get("networks") and not new.get("networks"):  # only a create picks a network
            yield "networks"

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return (subnets_of(entry["network"]) for entry in entries(properties.get("networks")) if "network" in entry)

    def claims(self, properties: JsonMap) -> Iterable[str]:
        for entry in entries(properties.get("networks")):
            yield from server_networks.claims(entry)
        yield from (
            volume_claim(each["volume_id"]) for each in entries(properties.get("mounts")) if "volume_id" in each
        )

    def data_lost(self, properties: JsonMap, changed: frozenset[str] | None) -> str | None:
        own_volumes = any(mount.get("volume_size") for mount in entries(properties.get("mounts")))
        return "the volumes that were made for it" if own_volumes and changed is None else None

    def default_name(self, resource: Draft) -> str:
        return re.sub(r"[^a-zA-Z0-9_.-]", "-", super().default_name(resource)).lstrip("_.-")

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = {name: value for name, value in super().to_wire(resource, properties).items() if value not in (None, "")}
        for name in body.keys() & {"environment", "labels"}:
            body[name] = {key: str(value) for key, value in body[name].items()}
        if "command" in body:
            body["command"] = shlex.split(body["command"])
        if "restart_policy" in body:
            policy, _, retries = body["restart_policy"].partition(":")
            body["restart_policy"] = {"Name": policy, "MaximumRetryCount": retries or "0"}
        if "interactive" in body:
            body.setdefault("tty", body["interactive"])
        if "mounts" in body:
            body["mounts"] = [{MOUNT_WIRE[key]: each[key] for key in each if each[key]} for each in body["mounts"]]
        return body

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {"name": found["name"], "cpu": found["cpu"], "memory": found["memory"] and int(found["memory"])}

    async def create_body(self, resource: Draft) -> JsonMap:
        nets = [networks.to_wire(entry) for entry in resource.properties.get("networks", ())]
        return await super().create_body(resource) | {"nets": nets}

    async def call(self, resource: Draft, method: str, url: str, body: Json = None) -> Json:
        query = {"POST": {"run": "true"}, "DELETE": {"stop": "true"}}.get(method)
        return (await resource.cloud.request(method, self.service, url, body, query=query)).body

    def judge(self, resource: Existing, found: JsonMap) -> None:
        super().judge(resource, found)
        if found["task_state"]:
            raise NotYet(f"The container's task is {found['task_state']}")
        if found["status"] == "Stopped" and found["interactive"] and resource.action is Action.CREATE:
            raise Failed("The container is interactive, and has stopped.")

    async def create(self, resource: Draft) -> str:
        """Zun stores a container before it looks at the mounts. One that it then refuses stays in Creating for good."""
        for mount in resource.properties.get("mounts", ()):
            if mount.get("volume_id"):
                await _require_free(resource, mount["volume_id"])
        try:
            return await super().create(resource)
        except Refused as error:
            if not isinstance(error, Transient) and (kept := await self.marked(resource)):
                raise Failed(f"{error} Zun has kept it as {kept[0]}, which only an admin can delete.") from error
            raise

    async def observe(self, resource: Existing) -> JsonMap:
        shown = await super().observe(resource)
        return shown | {"addresses": await networks.addresses_by_id_and_name(resource, shown["addresses"] or {})}

    async def update(self, resource: Existing) -> None:
        found = await self.fetch(resource)
        self.judge(resource, found)
        if "networks" in resource.changed and resource.properties.get("networks"):
            await networks.bring_in_line(resource, self.url(resource), found["addresses"] or {})
        await super().update(resource)

    async def release(self, resource: Existing) -> bool:
        if lost := self.data_lost(resource.properties, None):
            raise Failed(f"Its port, address or volume is freed only by deleting the container, and with it {lost}.")
        return False

    async def delete(self, resource: Existing) -> None:
        if (await self.fetch(resource))["status"] == "Paused":
            await resource.cloud.post(self.service, f"{self.url(resource)}/unpause")
            raise NotYet("The container is Paused")
        await super().delete(resource)


async def _require_free(resource: Draft, volume_id: str) -> None:
    try:
        volume = (await resource.cloud.get("block-storage", f"/volumes/{volume_id}"))["volume"]
    except Gone as error:
        raise Failed(str(error)) from error
    if volume["attachments"] and not volume["multiattach"]:
        raise Failed(f"The volume {volume_id} is in use.")
