"""CloudFormation's answers: XML, or the same tree as JSON when the query asks for that."""

import json
import re
from collections.abc import Mapping
from xml.etree import ElementTree

from starlette.responses import Response

from stoker.api.replies import Unauthorised, reply
from stoker.schemas.errors import Forbidden, Refusal
from stoker.schemas.values import Json, JsonMap

EMBEDDED_JSON = frozenset({"Metadata", "TemplateBody", "ResourceProperties"})
NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class CfnError(Refusal):
    """A refusal whose `kind` is one of CloudFormation's own codes."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message, code)
        self.status = status


def answer(tree: JsonMap, query: Mapping[str, str], status: int = 200) -> Response:
    if query.get("ContentType") == "JSON":
        return reply(tree, status)
    [(name, content)] = tree.items()
    return Response(ElementTree.tostring(_element(name, content)), status, media_type="application/xml")


def answer_refusal(error: Refusal, query: Mapping[str, str]) -> Response:
    if isinstance(error, CfnError):
        status, code = error.status, error.kind
    elif isinstance(error, Forbidden | Unauthorised):
        status, code = 403, "AccessDenied"
    else:
        codes = {"StackExists": "AlreadyExists", "ActionInProgress": "InvalidAction"}
        status, code = 400, codes.get(error.kind, "InvalidParameterValue")
    return answer({"ErrorResponse": {"Error": {"Type": "Sender", "Code": code, "Message": str(error)}}}, query, status)


def _element(name: str, value: Json) -> ElementTree.Element:
    element = ElementTree.Element(name)
    if name in EMBEDDED_JSON:
        element.text = json.dumps(value)
    elif isinstance(value, dict):
        element.extend(_element(key, item) for key, item in value.items())
    elif isinstance(value, list):
        element.extend(_element("member", item) for item in value)
    elif value is not None:
        element.text = NOT_XML.sub("\ufffd", value if isinstance(value, str) else json.dumps(value))
    return element
