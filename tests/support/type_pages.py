"""Writes docs/types/, a page for each service. `make docs` runs it, and a test fails when a page is out of date."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from stoker.resources.builtin import TYPES
from stoker.resources.registry import find_type

# Add a type here once a test has made its object on the real service, under `make test-cloud`.
RAN_ON_A_REAL_SERVICE = {
    f"{prefix}::{name}"
    for prefix, names in {
        "AWS::EC2": """
            EIP EIPAssociation Instance NetworkInterface RouteTable SecurityGroup Subnet SubnetRouteTableAssociation
            VPC VPCGatewayAttachment Volume VolumeAttachment
        """,
        "AWS::S3": "Bucket",
        "OS::Aodh": """
            CompositeAlarm EventAlarm GnocchiAggregationByMetricsAlarm GnocchiAggregationByResourcesAlarm
            GnocchiResourcesAlarm LBMemberHealthAlarm PrometheusAlarm
        """,
        "OS::Barbican": "CertificateContainer GenericContainer Order RSAContainer Secret",
        "OS::Cinder": "EncryptedVolumeType QoSAssociation QoSSpecs Quota Volume VolumeAttachment VolumeType",
        "OS::Designate": "RecordSet Zone",
        "OS::Glance": "WebImage",
        "OS::Heat": "SwiftSignal SwiftSignalHandle",
        "OS::Keystone": """
            Domain Endpoint Group GroupRoleAssignment Project Region Role Service User UserRoleAssignment
        """,
        "OS::Neutron": """
            AddressScope ExtraRoute ExtraRouteSet FloatingIP FloatingIPAssociation FloatingIPPortForward Net Port
            ProviderNet QoSBandwidthLimitRule QoSDscpMarkingRule QoSMinimumBandwidthRule QoSMinimumPacketRateRule
            QoSPolicy Quota RBACPolicy Router RouterGateway RouterInterface SecurityGroup SecurityGroupRule Segment
            Subnet SubnetPool Trunk IKEPolicy IPsecPolicy IPsecSiteConnection VPNService MeteringLabel MeteringRule
            FlowClassifier PortChain PortPair PortPairGroup TaaS::TapFlow TaaS::TapService
        """,
        "OS::Nova": "Flavor FloatingIP FloatingIPAssociation HostAggregate KeyPair Quota Server ServerGroup",
        "OS::Octavia": """
            AvailabilityZone AvailabilityZoneProfile Flavor FlavorProfile HealthMonitor L7Policy L7Rule Listener
            LoadBalancer Pool PoolMember Quota
        """,
        "OS::Sahara": "Cluster ClusterTemplate DataSource ImageRegistry Job JobBinary NodeGroupTemplate",
        "OS::Senlin": "Cluster Node Policy Profile Receiver",
        "OS::Swift": "Container",
    }.items()
    for name in names.split()
}
RAN_ON_AN_API_ALONE = {
    *(f"OS::Mistral::{name}" for name in ("CronTrigger", "Workflow")),
    *(f"OS::Zaqar::{name}" for name in ("MistralTrigger", "Queue", "SignedQueueURL", "Subscription")),
}
REAL, API_ALONE, SANDBOX, NO_SERVICE = "real service", "API alone", "sandbox only", "needs no service"
PROOFS = {
    REAL: "It has run against the real service, and against the sandbox.",
    API_ALONE: "It has run against the sandbox, and against the real API **with no Keystone, no workflow engine and a "
    "stubbed trust**.",
    SANDBOX: "**It has run only against the sandbox**, never against the real service.",
    NO_SERVICE: "Stoker itself provides it.",
}
GENERATED = "<!-- Written by `make docs` from the types' schemas. -->"
INTRODUCTION = f"""\
# Resource types

{GENERATED}

A page for each service gives the properties and attributes of its types. A type that is not here is refused by name;
a [plug-in](../plugins.md) can add it.

