"""The rest of Zaqar: a queue's metadata, subscriptions and signed URLs. Nothing is delivered or verified."""

import secrets
import time
from urllib.parse import urlencode

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse
from stoker.sandbox.world import timestamp
from stoker.sandbox.zaqar import Zaqar
from stoker.schemas.values import Json, JsonMap

LARGEST_PAGE = 10  # an operator may set it below the default of 20


def _page(call: Call, key: str, entries: list[JsonMap], order: str) -> Json:
    """Each page that has entries has a link, even the last."""
    if (limit := int(call.option("limit") or LARGEST_PAGE)) > LARGEST_PAGE:
        raise Refuse(400, f"The limit is at most {LARGEST_PAGE}.")
    later = [each for each in entries if each[order] > (call.option("marker") or "")]
    if not (page := sorted(later, key=lambda each: each[order])[:limit]):
        return None if key == "queues" else {key: [], "links": []}
    query = urlencode({**call.query, "marker": page[-1][order]}, doseq=True)
    return {key: page, "links": [{"rel": "next", "href": f"/v2{call.path}?{query}"}]}


class Subscriptions(Collection):
    table, path, required = "subscriptions", "/queues/{source}/subscriptions", ("subscriber",)
    methods = ("GET", "POST", "PATCH", "DELETE")
    defaults = {"ttl": 3600, "options": {}}
    updatable = ("subscriber", "ttl", "options")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new["subscriber"].startswith("trust+"):
            new["options"].setdefault("trust_id", secrets.token_hex(16))

    def handle_list(self, call: Call) -> Json:
        ours = self.all(project_id=call.caller.project_id, **call.params)
        return _page(call, self.table, [*map(self.view, ours)], "id")

    def handle_create(self, call: Call) -> Json:
        """One that exists is given again, as long as its subscriber has not confirmed it. None here does."""
        known = self.all(project_id=call.caller.project_id, subscriber=call.body["subscriber"], **call.params)
        return Answer(201, {"subscription_id": (known[0] if known else super().handle_create(call).body)["id"]})


class WholeZaqar(Zaqar):
    collections = (Subscriptions,)

    def add_routes(self) -> None:
        super().add_routes()
        self.route("GET", "/queues", self.list_queues)
        self.route("PATCH", "/queues/{name}", self.patch_queue)
        self.route("POST", "/queues/{name}/share", self.share)

    def put_queue(self, call: Call) -> Json:
        answer = super().put_queue(call)
        if answer.status == 201:
            self.world.tables["queue_metadata"][f"{call.caller.project_id}/{call.params['name']}"] = call.body or {}
        return answer

    def list_queues(self, call: Call) -> Json:
        project, metadata = f"{call.caller.project_id}/", self.world.tables["queue_metadata"]
        names = (key.removeprefix(project) for key in self.queues if key.startswith(project))
        wanted = (name for name in names if (call.option("name") or "") in name)
        return _page(
            call, "queues", [{"name": name, "metadata": metadata.get(project + name, {})} for name in wanted], "name"
        )

    def patch_queue(self, call: Call) -> Json:
        if call.headers["Content-Type"] != "application/openstack-messaging-v2.0-json-patch":
            raise Refuse(415, "A queue is changed with Zaqar's own kind of JSON patch.")
        metadata = self.world.tables["queue_metadata"][f"{call.caller.project_id}/{call.params['name']}"]
        for step in call.body:
            key = step["path"].removeprefix("/metadata/").replace("~1", "/").replace("~0", "~")
            if step["op"] == "remove":
                del metadata[key]
            else:
                metadata[key] = step["value"]
        return metadata

    def share(self, call: Call) -> Json:
        return {
            "paths": [f"/v2/queues/{call.params['name']}/{path}" for path in call.body.get("paths", ["messages"])],
            "methods": sorted(call.body.get("methods", ["GET"])),
            "expires": call.body.get("expires") or timestamp(time.time() + 86_400)[:-1],
            "project": call.caller.project_id,
            "signature": secrets.token_hex(32),
        }
