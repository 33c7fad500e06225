"""From the type that a template names to what handles it, or to the reason why nothing does."""

import re

from stoker.engine.language import Blueprint
from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.registry import is_template_file
from stoker.engine.planning.provider import TEMPLATE, Provider, provider_for
from stoker.resources.contract import ResourceType
from stoker.resources.registry import find_type, type_places
from stoker.schemas.errors import Invalid

# Heat still accepts these, and creates nothing.
RETIRED = re.compile(
    r"OS::(Neutron::(LBaaS::(HealthMonitor|L7Policy|L7Rule|Listener|LoadBalancer|Pool|PoolMember)"
    r"|HealthMonitor|LoadBalancer|Pool|PoolMember)"
    r"|Aodh::CombinationAlarm|Designate::(Domain|Record)|Glance::Image|Heat::HARestarter|Magnum::Bay"
    r"|Monasca::(AlarmDefinition|Notification)|Vitrage::Template)"
)
SUCCESSORS = {
    "Neutron": "the OS::Octavia types",
    "Aodh": "OS::Aodh::CompositeAlarm",
    "Designate": "OS::Designate::Zone and OS::Designate::RecordSet",
    "Glance": "OS::Glance::WebImage",
    "Magnum": "OS::Magnum::Cluster",
}
API_GONE = {
    **dict.fromkeys(
        ("OS::Aodh::Alarm", "AWS::CloudWatch::Alarm"),
        "Aodh has dropped its alarms on Ceilometer's API. Use a Gnocchi or Prometheus alarm",
    ),
    **dict.fromkeys(
        ("OS::Neutron::Firewall", "OS::Neutron::FirewallPolicy", "OS::Neutron::FirewallRule"),
        "Neutron has dropped version 1 of its firewall API. Use security groups",
    ),
    "OS::Neutron::NetworkGateway": "the NSX plug-in has dropped its network gateway API. Use OS::Neutron::L2Gateway",
}
SERVICES = re.compile(
    r"OS::(Aodh|Barbican|Blazar|Cinder|Designate|Glance|Ironic|Keystone|Magnum|Manila|Mistral|Neutron|Nova|Octavia"
    r"|Sahara|Senlin|Swift|Trove|Zaqar|Zun)::"
)
ANY_PROVIDER = Provider()


def handler_of(kind: str) -> ResourceType | None:
    """What handles a resource that exists, by the resolved name that was stored with it."""
    return ANY_PROVIDER if kind == TEMPLATE else find_type(kind)


def type_of(blueprint: Blueprint, name: str) -> tuple[str, ResourceType]:
    written = blueprint.written_type(name)
    key = (written, name) if name in blueprint.registry.resources else written
    found: tuple[str, ResourceType] | None = blueprint.types.get(key)
    if found is None:
        try:
            found = blueprint.types[key] = _resolve(blueprint, written, name)
        except Fault as fault:
            raise Invalid([blueprint.problem(fault, blueprint.template.path("resources", name, "type"))]) from None
    return found


def _resolve(blueprint: Blueprint, written: str, name: str) -> tuple[str, ResourceType]:
    kind = blueprint.registry.resolve(written, name).name
    if is_template_file(kind):
        return TEMPLATE, provider_for(blueprint.goal, kind)
    if handler := find_type(kind):
        return kind, handler
    shown = kind if kind == written else f"{written}, an alias of {kind}"
    if RETIRED.fullmatch(kind):
        successor = SUCCESSORS.get(kind.split("::")[1])
        advice = f" Use {successor}." if successor else ""
        raise Fault(f"The Resource Type ({shown}) is retired, and would create nothing.{advice}")
    if kind in API_GONE:
        raise Fault(f"The Resource Type ({shown}) is not available: {API_GONE[kind]}.", kind="ResourceTypeUnavailable")
    service = SERVICES.match(kind)
    if service and not any(known.startswith(service[0]) for known in type_places()):
        cause = f"The Resource Type ({shown}) is not available: no type of {service[1]} is installed."
        raise Fault(cause, kind="ResourceTypeUnavailable")
    hint = suggest(kind, [*type_places(), *blueprint.registry.names()]) if kind == written else ""
    if kind.lower().endswith((".yml", ".json", ".hot", ".yaml")):
        hint = " A nested template's name must end in .yaml or .template."
    raise Fault(f"The Resource Type ({shown}) could not be found.{hint}")
