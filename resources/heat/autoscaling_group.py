"""OS::Heat::AutoScalingGroup: any number of one resource, between two limits."""

from collections.abc import Iterable

from stoker.resources.composite import Child, Nested, Outline
from stoker.resources.contract import Existing
from stoker.resources.heat import group
from stoker.resources.heat.batches import PACE_FIELDS, Pace
from stoker.resources.heat.scaling_group import Capacity, ScalingGroup
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap, Path, select


class AutoScalingGroup(ScalingGroup):
    description = "Copies of one resource, whose number scaling policies change."
    properties = {
        "resource": Property("map", "A member, written as a resource of a template.", required=True, update=True),
        "max_size": Property("integer", "The most members.", required=True, update=True, range=(0, None)),
        "min_size": Property("integer", "The fewest members.", required=True, update=True, range=(0, None)),
        "cooldown": Property("integer", "Seconds after a change of size in which alarms are ignored.", update=True),
        "desired_capacity": Property("integer", "The size at first, and whenever this is changed.", update=True),
        "rolling_updates": Property(
            "map",
            "How a new definition reaches the members.",
            default={"min_in_service": 0, "max_batch_size": 1, "pause_time": 0},
            update=True,
            fields=PACE_FIELDS,
        ),
    }
    attributes = {
        "outputs": group.BY_NAME,
        "outputs_list": Attribute("list", "The attribute named next in the path, of each member in order.", live=True),
        "current_size": Attribute("integer", "How many members there are, not counting failed ones.", live=True),
        "refs": group.REFS,
        "refs_map": group.REFS_MAP,
    }

    def capacity(self, properties: JsonMap) -> Capacity:
        limits = properties["min_size"], properties["max_size"]
        return Capacity(*limits, properties.get("desired_capacity"), properties.get("cooldown", 0))

    def definition(self, outline: Outline) -> JsonMap:
        others = dict(outline.properties["resource"])
        return group.member_definition(others.pop("type"), others.pop("properties", None)) | others

    def pace(self, outline: Outline) -> Pace | None:
        return None if outline.creating else Pace(**outline.properties["rolling_updates"])

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from super().validate(properties)
        if select(properties, ("resource", "type")) is None:
            yield "The property resource has no type."

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        """Even a group that starts empty is checked, since no one is there to be told when an alarm fills it."""
        if select(outline.properties, ("resource", "type")) is UNKNOWN or outline.properties["max_size"] == 0:
            return None
        return group.child_of({"0": self.definition(outline)}), self.starting_size(outline.properties)

    async def read_members(self, resource: Existing, nested: Nested, names: list[str], path: Path) -> Json:
        if path[0] == "current_size":
            return len(names)
        if path[0] not in ("outputs", "outputs_list"):
            raise Failed(f"The Referenced Attribute ({resource.name} {path[0]}) is incorrect.")
        values = await nested.each(names, group.member_path(resource, path))
        return values if path[0] == "outputs" else list(values.values())
