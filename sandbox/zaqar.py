"""Zaqar: queues of messages, each in a project. A queue comes to be when it is first posted to."""

import re
import time
import uuid

from stoker.sandbox.service import Answer, Call, Refuse, Service
from stoker.sandbox.world import fixed_id
from stoker.schemas.values import Json, JsonMap

GUEST_ROLE = "heat_stack_user"
LARGEST_PAGE = 20


class Zaqar(Service):
    type, name, root, root_in_catalog = "messaging", "zaqar", "/v2", False

    @property
    def queues(self) -> dict[str, JsonMap]:
        """By project and name."""
        return self.world.tables["queues"]

    def seed(self) -> None:
        role_id = fixed_id(f"role:{GUEST_ROLE}").replace("-", "")
        self.world.tables["roles"][role_id] = {"id": role_id, "name": GUEST_ROLE, "domain_id": None}

    def add_routes(self) -> None:
        self.route("PUT", "/queues/{name}", self.put_queue)
        self.route("DELETE", "/queues/{name}", self.delete_queue)
        self.route("POST", "/queues/{name}/messages", self.post_messages)
        self.route("GET", "/queues/{name}/messages", self.list_messages)
        self.route("DELETE", "/queues/{name}/messages", self.delete_messages)

    def put_queue(self, call: Call) -> Json:
        status = 204 if _key(call) in self.queues else 201
        self.queues.setdefault(_key(call), {})
        return Answer(status)

    def delete_queue(self, call: Call) -> None:
        self.queues.pop(_key(call), None)
        self.world.tables["queue_metadata"].pop(_key(call), None)

    def post_messages(self, call: Call) -> Json:
        client, now = call.headers["Client-ID"], time.time()
        if not all(60 <= message.get("ttl", 3600) <= 1_209_600 for message in call.body["messages"]):
            raise Refuse(400, "A message's ttl is between 60 and 1209600 seconds.")
        new = {
            uuid.uuid4().hex: {"body": message["body"], "client": client, "expires": now + message.get("ttl", 3600)}
            for message in call.body["messages"]
        }
        self.queues.setdefault(_key(call), {}).update(new)
        return Answer(201, {"resources": [f"{self.root}{call.path}/{message_id}" for message_id in new]})

    def list_messages(self, call: Call) -> Json:
        limit, echo = int(call.option("limit") or 10), call.option("echo") == "true"
        if limit > LARGEST_PAGE:
            raise Refuse(400, f"The limit is at most {LARGEST_PAGE}.")
        return {"messages": self._live(call, hide=None if echo else call.headers["Client-ID"])[:limit], "links": []}

    def delete_messages(self, call: Call) -> Json:
        popped = self._live(call, hide=None)[: int(call.option("pop") or 0)]
        for message_id in [message["id"] for message in popped] + call.query.get("ids", []):
            self.queues.get(_key(call), {}).pop(message_id, None)
        return {"messages": popped} if call.option("pop") else None

    def _live(self, call: Call, hide: str | None) -> list[JsonMap]:
        return [
            {"id": message_id, "body": message["body"], "href": f"{self.root}{call.path}/{message_id}"}
            for message_id, message in self.queues.get(_key(call), {}).items()
            if message["expires"] > time.time() and message["client"] != hide
        ]


def _key(call: Call) -> str:
    if "Client-ID" not in call.headers or not re.fullmatch(r"[\w.-]{1,64}", call.params["name"], re.ASCII):
        raise Refuse(400, "A call needs a Client-ID, and a queue's name is up to 64 letters, digits and _.-")
    return f"{call.caller.project_id}/{call.params['name']}"
