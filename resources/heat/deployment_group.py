"""Groups of deployments: one config on many servers."""

from stoker.resources.composite import Child, Nested, Outline
from stoker.resources.contract import Existing
from stoker.resources.heat import group
from stoker.resources.heat.software_deployment import SHARED, STRUCTURED, SoftwareDeployment
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, Path, select

MEMBER_ATTRIBUTES = {f"{name}s": name for name in SoftwareDeployment.attributes}


class SoftwareDeploymentGroup(group.Group):
    description = "The same deployment on each of several servers."
    member_type = "OS::Heat::SoftwareDeployment"
    properties = {
        "servers": Property(
            "map", "The id of each server, under a name for its deployment.", required=True, update=True
        ),
        **SHARED,
    }
    attributes = {
        plural: Attribute("map", f"The {name} of each deployment, by its name.", live=True)
        for plural, name in MEMBER_ATTRIBUTES.items()
    }
    update_policy = {
        "rolling_update": Property("map", "Updates a few servers at a time.", fields=group.UNGUARDED_PACE_FIELDS),
        "batch_create": group.BATCH_CREATE,
    }

    def definitions(self, outline: Outline) -> dict[str, JsonMap]:
        shared = {name: value for name, value in outline.properties.items() if name != "servers"}
        return {
            name: group.member_definition(self.member_type, shared | {"server": server})
            for name, server in outline.properties["servers"].items()
        }

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        return super().sample(outline) if isinstance(outline.properties["servers"], dict) else None

    async def read_members(self, resource: Existing, nested: Nested, names: list[str], path: Path) -> Json:
        attribute = MEMBER_ATTRIBUTES.get(str(path[0]), path[0])
        return select(await nested.each(names, (attribute,)), path[1:])


class StructuredDeploymentGroup(SoftwareDeploymentGroup):
    description = "The same structured deployment on each of several servers."
    member_type = "OS::Heat::StructuredDeployment"
    properties = SoftwareDeploymentGroup.properties | STRUCTURED
