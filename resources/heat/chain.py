"""OS::Heat::ResourceChain: resources of different types that share their properties."""

from stoker.resources.composite import Child, Outline
from stoker.resources.heat import group
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap, is_known


class ResourceChain(group.Group):
    description = "A list of resources that are given the same properties, and by default made one after another."
    needs_members = False
    properties = {
        "resources": Property("list", "The type or template of each member, in order.", required=True, update=True),
        "concurrent": Property("boolean", "Whether the members are made all at once.", default=False),
        "resource_properties": Property("map", "The properties of every member."),
    }
    attributes = {"refs": group.REFS, "attributes": group.BY_NAME}

    def definitions(self, outline: Outline) -> dict[str, JsonMap]:
        given = outline.properties
        return {
            str(index): group.member_definition(
                kind,
                given.get("resource_properties"),
                depends_on=[str(index - 1)] if index and not given["concurrent"] else None,
            )
            for index, kind in enumerate(given["resources"])
        }

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        return super().sample(outline) if is_known(outline.properties["resources"]) else None
