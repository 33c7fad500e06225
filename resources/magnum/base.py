"""What Magnum's collections have in common."""

import re

from stoker.resources.contract import Draft, Existing
from stoker.resources.rest import RestType
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

NAME = Property("string", "Left out, it is made from the stack's name.")
KEYPAIR = Property("string", "The key pair that may log in to the nodes.", custom="nova.keypair")


class MagnumType(RestType):
    service, id_field = "container-infra", "uuid"

    def default_name(self, resource: Draft) -> str:
        """Magnum takes only some characters, and makes host names from a cluster's name."""
        return f"{re.sub(r'[^A-Za-z0-9-]', '-', f'{resource.stack.name}-{resource.name}')[:17]}-{resource.token[:12]}"

    async def create_body(self, resource: Draft) -> JsonMap:
        """Magnum refuses an empty string, which is how a parameter is left unset."""
        return {field: value for field, value in (await super().create_body(resource)).items() if value != ""}

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """Magnum refuses a filter, and shows an admin every project's."""
        project = (await resource.cloud.account()).project_id
        return [found for found in await super().search(resource, {}) if found["project_id"] == project]

    async def change(self, resource: Existing, body: JsonMap) -> None:
        patch = [{"op": "replace", "path": f"/{field}", "value": value} for field, value in body.items()]
        await self.call(resource, "PATCH", self.url(resource), patch)
