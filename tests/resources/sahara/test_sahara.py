import uuid

import pytest

from stoker.resources.cloud.services import url_of
from stoker.resources.lookups import resolve
from stoker.resources.outcomes import Transient
from stoker.resources.registry import find_type
from tests.support.optional import drifted, exists, physical_ids, require, writer
from tests.support.stories import ref

template = writer("Sahara")
SAHARA = "data-processing"
FAKE = {"plugin_name": "fake", "hadoop_version": "0.1"}
PATHS = {"group": "node-group-templates", "layout": "cluster-templates", "cluster": "clusters"}


@pytest.fixture(autouse=True)
async def sahara(cloud):
    await require(cloud, SAHARA)


@pytest.fixture
def templates(names):
    def templates(count=1, layout=None, **group):
        groups = [{"name": "all", "count": count, "node_group_template_id": ref("group")}]
        group = {"flavor": names.flavor, "node_processes": ["namenode", "jobtracker"], **group}
        return {
            "group": ("NodeGroupTemplate", FAKE | group),
            "layout": ("ClusterTemplate", FAKE | {"node_groups": groups, **(layout or {})}),
        }

    return templates


@pytest.fixture
def cluster(names):
    given = {"cluster_template_id": ref("layout"), "image": "sahara-fake", "neutron_management_network": names.network}
    return "Cluster", FAKE | given


def job_parts(**job):
    account = {"user": "someone", "password": "their-secret"}
    return {
        "script": ("JobBinary", {"url": "swift://jobs/count.pig", "credentials": account}),
        "source": ("DataSource", {"type": "swift", "url": "swift://data/in", "credentials": account}),
        "sink": ("DataSource", {"type": "hdfs", "url": "/out"}),
        "job": ("Job", {"type": "Pig", "mains": [ref("script")], **job}),
    }


async def left_of(cloud, ids):
    return [name for name in PATHS if await exists(cloud, SAHARA, f"/{PATHS[name]}/{ids[name]}")]


async def test_a_cluster_runs_a_job_and_is_gone_before_its_templates_go(stoker, cloud, templates, cluster):
    """Sahara refuses to delete a template that a cluster still uses."""
    run = {"cluster": ref("cluster"), "input": ref("source"), "output": ref("sink")}
    outputs = {"status": ["cluster", "status"], "runs": ["job", "executions"], "url": ["job", "default_execution_url"]}
    stack = await stoker.create(
        template(outputs, **templates(), cluster=cluster, **job_parts(default_execution_data=run))
    )
    ids, shown = await physical_ids(stack), await stack.outputs()
    assert (shown["status"], shown["runs"]) == ("Active", [])
    assert "their-secret" not in str(await stack.events())
    assert not await drifted(stack)

    await stack.signal("job")
    assert (await stoker.request("POST", shown["url"], token=False)).status == 200
    runs = (await stack.outputs())["runs"]
    assert [(each["cluster_id"], each["input_id"]) for each in runs] == [(ids["cluster"], ids["source"])] * 2
    await stack.delete()
    assert await left_of(cloud, ids) == []
    assert not await exists(cloud, SAHARA, f"/jobs/{ids['job']}")


async def test_no_template_is_asked_to_go_while_the_cluster_lingers(stoker, sandbox, templates, cluster):
    stack = await stoker.create(template(**templates(), cluster=cluster))
    sandbox.pace("sahara_clusters", gone=0.5)
    sandbox.calls.clear()
    sandbox.fail("DELETE", SAHARA, 502, times=None, acts=True)  # the answer of Sahara's own server is unreadable
    await stack.delete()
    story = [(call.method, call.path.split("/")[1], call.status) for call in sandbox.calls_to("*", SAHARA)]
    assert ("GET", "clusters", 200) in story
    assert story.index(("GET", "clusters", 404)) < story.index(("DELETE", "cluster-templates", 502))
    assert [path for method, path, _ in story if method == "DELETE"] == [*reversed(PATHS.values())]


