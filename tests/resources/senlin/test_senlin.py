import json
import uuid

import pytest

from tests.support.optional import drifted, exists, physical_ids, require, writer
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Senlin")
SENLIN = "clustering"


@pytest.fixture(autouse=True)
async def senlin(cloud):
    await require(cloud, SENLIN)


@pytest.fixture
def server(names):
    return {"flavor": names.flavor, "image": names.image, "networks": [{"network": names.network}]}


@pytest.fixture
def profile(server):
    return "Profile", {"type": "os.nova.server-1.0", "properties": server}


def cluster(**properties):
    return "Cluster", {"profile": ref("profile"), **properties}


def policy(criteria="OLDEST_FIRST", **more):
    return "Policy", {"type": "senlin.policy.deletion-1.0", "properties": {"criteria": criteria}, **more}


def old_spec(properties):
    return {"type": "os.nova.server", "version": 1.0, "properties": properties}


async def shown(cloud, kind, object_id):
    return (await cloud.get(SENLIN, f"/{kind}s/{object_id}"))[kind]


@pytest.mark.parametrize(("min_size", "status"), [(1, "ERROR"), (0, "WARNING")])
async def test_a_cluster_whose_nodes_fail_fails_the_stack_and_is_deleted(stoker, cloud, server, min_size, status):
    broken = ("Profile", {"spec": json.dumps(old_spec(server | {"flavor": "lab.unbootable"}))})
    hook = ("Receiver", {"cluster": ref("cluster"), "action": "CLUSTER_SCALE_OUT"})
    body = template(profile=broken, cluster=cluster(desired_capacity=1, min_size=min_size), hook=hook)
    stack = await stoker.create(body, expect="CREATE_FAILED")
    ids, reason = await physical_ids(stack), await stack.reason()
    assert (await shown(cloud, "cluster", ids["cluster"]))["status"] == status
    assert f"status {status}" in reason
    assert "Failed in creating server" in reason
    assert not ids["hook"]

    await stack.delete()
    assert not await exists(cloud, SENLIN, f"/clusters/{ids['cluster']}")
    assert not await exists(cloud, SENLIN, f"/profiles/{ids['profile']}")


async def test_a_profile_that_names_a_missing_key_fails_at_once_though_senlin_answers_500(stoker, server):
    key = uuid.uuid4().hex
    body = template(profile=("Profile", {"spec": old_spec(server | {"key_name": key})}))
    stack = await stoker.create(body, expect="CREATE_FAILED")
    assert f"No Keypair found for {key}" in await stack.reason()


async def test_the_spellings_of_a_profile_are_one_and_the_same(stoker, server, profile):
    stack = await stoker.create(template(profile=("Profile", {"spec": json.dumps(old_spec(server))})))
    ids = await physical_ids(stack)
    for spelling in (("Profile", {"spec": old_spec(server)}), profile):
        await stack.update(template(profile=spelling))
        assert await physical_ids(stack) == ids


async def test_what_senlin_would_refuse_is_refused_first(stoker, profile):
    assert "spec must be a map" in await stoker.refusal(template(p=("Profile", {"spec": "{not json"})))
    assert "either spec" in await stoker.refusal(template(p=("Profile", {"spec": {}, **profile[1]})))
    assert "os.nova.server-1.0" in await stoker.refusal(template(p=("Profile", {"type": "os.nova.server"})))
    assert "min_size (2)" in await stoker.refusal(template(profile=profile, c=cluster(desired_capacity=1, min_size=2)))


async def test_one_update_renames_resizes_and_changes_profile_and_policy_in_place(stoker, cloud, server, profile):
    outputs = {name: ["cluster", name] for name in ("nodes", "metadata", "policies", "max_size")}
    outputs |= {"channel": ["hook", "channel"], "states": ["cluster", "collect", "details", "status"]}

    def design(profile, policy, **properties):
        hook = ("Receiver", {"cluster": ref("cluster"), "action": "CLUSTER_SCALE_OUT", "params": {"count": 1}})
        return template(outputs, profile=profile, policy=policy, cluster=cluster(**properties), hook=hook)

    stack = await stoker.create(design(profile, policy(), desired_capacity=1, policies=[{"policy": ref("policy")}]))
    before, given = await physical_ids(stack), await stack.outputs()
    assert (given["states"], given["metadata"]) == (["ACTIVE"], {})
    assert before["hook"] in given["channel"]["alarm_url"]

    name = f"c{uuid.uuid4().hex[:8]}"
    changes = {"name": name, "desired_capacity": 2, "max_size": 3, "metadata": {"tier": "web"}, "timeout": 600}
    other = ("Profile", {"spec": old_spec(server | {"metadata": {"release": "2"}})})
    await stack.update(
        design(other, policy("RANDOM"), **changes, policies=[{"policy": ref("policy"), "enabled": False}])
    )
    after, given = await physical_ids(stack), await stack.outputs()
    live = await shown(cloud, "cluster", before["cluster"])
    assert (live["name"], live["profile_id"], live["timeout"], live["status"]) == (
        name,
        after["profile"],
        600,
        "ACTIVE",
    )
    assert (len(given["nodes"]), given["max_size"], given["metadata"]) == (2, 3, {"tier": "web"})
    assert [(each["policy_id"], each["enabled"]) for each in given["policies"]] == [(after["policy"], False)]
    assert not await exists(cloud, SENLIN, f"/profiles/{before['profile']}")
    assert not await exists(cloud, SENLIN, f"/policies/{before['policy']}")
    assert not await drifted(stack)
    await stack.act("check")
    await stack.delete()


