"""The routes that manage Keystone's tables: domains, projects, users, groups, roles, grants and the catalog."""

import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse, Service, require_admin
from stoker.schemas.values import Json, JsonMap


class Entries(Collection):
    envelope: ClassVar[str]
    methods = ("GET", "POST", "PATCH", "DELETE")
    admin_only = True
    owner = None
    unique: ClassVar[tuple[str, ...]] = ()  # no two have all these fields alike
    refers: ClassVar[Mapping[str, str]] = {}  # a field, and the table whose id it holds
    filters: ClassVar[tuple[str, ...] | None] = None  # all that a list's query may hold. None: anything
    pages: ClassVar[bool] = False  # a list heeds the marker. The others link to a next page all the same

    def handle_list(self, call: Call) -> Json:
        if self.filters and (unknown := sorted(call.query.keys() - self.filters)):
            raise Refuse(400, f"Additional properties are not allowed ('{unknown[0]}' was unexpected)")
        query = {name: values for name, values in call.query.items() if name != "marker" or self.pages}
        page = super().handle_list(replace(call, query=query))
        links = page.pop(f"{self.table}_links", None)
        return page | ({"links": {"next": links[0]["href"]}, "truncated": True} if links else {"links": {"next": None}})

    def new_id(self) -> str:
        return uuid.uuid4().hex

    def not_found(self, object_id: str) -> Refuse:
        return Refuse(404, f"Could not find {self.envelope}: {object_id}.")

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        if name == "name":  # Keystone's usual database ignores case
            return str(shown.get(name)).lower() in map(str.lower, wanted)
        return super().matches(shown, name, wanted)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        for field, table in self.refers.items():
            if new.get(field) is not None:
                self.world.collections[table].get(caller, new[field])
        twins = self.all(**{field: new.get(field) for field in self.unique}) if self.unique else []
        if any(twin["id"] != new["id"] for twin in twins):
            raise Refuse(409, f"Duplicate entry: a {self.envelope} named {new['name']} exists.")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.get("domain_id", found.get("domain_id")) != found.get("domain_id"):
            raise Refuse(400, "Cannot change Domain ID.")
        Entries.on_create(self, caller, found | changes)

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        grants = self.world.tables["assignments"]
        for grant in [grant for grant in grants.values() if grant.get(f"{self.envelope}_id") == found["id"]]:
            del grants[grant["id"]]


class Domains(Entries):
    table, path, envelope = "domains", "/domains", "domain"
    required = unique = ("name",)
    pages = True
    defaults = {"description": "", "enabled": True}

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["enabled"]:
            raise Refuse(403, "Cannot delete a domain that is enabled, please disable it first.")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for collection in map(self.world.collections.__getitem__, ("projects", "users", "groups", "roles")):
            for entry in collection.all(domain_id=found["id"]):
                collection.vanish(entry)


class InDomain(Entries):
    required = ("name",)
    unique = ("name", "domain_id")
    refers = {"domain_id": "domains"}
    pages = True


class Projects(InDomain):
    table, path, envelope = "projects", "/projects", "project"
    defaults = {"description": "", "enabled": True, "domain_id": "default", "is_domain": False, "tags": []}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        super().on_create(caller, new)
        new["parent_id"] = self.get(caller, new["parent_id"])["id"] if new.get("parent_id") else new["domain_id"]

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.all(parent_id=found["id"]):
            raise Refuse(403, f"Cannot delete the project {found['id']} since it is not a leaf in the hierarchy.")


class Users(InDomain):
    table, path, envelope = "users", "/users", "user"
    defaults = {"enabled": True, "domain_id": "default", "password_expires_at": None}

    def fields(self, call: Call) -> JsonMap:
        return {"_password" if name == "password" else name: value for name, value in super().fields(call).items()}


class Groups(InDomain):
    table, path, envelope = "groups", "/groups", "group"
    defaults = {"description": "", "domain_id": "default"}


class Roles(InDomain):
    table, path, envelope = "roles", "/roles", "role"
    defaults = {"domain_id": None}
    filters = ("name", "domain_id")

    def handle_list(self, call: Call) -> Json:
        """Those of a domain are listed only when it is asked for."""
        listed = super().handle_list(call)["roles"]
        return {"roles": [role for role in listed if role["domain_id"] == call.option("domain_id")]}


class Regions(Entries):
    table, path, envelope = "regions", "/regions", "region"
    defaults = {"description": "", "parent_region_id": None}
    refers = {"parent_region_id": "regions"}

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.world.of(Endpoints).all(region_id=found["id"]):
            raise Refuse(403, f"Unable to delete region {found['id']} because it has endpoints.")


class Services(Entries):
    table, path, envelope = "services", "/services", "service"
    required = ("type",)
    defaults = {"name": "", "enabled": True}

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        endpoints = self.world.of(Endpoints)
        for endpoint in endpoints.all(service_id=found["id"]):
            endpoints.vanish(endpoint)


class Endpoints(Entries):
    table, path, envelope = "endpoints", "/endpoints", "endpoint"
    required = ("service_id", "interface", "url")
    defaults = {"enabled": True, "region_id": None}
    refers = {"service_id": "services", "region_id": "regions"}
    filters = ("interface", "service_id", "region_id")


class Directory(Service):
    type, name, root = "identity", "keystone", "/v3"
    collections = (Domains, Projects, Users, Groups, Roles, Regions, Services, Endpoints)

    def add_routes(self) -> None:
        for method in ("PUT", "GET", "HEAD", "DELETE"):
            self.route(method, "/groups/{group_id}/users/{user_id}", self._membership)
            for scope in ("project", "domain"):
                for actor in ("user", "group"):
                    path = f"/{scope}s/{{{scope}_id}}/{actor}s/{{{actor}_id}}/roles/{{role_id}}"
                    self.route(method, path, self._grant)

    def _require_ends(self, call: Call) -> None:
        require_admin(call.caller, "managing roles and groups")
        for field, entry_id in call.params.items():
            self.world.collections[f"{field.removesuffix('_id')}s"].get(call.caller, entry_id)

    def _grant(self, call: Call) -> None:
        self._require_ends(call)
        grants = self.world.tables["assignments"]
        held = next((key for key, grant in grants.items() if call.params.items() <= grant.items()), None)
        if call.method == "PUT":
            key = held or uuid.uuid4().hex
            grants[key] = {"id": key, **call.params}
        elif held is None:
            raise Refuse(404, "Could not find role assignment.")
        elif call.method == "DELETE":
            del grants[held]

    def _membership(self, call: Call) -> None:
        self._require_ends(call)
        user, group = self.world.tables["users"][call.params["user_id"]], call.params["group_id"]
        others = [other for other in user.get("_groups", ()) if other != group]
        if call.method == "PUT":
            user["_groups"] = [*others, group]
        elif group not in user.get("_groups", ()):
            raise Refuse(404, f"User '{user['id']}' not found in group '{group}'.")
        elif call.method == "DELETE":
            user["_groups"] = others
