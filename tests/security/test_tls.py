"""A server's certificate must come from a named authority, and be for the host in the URL. Tokens stay inside TLS."""

import asyncio
import contextlib
import datetime
import ipaddress
import ssl

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from stoker.cli.client.server import Server
from stoker.engine.queue.rabbit import RabbitQueue
from stoker.engine.store.database import open_database, tls_mode
from stoker.engine.store.migrate import upgrade
from stoker.resources.cloud.login import Login
from stoker.resources.cloud.transport import Transport
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Unavailable
from stoker.schemas.settings import Settings
from tests.support.stories import template


def certificate(file, address):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={file.stem}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(draft.add_extension(host, False).sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return file


@pytest.fixture(params=["sound", "other host", "other authority", "no authority"])
def case(request, tmp_path):
    """The server's context, the authority that the client is given, and whether it should go on."""
    own = certificate(tmp_path / "own.pem", "127.0.0.2" if request.param == "other host" else "127.0.0.1")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(own)
    others = {"other authority": certificate(tmp_path / "other.pem", "127.0.0.1"), "no authority": None}
    return context, others.get(request.param, own), request.param == "sound"


@contextlib.asynccontextmanager
async def listener(context, postgres=False):
    """Gives its port, and what clients say to it once the handshake is done."""
    heard = []

    async def serve(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            if postgres:
                await reader.readexactly(8)
                writer.write(b"S")
                await writer.start_tls(context)
            heard.append(await reader.read(4))

    async with await asyncio.start_server(serve, "127.0.0.1", ssl=None if postgres else context) as server:
        yield server.sockets[0].getsockname()[1], heard


async def open_pool(url):
    async with open_database(Settings(database_url=url, secret_key="sixteen characters")):
        pass


@pytest.mark.parametrize("connect", [upgrade, open_pool])
@pytest.mark.parametrize("mode", ["require", "verify-ca", "verify-full"])
async def test_postgres(case, mode, connect):
    context, authority, sound = case
    async with listener(context, postgres=True) as (port, heard):
        trust = f"&sslrootcert={authority}" if authority else ""
        with pytest.raises(Unavailable):
            await connect(f"postgresql://user@127.0.0.1:{port}/db?sslmode={mode}{trust}")
    assert any(heard) == sound


@pytest.mark.parametrize("connect", [upgrade, open_pool])
async def test_postgres_on_another_machine_is_verified_unasked(connect, tmp_path):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate(tmp_path / "own.pem", "127.0.0.1"))
    async with listener(context, postgres=True) as (port, heard):
        with pytest.raises(Unavailable, match=r"certificate.*sslrootcert=FILE.*sslmode=disable"):
            await connect(f"postgresql://user@127.1:{port}/db")  # loopback, by a name that Stoker does not know
    assert not any(heard)


def test_which_postgres_is_on_this_machine(monkeypatch):
    monkeypatch.delenv("PGSSLMODE", raising=False)
    monkeypatch.delenv("PGHOST", raising=False)
    here = [
        "",
        "me@/db",
        "me:pw@localhost:1",
        "127.0.0.1,localhost",
        "[::1]:1/db",
        "%2Frun%2Fpostgresql/db",
        "/db?host=/run/pg",
    ]
    elsewhere = [
        "db",
        "db?sslmode=prefer",
        "localhost,db",
        "127.0.0.1.example",
        "localhost@db",
        "?host=db",
        "?service=a",
    ]
    assert {tls_mode(f"postgresql://{each}") for each in [*here, "db?sslmode=disable"]} == {None}
    assert {tls_mode(f"postgresql://{each}") for each in elsewhere} == {"verify-full"}
    monkeypatch.setenv("PGHOST", "db")
    assert tls_mode("postgresql://") == "verify-full"


async def test_rabbitmq(case):
    context, authority, sound = case
    async with listener(context) as (port, heard):
        with pytest.raises(Unavailable):
            await RabbitQueue(f"amqps://127.0.0.1:{port}/" + (f"?cafile={authority}" if authority else "")).start()
    assert any(heard) == sound


async def test_the_cloud(case, tmp_path, monkeypatch):
    async def answer(request):
        return web.json_response({})

    context, authority, sound = case
    server = RawTestServer(answer)
    await server.start_server(ssl=context)
    url = f"https://127.0.0.1:{server.port}"
    entry = {"auth": {"auth_url": url, "username": "demo", "password": "demo"}, "cacert": authority and str(authority)}
    (tmp_path / "clouds.yaml").write_text(yaml.dump({"clouds": {"own": entry}}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))

    async with server, contextlib.AsyncExitStack() as closing:
        transport = Transport(Login("own").tls, 1, 5)
        closing.push_async_callback(transport.close)
        if sound:
            assert (await transport.send("network", "GET", url, {})).status == 200
        else:
            with pytest.raises(Failed, match="certificate is not trusted") as raised:
                await transport.send("network", "GET", url, {})
            assert raised.type is Failed  # and so not tried again


async def test_a_redirect_keeps_to_the_tls_of_the_public_address(start_stoker):
    stoker = await start_stoker(workers=0, public_url="https://stoker.example")
    stack = await stoker.create(template(), expect=None)
    for host, scheme in ("stoker.example", "https"), ("inside.example", "http"):
        answer = await stoker.request("GET", f"/stacks/{stack.name}", headers={"Host": host})
        assert answer.headers["Location"].startswith(f"{scheme}://{host}/v1/")


async def test_the_command_takes_its_token_to_no_other_server():
    async def answer(request):
        if request.path.endswith("/id"):
            return web.json_response({"asked": request.host})
        raise web.HTTPFound(elsewhere.make_url("/stacks/name/id"))

    async with RawTestServer(answer) as own, RawTestServer(answer) as elsewhere:
        said = await asyncio.to_thread(Server(f"http://127.0.0.1:{own.port}", "token").ask, "GET", "/stacks/name")
        assert said == {"asked": f"127.0.0.1:{own.port}"}
