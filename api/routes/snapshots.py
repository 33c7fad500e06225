"""Snapshots of a stack."""

from fastapi import Response
from pydantic import BaseModel, Field

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import Patch
from stoker.api.replies import notice, reply
from stoker.api.routing import STACK, Router
from stoker.api.starting import delegated
from stoker.api.submission import options_of
from stoker.engine.requests import snapshots
from stoker.engine.store.snapshots import of_stack
from stoker.schemas.records import Snapshot, Stack
from stoker.schemas.values import JsonMap

router = Router()

SNAPSHOT = STACK + "/snapshots/{snapshot_id}"


class SnapshotBody(BaseModel):
    name: str | None = Field(None, max_length=255)


@router.serve("POST", STACK + "/snapshots", "stacks:snapshot", body=SnapshotBody)
async def take_snapshot(call: Call) -> Response:
    stack, body = await call.stack(), await call.body(SnapshotBody)
    snapshot = await snapshots.take(call.engine, stack, body.name)
    return reply(await _view(call, stack, snapshot))


@router.serve("GET", STACK + "/snapshots", "stacks:list_snapshots")
async def list_snapshots(call: Call) -> Response:
    stack = await call.stack()
    return reply(
        {"snapshots": [await _view(call, stack, each) for each in await of_stack(call.engine.database.pool, stack.id)]}
    )


@router.serve("GET", SNAPSHOT, "stacks:show_snapshot")
async def show_snapshot(call: Call) -> Response:
    """`data` has the template and what each resource saved. Unlike an export, it holds no secrets."""
    return reply({"snapshot": await _view(call, *await _find(call))})


@router.serve("DELETE", SNAPSHOT, "stacks:delete_snapshot", status=204)
async def delete_snapshot(call: Call) -> Response:
    await snapshots.delete(call.engine, *await _find(call))
    return Response(status_code=204)


@router.serve("POST", SNAPSHOT + "/restore", "stacks:restore_snapshot", status=202)
async def restore_snapshot(call: Call) -> Response:
    stack, snapshot = await _find(call)
    async with delegated(call, options_of(call, Patch(), stack), stack) as options:
        await snapshots.restore(call.engine, stack, snapshot, options)
    return notice(202, "The restore has started.")


async def _find(call: Call) -> tuple[Stack, Snapshot]:
    stack = await call.stack()
    return stack, await snapshots.find(call.engine, stack, call.path["snapshot_id"])


async def _view(call: Call, stack: Stack, snapshot: Snapshot) -> JsonMap:
    blueprint = await call.engine.blueprint(stack, snapshot.revision)
    nothing_saved: JsonMap = {name: {"resources": {}} for name in blueprint.names}
    return {
        "id": snapshot.id,
        "name": snapshot.name,
        "action": snapshot.action,
        "status": snapshot.status,
        "status_reason": snapshot.reason or None,
        "creation_time": views.timestamp(snapshot.created_at),
        "data": {
            "name": stack.name,
            "id": stack.id,
            "project_id": stack.project,
            "template": blueprint.goal.template.data,
            "resources": _resources(nothing_saved | await snapshots.saved(call.engine, snapshot)),
        },
    }


def _resources(saved: JsonMap) -> JsonMap:
    return {
        name: {"name": name, "resource_data": node.get("saved", {}), "resources": _resources(node["resources"])}
        for name, node in saved.items()
    }
