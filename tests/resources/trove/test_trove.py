import pytest

from tests.support.optional import drifted, writer
from tests.support.plans import deeds, plan
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Trove")


def user(name, password, *databases, **others):
    return {"name": name, "password": password, "databases": list(databases), **others}


def server(databases=(), **properties):
    given = {"flavor": "m1.tiny", "size": 2, "databases": [{"name": name} for name in databases]} | properties
    return template({"host": ["db", "hostname"]}, db=("Instance", given))


async def made(stack, sandbox, name="db"):
    return sandbox.objects("database_instances")[await stack.physical_id(name)]


async def test_an_update_resizes_it_and_changes_only_the_contents_that_the_template_named(stoker, sandbox):
    users = [user("ann", "first_secret", "shop", "old"), user("bob", "bobs_secret", "old", host="10.0.0.1")]
    stack = await stoker.create(server(["shop", "old"], users=users))
    db = await made(stack, sandbox)
    db["_databases"]["theirs"] = {"name": "theirs"}
    db["configuration"] = {"id": "tuning"}
    sandbox.pace("database_instances", ready=0.02)

    users = [user("ann", "second_secret", "shop", "new"), user("cy", "cys_secret", "new")]
    await stack.update(server(["shop", "new"], users=users, flavor="m1.small", size=3, name="renamed"))
    assert db is await made(stack, sandbox)
    assert sandbox.objects("flavors")[db["flavor"]["id"]]["name"] == "m1.small"
    assert (db["volume"]["size"], db["name"], db["configuration"]) == (3, "renamed", {"id": "tuning"})
    assert db["_databases"].keys() == {"shop", "new", "theirs"}
    access = {key: (each["password"], {d["name"] for d in each["databases"]}) for key, each in db["_users"].items()}
    assert access == {"ann@%": ("second_secret", {"shop", "new"}), "cy@%": ("cys_secret", {"new"})}

    events = [await stoker.ok("GET", each["links"][0]["href"]) for each in await stack.events(resource_name="db")]
    assert "renamed" in str(events) and "_secret" not in str(events)
    assert await drifted(stack) == set()


@pytest.mark.parametrize(
    ("change", "reason"), [({"size": 1}, "cannot shrink"), ({"flavor": "lab.unbootable"}, "change the flavor")]
)
async def test_a_resize_that_cannot_be_made_fails_and_keeps_the_instance(stoker, sandbox, change, reason):
    stack = await stoker.create(server())
    db = await made(stack, sandbox)
    await stack.update(server(**change), expect="UPDATE_FAILED")
    assert reason in await stack.reason()
    await stack.update(server())
    assert db is await made(stack, sandbox)


async def test_a_check_fails_when_the_database_is_down_on_a_running_server(stoker, sandbox):
    stack = await stoker.create(server())
    (await made(stack, sandbox))["operating_status"] = "SHUTDOWN"
    await stack.act("check", expect="CHECK_FAILED")
    assert "SHUTDOWN" in await stack.reason()


async def test_a_delete_waits_for_the_build_that_trove_will_not_interrupt(stoker, sandbox):
    sandbox.pace("database_instances", ready=0.5)
    stack = await stoker.create(server(), expect=None)
    db = await eventually(lambda: stack.physical_id("db"))
    await stack.delete()
    assert db not in sandbox.objects("database_instances")


async def test_a_replica_follows_a_source_with_a_fixed_address_and_goes_first(stoker, sandbox):
    stack = await stoker.create(
        template(
            {"host": ["db", "hostname"]},
            net=("OS::Neutron::Net", {}),
            subnet=("OS::Neutron::Subnet", {"network": ref("net"), "cidr": "10.9.0.0/24"}),
            db=(
                "Instance",
                {"flavor": "m1.tiny", "size": 2, "networks": [{"network": ref("net"), "fixed_ip": "10.9.0.7"}]},
            ),
            copy=("Instance", {"flavor": "m1.small", "size": 2, "replica_of": ref("db")}),
        )
    )
    db, copy = await made(stack, sandbox), await made(stack, sandbox, "copy")
    assert await stack.outputs() == {"host": "10.9.0.7"}
    assert copy["replica_of"] == {"id": db["id"]} and copy["flavor"] != db["flavor"]
    await stack.delete()
    assert not {db["id"], copy["id"]} & sandbox.objects("database_instances").keys()


