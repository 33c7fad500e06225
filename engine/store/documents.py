"""Goals, stored as documents under a keyed hash of their project and content.

A revision names a template, an environment and a list of files, and that list names each file. So what did not
change is not stored again, and each process reads and compiles it once.
"""

from collections.abc import Mapping
from typing import TypeAlias

from cachetools import LRUCache
from pydantic_core import from_json, to_json

from stoker.engine.store.database import Database
from stoker.engine.store.shared_reads import SharedRead
from stoker.schemas.goal import Document, Goal
from stoker.schemas.values import Json

Unsaved: TypeAlias = dict[str, tuple[list[str], bytes]]
"""By key: the keys that a document names, and its sealed text."""

CACHED_BYTES = 16 * 2**20
EMPTY = ""  # the key of an empty document, which is not stored
_STORED, _SIZE = "stored as", "stored size"


def stored_size(goal: Goal) -> int:
    """In bytes, once the goal has been prepared or read."""
    return sum(document.derived.get(_SIZE, 0) for document in (goal.template, goal.environment, goal.files))


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._texts = SharedRead(self._fetch)
        self._cache: LRUCache[str, tuple[Document, int]] = LRUCache(CACHED_BYTES, lambda entry: entry[1])

    def prepare(self, project: str, goal: Goal, nested: bool = False) -> tuple[str, Unsaved]:
        """A goal's revision, and the documents to store with it. The files of a `nested` one came with its root."""
        unsaved: Unsaved = {}

        def add(value: Json, refs: list[str], into: Unsaved) -> str:
            text = to_json(value)
            key = self._database.vault.key(project, text)
            into[key] = refs, self._database.vault.encrypt(text)
            return key

        def key_of(document: Document) -> str:
            if _STORED not in document.derived:
                parts: Unsaved = {}
                if not document.data:
                    key = EMPTY
                elif document is goal.files:
                    keys = {name: add(text, [], parts) for name, text in document.data.items()}
                    key = add({"files": keys}, list(keys.values()), parts)
                else:
                    key = add({"data": document.data}, [], parts)
                document.derived[_STORED] = key, parts
                self._remember(key, document, sum(len(sealed) for _, sealed in parts.values()))
            stored: tuple[str, Unsaved] = document.derived[_STORED]
            if not (nested and document is goal.files):
                unsaved.update(stored[1])
            return stored[0]

        refs = [key_of(goal.template), key_of(goal.environment), key_of(goal.files)]
        inputs = goal.parameters, sorted(goal.hidden_parameters), goal.hidden_template, goal.facade, goal.batches
        return add([refs, *inputs], refs, unsaved), unsaved

    async def goal(self, revision: str) -> Goal:
        refs, parameters, hidden, *rest = from_json((await self._texts.many([revision]))[revision])
        template, environment, files = [await self._document(key) for key in refs]
        return Goal(template, environment, files, parameters, frozenset(hidden), *rest)

    async def _document(self, key: str) -> Document:
        if key == EMPTY:
            return Document({})
        if key in self._cache:
            return self._cache[key][0]
        text = (await self._texts.many([key]))[key]
        if key in self._cache:  # another reader was waiting for it too
            return self._cache[key][0]
        stored, size = from_json(text), len(text)
        if "files" in stored:
            texts = await self._texts.many(list(stored["files"].values()))
            stored["data"] = {name: from_json(texts[part]) for name, part in stored["files"].items()}
            size += sum(len(texts[part]) for part in stored["files"].values())
        return self._remember(key, Document(stored["data"], {_STORED: (key, {})}), size)

    def _remember(self, key: str, document: Document, size: int) -> Document:
        document.derived[_SIZE] = size
        return self._cache.setdefault(key, (document, min(size + 1000, CACHED_BYTES // 2)))[0]

    async def _fetch(self, keys: list[str]) -> Mapping[str, bytes]:
        records = await self._database.pool.fetch("SELECT key, body FROM documents WHERE key = ANY ($1)", keys)
        return {key: self._database.vault.decrypt(body) for key, body in records}
