"""AWS::CloudFormation::Stack: a nested stack whose template is named by a URL."""

from stoker.resources.composite import Child, Composite, Nested, Outline
from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Failed
from stoker.schemas.goal import stack_arn
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, Path, select


def _is_on_the_web(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


class NestedStack(Composite):
    description = "A nested stack. Its outputs are the attributes Outputs.<name>."
    needs_members = False
    any_attribute = True
    properties = {
        "TemplateURL": Property(
            "string", "One of the stack's files, or a URL that is fetched at each update.", required=True, update=True
        ),
        "TimeoutInMinutes": Property("integer", "The time allowed, if less than the parent has left.", update=True),
        "Parameters": Property("map", "The nested stack's parameters.", update=True),
    }

    async def prepare(self, resource: Draft) -> None:
        url = resource.properties["TemplateURL"]
        among_files = url in (await resource.host.handed_down())["files"]
        resource.data["text"] = await resource.host.fetch(url) if _is_on_the_web(url) and not among_files else None

    def goal(self, outline: Outline) -> Child:
        given = outline.properties
        timeout, text = given.get("TimeoutInMinutes"), outline.data.get("text")
        return Child(given["TemplateURL"], given.get("Parameters", {}), timeout, text=text)

    def foreseeable(self, outline: Outline) -> bool:
        return super().foreseeable(outline) and not _is_on_the_web(outline.properties["TemplateURL"])

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        return super().sample(outline) if self.foreseeable(outline) else None

    async def read(self, resource: Existing, nested: Nested, path: Path) -> Json:
        prefix, _, name = str(path[0]).partition(".")
        if prefix != "Outputs" or name not in await nested.outputs():
            raise Failed(f"The Referenced Attribute ({resource.name} {path[0]}) is incorrect.")
        return select(await nested.output(name), path[1:])

    async def read_reference(self, resource: Existing, nested: Nested) -> Json:
        return stack_arn(resource.stack.project, resource.physical_name, resource.id)
