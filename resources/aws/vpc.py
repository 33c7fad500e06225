"""A VPC is a network, with a router of the same name. Each route table is a further router, tagged with the VPC."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace

from stoker.resources.aws.facade import Facade
from stoker.resources.aws.networking import NO_TAGS
from stoker.resources.aws.refusals import no_counterpart, unsupported
from stoker.resources.aws.routing import external_network, list_routers, main_router, set_gateway
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.neutron import networks, order, routers, subnets
from stoker.resources.neutron.base import NETWORK
from stoker.resources.neutron.links import SENT, Link
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

VPC_ID = Property("string", "The VPC.", required=True, refers_to="neutron.network")
ROUTER, INTERFACE = routers.Router(), routers.RouterInterface()
THEIRS = "had_gateways"  # in an attachment's `data`: the routers that had one before it
IDLE = "idle"  # there too: it was adopted, and had never given any router one


def _tag(vpc: Json) -> str:
    return f"vpc:{vpc}"


async def _main_id(resource: Draft, vpc: str) -> str | None:
    router = await main_router(resource, vpc)
    return router["id"] if router else None


async def _plug(resource: Draft, router: str | None, subnet: str, *, joined: bool) -> None:
    ends = replace(resource, properties={"router": router, "subnet": subnet})
    if router and await INTERFACE.is_linked(ends) != joined:
        await (INTERFACE.link if joined else INTERFACE.unlink)(ends)


class VPC(Facade):
    description = "A Neutron network, and a router for its subnets."
    service, behind = NETWORK, networks.Net()
    counterparts = {}
    properties = {
        "CidrBlock": Property("string", "Ignored, as in Heat: each subnet has its own block."),
        "InstanceTenancy": Property("string", "Only shared hosts are offered.", default="default", allowed=["default"]),
        "Tags": NO_TAGS,
    }

    async def configure(self, resource: Existing) -> None:
        """The router has the network's token, and so its name and its marker."""
        if not await ROUTER.marked(router := replace(resource, properties={})):
            await ROUTER.create(router)

    async def delete(self, resource: Existing) -> None:
        with suppress(Gone):  # by name, since the router of an adopted VPC bears no token
            if router := await _main_id(resource, resource.id):
                await resource.cloud.delete(NETWORK, f"/routers/{router}")
        await super().delete(resource)

    async def discard(self, resource: Draft) -> None:
        for router in await ROUTER.marked(replace(resource, properties={})):
            await resource.cloud.delete(NETWORK, f"/routers/{router}")


class Subnet(Facade):
    description = "A Neutron subnet, joined to its VPC's router if there is one."
    service, behind = NETWORK, subnets.Subnet()
    counterparts = {"CidrBlock": "cidr", "VpcId": "network"}
    properties = {
        "AvailabilityZone": Property("string", "Only given back as the attribute, as in Heat."),
        "CidrBlock": Property("string", "Its block of addresses.", required=True, custom="net_cidr"),
        "VpcId": VPC_ID,
        "Tags": NO_TAGS,
    }
    attributes = {"AvailabilityZone": Attribute("string", "The property of that name.")}

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [*super().provides(properties), order.ANY_INTERFACE]

    def shown(self, resource: Existing, attributes: JsonMap) -> JsonMap:
        return {"AvailabilityZone": resource.properties.get("AvailabilityZone")}

    async def configure(self, resource: Existing) -> None:
        await _plug(resource, await _main_id(resource, resource.properties["VpcId"]), resource.id, joined=True)

    async def delete(self, resource: Existing) -> None:
        with suppress(Gone):
            await _plug(resource, await _main_id(resource, resource.properties["VpcId"]), resource.id, joined=False)
        await super().delete(resource)


class RouteTable(Facade):
    description = "A Neutron router, with the same way out as its VPC."
    service, behind = NETWORK, ROUTER
    counterparts = {}
    properties = {"VpcId": VPC_ID, "Tags": NO_TAGS}

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [_tag(properties["VpcId"])]

    def reshaped(self, known: JsonMap) -> JsonMap:
        return {"tags": [_tag(known.get("VpcId"))]}

    async def configure(self, resource: Existing) -> None:
        await super().configure(resource)
        if gateway := (await main_router(resource, resource.properties["VpcId"]) or {}).get(routers.GATEWAY):
            await set_gateway(resource, resource.id, gateway["network_id"])

    async def observe(self, resource: Existing) -> JsonMap:
        """Heat's have no tag, and this is the only step that an adoption runs."""
        if resource.action is Action.ADOPT:
            tags, tag = (await ROUTER.fetch(self.inner(resource)))["tags"], _tag(resource.properties["VpcId"])
            if tag not in tags:
                await resource.cloud.put(NETWORK, f"/routers/{resource.id}/tags", {"tags": [*tags, tag]})
        return await super().observe(resource)


