"""What a server is made from, beside its image: a flavor, a key and a group."""

from base64 import b64decode
from hashlib import md5

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from stoker.sandbox.actions import add_actions, add_extra_specs, grant
from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse, require_admin
from stoker.schemas.values import Json, JsonMap

IS_PUBLIC = "os-flavor-access:is_public"


class Flavors(Collection):
    table, path, envelope = "flavors", "/flavors", "flavor"
    detail = True
    methods = ("GET", "POST", "DELETE")
    create_status, delete_status = 200, 202
    admin_only, owner = True, None
    required = ["name", "ram", "vcpus", "disk"]
    defaults = {
        "swap": 0,
        "OS-FLV-EXT-DATA:ephemeral": 0,
        "OS-FLV-DISABLED:disabled": False,
        IS_PUBLIC: True,
        "rxtx_factor": 1.0,
        "description": None,
        "extra_specs": {},
        "_projects": [],
    }

    def add_routes(self) -> None:
        super().add_routes()
        add_extra_specs(self, "os-extra_specs")
        add_actions(self, {"addTenantAccess": self._grant, "removeTenantAccess": self._grant})
        self.service.route("GET", "/flavors/{id}/os-flavor-access", lambda call: self._access(self.target(call)))

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return found[IS_PUBLIC] or caller.admin or caller.project_id in found["_projects"]

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {"swap": found["swap"] or (0 if call and call.version >= (2, 75) else "")}

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        return True  # Nova cannot filter flavors by name or id

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["id"] = str(new["id"] or self.new_id())
        if min(int(new["ram"]), int(new["vcpus"])) < 1:
            raise Refuse(400, "Invalid input for field/attribute ram or vcpus. The minimum is 1.")
        if self.all(name=new["name"]):
            raise Refuse(409, f"Flavor with name {new['name']} already exists.")

    def _access(self, found: JsonMap) -> Json:
        if found[IS_PUBLIC]:
            raise Refuse(404, "Access list not available for public flavors.")
        return {"flavor_access": [{"flavor_id": found["id"], "tenant_id": project} for project in found["_projects"]]}

    def _grant(self, call: Call, found: JsonMap, arguments: Json) -> Json:
        if found[IS_PUBLIC]:
            raise Refuse(409, "Can not add access to a public flavor.")
        grant(found, arguments["tenant"], "addTenantAccess" in call.body)
        return self._access(found)


class KeyPairs(Collection):
    """They belong to a user, not a project, and go by name."""

    table, path, envelope = "keypairs", "/os-keypairs", "keypair"
    methods = ("GET", "POST", "DELETE")
    owner = None
    required = ["name"]
    defaults = {"type": "ssh"}

    def named(self, user_id: str, name: str) -> JsonMap | None:
        return next(iter(self.all(user_id=user_id, name=name)), None)

    def target(self, call: Call) -> JsonMap:
        user_id = _user(call.caller, call.option("user_id"))
        if found := self.named(user_id, call.params["id"]):
            return found
        raise Refuse(404, f"Keypair {call.params['id']} not found for user {user_id}")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["user_id"] = _user(caller, new.get("user_id"))
        if self.named(new["user_id"], new["name"]):
            raise Refuse(409, f"Key pair '{new['name']}' already exists.")
        try:
            ssh = new["type"] == "ssh"
            key = b64decode(new["public_key"].split()[1], validate=True) if ssh else new["public_key"].encode()
        except (IndexError, ValueError) as error:
            raise Refuse(400, "Keypair data is invalid: failed to generate fingerprint") from error
        new["fingerprint"] = md5(key, usedforsecurity=False).digest().hex(":")

    def handle_list(self, call: Call) -> Json:
        owned = self.all(user_id=_user(call.caller, call.option("user_id")))
        return {"keypairs": [self.reply(found, call) for found in owned]}

    def handle_create(self, call: Call) -> Json:
        fields, shown_once = self.fields(call), {}
        if "public_key" not in fields:
            if call.version >= (2, 92):
                raise Refuse(400, "Invalid input for field/attribute keypair. 'public_key' is a required property")
            key = Ed25519PrivateKey.generate()
            public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
            fields = fields | {"public_key": public.decode()}
            shown_once = {
                "private_key": key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode()
            }
        return Answer(201, {"keypair": self.view(self.create(call.caller, fields)) | shown_once})


def _user(caller: Caller, asked: str | None) -> str:
    if asked not in (None, caller.user_id):
        require_admin(caller, "reaching another user's keys")
    return asked or caller.user_id


class ServerGroups(Collection):
    table, path, envelope = "server_groups", "/os-server-groups", "server_group"
    methods = ("GET", "POST", "DELETE")
    create_status = 200
    required = ["name"]
    defaults = {"rules": {}}

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        members = [server["id"] for server in self.world.collections["servers"].all(_group=found["id"])]
        return super().view(found) | {"members": members, "policies": [found["policy"]]}

    def handle_list(self, call: Call) -> Json:
        """Nova has no filters for groups, and gives no link to the next page."""
        own = self.all(project_id=call.caller.project_id)[int(call.option("offset") or 0) :]
        return {self.table: [self.view(found, call) for found in own[: self.page_size]]}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        policy = new["policy"] = new.get("policy") or new.pop("policies")[0]
        if policy.removeprefix("soft-") not in ("affinity", "anti-affinity"):
            raise Refuse(400, f"Invalid input for field/attribute policy. Value: {policy}.")
        if new["rules"] and policy != "anti-affinity":
            raise Refuse(400, "Only anti-affinity policy supports rules.")