async def test_a_delete_that_sahara_silently_gave_up_is_sent_again(stoker, sandbox, templates, cluster, monkeypatch):
    monkeypatch.setattr("stoker.resources.sahara.cluster.ASK_AGAIN_SECONDS", 0.2)
    stack = await stoker.create(template(**templates(), cluster=cluster))
    sandbox.objects("sahara_clusters")[await stack.physical_id("cluster")]["status"] = "Deleting"
    sandbox.fail("DELETE", f"{SAHARA}/clusters/", 502)
    await stack.delete()
    assert [call.status for call in sandbox.calls_to("DELETE", f"{SAHARA}/clusters/")] == [502, 204]


def test_a_garbled_answer_about_a_vanishing_cluster_is_asked_for_again():
    with pytest.raises(Transient):
        find_type("OS::Sahara::Cluster").unwrap("<Response 141 bytes [404 NOT FOUND]>")


async def test_a_cluster_that_ends_in_error_fails_the_stack_and_is_deleted(stoker, cloud, templates, cluster):
    stack = await stoker.create(template(**templates(flavor="lab.unbootable"), cluster=cluster), expect="CREATE_FAILED")
    ids = await physical_ids(stack)
    assert 'status Error due to "Creating cluster failed' in await stack.reason()
    await stack.delete()
    assert await left_of(cloud, ids) == []


async def test_a_cluster_that_sahara_refuses_and_yet_keeps_is_not_leaked(stoker, sandbox, cloud, templates, cluster):
    stack = await stoker.create(template(**templates(count=101), cluster=cluster), expect="CREATE_FAILED")
    ids = await physical_ids(stack)
    assert "Quota exceeded" in await stack.reason()
    await stack.delete()
    assert await left_of(cloud, ids) == []


async def test_templates_change_in_place_and_a_replacement_takes_over_the_name(stoker, cloud, names, templates):
    name = f"t{uuid.uuid4().hex[:8]}"
    first = {"volumes_per_node": 1, "volumes_size": 1, "floating_ip_pool": names.external_network, "description": "Old"}
    layout = {"name": name, "default_image_id": "sahara-fake", "anti_affinity": ["namenode"]}
    outputs = {"group": ["group", "show"], "layout": ["layout", "show"]}
    stack = await stoker.create(template(outputs, **templates(1, layout, **first)))
    ids = await physical_ids(stack)
    assert (await stack.outputs())["group"]["description"] == "Old"
    assert not await drifted(stack)

    await stack.update(template(outputs, **templates(3, {"name": name}, flavor=names.larger_flavor)))
    shown = await stack.outputs()
    assert await physical_ids(stack) == ids
    assert shown["group"]["flavor_id"] == await resolve(cloud, "nova.flavor", names.larger_flavor)
    assert [shown["group"][field] for field in ("volumes_per_node", "floating_ip_pool", "description")] == [0, None, ""]
    assert (shown["layout"]["node_groups"][0]["count"], shown["layout"]["default_image_id"]) == (3, None)

    await stack.update(template(outputs, **templates(3, {"name": name, "use_autoconfig": False})))
    shown = (await stack.outputs())["layout"]
    assert (shown["name"], shown["use_autoconfig"]) == (name, False)
    assert not await exists(cloud, SAHARA, f"/cluster-templates/{ids['layout']}")


async def test_a_protected_job_stays_until_that_is_lifted(stoker, cloud):
    stack = await stoker.create(template(**job_parts(is_protected=True)))
    await stack.delete(expect="DELETE_FAILED")
    assert "protected" in await stack.reason()
    await cloud.patch(SAHARA, f"/jobs/{await stack.physical_id('job')}", {"is_protected": False})
    await stack.delete()


