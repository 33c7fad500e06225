"""The life cycle of an object in a REST collection, so that a type only declares what is particular to it.

class Volume(RestType):
    service, path, envelope = "block-storage", "/volumes", "volume"
    list_path = "/volumes/detail"
    marker = InMetadata(filtered=True)
    states = States(ready={"available", "in-use"}, busy={"creating"}, error={"error"})
    wire = {"image": "imageRef"}
    properties = {...}
"""

import string
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import quote

from stoker.resources.cloud import Place
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.markers import Marker, Unmarked
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap, Path, select

SEEN = "seen_before_create"  # in `data`, from before an unmarked create is sent until its outcome is known
DELETING = "deleting"  # in `progress`: the id that the service has agreed to delete
_EMPTY: JsonMap = {"string": "", "list": [], "map": {}}


@dataclass(frozen=True, slots=True, kw_only=True)
class States:
    """What the values of an object's status mean. Any other value is a failure."""

    ready: Collection[str]
    busy: Collection[str] = ()
    error: Collection[str] = ()
    suspended: Collection[str] = ()  # if there are none, suspend and resume have nothing to wait for
    gone: Collection[str] = ()
    undeletable: Collection[str] = ()  # a delete has failed. An `error` state may only be left from before it
    locked: Collection[str] = ()  # the service refuses a delete until these have passed
    field: str = "status"
    reason: Path = ("status_reason",)

    def require(self, action: Action, found: JsonMap, title: str) -> None:
        """Return only if the object is where `action` aims to bring it."""
        state = found.get(self.field)
        reason = select(found, self.reason) or "no reason was given"
        if state in self.gone:
            raise Gone(f"The {title} is {state}.")
        if state in (self.undeletable if action is Action.DELETE else self.error):
            raise Failed(f'The {title} went to status {state} due to "{reason}"')
        target = self.suspended if action is Action.SUSPEND and self.suspended else self.ready
        if action is not Action.DELETE and state in target:
            return
        turning = action in (Action.SUSPEND, Action.RESUME) and (state in self.ready or state in self.suspended)
        if action is Action.DELETE or state in self.busy or turning:
            raise NotYet(f"The {title} is {state}")
        raise Failed(f"The {title} is in the unexpected status {state}: {reason}")


