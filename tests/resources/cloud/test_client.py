import asyncio
import uuid

import pytest

from stoker.resources.cloud import Clouds, Place
from stoker.resources.cloud.limiter import Limiter
from stoker.resources.cloud.transport import Transport
from stoker.resources.outcomes import Conflict, Failed, Gone, Transient
from stoker.sandbox.identity import Tokens
from stoker.schemas.settings import Settings
from tests.support.networking import make
from tests.support.waiting import eventually

NETWORKS = ("network", "/networks")


def poll(cloud, network_id, **options):
    return cloud.poll(Place(*NETWORKS, "network", "/networks", "networks", "id"), network_id, **options)


async def trust_to_self(cloud):
    me = await cloud.account()
    parties = {"trustor_user_id": me.user_id, "trustee_user_id": me.user_id, "project_id": me.project_id}
    trust = parties | {"impersonation": True, "roles": [{"name": "member"}]}
    return (await cloud.post("identity", "/OS-TRUST/trusts", {"trust": trust}))["trust"]["id"]


@pytest.mark.parametrize(
    ("method", "status", "outcome"),
    [("delete", 404, Gone), ("post", 404, None), ("put", 409, Conflict), ("post", 503, Transient), ("put", 400, None)],
)
async def test_a_refusal_is_typed_and_carries_the_clouds_reason(cloud, sandbox, method, status, outcome):
    sandbox.fail("*", "/networks", status, "Not today.")
    with pytest.raises(Failed, match=rf"Not today\. \(network answered {status}, req-") as raised:
        await getattr(cloud, method)(*NETWORKS, {})
    assert [kind for kind in (Gone, Conflict, Transient) if isinstance(raised.value, kind)] == [outcome] * bool(outcome)
    assert len(sandbox.calls_to("*", "/networks")) == 1


async def test_a_read_is_tried_again_at_once_but_a_long_wait_is_left_to_the_engine(cloud, sandbox):
    sandbox.throttle("GET", "/networks")
    assert (await cloud.get(*NETWORKS))["networks"]
    sandbox.throttle("GET", "/networks", retry_after=30)
    with pytest.raises(Transient) as raised:
        await cloud.get(*NETWORKS)
    assert raised.value.retry_after == 30


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
async def test_a_change_whose_reply_is_lost_is_not_sent_again(cloud, sandbox, method):
    sandbox.drop_reply(method, "/networks/absent")
    with pytest.raises(Transient):
        await cloud.request(method, "network", "/networks/absent")
    assert len(sandbox.calls_to(method, "/networks/absent")) == 1


async def test_a_lease_that_ends_while_the_connection_is_made_stops_the_call(cloud, sandbox):
    class Lapsed(Exception): ...

    def guard():
        if lapsed:
            raise Lapsed

    lapsed, transport, url = False, Transport(True, 1, 10), await cloud.endpoint("network")
    sending = asyncio.create_task(transport.send("network", "POST", f"{url}/v2.0/networks", {}, {}, guard=guard))
    await asyncio.sleep(0)
    lapsed = True
    with pytest.raises(Lapsed):
        await sending
    await transport.send("network", "POST", f"{url}/v2.0/networks", {}, {})
    await transport.close()
    assert len(sandbox.calls_to("POST", "/networks")) == 1


async def test_every_page_is_read(cloud):
    whole = await cloud.list(*NETWORKS, "networks")
    paged = await cloud.list(*NETWORKS, "networks", query={"limit": 1})
    assert len(paged) > 1 and {"public", "private"} & {each["name"] for each in whole} <= {
        each["name"] for each in paged
    }


async def test_a_service_goes_by_any_of_its_names(cloud):
    assert await cloud.has("volumev3") == await cloud.has("block-storage") and not await cloud.has("no-such-service")


async def test_the_guard_stops_changes_and_not_reads(clouds, sandbox):
    def guard():
        raise LookupError

    guarded = clouds.open(None, guard)
    await guarded.get(*NETWORKS)
    with pytest.raises(LookupError):
        await make(guarded, "network")
    assert not sandbox.calls_to("POST", "/networks")


