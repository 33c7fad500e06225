"""Callers who bring Keystone tokens."""

import contextlib
import time
from dataclasses import dataclass, field

import structlog

from stoker.api.auth import Principal
from stoker.api.policy import Policy
from stoker.api.replies import Unauthorised
from stoker.engine.store import housekeeping
from stoker.engine.store.database import Database
from stoker.resources.cloud import Clouds, trusts
from stoker.resources.cloud.sharing import Shared
from stoker.resources.cloud.trusts import Holder
from stoker.resources.outcomes import Failed, Transient
from stoker.resources.registry import type_places
from stoker.schemas.errors import Forbidden
from stoker.schemas.values import JsonMap

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class User(Principal):
    token: str = field(repr=False)
    holder: Holder
    policy: Policy
    clouds: Clouds

    def may(self, rule: str) -> bool:
        return self.policy.allows(self.holder, rule)

    async def delegate(self, database: Database) -> JsonMap:
        """It carries what the policy denies this user, for the types that only turn up while the work goes on."""
        mark = trusts.new_mark()
        row = await housekeeping.reserve_credential(database, {"mark": mark, "project": self.project})
        credential = await trusts.delegate(self.clouds, self.token, self.holder, mark)
        denied = [name for name in type_places() if not self.may(f"resource_types:{name}")]
        return credential | {"row": row, "denied types": denied}

    async def withdraw(self, database: Database, credential: JsonMap | None) -> None:
        if credential:
            with contextlib.suppress(Failed):  # the caller is owed the refusal, and the row has a worker try again
                await trusts.revoke(self.clouds, credential)
                await housekeeping.forget_credential(database, credential["row"])


class Keystone:
    """The authenticator of Keystone mode. Requests that arrive together with one token share its validation."""

    def __init__(self, clouds: Clouds) -> None:
        self._clouds = clouds
        self._policy = Policy(clouds.settings.policy_file)
        self._users: Shared[User] = Shared(10_000, clouds.settings.token_cache_seconds)

    async def __call__(self, token: str, project: str) -> User:
        try:
            user = await self._users.get(token, lambda: self._validate(token))
            if time.time() >= user.holder.expires:
                raise await self._refusal()
        except Failed as error:
            log.warning("cannot check a token", error=str(error))
            raise Transient("The service cannot check tokens with Keystone. Try again shortly.") from error
        return user

    async def _validate(self, token: str) -> User:
        plausible = 0 < len(token) <= 4096 and token.isascii() and token.isprintable()
        holder = await trusts.holder_of(self._clouds, token) if plausible else None
        if holder is None:
            raise await self._refusal()
        if not holder.project_id:
            raise Forbidden("The token must be scoped to a project.", "HTTPForbidden")
        return User(
            holder.project_id,
            holder.username,
            admin=self._policy.allows(holder, "context_is_admin"),
            credential={"token": token, "project": holder.project_id},
            token=token,
            holder=holder,
            policy=self._policy,
            clouds=self._clouds,
        )

    async def _refusal(self) -> Unauthorised:
        return Unauthorised(f'Keystone uri="{await self._clouds.open(None).endpoint("identity")}"')
