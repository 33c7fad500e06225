"""Deployments: a config that a server's agent applies in any of five actions, and whose answer the action waits for.

The row exists from the create on, whichever actions are listed. It offers the guest nothing until its first run.
"""

import uuid
from dataclasses import replace
from urllib.parse import quote

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.guests import channel
from stoker.resources.guests.credentials import RUN
from stoker.resources.guests.delivery import deliver
from stoker.resources.heat import software_run
from stoker.resources.heat.software_config import row_id
from stoker.resources.outcomes import Failed, Gone, MustReplace
from stoker.schemas.errors import Refusal
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.software import Config, Deployment
from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json, JsonMap

SHARED = {
    "config": Property("string", "The id of the config to apply.", update=True),
    "input_values": Property("map", "Values for the config's inputs.", update=True),
    "actions": Property(
        "list",
        "The actions in which the config is applied. A component names its own.",
        default=["CREATE", "UPDATE"],
        update=True,
        allowed=("CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME"),
    ),
    "name": Property("string", "A server applies its deployments in the order of their names.", update=True),
    "signal_transport": Property(
        "string",
        "How the guest answers. With NO_SIGNAL nothing waits for it.",
        default="CFN_SIGNAL",
        allowed=channel.TRANSPORTS,
    ),
}
STRUCTURED = {
    "input_key": Property("string", "The key of the maps in the config that stand for an input.", default="get_input"),
    "input_values_validate": Property(
        "string", "With STRICT, naming an input that does not exist fails.", default="LAX", allowed=("LAX", "STRICT")
    ),
}
SILENT_STATES = frozenset({"DELETED", "SOFT_DELETED", "ERROR", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED"})


class SoftwareDeployment(ResourceType):
    description = "Has the agent on a server apply a config, and waits for its answer."
    properties = {"server": Property("string", "The server's id.", required=True), **SHARED}
    attributes = {
        "deploy_stdout": Attribute("string", "What the last run printed.", live=True),
        "deploy_stderr": Attribute("string", "What it printed as errors.", live=True),
        "deploy_status_code": Attribute("string", "Its exit status.", live=True),
    }
    any_attribute = True  # the config's outputs
    signal_wakes = "itself"

    def waits_for_guest(self, properties: JsonMap) -> bool:
        return properties["signal_transport"] in ("CFN_SIGNAL", "HEAT_SIGNAL")

    def content(self, properties: JsonMap, config: Config, inputs: list[JsonMap]) -> Json:
        return config.config or ""

    async def create(self, resource: Draft) -> str:
        server = resource.properties["server"]
        await resource.host.software.add_deployment(
            Deployment(row_id(resource), server, stack_id=resource.stack.id, owner=resource.name)
        )
        return row_id(resource)

    async def take_over(self, resource: Existing, software: JsonMap) -> str:
        """Its last run keeps its id, so the guest does not apply it again."""
        if resource.id == resource.name:  # Heat has no id and no record until one of its actions has come
            row = str(uuid.uuid5(uuid.UUID(resource.stack.id), resource.name))
            resource.data.update(row=row, unrecorded=True)
            return row
        resource.data["row"], store = resource.id, resource.host.software
        if not (theirs := software["deployment"]):
            raise Failed("Heat has no record of this deployment.")
        place = {"id": resource.id, "config_id": None, "stack_id": resource.stack.id, "owner": resource.name}
        await store.add_deployment(Deployment(**theirs | place))
        await store.edit_deployment(resource.id, lambda _: None, Config(**software["config"]))
        return resource.id

    async def configure(self, resource: Existing) -> None:
        resource.progress["creating"] = True
        await self._run(resource, Action.CREATE)

    async def update(self, resource: Existing) -> None:
        if Action.UPDATE not in resource.progress and (last := await _last_run(resource)):
            inputs = software_run.inputs_for(await _source(resource), _values(resource), {})
            if software_run.forces_replacement(last.inputs, inputs):
                raise MustReplace
        await self._run(resource, Action.UPDATE)

    async def suspend(self, resource: Existing) -> None:
        await self._run(resource, Action.SUSPEND)

    async def resume(self, resource: Existing) -> None:
        await self._run(resource, Action.RESUME)

    async def delete(self, resource: Existing) -> None:
        await self._run(resource, Action.DELETE)

    async def observe(self, resource: Existing) -> JsonMap:
        """Only a failed create breaks a deployment. After any other failure, the next update runs it again."""
        if resource.data.pop("unrecorded", False):  # taken over, and only now is its server known
            await self.create(resource)
        if resource.action in resource.progress:
            await _await_answer(resource)
        if resource.action == Action.DELETE or not await resource.host.software.deployment(resource.id):
            raise Gone(f"The software deployment {resource.id} no longer exists.")
        if resource.action == Action.CREATE and "creating" not in resource.progress:  # a later look at a failed one
            raise Failed("The deployment's create did not succeed.")
        return {}

    async def cancel(self, resource: Existing) -> None:
        def give_up(deployment: Deployment) -> None:
            if deployment.status == Status.IN_PROGRESS:
                deployment.status, deployment.status_reason = Status.FAILED, "Deployment cancelled."

        await resource.host.software.edit_deployment(resource.id, give_up)

    async def discard(self, resource: Draft) -> None:
        await resource.host.software.remove_deployment(row_id(resource))
        await channel.close(resource)
        await _deliver(resource)

    async def signal(self, resource: Existing, body: Json) -> str | None:
        if not isinstance(body, dict | None):
            raise Refusal("A deployment's signal must be a JSON object.")
        outcome = await _take(resource, body or {})
        return outcome and f"deployment {resource.id} {'failed' if outcome == Status.FAILED else 'succeeded'}"

    async def attribute(self, resource: Existing, name: str) -> Json:
        deployment = await resource.host.software.deployment(resource.id)
        if deployment is None or name == "show":
            return deployment and deployment.shown()
        outputs = deployment.output_values or {}
        if name not in outputs and name not in self.attributes:
            config = await _last_run(resource) or await _source(resource)
            if all(output["name"] != name for output in config.outputs):
                raise Failed(f"The Referenced Attribute ({resource.name} {name}) is incorrect.")
        return outputs.get(name)

    async def _run(self, resource: Existing, action: Action) -> None:
        """Offer the guest a config for this action, if it is one of the deployment's."""
        given, software = resource.properties, resource.host.software
        try:
            source = await _source(resource)
        except Failed:
            if action == Action.DELETE:  # nothing is left to run, and a delete must get through
                return
            raise
        if action not in software_run.actions_of(source, given["actions"]):
            return
        if action == Action.DELETE and not await _can_answer(resource):
            return
        # An agent applies each config id once, so a step that is repeated must offer the same id.
        run = resource.progress.setdefault(action, str(uuid.uuid4()))
        if not (last := await _last_run(resource)) or last.id != run:
            inputs = software_run.inputs_for(source, _values(resource), await _standard_inputs(resource, action, run))
            content, name = self.content(given, source, inputs), given.get("name") or source.name
            derived = replace(source, id=run, name=name, config=content, inputs=inputs, options=source.options or {})
            await resource.checkpoint()
            await channel.empty_mailbox(resource.host, resource.cloud, resource.data.get("mailbox", {}))

            def begin(deployment: Deployment) -> None:
                deployment.action, deployment.input_values = action, _values(resource)
                deployment.status, deployment.status_reason = (
                    (Status.COMPLETE, "Not waiting for outputs signal")
                    if given["signal_transport"] == "NO_SIGNAL"
                    else (Status.IN_PROGRESS, "Deploy data available")
                )

            await software.edit_deployment(resource.id, begin, derived)
        await _deliver(resource)


class StructuredDeployment(SoftwareDeployment):
    description = "A deployment that writes its input values into the config's data."
    properties = SoftwareDeployment.properties | STRUCTURED

    def content(self, properties: JsonMap, config: Config, inputs: list[JsonMap]) -> Json:
        values = {entry["name"]: entry["value"] for entry in inputs}
        strict = properties["input_values_validate"] == "STRICT"
        return software_run.with_inputs(config.config or {}, properties["input_key"], values, strict=strict)


def _values(resource: Draft) -> JsonMap:
    return resource.properties.get("input_values") or {}


async def _source(resource: Existing) -> Config:
    if not (config_id := resource.properties.get("config")):
        return Config("", resource.physical_name)
    if config := await resource.host.software.config(config_id):
        return config
    raise Failed(f"Software config with id {config_id} not found.")


async def _last_run(resource: Existing) -> Config | None:
    deployment = await resource.host.software.deployment(resource.id)
    return await resource.host.software.config(deployment.config_id) if deployment and deployment.config_id else None


async def _standard_inputs(resource: Existing, action: Action, run: str) -> JsonMap:
    """What the agent reads to know where it is, and how to answer."""
    transport = resource.properties["signal_transport"]
    inputs: JsonMap = {
        "server_id": resource.properties["server"],
        "action": action,
        "stack_id": f"{resource.stack.name}/{resource.stack.id}",
        "resource_name": resource.name,
        "signal_transport": transport,
    }
    mailbox = await channel.open_mailbox(resource, transport)
    if transport == "CFN_SIGNAL":
        inputs |= {"signal_id": (await resource.host.guest()).signed_url(run=run), "signal_verb": "POST"}
    elif transport == "TEMP_URL_SIGNAL":
        inputs |= {"signal_id": mailbox["url"], "signal_verb": "PUT"}
    elif transport != "NO_SIGNAL":
        inputs |= {"username": resource.physical_name} | (mailbox or (await resource.host.guest()).login())
    return {f"deploy_{name}": value for name, value in inputs.items()}


async def _await_answer(resource: Existing) -> None:
    host, mailbox = resource.host, resource.data.get("mailbox", {})
    deployment = await host.software.deployment(resource.id)
    if deployment and deployment.status == Status.IN_PROGRESS:
        for answer in (await channel.read_mailbox(host, resource.cloud, mailbox)).values():
            await _take(resource, answer if isinstance(answer, dict) else {})
            deployment = await host.software.deployment(resource.id)
    if deployment is None:
        return
    if deployment.status == Status.FAILED:
        raise Failed(f"Deployment to server failed: {deployment.status_reason}")
    if deployment.status == Status.IN_PROGRESS and (resource.action != Action.DELETE or await _can_answer(resource)):
        raise channel.waiting(f"the signal of server {deployment.server_id}", resource, mailbox)


async def _take(resource: Existing, answer: JsonMap) -> str | None:
    """The status to which the answer brought the run, or None if none was waiting for it."""
    outcomes: list[str] = []
    if (config := await _last_run(resource)) and answer.get(RUN, config.id) == config.id:

        def take(deployment: Deployment) -> None:
            before = deployment.status
            software_run.take_answer(deployment, config, answer)
            if deployment.status != before:
                outcomes.append(deployment.status)

        await resource.host.software.edit_deployment(resource.id, take)
    return outcomes[0] if outcomes else None


async def _can_answer(resource: Existing) -> bool:
    """A delete does not wait for a server that is gone, or on which nothing runs and nothing will."""
    server_id = resource.properties["server"]
    target = await resource.host.software.target(server_id)
    if target and not target.in_cloud:
        return True
    if not await resource.cloud.has("compute"):
        return False
    try:
        shown = await resource.cloud.get("compute", f"/servers/{quote(server_id, safe='')}")
    except Gone:
        return False
    return shown["server"]["status"] not in SILENT_STATES


async def _deliver(resource: Draft) -> None:
    await deliver(resource.host.software, resource.cloud, resource.host.cloud_as, resource.properties["server"])
