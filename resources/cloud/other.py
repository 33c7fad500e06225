"""A cloud that a template names through a secret. A user chose its addresses, so every call obeys the fetch policy."""

import json
import ssl
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from stoker.resources.cloud import services
from stoker.resources.cloud.client import Cloud
from stoker.resources.cloud.errors import Reply, refusal
from stoker.resources.cloud.fetch import exchange
from stoker.resources.outcomes import Failed, Gone, Transient
from stoker.schemas.values import Json, JsonMap


def _named(auth: JsonMap, thing: str, name_key: str) -> JsonMap:
    """A user or a project, by id or else by its name in a domain."""
    if f"{thing}_id" in auth:
        return {"id": auth[f"{thing}_id"]}
    name = auth.get(f"{thing}_domain_name")
    return {"name": auth[name_key], "domain": {"name": name} if name else {"id": auth[f"{thing}_domain_id"]}}


def _login_body(auth: JsonMap) -> JsonMap:
    """Keystone's request for the `auth` section of an entry of clouds.yaml."""
    if "application_credential_secret" not in auth:
        user = _named(auth, "user", "username") | {"password": auth["password"]}
        identity = {"methods": ["password"], "password": {"user": user}}
        return {"auth": {"identity": identity, "scope": {"project": _named(auth, "project", "project_name")}}}
    credential = {"secret": auth["application_credential_secret"]} | (
        {"id": auth["application_credential_id"]}
        if "application_credential_id" in auth
        else {"name": auth["application_credential_name"], "user": _named(auth, "user", "username")}
    )
    return {"auth": {"identity": {"methods": ["application_credential"], "application_credential": credential}}}


@dataclass(frozen=True, slots=True)
class OtherCloud:
    own: Cloud  # whose Barbican has the secret
    secret_id: str
    ca_cert: str | None = None
    insecure: bool = False

    async def has(self, service: str, region: str | None = None) -> bool:
        return services.find_endpoint((await self._session())[1], service, "public", region) is not None

    async def request(
        self,
        method: str,
        service: str,
        path: str,
        body: Json = None,
        *,
        query: JsonMap | None = None,
        region: str | None = None,
    ) -> Reply:
        token, catalog = await self._session()
        if not (endpoint := services.find_endpoint(catalog, service, "public", region)):
            raise Failed(f"The other cloud has no {service} service{f' in the region {region}' if region else ''}.")
        if method != "GET":
            self.own.about_to_change()
        url, params = services.url_of(service, endpoint, path), {key: str(each) for key, each in (query or {}).items()}
        reply = await self._send(method, url, json=body, params=params, headers={"X-Auth-Token": token})
        if reply.status >= 300:
            raise refusal(service, reply, absence_is_gone=method != "POST")
        return reply

    async def _session(self) -> tuple[str, list[JsonMap]]:
        return await self.own.once(("other cloud", self.secret_id, self.ca_cert, self.insecure), self._log_in)

    async def _log_in(self) -> tuple[str, list[JsonMap]]:
        path = f"/secrets/{quote(self.secret_id, safe='')}/payload"
        try:
            secret = await self.own.get("key-manager", path, headers={"Accept": "text/plain"})
            auth = (json.loads(secret) if isinstance(secret, str) else secret)["auth"]
            url, body = services.url_of("identity", auth["auth_url"].rstrip("/"), "/auth/tokens"), _login_body(auth)
        except Gone:  # which must not pass for the absence of what was made with it
            raise Failed(f"The secret {self.secret_id} does not exist.") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Failed(f'The secret {self.secret_id} is not JSON with a complete "auth" section.') from None
        reply = await self._send("POST", url, json=body)
        with suppress(LookupError, TypeError):
            return reply.headers["X-Subject-Token"], reply.body["token"]["catalog"]
        kind = Transient if reply.status >= 500 else Failed
        raise kind(f"The secret {self.secret_id} did not log in to its cloud: the answer had status {reply.status}.")

    async def _send(self, method: str, url: str, **options: Any) -> Reply:
        tls: ssl.SSLContext | bool = not self.insecure
        try:
            if tls and self.ca_cert:
                tls = ssl.create_default_context(cadata=self.ca_cert)
            reply = await exchange(method, url, self.own.settings, ssl=tls, allow_redirects=False, **options)
        except (ssl.SSLError, TypeError):
            raise Failed("ca_cert is not a certificate in PEM format.") from None
        except Failed as error:
            raise type(error)(f"The cloud of the secret {self.secret_id} cannot be reached: {error}.") from error
        try:
            return replace(reply, body=json.loads(reply.body))
        except ValueError:
            return replace(reply, body=None)
