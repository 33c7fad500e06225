"""Who signed a request: a guest, with a key that Stoker issued, or a user.

In Keystone mode a user signs with an EC2 credential. In token mode the access key is the project and the secret key
is the shared token.
"""

import hashlib
import hmac
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from starlette.requests import Request

from stoker.api.addresses import root_url
from stoker.api.auth import Authenticator, Principal
from stoker.api.cfn.wire import CfnError
from stoker.engine.binding.host import public_url
from stoker.engine.context import Engine
from stoker.resources.guests.credentials import DIGESTS, sign
from stoker.resources.outcomes import Failed, Transient

CLOCK_SKEW = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class Signed:
    request: Request
    parameters: dict[str, str]  # of the query and of a form together
    body: bytes = b""

    @property
    def engine(self) -> Engine:
        engine: Engine = self.request.app.state.engine
        return engine

    @property
    def access_key(self) -> str:
        key = self.parameters.get("AWSAccessKeyId") or self._from_header("Credential").partition("/")[0]
        if not key or not self.signature:
            raise CfnError(400, "IncompleteSignature", "The request has no access key, or no signature.")
        return key

    @property
    def signature(self) -> str:
        return self.parameters.get("Signature") or self._from_header("Signature")

    def check(self, secret: str, places: Iterable[tuple[str, str]]) -> None:
        """`places` are the hosts and paths that the signer may have had in mind."""
        given = self.parameters
        if given.get("SignatureVersion") != "2" or given.get("SignatureMethod") not in DIGESTS:
            raise CfnError(400, "IncompleteSignature", "This key signs with SignatureVersion 2 and HmacSHA256.")
        expected = (sign(secret, self.request.method, host, path, given.items()) for host, path in places)
        if not any(hmac.compare_digest(each.encode(), self.signature.encode()) for each in expected):
            raise mismatch()
        now = datetime.now(UTC)
        if abs(_moment(given.get("Timestamp"), now) - now) > CLOCK_SKEW or _moment(given.get("Expires"), now) < now:
            raise CfnError(400, "RequestExpired", "The request's Timestamp or Expires has passed.")

    async def places(self) -> set[tuple[str, str]]:
        """Behind a proxy, the address that the signer used is not the one that arrives."""
        roots = root_url(self.request, self.engine.settings), await public_url(self.engine)
        return {(root.netloc, root.path + self.request.url.path) for root in map(urlsplit, roots)}

    async def user(self) -> Principal:
        settings = self.engine.settings
        authenticate: Authenticator = self.request.app.state.authenticate
        if settings.auth == "token" and settings.token:
            self.check(settings.token.get_secret_value(), await self.places())
            return await authenticate(settings.token.get_secret_value(), self.access_key)
        root = urlsplit(root_url(self.request, settings))
        credentials = {
            "access": self.access_key,
            "signature": self.signature,
            "host": root.netloc,
            "verb": self.request.method,
            "path": root.path + self.request.url.path,
            "params": {name: value for name, value in self.parameters.items() if name != "Signature"},
            "headers": {name.title(): value for name, value in self.request.headers.items()},
            "body_hash": hashlib.sha256(self.body).hexdigest(),
        }
        try:
            cloud = self.engine.clouds.open(None)
            reply = await cloud.request("POST", "identity", "/ec2tokens", {"credentials": credentials})
        except Transient:
            raise
        except Failed as error:
            raise mismatch() from error
        return await authenticate(reply.headers["X-Subject-Token"], "")

    def _from_header(self, name: str) -> str:
        """Version 4 keeps these in the Authorization header."""
        return self.request.headers.get("authorization", "").partition(f"{name}=")[2].partition(",")[0].strip()


def mismatch() -> CfnError:
    """The same for a key that does not exist, or no longer does."""
    return CfnError(403, "SignatureDoesNotMatch", "The access key is unknown, or the signature is not its own.")


def _moment(text: str | None, default: datetime) -> datetime:
    try:
        moment = datetime.fromisoformat(text) if text else default
    except ValueError:
        raise CfnError(400, "InvalidParameterValue", f"{text} is not an ISO 8601 time.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
