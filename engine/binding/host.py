"""The engine's tables, bound to one incarnation for its type to use."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from stoker.engine.binding import doom, scaling
from stoker.engine.planning import inheritance
from stoker.engine.reporting import notifications
from stoker.engine.store import guests, metadata, signals
from stoker.engine.store.software import SoftwareStore
from stoker.resources.cloud import Cloud
from stoker.resources.cloud.fetch import fetch
from stoker.resources.guests.credentials import Guest, is_loopback
from stoker.resources.host import Signal, SignalDraft, Standing
from stoker.resources.outcomes import Failed
from stoker.schemas.goal import Identity
from stoker.schemas.records import Flag, Incarnation, Stack
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

if TYPE_CHECKING:
    from stoker.engine.context import Engine

T = TypeVar("T")


async def public_url(engine: "Engine") -> str:
    """Where guests reach the API. In token mode the catalog is not asked: its entry is some other server's."""
    if engine.settings.public_url:
        return engine.settings.public_url.rstrip("/")
    if engine.settings.auth == "keystone" and await (cloud := engine.clouds.open(None)).has("orchestration"):
        parts = urlsplit(await cloud.endpoint("orchestration"))
        return parts._replace(path=parts.path.partition("/v1")[0].rstrip("/")).geturl()
    if url := await guests.listener(engine.database):
        return url
    raise Failed("There is no address to hand to a guest: set STOKER_PUBLIC_URL.")


async def why_cut_off(engine: "Engine", cloud: Cloud) -> str | None:
    """Why a guest in this cloud could not reach the API, where that is plain to see."""
    url = await public_url(engine)
    if not is_loopback(url) or not await cloud.has("compute") or is_loopback(await cloud.endpoint("compute")):
        return None
    return f"This waits for a guest, which cannot reach {url}. Set STOKER_PUBLIC_URL to an address that it can."


@dataclass(frozen=True, slots=True)
class EngineHost:
    """Implements `resources.host.Host`."""

    engine: "Engine"
    stack: Stack
    incarnation: Incarnation

    @property
    def name(self) -> str:
        return self.incarnation.name

    @property
    def kind(self) -> str:
        return self.incarnation.state.kind

    @property
    def data(self) -> JsonMap:
        return self.incarnation.state.data

    @property
    def doomed(self) -> bool:
        state = self.incarnation.state
        return self.stack.action is Action.DELETE and not state.external and state.deletion_policy != "Retain"

    async def is_doomed(self, physical_id: str) -> bool:
        return await doom.is_doomed(self.engine, self.stack.root_id, physical_id)

    async def repairs(self, name: str) -> bool:
        return Flag.OBSERVE in self.stack.flags and bool(
            await self.engine.reads.heeded(self.stack, self.name, {name: None})
        )

    async def is_held(self, physical_id: str) -> bool:
        return bool(await self.engine.reads.holders(physical_id))

    def cloud_as(self, credential: JsonMap | None) -> Cloud:
        return self.engine.clouds.open(credential)

    @property
    def software(self) -> SoftwareStore:
        return SoftwareStore(self.engine.database, self.stack.project)

    def notify(self, event: str, details: JsonMap) -> None:
        if self.engine.notify:
            self.engine.notify(notifications.about(self.stack, event, details))

    def key(self, purpose: str) -> str:
        return self.engine.database.vault.key("host", self.stack.project, purpose)

    async def metadata(self) -> JsonMap:
        return await metadata.own_metadata(self.engine.database, self.incarnation.id)

    async def edit_metadata(self, change: Callable[[JsonMap], T]) -> T:
        return await metadata.edit_metadata(self.engine.database, self.incarnation.id, change)

    async def add_signal(self, draft: SignalDraft) -> Signal:
        return await signals.add(self.engine.database, self.incarnation.id, draft)

    async def collect_signals(self, drafts: Iterable[tuple[str | None, SignalDraft]]) -> None:
        await signals.collect(self.engine.database, self.incarnation.id, drafts)

    async def count_successes(self) -> int | None:
        return await signals.count_successes(self.engine.database, self.incarnation.id)

    async def peer(self, name_or_reference: str) -> "EngineHost | None":
        found = await metadata.find_peer(self.engine.database, self.stack.id, name_or_reference)
        return EngineHost(self.engine, self.stack, found) if found else None

    async def request_update(self, decide: Callable[[JsonMap, Standing], bool]) -> bool:
        return await scaling.request_update(self.engine, self.stack, self.incarnation, decide)

    async def handed_down(self) -> JsonMap:
        return inheritance.handed_down(await self.engine.blueprint(self.stack), self.name)

    async def fetch(self, url: str) -> str:
        return await fetch(url, self.engine.settings)

    async def address(self) -> str:
        return await public_url(self.engine)

    async def guest(self) -> Guest:
        guest_id, secret = await guests.issue(self.engine.database, self.incarnation.id)
        stack = Identity(self.stack.project, self.stack.name, self.stack.id, len(self.stack.ancestors))
        return Guest(guest_id, secret, await self.address(), stack, self.name)

    async def forget(self) -> None:
        await guests.forget(self.engine.database, self.incarnation.id)
