"""What a resource type is: a schema and a few short steps.

The engine owns the loop, retries, time-outs, events and status. A step either returns, or raises one of
`stoker.resources.outcomes`. Any step may run again after a crash, so each but `create` must be safe to repeat;
before `create` is repeated, `find` is asked. One instance of a type serves every stack, so it holds no state.

    create   create -> configure -> observe        delete   delete -> observe, until Gone -> discard
    update   update -> observe                     others   suspend, resume or snapshot -> observe
"""

from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from stoker.resources.cloud import Cloud
from stoker.resources.host import Host
from stoker.resources.outcomes import Gone
from stoker.schemas.errors import Refusal
from stoker.schemas.goal import Identity
from stoker.schemas.properties import Attribute, Schema, Support
from stoker.schemas.status import Action
from stoker.schemas.values import UNKNOWN, Json, JsonMap, Path, select


@dataclass(slots=True)
class Draft:
    """A resource whose object may not exist. It has no id, so no request can name a missing one."""

    stack: Identity
    name: str
    action: Action
    token: str  # 32 hex digits, new for each incarnation
    properties: JsonMap  # checked, with defaults, new spellings, and ids for names; unset ones are absent
    metadata: JsonMap
    data: JsonMap  # the type's own; kept for as long as the incarnation
    progress: JsonMap  # the type's own; kept until this action ends
    elapsed: float  # seconds since this action began
    cloud: Cloud
    host: Host
    checkpoint: Callable[[], Awaitable[None]]  # commit `data` and `progress` now, before or after a call

    @property
    def physical_name(self) -> str:
        return f"{self.stack.name}-{self.name}-{self.token[:12]}"


@dataclass(slots=True)
class Existing(Draft):
    id: str
    attributes: JsonMap  # as last stored
    previous: JsonMap  # the properties last applied
    changed: frozenset[str]  # in an update: those that differ, or that an unfinished update may have touched


