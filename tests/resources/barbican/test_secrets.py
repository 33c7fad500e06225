import pytest

from tests.support.optional import ref, writer

template = writer("Barbican")
BYTES = {"payload_content_type": "application/octet-stream"}


@pytest.mark.parametrize(
    "given",
    [
        {"payload": "swordfish"},
        {"payload": "swordfish", **BYTES},
        {"payload": "c3dvcmRmaXNo", "payload_content_encoding": "base64", **BYTES},
    ],
)
async def test_a_secret_is_kept_in_a_container_and_stays_out_of_events(stoker, sandbox, given):
    stack = await stoker.create(
        template(
            {"text": ["word", "decrypted_payload"], "refs": ["box", "secret_refs"]},
            word=("Secret", given),
            box=("GenericContainer", {"secrets": [{"name": "first", "ref": ref("word")}]}),
        )
    )
    assert await stack.outputs() == {"text": "swordfish", "refs": {"first": await stack.physical_id("word")}}
    assert given["payload"] not in str(await stack.events(with_properties=True))


async def test_an_order_is_waited_for_and_gives_its_keys(stoker, sandbox):
    sandbox.pace("orders", ready=0.1)
    pair = ("Order", {"type": "asymmetric", "algorithm": "rsa", "bit_length": 2048})
    outputs = {name: ["pair", name] for name in ("status", "public_key", "private_key", "certificate")}
    shown = await (await stoker.create(template(outputs, pair=pair))).outputs()
    assert (shown["status"], shown["certificate"]) == ("ACTIVE", None)
    assert shown["public_key"] and shown["private_key"] not in (None, shown["public_key"])


async def test_an_order_for_a_certificate_is_refused(stoker, sandbox):
    assert "no longer" in await stoker.refusal(template(order=("Order", {"type": "certificate"})))
