"""The functions that read something of the stack: a parameter, a resource, a file, a mapping or the owner."""

from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.functions import expect
from stoker.engine.language.scope import Scope
from stoker.schemas.values import UNKNOWN, Evaluated, Json, select

FACADE = {"Metadata": "metadata", "DeletionPolicy": "deletion_policy", "UpdatePolicy": "update_policy"}
ZONES = "availability_zones"


def get_param(args: Json, scope: Scope) -> Json:
    if isinstance(args, str):
        return scope.take(scope.stack.parameter(args))
    if not args or not isinstance(args, list):
        raise Fault("It needs a parameter's name, or a list that starts with one, not {}.", args)
    value, hidden = scope.stack.parameter(expect(args[0], str, "The parameter's name"))
    for step in args[1:]:
        if value is UNKNOWN:
            break
        try:
            value = value[int(step) if isinstance(step, str) and not isinstance(value, dict) else step]
        except (LookupError, TypeError, ValueError):
            value = ""
            break
    return scope.take(Evaluated(value, hidden))


def get_resource(args: Json, scope: Scope) -> Json:
    scope.stack.check_reference(args)
    return scope.take(scope.peers.reference(args))


def get_attr(args: Json, scope: Scope) -> Json:
    scope.stack.check_reference(args[0])
    path = tuple(args[1:])
    for step in path:
        if isinstance(step, list | dict):
            raise Fault("An attribute's path is made of strings and integers, not {}.", step)
    if path:
        expect(path[0], str, "The attribute's name")
    if not all(isinstance(step, str | int) for step in path):
        return None  # as for any other key that leads nowhere: another attribute may have given null
    return scope.take(scope.peers.attribute(args[0], path))


def get_attr_then_select(args: Json, scope: Scope) -> Json:
    """In the first version the resource never sees the path."""
    return select(get_attr(args[:2], scope), tuple(args[2:]))


def get_file(args: Json, scope: Scope) -> Json:
    files = scope.stack.goal.files.data
    if files.get(expect(args, str, "The file's name")) is None:
        raise Fault('The request has no file {} among its "files".' + suggest(args, files), args)
    return scope.take(Evaluated(files[args]))


def resource_facade(args: Json, scope: Scope) -> Json:
    facade, part = scope.stack.goal.facade, FACADE.get(args) or args
    default: Json = "Delete" if part == "deletion_policy" else {}
    return scope.take(Evaluated(facade.get(part, default), facade.get("hidden", False)))


def find_in_map(args: Json, scope: Scope) -> Json:
    value = scope.stack.goal.template.data.get("Mappings")
    for key in args:
        if not isinstance(value, dict) or str(key) not in value:
            raise Fault("The mappings have no entry {}.", key)
        value = value[str(key)]
    return scope.take(Evaluated(value))


def get_zones(args: Json, scope: Scope) -> Json:
    """Validation asks the cloud, and keeps its answer in the environment."""
    if ZONES not in scope.stack.goal.environment.data:
        raise Fault("The availability zones are not known. Is there a compute service?")
    return scope.take(Evaluated(scope.stack.goal.environment.data[ZONES]))
