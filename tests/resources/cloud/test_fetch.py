"""The fetcher's address policy. Every name resolves here, and every connection is to this test's own listeners."""

import asyncio
import socket

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver

from stoker.resources.cloud.fetch import fetch, may_reach
from stoker.resources.outcomes import Failed
from stoker.schemas.settings import Settings

ALLOWED, DENIED = "127.0.0.1", "127.0.0.2"


class Names(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        address = {"allowed.test": ALLOWED, "denied.test": DENIED}[host]
        return [{"hostname": host, "host": address, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


def policy(networks=(), **more):
    return Settings(database_url="postgresql://", secret_key="x" * 16, fetch_networks=networks, **more)


async def get(url, networks=(ALLOWED,), **more):
    return await fetch(url, policy(networks, **more), Names())


@pytest.fixture
async def site():
    async def serve(request):
        if "to" in request.query:
            raise web.HTTPFound(request.query["to"])
        await asyncio.sleep(float(request.query.get("wait", 0)))
        return web.Response(text="what the peer said", status=int(request.query.get("status", 200)))

    runner = web.ServerRunner(web.Server(serve), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, ALLOWED, 0).start()
    yield f"http://allowed.test:{runner.addresses[0][1]}/"
    await runner.cleanup()


@pytest.fixture
def denied_port():
    """A listener that must see no connection."""
    with socket.create_server((DENIED, 0)) as listener:
        listener.setblocking(False)
        yield listener.getsockname()[1]
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "127.1"),
    ],
)
def test_only_public_addresses_pass_by_default(address):
    assert not may_reach(address, policy())


def test_public_addresses_and_allowed_networks_pass():
    assert may_reach("93.184.216.34", policy())
    assert not may_reach("93.184.216.34", policy(fetch_public=False))
    assert may_reach("::ffff:10.1.2.3", policy(["fd00::/8", "10.0.0.0/8"]))


async def test_a_document_is_fetched_through_redirects_if_its_network_is_allowed(site):
    assert await get(f"{site}?to=/moved") == "what the peer said"
    with pytest.raises(Failed, match="not allowed"):
        await get(site, networks=[])


@pytest.mark.parametrize("host", ["denied.test", DENIED])
async def test_a_denied_address_is_reached_neither_directly_nor_by_a_redirect(site, denied_port, host):
    for url in f"http://{host}:{denied_port}/", f"{site}?to=http://{host}:{denied_port}/":
        with pytest.raises(Failed, match="not allowed"):
            await get(url)


@pytest.mark.parametrize(
    ("query", "settings", "cause"),
    [
        ("", {"networks": [], "fetch_public": False}, "turned off"),
        ("status=500", {}, "status 500"),
        ("", {"max_request_bytes": 5}, "over 5 bytes"),
        ("wait=5", {"fetch_seconds": 0.05}, "no usable answer"),
    ],
)
async def test_a_failure_repeats_nothing_that_the_peer_said(site, query, settings, cause):
    with pytest.raises(Failed, match=cause) as failure:
        await get(f"{site}?{query}", **settings)
    assert "peer said" not in str(failure.value)
