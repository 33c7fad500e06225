"""A request from a guest whose credential has been checked. It can do two things, both to its own incarnation."""

from dataclasses import dataclass

from starlette.requests import Request

from stoker.api.call import parse_json, read_body
from stoker.engine.binding.reader import Reader
from stoker.engine.context import Engine
from stoker.engine.requests import interventions
from stoker.engine.store.guests import Holder
from stoker.schemas.values import Json, JsonMap


@dataclass(frozen=True, slots=True)
class GuestCall:
    engine: Engine
    holder: Holder

    async def metadata(self) -> JsonMap:
        return await (await self._reader()).metadata(self.holder.stack, self.holder.incarnation)

    async def signal(self, body: Json) -> None:
        await interventions.deliver(self.engine, await self._reader(), self.holder.stack, self.holder.incarnation, body)

    async def _reader(self) -> Reader:
        """A guest is nobody to the cloud, so what must be asked there is asked as the stack."""
        return Reader(self.engine, await self.engine.reads.credential(self.holder.stack.credential_id))


async def json_body(request: Request) -> Json:
    """Whatever its content type says: guests signal with bare curl."""
    return parse_json(await read_body(request))
