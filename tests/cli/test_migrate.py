"""`stoker migrate`, against a stand-in for Heat that answers in the shapes of the real one."""

import uuid
from collections import Counter
from functools import partial
from urllib.parse import quote, urlencode

import pytest
from aiohttp import web

from stoker.resources.guests.credentials import sign
from tests.support.groups import members
from tests.support.plans import objects, plan
from tests.support.processes import run, variables
from tests.support.stories import attr, net, ref, resource, surviving, template
from tests.support.waiting import eventually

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
LAST_LOOK = "export", 3  # after one to examine the stack, and one to take it over


class Heat:
    def __init__(self, project, network):
        self.id, self.child, config, derived, deployment = (str(uuid.uuid4()) for _ in range(5))
        self.key, self.abandons, self.status, self.parent = uuid.uuid4().hex, True, "CREATE_COMPLETE", None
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
        self.outputs = {"word": "generated", "said": "done", "arn": self.arn}
        self.asked = Counter()  # by the last word of the path
        self.meanwhile = {}  # what happens when, say, ("export", 2) is asked for
        self.answers = {
            "snapshots": {"snapshots": []},
            "resources": {"resources": []},
            "software_deployments": {"software_deployments": [{"id": deployment, **ran}]},
            "software_configs": {"software_configs": [{"id": config}, {"id": derived}]},
            **{each: {"software_config": {"id": each, "config": "true"}} for each in (config, derived)},
        }

    async def serve(self, request):
        last = request.path.rpartition("/")[2]
        self.asked[last] += 1
        if happening := self.meanwhile.get((last, self.asked[last])):
            happening()
        if last in ("export", "abandon"):
            if not self.abandons:
                return web.json_response({"error": {"message": "Stack Abandon is not supported."}}, status=400)
            self.status = "DELETE_COMPLETE" if last == "abandon" else self.status
            return web.json_response(self.export)
        if last in ("app", self.id):
            shown = {"stack_name": "app", "id": self.id, "stack_status": self.status, "tags": ["old"]}
            shown["outputs"] = [{"output_key": key, "output_value": value} for key, value in self.outputs.items()]
            return web.json_response(
                {"stack": shown | {"timeout_mins": 7, "disable_rollback": True, "parent": self.parent}}
            )
        answer = self.answers.get(request.path.partition("/stacks/")[2]) or self.answers.get(last, 404)
        return web.Response(status=answer) if isinstance(answer, int) else web.json_response(answer)


@pytest.fixture
async def stoker(start_stoker):
    return await start_stoker(abandon_and_adopt=True)


@pytest.fixture
async def heat(stoker, sandbox, cloud):
    network = (await cloud.post("network", "/networks", {"network": {"name": "theirs"}}))["network"]["id"]
    heat = Heat(stoker.project, network)
    runner = web.ServerRunner(web.Server(heat.serve))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    heat.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield heat
    await runner.cleanup()


def command(stoker, heat):
    given = variables({"url": stoker.url, "token": stoker.token, "project": stoker.project})
    return ["migrate", "--from", heat.url, "--from-cloud", "sandbox", "--yes"], given


@pytest.fixture
def migrate(stoker, heat):
    arguments, given = command(stoker, heat)
    return partial(run, "stoker", *arguments, env=given)


async def test_a_tree_comes_over_with_its_ids_values_and_signed_urls(stoker, heat, migrate, cloud):
    outcome = await migrate("app")

    assert (outcome.returncode, heat.status) == (0, "DELETE_COMPLETE"), outcome.stderr
    steps = ["adopting 6 resources", "comparing with Heat and the cloud", "waiting for Heat to let go"]
    assert outcome.stdout.splitlines() == [f"app  {each}" for each in ("can be taken over", *steps, "migrated")]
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


async def test_groups_come_over_with_what_the_export_leaves_out(stoker, heat, migrate):
    word = {"type": "OS::Heat::RandomString"}
    none, fleet = str(uuid.uuid4()), str(uuid.uuid4())
    groups = {
        "none": resource("OS::Heat::ResourceGroup", count=0, resource_def=word),
        "fleet": resource("OS::Heat::AutoScalingGroup", min_size=1, max_size=2, resource=word),
    }
    words = {name: {"name": name, "resource_data": {"value": name}, **HEALTHY} for name in ("new", "old")}
    heat.export["template"] = template({"words": attr("fleet", "outputs_list", "value")}, **groups)
    heat.export["resources"] = {"none": {}, "fleet": {"name": "app-fleet", "id": fleet, "resources": words, **HEALTHY}}
    heat.outputs = {"words": ["old", "new"]}
    heat.answers |= {
        none: {"stack": {"stack_name": "app-none", "id": none, "stack_status": "CREATE_COMPLETE"}},
        f"app/{heat.id}/resources": listing(groups, none=none, fleet=fleet),
        f"app/{heat.id}/resources/none": {"resource": {"attributes": {"removed_rsrc_list": ["0"]}}},
        f"app-fleet/{fleet}/resources": listing({"old": word, "new": word}, old="old", new="new"),
    }

    outcome = await migrate("app")

    assert outcome.returncode == 0, outcome.stderr
    stack = await stoker.stack("app")
    assert (await stack.physical_id("none"), await stack.outputs()) == (none, {"words": ["old", "new"]})
    groups["none"]["properties"]["count"] = 1
    await stack.update(template(**groups))
    assert list(await members(stack, "none")) == ["1"]


def listing(definitions, **ids):
    """Oldest first."""
    return {
        "resources": [
            {"resource_name": name, "resource_type": definitions[name]["type"], "physical_resource_id": own}
            | {"resource_status": "CREATE_COMPLETE", "creation_time": f"2020-01-0{day}T00:00:00Z"}
            for day, (name, own) in enumerate(ids.items(), 1)
        ]
    }


