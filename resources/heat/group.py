"""What all groups share: a nested stack of members, changed in batches, whose attributes are read together."""

from collections.abc import Iterable, Mapping, Sequence

from stoker.resources.composite import Child, Composite, Nested, Outline
from stoker.resources.contract import Existing
from stoker.resources.heat.batches import PACE_FIELDS, Pace, Rollout
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, Path, select

REFS = Attribute("list", "What get_resource gives for each member, in order.", live=True)
REFS_MAP = Attribute("map", "What get_resource gives for each member, by its name.", live=True)
BY_NAME = Attribute("map", "The attribute named next in the path, of each member by its name.", live=True)

UNGUARDED_PACE_FIELDS = {name: PACE_FIELDS[name] for name in ("max_batch_size", "pause_time")}
BATCH_CREATE = Property("map", "Creates the members a few at a time.", fields=UNGUARDED_PACE_FIELDS)
ROLLING_UPDATE = Property("map", "Gives the members a new definition a few at a time.", fields=PACE_FIELDS)


def child_of(definitions: Mapping[str, JsonMap], pause: float = 0, batches: Sequence[JsonMap] = ()) -> Child:
    return Child({"heat_template_version": "2015-04-30", "resources": definitions}, pause=pause, batches=batches)


def member_definition(kind: Json, properties: Json, **others: Json) -> JsonMap:
    """An entry of the nested template. What is null is left out, so that the member's own defaults apply."""
    if isinstance(properties, dict):
        properties = {name: value for name, value in properties.items() if value is not None}
    return {"type": kind} | {key: value for key, value in {"properties": properties, **others}.items() if value}


class Group(Composite):
    """A subclass says what the members should be in `definitions`, and may override the other hooks."""

    any_attribute = True

    def definitions(self, outline: Outline) -> dict[str, JsonMap]:
        """Each member's entry in the nested template, by name."""
        raise NotImplementedError

    def spares(self, outline: Outline, wanted: Mapping[str, JsonMap]) -> Iterable[tuple[str, JsonMap]]:
        """Members that may stand in for others while those are updated."""
        return ()

    def pace(self, outline: Outline) -> Pace | None:
        policy = outline.update_policy.get("batch_create" if outline.creating else "rolling_update")
        return None if policy is None else Pace(**policy)

    async def names(self, resource: Existing, nested: Nested) -> list[str]:
        """The members whose attributes are listed, in order."""
        return sorted(sorted(await nested.names()), key=len)

    async def member_at(self, resource: Existing, nested: Nested, position: str) -> str:
        """The member that `resource.<position>` means."""
        if await nested.reference(position) is None and position not in await self.names(resource, nested):
            raise no_member(resource, position)
        return position

    def goal(self, outline: Outline) -> Child:
        return child_of(self.definitions(outline))

    def rollout(self, outline: Outline, goal: Child) -> Child | None:
        assert isinstance(goal.template, dict)
        if (pace := self.pace(outline)) is None:
            return None
        wanted = goal.template["resources"]
        rollout = Rollout(outline.members, wanted, pace)
        if not (outline.creating or rollout.redefines):
            return None  # a change of size alone is made in one step
        batches = list(rollout.batches(self.spares(outline, wanted)))
        if len(batches) < 2:
            return None
        everyone = rollout.serving | {name: definition for batch in batches for name, definition in batch.items()}
        standing = {member.name: member.definition for member in outline.members if member.physical_id}
        before = [{name: standing.get(name) for name in batch} for batch in batches]
        before[0] |= {member.name: None for member in outline.members if member.name not in everyone}  # to be removed
        return child_of(everyone, pace.pause_time, before)

    async def read(self, resource: Existing, nested: Nested, path: Path) -> Json:
        key, rest = str(path[0]), path[1:]
        if key.startswith("resource."):
            _, position, *attribute = key.split(".", 2)
            name, rest = await self.member_at(resource, nested, position), (*attribute, *rest)
            return await (nested.attribute(name, rest) if rest else nested.reference(name))
        names = await self.names(resource, nested)
        if key in ("refs", "refs_map"):
            if rest:  # only that member is read
                found = select(names if key == "refs" else dict(zip(names, names, strict=True)), rest[:1])
                return None if found is None else select(await nested.reference(found), rest[1:])
            references = await nested.each(names, None)
            return list(references.values()) if key == "refs" else references
        return await self.read_members(resource, nested, names, path)

    async def read_members(self, resource: Existing, nested: Nested, names: list[str], path: Path) -> Json:
        """Any attribute but the references and `resource.<position>`."""
        if path[0] != "attributes":
            return list((await nested.each(names, path)).values())
        return await nested.each(names, member_path(resource, path))


def no_member(resource: Existing, position: str) -> Failed:
    return Failed(f"Member '{position}' not found in group resource '{resource.name}'.")


def member_path(resource: Existing, path: Path) -> Path:
    """What follows an attribute such as `attributes`, which means nothing by itself."""
    if not path[1:]:
        raise Failed(
            f"The Referenced Attribute ({resource.name} {path[0]}) is incorrect. "
            "Follow it with the name of an attribute of the members."
        )
    return path[1:]
