"""Encryption at rest, and keyed hashes."""

import hashlib
import os
from collections.abc import Sequence

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from pydantic_core import from_json, to_json

from stoker.schemas.errors import Unavailable
from stoker.schemas.values import Json

LABEL_BYTES, NONCE_BYTES = 4, 12


def _derive(secret: str, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt=None, info=purpose).derive(secret.encode())


class Vault:
    """Seals with the first secret, and opens with any. A sealed value is a key's label, a nonce and AES-GCM output."""

    hash_key: bytes  # it outlives the secrets, so the database keeps it: see `keys.unlock`

    def __init__(self, secrets: Sequence[str]) -> None:
        self._ciphers = {_derive(each, b"label")[:LABEL_BYTES]: AESGCM(_derive(each, b"seal")) for each in secrets}
        self.label = next(iter(self._ciphers))

    def encrypt(self, plain: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return self.label + nonce + self._ciphers[self.label].encrypt(nonce, plain, None)

    def decrypt(self, sealed: bytes) -> bytes:
        cipher = self._ciphers.get(sealed[:LABEL_BYTES])
        if cipher is None:
            raise Unavailable("The database holds data of a secret that is not STOKER_SECRET_KEY or an old secret key.")
        body = LABEL_BYTES + NONCE_BYTES
        return cipher.decrypt(sealed[LABEL_BYTES:body], sealed[body:], None)

    def seal(self, value: Json) -> bytes:
        return self.encrypt(to_json(value))

    def open(self, sealed: bytes) -> Json:
        return from_json(self.decrypt(sealed))

    def key(self, *parts: str | bytes) -> str:
        """A name for some content that reveals nothing of it. Only the last part may contain NUL."""
        joined = b"\0".join(part.encode() if isinstance(part, str) else part for part in parts)
        return hashlib.blake2b(joined, key=self.hash_key, digest_size=20).hexdigest()
