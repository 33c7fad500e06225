"""The checks of the contract. Those that break or inspect the cloud itself are made only on the sandbox."""

import contextlib
from dataclasses import dataclass

from stoker.cli.client.server import Server
from stoker.cli.trial.example import Definitions, Example
from stoker.cli.trial.stack import Breach, TrialStack, require
from stoker.resources.contract import ResourceType
from stoker.resources.registry import find_type
from stoker.sandbox.census import Census
from stoker.sandbox.server import Sandbox
from stoker.schemas.values import JsonMap


@dataclass(frozen=True)
class Trial:
    """It checks one type at a time. `patience` is the seconds that one operation may take."""

    server: Server
    sandbox: Sandbox | None
    patience: float

    async def check(self, type_name: str, example: Example) -> None:
        """Raise a `Breach` that says what is wrong, if anything is. Either way, what was made is deleted."""
        kind = find_type(type_name)
        if kind is None:
            raise Breach(f"No installed package registers the type {type_name}.")
        require(kind.description, "The type has no description.")
        definitions = Definitions(type_name, example)
        stack = TrialStack(self.server, self.patience, definitions.around, example.files)
        try:
            await stack.create()
            await _Lives(kind, example, definitions, stack, self.sandbox).run()
        except BaseException:
            with contextlib.suppress(Breach):  # the first complaint is the one that counts
                await stack.delete()
            raise
        await stack.delete()


class _Lives:
    """The subject lives twice: first with every reply lost, then undisturbed, to show what the first should make."""

    def __init__(
        self, kind: ResourceType, example: Example, definitions: Definitions, stack: TrialStack, sandbox: Sandbox | None
    ) -> None:
        self._example, self._definitions, self._stack, self._sandbox = example, definitions, stack, sandbox
        self._before = Census(sandbox.world) if sandbox else None
        self._importable = bool(kind.service) and not (kind.always_updates or example.setting)
        self._attributes = [*kind.attributes, "show"] if example.attributes is None else example.attributes

    async def run(self) -> None:
        await self._change_unanswered("The create", self._definitions.first)
        made = self._made()
        await self._check_reads("the create")
        if self._example.update:
            await self._check_update()
        if self._example.replace:
            await self._check_replace()
        await self._check_error_state()
        await self._change_unanswered("The delete", None)
        require(not self._made(), f"The delete leaves objects behind: {self._made()}")
        if made or self._importable:
            await self._live_again(made)

    async def _live_again(self, made: dict[str, int]) -> None:
        policy = {"deletion_policy": "Retain"} if self._importable else {}
        await self._stack.change("A second create", self._definitions.first | policy)
        require(made == self._made(), f"After a lost reply the create makes {made}, and otherwise {self._made()}.")
        if self._importable:
            await self._check_import()
        if self._before and made:
            self._before.go_back()
            require(not self._importable or await self._states() == ["gone"], "A deleted object is still observed.")
            await self._stack.delete("The delete of an object that is already gone")

    async def _check_reads(self, since: str) -> None:
        errors = await self._stack.output_errors()
        require(not errors, f"After {since}, attributes cannot be read: {errors}")
        drift = await self._stack.drift()
        require(not drift, f"After {since}, an untouched object shows drift: {drift}")

    async def _check_update(self) -> None:
        old_id, _ = await self._stack.subject()
        await self._change_unanswered("The update", self._definitions.updated)
        require(await self._stack.subject() == (old_id, "UPDATE"), "The update changes nothing, or replaces it.")
        await self._check_reads("the update")

    async def _check_replace(self) -> None:
        old_id, _ = await self._stack.subject()
        await self._change_unanswered("The replacement", self._definitions.replaced)
        new_id, action = await self._stack.subject()
        require(new_id != old_id and action == "CREATE", "The change does not replace it.")
        await self._check_reads("the replacement")

    async def _check_error_state(self) -> None:
        if self._sandbox and self._example.error:
            (table, fields), (object_id, _) = self._example.error, await self._stack.subject()
            self._sandbox.objects(table)[object_id].update(fields)
            require("broken" in await self._states(), "An object in an error state passes for a healthy one.")

    async def _check_import(self) -> None:
        object_id, _ = await self._stack.subject()
        await self._stack.change("Letting go of the object", None)
        await self._stack.change("The import", self._definitions.first, self._attributes, imported=object_id)
        require((await self._stack.subject())[0] == object_id, "The import replaces the object.")
        await self._check_reads("the import")

    async def _change_unanswered(self, doing: str, subject: JsonMap | None) -> None:
        """Each step that changes the cloud then runs again, as it would after a crash."""
        with self._sandbox.losing_replies() if self._sandbox else contextlib.nullcontext():
            await self._stack.change(doing, subject, self._attributes if subject else ())

    async def _states(self) -> list[str]:
        return [finding["state"] for finding in await self._stack.drift()]

    def _made(self) -> dict[str, int]:
        added = self._before.added() if self._before else {}
        return {table: count for table, count in added.items() if table not in self._example.leaves}
