import pytest

from tests.support.optional import writer
from tests.support.stories import ref

template = writer("Manila")


def share(**levels):
    rules = [{"access_to": user, "access_type": "user", "access_level": level} for user, level in levels.items()]
    return template(files=("Share", {"share_protocol": "NFS", "size": 1, "access_rules": rules}))


async def test_rules_are_added_once_the_share_is_ready_and_only_ours_are_removed(stoker, sandbox):
    sandbox.pace("shares", ready=0.1)
    stack = await stoker.create(share(build="rw", web="ro", old="ro"))
    made = sandbox.objects("shares")[await stack.physical_id("files")]
    kept = made["_rules"][0]["id"]
    made["_rules"].append(made["_rules"][1] | {"id": "theirs", "access_to": "backup"})
    await stack.update(share(build="rw", web="rw"))
    levels = {rule["access_to"]: rule["access_level"] for rule in made["_rules"]}
    assert levels == {"build": "rw", "backup": "ro", "web": "rw"} and made["_rules"][0]["id"] == kept


async def test_rules_for_ceph_and_ipv6_are_in_force_when_the_share_is_complete(stoker, sandbox):
    sandbox.pace("shares", ready=0.1)
    rules = [{"access_to": "web", "access_type": "cephx"}, {"access_to": "2001:db8::/64", "access_type": "ip"}]
    stack = await stoker.create(template(files=("Share", {"share_protocol": "NFS", "size": 1, "access_rules": rules})))
    made = sandbox.objects("shares")[await stack.physical_id("files")]
    assert [rule["state"] for rule in made["_rules"]] == ["active", "active"]


async def test_a_rule_that_the_back_end_rejects_fails_the_update_and_the_share_is_kept(stoker, sandbox):
    stack = await stoker.create(share(web="ro"))
    made = sandbox.objects("shares")[await stack.physical_id("files")]
    await stack.update(share(web="ro", nobody="rw"), expect="UPDATE_FAILED")
    assert "access of nobody" in await stack.reason()
    await stack.update(share(web="ro"))
    assert await stack.physical_id("files") == made["id"]
    assert [rule["access_to"] for rule in made["_rules"]] == ["web"]


@pytest.mark.parametrize("busy", ["extending", "backup_restoring", None])
async def test_a_delete_waits_for_a_busy_share_and_survives_a_lost_reply(stoker, sandbox, busy):
    stack = await stoker.create(share())
    made = sandbox.objects("shares")[await stack.physical_id("files")]
    sandbox.pace("shares", ready=0.5, gone=0 if busy else 1)
    if busy:
        made["status"] = busy
        sandbox.world.collections["shares"].later(made, status="available")
    else:
        sandbox.drop_reply("DELETE", "/shares/")
    await stack.delete()
    assert made["id"] not in sandbox.objects("shares")


async def test_the_network_of_a_share_network_in_use_can_be_left_to_its_subnet(stoker, sandbox, names):
    def served(**network):
        return template(
            net=("ShareNetwork", {"neutron_subnet": names.subnet, **network}),
            files=("Share", {"share_protocol": "NFS", "size": 1, "share_network": ref("net")}),
        )

    stack = await stoker.create(served(neutron_network=names.network))
    made = sandbox.objects("share_networks")[await stack.physical_id("net")]
    await stack.update(served())
    assert sandbox.objects("networks")[made["neutron_net_id"]]["name"] == names.network
