"""Swift: containers, objects, their earlier versions, and temporary URLs signed with a container's key."""

import base64
import hmac
import json
import time

from stoker.sandbox.identity import Tokens
from stoker.sandbox.service import Answer, Call, Refuse, Service
from stoker.schemas.values import Json, JsonMap

KEY = "X-Container-Meta-Temp-URL-Key"
VERSIONING, ARCHIVE = "X-Versions-Enabled", "X-Versions-Location"


class Swift(Service):
    type, name, root = "object-store", "swift", "/v1"
    # An operator's choices.
    object_versioning = True
    versioned_writes: bool | None = True  # copies in an archive. Its header is refused if False, and ignored if None
    page_size = 10_000

    @property
    def containers(self) -> dict[str, JsonMap]:
        """By account and name."""
        return self.world.tables["containers"]

    def endpoint(self, project_id: str) -> str:
        return f"{super().endpoint(project_id)}/AUTH_{project_id}"

    def add_routes(self) -> None:
        container, one = "/AUTH_{project}/{container}", "/AUTH_{project}/{container}/{name...}"
        self.route("GET", "/AUTH_{project}", self.list_containers)
        self.route("POST", "/AUTH_{project}", lambda call: _merge(self._account_headers(call), call, "X-Account-Meta-"))
        self.route("HEAD", "/AUTH_{project}", lambda call: Answer(204, None, self._account_headers(call)))
        self.route("PUT", container, self.put_container)
        self.route("POST", container, self.set_headers)
        self.route("HEAD", container, self.show_container)
        self.route("GET", container, self.list_objects)
        self.route("DELETE", container, self.delete_container)
        self.route("PUT", one, self.put_object, public=True)
        self.route("GET", one, self.get_object, public=True)
        self.route("HEAD", one, self.get_object, public=True)
        self.route("DELETE", one, self.delete_object, public=True)

    def list_containers(self, call: Call) -> Json:
        account = self._account(call)
        return [{"name": key.removeprefix(account)} for key in sorted(self.containers) if key.startswith(account)]

    def put_container(self, call: Call) -> Json:
        key = self._account(call) + call.params["container"]
        status = 202 if key in self.containers else 201
        self.containers.setdefault(key, {"headers": {}, "objects": {}})
        self.set_headers(call)
        return Answer(status)

    def set_headers(self, call: Call) -> None:
        if ARCHIVE in call.headers and self.versioned_writes is False:
            raise Refuse(412, "Versioned writes are switched off.")
        allowed = [ARCHIVE] * bool(self.versioned_writes) + [VERSIONING] * self.object_versioning
        _merge(self._container(call)["headers"], call, "X-Container-", *allowed)

    def show_container(self, call: Call) -> Json:
        container = self._container(call)
        sizes = [versions[-1]["bytes"] for versions in container["objects"].values()]
        usage = {"X-Container-Object-Count": str(len(sizes)), "X-Container-Bytes-Used": str(sum(sizes))}
        return Answer(204, None, container["headers"] | usage)

    def list_objects(self, call: Call) -> Json:
        container, after = self._container(call), call.option("marker") or ""
        before = (call.option("version_marker") or "").replace("null", "")  # the newest is listed first
        every = self.object_versioning and "versions" in call.query
        listed = [
            {"name": name, "bytes": each["bytes"]} | ({"version_id": each["version"]} if every else {})
            for name, versions in sorted(container["objects"].items())
            for each in (reversed(versions) if every else versions[-1:])
            if name > after or (every and name == after and each["version"] < before)
        ]
        return listed[: int(call.option("limit") or self.page_size)] or None

    def delete_container(self, call: Call) -> None:
        if self._container(call)["objects"]:
            raise Refuse(409, "The container is not empty.")
        del self.containers[self._account(call) + call.params["container"]]

    def put_object(self, call: Call) -> Json:
        container, name = self._admit(call), call.params["name"]
        headers, versions = container["headers"], container["objects"].setdefault(name, [])
        if versions and ARCHIVE in headers:
            archive = self.containers[f"{call.params['project']}/{headers[ARCHIVE]}"]["objects"]
            archive[f"{len(name):03x}{name}/{versions[-1]['written']}"] = versions[-1:]
        if VERSIONING not in headers:
            versions.clear()
        content = call.body or b"" if isinstance(call.body, bytes | None) else json.dumps(call.body).encode()
        written = f"{time.time():.6f}"
        versions.append(
            {
                "content": base64.b64encode(content).decode(),
                "type": call.headers.get("Content-Type", "application/octet-stream"),
                "bytes": len(content),
                "written": written,
                "version": written if VERSIONING in headers else "null",
            }
        )
        return Answer(201)

    def get_object(self, call: Call) -> Json:
        found = self._version(self._admit(call), call)
        headers = {"Content-Type": found["type"], "X-Timestamp": found["written"]}
        return Answer(200, base64.b64decode(found["content"]), headers)

    def delete_object(self, call: Call) -> None:
        container, name = self._admit(call), call.params["name"]
        found = self._version(container, call)
        if VERSIONING in container["headers"] and not call.option("version-id"):
            raise Refuse(400, "The sandbox keeps no delete markers: name a version.")
        container["objects"][name].remove(found)
        if not container["objects"][name]:
            del container["objects"][name]

    def _version(self, container: JsonMap, call: Call) -> JsonMap:
        """The one that the call names, or else the latest."""
        versions: list[JsonMap] = container["objects"].get(call.params["name"], [])
        for each in reversed(versions):
            if call.option("version-id") in (None, each["version"]):
                return each
        raise Refuse(404, "The object could not be found.")

    def _admit(self, call: Call) -> JsonMap:
        """An object is reached with a token, or with a signature for that method."""
        if not (signature := call.option("temp_url_sig")):
            call.caller = self.world.of(Tokens).caller(call.headers.get("X-Auth-Token", ""))
            return self._container(call)
        container = self.containers.get(f"{call.params['project']}/{call.params['container']}", {"headers": {}})
        key, expires = container["headers"].get(KEY, ""), int(call.option("temp_url_expires") or 0)
        methods = ("GET", "PUT") if call.method == "HEAD" else (call.method,)
        path, name, prefix = self.root + call.path, call.params["name"], call.option("temp_url_prefix")
        if prefix and name.startswith(prefix):
            path = f"prefix:{path.removesuffix(name)}{prefix}"
        texts = (f"{method}\n{expires}\n{path}".encode() for method in methods)
        valid = [hmac.digest(key.encode(), text, "sha256").hex() for text in texts]
        if not key or expires < time.time() or signature not in valid:
            raise Refuse(401, "The temporary URL is not valid.")
        return container

    def _account_headers(self, call: Call) -> JsonMap:
        return self.world.tables["accounts"].setdefault(self._account(call), {})

    def _account(self, call: Call) -> str:
        if call.params["project"] != call.caller.project_id:
            raise Refuse(403, "The account is another project's.")
        return f"{call.params['project']}/"

    def _container(self, call: Call) -> JsonMap:
        if container := self.containers.get(self._account(call) + call.params["container"]):
            return container
        raise Refuse(404, "The container could not be found.")


def _merge(kept: JsonMap, call: Call, *prefixes: str) -> None:
    """A header with no value removes the one that was kept."""
    for name, value in call.headers.items():
        if name.startswith(prefixes) and value:
            kept[name] = value
        elif name.startswith(prefixes):
            kept.pop(name, None)
