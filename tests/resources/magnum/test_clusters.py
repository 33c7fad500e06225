from tests.support.optional import drifted, ref, writer

template = writer("Magnum")


def cluster(names, **properties):
    model = {"coe": "kubernetes", "image": names.image, "external_network": names.external_network}
    model |= {"docker_volume_size": 3, "http_proxy": ""}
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
