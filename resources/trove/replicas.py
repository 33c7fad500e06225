"""A replica_count above 1. One call makes them all, as NAME-1 to NAME-n, and Trove tells only the id of the last.

So they are asked for under a name that bears the token, found by it, and given the template's name afterwards.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Failed, Gone, NotYet
from stoker.resources.trove.instance import Instance
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap, is_known

REPLICAS = "replicas"  # in `data`: their ids, in the order of their numbers. The last is the physical id
STORING_SECONDS = 30  # Trove stores them one by one, so a call that is still running shows only the first few


class Replicated(Instance):
    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from super().validate(properties)
        if _count(properties) > 1 and not properties.get("replica_of"):
            yield "A replica_count above 1 needs replica_of."

    async def create(self, resource: Draft) -> str:
        if (count := _count(resource.properties)) < 2:
            return await super().create(resource)
        body = await self.create_body(resource) | {"name": self._stem(resource), "replica_count": count}
        last = str(self.unwrap(await self.call(resource, "POST", self.path, self.wrap(body)))["id"])
        resource.data[REPLICAS] = _one_of_each(await self._numbered(resource) | {last: count}, last)
        return last

    async def marked(self, resource: Draft) -> Sequence[str]:
        """Those on record are left out, since they are no twins."""
        if _count(resource.properties) < 2:
            return await super().marked(resource)
        return [each for each in await self._numbered(resource) if each not in resource.data.get(REPLICAS, ())]

    async def find(self, resource: Draft) -> Sequence[str]:
        if (count := _count(resource.properties)) < 2:
            return await super().find(resource)
        found = _one_of_each(await self._numbered(resource))
        first_seen = resource.progress.setdefault("first seen", resource.elapsed) if found else 0
        if 0 < len(found) < count and resource.elapsed - first_seen < STORING_SECONDS:
            raise NotYet("Trove to store the other replicas")
        resource.data[REPLICAS] = found
        return found[-1:]

    async def configure(self, resource: Existing) -> None:
        if not (made := resource.data.get(REPLICAS)):
            return await super().configure(resource)
        if len(made) < (count := _count(resource.properties)):
            raise Failed(f"Trove has made only {len(made)} of {count} replicas: {', '.join(made)}.")
        return await self.update(replace(resource, changed=frozenset({"name", "flavor", "size"})))

    async def update(self, resource: Existing) -> None:
        for each in self._each(resource):
            await super().update(each)

    async def observe(self, resource: Existing) -> JsonMap:
        """The attributes are those of the last."""
        *others, last = self._each(resource)
        for each in others if resource.action is not Action.DELETE else ():
            await super().observe(each)
        return await super().observe(last)

    async def live_properties(self, resource: Existing) -> JsonMap:
        """A value that differs in any of them is drift."""
        live: JsonMap = {}
        for each in self._each(resource):
            for name, value in (await super().live_properties(each)).items():
                if value != each.properties[name]:
                    live[name] = value
                else:
                    live.setdefault(name, resource.properties.get(name))
        return {name: value for name, value in live.items() if name in resource.properties}

    async def discard(self, resource: Draft) -> None:
        """The others go here and not in `delete`, which is also how a twin is removed."""
        if _count(resource.properties) < 2:
            return
        left = []
        for each in {*resource.data.get(REPLICAS, ()), *await self._numbered(resource)}:
            url = f"{self.path}/{each}"
            with suppress(Gone):
                status = self.unwrap(await self.call(resource, "GET", url))["status"]
                if status not in self.states.locked and each not in resource.progress.setdefault("deleted", []):
                    await self.call(resource, "DELETE", url)
                    resource.progress["deleted"].append(each)
                left.append(each)
        if left:
            raise NotYet(f"The replicas {', '.join(sorted(left))} still exist")

    def _each(self, resource: Existing) -> list[Existing]:
        """Every replica as an instance by itself. One that was imported has no others on record."""
        stem = resource.properties.get("name") or self._stem(resource)
        return [
            replace(
                resource,
                id=each,
                properties=resource.properties | {"name": f"{stem}-{number}"},
                progress=resource.progress.setdefault(each, {}),
            )
            for number, each in enumerate(resource.data.get(REPLICAS, ()), 1)
        ] or [resource]

    def _stem(self, resource: Draft) -> str:
        return resource.physical_name[-240:]

    async def _numbered(self, resource: Draft) -> dict[str, int]:
        """The number of each instance whose name bears the token, by id."""
        ending = re.compile(rf"-{resource.token[:12]}-(\d+)$")
        listed = await self.search(resource, {})
        return {each["id"]: int(match[1]) for each in listed if (match := ending.search(each["name"]))}


def _count(properties: JsonMap) -> int:
    count = properties.get("replica_count", 1)
    return int(count) if is_known(count) else 1


def _one_of_each(numbers: dict[str, int], preferred: str | None = None) -> list[str]:
    """A create that was sent twice has made each number twice. They are alike, so either will do."""
    chosen = {numbers[each]: each for each in sorted(numbers, key=lambda each: each == preferred)}
    return [chosen[number] for number in sorted(chosen)]
