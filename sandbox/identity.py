"""Keystone: who may log in, tokens with their catalog, and trusts.

The directory is plain tables, so that other routes can manage it: domains, projects, users (with "_password"), roles,
and assignments (a "role_id", a "user_id" or "group_id", and a "project_id" or "domain_id"). A user lists its "_groups".
"""

import secrets
import time
import uuid
from datetime import datetime

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import ADMIN, ALT, DEMO, Answer, Call, Caller, Refuse, Service, fixture_caller
from stoker.sandbox.world import REGION, World, fixed_id, timestamp
from stoker.schemas.values import Json, JsonMap

UNAUTHORISED = "The request you have made requires authentication."


def roles_of(world: World, user_id: str, scope: JsonMap) -> list[JsonMap]:
    groups = world.tables["users"].get(user_id, {}).get("_groups", ())
    held = {
        grant["role_id"]
        for grant in world.tables["assignments"].values()
        if (grant.get("user_id") == user_id or grant.get("group_id") in groups) and scope.items() <= grant.items()
    }
    return [{"id": role["id"], "name": role["name"]} for role in world.tables["roles"].values() if role["id"] in held]


class Trusts(Collection):
    table, path, envelope = "trusts", "/OS-TRUST/trusts", "trust"
    methods = ("GET", "POST", "DELETE")
    required = ("trustor_user_id", "trustee_user_id", "project_id")
    defaults = {"impersonation": False, "expires_at": None, "roles": []}
    owner = None

    def new_id(self) -> str:
        return uuid.uuid4().hex

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return caller.admin or caller.user_id in (found["trustor_user_id"], found["trustee_user_id"])

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new["trustor_user_id"] != caller.user_id:
            raise Refuse(403, "Only the trustor may create a trust.")
        if new["trustee_user_id"] not in self.world.tables["users"]:
            raise Refuse(404, f"Could not find user: {new['trustee_user_id']}.")
        if not new["roles"]:
            raise Refuse(403, "At least one role should be specified.")
        held = roles_of(self.world, caller.user_id, {"project_id": new["project_id"]})
        asked, new["roles"] = new["roles"], []
        for wanted in asked:
            role = next((role for role in held if wanted.items() <= role.items()), None)
            if role is None:
                raise Refuse(404, f"Could not find role: {wanted.get('name') or wanted.get('id')}.")
            new["roles"].append(role)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if not caller.admin and caller.user_id != found["trustor_user_id"]:
            raise Refuse(403, "Only the trustor may delete a trust.")


