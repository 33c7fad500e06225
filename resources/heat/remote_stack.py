"""OS::Heat::Stack: a stack of its own on the orchestration endpoint of a region, driven over REST."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from stoker.resources.barbican.base import id_in
from stoker.resources.cloud import Cloud
from stoker.resources.cloud.errors import Refused
from stoker.resources.cloud.other import OtherCloud
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap, is_known, select

SERVICE = "orchestration"


def _region(properties: JsonMap) -> str | None:
    region: str | None = select(properties, ("context", "region_name"))
    return region


def _cloud_of(own: Cloud, properties: JsonMap) -> Cloud | OtherCloud:
    context = properties.get("context", {})
    if secret := context.get("credential_secret_id"):
        return OtherCloud(own, id_in(secret), context.get("ca_cert"), context["insecure"])
    return own


async def _call(resource: Draft, method: str, path: str, body: Json = None, **query: Json) -> Json:
    there, region = _cloud_of(resource.cloud, resource.properties), _region(resource.properties)
    return (await there.request(method, SERVICE, path, body, query=query, region=region)).body


async def _listed(resource: Draft, **filters: str) -> list[JsonMap]:
    stacks = (await _call(resource, "GET", "/stacks", show_hidden=True, **filters))["stacks"]
    return list(stacks)


def _own_name(resource: Draft) -> str:
    """It ends in the token, which is what proves that a stack of this name is ours."""
    return re.sub(r"[^A-Za-z0-9_.-]", "-", f"{resource.stack.name}-{resource.name}")[:200] + f"-{resource.token[:12]}"


async def _path(resource: Existing) -> str:
    """With the id alone the answer would be a redirect. Only an adopted stack's name has to be asked for."""
    if "name" not in resource.data:
        found = await _listed(resource, id=resource.id, show_deleted="true")
        resource.data["name"] = found[0]["stack_name"] if found else _own_name(resource)
    return f"/stacks/{quote(resource.data['name'], safe='')}/{quote(resource.id, safe='')}"


def _body(properties: JsonMap, handed_down: JsonMap) -> JsonMap:
    return handed_down | {"template": properties["template"], "parameters": properties["parameters"]}


def _complaint(error: Refused) -> str:
    """Clients compare the whole text with Heat's, which gives only the first problem and no advice."""
    if not (problem := select(error.body, ("error", "problems", 0))):
        return str(select(error.body, ("error", "message")) or error)
    cause, place = problem["cause"].partition(" Did you mean")[0].rstrip("."), ".".join(map(str, problem["path"]))
    return str(cause) if place in cause else f"{place}: {cause}"


