"""`stoker migrate`, against a stand-in for Heat that answers in the shapes of the real one."""

import uuid
from urllib.parse import quote, urlencode

import pytest
from aiohttp import web

from stoker.resources.guests.credentials import sign
from tests.support.plans import objects, plan
from tests.support.processes import run, variables
from tests.support.stories import attr, net, ref, resource, surviving, template

INNER = template(
    {"word": attr("word", "value"), "said": attr("deploy", "result")},
    net=net(name="theirs"),
    word=resource("OS::Heat::RandomString"),
    config=resource("OS::Heat::SoftwareConfig", config="true", outputs=[{"name": "result"}]),
    deploy=resource("OS::Heat::SoftwareDeployment", config=ref("config"), server="a-machine"),
    handle=resource("AWS::CloudFormation::WaitConditionHandle"),
)
OUTER = template(
    {"word": attr("inner", "word"), "said": attr("inner", "said"), "arn": ref("inner")}, inner=resource("inner.yaml")
)
HEALTHY = {"action": "CREATE", "status": "COMPLETE"}


class Heat:
    def __init__(self, project, network):
        self.id, self.child, config, derived, deployment = (str(uuid.uuid4()) for _ in range(5))
        self.key, self.abandons, self.status = uuid.uuid4().hex, True, "CREATE_COMPLETE"
        self.arn = f"arn:openstack:heat::{project}:stacks/app-inner-zprqc4rjumsh/{self.child}"
        self.ids = {"net": network, "word": "app-word", "config": config, "deploy": deployment, "handle": "user"}
        data = {"word": {"value": "generated"}, "handle": {"access_key": self.key, "secret_key": "secret"}}
        below = {
            name: {"name": name, "resource_id": own, "resource_data": data.get(name, {}), "metadata": {}, **HEALTHY}
            for name, own in self.ids.items()
        }
        inner = {"name": "app-inner-zprqc4rjumsh", "id": self.child, "resources": below, **HEALTHY}
        documents = {"template": OUTER, "files": {"inner.yaml": INNER}, "project_id": project}
        self.export = {"name": "app", "id": self.id, "resources": {"inner": inner}, **documents, **HEALTHY}
        ran = {"server_id": "a-machine", "config_id": derived, "output_values": {"result": "done"}, **HEALTHY}
        self.answers = {
            "snapshots": {"snapshots": []},
            "resources": {"resources": []},
            "software_deployments": {"software_deployments": [{"id": deployment, **ran}]},
            "software_configs": {"software_configs": [{"id": config}, {"id": derived}]},
            **{each: {"software_config": {"id": each, "config": "true"}} for each in (config, derived)},
        }

    async def serve(self, request):
        last = request.path.rpartition("/")[2]
        if last in ("export", "abandon"):
            if not self.abandons:
                return web.json_response({"error": {"message": "Stack Abandon is not supported."}}, status=400)
            self.status = "DELETE_COMPLETE" if last == "abandon" else self.status
            return web.json_response(self.export)
        if last in ("app", self.id):
            outputs = {"word": "generated", "said": "done", "arn": self.arn}
            shown = {"stack_name": "app", "id": self.id, "stack_status": self.status, "tags": ["old"]}
            shown["outputs"] = [{"output_key": key, "output_value": value} for key, value in outputs.items()]
            return web.json_response({"stack": shown | {"timeout_mins": 7, "disable_rollback": True}})
        return web.json_response(self.answers.get(last), status=200 if last in self.answers else 404)


@pytest.fixture
async def story(start_stoker, sandbox, cloud):
    stoker = await start_stoker(abandon_and_adopt=True)
    network = (await cloud.post("network", "/networks", {"network": {"name": "theirs"}}))["network"]["id"]
    heat = Heat(stoker.project, network)
    runner = web.ServerRunner(web.Server(heat.serve))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()

    source = f"http://127.0.0.1:{runner.addresses[0][1]}"

    async def migrate(*flags):
        given = variables({"url": stoker.url, "token": stoker.token, "project": stoker.project})
        return await run("stoker", "migrate", "app", "--from", source, "--from-cloud", "sandbox", *flags, env=given)

    yield stoker, heat, migrate
    await runner.cleanup()


async def test_a_tree_comes_over_with_its_ids_values_and_signed_urls(story, cloud):
    stoker, heat, migrate = story

    outcome = await migrate("--yes")

    assert (outcome.returncode, heat.status) == (0, "DELETE_COMPLETE"), outcome.stderr
    stack = await stoker.stack(heat.id)
    assert await objects(stack) == {"inner": heat.child} | {f"inner/{name}": own for name, own in heat.ids.items()}
    assert await stack.outputs() == {"word": "generated", "said": "done", "arn": heat.arn}
    assert not (await plan(stack, existing=True))["changed"]

    path, host = f"/v1/waitcondition/{heat.arn}/resources/handle", "heat.example:8000"
    query = [("AWSAccessKeyId", heat.key), ("SignatureMethod", "HmacSHA256"), ("SignatureVersion", "2")]
    url = f"{quote(path)}?{urlencode([*query, ('Signature', sign('secret', 'PUT', host, path, query))])}"
    signal = {"UniqueId": "1", "Status": "SUCCESS", "Reason": "", "Data": ""}
    await stoker.ok("PUT", url, json=signal, headers={"Host": host}, token=False)

    await stack.delete()
    assert await surviving(cloud, heat.ids["net"]) == set()


async def test_an_inexact_takeover_is_undone_and_can_be_repeated(story, cloud):
    stoker, heat, migrate = story
    await cloud.put("network", f"/networks/{heat.ids['net']}", {"network": {"name": "changed by hand"}})

    outcome = await migrate("--yes")

    assert (outcome.returncode, heat.status) == (1, "CREATE_COMPLETE")
    assert "update inner/net: name" in outcome.stderr
    assert (await stoker.ok("GET", "/stacks"))["stacks"] == []
    assert (await migrate("--yes", "--accept-differences")).returncode == 0
    assert (await objects(await stoker.stack("app")))["inner/net"] == heat.ids["net"]


async def test_it_stops_first_where_heat_cannot_abandon(story):
    stoker, heat, migrate = story
    heat.abandons = False

    assert "enable_stack_abandon" in (await migrate("--yes")).stderr
    assert (await stoker.ok("GET", "/stacks"))["stacks"] == []


async def test_a_stack_is_never_taken_from_a_stoker(story):
    _, heat, migrate = story
    heat.answers["history"] = {"revisions": []}

    assert "is a Stoker" in (await migrate("--yes")).stderr
    assert heat.status == "CREATE_COMPLETE"


async def test_no_takeover_gets_the_id_of_another_stack(story):
    stoker, heat, _ = story
    other = await stoker.as_project().create(template())
    heat.export["resources"]["inner"]["id"] = other.id

    answers = [
        await stoker.request("POST", "/takeovers", json={"export": heat.export | own})
        for own in ({}, {"id": other.id, "resources": {}})
    ]

    assert [answer.status for answer in answers] == [409, 409]
    assert await other.status() == "CREATE_COMPLETE"