class Tokens(Collection):
    table, path = "tokens", "/auth/tokens"
    lifetime: float = 3600  # a test may shorten it

    def add_routes(self) -> None:
        self.service.route("POST", self.path, self.handle_create, public=True)
        self.service.route("GET", self.path, self.handle_show)
        self.service.route("DELETE", self.path, self.handle_delete)
        self.service.route("GET", "/auth/catalog", lambda call: {"catalog": self._catalog(call.caller.project_id)})

    def caller(self, text: str, *, at_keystone: bool = False) -> Caller:
        token = self._live(text)
        if token is None:
            orphaned = self.objects.get(text, {}).get("trust_id")
            if orphaned and at_keystone and orphaned not in self.world.tables["trusts"]:
                raise Refuse(404, f"Could not find trust: {orphaned}.")
            raise Refuse(401, UNAUTHORISED)
        return Caller(token["user_id"], token["scope"].get("project_id", ""), [role["name"] for role in token["roles"]])

    def target(self, call: Call) -> JsonMap:
        token = self._live(call.headers.get("X-Subject-Token", ""))
        if token is None:
            raise Refuse(404, "Could not find token.")
        if token["user_id"] != call.caller.user_id and not {"admin", "service"} & set(call.caller.roles):
            raise Refuse(403, "You are not authorized to perform the requested action: identity:validate_token.")
        return token

    def handle_show(self, call: Call) -> Json:
        token = self.target(call)
        return Answer(200, {"token": self.view(token, call)}, {"X-Subject-Token": token["id"]})

    def handle_delete(self, call: Call) -> Json:
        self.vanish(self.target(call))

    def handle_create(self, call: Call) -> Json:
        for stale in [token for token in self.all() if token["expires"] <= time.time()]:
            self.vanish(stale)
        token = self._authenticate(call.body["auth"]["identity"])
        token |= self._scope(token["user_id"], call.body["auth"].get("scope") or {})
        self.objects[token["id"]] = token
        return Answer(201, {"token": self.view(token, call)}, {"X-Subject-Token": token["id"]})

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        shown: JsonMap = {
            "methods": found["methods"],
            "user": self._summary("users", found["user_id"]),
            "issued_at": found["issued_at"],
            "expires_at": timestamp(found["expires"]),
            "roles": found["roles"],
        }
        if project_id := found["scope"].get("project_id"):
            shown["project"] = self._summary("projects", project_id)
        if domain_id := found["scope"].get("domain_id"):
            shown["domain"] = self._summary("domains", domain_id)
        if trust := self.world.tables["trusts"].get(found.get("trust_id", "")):
            people = {f"{side}_user": {"id": trust[f"{side}_user_id"]} for side in ("trustor", "trustee")}
            shown["OS-TRUST:trust"] = {"id": trust["id"], "impersonation": trust["impersonation"], **people}
        if found["scope"] and not (call and "nocatalog" in call.query):
            shown["catalog"] = self._catalog(project_id or "")
        return shown

    def _live(self, text: str) -> JsonMap | None:
        token, tables = self.objects.get(text), self.world.tables
        if not token or token["expires"] <= time.time() or not tables["users"].get(token["user_id"], {}).get("enabled"):
            return None
        return token if "trust_id" not in token or token["trust_id"] in tables["trusts"] else None

    def _authenticate(self, identity: JsonMap) -> JsonMap:
        token = {"id": secrets.token_urlsafe(), "methods": identity["methods"], "issued_at": timestamp()}
        if "token" in identity["methods"]:
            earlier = self._live(identity["token"]["id"])
            if earlier is None:
                raise Refuse(404, "Could not find token.")
            if "trust_id" in earlier:
                raise Refuse(403, "A token that comes from a trust cannot be exchanged for another.")
            return token | {"user_id": earlier["user_id"], "expires": earlier["expires"]}
        claimed = identity["password"]["user"]
        user = self._named("users", claimed)
        if user.get("_password") != claimed["password"] or not user["enabled"]:
            raise Refuse(401, UNAUTHORISED)
        return token | {"user_id": user["id"], "expires": time.time() + self.lifetime}

    def _scope(self, user_id: str, asked: Json) -> JsonMap:
        if "OS-TRUST:trust" in asked:
            return self._trust_scope(user_id, asked["OS-TRUST:trust"]["id"])
        for kind in ("project", "domain"):
            if kind in asked:
                scope = {f"{kind}_id": self._named(f"{kind}s", asked[kind])["id"]}
                if roles := roles_of(self.world, user_id, scope):
                    return {"scope": scope, "roles": roles}
                raise Refuse(401, UNAUTHORISED)
        return {"scope": {}, "roles": []}

    def _trust_scope(self, user_id: str, trust_id: str) -> JsonMap:
        trust = self.world.tables["trusts"].get(trust_id)
        if not trust or (trust["expires_at"] and datetime.fromisoformat(trust["expires_at"]).timestamp() < time.time()):
            raise Refuse(404, f"Could not find trust: {trust_id}.")
        if trust["trustee_user_id"] != user_id:
            raise Refuse(403, "Only the trustee may use a trust.")
        if not self.world.tables["users"].get(trust["trustor_user_id"], {}).get("enabled"):
            raise Refuse(403, "Trustor is disabled.")
        return {
            "scope": {"project_id": trust["project_id"]},
            "roles": trust["roles"],
            "trust_id": trust_id,
            "user_id": trust["trustor_user_id"] if trust["impersonation"] else user_id,
        }

    def _named(self, table: str, reference: JsonMap) -> JsonMap:
        wanted = {"id": reference["id"]} if "id" in reference else {"name": reference["name"]}
        if "domain" in reference and "id" not in reference:
            wanted["domain_id"] = self._named("domains", reference["domain"])["id"]
        for entry in self.world.tables[table].values():
            if wanted.items() <= entry.items():
                return entry
        raise Refuse(401, UNAUTHORISED)

    def _summary(self, table: str, entry_id: str) -> JsonMap:
        entry = self.world.tables[table][entry_id]
        domain = {"domain": self._summary("domains", entry["domain_id"])} if entry.get("domain_id") else {}
        return {"id": entry_id, "name": entry["name"], **domain}

    def _catalog(self, project_id: str) -> list[JsonMap]:
        """The sandbox's services, and those that were registered in the tables of services and endpoints."""
        endpoints = self.world.tables["endpoints"].values()
        registered = [
            {key: service.get(key) for key in ("id", "type", "name")}
            | {"endpoints": [_endpoint(each, project_id) for each in endpoints if each["service_id"] == service["id"]]}
            for service in self.world.tables["services"].values()
        ]
        own = {
            service.type: {
                "id": service.name,
                "type": service.type,
                "name": service.name,
                "endpoints": [
                    _endpoint({"id": face, "interface": face, "url": service.endpoint(project_id)}, project_id)
                    for face in ("public", "internal", "admin")
                ],
            }
            for service in reversed(self.world.services)
        }
        return [*own.values(), *(service for service in registered if service["type"] not in own)]


def _endpoint(entry: JsonMap, project_id: str) -> JsonMap:
    url = entry["url"].replace("%(project_id)s", project_id).replace("%(tenant_id)s", project_id)
    region = entry.get("region_id") or REGION
    return {"id": entry["id"], "interface": entry["interface"], "url": url, "region": region, "region_id": region}


class Identity(Service):
    type, name, root = "identity", "keystone", "/v3"
    collections = (Tokens, Trusts)

    def seed(self) -> None:
        tables = self.world.tables
        entry = {"enabled": True, "description": ""}
        tables["domains"]["default"] = {"id": "default", "name": "Default", **entry}
        tables["regions"][REGION] = {"id": REGION, "description": "", "parent_region_id": None}
        roles = {name: fixed_id(f"role:{name}").replace("-", "") for name in ("admin", "member", "reader", "service")}
        for name, role_id in roles.items():
            tables["roles"][role_id] = {"id": role_id, "name": name, "domain_id": None}
        people = {"admin": ADMIN, "demo": DEMO, "alt": ALT, "heat": fixture_caller("heat", "admin", "service")}
        for name, who in people.items():
            local = {**entry, "domain_id": "default"}
            tables["users"][who.user_id] = {"id": who.user_id, "name": name, "_password": name, **local}
            project = {"id": who.project_id, "name": "service" if name == "heat" else name, "parent_id": "default"}
            tables["projects"][who.project_id] = {**project, "is_domain": False, "tags": [], **local}
            for role in who.roles:
                grant = {"id": uuid.uuid4().hex, "role_id": roles[role], "user_id": who.user_id}
                tables["assignments"][grant["id"]] = {**grant, "project_id": who.project_id}
