"""What can be written in a template: validation, versions and their functions, and resource types."""

import asyncio
from fnmatch import fnmatchcase
from functools import cache
from typing import Annotated, Literal

from fastapi import Response
from pydantic import Field

from stoker.api import typeviews
from stoker.api.call import Call
from stoker.api.fields import Commas, Documents, Query
from stoker.api.replies import reply
from stoker.api.routing import Router
from stoker.api.submission import validated
from stoker.engine.language import template_functions, template_versions
from stoker.engine.review.description import describe
from stoker.resources.contract import ResourceType
from stoker.resources.registry import find_type, type_places
from stoker.schemas.errors import NotFound, Refusal

router = Router()

MISSING_SERVICE = "99001"  # Heat's code for that error


class ValidateQuery(Query):
    show_nested: bool = False
    ignore_errors: Annotated[list[str] | None, Commas] = Field(
        default=None, description="99001 lets absent services pass."
    )


class FunctionsQuery(Query):
    with_condition_func: bool = False


class TypesQuery(Query):
    name: str | None = Field(default=None, max_length=255, description="The start of a name. `.*` stands for any text.")
    version: str | None = None
    support_status: Literal["UNKNOWN", "SUPPORTED", "DEPRECATED", "UNSUPPORTED", "HIDDEN"] | None = None
    with_description: bool = False


class TypeTemplateQuery(Query):
    template_type: Literal["cfn", "hot"] = "cfn"


@router.serve("POST", "/validate", "stacks:validate_template", query=ValidateQuery, body=Documents)
async def validate_template(call: Call) -> Response:
    """Parameters may be left without values."""
    query, settings = call.query(ValidateQuery), call.engine.settings
    blueprint = await validated(call, await call.body(Documents), MISSING_SERVICE in (query.ignore_errors or ()))
    return reply(await asyncio.to_thread(describe, blueprint, query.show_nested, settings.max_nesting))


@router.serve("GET", "/template_versions", "stacks:list_template_versions")
async def list_template_versions(call: Call) -> Response:
    return reply({"template_versions": template_versions()})


@router.serve("GET", "/template_versions/{version}/functions", "stacks:list_template_functions", query=FunctionsQuery)
async def list_template_functions(call: Call) -> Response:
    with_conditions = call.query(FunctionsQuery).with_condition_func
    return reply({"template_functions": template_functions(call.path["version"], with_conditions)})


@router.serve("GET", "/resource_types", "stacks:list_resource_types", query=TypesQuery)
async def list_resource_types(call: Call) -> Response:
    """Those that policy allows the caller and whose service the cloud has."""
    query = call.query(TypesQuery)
    types = {
        name: kind
        for name, kind in (await asyncio.to_thread(_all_types)).items()
        if kind.support != "hidden"
        and query.support_status in (None, kind.support.upper())
        and query.version in (None, typeviews.SINCE)
        and _matches(name, query.name)
        and call.principal.may(f"resource_types:{name}")
        and (kind.service is None or await call.cloud.has(kind.service))
    }
    described = [{"resource_type": name, "description": kind.description} for name, kind in types.items()]
    return reply({"resource_types": described if query.with_description else list(types)})


@router.serve("GET", "/resource_types/{type_name}", "stacks:resource_schema", query=TypesQuery)
async def show_resource_type(call: Call) -> Response:
    kind = await _usable_type(call)
    description = {"description": kind.description} if call.query(TypesQuery).with_description else {}
    return reply(typeviews.schema(call.path["type_name"], kind) | description)


@router.serve("GET", "/resource_types/{type_name}/template", "stacks:generate_template", query=TypeTemplateQuery)
async def generate_template(call: Call) -> Response:
    """A template with one resource of the type, a parameter for each property and an output for each attribute."""
    write = typeviews.hot_template if call.query(TypeTemplateQuery).template_type == "hot" else typeviews.cfn_template
    return reply(write(call.path["type_name"], await _usable_type(call)))


@cache
def _all_types() -> dict[str, ResourceType]:
    return {name: kind for name in sorted(type_places()) if (kind := find_type(name))}


def _matches(name: str, pattern: str | None) -> bool:
    """The start of a name, with wildcards. Clients write them as in a regular expression, which could run for ever."""
    if pattern is None:
        return True
    wildcards = pattern.removeprefix("^").replace(".*", "*").replace(".", "?")
    return fnmatchcase(name, wildcards[:-1] if wildcards.endswith("$") else f"{wildcards}*")


async def _usable_type(call: Call) -> ResourceType:
    name = call.path["type_name"]
    call.permit_type(name)
    kind = find_type(name)
    if kind is None:
        raise NotFound(f"The Resource Type ({name}) could not be found.")
    if kind.service and not await call.cloud.has(kind.service):
        cause = f'The Resource Type ({name}) is not available: the cloud has no "{kind.service}" service.'
        raise Refusal(cause, "ResourceTypeUnavailable")
    return kind
