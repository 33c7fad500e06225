"""Security groups and their rules."""

from stoker.sandbox.neutron.base import NAMED, NeutronCollection, block
from stoker.sandbox.service import Call, Caller, Refuse
from stoker.schemas.values import JsonMap

NUMBERS = {"1": "icmp", "6": "tcp", "17": "udp"}
MATCH = ("protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id")


class SecurityGroups(NeutronCollection):
    table, path, envelope = "security_groups", "/security-groups", "security_group"
    defaults = NAMED | {"stateful": True}
    updatable = ("name", "description", "stateful")

    def default_of(self, project_id: str) -> JsonMap:
        """Each project's comes into being when it is first wanted."""
        if existing := self.all(project_id=project_id, name="default"):
            return existing[0]
        owner = Caller("", project_id)
        group = self.create(owner, {"description": "Default security group"})
        group["name"] = "default"
        for version in ("IPv4", "IPv6"):
            rule = {"security_group_id": group["id"], "remote_group_id": group["id"], "ethertype": version}
            self.world.of(Rules).create(owner, rule | {"direction": "ingress"})
        return group

    def create(self, caller: Caller, fields: JsonMap) -> JsonMap:
        if fields.get("name") == "default":
            raise Refuse(409, "Default security group already exists.", "SecurityGroupDefaultAlreadyExists")
        group = super().create(caller, fields)
        for version in ("IPv4", "IPv6"):
            rule = {"security_group_id": group["id"], "direction": "egress", "ethertype": version}
            self.world.of(Rules).create(caller, rule | {"project_id": group["project_id"]})
        return group

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if any(found["id"] in port["security_groups"] for port in self.others("ports")):
            raise Refuse(409, f"Security Group {found['id']} in use.", "SecurityGroupInUse")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        self.sweep(Rules.table, security_group_id=found["id"])
        self.sweep(Rules.table, remote_group_id=found["id"])

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        rules = self.world.of(Rules)
        return super().view(found) | {Rules.table: list(map(rules.view, rules.all(security_group_id=found["id"])))}


class Rules(NeutronCollection):
    table, path, envelope = "security_group_rules", "/security-group-rules", "security_group_rule"
    methods = ("GET", "POST", "DELETE")
    required = ("security_group_id", "direction")
    references = {"security_group_id": "security_groups", "remote_group_id": "security_groups"}
    defaults = dict.fromkeys(MATCH) | {"ethertype": "IPv4", "description": ""}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        protocol, low, high, prefix, group = (new[name] for name in MATCH)
        if prefix and group:
            raise Refuse(
                400, "Only remote_ip_prefix or remote_group_id may be provided.", "SecurityGroupRemoteEntities"
            )
        if prefix and f"IPv{block(prefix).version}" != new["ethertype"]:
            message = f"Conflicting value ethertype {new['ethertype']} for CIDR {prefix}"
            raise Refuse(400, message, "SecurityGroupRuleParameterConflict")
        if (low, high) != (None, None):
            if protocol is None:
                message = "Must also specify protocol if port range is given."
                raise Refuse(400, message, "SecurityGroupProtocolRequiredWithPorts")
            if NUMBERS.get(protocol, protocol) in ("tcp", "udp") and not (low and high and low <= high):
                message = "For TCP/UDP protocols, port_range_min must be above 0 and <= port_range_max"
                raise Refuse(400, message, "SecurityGroupInvalidPortRange")
        if new["ethertype"] == "IPv6":
            new["protocol"] = {"icmp": "ipv6-icmp", "icmpv6": "ipv6-icmp", "1": "58"}.get(protocol, protocol)
        if (low, high) == (1, 65535):
            new["port_range_min"] = new["port_range_max"] = None
        for other in self.all(security_group_id=new["security_group_id"]):
            if _meaning(other) == _meaning(new):
                message = f"Security group rule already exists. Rule id is {other['id']}."
                raise Refuse(409, message, "SecurityGroupRuleExists")


def _meaning(rule: JsonMap) -> JsonMap:
    anywhere = rule["remote_ip_prefix"] in ("0.0.0.0/0", "::/0")
    return {name: rule[name] for name in (*MATCH, "direction", "ethertype")} | {
        "protocol": NUMBERS.get(rule["protocol"], rule["protocol"]),
        "remote_ip_prefix": None if anywhere else rule["remote_ip_prefix"],
    }