async def test_a_job_and_its_files_change_in_place(stoker):
    outputs = {
        "job": ["job", "show", "description"],
        "script": ["script", "show", "url"],
        "sink": ["sink", "show", "url"],
    }
    stack = await stoker.create(template(outputs, **job_parts()))
    ids, changed = await physical_ids(stack), job_parts(description="Counts")
    changed["script"][1]["url"], changed["sink"][1]["url"] = "swift://jobs/other.pig", "/elsewhere"
    await stack.update(template(outputs, **changed))
    assert await physical_ids(stack) == ids
    assert await stack.outputs() == {"job": "Counts", "script": "swift://jobs/other.pig", "sink": "/elsewhere"}
    refused = await stoker.request("POST", f"{stack.path}/resources/job/signal", json={"clutser": "x"})
    assert (refused.status, "give a map with cluster" in refused.text) == (400, True)


async def test_an_image_is_registered_retagged_and_unregistered_but_never_deleted(stoker, cloud, templates):
    body = {"name": f"i{uuid.uuid4().hex[:8]}", "disk_format": "raw", "container_format": "bare"}
    image = (await cloud.post("image", "/images", body))["id"]

    def design(user, *tags):
        registry = ("ImageRegistry", {"image": body["name"], "username": user, "tags": ["fake", "0.1", *tags]})
        return template({"shown": ["registry", "show"]}, registry=registry, **templates(image_id=ref("registry")))

    try:
        stack = await stoker.create(design("first", "old"))
        await stack.update(design("second", "new"))
        shown = (await stack.outputs())["shown"]
        assert (shown["username"], shown["description"], {*shown["tags"]}) == ("second", "", {"fake", "0.1", "new"})
        assert not await drifted(stack)
        await stack.delete()
        assert image not in [each["id"] for each in await cloud.list(SAHARA, "/images", "images")]
        assert await exists(cloud, "image", f"/images/{image}")
    finally:
        await cloud.delete("image", f"/images/{image}")


async def test_a_job_s_runs_go_with_it(stoker, cloud, sandbox, templates, cluster):
    stack = await stoker.create(template(**templates(), cluster=cluster, **job_parts()))
    ids = await physical_ids(stack)
    await stack.signal("job", {"cluster": ids["cluster"], "input": ids["source"], "args": ["quick"]})
    [run] = [run for run in sandbox.objects("job_executions").values() if run["job_id"] == ids["job"]]
    assert run["job_configs"] == {"args": ["quick"]}
    await stack.update(template(**templates(), cluster=cluster))
    assert not await exists(cloud, SAHARA, f"/job-executions/{run['id']}")


async def test_sahara_is_called_with_the_caller_s_own_token_while_that_is_good(
    start_stoker, sandbox, templates, cluster
):
    """It makes a trust for each cluster, which Keystone refuses to a token that comes from one."""
    stoker = await start_stoker(auth="keystone")
    stack = await stoker.create(template(**templates(), cluster=cluster))
    assert {call.headers["X-Auth-Token"] for call in sandbox.calls_to("POST", SAHARA)} == {stoker.token}

    held = sandbox.hold("DELETE", f"{SAHARA}/clusters/")
    await stack.delete(expect=None)
    await held.reached.wait()
    del sandbox.objects("tokens")[stoker.token]
    held.release()
    await stack.wait("DELETE_COMPLETE")


async def test_lost_replies_make_nothing_twice(stoker, sandbox, templates, cluster):
    tables = ("node_group_templates", "cluster_templates", "sahara_clusters", "job_binaries", "data_sources", "jobs")
    before = {table: len(sandbox.objects(table)) for table in tables}
    sandbox.drop_reply("POST", SAHARA, times=7)
    stack = await stoker.create(template(**templates(), cluster=cluster, **job_parts()))
    assert len(sandbox.calls_to("POST", SAHARA)) == 7
    await stack.delete()
    assert {table: len(sandbox.objects(table)) for table in tables} == before


@pytest.mark.parametrize("root", ["", "/v1.1", "/v1.1/project"])
def test_an_endpoint_need_not_name_the_version(root):
    url = url_of("data-processing", f"https://sahara.invalid{root}", "/plugins")
    assert url == f"https://sahara.invalid{root or '/v1.1'}/plugins"
