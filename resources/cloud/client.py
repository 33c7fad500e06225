"""Calls to a cloud's services, as one account.

A path starts at the service's versioned root: "/networks", "/servers", "/images". Nothing that changes the cloud is
sent twice, unless the service turned the token away and so cannot have acted.
"""

import asyncio
import builtins
import pkgutil
from collections.abc import AsyncIterator, Callable, Coroutine, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

from stoker.resources import tracing
from stoker.resources.cloud import services
from stoker.resources.cloud.errors import Reply, refusal
from stoker.resources.cloud.polls import LISTED_FOR_ONE, Answer, Polls, Sighting, pick_out
from stoker.resources.cloud.sharing import Shared
from stoker.resources.cloud.tokens import Account, Token, Tokens, Vet, credential_key
from stoker.resources.outcomes import Failed, Gone, Transient
from stoker.schemas.settings import Settings
from stoker.schemas.values import Json, JsonMap

if TYPE_CHECKING:
    from stoker.resources.cloud.transport import Transport

T = TypeVar("T")
Headers = Mapping[str, str] | None
READ_PAUSES = (0.05, 0.25)  # a read is tried again after these; longer waits are the engine's
LONGEST_PAUSE = 1


class _Link(NamedTuple):
    transport: "Transport"
    tokens: Tokens


class Place(NamedTuple):
    """Where polled objects are found."""

    service: str
    path: str  # an object is shown at `path`/id
    envelope: str | None
    list_path: str  # gives whole objects under `key`
    key: str
    id_filter: str | None = None  # without it only a list's beginning is read, where Nova and Cinder have the newest
    version: str | None = None


class Clouds:
    """What the calls of one process share: connections, tokens, limits and caches."""

    def __init__(self, settings: Settings, vet: Vet | None = None) -> None:
        self.settings, self._vet = settings, vet
        self.polls = Polls()
        self.results: Shared[Any] = Shared(10_000, 300)
        self._link: _Link | None = None
        self._linking = asyncio.Lock()

    def open(
        self, credential: JsonMap | None, guard: Callable[[], None] | None = None, scope: Hashable = None
    ) -> "Cloud":
        """`credential` is None for Stoker's own account, or holds a "token" or a "trust_id".

        `guard` is called just before each call that changes something. Look-ups are shared within a `scope`.
        """
        return Cloud(self, credential, guard, scope)

    async def close(self) -> None:
        link, self._link = self._link, None
        if link:
            await link.transport.close()

    async def link(self) -> _Link:
        async with self._linking:
            if self._link is None:
                settings = self.settings
                if not settings.cloud:
                    raise Failed("Stoker has no cloud to call: STOKER_CLOUD is not set.")
                login, make_transport = await asyncio.to_thread(_load, settings.cloud)
                transport = make_transport(login.tls, settings.cloud_concurrency, settings.cloud_timeout_seconds)
                self._link = _Link(transport, Tokens(login, transport, settings.region, settings.interface, self._vet))
            return self._link


def _load(cloud: str) -> tuple[Any, Any]:
    """The imports take a second, which the event loop cannot spare."""
    login = pkgutil.resolve_name("stoker.resources.cloud.login:Login")
    return login(cloud), pkgutil.resolve_name("stoker.resources.cloud.transport:Transport")