class ResourceType:
    description: str = ""
    properties: Schema = {}
    attributes: Mapping[str, Attribute] = {}
    update_policy: Schema = {}
    support: ClassVar[Support] = "supported"
    service: ClassVar[str | None] = None  # the catalog must list it, such as "network"
    effects: ClassVar[bool] = True  # steps reach outside, so intent is committed before they run
    landing_seconds: ClassVar[float] = 0  # how long to watch for a dead worker's create, where a second does harm
    queued_seconds: ClassVar[float] = 0  # how long an accepted create may sit in a queue, with nothing to show for it
    holds_data: ClassVar[bool] = False  # never deleted to make room for its successor
    always_updates: ClassVar[bool] = False  # it is made from more than its properties, and an update mends it
    follows_updates: ClassVar[bool] = False  # it is updated after any update of what it is built on
    reference_echoes: ClassVar[bool] = False  # its reference stands for its properties, and is hidden when they are
    deaf_during: ClassVar[Sequence[Action]] = ()  # signals are refused while its last action is one of these
    signal_wakes: ClassVar[Literal["itself", "its waiters"] | None] = None  # once `signal` has returned
    any_property: ClassVar[bool] = False  # names outside the schema are accepted
    any_attribute: ClassVar[bool] = False

    # Decisions. They are pure, and before a stack runs any value in `properties` may be UNKNOWN.

    def translate(self, properties: JsonMap) -> JsonMap:
        """Rewrite old spellings that are more than a new name. It runs before the schema is applied."""
        return properties

    def validate(self, properties: JsonMap) -> Iterable[str]:
        """What is wrong with this combination of properties."""
        return ()

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        """The properties that force a replacement. It is asked even when nothing has changed."""
        return (name for name in changed if name in self.properties and not self.properties[name].update)

    def check_change(self, old: JsonMap, changed: JsonMap) -> None:
        """Raise Failed for new values that can never be applied. Plans ask it, and so should `update`."""

    def unadoptable(self, properties: JsonMap) -> str | None:
        """Why such a resource cannot be adopted, or taken over from Heat."""
        return None

    def data_lost(self, properties: JsonMap, changed: frozenset[str] | None) -> str | None:
        """For plans: what is erased by an update of these properties or, if they are None, by a delete."""
        return "everything that it holds" if self.holds_data and changed is None else None

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        """Keys that others may follow. Here `get_resource` gives a text that stands for the resource."""
        return ()

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        """Implicit dependencies: this comes after each resource of its stack that provides one of these keys."""
        return ()

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """What only one object can hold, such as an address. An outgoing holder is made to `release` it first."""
        return ()

    def waits_for_guest(self, properties: JsonMap) -> bool:
        """Whether it can only finish if a guest reaches Stoker's own address."""
        return False

    def foresee(self, properties: JsonMap, attribute: str) -> Json:
        """For previews: what an attribute will be once these properties are applied."""
        return UNKNOWN

    def reference(self, resource: Existing) -> Json:
        """What `get_resource` gives."""
        return resource.id

    # Steps.

    async def parent(self, resource: Draft) -> str | None:
        """The id of the object that this is a part of, if that takes one change at a time."""
        return None

    async def create(self, resource: Draft) -> str:
        """Ask for the object, marked with the token, and return its id at once."""
        return resource.physical_name

    async def marked(self, resource: Draft) -> Sequence[str]:
        """The ids of objects that bear the token. That proves them ours, so a spare one is deleted as a twin."""
        return ()

    async def find(self, resource: Draft) -> Sequence[str]:
        """What an unanswered `create` made. It may infer that, as from a name that was seen absent before."""
        return await self.marked(resource)

    async def configure(self, resource: Existing) -> None:
        """The calls that finish a create. They run once the id is safely stored."""

    async def take_over(self, resource: Existing, software: JsonMap) -> str | None:
        """Stand in for `create` when the object comes from Heat. `data` is Heat's, and no properties are set yet.

        Where Heat had no id, the resource's name stands in for one, unless this returns another.
        """
        return None

    async def observe(self, resource: Existing) -> JsonMap:
        """The attributes to store, once the object is in the state that `action` aims at. It changes nothing."""
        return resource.attributes

    async def update(self, resource: Existing) -> None:
        """Bring the `changed` properties to their new values."""

    async def delete(self, resource: Existing) -> None:
        """Ask for the object's removal."""
        raise Gone

    async def discard(self, resource: Draft) -> None:
        """Remove what `create` made beside the object. It runs when the object is gone, or never came to be."""

    async def release(self, resource: Existing) -> bool:
        """Give up the claims and stay alive. False says that only deleting the object frees them.

        Here `changed` holds the claims that the successor has too.
        """
        return False

    async def restore(self, resource: Existing) -> None:
        """Take back what `release` gave up."""

    async def cancel(self, resource: Existing) -> None:
        """The engine has stopped waiting for `action`: tell whatever would go on waiting."""

    async def suspend(self, resource: Existing) -> None:
        """Ask for the object to be suspended."""

    async def resume(self, resource: Existing) -> None:
        """Ask for the object to be resumed."""

    async def snapshot(self, resource: Existing) -> None:
        """Save the object's contents, and note in `data` where they are."""

    async def delete_snapshot(self, resource: Existing) -> None:
        """Remove what `snapshot` saved. `data` is as that step left it."""

    def restored(self, properties: JsonMap, data: JsonMap) -> JsonMap:
        """The properties that bring back what `snapshot` noted in `data`."""
        return properties

    # Reads. They run under no lease, in any process, and what they write to `data` is not kept.

    async def examine(self, cloud: Cloud, properties: JsonMap, handed_down: JsonMap) -> None:
        """Raise Failed, in validation, for what only the cloud can tell is wrong. Values may be UNKNOWN."""

    async def attribute(self, resource: Existing, name: str) -> Json:
        """An attribute that is live or was not stored. Every type has "show": the object as its service gives it."""
        return None

    def pick(self, value: Json, path: Path) -> Json:
        """The part of what `attribute` gave that `path`, which starts with the attribute's name, asks for."""
        return select(value, path[1:])

    async def live_properties(self, resource: Existing) -> JsonMap:
        """The properties as the cloud has them now, for those where it can tell."""
        return {}

    async def signal(self, resource: Existing, body: Json) -> str | None:
        """Take in a signal through `host`, and return the reason for its event."""
        raise Refusal(f"The resource {resource.name} does not take signals.", "ResourceActionNotSupported")