class RemoteStack(ResourceType):
    description = "A stack in any region or cloud. It is handed this stack's files, registry and parameter defaults."
    service = SERVICE
    holds_data = True
    always_updates = True
    properties = {
        "context": Property(
            "map",
            "Where the stack is.",
            update=True,
            fields={
                "region_name": Property("string", "The region; by default, this one."),
                "credential_secret_id": Property(
                    "string", "The id or URL of a Barbican secret that logs in to another cloud.", update=True
                ),
                "ca_cert": Property("string", "The certificates to trust on that cloud, as PEM.", update=True),
                "insecure": Property("boolean", "Whether to trust any certificate there.", default=False, update=True),
            },
        ),
        "template": Property("string", "The template, as text.", required=True, update=True),
        "timeout": Property("integer", "Minutes allowed for a create or update there.", update=True),
        "parameters": Property("map", "The stack's parameters.", default={}, update=True),
    }
    attributes = {
        "stack_name": Attribute("string", "Its name."),
        "outputs": Attribute("map", "Its outputs, by name."),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        context = properties.get("context", {})
        if is_known(context) and not context.get("credential_secret_id"):
            for name in filter(context.get, ("ca_cert", "insecure")):
                yield f"context.{name} needs credential_secret_id: in this cloud, the operator says what is trusted."

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        """A new secret may be the same account with a new password, so only gaining or losing one is a move."""

        def place(properties: JsonMap) -> object:
            return _region(properties), bool(select(properties, ("context", "credential_secret_id")))

        return ["context"] if place(old) != place(new) else []

    async def examine(self, cloud: Cloud, properties: JsonMap, handed_down: JsonMap) -> None:
        if not is_known([properties.get("context"), properties["template"]]):
            return
        there, region = _cloud_of(cloud, properties), _region(properties)
        if there is cloud:
            region = region or (await cloud.account()).region
        if not await there.has(SERVICE, region):
            interface = (await cloud.account()).interface if there is cloud else "public"
            cause = f"{interface} endpoint for {SERVICE} service in {region} region not found"
            raise Failed(f'Cannot establish connection to Heat endpoint at region "{region}" due to "{cause}"')
        body = _body(properties, handed_down)
        if not is_known(body["parameters"]):
            del body["parameters"]
        try:
            await there.request("POST", SERVICE, "/validate", body, region=region)
        except Transient:
            raise
        except Refused as error:
            where = f'Heat endpoint at region "{region}"'
            raise Failed(
                f'Failed validating stack template using {where} due to "ERROR: {_complaint(error)}"'
            ) from None

    async def _request_body(self, resource: Draft) -> JsonMap:
        timeout = {"timeout_mins": resource.properties["timeout"]} if "timeout" in resource.properties else {}
        return _body(resource.properties, await resource.host.handed_down()) | timeout | {"disable_rollback": True}

    async def create(self, resource: Draft) -> str:
        resource.data["name"] = name = _own_name(resource)
        made = await _call(resource, "POST", "/stacks", await self._request_body(resource) | {"stack_name": name})
        return str(made["stack"]["id"])

    async def find(self, resource: Draft) -> Sequence[str]:
        name = _own_name(resource)
        return [stack["id"] for stack in await _listed(resource, name=name) if stack["stack_name"] == name]

    async def observe(self, resource: Existing) -> JsonMap:
        path = await _path(resource)
        stack = (await _call(resource, "GET", path, resolve_outputs=False))["stack"]
        action, _, status = stack["stack_status"].partition("_")
        story = f"The stack {stack['stack_name']} is {stack['stack_status']}: {stack['stack_status_reason']}"
        if (action, status) == ("DELETE", "COMPLETE"):
            raise Gone(story)
        # Heat answers these three before it has changed the status.
        not_begun = resource.action in (Action.SUSPEND, Action.RESUME, Action.DELETE) and action != resource.action
        if status == "IN_PROGRESS" or not_begun:
            raise NotYet(f"the stack {stack['stack_name']}, which is {stack['stack_status']}")
        if status != "COMPLETE" or (action == "ROLLBACK" and resource.action != Action.CHECK):
            raise Failed(story)
        outputs = (await _call(resource, "GET", path))["stack"].get("outputs", ())
        return {
            "stack_name": stack["stack_name"],
            "outputs": {output["output_key"]: output["output_value"] for output in outputs},
        }

    async def update(self, resource: Existing) -> None:
        await _call(resource, "PUT", await _path(resource), await self._request_body(resource))

    async def delete(self, resource: Existing) -> None:
        await _call(resource, "DELETE", await _path(resource))

    async def suspend(self, resource: Existing) -> None:
        await self._act(resource, Action.SUSPEND)

    async def resume(self, resource: Existing) -> None:
        await self._act(resource, Action.RESUME)

    async def _act(self, resource: Existing, action: Action) -> None:
        """A repeat after a lost reply would be refused, so it first looks whether the action has been taken."""
        path = await _path(resource)
        status = (await _call(resource, "GET", path, resolve_outputs=False))["stack"]["stack_status"]
        if status not in (f"{action}_IN_PROGRESS", f"{action}_COMPLETE"):
            await _call(resource, "POST", f"{path}/actions", {action.lower(): None})

    async def attribute(self, resource: Existing, name: str) -> Json:
        return (await _call(resource, "GET", await _path(resource)))["stack"] if name == "show" else None