async def test_a_node_keeps_its_name_and_moves_between_clusters(stoker, cloud, profile):
    def design(**node):
        node = ("Node", {"profile": ref("profile"), "name": "traveller", **node})
        outputs = {"status": ["node", "details", "status"], "home": ["node", "cluster_id"]}
        return template(outputs, profile=profile, a=cluster(), b=cluster(), node=node)

    stack = await stoker.create(design(cluster=ref("a")))
    ids = await physical_ids(stack)
    assert (await shown(cloud, "node", ids["node"]))["name"] == "traveller"
    await stack.update(design(cluster=ref("b"), metadata={"moved": "yes"}))
    assert await stack.outputs() == {"status": "ACTIVE", "home": ids["b"]}
    assert [(await shown(cloud, "cluster", ids[name]))["nodes"] for name in "ab"] == [[], [ids["node"]]]
    await stack.delete()
    assert not await exists(cloud, SENLIN, f"/nodes/{ids['node']}")


async def test_a_node_does_not_leave_a_cluster_whose_policy_would_destroy_it(stoker, cloud, profile):
    def design(enabled, **node):
        home = cluster(policies=[{"policy": ref("policy"), "enabled": enabled}])
        return template(profile=profile, policy=policy(), home=home, node=("Node", {"profile": ref("profile"), **node}))

    stack = await stoker.create(design(True, cluster=ref("home")))
    ids = await physical_ids(stack)
    await stack.update(design(True), expect="UPDATE_FAILED")
    assert "would destroy the node" in await stack.reason()
    await stack.update(design(False, cluster=ref("home")))
    await stack.update(design(False))
    assert (await shown(cloud, "node", ids["node"]))["cluster_id"] == ""


async def test_a_replaced_policy_makes_way_for_its_successor(stoker, cloud, profile):
    """A cluster takes one deletion policy, and the new one is made before the old is removed."""
    bound = {"bindings": [{"cluster": ref("cluster")}]}
    stack = await stoker.create(template(profile=profile, cluster=cluster(), policy=policy(**bound)))
    await stack.update(template(profile=profile, cluster=cluster(), policy=policy("RANDOM", **bound)))
    ids = await physical_ids(stack)
    [binding] = await cloud.list(SENLIN, f"/clusters/{ids['cluster']}/policies", "cluster_policies")
    assert binding["policy_id"] == ids["policy"]
    assert not await drifted(stack)
    await stack.update(template(profile=profile, cluster=cluster()))
    assert (await shown(cloud, "cluster", ids["cluster"]))["policies"] == []


@pytest.mark.parametrize("passing", ["ACTIVE", "WARNING"])
async def test_a_cluster_s_status_counts_only_once_its_action_has_ended(stoker, sandbox, profile, passing):
    sandbox.pace("senlin_clusters", ready=0.6)
    stack = await stoker.create(template(profile=profile, cluster=cluster(desired_capacity=2)), expect=None)
    made = sandbox.objects("senlin_clusters")[await eventually(lambda: stack.physical_id("cluster"))]
    made["status"] = passing
    await stack.wait("CREATE_COMPLETE")
    actions = sandbox.objects("senlin_actions").values()
    assert [action["status"] for action in actions if action["target"] == made["id"]] == ["SUCCEEDED"]


async def test_a_failure_is_reported_with_the_status_that_the_cluster_comes_to_rest_in(stoker, sandbox, profile):
    sandbox.pace("senlin_clusters", ready=60)
    stack = await stoker.create(template(profile=profile, cluster=cluster()), expect=None)
    made = sandbox.objects("senlin_clusters")[await eventually(lambda: stack.physical_id("cluster"))]
    [action] = [each for each in sandbox.objects("senlin_actions").values() if each["target"] == made["id"]]
    action.update(status="FAILED", status_reason="Action execution failed")
    made["status"] = "WARNING"
    sandbox.calls.clear()
    await eventually(lambda: len(sandbox.calls_to("GET", "/actions")) > 1)
    action["status_reason"] = "Failed in creating nodes."
    made.update(status="ERROR", status_reason="Too few nodes")
    await stack.wait("CREATE_FAILED")
    assert "status ERROR: Too few nodes" in await stack.reason()


async def test_a_cluster_that_went_bad_fails_a_check(stoker, sandbox, profile):
    stack = await stoker.create(template(profile=profile, cluster=cluster()))
    sandbox.objects("senlin_clusters")[await stack.physical_id("cluster")].update(
        status="CRITICAL", status_reason="Fire"
    )
    await stack.act("check", expect="CHECK_FAILED")
    assert "Fire" in (await stack.resource("cluster"))["resource_status_reason"]


async def test_lost_replies_make_and_change_nothing_twice(stoker, sandbox, profile):
    def design(size):
        return template(
            profile=profile,
            cluster=cluster(desired_capacity=size),
            policy=policy(name="mine", bindings=[{"cluster": ref("cluster")}]),
            node=("Node", {"profile": ref("profile"), "cluster": ref("cluster")}),
            hook=("Receiver", {"cluster": ref("cluster"), "action": "CLUSTER_SCALE_IN"}),
        )

    kinds = ("profiles", "clusters", "policies", "nodes", "receivers")
    before = {kind: len(sandbox.objects(f"senlin_{kind}")) for kind in kinds}
    for kind in kinds:
        sandbox.drop_reply("POST", f"/clustering/{kind}$")
    stack = await stoker.create(design(1))
    assert [len(sandbox.calls_to("POST", f"/clustering/{kind}$")) for kind in kinds] == [1] * 5

    sandbox.reset()
    sandbox.drop_reply("POST", "/actions$")
    await stack.update(design(3))
    assert len(sandbox.calls_to("POST", "/actions$")) == 1
    sandbox.drop_reply("DELETE", "/clustering/clusters/")
    await stack.delete()
    assert {kind: len(sandbox.objects(f"senlin_{kind}")) for kind in kinds} == before
