"""A cluster. Magnum's API answers a create, a change or a delete before its conductor has heard of it."""

import time
from collections.abc import Sequence

from stoker.resources.contract import Draft, Existing
from stoker.resources.magnum.base import KEYPAIR, NAME, MagnumType
from stoker.resources.markers import InMetadata
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.resources.rest import States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

CONDUCTOR_SECONDS = 30  # how long it is given to pick a request up. Running out of them is never a success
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
    queued_seconds = 24 * 3600  # the message outlasts a conductor that is down
    marker = InMetadata("labels")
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

    async def create_body(self, resource: Draft) -> JsonMap:
        """Without merge_labels, the marker would take the place of the template's labels."""
        return await super().create_body(resource) | {"merge_labels": True}

    async def fetch(self, resource: Existing) -> JsonMap:
        return InMetadata("labels_added").hide(await super().fetch(resource))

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
                workers = await self._workers(resource)
                begun = workers["node_count"] == resource.properties["node_count"]
                stale = stale or not begun or workers["status"] in STATES.busy
            if stale:
                raise NotYet("Magnum has not begun the change")
        self.judge(resource, found)
        return {name: found.get(name) for name, declared in self.attributes.items() if not declared.live}

    async def update(self, resource: Existing) -> None:
        found = await self.fetch(resource)
        if found["status"] != "ROLLBACK_COMPLETE":  # in any other bad state a change is accepted, then dropped
            self.judge(resource, found)
        wanted = await self.update_body(resource)
        fixed = wanted.keys() - {"create_timeout", "node_count"}
        if refused := {name: wanted[name] for name in fixed if found[name] != wanted[name]}:
            await self.change(resource, refused)  # for Magnum's own reason
        if "node_count" in wanted and wanted["node_count"] != (await self._workers(resource))["node_count"]:
            resource.progress.setdefault(BEFORE, _state(found))
            await resource.checkpoint()
            # A resize stores the group's count and its status together. A PATCH stores the count while all looks ready.
            body = {"node_count": wanted["node_count"]}
            await resource.cloud.post(self.service, f"{self.url(resource)}/actions/resize", body, version="1.7")

    async def delete(self, resource: Existing) -> None:
        try:
            found = await self._stored(resource)
        except Gone:
            if resource.data.pop(ASKED_AT, None):
                raise Failed(
                    f"Magnum accepted the cluster {resource.id} and has not stored it, so its conductor may yet build "
                    "it. Once that is known to be running, delete or update the stack again."
                ) from None
            raise
        resource.progress.setdefault(BEFORE, _state(found))
        await super().delete(resource)

    async def live_properties(self, resource: Existing) -> JsonMap:
        return {"node_count": (await self._workers(resource))["node_count"]}

    async def _stored(self, resource: Existing) -> JsonMap:
        try:
            found = await self.fetch(resource)
        except Gone:
            _let_it_be_stored(resource)
            raise
        resource.data.pop(ASKED_AT, None)
        return found

    async def _workers(self, resource: Existing) -> JsonMap:
        """A change of `node_count` sizes this group, though the field shows the sum of all groups."""
        url = f"{self.url(resource)}/nodegroups/default-worker"
        return dict(await resource.cloud.get(self.service, url, version="1.9"))


def _let_it_be_stored(resource: Draft) -> None:
    if time.time() < resource.data.get(ASKED_AT, 0) + CONDUCTOR_SECONDS:
        raise NotYet("Magnum has not stored the cluster")


def _state(found: JsonMap) -> str:
    return f"{found['status']} at {found.get('updated_at')}"