async def test_polls_share_a_list_and_only_a_404_means_gone(cloud, sandbox):
    ids = [(await make(cloud, "network"))["id"] for _ in range(5)]
    *found, missing = await asyncio.gather(
        *(poll(cloud, each) for each in [*ids, str(uuid.uuid4())]), return_exceptions=True
    )
    assert [network["id"] for network in found] == ids and isinstance(missing, Gone)
    assert [call.status for call in sandbox.calls_to("GET", "/networks")] == [200, 404]
    for each in ids:
        await cloud.delete("network", f"/networks/{each}")


async def test_polls_that_come_while_the_service_is_slow_share_its_next_call(clouds, cloud, sandbox):
    ids = [(await make(cloud, "network"))["id"] for _ in range(4)]
    slow, polls = sandbox.hold("GET", f"/networks/{ids[0]}"), []
    for each in ids:
        polls.append(asyncio.create_task(poll(clouds.open(None), each)))
        await slow.reached.wait()
        await cloud.get("network", "/subnets")  # so that no two begin in one turn of the loop

    assert [network["id"] for network in await asyncio.gather(*polls[1:])] == ids[1:]  # though the first call hangs
    slow.release()
    assert (await polls[0])["id"] == ids[0]
    assert len(sandbox.calls_to("GET", "/networks")) == 2


@pytest.mark.parametrize("may_list", [True, False])
async def test_after_a_delete_only_a_list_that_was_read_says_gone(cloud, sandbox, may_list):
    lingering, *deleted = [(await make(cloud, "network"))["id"] for _ in range(3)]
    for each in deleted:
        await cloud.delete("network", f"/networks/{each}")
    if not may_list:
        sandbox.fail("GET", "/networks$", 403)
    polls = (poll(cloud, each, deleted=True) for each in [lingering, *deleted])
    found, *gone = await asyncio.gather(*polls, return_exceptions=True)
    assert found["id"] == lingering and all(isinstance(each, Gone) for each in gone)
    assert len(sandbox.calls_to("GET", "/networks")) == (1 if may_list else 4)


async def test_a_token_that_keystone_has_forgotten_is_replaced_once_for_all_callers(cloud, sandbox):
    del sandbox.objects("tokens")[await cloud.token()]
    sandbox.calls.clear()
    await asyncio.gather(*(cloud.get(*NETWORKS) for _ in range(5)))
    assert len(sandbox.calls_to("POST", "/auth/tokens")) == 1


async def test_a_token_is_renewed_before_it_runs_out(sandbox, cloud_name, monkeypatch):
    monkeypatch.setattr(sandbox.world.of(Tokens), "lifetime", 2)
    clouds = Clouds(Settings(database_url="postgresql://", secret_key="x" * 16, cloud=cloud_name))
    cloud = clouds.open(None)
    first = await cloud.token()

    async def renewed():
        await cloud.get(*NETWORKS, query={"name": "public"})
        return await cloud.token() != first

    await eventually(renewed)
    await clouds.close()
    assert 401 not in [call.status for call in sandbox.calls]


async def test_a_deleted_trust_is_named_and_never_passes_for_a_deleted_object(clouds, cloud, sandbox):
    # Not on a real Keystone, whose cache may go on taking the trust's token.
    trust_id = await trust_to_self(cloud)
    trusted = clouds.open({"trust_id": trust_id})
    assert (await trusted.account()).project_id == (await cloud.account()).project_id
    await trusted.get("identity", "/auth/catalog")

    await cloud.delete("identity", f"/OS-TRUST/trusts/{trust_id}")
    with pytest.raises(Failed, match=r"trust .* was deleted") as raised:
        await trusted.get("identity", "/auth/catalog")
    assert raised.type is Failed


async def test_a_callers_token_works_until_it_is_no_longer_good(clouds, cloud):
    assert await clouds.open({"token": await cloud.token()}).account() == await cloud.account()
    with pytest.raises(Failed, match="token has expired or was revoked") as raised:
        await clouds.open({"token": "stale"}).get(*NETWORKS)
    assert raised.type is Failed


async def test_the_limit_halves_once_for_a_burst_of_complaints_and_grows_back():
    limiter = Limiter(8)
    turns = [await limiter.acquire() for _ in range(8)]
    ninth = asyncio.create_task(limiter.acquire())
    for turn in turns[:4]:
        limiter.release(turn, pressure=True)
    await asyncio.sleep(0)
    assert limiter.limit == 4 and not ninth.done()

    for turn in turns[4:]:
        limiter.release(turn, pressure=False)
    limiter.release(await ninth, pressure=False)
    assert 5 <= limiter.limit < 6
