"""What Magnum's collections have in common."""

import re

from stoker.resources.contract import Draft
from stoker.resources.rest import RestType
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

NAME = Property("string", "Left out, it is made from the stack's name.")
KEYPAIR = Property("string", "The key pair that may log in to the nodes.", custom="nova.keypair")


class MagnumType(RestType):
    service, id_field = "container-infra", "uuid"
    json_patch = unfiltered = True

    def default_name(self, resource: Draft) -> str:
        """Magnum takes only some characters, and makes host names from a cluster's name."""
        return f"{re.sub(r'[^A-Za-z0-9-]', '-', f'{resource.stack.name}-{resource.name}')[:17]}-{resource.token[:12]}"

    async def create_body(self, resource: Draft) -> JsonMap:
        """Magnum refuses an empty string, which is how a parameter is left unset."""
        return {field: value for field, value in (await super().create_body(resource)).items() if value != ""}