class Cloud:
    """For one step or one request. Each call gives the answer's body, or raises one of `stoker.resources.outcomes`."""

    __slots__ = ("_clouds", "_credential", "_guard", "_scope", "_used_for", "news")

    def __init__(
        self, clouds: Clouds, credential: JsonMap | None, guard: Callable[[], None] | None, scope: Hashable
    ) -> None:
        self._clouds = clouds
        self._credential = credential
        self._guard = guard
        self._scope = object() if scope is None else scope
        self._used_for: set[Hashable] = set()  # the objects that were polled, and None for any other call
        self.news: Sighting | None = None  # the latest, which answers polls of its object until another call is made

    async def get(self, service: str, path: str, body: Json = None, **options: Any) -> Json:
        return (await self.request("GET", service, path, body, **options)).body

    async def post(self, service: str, path: str, body: Json = None, **options: Any) -> Json:
        return (await self.request("POST", service, path, body, **options)).body

    async def put(self, service: str, path: str, body: Json = None, **options: Any) -> Json:
        return (await self.request("PUT", service, path, body, **options)).body

    async def patch(self, service: str, path: str, body: Json = None, **options: Any) -> Json:
        return (await self.request("PATCH", service, path, body, **options)).body

    async def delete(self, service: str, path: str, body: Json = None, **options: Any) -> Json:
        return (await self.request("DELETE", service, path, body, **options)).body

    async def request(
        self,
        method: str,
        service: str,
        path: str,
        body: Json = None,
        *,
        query: JsonMap | None = None,
        version: str | None = None,
        headers: Headers = None,
        region: str | None = None,
    ) -> Reply:
        """The whole answer, for a caller that needs its headers."""
        self._forget_news()
        url = services.url_of(service, await self.endpoint(service, region), path)
        headers = {**services.version_headers(service, version), **(headers or {})}
        for pause in READ_PAUSES if method == "GET" else ():
            try:
                return await self._send(method, service, url, headers, body, query)
            except Transient as error:
                if (error.retry_after or 0) > LONGEST_PAUSE:
                    raise
                await asyncio.sleep(error.retry_after or pause)
        return await self._send(method, service, url, headers, body, query)

    async def list(
        self, service: str, path: str, key: str, *, query: JsonMap | None = None, version: str | None = None
    ) -> builtins.list[JsonMap]:
        """Every page."""
        return [found async for page in self._pages(service, path, key, query, version) for found in page]

    async def _pages(
        self, service: str, path: str, key: str, query: JsonMap | None, version: str | None
    ) -> AsyncIterator[Sequence[JsonMap]]:
        """Only the query of a link is used, since a service behind a proxy may not know its address."""
        while True:
            page = await self.get(service, path, query=query, version=version)
            yield page[key]
            link = _next_link(page, key)
            following = {**(query or {}), **parse_qs(urlsplit(link).query)} if link else query
            # Keystone cuts a list at its operator's limit. It may give no link then, or one whose marker it ignores.
            if page.get("truncated") and following == query:
                raise Failed(f"The {service} service cut its list of {key} short, and gives no way to read the rest.")
            if not page[key] or following == query:
                return
            query = following

    async def poll(self, place: Place, object_id: str, *, deleted: bool = False) -> JsonMap:
        """The object, out of one list call if many are wanted at this moment.

        Only a 404 says that it is gone, unless the service has agreed that it be `deleted`: then so does its absence
        from a list that asked for it by id.
        """
        sighting = self.news
        self._used_for.add((place, object_id))
        if not sighting or sighting.of != (place, object_id):
            sighting = self.news = await self._apart()._look(place, object_id, deleted)
        if isinstance(sighting.found, Gone):
            raise sighting.found
        return sighting.found

    def saw(self, place: Place, found: JsonMap) -> None:
        """An answer has just given this object, as whole as a poll would."""
        self.news = Sighting((place, found["id"]), found, partial(self._apart()._look, place, found["id"], False))

    def begin_stage(self) -> None:
        self._used_for.clear()

    def only_sighting(self) -> Sighting | None:
        """What was found, if polling one object is all that this stage has done."""
        return self.news if self.news and self._used_for == {self.news.of} else None

    def _forget_news(self) -> None:
        self._used_for.add(None)
        self.news = None

    def _apart(self) -> "Cloud":
        """A client without the guard, so that a sighting keeps no step in memory."""
        return Cloud(self._clouds, self._credential, None, self._scope)

    async def _look(self, place: Place, object_id: str, deleted: bool) -> Sighting:
        batch, filtered = (credential_key(self._credential), place), bool(place.id_filter)
        answer = await self._clouds.polls.join(batch, object_id, partial(self._ask, place), filtered=filtered)
        found = answer.found.get(object_id)
        if not found and deleted and filtered and answer.whole:
            found = Gone(f"The {place.service} service no longer lists {object_id}.")
        found = found or await self._show(place, object_id)
        return Sighting((place, object_id), found, partial(self._look, place, object_id, deleted))

    async def _ask(self, place: Place, ids: Sequence[str]) -> Answer:
        if len(ids) == 1:
            return Answer({ids[0]: await self._show(place, ids[0])})
        query: JsonMap = {place.id_filter: ids} if place.id_filter else {"limit": LISTED_FOR_ONE * len(ids)}
        return await pick_out(ids, self._pages(place.service, place.list_path, place.key, query, place.version))

    async def _show(self, place: Place, object_id: str) -> JsonMap | Gone:
        try:
            shown = await self.get(place.service, f"{place.path}/{quote(object_id, safe='')}", version=place.version)
        except Gone as error:
            return error
        return dict(shown[place.envelope] if place.envelope else shown)

    async def once(self, key: Hashable, fetch: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """The result of `fetch`, shared with all who ask for `key` with this credential and scope."""
        result: T = await self._clouds.results.get((credential_key(self._credential), self._scope, key), fetch)
        return result

    @property
    def settings(self) -> Settings:
        return self._clouds.settings

    def about_to_change(self) -> None:
        """For a call that goes out by another way than this client."""
        self._forget_news()
        if self._guard:
            self._guard()

    async def has(self, service: str, region: str | None = None) -> bool:
        return bool(self._clouds.settings.cloud and await self._find_endpoint(service, region))

    async def endpoint(self, service: str, region: str | None = None) -> str:
        """As the catalog gives it."""
        if url := await self._find_endpoint(service, region):
            return url
        raise Failed(f"The cloud's catalog has no {service} service{f' in the region {region}' if region else ''}.")

    async def account(self) -> Account:
        return (await self._token()).account

    async def token(self) -> str:
        return (await self._token()).text

    async def _token(self) -> Token:
        return await (await self._clouds.link()).tokens.get(self._credential)

    async def _find_endpoint(self, service: str, region: str | None) -> str | None:
        token = await self._token()
        interface, region = token.account.interface, region or token.account.region
        url = services.find_endpoint(token.catalog, service, interface, region)
        return url or (token.account.auth_url if service == "identity" else None)

    async def _send(
        self, method: str, service: str, url: str, headers: Mapping[str, str], body: Json, query: JsonMap | None
    ) -> Reply:
        transport, tokens = await self._clouds.link()
        token_for = tokens.first_hand if services.service_named(service).makes_trusts else tokens.get
        guard = None if method in ("GET", "HEAD") else self._guard
        token = None
        for _ in range(2):
            token = await token_for(self._credential, token)
            signed = {"X-Auth-Token": token.text, **headers}
            with tracing.child(f"{method} {service}") as span:
                reply = await transport.send(service, method, url, signed | tracing.headers(), body, query, guard)
                if span:
                    span.set_attribute("http.response.status_code", reply.status)
            # Keystone answers 404 to a token whose trust or user is gone. Renewing it tells that from a missing object.
            doubtful = reply.status == 404 and service == "identity" and self._credential
            if reply.status != 401 and not doubtful:
                break
        if reply.status >= 300:
            # A create's 404 is about something that it refers to.
            raise refusal(service, reply, absence_is_gone=method != "POST")
        return reply


def _next_link(page: JsonMap, key: str) -> str | None:
    # Cinder's volume types come with "volume_type_links".
    links = page.get(f"{key}_links") or page.get(f"{key.removesuffix('s')}_links") or page.get("links") or page
    if isinstance(links, dict):
        return links.get("next")
    return next((link["href"] for link in links if link["rel"] == "next"), None)
