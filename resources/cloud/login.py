"""Stoker's own account, from clouds.yaml. All of this blocks, so it runs in a thread."""

import ssl
from typing import Any

from keystoneauth1 import exceptions
from openstack.config import OpenStackConfig
from openstack.exceptions import ConfigException

from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.values import JsonMap


class Login:
    def __init__(self, name: str) -> None:
        self._name = name
        try:
            self._entry = OpenStackConfig().get_one(name)
        except (ConfigException, exceptions.ClientException) as error:
            raise Failed(f"The entry {name} of clouds.yaml cannot be used: {error}") from error
        self.auth_url: str = self._entry.get_auth_args()["auth_url"].rstrip("/")
        self.region: str | None = self._entry.get_region_name() or None
        self.tls = self._tls()

    def authenticate(self) -> tuple[str, JsonMap]:
        """A new token, and what Keystone says about it."""
        session = self._entry.get_session()
        session.timeout = session.timeout or 30
        plugin: Any = session.auth
        try:
            access = plugin.get_auth_ref(session)
        except exceptions.ClientException as error:
            passing = isinstance(error, exceptions.ConnectionError | exceptions.DiscoveryFailure)
            passing |= getattr(error, "http_status", 0) in (429, 500, 502, 503, 504)
            kind = Transient if passing and not isinstance(error, exceptions.SSLError) else Failed
            raise kind(f"Stoker cannot log in to the cloud {self._name}: {error}") from error
        return access.auth_token, access._data["token"]

    def _tls(self) -> ssl.SSLContext | bool:
        verify, certificate = self._entry.get_requests_verify_args()
        context = ssl.create_default_context(cafile=verify if isinstance(verify, str) else None)
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if certificate:
            context.load_cert_chain(*([certificate] if isinstance(certificate, str) else certificate))
        return context
