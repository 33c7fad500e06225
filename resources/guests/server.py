"""What a server is given so that its agents can fetch deployments, whoever runs the machine."""

import json
from urllib.parse import urlsplit

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.guests import boot, channel, swift, zaqar
from stoker.resources.guests.credentials import Guest
from stoker.resources.guests.delivery import deliver
from stoker.schemas.properties import Attribute, Property, Schema
from stoker.schemas.values import Json, JsonMap

COLLECT = "os-collect-config"
COLLECTORS = {
    "POLL_SERVER_CFN": "cfn",
    "POLL_SERVER_HEAT": "heat",
    "POLL_TEMP_URL": "request",
    "ZAQAR_MESSAGE": "zaqar",
}

transport_properties: Schema = {
    "software_config_transport": Property(
        "string",
        "How the server's agent gets its deployments.",
        default="POLL_SERVER_CFN",
        update=True,
        allowed=tuple(COLLECTORS),
    ),
    "deployment_swift_data": Property(
        "map",
        "Where in Swift the deployments are kept, with POLL_TEMP_URL.",
        default={},
        update=True,
        fields={
            "container": Property("string", "The container's name.", length=(1, None)),
            "object": Property("string", "The object's name.", length=(1, None)),
        },
    ),
}
guest_properties: Schema = {
    "user_data": Property(
        "string", "What the server reads at boot, or a software config's id.", default="", update=True
    ),
    "user_data_format": Property(
        "string",
        "RAW passes the user data on untouched. The others add what cfn-init or the deployment agent needs.",
        default="HEAT_CFNTOOLS",
        allowed=("HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG"),
    ),
    "user_data_update_policy": Property(
        "string",
        "What a change to the user data does to the server.",
        default="REPLACE",
        update=True,
        allowed=("REPLACE", "IGNORE", "REBUILD"),
    ),
    **transport_properties,
}
guest_attributes = {
    "os_collect_config": Attribute("map", "The agent's settings, with its credential.", live=True, secret=True)
}


class GuestServer(ResourceType):
    """A subclass calls `prepare_guest` before it creates and when a transport property changes."""

    guest_properties = guest_properties
    guest_attributes = guest_attributes
    attributes = guest_attributes

    def takes_deployments(self, properties: JsonMap) -> bool:
        return properties.get("user_data_format") == "SOFTWARE_CONFIG"

    async def prepare_guest(self, resource: Draft) -> None:
        """Issue what the transport needs and write it into the metadata. It is safe to repeat."""
        if not self.takes_deployments(resource.properties):
            return
        collector = COLLECTORS[resource.properties["software_config_transport"]]
        # A running agent learns of a new transport through the old one, so that stays open.
        before = (await resource.host.metadata()).get(COLLECT, {})
        collect: JsonMap = {collector: await _settings(resource, collector), "collectors": ["ec2", collector, "local"]}
        await resource.host.edit_metadata(lambda document: document.update({COLLECT: collect, "deployments": []}))
        if isinstance(resource, Existing):
            former = before if before != collect else None
            await deliver(resource.host.software, resource.cloud, resource.host.cloud_as, resource.id, former)
        elif collector == "request":
            await swift.write(resource.cloud, collect["request"]["metadata_url"], await self.boot_metadata(resource))

    async def boot_metadata(self, resource: Draft) -> JsonMap:
        """The metadata document that the guest starts with."""
        return resource.metadata | await resource.host.metadata()

    async def user_data(self, resource: Draft) -> str:
        """The text to boot with, before any encoding. It runs after `prepare_guest`."""
        text: str = resource.properties.get("user_data") or ""
        layout = resource.properties.get("user_data_format", "HEAT_CFNTOOLS")
        if layout != "HEAT_CFNTOOLS":
            text = await boot.config_text(resource.host.software, text)
        if layout == "RAW":
            return text
        files = {boot.METADATA_FILE: json.dumps(await self.boot_metadata(resource))}
        if layout == "HEAT_CFNTOOLS":
            files |= _cfn_tools_files(await resource.host.address())
        return boot.with_agent_files(text, files, resource.token)

    async def discard_guest(self, resource: Draft) -> None:
        if self.takes_deployments(resource.properties):
            await channel.close(resource)

    async def discard(self, resource: Draft) -> None:
        await self.discard_guest(resource)

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "os_collect_config":
            return (await resource.host.metadata()).get(COLLECT, {})
        return await super().attribute(resource, name)


async def _settings(resource: Draft, collector: str) -> JsonMap:
    if collector == "request":
        place = resource.properties.get("deployment_swift_data") or {}
        return {"metadata_url": await swift.open_object(resource, "GET", place.get("container"), place.get("object"))}
    if collector == "zaqar":
        return await zaqar.open_queue(resource)
    return (_cfn_settings if collector == "cfn" else _heat_settings)(await resource.host.guest())


def _cfn_settings(guest: Guest) -> JsonMap:
    return {
        "metadata_url": f"{guest.url}/v1/",
        "access_key_id": guest.id,
        "secret_access_key": guest.secret,
        "stack_name": guest.stack.name,
        "path": f"{guest.resource}.Metadata",
    }


def _heat_settings(guest: Guest) -> JsonMap:
    return guest.login() | {"stack_id": guest.stack_path, "resource_name": guest.resource}


def _cfn_tools_files(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    boto = {
        "is_secure": int(parts.scheme == "https"),
        "cfn_region_name": "heat",
        "cfn_region_endpoint": parts.hostname,
    }
    return {
        "cfn-metadata-server": url,
        "cfn-boto-cfg": "[Boto]\n" + "".join(f"{name} = {value}\n" for name, value in boto.items()),
    }
