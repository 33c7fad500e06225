import pytest

from stoker.resources.magnum import clusters
from tests.support.optional import drifted, writer
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Magnum")


def cluster(names, **properties):
    model = {"coe": "kubernetes", "image": names.image, "external_network": names.external_network}
    model |= {"docker_volume_size": 3, "http_proxy": "", "labels": {"kube_tag": "v1"}}
    return template(
        {"nodes": ["cluster", "node_count"]},
        model=("ClusterTemplate", model),
        cluster=("Cluster", {"cluster_template": ref("model"), **properties}),
    )


async def test_an_update_waits_for_magnum_to_act_and_reports_what_it_refuses(stoker, sandbox, names):
    stack = await stoker.create(cluster(names))
    made = sandbox.objects("container_clusters")[await stack.physical_id("cluster")]
    sandbox.pace("container_clusters", ready=0.15)
    for count in 2, 3:  # the second starts from the status that it ends in
        await stack.update(cluster(names, node_count=count, create_timeout=5))
        assert (made["status"], await stack.outputs()) == ("UPDATE_COMPLETE", {"nodes": count})
    await stack.update(cluster(names, node_count=3, master_count=3), expect="UPDATE_FAILED")
    assert "master_count" in await stack.reason()


async def test_a_cluster_that_magnum_has_yet_to_store_is_neither_missed_nor_made_twice(stoker, sandbox, names):
    sandbox.pace("container_clusters", ready=0.4)
    sandbox.drop_reply("POST", "/container-infra/clusters$")
    stack = await stoker.create(cluster(names, name="late"))
    made = [found["id"] for found in sandbox.objects("container_clusters").values() if found["name"] == "late"]
    assert made == [await stack.physical_id("cluster")]
    assert sandbox.objects("container_clusters")[made[0]]["labels"]["kube_tag"] == "v1"


async def test_a_new_cluster_is_awaited_and_an_earlier_failure_to_delete_it_does_not_count(stoker, sandbox, names):
    sandbox.pace("container_clusters", ready=0.15)
    stack = await stoker.create(cluster(names))
    made = await stack.physical_id("cluster")
    sandbox.objects("container_clusters")[made]["status"] = "DELETE_FAILED"
    await stack.delete()
    assert made not in sandbox.objects("container_clusters")


async def test_the_workers_of_other_node_groups_are_not_counted(stoker, sandbox, names):
    stack = await stoker.create(cluster(names))
    made = sandbox.objects("container_clusters")[await stack.physical_id("cluster")]
    made["_other_workers"] = 1
    assert await drifted(stack) == set()
    await stack.update(cluster(names, node_count=2))
    assert made["node_count"] == 2


async def test_a_cluster_that_the_conductor_stores_too_late_is_not_forgotten(stoker, sandbox, names, monkeypatch):
    monkeypatch.setattr(clusters, "CONDUCTOR_SECONDS", 0)
    sandbox.pace("container_clusters", ready=3600)
    stack = await stoker.create(cluster(names), expect="CREATE_FAILED")
    accepted = await stack.physical_id("cluster")
    await stack.delete(expect="DELETE_FAILED")
    assert f"accepted the cluster {accepted}" in await stack.reason()

    sandbox.pace("container_clusters")
    sandbox.objects("container_clusters")[accepted]["status"] = "CREATE_IN_PROGRESS"
    await stack.delete()
    assert accepted not in sandbox.objects("container_clusters")


async def test_a_second_delete_gives_up_a_cluster_that_was_never_stored(stoker, sandbox, names, monkeypatch):
    monkeypatch.setattr(clusters, "CONDUCTOR_SECONDS", 0)
    sandbox.pace("container_clusters", ready=3600)
    stack = await stoker.create(cluster(names), expect="CREATE_FAILED")
    del sandbox.objects("container_clusters")[await stack.physical_id("cluster")]  # the conductor's message is lost
    await stack.delete(expect="DELETE_FAILED")
    await stack.delete()


async def test_a_late_twin_of_a_named_cluster_is_removed(start_stoker, sandbox, names, monkeypatch):
    def namesakes():
        return [each["id"] for each in sandbox.objects("container_clusters").values() if each["name"] == "twin"]

    stoker = await start_stoker(twin_seconds=2)
    monkeypatch.setattr(clusters, "CONDUCTOR_SECONDS", 0.5)
    sandbox.pace("container_clusters", ready=3600)
    sandbox.drop_reply("POST", "/container-infra/clusters$")
    stack = await stoker.create(cluster(names, name="twin"), expect=None)
    [first] = await eventually(namesakes)
    sandbox.pace("container_clusters")
    await eventually(lambda: len(namesakes()) == 2)
    sandbox.objects("container_clusters")[first]["status"] = "CREATE_IN_PROGRESS"
    await stack.wait("CREATE_COMPLETE")
    kept = await stack.physical_id("cluster")
    await eventually(lambda: namesakes() == [kept])


async def searched(sandbox, times):
    before = len(sandbox.calls_to("GET", "/clusters/detail"))
    await eventually(lambda: len(sandbox.calls_to("GET", "/clusters/detail")) >= before + times)


@pytest.mark.parametrize("answered", [True, False])
async def test_a_cluster_that_is_stored_long_after_its_stack_has_gone_is_removed(
    start_stoker, sandbox, names, monkeypatch, answered
):
    stoker = await start_stoker(twin_seconds=0.1, sweep_seconds=0.05)
    monkeypatch.setattr(clusters, "CONDUCTOR_SECONDS", 0)
    monkeypatch.setattr(clusters.Cluster, "queued_seconds", 10)
    sandbox.pace("container_clusters", ready=3600)
    if not answered:  # so a second is asked for, and the first one's id is never known
        sandbox.drop_reply("POST", "/container-infra/clusters$")
    model = cluster(names)["resources"]["model"]["properties"]
    model = await (await stoker.create(template(model=("ClusterTemplate", model)))).physical_id("model")
    stack = await stoker.create(template(cluster=("Cluster", {"cluster_template": model})), expect="CREATE_FAILED")
    await stack.delete(expect="DELETE_FAILED")
    await stack.delete()
    await searched(sandbox, 2)

    def queued():
        return [each for each in sandbox.objects("container_clusters").values() if each["cluster_template_id"] == model]

    assert len(queued()) == (1 if answered else 2)
    sandbox.pace("container_clusters")
    for each in queued():
        each["status"] = "CREATE_IN_PROGRESS"
    await eventually(lambda: not queued())


async def test_a_template_is_found_by_name_beyond_the_first_page(stoker, sandbox, names, monkeypatch):
    monkeypatch.setattr(sandbox.world.collections["clustertemplates"], "page_size", 1)
    model = {"coe": "kubernetes", "image": names.image, "external_network": names.external_network}
    model |= {"docker_volume_size": 3}
    await stoker.create(template(model=("ClusterTemplate", model)))
    last = await stoker.create(template(model=("ClusterTemplate", model | {"name": "last"})))
    stack = await stoker.create(template(cluster=("Cluster", {"cluster_template": "last"})))
    made = sandbox.objects("container_clusters")[await stack.physical_id("cluster")]
    assert made["cluster_template_id"] == await last.physical_id("model")
