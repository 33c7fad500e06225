"""Barbican: secrets, containers and orders. Nothing is encrypted, and an ordered key is only random text."""

import base64
import secrets

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap

NEEDED = {"generic": set(), "rsa": {"public_key", "private_key"}, "certificate": {"certificate"}}


class Referenced(Collection):
    """An object shows its URL in place of an id, and a create is answered with that alone."""

    methods = ("GET", "POST", "DELETE")
    ref: str

    def url(self, found: JsonMap) -> str:
        return f"{self.service.endpoint('')}/v1{self.path}/{found['id']}"

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        shown = super().view(found)
        return {key: shown[key] for key in shown if key != "id"} | {self.ref: self.url(found)}

    def handle_create(self, call: Call) -> Json:
        return Answer(self.create_status, {self.ref: self.url(self.create(call.caller, self.fields(call)))})

    def handle_list(self, call: Call) -> Json:
        named = {"name": call.option("name")} if call.option("name") else {}
        listed = self.all(project_id=call.caller.project_id, **named)
        start = int(call.option("offset") or 0)
        end = start + min(int(call.option("limit") or 10), 100)
        more = {"next": f"{self.service.endpoint('')}/v1{self.path}?offset={end}"} if end < len(listed) else {}
        return {self.path[1:]: [self.view(found) for found in listed[start:end]], "total": len(listed), **more}


class Secrets(Referenced):
    table, path, ref = "secrets", "/secrets", "secret_ref"
    defaults = {"status": "ACTIVE", "secret_type": "opaque", "consumers": []}

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("GET", "/secrets/{id}/payload", self._payload)
        for method in ("POST", "DELETE"):
            self.service.route(method, "/secrets/{id}/consumers", self._consume)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        shown = super().view(found)
        return {key: shown[key] for key in shown if key != "consumers" or (call and call.version >= (1, 1))}

    def _consume(self, call: Call) -> Json:
        """A consumer does not stop a delete: clients look first."""
        found = self.target(call)
        others = [each for each in found["consumers"] if each != call.body]
        found["consumers"] = [*others, call.body] if call.method == "POST" else others
        return self.view(found, call)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if (payload := new.pop("payload", None)) is None:
            return
        kind, encoding = new.pop("payload_content_type", None), new.pop("payload_content_encoding", None)
        if (kind, encoding) not in (("text/plain", None), ("application/octet-stream", "base64")):
            raise Refuse(400, "A payload is either plain text, or bytes in base64.")
        if not (payload := payload.strip()):
            raise Refuse(400, "A payload cannot be empty.")
        content = base64.b64decode(payload) if encoding else payload.encode()
        new |= {"_content": content.hex(), "content_types": {"default": kind}}

    def _payload(self, call: Call) -> Json:
        found = self.target(call)
        if "_content" not in found:
            raise Refuse(404, "The secret has no payload.")
        if call.headers.get("Accept") not in ("text/plain", "application/octet-stream"):
            raise Refuse(406, "A payload is given as text or as bytes.")
        return Answer(200, bytes.fromhex(found["_content"]), {"Content-Type": call.headers["Accept"]})


class Containers(Referenced):
    table, path, ref = "secret_containers", "/containers", "container_ref"
    required = ("type",)
    defaults = {"status": "ACTIVE", "secret_refs": [], "consumers": []}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        names = {each["name"] for each in new["secret_refs"]}
        if names and (missing := NEEDED[new["type"]] - names):
            raise Refuse(400, f"This type of container needs {', '.join(sorted(missing))}.")
        if len({each["secret_ref"] for each in new["secret_refs"]}) < len(new["secret_refs"]):
            raise Refuse(400, "A container holds each secret once.")
        for each in new["secret_refs"]:
            if not each["secret_ref"].startswith(self.service.endpoint("")):
                raise Refuse(400, "A secret_ref must be a URL of this service.")
            self.world.of(Secrets).get(caller, each["secret_ref"].rpartition("/")[2])


class Orders(Referenced):
    table, path, ref = "orders", "/orders", "order_ref"
    create_status = 202
    required = ("type", "meta")
    defaults = {"status": "PENDING"}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if (
            new["type"] not in ("key", "asymmetric")
            or not new["meta"].get("algorithm")
            or new["meta"]["bit_length"] % 8
        ):
            raise Refuse(400, "An order is for a key or a pair, with an algorithm and a whole number of bytes.")
        self.later(new, "fulfil")

    def fulfil(self, order: JsonMap) -> None:
        caller, store, containers = Caller("", order["project_id"]), self.world.of(Secrets), self.world.of(Containers)

        def generate() -> str:
            made = store.create(caller, {"payload": secrets.token_hex(16), "payload_content_type": "text/plain"})
            return store.url(made)

        if order["type"] == "key":
            order["secret_ref"] = generate()
        else:
            refs = [{"name": name, "secret_ref": generate()} for name in NEEDED["rsa"]]
            order["container_ref"] = containers.url(containers.create(caller, {"type": "rsa", "secret_refs": refs}))
        order["status"] = "ACTIVE"


class Barbican(Service):
    type, name, root = "key-manager", "barbican", "/v1"
    root_in_catalog = False
    collections = (Secrets, Containers, Orders)

    def error_body(self, error: Refuse) -> Json:
        return {"code": error.status, "description": str(error)}
