"""What the entries of a server's `networks` mean, and which port suits which entry. Nothing here makes a call."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from stoker.resources.neutron import base, floating, order
from stoker.resources.neutron.ports import EXTRA_PROPERTIES, Port
from stoker.schemas.properties import Property
from stoker.schemas.values import UNKNOWN, JsonMap

AUTO: JsonMap = {"allocate_network": "auto"}

NETWORKS = Property(
    "list",
    "The server's interfaces, in order.",
    update=True,
    items=Property(
        "map",
        fields={
            "network": Property("string", "A network to join.", refers_to="neutron.network", old_names=["uuid"]),
            "subnet": Property("string", "The subnet to take an address from.", refers_to="neutron.subnet"),
            "port": Property("string", "A port that exists already.", refers_to="neutron.port"),
            "fixed_ip": Property("string", "The address to ask for.", custom="ip_addr"),
            "floating_ip": Property("string", "The id of a floating IP to point at this interface."),
            "tag": Property("string", "A label by which the guest can tell its interfaces apart."),
            "port_extra_properties": Property(
                "map", "More about the port to make.", update=True, fields=EXTRA_PROPERTIES
            ),
            "allocate_network": Property(
                "string",
                "As the only entry: no interface at all, or one that Nova chooses.",
                update=True,
                allowed=["none", "auto"],
            ),
        },
    ),
)


def entries_of(properties: JsonMap) -> list[JsonMap]:
    """One for each interface, without the fields that were left empty."""
    given = _given(properties)
    if not given or given[0].get("allocate_network") == "auto":
        return [AUTO]
    return [entry for entry in given if "allocate_network" not in entry]


def _given(properties: JsonMap) -> list[JsonMap]:
    return [
        {field: entry[field] for field in entry if entry[field]} for entry in base.entries(properties.get("networks"))
    ]


def network_problems(properties: JsonMap) -> Iterator[str]:
    entries = _given(properties)
    for entry in entries:
        known = {field for field, value in entry.items() if value is not UNKNOWN}
        if not entry.keys() & {"network", "subnet", "port", "allocate_network"}:
            yield 'Each entry of "networks" needs one of "network", "subnet", "port" and "allocate_network".'
        if "allocate_network" in known and (len(known) > 1 or len(entries) > 1):
            yield '"allocate_network" stands alone: it takes no other field, and no other entry of "networks".'
        if "port" in entry and "fixed_ip" in known:
            yield 'An entry of "networks" cannot have both "port" and "fixed_ip". Give the address to the port.'
        if "floating_ip" in entry and "network" in entry and not entry.keys() & {"port", "subnet"}:
            yield 'An entry of "networks" with a "floating_ip" needs a "port" or a "subnet".'
        yield from Port().validate(port_properties(entry) | {"fixed_ips": []})
    if properties["security_groups"] not in ([], UNKNOWN) and any("port" in entry for entry in entries):
        yield '"security_groups" cannot be set along with a "port" in "networks". Give the groups to the port.'


def follows(properties: JsonMap) -> Iterator[Hashable]:
    for entry in _given(properties):
        if "network" in entry:
            yield order.subnets_of(entry["network"])
        if "floating_ip" in entry:
            yield from floating.ROUTED


def claims(entry: JsonMap) -> Iterator[str]:
    if "port" in entry:
        yield f"port {entry['port']}"
    if "floating_ip" in entry:
        yield floating.target_claim(entry["floating_ip"])
    yield from Port().claims(port_properties(entry))


def port_properties(entry: JsonMap) -> JsonMap:
    """Those of the OS::Neutron::Port that the entry stands for."""
    extras = entry.get("port_extra_properties")
    address = {"subnet": entry.get("subnet"), "ip_address": entry.get("fixed_ip")}
    # For a claim, the subnet stands in for a network that the entry does not name.
    place = {"network": entry.get("network") or entry.get("subnet"), "fixed_ips": [address]}
    return (extras if isinstance(extras, dict) else {}) | place


def needs_own_port(entry: JsonMap) -> bool:
    """Nova's request has room only for a network and an address."""
    return bool(entry.keys() & {"subnet", "port_extra_properties", "floating_ip"})


def suits(entry: JsonMap, port: JsonMap) -> bool:
    if "port" in entry:
        return bool(entry["port"] == port["id"])
    extras = entry.get("port_extra_properties", {})
    if entry.get("network", port["network_id"]) != port["network_id"]:
        return False
    if extras.get("mac_address", port["mac_address"]).lower() != port["mac_address"].lower():
        return False
    if extras.get("binding:vnic_type", "normal") != port.get("binding:vnic_type", "normal"):
        return False  # Neutron cannot change that on a port in use
    if extras.get("no_fixed_ips"):
        return not port["fixed_ips"]
    return any(_address(entry).items() <= address.items() for address in port["fixed_ips"])


def pair(entries: Sequence[JsonMap], ports: Sequence[JsonMap]) -> list[JsonMap | None]:
    """A port for each entry, where one suits. The entries that ask most choose first."""
    free = list(ports)
    chosen: list[JsonMap | None] = [None] * len(entries)
    for index in sorted(range(len(entries)), key=lambda index: _laxity(entries[index])):
        if port := next((port for port in free if suits(entries[index], port)), None):
            chosen[index] = port
            free.remove(port)
    return chosen


def _laxity(entry: JsonMap) -> list[bool]:
    return [field not in entry for field in ("port", "fixed_ip", "subnet", "port_extra_properties")]


def identify(links: list[JsonMap], attached: Mapping[str, JsonMap]) -> list[JsonMap]:
    """The links, with the ports that Nova made for them."""
    known = [link for link in links if link["port"]]
    entries = [link["entry"] for link in links if not link["port"]]
    free = [port for port in attached.values() if all(link["port"] != port["id"] for link in known)]
    if entries == [AUTO]:
        return [{"entry": AUTO, "port": port["id"]} for port in free[:1]]
    return known + [{"entry": e, "port": p["id"]} for e, p in zip(entries, pair(entries, free), strict=True) if p]


def keep(
    entries: Sequence[JsonMap], links: Sequence[JsonMap], attached: Mapping[str, JsonMap]
) -> list[tuple[JsonMap, JsonMap | None]]:
    """Each entry, with the link that can go on serving it. An entry that has not changed keeps its own."""
    free = [link for link in links if link["port"] in attached and not link.get("leaving")]
    kept: list[JsonMap | None] = [None] * len(entries)
    for fits in (_is_unchanged, _can_serve):
        for index in sorted(range(len(entries)), key=lambda index: _laxity(entries[index])):
            fitting = (link for link in free if fits(entries[index], link, attached[link["port"]]))
            if not kept[index] and (link := next(fitting, None)):
                kept[index] = link
                free.remove(link)
    return list(zip(entries, kept, strict=True))


def _is_unchanged(entry: JsonMap, link: JsonMap, port: JsonMap) -> bool:
    return bool(link["entry"] == entry)


def _can_serve(entry: JsonMap, link: JsonMap, port: JsonMap) -> bool:
    if entry == AUTO or entry.get("tag") != link["entry"].get("tag"):
        return False
    # A port that the template named may be about to go, so it cannot pass for one of the server's own.
    return ("port" in entry or "port" not in link["entry"]) and suits(entry, port)


def _address(entry: JsonMap) -> JsonMap:
    fields = {"subnet_id": "subnet", "ip_address": "fixed_ip"}
    return {field: entry[name] for field, name in fields.items() if name in entry}
