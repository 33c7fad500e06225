"""A stack's outputs, each with its value or with its own error."""

from stoker.api.call import Call
from stoker.engine.language import Blueprint
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Invalid
from stoker.schemas.records import Stack
from stoker.schemas.values import JsonMap, is_known


def declared_output(blueprint: Blueprint, key: str) -> JsonMap:
    return {"output_key": key, "description": blueprint.outputs[key].description or "No description given"}


async def shown_output(call: Call, stack: Stack, blueprint: Blueprint, key: str) -> JsonMap:
    try:
        value = (await call.reader.output(stack, key)).value
    except Invalid as error:
        outcome = {"output_value": None, "output_error": "; ".join(problem.cause for problem in error.problems)}
    except Failed as error:
        outcome = {"output_value": None, "output_error": str(error)}
    else:
        outcome = {"output_value": value if is_known(value) else None}
    return declared_output(blueprint, key) | outcome
