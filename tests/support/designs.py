"""A stack as plain data, from which both its template and what the cloud should then hold are worked out."""

from dataclasses import asdict, dataclass, field

from tests.support.stories import net, ref, resource, subnet, template, thing

FIXED_FROM = 200  # hosts below this are handed out by the cloud


@dataclass(frozen=True)
class Part:
    """A volume or a port."""

    make: int = 0  # a change replaces it
    note: int = 0  # a change updates it in place
    needs: str | None = None  # a volume
    host: int | None = None  # of a port: the end of its fixed address, which is a claim
    nested: bool = False  # of a port: it is in the nested stack


@dataclass(frozen=True)
class Machine:
    """A server with the port "nic", which is claimed by whichever server is current, as are its other links."""

    name: str = "vm"  # its attachment and its floating IP are renamed with it
    make: int = 0
    nic_make: int = 0
    disk: bool = False  # a volume, attached
    public: bool = False  # a router and a floating IP

    def resources(self, tag, nic):
        looks = {"name": f"{tag}/{self.name}", "user_data": str(self.make), "metadata": {"make": str(self.make)}}
        ingredients = {"image": "cirros", "flavor": "m1.tiny", "user_data_format": "RAW"}
        del nic["properties"]["device_id"]
        made = {"nic": nic}
        made[self.name] = resource("OS::Nova::Server", networks=[{"port": ref("nic")}], **looks, **ingredients)
        if self.disk:
            ends = {"instance_uuid": ref(self.name), "volume_id": ref("disk")}
            made["disk"] = _volume(tag, "disk", Part())
            made[f"{self.name}_disk"] = resource("OS::Cinder::VolumeAttachment", **ends)
        if self.public:
            made["router"] = resource("OS::Neutron::Router", external_gateway_info={"network": "public"})
            link = resource("OS::Neutron::RouterInterface", router=ref("router"), subnet=ref("subnet"))
            address = resource("OS::Neutron::FloatingIP", floating_network="public", port_id=ref("nic"))
            made |= {"link": link, f"{self.name}_address": address}
        return made

    def objects(self):
        yield self.name, f"make {self.make} ACTIVE" + " with disk" * self.disk
        yield "nic", f"{self.name} at any in subnet" + " public" * self.public
        if self.disk:
            yield "disk", "make 0 note 0 (in-use)"


@dataclass(frozen=True)
class Pace:
    max_batch_size: int = 1
    min_in_service: int = 0
    pause_time: float = 0