async def test_an_inexact_takeover_is_undone_and_can_be_repeated(stoker, heat, migrate, cloud):
    await cloud.put("network", f"/networks/{heat.ids['net']}", {"network": {"name": "changed by hand"}})
    heat.outputs["said"] = "other"

    outcome = await migrate("app")

    assert (outcome.returncode, heat.status) == (1, "CREATE_COMPLETE")
    assert outcome.stdout.endswith("app  not migrated\n")
    assert "app: The plan would update inner/net: name" in outcome.stderr
    assert "app: The output said differs between Heat and Stoker." in outcome.stderr
    assert (await stoker.ok("GET", "/stacks"))["stacks"] == []
    assert (await migrate("app", "--accept-differences")).returncode == 0
    assert (await objects(await stoker.stack("app")))["inner/net"] == heat.ids["net"]


@pytest.mark.parametrize("heat_got_the_request", [False, True])
async def test_a_run_that_is_killed_while_both_hold_the_stack_is_finished_by_the_next(
    stoker, heat, migrate, processes, cloud, heat_got_the_request
):
    arguments, given = command(stoker, heat)
    first = processes.start(*arguments, "app", env=given)
    heat.meanwhile[("abandon", 1) if heat_got_the_request else LAST_LOOK] = first.kill
    await eventually(lambda: not first.alive)
    stack = await stoker.stack("app")
    assert (await stack.status(), heat.asked["abandon"]) == ("ADOPT_COMPLETE", heat_got_the_request)
    await stoker.ok("PUT", f"{stack.path}/protection?path=inner/net")

    outcome = await migrate("app")

    assert (outcome.returncode, heat.status, heat.asked["abandon"]) == (0, "DELETE_COMPLETE", 1), outcome.stderr
    assert await objects(stack) == {"inner": heat.child} | {f"inner/{name}": own for name, own in heat.ids.items()}
    assert await stack.outputs() == {"word": "generated", "said": "done", "arn": heat.arn}
    assert (await stoker.ok("GET", f"{stack.path}/protection"))["protected"] == ["inner/net"]
    assert await surviving(cloud, heat.ids["net"])


async def test_stoker_keeps_an_inexact_takeover_if_heat_has_begun_to_let_go(stoker, heat, migrate):
    heat.meanwhile[LAST_LOOK] = partial(setattr, heat, "status", "DELETE_IN_PROGRESS")

    outcome = await migrate("app")

    assert (outcome.returncode, "so Stoker keeps it" in outcome.stderr) == (1, True), outcome.stderr
    assert await (await stoker.stack("app")).status() == "ADOPT_COMPLETE"


async def test_heat_is_not_told_to_let_go_of_a_stack_whose_delete_failed_after_it_was_examined(heat, migrate):
    heat.meanwhile["export", 1] = partial(setattr, heat, "status", "DELETE_FAILED")

    outcome = await migrate("app")

    assert (outcome.returncode, "has not been taken over" in outcome.stderr) == (1, True), outcome.stderr
    assert heat.asked["abandon"] == 0


async def test_it_stops_first_where_heat_cannot_abandon(stoker, heat, migrate):
    heat.abandons = False

    assert "enable_stack_abandon" in (await migrate("app")).stderr
    assert (await stoker.ok("GET", "/stacks"))["stacks"] == []


async def test_an_obstacle_names_its_stack_and_the_others_are_examined_but_not_moved(stoker, heat, migrate):
    heat.export["status"] = "FAILED"
    heat.meanwhile["export", 2] = partial(heat.export.update, HEALTHY)  # the second stack that it is asked about

    outcome = await migrate("app", heat.id)

    assert outcome.stdout.splitlines() == ["app  cannot be taken over", "app  can be taken over"]
    assert (outcome.returncode, "app: The stack is CREATE_FAILED" in outcome.stderr) == (1, True), outcome.stderr
    assert (heat.asked["abandon"], (await stoker.ok("GET", "/stacks"))["stacks"]) == (0, [])


async def test_a_failed_takeover_that_was_rolled_back_does_not_count_as_one(stoker, heat, migrate, cloud):
    await cloud.delete("network", f"/networks/{heat.ids['net']}")
    await stoker.ok("POST", "/takeovers", json={"export": heat.export, "disable_rollback": False})
    await (await stoker.stack("app")).wait("ROLLBACK_COMPLETE")
    heat.status = "DELETE_FAILED"

    assert (await migrate("app")).returncode == 1
    assert heat.asked["abandon"] == 0


async def test_of_all_that_heat_lists_for_an_admin_only_the_projects_own_are_taken(heat, migrate, cloud):
    own = (await cloud.account()).project_id
    heat.answers["stacks"] = {"stacks": [{"id": "foreign", "project": "another"}, {"id": heat.id, "project": own}]}

    outcome = await migrate("--dry-run")

    assert (outcome.returncode, outcome.stdout.splitlines()[0]) == (0, "app  can be taken over"), outcome.stderr
    assert heat.asked["foreign"] == 0


async def test_a_nested_stack_is_not_taken_from_its_parent(heat, migrate):
    heat.parent = str(uuid.uuid4())

    assert "name its root" in (await migrate("app")).stderr
    assert heat.status == "CREATE_COMPLETE"


@pytest.mark.parametrize(("history", "complaint"), [({"revisions": []}, "is a Stoker"), (503, "503")])
async def test_a_stack_is_never_taken_from_a_stoker(heat, migrate, history, complaint):
    heat.answers["history"] = history

    assert complaint in (await migrate("app")).stderr
    assert heat.status == "CREATE_COMPLETE"
