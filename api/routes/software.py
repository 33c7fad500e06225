"""Software configs and deployments, for clients that manage them without a stack or look at those of one."""

import uuid
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from stoker.api.call import Call
from stoker.api.fields import Count, Query
from stoker.api.replies import reply
from stoker.api.routing import Router
from stoker.engine.requests.interventions import wake
from stoker.engine.store.software import SoftwareStore
from stoker.resources.guests.delivery import deliver
from stoker.schemas.errors import NotFound, Refusal
from stoker.schemas.software import Config, Deployment, ValueType
from stoker.schemas.values import JsonMap

router = Router()

CONFIG = "/software_configs/{config_id}"
DEPLOYMENT = "/software_deployments/{deployment_id}"
DeploymentStatus = Literal["IN_PROGRESS", "COMPLETE", "FAILED"]


class Declared(BaseModel):
    """An input or an output."""

    model_config = ConfigDict(extra="allow")

    name: str
    type: ValueType = "String"


class NewConfig(BaseModel):
    name: str | None = None
    group: str | None = None
    config: Any = None
    inputs: list[Declared] | None = None
    outputs: list[Declared] | None = None
    options: JsonMap | None = None


class ConfigQuery(Query):
    limit: Count | None = None
    marker: str | None = None
    global_tenant: bool = False


class NewDeployment(BaseModel):
    config_id: str
    server_id: str = Field(min_length=1, max_length=255)
    input_values: JsonMap | None = None
    action: str = "INIT"
    status: DeploymentStatus = "COMPLETE"
    status_reason: str | None = None


class DeploymentChange(BaseModel):
    config_id: str | None = None
    input_values: JsonMap | None = None
    output_values: JsonMap | None = None
    action: str | None = None
    status: DeploymentStatus | None = None
    status_reason: str | None = None


class DeploymentQuery(Query):
    server_id: str | None = None


@router.serve("GET", "/software_configs", "software_configs:index", query=ConfigQuery)
async def list_software_configs(call: Call) -> Response:
    query = call.query(ConfigQuery)
    if query.global_tenant:
        call.require("software_configs:global_index")
    shown = [
        {key: value for key, value in config.shown().items() if key in ("id", "name", "group", "creation_time")}
        | ({"project": project} if query.global_tenant else {})
        for project, config in await _store(call).configs(query.marker, query.limit, query.global_tenant)
    ]
    return reply({"software_configs": shown})


@router.serve("POST", "/software_configs", "software_configs:create", body=NewConfig)
async def create_software_config(call: Call) -> Response:
    given = (await call.body(NewConfig)).model_dump(exclude_none=True)
    config = Config(str(uuid.uuid4()), **given)
    await _store(call).add_config(config)
    return reply({"software_config": (await _config(call, config.id)).shown()})


@router.serve("GET", CONFIG, "software_configs:show")
async def show_software_config(call: Call) -> Response:
    return reply({"software_config": (await _config(call, call.path["config_id"])).shown()})


@router.serve("DELETE", CONFIG, "software_configs:delete", status=204)
async def delete_software_config(call: Call) -> Response:
    config = await _config(call, call.path["config_id"])
    if not await _store(call).remove_config(config.id):
        raise Refusal(
            f"Software config {config.id} cannot be deleted: a deployment uses it.", "InvalidRestrictedAction"
        )
    return Response(status_code=204)


@router.serve("GET", "/software_deployments", "software_deployments:index", query=DeploymentQuery)
async def list_software_deployments(call: Call) -> Response:
    deployments = await _store(call).deployments(call.query(DeploymentQuery).server_id)
    return reply({"software_deployments": [deployment.shown() for deployment in deployments]})


@router.serve("POST", "/software_deployments", "software_deployments:create", body=NewDeployment)
async def create_software_deployment(call: Call) -> Response:
    body = await call.body(NewDeployment)
    await _config(call, body.config_id)
    deployment = Deployment(str(uuid.uuid4()), **body.model_dump(exclude_none=True))
    await _store(call).add_deployment(deployment)
    await _announce(call, deployment)
    return reply({"software_deployment": (await _deployment(call, deployment.id)).shown()})


@router.serve("GET", "/software_deployments/metadata/{server_id}", "software_deployments:metadata")
async def show_software_deployments_of_server(call: Call) -> Response:
    """The configs that the server's agent is offered."""
    return reply({"metadata": await _store(call).offered(call.path["server_id"])})


@router.serve("GET", DEPLOYMENT, "software_deployments:show")
async def show_software_deployment(call: Call) -> Response:
    return reply({"software_deployment": (await _deployment(call, call.path["deployment_id"])).shown()})


@router.serve("PUT", DEPLOYMENT, "software_deployments:update", body=DeploymentChange)
async def update_software_deployment(call: Call) -> Response:
    """Setting the status ends a stack's wait, which gets it past a guest that will never answer."""
    changes = (await call.body(DeploymentChange)).model_dump(exclude_none=True)
    if "config_id" in changes:
        await _config(call, changes["config_id"])

    def change(deployment: Deployment) -> None:
        for name, value in changes.items():
            setattr(deployment, name, value)

    deployment_id = call.path["deployment_id"]
    deployment = await _store(call).edit_deployment(deployment_id, change) or await _deployment(call, deployment_id)
    await _announce(call, deployment)
    return reply({"software_deployment": deployment.shown()})


@router.serve("DELETE", DEPLOYMENT, "software_deployments:delete", status=204)
async def delete_software_deployment(call: Call) -> Response:
    deployment = await _deployment(call, call.path["deployment_id"])
    await _store(call).remove_deployment(deployment.id)
    await _announce(call, deployment)
    return Response(status_code=204)


def _store(call: Call) -> SoftwareStore:
    """An admin works in the project that the path names. For anyone else that is their own."""
    return SoftwareStore(call.engine.database, call.path["project"])


async def _config(call: Call, config_id: str) -> Config:
    if config := await _store(call).config(config_id):
        return config
    raise NotFound(f"Software config with id {config_id} not found", "NotFound")


async def _deployment(call: Call, deployment_id: str) -> Deployment:
    if deployment := await _store(call).deployment(deployment_id):
        return deployment
    raise NotFound(f"Deployment with id {deployment_id} not found", "NotFound")


async def _announce(call: Call, deployment: Deployment) -> None:
    """Tell the resource that waits for it, and its server."""
    if deployment.stack_id and deployment.owner:
        await wake(call.engine, deployment.stack_id, deployment.owner)
    clouds = call.engine.clouds
    await deliver(_store(call), clouds.open(call.principal.credential), clouds.open, deployment.server_id)