@dataclass(frozen=True)
class Design:
    net: str | None = "net"  # under another name it is another network
    block: int = 0  # a change replaces the subnet
    volumes: dict[str, Part] = field(default_factory=dict)
    ports: dict[str, Part] = field(default_factory=dict)
    machine: Machine | None = None
    members: int = 0  # ports in a resource group
    member: Part = field(default_factory=Part)  # what they are. Those of the scaling group follow only its note
    pace: Pace | None = None  # how a change reaches them, and those of the scaling group
    scaling: bool = False  # a scaling group of ports, with the policies "up" and "down"
    broken: str | None = None  # "root" or "nested": there, a resource fails once its neighbours are complete

    def request(self, tag):
        """The fields of a create or an update. The names of all objects start with `tag`."""
        outer = {name: _volume(tag, name, part) for name, part in self.volumes.items()}
        if self.net:
            outer[self.net] = net(name=f"{tag}/{self.net}")
            pools = [{"start": f"{self._prefix}.2", "end": f"{self._prefix}.{FIXED_FROM - 1}"}]
            outer["subnet"] = subnet(f"{self._prefix}.0/24", self.net, name=f"{tag}/subnet", allocation_pools=pools)
        inner, handed_down = {}, {}

        def parameter(name):
            handed_down[name] = ref(name)
            return {"get_param": name}

        for name, part in self.ports.items():
            (inner if part.nested else outer)[name] = self._port(tag, name, part, parameter if part.nested else ref)
        if self.broken == "nested":
            inner["broken"] = thing(fail=True, after=list(inner))
        if inner:
            outer["nested"] = resource("nested.yaml", **handed_down)
        if self.machine:
            # A new port for each subnet, since a floating IP does not follow a port's change of address.
            nic = self._port(tag, "nic", Part(make=self.machine.nic_make + 2 * self.block), ref)
            outer |= self.machine.resources(tag, nic)
        if self.members:
            member = self._member(tag, "member", self.member)
            if self.member.make:
                member["properties"]["mac_address"] = "fa:16:3e:01:00:0%index%"
            outer["group"] = resource("OS::Heat::ResourceGroup", count=self.members, resource_def=member)
            if self.pace:
                batches = {"max_batch_size": self.pace.max_batch_size}
                outer["group"]["update_policy"] = {"rolling_update": asdict(self.pace), "batch_create": batches}
        if self.scaling:
            member = self._member(tag, "scaled", self._scaled)
            outer["scaled"] = resource("OS::Heat::AutoScalingGroup", min_size=0, max_size=3, resource=member)
            outer["scaled"]["properties"]["rolling_updates"] = asdict(self.pace or Pace())
            outer |= {"up": _policy(1), "down": _policy(-1)}
        if self.broken == "root":
            outer["broken"] = thing(fail=True, after=list(outer))
        nested = template(parameters={name: {"type": "string"} for name in handed_down}, **inner)
        return {"template": template(**outer), "files": {"nested.yaml": nested}}

    def objects(self, scaled=0):
        """In the form of `Witness.objects`."""
        made = [(name, _text(part, part.needs)) for name, part in self.volumes.items()]
        if self.net:
            made += [(self.net, ""), ("subnet", f"{self._prefix}.0/24 on {self.net}")]
        ports = [*self.ports.items(), *[("member", self.member)] * self.members, *[("scaled", self._scaled)] * scaled]
        for name, part in ports:
            made.append((name, f"{_text(part, part.needs)} at {self._address(part) or 'any'} in subnet"))
        return sorted([*made, *(self.machine.objects() if self.machine else ())])

    @property
    def _prefix(self):
        """Two networks never share a block, since the router could not be on both while one replaces the other."""
        return f"10.{self.block}.{int(self.net != 'net')}"

    @property
    def _scaled(self):
        return Part(note=self.member.note)

    def _address(self, part):
        return part.host and f"{self._prefix}.{part.host}"

    def _port(self, tag, name, part, refer):
        fixed = {"subnet": refer("subnet")} | ({"ip_address": self._address(part)} if part.host else {})
        properties = {"name": f"{tag}/{name}", "network": refer(self.net), "fixed_ips": [fixed]}
        if part.make:
            properties["mac_address"] = f"fa:16:3e:00:{ord(name[0]):02x}:{part.make:02x}"
        return resource("OS::Neutron::Port", device_id=_expression(part, refer), **properties)

    def _member(self, tag, name, part):
        port = self._port(tag, name, part, ref)
        return {"type": port["type"], "properties": port["properties"]}


def _text(part, needs):
    return f"make {part.make} note {part.note}" + (f" needs {needs}" if part.needs else "")


def _expression(part, refer):
    """The object says what it is built on, so that the cloud's state alone shows what is in use."""
    return {"list_join": ["", [_text(part, ""), refer(part.needs)]]} if part.needs else _text(part, None)


def _volume(tag, name, part):
    described = {"name": f"{tag}/{name}", "description": _expression(part, ref)}
    return resource("OS::Cinder::Volume", size=1, scheduler_hints={"make": str(part.make)}, **described)


def _policy(step):
    change = {"scaling_adjustment": step, "adjustment_type": "change_in_capacity"}
    return resource("OS::Heat::ScalingPolicy", auto_scaling_group_id=ref("scaled"), **change)
