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

from stoker.resources.cloud.login import Login
from stoker.resources.cloud.transport import Transport
from stoker.resources.outcomes import Failed


@pytest.fixture
def certificate(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, file = serialization.Encoding.PEM, tmp_path / "server.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(draft.add_extension(loopback, False).sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return file


async def test_a_certificate_is_trusted_only_if_clouds_yaml_names_its_authority(certificate, tmp_path, monkeypatch):
    async def answer(request):
        return web.json_response({})

    async def call(entry):
        transport = Transport(Login(entry).tls, 1, 5)
        try:
            return await transport.send("network", "GET", f"https://127.0.0.1:{server.port}", {})
        finally:
            await transport.close()

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    server = RawTestServer(answer)
    await server.start_server(ssl=context)
    plain = {"auth": {"auth_url": f"https://127.0.0.1:{server.port}", "username": "demo", "password": "demo"}}
    entries = {"plain": plain, "trusting": plain | {"cacert": str(certificate)}}
    (tmp_path / "clouds.yaml").write_text(yaml.dump({"clouds": entries}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))

    assert (await call("trusting")).status == 200
    with pytest.raises(Failed, match="certificate is not trusted") as raised:
        await call("plain")
    assert raised.type is Failed
    await server.close()