class RouteTableAssociation(Link):
    description = "Moves a subnet from its VPC's router to a route table's, and back when it is deleted."
    title = "association"
    properties = {
        "RouteTableId": Property("string", "The route table.", required=True, refers_to="neutron.router"),
        "SubnetId": Property("string", "The subnet.", required=True, refers_to="neutron.subnet"),
    }

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.ANY_INTERFACE]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return INTERFACE.claims({"subnet": properties["SubnetId"]})

    async def is_linked(self, resource: Draft) -> bool:
        ends = {"router": resource.properties["RouteTableId"], "subnet": resource.properties["SubnetId"]}
        return await INTERFACE.is_linked(replace(resource, properties=ends))

    async def link(self, resource: Draft) -> None:
        await self._move(resource, await self._home(resource), resource.properties["RouteTableId"])

    async def unlink(self, resource: Draft) -> None:
        await self._move(resource, resource.properties["RouteTableId"], await self._home(resource))

    async def _home(self, resource: Draft) -> str | None:
        subnet = (await resource.cloud.get(NETWORK, f"/subnets/{resource.properties['SubnetId']}"))["subnet"]
        return await _main_id(resource, subnet["network_id"])

    async def _move(self, resource: Draft, old: str | None, new: str | None) -> None:
        await _plug(resource, old, resource.properties["SubnetId"], joined=False)
        await _plug(resource, new, resource.properties["SubnetId"], joined=True)


class InternetGateway(ResourceType):
    description = "Stands for the cloud's first external network. It makes nothing."
    effects = False
    properties = {"Tags": NO_TAGS}


class GatewayAttachment(Link):
    description = (
        "Gives a VPC's router and route tables a gateway on the first external network. "
        "One that has a gateway already keeps it, also when this is deleted."
    )
    title, exclusive = "gateway", False
    properties = {
        "VpcId": VPC_ID,
        "InternetGatewayId": Property("string", "Ignored, as in Heat: every gateway is the same."),
        "VpnGatewayId": no_counterpart("string"),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        return unsupported(self.properties, properties)

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.ANY_GATEWAY]

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [_tag(properties["VpcId"])]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"gateway of VPC {properties['VpcId']}"]

    async def is_linked(self, resource: Draft) -> bool:
        found = await (self._ours if resource.action is Action.DELETE else self._routers)(resource)
        return any(router.get(routers.GATEWAY) for router in found)

    async def create(self, resource: Draft) -> str:
        if SENT not in resource.data:  # which is committed before any gateway is set, and this with it
            found = await self._routers(resource)
            resource.data[THEIRS] = [router["id"] for router in found if router.get(routers.GATEWAY)]
        return await super().create(resource)

    async def observe(self, resource: Existing) -> JsonMap:
        """Heat's reaches only route tables, so without any it has nothing to show."""
        vpc = resource.properties.get("VpcId")
        if resource.action is Action.ADOPT and not await list_routers(resource, tags=_tag(vpc)):
            resource.data[IDLE] = not await self.is_linked(resource)
        if resource.data.get(IDLE) and resource.action is not Action.DELETE:
            return {}
        return await super().observe(resource)

    async def link(self, resource: Draft) -> None:
        if not (found := await self._routers(resource)):
            raise Failed(f"The network {resource.properties['VpcId']} has no router of its name, and no route table.")
        network = await external_network(resource)
        for router in found:
            if not router.get(routers.GATEWAY):
                await set_gateway(resource, router["id"], network)

    async def configure(self, resource: Existing) -> None:
        await self.link(resource)  # a create that was cut short may have reached only some

    async def unlink(self, resource: Draft) -> None:
        for router in await self._ours(resource):
            await set_gateway(resource, router["id"], None)

    async def _ours(self, resource: Draft) -> list[JsonMap]:
        return [each for each in await self._routers(resource) if each["id"] not in resource.data.get(THEIRS, ())]

    async def _routers(self, resource: Draft) -> list[JsonMap]:
        vpc = resource.properties["VpcId"]
        return [*await list_routers(resource, tags=_tag(vpc)), *filter(None, [await main_router(resource, vpc)])]
