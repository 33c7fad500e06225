"""The engine's own tables, as resource types reach them."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeAlias, TypeVar

from stoker.resources.cloud import Cloud
from stoker.resources.guests.credentials import Guest
from stoker.resources.outcomes import Cause, NotYet
from stoker.schemas.software import Config, Deployment
from stoker.schemas.values import JsonMap

T = TypeVar("T")

REREAD_SECONDS = 30


def signal_to(peer: str) -> str:
    """The cause of a wait for a signal that another resource receives."""
    return f"{Cause.SIGNAL} to {peer}"


def no_signal_yet(what: str, seconds: float = REREAD_SECONDS, peer: str | None = None) -> NotYet:
    """What a waiter raises. It also looks again unwoken, in case a process died between a write and its wake-up."""
    return NotYet(what, signal_to(peer) if peer else Cause.SIGNAL, min(seconds, REREAD_SECONDS))


@dataclass(frozen=True, slots=True)
class Target:
    """A server that some stack of the project owns."""

    in_cloud: bool  # Nova has it; otherwise it was set up by other means
    collect: JsonMap  # its "os-collect-config" metadata, which says how it gets its deployments


@dataclass(frozen=True, slots=True)
class Standing:
    """A resource that owns a nested stack, as it is while nobody can change it."""

    data: JsonMap
    has_work: bool  # an action on it is running or queued
    failed_members: list[str]  # their names


@dataclass(frozen=True, slots=True)
class Signal:
    """What a guest has told a handle. It shows in the handle's metadata, under its id."""

    id: str
    content: JsonMap
    failed: bool


SignalDraft: TypeAlias = Callable[[int], Signal]
"""It is given a number that is no signal's id yet."""


class Software(Protocol):
    """The configs and deployments of one project. Adding what exists, or removing what does not, does nothing."""

    async def config(self, config_id: str) -> Config | None: ...

    async def add_config(self, config: Config) -> None: ...

    async def remove_config(self, config_id: str) -> bool:
        """False says that a deployment still uses it."""

    async def deployment(self, deployment_id: str) -> Deployment | None: ...

    async def add_deployment(self, deployment: Deployment) -> None: ...

    async def edit_deployment(
        self, deployment_id: str, change: Callable[[Deployment], object], derived: Config | None = None
    ) -> Deployment | None:
        """Let `change` alter it in place, atomically. `derived` becomes its config, and goes with it."""

    async def remove_deployment(self, deployment_id: str) -> None: ...

    async def target(self, server_id: str) -> Target | None: ...

    async def publish(self, server_id: str, send: Callable[[JsonMap], Awaitable[None]]) -> None:
        """Hand the server's whole metadata to `send`. Senders take turns, so none overtakes a newer document."""


class Host(Protocol):
    """Handed to each step, and bound to its resource. Nothing here needs the lease.

    A type that edits its metadata or asks for a guest calls `forget` in its `discard`.
    """

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str:
        """The resource's type, after aliases are resolved."""

    @property
    def data(self) -> JsonMap:
        """The type's own data, as last read. It is for a peer to look at, and not to change."""

    @property
    def doomed(self) -> bool:
        """Whether its object goes in the delete of its stack that is now under way."""

    async def is_doomed(self, physical_id: str) -> bool:
        """Whether the delete or clean-up that is under way in this tree will delete that object too."""

    async def repairs(self, name: str) -> bool:
        """Whether the update in hand is to undo what was changed in this property outside the stack."""

    async def is_held(self, physical_id: str) -> bool:
        """Whether a resource of any stack stands for this object."""

    @property
    def software(self) -> Software: ...

    def cloud_as(self, credential: JsonMap | None) -> Cloud:
        """The cloud as someone other than the stack's owner. None is Stoker's own account."""

    def notify(self, event: str, details: JsonMap) -> None:
        """Tell whoever listens to the operator's notifications."""

    def key(self, purpose: str) -> str:
        """A secret that is the same for all who name this purpose in this project."""

    async def metadata(self) -> JsonMap:
        """What has been stored here. Readers see it laid over the template's metadata."""

    async def edit_metadata(self, change: Callable[[JsonMap], T]) -> T:
        """Let `change` alter the stored document in place, atomically, and give back what it returns."""

    async def add_signal(self, draft: SignalDraft) -> Signal:
        """It takes the place of any earlier one with its id."""

    async def collect_signals(self, drafts: Iterable[tuple[str | None, SignalDraft]]) -> None:
        """Add them atomically. One that comes with the key of a letter is added only the first time."""

    async def count_successes(self) -> int | None:
        """Without reading the signals. None says that this will not do: one is a failure, or some were adopted."""

    async def peer(self, name_or_reference: str) -> "Host | None":
        """The same, for the resource of this stack that has this name, physical id or reference."""

    async def request_update(self, decide: Callable[[JsonMap, Standing], bool]) -> bool:
        """Like `edit_metadata`. If `decide` says so, an update with unchanged properties is queued along with it."""

    async def handed_down(self) -> JsonMap:
        """The "files" and "environment" that a stack made by this resource inherits, as the API takes them."""

    async def fetch(self, url: str) -> str:
        """A document that a template names, if the operator's address policy allows it."""

    async def address(self) -> str:
        """Stoker's own URL, as guests reach it."""

    async def guest(self) -> Guest:
        """This incarnation's credential, which is issued when first asked for."""

    async def forget(self) -> None:
        """Revoke the credential and drop the stored metadata."""
