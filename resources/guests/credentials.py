"""A guest's credential, in each of the shapes that agents expect."""

import base64
import hashlib
import hmac
import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, urlencode, urlsplit

from stoker.schemas.goal import Identity
from stoker.schemas.values import JsonMap

RUN = "deploy_run"  # in a signed URL, and then in its signal: the run of a deployment that it answers
REGION = "RegionOne"  # of the one-entry catalog that a guest is shown
MAY_READ = "may_read"  # in the `data` of an access key: the other resources whose metadata it reaches. None is all
DIGESTS = {"HmacSHA256": hashlib.sha256, "HmacSHA1": hashlib.sha1}


def sign(secret: str, method: str, host: str, path: str, query: Iterable[tuple[str, str]]) -> str:
    """Version 2 of the EC2 query signature. `path` is as it is sent, still quoted."""
    pairs = sorted((name, value) for name, value in query if name != "Signature")
    text = "\n".join((method, host, path, urlencode(pairs, quote_via=quote)))
    digest = DIGESTS[dict(pairs)["SignatureMethod"]]
    return base64.b64encode(hmac.digest(secret.encode(), text.encode(), digest)).decode()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token_for(guest_id: str, secret: str) -> str:
    """Lasts as long as the credential, because a guest that holds only a token cannot log in again."""
    return f"{guest_id}.{hmac.digest(secret.encode(), b'token', 'sha256').hex()}"


@dataclass(frozen=True, slots=True)
class Guest:
    """Reaches the metadata and the signal of one incarnation, and nothing else."""

    id: str  # both the access key and the user id
    secret: str = field(repr=False)  # both the signing key and the password
    url: str  # Stoker's own, as the guest reaches it
    stack: Identity
    resource: str

    @property
    def token(self) -> str:
        return token_for(self.id, self.secret)

    @property
    def auth_url(self) -> str:
        return f"{self.url}/guest/identity/v3"

    @property
    def orchestration_url(self) -> str:
        return f"{self.url}/guest/v1/{quote(self.stack.project, safe='')}"

    @property
    def stack_path(self) -> str:
        return f"{self.stack.name}/{self.stack.id}"

    @property
    def signal_url(self) -> str:
        """Takes a POST that carries `token`."""
        return f"{self.orchestration_url}/stacks/{quote(self.stack_path)}/resources/{quote(self.resource)}/signal"

    @property
    def arn(self) -> str:
        return f"arn:openstack:heat::{self.stack.project}:stacks/{self.stack_path}/resources/{self.resource}"

    def login(self) -> JsonMap:
        user = {"user_id": self.id, "password": self.secret, "project_id": self.stack.project}
        return {"auth_url": self.auth_url, "region_name": REGION, **user}

    def signed_url(self, route: Literal["signal", "waitcondition"] = "signal", run: str | None = None) -> str:
        """Needs no other credential. A signal is a POST, and a wait condition's a PUT.

        The host is left out of the signature, so that it holds behind any proxy and after a change of address.
        """
        path = f"/v1/{route}/{quote(self.arn, safe='')}"
        query = [("AWSAccessKeyId", self.id), ("SignatureMethod", "HmacSHA256"), ("SignatureVersion", "2")]
        query += [(RUN, run)] if run else []
        signature = sign(self.secret, "POST" if route == "signal" else "PUT", "", path, query)
        return f"{self.url}{path}?{urlencode([*query, ('Signature', signature)])}"
