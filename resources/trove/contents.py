"""The databases and users inside an instance. Those that no template has named are left alone."""

from functools import partial
from urllib.parse import parse_qs, quote, unquote, urlsplit

from stoker.resources.asking import ask_once
from stoker.resources.contract import Existing
from stoker.resources.neutron.base import ever_asked
from stoker.resources.trove.base import SERVICE
from stoker.schemas.values import JsonMap


def user_to_wire(user: JsonMap) -> JsonMap:
    return user | {"databases": [{"name": name} for name in user["databases"]]}


async def bring_in_line(resource: Existing, url: str) -> None:
    """Additions come first, so that nothing is dropped by an update that then fails."""
    databases = {each["name"]: each for each in resource.properties["databases"]}
    users = {_login(each): each for each in resource.properties["users"]}
    before = resource.previous
    our_databases = await ever_asked(resource, "databases", [*databases], [e["name"] for e in before["databases"]])
    our_users = await ever_asked(resource, "users", [*users], [*map(_login, before["users"])])
    cloud = resource.cloud
    live_databases = {each["name"] for each in await _listed(resource, url, "databases")}
    live_users = {_login(each): each for each in await _listed(resource, url, "users")}

    if new := [each for name, each in databases.items() if name not in live_databases]:
        await ask_once(resource, "add databases", partial(cloud.post, SERVICE, f"{url}/databases", {"databases": new}))
    if new := [user_to_wire(each) for login, each in users.items() if login not in live_users]:
        await ask_once(resource, "add users", partial(cloud.post, SERVICE, f"{url}/users", {"users": new}))
    for login, user in users.items():
        await _set_access(resource, f"{url}/users/{_segment(login)}/databases", user, live_users[login])
    for kind, ours, wanted, live in (
        ("users", our_users, users, live_users),
        ("databases", our_databases, databases, live_databases),
    ):
        for name in ours:
            if name in live and name not in wanted:
                await ask_once(
                    resource, f"drop {name}", partial(cloud.delete, SERVICE, f"{url}/{kind}/{_segment(name)}")
                )
    if users and "users" in resource.changed:  # a password cannot be read back, so all are set
        await cloud.put(SERVICE, f"{url}/users", {"users": [*map(user_to_wire, users.values())]})
    resource.data.update(databases=[*databases], users=[*users])


async def _listed(resource: Existing, url: str, kind: str) -> list[JsonMap]:
    """The marker in Trove's links is a name that has been quoted twice. Sent back so, it would skip entries."""
    found: list[JsonMap] = []
    marker = None
    while True:
        page = await resource.cloud.get(SERVICE, f"{url}/{kind}", query={"marker": marker})
        found += page[kind]
        if not (links := [link["href"] for link in page.get("links", ()) if link["rel"] == "next"]):
            return found
        marker = unquote(parse_qs(urlsplit(links[0]).query)["marker"][0])


async def _set_access(resource: Existing, url: str, user: JsonMap, live: JsonMap) -> None:
    has, wanted = {each["name"] for each in live["databases"]}, set(user["databases"])
    if wanted - has:
        await resource.cloud.put(SERVICE, url, {"databases": [{"name": name} for name in sorted(wanted - has)]})
    for name in has - wanted:
        await resource.cloud.delete(SERVICE, f"{url}/{_segment(name)}")


def _login(user: JsonMap) -> str:
    """PostgreSQL's users have no host."""
    return f"{user['name']}@{user.get('host') or '%'}"


def _segment(text: str) -> str:
    return quote(text, safe="")
