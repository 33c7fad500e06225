"""The contract suite: walks one resource type through its life cycle on a cloud, with no database and no queue.

async with Trial(cloud) as trial:
    network = await trial.make("OS::Neutron::Net", {})
    await trial.check("OS::Neutron::Port", {"network": network}, update={"name": "b"})
"""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar, cast

from stoker.engine.language.properties import Conversion
from stoker.engine.planning.decision import differing
from stoker.resources.cloud import Cloud
from stoker.resources.contract import Existing, ResourceType
from stoker.resources.host import Host
from stoker.resources.lookups import resolve_names
from stoker.resources.outcomes import Conflict, Failed, Gone, NotYet, Transient
from stoker.resources.registry import find_type
from stoker.schemas.goal import Identity
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

T = TypeVar("T")


class Breach(AssertionError):
    """The type does not keep to the contract."""


def _require(holds: object, complaint: str) -> None:
    if not holds:
        raise Breach(complaint)


@dataclass
class _LoneHost:
    """The part of a `Host` that makes sense outside a stack: no peers, no guests, no deployments."""

    document: JsonMap = field(default_factory=dict)
    software = None

    async def metadata(self) -> JsonMap:
        return self.document

    async def edit_metadata(self, change: Callable[[JsonMap], T]) -> T:
        return change(self.document)

    async def peer(self, name_or_reference: str) -> None:
        return None

    async def repairs(self, name: str) -> bool:
        return False

    async def is_held(self, physical_id: str) -> bool:
        return False

    async def address(self) -> str:
        return "http://stoker.invalid"

    async def forget(self) -> None:
        self.document.clear()


