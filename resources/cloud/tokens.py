"""Keystone tokens: one for each credential, renewed before it runs out."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from stoker.resources.cloud.errors import Reply, refusal
from stoker.resources.cloud.services import url_of
from stoker.resources.cloud.sharing import Shared
from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.values import JsonMap

if TYPE_CHECKING:
    from stoker.resources.cloud.login import Login
    from stoker.resources.cloud.transport import Transport

RENEWAL_MARGIN = 120
CATALOG_SECONDS = 600  # a token is not kept longer, so that new services and roles are noticed


class Account(NamedTuple):
    project_id: str
    user_id: str
    auth_url: str  # ends in /v3
    region: str | None
    interface: str
    roles: tuple[str, ...]
    project_domain_id: str


Vet = Callable[[Account], Awaitable[None]]
"""Is shown Stoker's own account at each login, and may raise to keep it from being used."""


@dataclass(frozen=True, slots=True)
class Token:
    text: str = field(repr=False)
    renew_at: float
    catalog: Sequence[JsonMap]
    account: Account


def credential_key(credential: JsonMap | None) -> Hashable:
    return (credential.get("trust_id"), credential.get("token"), credential.get("password")) if credential else None


class Tokens:
    def __init__(
        self, login: "Login", transport: "Transport", region: str | None, interface: str | None, vet: Vet | None
    ) -> None:
        self._vet = vet
        self._login = login
        self._transport = transport
        self._region = region or login.region
        self._interface = interface or login.interface
        self._auth_url = url_of("identity", login.auth_url)
        self._tokens: Shared[Token] = Shared(4096, CATALOG_SECONDS)

    async def get(self, credential: JsonMap | None, rejected: Token | None = None) -> Token:
        key = credential_key(credential)
        token = await self._tokens.get(key, lambda: self._obtain(credential))
        if token is rejected or time.time() >= token.renew_at:
            self._tokens.forget(key, token)
            token = await self._tokens.get(key, lambda: self._obtain(credential))
        return token

    async def first_hand(self, credential: JsonMap | None, rejected: Token | None = None) -> Token:
        """The caller's own token while it lasts. A service cannot make a trust out of one that comes from a trust."""
        caller = (credential or {}).get("caller")
        if caller and time.time() < caller["expires"] - RENEWAL_MARGIN:
            try:
                return await self.get(caller, rejected)
            except Failed as error:
                if isinstance(error, Transient):
                    raise
        return await self.get(credential, rejected)

    async def _obtain(self, credential: JsonMap | None) -> Token:
        if credential is None:
            token = self._token(*await asyncio.to_thread(self._login.authenticate))
            if self._vet:
                await self._vet(token.account)
            return token
        if trust_id := credential.get("trust_id"):
            own = await self.get(None)
            reply = await self._use_trust(own, trust_id)
            if reply.status in (401, 404):  # it may be our own token that Keystone no longer knows
                reply = await self._use_trust(await self.get(None, rejected=own), trust_id)
            _check(reply, "The trust that this stack acts through was deleted, has expired or lost its user")
            return self._token(reply.headers["X-Subject-Token"], reply.body["token"])
        if password := credential.get("password"):
            identity = {
                "methods": ["password"],
                "password": {"user": {"id": credential["user_id"], "password": password}},
            }
            body = {"auth": {"identity": identity, "scope": {"project": {"id": credential["project"]}}}}
            reply = await self._transport.send("identity", "POST", f"{self._auth_url}/auth/tokens", {}, body)
            _check(reply, "The user that was made for a guest cannot log in")
            return self._token(reply.headers["X-Subject-Token"], reply.body["token"])
        reply = await self._inspect(credential["token"], asker=credential["token"])
        if reply.status == 403:  # Keystone does not let a token that comes from a trust look at itself
            reply = await self._inspect(credential["token"], asker=(await self.get(None)).text)
        _check(reply, "The caller's token has expired or was revoked")
        return self._token(credential["token"], reply.body["token"])

    async def _inspect(self, token: str, asker: str) -> Reply:
        headers = {"X-Auth-Token": asker, "X-Subject-Token": token}
        return await self._transport.send("identity", "GET", f"{self._auth_url}/auth/tokens", headers)

    async def _use_trust(self, own: Token, trust_id: str) -> Reply:
        identity = {"methods": ["token"], "token": {"id": own.text}}
        body = {"auth": {"identity": identity, "scope": {"OS-TRUST:trust": {"id": trust_id}}}}
        return await self._transport.send("identity", "POST", f"{self._auth_url}/auth/tokens", {}, body)

    def _token(self, text: str, facts: JsonMap) -> Token:
        expires = datetime.fromisoformat(facts["expires_at"]).timestamp()
        project = facts.get("project", {})
        account = Account(
            project_id=project.get("id", ""),
            user_id=facts["user"]["id"],
            auth_url=self._auth_url,
            region=self._region,
            interface=self._interface,
            roles=tuple(role["name"] for role in facts.get("roles", ())),
            project_domain_id=project.get("domain", {}).get("id", ""),
        )
        margin = min(RENEWAL_MARGIN, (expires - time.time()) / 2)
        return Token(text, expires - margin, facts.get("catalog", ()), account)


def _check(reply: Reply, meaning: str) -> None:
    """A 404 here is about the credential. It must never pass for the absence of an object."""
    if reply.status >= 300:
        error = refusal("identity", reply, absence_is_gone=False)
        raise error if isinstance(error, Transient) else Failed(f"{meaning}: {error}")
