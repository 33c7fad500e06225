"""CloudFormation's stack actions. Each is the REST API's own operation under other names."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias, TypeVar

from pydantic import ValidationError

from stoker.api.call import Call
from stoker.api.cfn import views
from stoker.api.cfn.wire import CfnError
from stoker.api.fields import Creation, Operation
from stoker.api.masking import shown_template
from stoker.api.outputs import shown_output
from stoker.api.starting import start_create, start_delete, start_update
from stoker.api.submission import validated
from stoker.engine.requests import operations
from stoker.engine.review.description import describe
from stoker.engine.store import listings
from stoker.schemas.errors import NoSuchResource, NoSuchStack, NotFound, NotSupported
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.values import Json, JsonMap

Given: TypeAlias = Mapping[str, str]
B = TypeVar("B", bound=Operation)

_PARAMETER_KEY = re.compile(r"(Parameters\.member\.\d+)\.ParameterKey")


async def create_stack(call: Call, given: Given) -> Json:
    return {"StackId": views.arn(await start_create(call, _body(Creation, given)))}


async def update_stack(call: Call, given: Given) -> Json:
    stack = await _stack(call, given)
    await start_update(call, stack, _body(Operation, given))
    return {"StackId": views.arn(stack)}


async def cancel_update_stack(call: Call, given: Given) -> Json:
    await operations.cancel(call.engine, await _stack(call, given), True)
    return {}


async def delete_stack(call: Call, given: Given) -> Json:
    await start_delete(call, await _stack(call, given))
    return ""


async def list_stacks(call: Call, given: Given) -> Json:
    stacks = await _all_stacks(call)
    return {
        "StackSummaries": [views.stack_summary(each) | {"TemplateDescription": each.description} for each in stacks]
    }


async def describe_stacks(call: Call, given: Given) -> Json:
    stacks = [await _stack(call, given)] if "StackName" in given else await _all_stacks(call)
    return {"Stacks": [await _stack_detail(call, stack) for stack in stacks]}


async def describe_stack_events(call: Call, given: Given) -> Json:
    stacks = [await _stack(call, given)] if "StackName" in given else await _all_stacks(call)
    rows = [(stack, await listings.events(call.engine.database, stack, 0, {}, listings.Paging())) for stack in stacks]
    return {"StackEvents": [views.event(stack, row) for stack, events in rows for row in events]}


async def describe_stack_resource(call: Call, given: Given) -> Json:
    stack, name = await _stack(call, given), required(given, "LogicalResourceId")
    if not (incarnation := await call.reader.resource(stack.id, name)):
        raise NoSuchResource(name, stack.name, NotFound.kind)
    return views.resource_detail(stack, incarnation, await call.reader.metadata(stack, incarnation))


async def describe_stack_resources(call: Call, given: Given) -> Json:
    if (physical_id := given.get("PhysicalResourceId")) and "StackName" in given:
        raise CfnError(400, "InvalidParameterCombination", "Give either StackName or PhysicalResourceId.")
    stack = await _holder_of(call, physical_id) if physical_id else await _stack(call, given)
    wanted = [each for each in await _resources(call, stack) if given.get("LogicalResourceId") in (None, each.name)]
    return {"StackResources": [views.named(stack) | views.resource(each, "Timestamp") for each in wanted]}


async def list_stack_resources(call: Call, given: Given) -> Json:
    resources = await _resources(call, await _stack(call, given))
    return {"StackResourceSummaries": [views.resource(each, "LastUpdatedTimestamp") for each in resources]}


async def get_template(call: Call, given: Given) -> Json:
    return {"TemplateBody": shown_template((await call.reader.blueprint(await _stack(call, given))).goal)}


async def validate_template(call: Call, given: Given) -> Json:
    described = describe(await validated(call, _body(Operation, given)))
    parameters = [
        {
            "ParameterKey": name,
            "DefaultValue": _text(parameter.get("Default", "")),
            "Description": parameter.get("Description", ""),
            "NoEcho": parameter.get("NoEcho", "false"),
        }
        for name, parameter in described["Parameters"].items()
    ]
    return {"Description": described["Description"], "Parameters": parameters}


async def estimate_template_cost(call: Call, given: Given) -> Json:
    raise NotSupported("Stoker knows no prices, so it cannot estimate a template's cost.")


ACTIONS: Mapping[str, Callable[[Call, Given], Awaitable[Json]]] = {
    "CancelUpdateStack": cancel_update_stack,
    "CreateStack": create_stack,
    "DeleteStack": delete_stack,
    "DescribeStackEvents": describe_stack_events,
    "DescribeStackResource": describe_stack_resource,
    "DescribeStackResources": describe_stack_resources,
    "DescribeStacks": describe_stacks,
    "EstimateTemplateCost": estimate_template_cost,
    "GetTemplate": get_template,
    "ListStackResources": list_stack_resources,
    "ListStacks": list_stacks,
    "UpdateStack": update_stack,
    "ValidateTemplate": validate_template,
}


def required(given: Given, name: str) -> str:
    if not given.get(name):
        raise CfnError(400, "MissingParameter", f"The request needs {name}.")
    return given[name]


def _body(model: type[B], given: Given) -> B:
    if "DisableRollback" in given and "OnFailure" in given:
        raise CfnError(400, "InvalidParameterCombination", "Give either DisableRollback or OnFailure.")
    if (on_failure := given.get("OnFailure")) not in (None, "DO_NOTHING", "ROLLBACK", "DELETE"):
        raise CfnError(400, "InvalidParameterValue", "OnFailure is DO_NOTHING, ROLLBACK or DELETE.")
    url = given.get("TemplateUrl") or given.get("TemplateURL")
    members = filter(None, map(_PARAMETER_KEY.fullmatch, given))
    fields = {
        "stack_name": given.get("StackName"),
        "template": given.get("TemplateBody") if url else required(given, "TemplateBody"),
        "template_url": url,
        "parameters": {given[member[0]]: given.get(f"{member[1]}.ParameterValue", "") for member in members},
        "timeout_mins": given.get("TimeoutInMinutes"),
        "disable_rollback": on_failure == "DO_NOTHING" if on_failure else given.get("DisableRollback"),
    }
    try:
        return model.model_validate(fields)
    except ValidationError:
        message = "TimeoutInMinutes is a whole number, and DisableRollback is true or false."
        raise CfnError(400, "InvalidParameterValue", message) from None


async def _stack(call: Call, given: Given) -> Stack:
    """By name, id or ARN."""
    text, database = required(given, "StackName"), call.engine.database
    stack = await listings.stack_by_name(database, call.project, text) or await listings.stack_by_id(
        database, text.rpartition("/")[2]
    )
    if not stack or stack.deleted_at or not call.principal.sees(stack):
        raise NoSuchStack(text)
    return stack


async def _holder_of(call: Call, physical_id: str) -> Stack:
    if stack := await listings.stack_of_object(call.engine.database, call.project, physical_id):
        return stack
    raise NotFound(f"The Resource ({physical_id}) could not be found.")


async def _all_stacks(call: Call) -> list[Stack]:
    return await listings.stacks(call.engine.database, listings.StackSearch(call.project, {}), listings.Paging())


async def _resources(call: Call, stack: Stack) -> list[Incarnation]:
    ids = [row["id"] for row in await listings.resources(call.engine.database, [stack.id]) if row["current"]]
    return list((await listings.incarnations(call.engine.database, ids)).values())


async def _stack_detail(call: Call, stack: Stack) -> JsonMap:
    blueprint = await call.reader.blueprint(stack)
    outputs = [await shown_output(call, stack, blueprint, key) for key in blueprint.outputs]
    return views.stack_summary(stack) | {
        "Description": stack.description,
        "DisableRollback": stack.disable_rollback,
        "TimeoutInMinutes": stack.timeout_mins,
        "Capabilities": [],
        "NotificationARNs": [],
        "Parameters": [
            {"ParameterKey": name, "ParameterValue": value} for name, value in blueprint.shown_parameters().items()
        ],
        "Outputs": [
            {"OutputKey": it["output_key"], "OutputValue": _text(it["output_value"]), "Description": it["description"]}
            for it in outputs
        ],
    }


def _text(value: Json) -> str | None:
    """A user's keys may not be names in XML, so maps and lists go as JSON."""
    return value if isinstance(value, str | None) else json.dumps(value)
