"""IAM users and keys. A key is a guest's credential, and only a user with a password is made in Keystone."""

from collections.abc import Iterable

from stoker.resources.aws.refusals import no_counterpart, unsupported
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.guests import users
from stoker.resources.guests.credentials import MAY_READ
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, select

POLICY, USER = "policy", "user"  # in `data`: the resources that each allows. For a user, None is all
LOGIN = "login"  # there too: says that there may be a user in Keystone


class AccessPolicy(ResourceType):
    description = "Limits an AWS::IAM::User to the metadata of some resources."
    effects = False
    properties = {"AllowedResources": Property("list", "Names of resources in this stack.", required=True)}

    async def observe(self, resource: Existing) -> JsonMap:
        resource.data[POLICY] = resource.properties.get("AllowedResources", [])
        return {}


class User(ResourceType):
    description = "Says what its keys may read. With no AccessPolicy, that is every resource of the stack."
    properties = {
        "Path": Property("string", "Ignored, as in Heat."),
        "Groups": Property("list", "Ignored, as in Heat."),
        "LoginProfile": Property(
            "map",
            "Makes a user in Keystone, whose name is the reference and whose id is the physical id.",
            fields={"Password": Property("string", "What it logs in with, to an empty project.", secret=True)},
        ),
        "Policies": Property("list", "Refs of OS::Heat::AccessPolicy resources. As in Heat, documents are ignored."),
    }

    def unadoptable(self, properties: JsonMap) -> str | None:
        has_login = properties.get("LoginProfile")
        return "Stoker manages only the Keystone user that it made for a LoginProfile itself." if has_login else None

    def reference(self, resource: Existing) -> Json:
        return users.name_of(resource) if LOGIN in resource.data else resource.id

    async def create(self, resource: Draft) -> str:
        if not (password := select(resource.properties, ("LoginProfile", "Password"))):
            return resource.physical_name
        resource.data[LOGIN] = True
        await resource.checkpoint()
        return str((await users.make(resource, password))["user_id"])

    async def suspend(self, resource: Existing) -> None:
        await _enable(resource, False)

    async def resume(self, resource: Existing) -> None:
        await _enable(resource, True)

    async def discard(self, resource: Draft) -> None:
        if LOGIN in resource.data:
            await users.remove(resource)

    async def observe(self, resource: Existing) -> JsonMap:
        if USER not in resource.data:
            policies = (name for name in resource.properties.get("Policies", ()) if isinstance(name, str))
            allowed = [await _data_of(resource, name, POLICY) for name in policies]
            common = [name for name in allowed[0] if all(name in each for each in allowed)] if allowed else None
            resource.data[USER] = common
        return {}


class AccessKey(ResourceType):
    description = "A key with which a guest calls DescribeStackResource. Its reference is the key's id."
    properties = {
        "UserName": Property("string", "The AWS::IAM::User, by Ref.", required=True),
        "Serial": no_counterpart("integer"),
        "Status": no_counterpart("string"),
    }
    attributes = {
        "UserName": Attribute("string", "The user that it is for.", live=True),
        "SecretAccessKey": Attribute("string", "What requests are signed with.", live=True, secret=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        return unsupported(self.properties, properties)

    async def create(self, resource: Draft) -> str:
        resource.data[MAY_READ] = await _data_of(resource, resource.properties["UserName"], USER)
        return (await resource.host.guest()).id

    async def discard(self, resource: Draft) -> None:
        await resource.host.forget()

    async def attribute(self, resource: Existing, name: str) -> Json:
        return (await resource.host.guest()).secret if name == "SecretAccessKey" else resource.properties.get(name)


async def _enable(user: Existing, enabled: bool) -> None:
    if LOGIN in user.data:
        await users.enable(user, enabled)


async def _data_of(resource: Draft, reference: str, kind: str) -> Json:
    peer = await resource.host.peer(reference)
    if peer is None or kind not in peer.data:
        raise Failed(f"{reference} is not a {kind} of this stack, or is not made yet. Name it with Ref.")
    return peer.data[kind]
