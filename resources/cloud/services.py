"""How each service is named in the catalog, where its API starts, and how it is asked for a microversion."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from stoker.schemas.values import JsonMap

VERSION_IN_PATH = re.compile(r"/v\d+(\.\d+)?(?=/|$)")


@dataclass(frozen=True, slots=True)
class Service:
    types: Sequence[str]  # in the catalog, best first
    prefix: str = ""  # added to an endpoint that names no version
    versioned_as: str | None = None  # its name in OpenStack-API-Version, where that is not its type
    makes_trusts: bool = False  # it goes on acting for its caller, through a trust of its own
    version: str | None = None  # the microversion of a call that names none
    version_header: str | None = None  # a header of its own for that, where it may not read the common one


_KNOWN = [
    Service(["identity"], "/v3"),
    Service(["network"], "/v2.0"),
    Service(["compute"], "/v2.1"),
    Service(["image"], "/v2"),
    Service(["block-storage", "volumev3", "block-store", "volume"], "/v3", "volume"),
    Service(["clustering", "resource-cluster", "cluster"], "/v1", makes_trusts=True),
    Service(["data-processing"], "/v1.1", makes_trusts=True),
    Service(["load-balancer"], "/v2"),
    Service(["workflowv2", "workflow"], "/v2", makes_trusts=True),
    Service(["container-infra", "container-infrastructure-management"], "/v1", makes_trusts=True),
    Service(["shared-file-system", "sharev2"], "/v2", version_header="X-OpenStack-Manila-API-Version"),
    Service(["reservation"], "/v1", makes_trusts=True),
    Service(["dns"], "/v2"),
    Service(["key-manager"], "/v1"),
    Service(["alarming", "alarm"], "/v2", makes_trusts=True),
    Service(["messaging", "message"], "/v2", makes_trusts=True),
    Service(["container", "application-container"], "/v1", version="1.36"),
    Service(["baremetal", "bare-metal"], "/v1", version="1.53", version_header="X-OpenStack-Ironic-API-Version"),
]
_BY_TYPE = {name: service for service in _KNOWN for name in service.types}


def service_named(name: str) -> Service:
    return _BY_TYPE.get(name) or Service([name])


def find_endpoint(catalog: Sequence[JsonMap], name: str, interface: str, region: str | None) -> str | None:
    urls = (
        str(endpoint["url"]).rstrip("/")
        for wanted in service_named(name).types
        for entry in catalog
        if entry["type"] == wanted
        for endpoint in entry["endpoints"]
        if endpoint["interface"] == interface and region in (None, endpoint.get("region_id"), endpoint.get("region"))
    )
    return next(urls, None)


def url_of(name: str, endpoint: str, path: str = "") -> str:
    """Clouds differ on whether an endpoint includes the version, so a path is taken from the versioned root."""
    prefix = service_named(name).prefix
    root = endpoint if VERSION_IN_PATH.search(urlsplit(endpoint).path) else endpoint + prefix
    if path and not path.startswith("/"):
        path = f"/{path}"
    return root + (path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path)


def version_headers(name: str, version: str | None) -> dict[str, str]:
    service = service_named(name)
    version = version or service.version
    if version and service.version_header:
        return {service.version_header: version}
    return {"OpenStack-API-Version": f"{service.versioned_as or service.types[0]} {version}"} if version else {}
