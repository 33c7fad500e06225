import uuid

import pytest

from stoker.resources.barbican.base import id_in
from tests.support.optional import exists, require, writer
from tests.support.stories import ref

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


async def test_a_secret_that_another_service_uses_is_not_deleted(start_stoker, cloud):
    stoker = await start_stoker(conflict_seconds=0)
    stack = await stoker.create(template(key=("Secret", {"payload": "swordfish"})))
    path = f"/secrets/{id_in(await stack.physical_id('key'))}"
    user = {"service": "image", "resource_type": "image", "resource_id": str(uuid.uuid4())}
    await cloud.post("key-manager", f"{path}/consumers", user, version="1.1")
    await stack.delete(expect="DELETE_FAILED")
    assert f"in use by: image {user['resource_id']}" in await stack.reason()
    await cloud.delete("key-manager", f"{path}/consumers", user, version="1.1")
    await stack.delete()
    assert not await exists(cloud, "key-manager", path)


async def test_an_order_that_barbicans_own_client_made_shows_no_pass_phrase(stoker, sandbox, cloud):
    meta = {"algorithm": "rsa", "bit_length": 2048}
    order = await cloud.post("key-manager", "/orders", {"type": "asymmetric", "meta": meta | {"pass_phrase": "open"}})
    design = template({"meta": ["pair", "show", "meta"]})
    design["resources"]["pair"] = {"type": "OS::Barbican::Order", "external_id": order["order_ref"]}
    assert await (await stoker.create(design)).outputs() == {"meta": meta}
