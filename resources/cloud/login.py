"""Stoker's own account, from clouds.yaml. All of this blocks, so it runs in a thread."""

import os
import ssl
from typing import Any

import yaml
from keystoneauth1 import exceptions
from openstack.config import OpenStackConfig
from openstack.config.loader import CONFIG_FILES
from openstack.exceptions import ConfigException

from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.values import JsonMap

FROM_VARIABLES = "envvars"  # the entry that the SDK makes of OS_AUTH_URL and its fellows


def _check_the_file() -> None:
    """The SDK passes over a file that it cannot read, and the next one may give the same name to another cloud."""
    file = os.environ.get("OS_CLIENT_CONFIG_FILE") or next(filter(os.path.exists, CONFIG_FILES), None)
    if not file:
        raise ConfigException("there is no such file here, in ~/.config/openstack or in /etc/openstack.")
    try:
        with open(file) as stream:
            yaml.safe_load(stream)
    except yaml.MarkedYAMLError as error:  # its own words may quote a password
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigException(f"{file} is not valid YAML, at line {line}.") from None
    except (yaml.YAMLError, UnicodeError):
        raise ConfigException(f"{file} is not text in the encoding of this locale.") from None


class Login:
    def __init__(self, name: str) -> None:
        self._name = name
        try:
            if name != FROM_VARIABLES:
                _check_the_file()
            self._entry = OpenStackConfig().get_one(name)
            self.tls = self._tls()
        except (ConfigException, exceptions.ClientException, OSError) as error:
            raise Failed(f"The entry {name} of clouds.yaml cannot be used: {error}") from error
        self.auth_url: str = (self._entry.get_auth_args().get("auth_url") or "").rstrip("/")
        if not self.auth_url:
            raise Failed(f"The entry {name} of clouds.yaml has no auth_url.")
        self.region: str | None = self._entry.get_region_name() or None
        interface = self._entry.get_interface() or "public"
        self.interface: str = (interface if isinstance(interface, str) else interface[0]).removesuffix("URL")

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
        for file in verify, *([certificate] if isinstance(certificate, str) else certificate or ()):
            if isinstance(file, str):
                os.stat(file)  # whose error, unlike that of ssl, names the file
        context = ssl.create_default_context(cafile=verify if isinstance(verify, str) else None)
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if certificate:
            context.load_cert_chain(*([certificate] if isinstance(certificate, str) else certificate))
        return context