class RestType(ResourceType):
    service: ClassVar[str]
    path: ClassVar[str]  # of the collection. "{name}" stands for that property, which is then not sent in bodies
    envelope: ClassVar[str | None] = None  # the key around one object, in requests and answers
    plural: ClassVar[str | None] = None  # the key around a list; by default the envelope and an "s"
    list_path: ClassVar[str | None] = None  # where a list gives whole objects, if not at `path`
    version: ClassVar[str | None] = None  # the microversion
    update_method: ClassVar[str] = "PUT"
    json_patch: ClassVar[bool] = False  # a change is a PATCH with a list of operations
    bare_requests: ClassVar[bool] = False  # only answers have the envelope
    unfiltered: ClassVar[bool] = False  # a list takes no filter, and shows an admin every project's
    id_field: ClassVar[str] = "id"
    shared_polls: ClassVar[bool] = False  # a listed object is as whole as a shown one, so polls can share a list
    id_filter: ClassVar[str | None] = None  # the filter that narrows that list to several ids
    whole_when_made: ClassVar[bool] = False  # the answer to a create is as whole too, and serves as the first poll
    marker: ClassVar[Marker] = Unmarked()
    states: ClassVar[States | None] = None  # None: an object that exists is ready
    generated_name: ClassVar[str | None] = "name"  # the property that, left out, is made from the stack's name
    wire: ClassVar[Mapping[str, str | None]] = {}  # a property's field, where the names differ. None: not sent
    wire_attributes: ClassVar[Mapping[str, str]] = {}  # an attribute's field, where the names differ
    cleared: ClassVar[JsonMap] = {}  # what resets a removed property, if not "", [], {} or else null

    # From properties to requests, and back. These are the usual places to override.

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        """The fields for these properties: all of them in a create, those that changed in an update."""
        in_path = {name for _, name, _, _ in string.Formatter().parse(self.path)}
        fields = ((self.wire.get(name, name), value) for name, value in properties.items() if name not in in_path)
        return {field: value for field, value in fields if field}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """The properties that the object shows."""
        fields = ((name, self.wire.get(name, name)) for name in self.properties)
        return {name: found[field] for name, field in fields if field and field in found}

    async def create_body(self, resource: Draft) -> JsonMap:
        """Override this one for fields that take calls to work out."""
        return self.to_wire(resource, self._named(resource))

    async def update_body(self, resource: Existing) -> JsonMap:
        wanted = self._named(resource)
        changed = (name for name in self.properties if name in resource.changed and self.properties[name].update)
        return self.to_wire(resource, {name: wanted[name] if name in wanted else self._reset(name) for name in changed})

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        return found.get(self.wire_attributes.get(name, name))

    def judge(self, resource: Existing, found: JsonMap) -> None:
        """Raise unless the object is in the state that the action aims at."""
        if self.states:
            self.states.require(resource.action, found, self.title)
        elif resource.action is Action.DELETE:
            raise NotYet(f"The {self.title} still exists")

    # Calls.

    @property
    def title(self) -> str:
        return (self.envelope or type(self).__name__).replace("_", " ").lower()

    def collection_url(self, resource: Draft, path: str | None = None) -> str:
        path = path or self.path
        if "{" not in path:
            return path
        try:
            return path.format_map({name: quote(str(value), safe="") for name, value in resource.properties.items()})
        except KeyError as missing:  # an external resource need have no properties
            raise Failed(f"The {self.title} cannot be found without the property {missing}.") from None

    def url(self, resource: Existing) -> str:
        return f"{self.collection_url(resource)}/{quote(resource.id, safe='')}"

    async def call(self, resource: Draft, method: str, url: str, body: Json = None) -> Json:
        return (await resource.cloud.request(method, self.service, url, body, version=self.version)).body

    async def fetch(self, resource: Existing) -> JsonMap:
        """The object as it is now, without the marker."""
        if not self.shared_polls:
            return self.marker.hide(self.unwrap(await self.call(resource, "GET", self.url(resource))))
        deleted = resource.progress.get(DELETING) == resource.id
        return self.marker.hide(await resource.cloud.poll(self._place(resource), resource.id, deleted=deleted))

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        url = self.collection_url(resource, self.list_path)
        if not self.unfiltered:
            return await resource.cloud.list(self.service, url, self._list_key, query=query, version=self.version)
        project = (await resource.cloud.account()).project_id
        listed = await resource.cloud.list(self.service, url, self._list_key, version=self.version)
        return [found for found in listed if found["project_id"] == project]

    async def change(self, resource: Existing, body: JsonMap) -> None:
        if self.keeps_marker(body):
            body = self.marker.stamp(body, resource.token)
        try:
            if self.json_patch:
                patch = [{"op": "replace", "path": f"/{field}", "value": value} for field, value in body.items()]
                await self.call(resource, "PATCH", self.url(resource), patch)
            else:
                await self.call(resource, self.update_method, self.url(resource), self.wrap(body))
        except Gone as error:
            await self.fetch(resource)  # the 404 may be about something that the body refers to
            raise Failed(str(error)) from error

    def keeps_marker(self, body: JsonMap) -> bool:
        """Whether the marker is put back into a change that would overwrite it."""
        return self.marker.field in body and self.marker.fits(body)

    def wrap(self, body: JsonMap) -> Json:
        return {self.envelope: body} if self.envelope and not self.bare_requests else body

    def unwrap(self, answer: Json) -> JsonMap:
        return dict(answer[self.envelope] if self.envelope else answer)

    # Steps.

    async def create(self, resource: Draft) -> str:
        body = await self.create_body(resource)
        first_try = False
        if self.marker.fits(body):
            body = self.marker.stamp(body, resource.token)
        elif SEEN not in resource.data and not self._bears_token(resource):
            first_try = True
            resource.data[SEEN] = await self._lookalikes(resource)
            await resource.checkpoint()
        try:
            made = await self.call(resource, "POST", self.collection_url(resource), self.wrap(body))
        except Failed as error:
            if first_try and not isinstance(error, Transient):  # refused, so whatever has the name is another's
                del resource.data[SEEN]
                await resource.checkpoint()
            raise
        resource.data.pop(SEEN, None)  # as proof it goes stale, so the search for a late twin must not use it
        if self.whole_when_made:
            resource.cloud.saw(self._place(resource), self.unwrap(made))
        return str(self.unwrap(made)[self.id_field])

    async def marked(self, resource: Draft) -> Sequence[str]:
        body = self.to_wire(resource, self._named(resource))
        if self.marker.fits(body):
            listed = await self._search_if_any(resource, self.marker.query(body, resource.token))
            return [str(found[self.id_field]) for found in listed if self.marker.marks(found, resource.token)]
        return await self._lookalikes(resource) if self._bears_token(resource) else ()

    async def find(self, resource: Draft) -> Sequence[str]:
        if SEEN not in resource.data:
            return await self.marked(resource)
        new = [found for found in await self._lookalikes(resource) if found not in resource.data[SEEN]]
        if len(new) > 1 or (new and resource.data[SEEN]):
            raise Failed(f"The reply to a create was lost, and the {self.title} may be any of: {', '.join(new)}.")
        if new:
            del resource.data[SEEN]
        return new

    async def observe(self, resource: Existing) -> JsonMap:
        found = await self.fetch(resource)
        self.judge(resource, found)
        stored = (name for name, declared in self.attributes.items() if not declared.live)
        return {name: self.attribute_of(resource, found, name) for name in stored}

    async def update(self, resource: Existing) -> None:
        if body := await self.update_body(resource):
            await self.change(resource, body)

    async def delete(self, resource: Existing) -> None:
        states = self.states
        if states and states.locked and (state := (await self.fetch(resource))[states.field]) in states.locked:
            raise NotYet(f"The {self.title} is {state}")
        await self.call(resource, "DELETE", self.url(resource))
        resource.progress[DELETING] = resource.id

    async def attribute(self, resource: Existing, name: str) -> Json:
        try:
            found = await self.fetch(resource)
        except Gone:
            return None
        return found if name == "show" else self.attribute_of(resource, found, name)

    async def live_properties(self, resource: Existing) -> JsonMap:
        """A value that the template left to the cloud is no drift."""
        live = self.from_wire(resource, await self.fetch(resource))
        chosen = {name for name, value in resource.properties.items() if value or name != self.generated_name}
        return {name: value for name, value in live.items() if name in chosen}

    @property
    def _list_key(self) -> str:
        return self.plural or f"{self.envelope}s"

    def _place(self, resource: Draft) -> Place:
        path, list_path = self.collection_url(resource), self.collection_url(resource, self.list_path)
        return Place(self.service, path, self.envelope, list_path, self._list_key, self.id_filter, self.version)

    def _named(self, resource: Draft) -> JsonMap:
        name = self.generated_name
        if name and name in self.properties and not resource.properties.get(name):
            return resource.properties | {name: self.default_name(resource)}
        return resource.properties

    def default_name(self, resource: Draft) -> str:
        return resource.physical_name[-255:]

    def _reset(self, name: str) -> Json:
        return self.cleared.get(name, _EMPTY.get(self.properties[name].type))

    def _identity(self, resource: Draft) -> JsonMap:
        body = self.to_wire(resource, self._named(resource))
        return {field: body[field] for field in self.marker.identity if body.get(field) is not None}

    def _bears_token(self, resource: Draft) -> bool:
        """A generated name has part of the token in it, and so marks the object."""
        return any(resource.token[:12] in str(value) for value in self._identity(resource).values())

    async def _lookalikes(self, resource: Draft) -> list[str]:
        identity = self._identity(resource)
        listed = await self._search_if_any(resource, identity)
        return [str(found[self.id_field]) for found in listed if all(found.get(f) == identity[f] for f in identity)]

    async def _search_if_any(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        if "{" in self.path:
            with suppress(Gone):  # with its parent went all that the collection held
                return await self.search(resource, query)
            return []
        try:
            return await self.search(resource, query)
        except Gone as error:  # the service lacks this collection, which says nothing of one object
            raise Failed(str(error)) from error
