"""The OpenAPI description of a route, from the same models that check its query and its body."""

import re

from pydantic import BaseModel

from stoker.schemas.values import JsonMap

_TOKEN = {"name": "X-Auth-Token", "in": "header", "required": True, "schema": {"type": "string"}}


def describe(path: str, rule: str, query: type[BaseModel] | None, body: type[BaseModel] | None) -> JsonMap:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)", path)
    ]
    fields = query.model_json_schema()["properties"] if query else {}
    in_query = [{"name": name, "in": "query", "schema": schema} for name, schema in fields.items()]
    operation: JsonMap = {"parameters": [_TOKEN, *in_path, *in_query], "x-policy-rule": rule}
    if body:
        operation["requestBody"] = {"content": {"application/json": {"schema": body.model_json_schema()}}}
    return operation
