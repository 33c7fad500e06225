from tests.support.optional import ref, writer

template = writer("Magnum")


def cluster(names, **properties):
    model = {"coe": "kubernetes", "image": names.image, "external_network": names.external_network}
    return template(
        {"nodes": ["cluster", "node_count"]},
        model=("ClusterTemplate", model),
        cluster=("Cluster", {"cluster_template": ref("model"), **properties}),
    )


async def test_an_update_waits_for_magnum_to_act_and_reports_what_it_refuses(stoker, sandbox, names):
    stack = await stoker.create(cluster(names))
    sandbox.pace("container_clusters", ready=0.2)
    await stack.update(cluster(names, node_count=3, create_timeout=5))
    assert await stack.outputs() == {"nodes": 3}
    await stack.update(cluster(names, node_count=3, master_count=3), expect="UPDATE_FAILED")
    assert "master_count" in await stack.reason()
