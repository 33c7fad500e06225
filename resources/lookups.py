"""Turns the names that templates use into ids."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from stoker.resources.cloud import Cloud, Refused
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.properties import Property, Schema
from stoker.schemas.values import Json, JsonMap

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
KEYSTONE_ID = re.compile(r"[0-9a-f]{32}")  # to any other service, that is a name
NAME_IN_DOMAIN = re.compile(r"(.+)\{(.+)\}")  # Keystone's "name{domain}"
CANDIDATES_SHOWN = 10
EXACTLY = "eq:"  # without it, Glance takes what precedes a colon in a name for an operator
PRIVATE_TOO = {"is_public": "None"}  # unasked, Nova and Cinder list only what is public, even to an admin


@dataclass(frozen=True, slots=True)
class Kind:
    title: str
    service: str
    path: str
    key: str
    id: str = "id"
    name: str = "name"
    name_filter: str | None = "name"  # None where the service cannot filter, or reads the value as a pattern
    operator: str = ""  # put before the name in that filter
    inner: str | None = None  # the envelope around each item of the list
    query: Mapping[str, str] | None = None
    hidden: Mapping[str, str] | None = None  # the query for those that the usual list leaves out
    owner: str | None = None  # of several with one name, the one whose field holds the caller's project is meant
    in_domain: bool = False


def _neutron(title: str, path: str, key: str = "", owner: str | None = None) -> Kind:
    return Kind(title, "network", path, key or path[1:], owner=owner)


def _sahara(title: str, path: str, key: str = "") -> Kind:
    return Kind(title, "data-processing", path, key or path[1:].replace("-", "_"))


def _octavia(title: str, collection: str, key: str = "") -> Kind:
    return Kind(title, "load-balancer", f"/lbaas/{collection}", key or collection)


def _by_name(title: str, service: str, path: str, key: str) -> Kind:
    """For what has no id."""
    return Kind(title, service, path, key, id="name", name_filter=None)


KINDS: dict[str, Kind] = {
    "neutron.network": _neutron("Network", "/networks"),
    "neutron.subnet": _neutron("Subnet", "/subnets"),
    "neutron.port": _neutron("Port", "/ports"),
    "neutron.router": _neutron("Router", "/routers"),
    "neutron.security_group": _neutron("Security Group", "/security-groups", "security_groups", owner="project_id"),
    "neutron.subnetpool": _neutron("Subnet Pool", "/subnetpools"),
    "neutron.address_scope": _neutron("Address Scope", "/address-scopes", "address_scopes"),
    "neutron.qos_policy": _neutron("QoS Policy", "/qos/policies", "policies"),
    "neutron.segment": _neutron("Segment", "/segments"),
    "neutron.port_pair": _neutron("Port pair", "/sfc/port_pairs", "port_pairs"),
    "neutron.port_pair_group": _neutron("Port pair group", "/sfc/port_pair_groups", "port_pair_groups"),
    "neutron.flow_classifier": _neutron("Flow classifier", "/sfc/flow_classifiers", "flow_classifiers"),
    "neutron.taas.tap_service": _neutron("Tap service", "/taas/tap_services", "tap_services"),
    "neutron.floatingip": Kind(
        "Floating IP", "network", "/floatingips", "floatingips", "id", "floating_ip_address", "floating_ip_address"
    ),
    "nova.flavor": Kind("Flavor", "compute", "/flavors", "flavors", name_filter=None, query=PRIVATE_TOO),
    "nova.keypair": Kind("Key", "compute", "/os-keypairs", "keypairs", id="name", name_filter=None, inner="keypair"),
    "nova.server": Kind("Server", "compute", "/servers", "servers", name_filter=None),
    "nova.host": Kind("Host", "compute", "/os-services", "services", "host", "host", query={"binary": "nova-compute"}),
    "glance.image": Kind("Image", "image", "/images", "images", operator=EXACTLY, hidden={"os_hidden": "true"}),
    "cinder.volume": Kind("Volume", "block-storage", "/volumes", "volumes"),
    "cinder.snapshot": Kind("VolumeSnapshot", "block-storage", "/snapshots", "snapshots"),
    "cinder.backup": Kind("Volume backup", "block-storage", "/backups", "backups"),
    "cinder.vtype": Kind("VolumeType", "block-storage", "/types", "volume_types", name_filter=None, query=PRIVATE_TOO),
    "cinder.qos_specs": Kind("QoS specs", "block-storage", "/qos-specs", "qos_specs", name_filter=None),
    "keystone.domain": Kind("Domain", "identity", "/domains", "domains"),
    "keystone.project": Kind("Project", "identity", "/projects", "projects", in_domain=True),
    "keystone.user": Kind("User", "identity", "/users", "users", in_domain=True),
    "keystone.group": Kind("Group", "identity", "/groups", "groups", in_domain=True),
    "keystone.role": Kind("Role", "identity", "/roles", "roles", in_domain=True),
    "keystone.service": Kind("Service", "identity", "/services", "services"),
    "keystone.region": Kind("Region", "identity", "/regions", "regions", name="id", name_filter=None),
    "senlin.profile": Kind("Profile", "clustering", "/profiles", "profiles"),
    "senlin.cluster": Kind("Cluster", "clustering", "/clusters", "clusters"),
    "senlin.policy": Kind("Policy", "clustering", "/policies", "policies"),
    "senlin.profile_type": _by_name("Profile type", "clustering", "/profile-types", "profile_types"),
    "senlin.policy_type": _by_name("Policy type", "clustering", "/policy-types", "policy_types"),
    "sahara.plugin": _by_name("Plugin", "data-processing", "/plugins", "plugins"),
    "sahara.job_type": _by_name("Job type", "data-processing", "/job-types", "job_types"),
    "sahara.image": _sahara("Registered image", "/images"),
    "sahara.node_group_template": _sahara("Node group template", "/node-group-templates"),
    "sahara.cluster_template": _sahara("Cluster template", "/cluster-templates"),
    "sahara.cluster": _sahara("Cluster", "/clusters"),
    "sahara.data_source": _sahara("Data source", "/data-sources"),
    "sahara.job_binary": _sahara("Job binary", "/job-binaries", "binaries"),
    "magnum.cluster_template": Kind(
        "Cluster template", "container-infra", "/clustertemplates", "clustertemplates", id="uuid", name_filter=None
    ),
    "manila.share_snapshot": Kind("Share snapshot", "shared-file-system", "/snapshots", "snapshots"),
    "manila.share_network": Kind("Share network", "shared-file-system", "/share-networks", "share_networks"),
    "manila.security_service": Kind(
        "Security service", "shared-file-system", "/security-services", "security_services"
    ),
    "mistral.workflow": Kind("Workflow", "workflowv2", "/workflows", "workflows"),
    "ironic.node": Kind("Node", "baremetal", "/nodes", "nodes", id="uuid", name_filter=None),
    "ironic.portgroup": Kind("Port group", "baremetal", "/portgroups", "portgroups", id="uuid", name_filter=None),
    "designate.zone": Kind("Zone", "dns", "/zones", "zones"),
    "octavia.loadbalancer": _octavia("Load balancer", "loadbalancers"),
    "octavia.listener": _octavia("Listener", "listeners"),
    "octavia.pool": _octavia("Pool", "pools"),
    "octavia.l7policy": _octavia("L7 policy", "l7policies"),
    "octavia.flavor": _octavia("Flavor", "flavors"),
    "octavia.flavorprofile": _octavia("Flavor profile", "flavorprofiles"),
    "octavia.availabilityzone": _by_name("Zone", "load-balancer", "/lbaas/availabilityzones", "availability_zones"),
    "octavia.availabilityzoneprofile": _octavia("Profile", "availabilityzoneprofiles", "availability_zone_profiles"),
}
KINDS["trove.flavor"] = KINDS["nova.flavor"]  # Trove only passes Nova's on


def is_lookup(kind: str) -> bool:
    return kind in KINDS


async def resolve_names(cloud: Cloud, schema: Schema, properties: JsonMap) -> JsonMap:
    """The properties, with an id for each value that `refers_to` something."""
    return {
        name: await _resolve_within(cloud, schema[name], value) if name in schema else value
        for name, value in properties.items()
    }


async def _resolve_within(cloud: Cloud, declared: Property, value: Json) -> Json:
    if isinstance(value, str) and value and declared.refers_to:
        return await resolve(cloud, declared.refers_to, value)
    if isinstance(value, list) and declared.items:
        return [await _resolve_within(cloud, declared.items, item) for item in value]
    if isinstance(value, dict) and declared.fields:
        return await resolve_names(cloud, declared.fields, value)
    return value


async def resolve(cloud: Cloud, kind: str, value: str) -> str:
    """The id of the one object that has this name or id. A UUID is taken as it is, with no call."""
    if _looks_like_id(kind, value):
        return value
    return await cloud.once((kind, value), lambda: _search(cloud, KINDS[kind], value))


async def verify(cloud: Cloud, kind: str, value: str) -> str:
    """Like `resolve`, but a UUID must be that of an object too."""

    async def show() -> str:
        known = KINDS[kind]
        try:
            await cloud.get(known.service, f"{known.path}/{value}")
        except Gone:
            return await _search(cloud, known, value)
        except Refused as error:
            if error.status != 403:  # one may be allowed to use what one may not read
                raise
        return value

    return await (cloud.once((kind, value), show) if _looks_like_id(kind, value) else resolve(cloud, kind, value))


def _looks_like_id(kind: str, value: str) -> bool:
    return bool(UUID.fullmatch(value) or (kind.startswith("keystone.") and KEYSTONE_ID.fullmatch(value)))


async def _search(cloud: Cloud, kind: Kind, value: str) -> str:
    name, query = value, dict(kind.query or {})
    if kind.in_domain and (parts := NAME_IN_DOMAIN.fullmatch(value)):
        name, query["domain_id"] = parts[1], await resolve(cloud, "keystone.domain", parts[2])
    if kind.name == kind.id and await _is_id(cloud, kind, name):  # with no filter, the list may be cut short
        return name
    narrowed = query | ({kind.name_filter: kind.operator + name} if kind.name_filter else {})
    listed = await _list(cloud, kind, narrowed)
    if kind.hidden and not listed:
        listed = await _list(cloud, kind, {**narrowed, **kind.hidden})
    matches = [item for item in listed if item[kind.id] == name] or [
        item for item in listed if item.get(kind.name) == name
    ]
    if len(matches) > 1 and kind.owner:
        project = (await cloud.account()).project_id
        matches = [item for item in matches if item.get(kind.owner) == project] or matches
    if len(matches) == 1:
        return str(matches[0][kind.id])
    if matches:
        ids = _some([item[kind.id] for item in matches])
        raise Failed(f"The {kind.title} name ({value}) is ambiguous. Use one of these ids: {ids}.")
    known, is_id = await asyncio.gather(_names(cloud, kind, query), _is_id(cloud, kind, name))
    if is_id:
        return name
    raise Failed(f"The {kind.title} ({value}) could not be found." + (f" There are: {_some(known)}." if known else ""))


async def _list(cloud: Cloud, kind: Kind, query: JsonMap) -> list[JsonMap]:
    listed = await cloud.list(kind.service, kind.path, kind.key, query=query)
    return [item[kind.inner] for item in listed] if kind.inner else listed


async def _names(cloud: Cloud, kind: Kind, query: JsonMap) -> list[str]:
    """Only a hint for the user, so one page is enough."""
    page = (await cloud.get(kind.service, kind.path, query=query))[kind.key]
    return sorted({name for item in page if (name := (item[kind.inner] if kind.inner else item).get(kind.name))})


async def _is_id(cloud: Cloud, kind: Kind, value: str) -> bool:
    """Keystone's ids need not be UUIDs: "default" is one, and so are those of LDAP users."""
    if kind.service != "identity":
        return False
    try:
        await cloud.get(kind.service, f"{kind.path}/{quote(value, safe='')}")
    except Gone:
        return False
    return True


def _some(texts: Sequence[str]) -> str:
    more = len(texts) - CANDIDATES_SHOWN
    return ", ".join(texts[:CANDIDATES_SHOWN]) + (f" and {more} more" if more > 0 else "")