"Real service" means that tests have made the object on an OpenStack whose APIs and databases are real, and whose
hypervisor, switches and disks are not. They do not try every property. "API alone" means that the service's real API
took the calls, with no Keystone, no workflow engine and a stubbed trust. "Sandbox only" means that the type follows the
service's API reference and has met only Stoker's own [simulation](../sandbox.md) of it. Every type passes the
[contract suite](../plugins.md#the-contract-suite) on the sandbox.

| Page | Types | Real service | API alone | Sandbox only | Needs no service |
|---|--:|--:|--:|--:|--:|
"""


def proof(name):
    if name in RAN_ON_AN_API_ALONE:
        return API_ALONE
    return REAL if name in RAN_ON_A_REAL_SERVICE else SANDBOX if find_type(name).service else NO_SERVICE


def row(*cells):
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |\n"


def code(value):
    return f"`{value if isinstance(value, str) and value else json.dumps(value)}`"


def bounds(what, limits):
    low, high = limits
    return f"{what} " + (
        f"at least {low}." if high is None else f"at most {high}." if low is None else f"{low} to {high}."
    )


def notes(declared):
    inner = declared.items if declared.items and not declared.items.fields else declared
    said = [
        declared.description,
        declared.required and "Required.",
        declared.default is not None and f"Default: {code(declared.default)}.",
        inner.allowed and len(inner.allowed) <= 30 and f"One of {', '.join(map(code, inner.allowed))}.",
        declared.range and bounds("Range:", declared.range),
        declared.length and bounds("Length:", declared.length),
        declared.pattern and f"Matches {code(declared.pattern)}.",
        (inner.refers_to or inner.custom) and f"Checked as {code(inner.refers_to or inner.custom)}.",
        declared.old_names and f"Also spelt {', '.join(map(code, declared.old_names))}.",
        declared.secret and "Secret.",
        declared.support != "supported" and f"({declared.support})",
    ]
    return " ".join(filter(None, said))


def property_rows(schema, prefix=""):
    for name, declared in schema.items():
        change = "fails" if declared.immutable else "in place" if declared.update else "replaces"
        yield row(code(prefix + name), declared.type, "" if prefix else change, notes(declared))
        if declared.fields:
            yield from property_rows(declared.fields, f"{prefix}{name}.")
        elif declared.items and declared.items.fields:
            yield from property_rows(declared.items.fields, f"{prefix}{name}[].")


def attribute_rows(attributes):
    for name, declared in attributes.items():
        said = [declared.description, declared.live and "Read afresh each time.", declared.secret and "Secret."]
        yield row(code(name), declared.type, " ".join(filter(None, said)))


def section(name):
    kind = find_type(name)
    support = "" if kind.support == "supported" else f" It is {kind.support}."
    text = f"\n## {name}\n\n{kind.description}{support}\n\n{PROOFS[proof(name)]}\n"
    for heading, schema in ("Property", kind.properties), ("Update policy", kind.update_policy):
        if schema:
            text += f"\n| {heading} | Type | A change | Meaning |\n|---|---|---|---|\n" + "".join(property_rows(schema))
    if kind.attributes:
        text += "\n| Attribute | Type | Meaning |\n|---|---|---|\n" + "".join(attribute_rows(kind.attributes))
    return text


def pages():
    """The text of each, by file name."""
    services = defaultdict(list)
    for name in sorted(TYPES):
        services["AWS" if name.startswith("AWS::") else name.split("::")[1]].append(name)
    written = {"README.md": INTRODUCTION}
    for service, names in sorted(services.items()):
        file, proofs = f"{service.lower()}.md", [proof(name) for name in names]
        written[file] = f"# {service} types\n\n{GENERATED}\n" + "".join(map(section, names))
        counts = len(names), *map(proofs.count, PROOFS)
        written["README.md"] += row(f"[{service}]({file})", *counts)
    return written


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for file, text in pages().items():
        (folder / file).write_text(text)
