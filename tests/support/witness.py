"""The invariants, judged from the sandbox's side: by each call as it arrives, and by what the cloud then holds."""

import json
import re
import uuid

from tests.support.designs import FIXED_FROM
from tests.support.stories import statuses
from tests.support.waiting import eventually

TABLES = ("networks", "subnets", "ports", "volumes", "servers")
REFERENCES = ("network_id", "fixed_ips", "device_id", "description", "_ports", "_volumes")
WORK_LEFT = """
    SELECT t.kind, t.name, t.cause, t.fate FROM tasks t JOIN stacks s ON s.id = t.stack_id WHERE s.root_id = $1
"""
ROWS_LEFT = "SELECT r.name FROM resources r JOIN stacks s ON s.id = r.stack_id WHERE s.root_id = $1"


class Witness:
    """Follows one stack, which is made from `Design`s under this witness's `tag`."""

    def __init__(self, sandbox):
        self.sandbox, self.tag, self.offences = sandbox, uuid.uuid4().hex[:8], []
        sandbox.watch(self._judge)

    def held(self):
        """By id."""
        everything = (each for table in TABLES for each in self.sandbox.objects(table).values())
        return {each["id"]: each for each in everything if (each["name"] or "").startswith(self.tag)}

    def objects(self):
        """The name of each, and what it is like. Names stand for ids."""
        held = self.held()
        public = {each["port_id"] for each in self.sandbox.objects("floatingips").values()}
        described = [(self._name(each), _describe(each) + " public" * (each["id"] in public)) for each in held.values()]
        for object_id, each in held.items():
            described = [(name, text.replace(object_id, self._name(each))) for name, text in described]
        return sorted(described)

    async def see_at_rest(self, stack):
        """Every operation has ended, nothing is still to do, and no call has broken a rule."""
        pool = stack.client.engine.database.pool

        async def idle():
            return not await pool.fetch(WORK_LEFT, stack.id)

        try:
            await eventually(idle, "the tasks to end")
        except AssertionError as error:
            raise AssertionError(f"{error}: {await pool.fetch(WORK_LEFT, stack.id)}") from None
        assert self.offences == []
        status = await stack.status()
        assert not status.endswith("IN_PROGRESS")
        if status == "DELETE_COMPLETE":
            assert (self.objects(), await pool.fetch(ROWS_LEFT, stack.id)) == ([], [])
        else:
            assert [each for each in await statuses(stack, 3) if each.endswith("IN_PROGRESS")] == []
        return status

    def _name(self, found):
        return found["name"].removeprefix(f"{self.tag}/")

    def _judge(self, call):
        body, target = json.dumps(call.body), call.path.rpartition("/")[2]
        if target in ("None", "null", ""):
            self.offences.append(f"{call.method} {call.path} names no object")
        if call.method == "GET":
            return
        held = self.held()
        # A port's mention of its server is no use of it, and a path with more parts detaches and does not delete.
        if call.method == "DELETE" and target in held and re.fullmatch(r"/(?!servers)\w+/[^/]+", call.path):
            users = [each for each in held.values() if target in json.dumps([each.get(key) for key in REFERENCES])]
            self.offences += [f"{self._name(held[target])} was deleted under {self._name(each)}" for each in users]
        if self.tag not in body and target not in held:
            return
        for needed in re.findall(r'needs ([^"]*)', body):
            if held.get(needed, {}).get("status") != "available":
                self.offences.append(f"{body} was sent before its volume was ready")
        if call.method == "POST":
            token = re.search(r"[0-9a-f]{32}", body)[0]
            self.offences += [f"{self._name(each)} was made twice" for each in held.values() if token in str(each)]


def _describe(found):
    if "size" in found:
        return found["description"] + ("" if found["status"] == "available" else f" ({found['status']})")
    if "_flavor" in found:
        return f"make {found['metadata']['make']} {found['status']}" + "".join(f" with {v}" for v in found["_volumes"])
    if "cidr" in found:
        return f"{found['cidr']} on {found['network_id']}"
    places = (
        f" at {each['ip_address'] if int(each['ip_address'].split('.')[3]) >= FIXED_FROM else 'any'}"
        f" in {each['subnet_id']}"
        for each in found.get("fixed_ips", ())
    )
    return found.get("device_id", "") + "".join(places)
