"""The types whose object is a software config: something for a guest to apply, kept in Stoker's own tables."""

import uuid
from collections import Counter
from collections.abc import Iterable
from email.message import Message
from typing import get_args

import yaml

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.guests import boot
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.software import UNGROUPED, Config, ValueType
from stoker.schemas.values import Json, JsonMap, is_known

_DECLARED = {
    "name": Property("string", "Its name.", required=True),
    "description": Property("string", "What it is for."),
    "type": Property("string", "What kind of value it holds.", default="String", allowed=get_args(ValueType)),
}
_INPUT = _DECLARED | {
    "default": Property("any", "Its value when a deployment gives none."),
    "replace_on_change": Property("boolean", "Whether a new value replaces the deployment.", default=False),
}
_OUTPUT = _DECLARED | {
    "error_output": Property("boolean", "Whether any value here means that the deployment failed.", default=False)
}
INTERFACE = {
    "inputs": Property("list", "The values that a deployment may pass in.", items=Property("map", fields=_INPUT)),
    "outputs": Property("list", "The values that the guest sends back.", items=Property("map", fields=_OUTPUT)),
    "options": Property("map", "Settings for the tool that applies the config."),
}
GROUP = Property("string", "Which tool on the server applies it, such as script or ansible.", default=UNGROUPED)


def row_id(resource: Draft) -> str:
    """It follows from the token, so a repeated create makes the same row. `data` carries it through an adoption."""
    return str(resource.data.setdefault("row", str(uuid.UUID(resource.token))))


class StoredConfig(ResourceType):
    attributes = {"config": Attribute("string", "The text or data to apply.", live=True, echoes=True)}

    async def content(self, resource: Draft) -> Json:
        return resource.properties.get("config")

    def group(self, properties: JsonMap) -> str:
        return str(properties.get("group", UNGROUPED))

    async def create(self, resource: Draft) -> str:
        given = resource.properties
        inputs, outputs = given.get("inputs") or [], given.get("outputs") or []
        content, name = await self.content(resource), resource.physical_name
        await resource.host.software.add_config(
            Config(row_id(resource), name, self.group(given), content, inputs, outputs, given.get("options"))
        )
        return row_id(resource)

    async def take_over(self, resource: Existing, software: JsonMap) -> None:
        resource.data["row"] = resource.id
        if software["config"]:
            await resource.host.software.add_config(Config(**software["config"]))

    async def observe(self, resource: Existing) -> JsonMap:
        if not await resource.host.software.config(resource.id):
            raise Gone(f"The software config {resource.id} no longer exists.")
        return {}

    async def discard(self, resource: Draft) -> None:
        config_id = row_id(resource)
        if not await resource.host.software.remove_config(config_id):
            raise Failed(f"The software config {config_id} is still used by a deployment made outside this stack.")

    async def attribute(self, resource: Existing, name: str) -> Json:
        config = await resource.host.software.config(resource.id)
        return config and (config.shown() if name == "show" else config.config)


class SoftwareConfig(StoredConfig):
    description = "A script or manifest, for a deployment or as a server's user data."
    properties = {"group": GROUP, "config": Property("string", "The script or manifest."), **INTERFACE}


class StructuredConfig(StoredConfig):
    description = "A config that is data and not text. A StructuredDeployment fills in its inputs."
    properties = {"group": GROUP, "config": Property("map", "The data."), **INTERFACE}


class SoftwareComponent(StoredConfig):
    description = "A config for each action in the life of one piece of software."
    properties = {
        "configs": Property(
            "list",
            "What is applied, and when.",
            required=True,
            length=(1, None),
            items=Property(
                "map",
                fields={
                    "actions": Property(
                        "list",
                        "The actions in which this entry is applied.",
                        default=["CREATE", "UPDATE"],
                        length=(1, None),
                        items=Property("string"),
                    ),
                    "config": Property("string", "The script or manifest."),
                    "tool": Property("string", "Which tool on the server applies it.", required=True),
                },
            ),
        ),
        **INTERFACE,
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if isinstance(configs := properties["configs"], list):
            lists = [entry["actions"] for entry in configs if isinstance(entry, dict) and is_known(entry["actions"])]
            counts = Counter(action for actions in lists for action in actions)
            if repeated := [action for action, count in counts.items() if count > 1]:
                yield f"Each action may have only one config, but {', '.join(repeated)} has more."

    def group(self, properties: JsonMap) -> str:
        return "component"

    async def content(self, resource: Draft) -> Json:
        return {"configs": resource.properties["configs"]}


class CloudConfig(StoredConfig):
    description = "A #cloud-config document for cloud-init, written as data so that functions work inside it."
    properties = {"cloud_config": Property("map", "The document.")}

    async def content(self, resource: Draft) -> Json:
        return "#cloud-config\n" + yaml.safe_dump(resource.properties.get("cloud_config") or {}, sort_keys=False)


class MultipartMime(StoredConfig):
    description = "Several configs or texts, joined into one document for cloud-init."
    properties = {
        "group": GROUP,
        "parts": Property(
            "list",
            "The parts, in order.",
            default=[],
            items=Property(
                "map",
                fields={
                    "config": Property("string", "The text, or a config's id.", required=True),
                    "filename": Property("string", "The part's file name."),
                    "type": Property(
                        "string",
                        "With multipart, the parts of that document are taken over one by one.",
                        default="text",
                        allowed=("text", "multipart"),
                    ),
                    "subtype": Property("string", "What follows text/ in the part's content type."),
                },
            ),
        ),
    }

    async def content(self, resource: Draft) -> Json:
        parts: list[Message] = []
        for entry in resource.properties["parts"]:
            text = await boot.config_text(resource.host.software, entry["config"])
            inner = boot.parts_of(text) if entry["type"] == "multipart" else []
            parts += inner or [boot.part(text, entry.get("subtype") or "plain", entry.get("filename", ""))]
        return boot.multipart(parts, resource.token)
