import pytest

from stoker.resources.barbican.base import id_in
from tests.support.optional import ref, require, writer

template = writer("Barbican")
BYTES = {"payload_content_type": "application/octet-stream"}


@pytest.fixture(autouse=True)
async def barbican(cloud):
    await require(cloud, "key-manager")


@pytest.mark.parametrize(
    "given",
    [
        {"payload": "swordfish"},
        {"payload": " swordfish\n"},
        {"payload": "swordfish", **BYTES},
        {"payload": "c3dvcmRmaXNo", "payload_content_encoding": "base64", **BYTES},
    ],
)
async def test_a_secret_is_kept_in_a_container_and_stays_out_of_events(stoker, given):
    stack = await stoker.create(
        template(
            {"text": ["word", "decrypted_payload"], "refs": ["box", "secret_refs"]},
            word=("Secret", given),
            box=("GenericContainer", {"secrets": [{"name": "first", "ref": ref("word")}]}),
        )
    )
    assert await stack.outputs() == {"text": "swordfish", "refs": {"first": await stack.physical_id("word")}}
    assert given["payload"] not in str(await stack.events(with_properties=True))


async def test_an_order_is_waited_for_and_gives_its_keys(stoker, cloud, shared_sandbox):
    if shared_sandbox:
        shared_sandbox.pace("orders", ready=0.1)
    pair = ("Order", {"type": "asymmetric", "algorithm": "rsa", "bit_length": 2048})
    outputs = {name: ["pair", name] for name in ("status", "public_key", "private_key", "certificate", "container_ref")}
    shown = await (await stoker.create(template(outputs, pair=pair))).outputs()
    assert (shown["status"], shown["certificate"]) == ("ACTIVE", None)
    assert shown["public_key"] and shown["private_key"] not in (None, shown["public_key"])
    container = f"/containers/{id_in(shown['container_ref'])}"
    for key in (await cloud.get("key-manager", container))["secret_refs"]:
        await cloud.delete("key-manager", f"/secrets/{id_in(key['secret_ref'])}")
    await cloud.delete("key-manager", container)


async def test_a_container_takes_a_secret_by_its_url_and_only_once(stoker, cloud):
    stack = await stoker.create(template({"text": ["word", "decrypted_payload"]}, word=("Secret", {"payload": "é"})))
    assert await stack.outputs() == {"text": "é"}
    url = await stack.physical_id("word")
    for refs in {"certificate_ref": id_in(url)}, {"certificate_ref": url, "private_key_ref": url}:
        refused = await stoker.create(template(box=("CertificateContainer", refs)), expect="CREATE_FAILED")
        assert "answered 400" in await refused.reason()


async def test_an_order_for_a_certificate_is_refused(stoker):
    assert "no longer" in await stoker.refusal(template(order=("Order", {"type": "certificate"})))
