import asyncio
import uuid

import pytest

from stoker.resources.lookups import resolve, verify
from stoker.resources.outcomes import Failed
from tests.support.networking import make


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("neutron.network", "network"),
        ("neutron.subnet", "subnet"),
        ("nova.flavor", "flavor"),
        ("glance.image", "image"),
    ],
)
async def test_a_name_and_its_id_give_the_same_id(cloud, names, kind, name):
    found = await resolve(cloud, kind, getattr(names, name))
    assert found != getattr(names, name) and await verify(cloud, kind, found) == found


async def test_a_name_that_matches_nothing_fails_with_what_there_is(cloud, names):
    with pytest.raises(Failed, match=rf"\(no-such-flavor\) could not be found.*{names.flavor}"):
        await resolve(cloud, "nova.flavor", "no-such-flavor")
    with pytest.raises(Failed, match="could not be found"):
        await verify(cloud, "neutron.network", str(uuid.uuid4()))


async def test_a_name_that_matches_several_fails_with_their_ids(cloud):
    name = uuid.uuid4().hex[:12]
    twins = [(await make(cloud, "network", name=name))["id"] for _ in range(2)]
    try:
        with pytest.raises(Failed, match="ambiguous") as raised:
            await resolve(cloud, "neutron.network", name)
        assert all(twin in str(raised.value) for twin in twins)
    finally:
        for twin in twins:
            await cloud.delete("network", f"/networks/{twin}")


async def test_a_name_is_looked_up_once_in_a_scope(clouds, sandbox):
    scopes = [uuid.uuid4()] * 5 + [uuid.uuid4()]
    await asyncio.gather(*(resolve(clouds.open(None, scope=scope), "neutron.network", "public") for scope in scopes))
    assert len(sandbox.calls_to("GET", "/networks$")) == 2


@pytest.mark.parametrize("hidden", [False, True])
async def test_an_image_is_found_with_a_colon_in_its_name_and_when_hidden(cloud, hidden):
    name = f"{uuid.uuid4().hex[:12]}:24.04"
    image = await cloud.post("image", "/images", {"name": name, "os_hidden": hidden})
    try:
        assert await resolve(cloud, "glance.image", name) == image["id"]
    finally:
        await cloud.delete("image", f"/images/{image['id']}")
