"""Who is calling, and what they may do. Each way of proving it gives its own kind of `Principal`."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from stoker.api.replies import Unauthorised
from stoker.engine.store.database import Database
from stoker.schemas.records import Stack
from stoker.schemas.values import JsonMap


@dataclass(frozen=True)
class Principal:
    """A caller. As it stands it may do nothing: each kind says what it is allowed."""

    project: str
    username: str | None = None
    admin: bool = False  # crosses projects
    credential: JsonMap | None = field(default=None, repr=False)  # reaches the cloud while the request lasts

    def may(self, rule: str) -> bool:
        """Whether a policy rule, such as "stacks:create", holds in the caller's own project."""
        return False

    def sees(self, stack: Stack) -> bool:
        return self.admin or stack.project == self.project

    async def delegate(self, database: Database) -> JsonMap | None:
        """A credential that outlives the request."""
        return None

    async def withdraw(self, database: Database, credential: JsonMap | None) -> None:
        """Undo `delegate`, when the operation that it was for has been refused."""


class TokenHolder(Principal):
    """Knows the shared token, and so may do anything in whichever project the path names."""

    def may(self, rule: str) -> bool:
        return True


Authenticator: TypeAlias = Callable[[str, str], Awaitable[Principal]]
"""Takes the token and the path's project. Raises Unauthorised."""


def shared_token(secret: str) -> Authenticator:
    async def check(token: str, project: str) -> Principal:
        if not hmac.compare_digest(token.encode(), secret.encode()):
            raise Unauthorised
        return TokenHolder(project)

    return check