async def test_what_trove_cannot_do_is_refused_before_anything_is_made(stoker, sandbox):
    assert "no longer takes a port" in await stoker.refusal(server(networks=[{"port": "p"}]))
    assert "replica_count" in await stoker.refusal(server(replica_count=2))
    assert "not among the databases" in await stoker.refusal(server(users=[user("ann", "secret", "shop")]))


async def test_a_cluster_is_as_healthy_as_its_members(stoker, sandbox):
    members = [{"flavor": "m1.tiny", "volume_size": 1, "networks": [{"network": "private"}]}] * 3
    cluster = ("Cluster", {"datastore_type": "mariadb", "datastore_version": "11.4", "instances": members})
    stack = await stoker.create(template({"ids": ["all", "instances"], "ips": ["all", "ip"]}, all=cluster))
    outputs, instances = await stack.outputs(), sandbox.objects("database_instances")
    assert len(outputs["ids"]) == 3 and outputs["ips"] == [instances[each]["ip"][0] for each in outputs["ids"]]
    instances[outputs["ids"][1]].update(status="ERROR", fault={"message": "lost"})
    await stack.act("check", expect="CHECK_FAILED")
    assert outputs["ids"][1] in await stack.reason()
    await stack.delete()
    assert not instances.keys() & outputs["ids"]


async def test_an_rds_instance_is_a_trove_instance(stoker, sandbox):
    def rds(password):
        given = {"Engine": "MySQL", "DBInstanceClass": "db.m1.small", "AllocatedStorage": "5", "DBSecurityGroups": []}
        given |= {"Port": 3307}
        given |= {"DBName": "shop", "MasterUsername": "ann", "MasterUserPassword": password}
        return template(
            {"port": ["db", "Endpoint.Port"], "at": ["db", "Endpoint.Address"]}, db=("AWS::RDS::DBInstance", given)
        )

    stack = await stoker.create(rds("first_secret"))
    db = await made(stack, sandbox)
    db["hostname"] = "db.example.org"
    await stack.update(rds("second_secret"))
    assert await stack.outputs() == {"port": "3306", "at": "db.example.org"}
    assert sandbox.objects("flavors")[db["flavor"]["id"]]["name"] == "m1.small" and db["volume"] == {"size": 5}
    assert db["_users"] == {"ann@%": user("ann", "second_secret", {"name": "shop"}, host="%")}


async def test_databases_beyond_the_first_page_are_seen(stoker, sandbox):
    shops = [f"shop {number:02}" for number in range(23)]
    stack = await stoker.create(server(shops))
    await stack.update(server(shops[:-1]))
    assert sorted((await made(stack, sandbox))["_databases"]) == shops[:-1]


async def test_a_plan_refuses_to_shrink_an_rds_instance_whose_security_groups_are_ignored(stoker):
    def rds(size):
        given = {"Engine": "MySQL", "DBInstanceClass": "m1.tiny", "AllocatedStorage": size, "DBName": "shop"}
        given |= {"MasterUsername": "ann", "MasterUserPassword": "secret", "DBSecurityGroups": ["default", "unknown"]}
        return template(db=("AWS::RDS::DBInstance", given))

    stack = await stoker.create(rds(2))
    refused = await stoker.request("POST", f"{stack.path}/plan", json={"template": rds(1)})
    assert refused.status == 400 and "cannot shrink" in refused.text
    assert deeds(await plan(stack, rds(3))) == {"db": "update"}
