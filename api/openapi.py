"""The OpenAPI description of a route, from the same models that check its query and its body."""

import re

from pydantic import BaseModel

from stoker.schemas.values import JsonMap

_TOKEN = {"name": "X-Auth-Token", "in": "header", "required": True, "schema": {"type": "string"}}


def describe(rule: str, query: type[BaseModel] | None, body: type[BaseModel] | None) -> JsonMap:
    fields = query.model_json_schema()["properties"] if query else {}
    in_query = [{"name": name, "in": "query", "schema": schema} for name, schema in fields.items()]
    operation: JsonMap = {"parameters": [_TOKEN, *in_query], "x-policy-rule": rule}
    if body:
        schema = body.model_json_schema(ref_template="#/components/schemas/{model}")
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    return operation


def complete(document: JsonMap) -> JsonMap:
    """Declare the parameters of each path, and gather the nested models where references look for them."""
    models = document.setdefault("components", {}).setdefault("schemas", {})
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["parameters"] = [each for each in operation.get("parameters", []) if each["in"] != "path"] + [
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in re.findall(r"{(\w+)", path)
            ]
            for content in operation.get("requestBody", {}).get("content", {}).values():
                models.update(content["schema"].pop("$defs", {}))
    return document
