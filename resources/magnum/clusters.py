"""A cluster. Magnum's API answers a create, a change or a delete before its conductor has heard of it."""

import time
from collections.abc import Sequence

from stoker.resources.contract import Draft, Existing
from stoker.resources.magnum.base import KEYPAIR, NAME, MagnumType
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.resources.rest import States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

CONDUCTOR_SECONDS = 30  # how long it may take to pick a request up
ASKED_AT = "asked_at"  # in `data`, from before the create is sent until the cluster has been seen
BEFORE = "before"  # in `progress`: the state that says nothing yet of what was asked
STEPS = ("CREATE", "UPDATE", "RESUME", "RESTORE", "SNAPSHOT", "CHECK", "ADOPT")
STATES = States(
    ready={f"{step}_COMPLETE" for step in STEPS},
    busy={f"{step}_IN_PROGRESS" for step in ("CREATE", "UPDATE", "ROLLBACK")},
    error={"ROLLBACK_COMPLETE", *(f"{step}_FAILED" for step in (*STEPS, "ROLLBACK", "DELETE"))},
    undeletable={"DELETE_FAILED"},
    gone={"DELETE_COMPLETE"},
)


class Cluster(MagnumType):
    description = "A cluster of container hosts."
    path, plural = "/clusters", "clusters"
    list_path = "/clusters/detail"
    holds_data = True
    states = STATES
    wire = {"cluster_template": "cluster_template_id"}
    properties = {
        "name": NAME,
        "cluster_template": Property("string", "Its template.", required=True, refers_to="magnum.cluster_template"),
        "keypair": KEYPAIR,
        "node_count": Property("integer", "How many workers it has.", default=1, update=True, range=(1, None)),
        "master_count": Property("integer", "Magnum refuses a change.", default=1, update=True, range=(1, None)),
        "discovery_url": Property("string", "Where etcd's members meet. Magnum refuses a change.", update=True),
        "create_timeout": Property("integer", "Minutes allowed; 0 is any.", default=60, update=True, range=(0, None)),
    }
    attributes = {
        **dict.fromkeys(("name", "keypair", "discovery_url"), Attribute("string", "As Magnum has it.")),
        **dict.fromkeys(("node_count", "master_count", "create_timeout"), Attribute("integer", "As Magnum has it.")),
        "cluster_template_id": Attribute("string", "The id of its template."),
        "api_address": Attribute("string", "The URL of its API."),
        "stack_id": Attribute("string", "The driver's name for what it built."),
        "coe_version": Attribute("string", "The version of the container engine."),
        "container_version": Attribute("string", "The version of the runtime."),
        "master_addresses": Attribute("list", "The masters' addresses.", live=True),
        "node_addresses": Attribute("list", "The workers' addresses.", live=True),
        "status": Attribute("string", "Magnum's status.", live=True),
        "status_reason": Attribute("string", "The reason for it.", live=True),
    }

    async def create(self, resource: Draft) -> str:
        resource.data[ASKED_AT] = time.time()
        await resource.checkpoint()
        try:
            return await super().create(resource)
        except Failed as error:
            if not isinstance(error, Transient):
                del resource.data[ASKED_AT]
            raise

    async def find(self, resource: Draft) -> Sequence[str]:
        if not (found := await super().find(resource)):
            _let_it_be_stored(resource)
        return found

    async def observe(self, resource: Existing) -> JsonMap:
        found = await self._stored(resource)
        if found["status"] in STATES.busy:
            resource.progress.pop(BEFORE, None)
        if before := resource.progress.get(BEFORE):
            stale = before == _state(found)
            if resource.action is Action.DELETE:
                stale = stale and resource.elapsed < CONDUCTOR_SECONDS  # failing in the same way changes nothing
            elif found["status"] in STATES.ready:  # a report on its health moves the time too
                stale = stale or await self._workers(resource) != resource.properties["node_count"]
            if stale:
                raise NotYet("Magnum has not begun the change")
        self.judge(resource, found)
        return {name: found.get(name) for name, declared in self.attributes.items() if not declared.live}

    async def update(self, resource: Existing) -> None:
        found = await self.fetch(resource)
        if found["status"] != "ROLLBACK_COMPLETE":  # in any other bad state a change is accepted, then dropped
            self.judge(resource, found)
        live = found | {"node_count": await self._workers(resource)}
        wanted = await self.update_body(resource)
        if body := {name: wanted[name] for name in wanted if name != "create_timeout" and live[name] != wanted[name]}:
            resource.progress.setdefault(BEFORE, _state(found))
            await resource.checkpoint()
            await self.change(resource, body)

    async def delete(self, resource: Existing) -> None:
        resource.progress.setdefault(BEFORE, _state(await self._stored(resource)))
        await super().delete(resource)

    async def live_properties(self, resource: Existing) -> JsonMap:
        return {"node_count": await self._workers(resource)}

    async def _stored(self, resource: Existing) -> JsonMap:
        try:
            found = await self.fetch(resource)
        except Gone:
            _let_it_be_stored(resource)
            raise
        resource.data.pop(ASKED_AT, None)
        return found

    async def _workers(self, resource: Existing) -> int:
        """A change of `node_count` sizes this group, though the field shows the sum of all groups."""
        url = f"{self.url(resource)}/nodegroups/default-worker"
        return int((await resource.cloud.get(self.service, url, version="1.9"))["node_count"])


def _let_it_be_stored(resource: Draft) -> None:
    if time.time() < resource.data.get(ASKED_AT, 0) + CONDUCTOR_SECONDS:
        raise NotYet("Magnum has not stored the cluster")


def _state(found: JsonMap) -> str:
    return f"{found['status']} at {found.get('updated_at')}"
