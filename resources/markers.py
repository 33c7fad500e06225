"""How an object is recognised as ours when the reply to its create was lost.

A marker puts the incarnation's token into a field that the service keeps, and takes it out of what users are shown.
"""

import json
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from stoker.schemas.values import JsonMap

PREFIX = "stoker:"
METADATA_KEY = "stoker_token"
_IN_TEXT = re.compile(rf" ?\[{PREFIX}[0-9a-f]{{32}}\]$")


class Marker:
    """The base marks nothing. Ownership then rests on `identity`: fields that no object had before the create."""

    field = ""
    identity: Sequence[str] = ("name",)

    def fits(self, body: JsonMap) -> bool:
        """Whether `stamp` can mark this request."""
        return False

    def stamp(self, body: JsonMap, token: str) -> JsonMap:
        return body

    def query(self, body: JsonMap, token: str) -> JsonMap:
        """Filters for a list that includes what `body`, once stamped, would have made."""
        return {name: body[name] for name in self.identity if body.get(name) is not None}

    def marks(self, found: JsonMap, token: str) -> bool:
        """Checked on each listed object, since a service may ignore a filter."""
        return token in json.dumps(found.get(self.field))

    def hide(self, found: JsonMap) -> JsonMap:
        return found


@dataclass(frozen=True)
class Unmarked(Marker):
    """For objects that have only a name, or a few fields that tell them apart."""

    identity: Sequence[str] = ("name",)


@dataclass(frozen=True)
class InDescription(Marker):
    """After the user's own text. A service that cannot filter by it is asked by name."""

    field: str = "description"
    filtered: bool = False
    limit: int = 255
    identity: Sequence[str] = ("name",)

    def fits(self, body: JsonMap) -> bool:
        return len(self.stamp(body, "0" * 32)[self.field]) <= self.limit

    def stamp(self, body: JsonMap, token: str) -> JsonMap:
        text = body.get(self.field)
        return body | {self.field: f"{f'{text} ' if text else ''}[{PREFIX}{token}]"}

    def query(self, body: JsonMap, token: str) -> JsonMap:
        return {self.field: self.stamp(body, token)[self.field]} if self.filtered else super().query(body, token)

    def hide(self, found: JsonMap) -> JsonMap:
        text = found.get(self.field)
        return found | {self.field: _IN_TEXT.sub("", text)} if text else found


@dataclass(frozen=True)
class InTags(Marker):
    field: str = "tags"

    def fits(self, body: JsonMap) -> bool:
        return True

    def stamp(self, body: JsonMap, token: str) -> JsonMap:
        return body | {self.field: [*(body.get(self.field) or ()), PREFIX + token]}

    def query(self, body: JsonMap, token: str) -> JsonMap:
        return {self.field: PREFIX + token}

    def hide(self, found: JsonMap) -> JsonMap:
        tags = found.get(self.field)
        return found | {self.field: [tag for tag in tags if not tag.startswith(PREFIX)]} if tags else found


@dataclass(frozen=True)
class InMetadata(Marker):
    field: str = "metadata"
    filtered: bool = False

    def fits(self, body: JsonMap) -> bool:
        return True

    def stamp(self, body: JsonMap, token: str) -> JsonMap:
        return body | {self.field: {**(body.get(self.field) or {}), METADATA_KEY: token}}

    def query(self, body: JsonMap, token: str) -> JsonMap:
        return {self.field: json.dumps({METADATA_KEY: token})} if self.filtered else super().query(body, token)

    def hide(self, found: JsonMap) -> JsonMap:
        pairs = found.get(self.field)
        return found | {self.field: {key: pairs[key] for key in pairs if key != METADATA_KEY}} if pairs else found


@dataclass(frozen=True)
class ChosenId(Marker):
    """The token is the id, unless the user chose one."""

    field: str = "id"
    identity: Sequence[str] = ("id",)

    def fits(self, body: JsonMap) -> bool:
        return not body.get(self.field)

    def stamp(self, body: JsonMap, token: str) -> JsonMap:
        return body | self.query(body, token)

    def query(self, body: JsonMap, token: str) -> JsonMap:
        return {self.field: str(uuid.UUID(token))}

    def marks(self, found: JsonMap, token: str) -> bool:
        return found.get(self.field) == str(uuid.UUID(token))
