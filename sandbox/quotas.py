"""The limits of Nova and Cinder. There are none until one is set."""

from collections.abc import Sequence

from stoker.sandbox.service import Answer, Call, Refuse, Service, require_admin
from stoker.sandbox.world import World
from stoker.schemas.values import Json, JsonMap


def add_quota_routes(service: Service, names: Sequence[str]) -> None:
    chosen, defaults = service.world.tables[f"{service.type} quotas"], dict.fromkeys(names, -1)

    def handle(call: Call) -> Json:
        project = call.params["project"]
        if call.method != "GET" or project != call.caller.project_id:
            require_admin(call.caller, "managing quotas")
        if call.method == "DELETE":
            chosen.pop(project, None)
            return Answer(202)
        if call.method == "PUT":
            if unknown := call.body["quota_set"].keys() - defaults.keys():
                raise Refuse(400, f"Bad key(s) in quota set: {', '.join(unknown)}")
            if service.type not in service.world.tables["ignored quotas"]:  # as with Keystone's unified limits
                chosen.setdefault(project, {}).update(call.body["quota_set"])
        return {"quota_set": {"id": project} | defaults | chosen.get(project, {})}

    service.route("GET", "/os-quota-sets/{project}/defaults", lambda call: {"quota_set": defaults})
    for method in ("GET", "PUT", "DELETE"):
        service.route(method, "/os-quota-sets/{project}", handle)


def limits_of(world: World, service_type: str, project: str) -> JsonMap:
    return world.tables[f"{service_type} quotas"].get(project, {})


def require_room(world: World, service_type: str, project: str, status: int, **needed: int) -> None:
    """`needed` is what the project would use, with the new object."""
    limits = limits_of(world, service_type, project)
    for name, amount in needed.items():
        if 0 <= limits.get(name, -1) < amount:
            raise Refuse(status, f"Quota exceeded for {name}: {amount} are needed, and {limits[name]} are allowed.")
