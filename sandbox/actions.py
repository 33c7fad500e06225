"""What Nova and Cinder have in common: their errors, actions on an object, and keys and values beside it."""

from collections.abc import Callable, Mapping

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse, require_admin
from stoker.schemas.values import Json, JsonMap

Act = Callable[[Call, JsonMap, Json], Json]  # the call, the object, and the action's arguments
_FAULTS = {400: "badRequest", 403: "forbidden", 404: "itemNotFound", 409: "conflictingRequest", 413: "overLimit"}


def fault_body(error: Refuse) -> JsonMap:
    return {_FAULTS.get(error.status, "computeFault"): {"code": error.status, "message": str(error)}}


def named_in_body(collection: Collection, caller: Caller, object_id: str) -> JsonMap:
    """An object that a request refers to. Its absence is the request's fault."""
    try:
        return collection.get(caller, object_id)
    except Refuse as error:
        raise Refuse(400, str(error)) from error


def require_text(pairs: JsonMap) -> JsonMap:
    for key, value in pairs.items():
        if not isinstance(value, str) or len(value) > 255:
            raise Refuse(400, f"Invalid input for field/attribute {key}. It takes a string of up to 255 characters.")
    return pairs


def require_known(what: str, body: JsonMap, known: Mapping[str, tuple[int, ...]], version: tuple[int, ...]) -> None:
    """`known` gives the microversion from which each field is taken."""
    if extra := [name for name in body if name not in known or version < known[name]]:
        raise Refuse(400, f"Invalid input for field/attribute {what}. Additional properties are not allowed: {extra}")


def add_actions(collection: Collection, actions: Mapping[str, Act]) -> None:
    """An action that returns nothing is answered with 202."""

    def handle(call: Call) -> Json:
        ((name, arguments),) = call.body.items()
        found = collection.target(call)
        if name not in actions:
            raise Refuse(400, f"There is no such action: {name}")
        collection.require_owner(call.caller, found)
        return actions[name](call, found, arguments) or Answer(202)

    collection.service.route("POST", f"{collection.path}/{{id}}/action", handle)


def add_extra_specs(collection: Collection, segment: str) -> None:
    def specs(call: Call) -> JsonMap:
        if call.method != "GET":
            require_admin(call.caller, "changing extra specs")
        found: JsonMap = collection.target(call)["extra_specs"]
        return found

    def add(call: Call) -> Json:
        specs(call).update(require_text(call.body["extra_specs"]))
        return call.body

    def remove(call: Call) -> Json:
        if specs(call).pop(call.params["key"], None) is None:
            raise Refuse(404, f"There is no extra spec with the key {call.params['key']}.")
        return Answer(202)

    url = f"{collection.path}/{{id}}/{segment}"
    collection.service.route("GET", url, lambda call: {"extra_specs": specs(call)})
    collection.service.route("POST", url, add)
    collection.service.route("DELETE", f"{url}/{{key}}", remove)


def grant(found: JsonMap, project: str, allowed: bool) -> None:
    """Add a project to those that may use a private object, or remove it."""
    if allowed == (project in found["_projects"]):
        raise Refuse(*((409, f"{project} has access already.") if allowed else (404, f"{project} has no access.")))
    (found["_projects"].append if allowed else found["_projects"].remove)(project)
