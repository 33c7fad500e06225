"""Security groups and network interfaces, on Neutron."""

from collections.abc import Iterable
from dataclasses import replace

from stoker.resources.aws.facade import Facade
from stoker.resources.aws.refusals import no_counterpart, unsupported
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base, ports, security
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap, select

ANY = ("", "-1")
PORT_NUMBER = r"-1|[0-9]{0,5}"
RULE = {
    "CidrIp": Property("string", "The addresses at the other end.", custom="net_cidr"),
    "FromPort": Property("string", "The lowest port, or the ICMP type. -1 is any.", pattern=PORT_NUMBER),
    "ToPort": Property("string", "The highest port, or the ICMP code. -1 is any.", pattern=PORT_NUMBER),
    "IpProtocol": Property("string", "The protocol, by name or number. -1 is any, on any port."),
    "SourceSecurityGroupId": security.REMOTE_GROUP,
    "SourceSecurityGroupName": security.REMOTE_GROUP,
    "SourceSecurityGroupOwnerId": no_counterpart("string"),
}
DIRECTIONS = {"SecurityGroupIngress": "ingress", "SecurityGroupEgress": "egress"}
NO_TAGS = Property("list", "It must be empty, as in Heat.", length=(None, 0))


class SecurityGroup(Facade):
    description = "A Neutron security group. With no egress rule, it lets everything out."
    service, behind = "network", security.SecurityGroup()
    counterparts = {"GroupDescription": "description", **dict.fromkeys(DIRECTIONS, "rules")}
    properties = {
        "GroupDescription": Property("string", "A note about it.", required=True),
        "VpcId": Property("string", "Ignored, as in Heat: a group serves every network."),
        "SecurityGroupIngress": Property("list", "What is let in.", update=True, items=Property("map", fields=RULE)),
        "SecurityGroupEgress": Property("list", "What is let out.", update=True, items=Property("map", fields=RULE)),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        for name in DIRECTIONS:
            for rule in base.entries(properties.get(name)):
                yield from unsupported(RULE, rule)
                for group in "SourceSecurityGroupId", "SourceSecurityGroupName":
                    yield from base.conflicts(rule, "CidrIp", group)
                if not rule.get("IpProtocol") and any(rule.get(end, "") not in ANY for end in ("FromPort", "ToPort")):
                    yield "A rule with FromPort or ToPort needs an IpProtocol."

    def reshaped(self, known: JsonMap) -> JsonMap:
        return {"rules": [_rule(rule, way) for name, way in DIRECTIONS.items() for rule in known.get(name, ())]}


def _rule(rule: JsonMap, direction: str) -> JsonMap:
    given = {name: value for name, value in rule.items() if value not in ANY}
    group = given.get("SourceSecurityGroupId") or given.get("SourceSecurityGroupName")
    ends = {"port_range_min": "FromPort", "port_range_max": "ToPort"} if "IpProtocol" in given else {}
    return {
        "direction": direction,
        "ethertype": "IPv6" if ":" in given.get("CidrIp", "") else "IPv4",
        "protocol": given.get("IpProtocol", "").lower(),
        "remote_mode": "remote_group_id" if group else "remote_ip_prefix",
        "remote_group_id": group,
        "remote_ip_prefix": given.get("CidrIp"),
    } | {field: int(given[name]) for field, name in ends.items() if given.get(name, "").isdecimal()}


class NetworkInterface(Facade):
    description = "A Neutron port."
    service, behind = "network", ports.Port()
    counterparts = {"GroupSet": "security_groups"}
    properties = {
        "Description": Property("string", "Ignored, as in Heat."),
        "GroupSet": Property("list", "Its security groups, by name or id.", update=True),
        "PrivateIpAddress": Property("string", "The address to ask for.", custom="ip_addr"),
        "SourceDestCheck": no_counterpart("boolean"),
        "SubnetId": Property("string", "The subnet that it is on.", required=True, refers_to="neutron.subnet"),
        "Tags": NO_TAGS,
    }
    attributes = {"PrivateIpAddress": Attribute("string", "Its address.")}

    def reshaped(self, known: JsonMap) -> JsonMap:
        address = {"subnet": known.get("SubnetId"), "ip_address": known.get("PrivateIpAddress")}
        return {"network": known.get("SubnetId"), "fixed_ips": [address]}  # for claims, the subnet stands in

    def shown(self, resource: Existing, attributes: JsonMap) -> JsonMap:
        return {"PrivateIpAddress": select(attributes, ("fixed_ips", 0, "ip_address"))}

    async def create(self, resource: Draft) -> str:
        inner = self.inner(resource)
        subnet = (await resource.cloud.get(base.NETWORK, f"/subnets/{resource.properties['SubnetId']}"))["subnet"]
        return await self.behind.create(replace(inner, properties=inner.properties | {"network": subnet["network_id"]}))