class Trial:
    """Whatever it has made is deleted on the way out. `patience` is the seconds that one step may take."""

    def __init__(self, cloud: Cloud, patience: float = 120) -> None:
        self._cloud, self._patience = cloud, patience
        self._made: list[tuple[ResourceType, Existing]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._made:
            await self._delete(*self._made.pop())

    async def make(self, type_name: str, properties: JsonMap) -> str:
        """Create something that the type under test refers to, and give what `get_resource` would."""
        kind = _type_named(type_name)
        return str(kind.reference(await self._create(kind, await self._fit(kind, properties))))

    async def check(
        self,
        type_name: str,
        properties: JsonMap,
        *,
        update: JsonMap | None = None,
        replace: JsonMap | None = None,
        spoil: Callable[[str], object] | None = None,
    ) -> None:
        """`update` and `replace` are changes that should have that effect. `spoil(id)` causes an error state."""
        kind = _type_named(type_name)
        _require(kind.description, "The type has no description.")
        resource = await self._create(kind, await self._fit(kind, properties))
        await self._check_reads(kind, resource)
        if update:
            properties = properties | update
            await self._check_update(kind, resource, await self._fit(kind, properties))
        if replace:
            await self._check_replace(kind, resource, await self._fit(kind, properties | replace))
        if spoil:
            spoil(resource.id)
            async with _expecting(Failed, "An object in an error state passes for a healthy one."):
                await self._settle(kind.observe, resource, Action.CHECK)
        await self._delete(kind, resource)
        await self._delete(kind, resource)  # one that is gone already is no failure
        async with _expecting(Failed, "A deleted object is still observed."):
            await self._settle(kind.observe, resource, Action.CHECK)

    async def _fit(self, kind: ResourceType, given: JsonMap) -> JsonMap:
        conversion = Conversion()
        properties = conversion.fields(kind.properties, kind.translate(deepcopy(given)))
        problems = [str(fault) for fault in conversion.faults] or list(kind.validate(properties))
        _require(not problems, f"The example is not valid: {problems}")
        return await resolve_names(self._cloud, kind.properties, properties)

    async def _create(self, kind: ResourceType, properties: JsonMap) -> Existing:
        """Every create is treated as one whose reply was lost: only what it had committed is there to find it by."""
        committed: JsonMap = {}

        async def checkpoint() -> None:
            committed.clear()
            committed.update(deepcopy(resource.data))

        token, host = uuid.uuid4().hex, cast(Host, _LoneHost())
        stack = Identity((await self._cloud.account()).project_id, "trial", str(uuid.uuid4()))
        resource = Existing(
            stack, "subject", Action.CREATE, token, properties, {}, {}, {}, 0, self._cloud, host, checkpoint,
            id="", attributes={}, previous=properties, changed=frozenset(),
        )  # fmt: skip
        _require(not await kind.find(resource), "`find` gives an object before any create was sent.")
        resource.id = await self._settle(kind.create, resource, Action.CREATE)
        self._made.append((kind, resource))
        found = list(await kind.find(replace(resource, data=deepcopy(committed))))
        _require(found == [resource.id], f"After a lost reply, `find` gives {found} and not {resource.id}.")
        await self._apply(kind, kind.configure, resource, Action.CREATE)
        return resource

    async def _check_reads(self, kind: ResourceType, resource: Existing) -> None:
        for name, declared in kind.attributes.items():
            if declared.live:
                await kind.attribute(resource, name)
            else:
                _require(name in resource.attributes, f"`observe` leaves out the attribute {name}.")
        live = await kind.live_properties(resource)
        drift = {name: value for name, value in live.items() if value != resource.properties.get(name)}
        _require(not drift, f"An untouched object shows drift: {drift}")
        imported = replace(resource, token=uuid.uuid4().hex, data={}, attributes={})
        await self._settle(kind.observe, imported, Action.CHECK)

    async def _check_update(self, kind: ResourceType, resource: Existing, wanted: JsonMap) -> None:
        changed = differing(resource.properties, wanted)
        _require(changed, "The example's update changes nothing.")
        _require(not set(kind.replaced_by(changed, resource.properties, wanted)), "The update would replace it.")
        resource.properties, resource.changed = wanted, changed
        await self._apply(kind, kind.update, resource, Action.UPDATE)
        resource.previous, resource.changed = wanted, frozenset()
        await self._check_reads(kind, resource)

    async def _check_replace(self, kind: ResourceType, resource: Existing, wanted: JsonMap) -> None:
        old = resource.properties
        _require(set(kind.replaced_by(differing(old, wanted), old, wanted)), "The change does not replace it.")
        _require(not set(kind.claims(old)) & set(kind.claims(wanted)), "Give a successor that shares no claim.")
        successor = await self._create(kind, wanted)
        _require(successor.id != resource.id, "The successor has the same id.")
        await self._delete(kind, successor)
        await self._settle(kind.observe, resource, Action.CHECK)

    async def _apply(
        self, kind: ResourceType, step: Callable[[Existing], Awaitable[None]], resource: Existing, action: Action
    ) -> None:
        resource.progress = {}
        for _ in range(2):  # as after a crash
            await self._settle(step, resource, action)
            resource.attributes = await self._settle(kind.observe, resource, action)

    async def _delete(self, kind: ResourceType, resource: Existing) -> None:
        async def see_gone(resource: Existing) -> None:
            await kind.observe(resource)
            raise NotYet("the object to go")

        resource.progress = {}
        with suppress(Gone):
            await self._settle(kind.delete, resource, Action.DELETE)
            await self._settle(see_gone, resource, Action.DELETE)
        with suppress(Gone):
            await self._settle(kind.discard, resource, Action.DELETE)

    async def _settle(self, step: Callable[[Existing], Awaitable[T]], resource: Existing, action: Action) -> T:
        began, resource.action = time.monotonic(), action
        while True:
            resource.elapsed = time.monotonic() - began
            try:
                return await step(resource)
            except (NotYet, Conflict, Transient) as error:
                _require(resource.elapsed < self._patience, f"{action} never finished: {error}")
            await asyncio.sleep(min(0.01 + resource.elapsed / 4, 2))


def _type_named(name: str) -> ResourceType:
    if kind := find_type(name):
        return kind
    raise Breach(f"No installed package registers the type {name}.")


@asynccontextmanager
async def _expecting(outcome: type[Exception], complaint: str) -> AsyncIterator[None]:
    with suppress(outcome):
        yield
        raise Breach(complaint)
