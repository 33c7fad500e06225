"""What a deployment gives its guest, and what it makes of the answer."""

import asyncio

import pytest

from tests.support.groups import heat
from tests.support.guests import Guest, deployment, inputs_of
from tests.support.stories import hot, ref
from tests.support.waiting import eventually

SERVER = heat("DeployedServer")
CONFIG = heat(
    "SoftwareConfig",
    group="script",
    config="true",
    inputs=[{"name": "port", "default": 80}, {"name": "disk", "replace_on_change": True}],
    outputs=[{"name": "result"}, {"name": "complaint", "error_output": True}],
)


def template(outputs=None, config=CONFIG, server=SERVER, **properties):
    return hot(outputs, server=server, config=config, run=deployment(**properties))


async def started(stoker, template):
    stack = await stoker.create(template, expect=None)
    return stack, await Guest.of(stack)


async def test_the_guest_gets_defaults_and_values_and_its_outputs_become_attributes(stoker):
    outputs = {"result": ["run", "result"], "code": ["run", "deploy_status_code"]}
    stack, guest = await started(stoker, template(outputs, input_values={"extra": [1]}, name="10-first"))
    config = await guest.serve("CREATE", {"result": {"a": 1}, "deploy_status_code": 0, "unasked": 1})
    await stack.wait("CREATE_COMPLETE")

    given = inputs_of(config)
    assert (config["name"], config["group"], config["config"]) == ("10-first", "script", "true")
    assert (given["port"], given["disk"], given["extra"]) == (80, None, [1])
    assert (given["deploy_stack_id"], given["deploy_resource_name"]) == (f"{stack.name}/{stack.id}", "run")
    assert await stack.outputs() == {"result": {"a": 1}, "code": 0}

    await guest.answer(config, {"result": "late", "deploy_status_code": 1})
    assert await stack.outputs() == {"result": {"a": 1}, "code": 0}

    await stack.delete()
    assert (await stoker.ok("GET", "/software_configs"))["software_configs"] == []
    assert (await stoker.ok("GET", "/software_deployments"))["software_deployments"] == []


async def test_an_output_that_the_config_does_not_declare_is_an_error(stoker):
    stack = await stoker.create(template({"wrong": ["run", "resutl"]}, signal_transport="NO_SIGNAL"))
    [output] = (await stack.show())["outputs"]
    assert "(run resutl) is incorrect" in output["output_error"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [({"deploy_status_code": 2}, "non-zero status code: 2"), ({"complaint": "no disk"}, "complaint : no disk")],
)
async def test_a_failed_create_is_made_again_by_the_next_update(stoker, answer, reason):
    stack, guest = await started(stoker, template({"stderr": ["run", "deploy_stderr"]}))
    await guest.serve("CREATE", answer | {"deploy_stderr": "boom"})
    await stack.wait("CREATE_FAILED")
    assert reason in await stack.reason()
    assert await stack.outputs() == {"stderr": "boom"}

    await stack.patch(expect=None)
    await guest.serve("CREATE")
    await stack.wait("UPDATE_COMPLETE")
    assert len(await guest.offered()) == 1


async def test_a_failed_update_only_run_is_repeated_and_not_skipped(stoker):
    stack = await stoker.create(template(actions=["UPDATE"]))
    guest, changed = await Guest.of(stack), template(actions=["UPDATE"], input_values={"port": 81})
    await stack.update(changed, expect=None)
    await guest.serve("UPDATE", {"deploy_status_code": 1})
    await stack.wait("UPDATE_FAILED")

    await stack.update(changed, expect=None)
    await guest.serve("UPDATE")
    await stack.wait("UPDATE_COMPLETE")


async def test_only_an_input_marked_so_replaces_the_deployment(stoker):
    def quiet(**values):
        return template(signal_transport="NO_SIGNAL", input_values=values)

    stack = await stoker.create(quiet(disk="a", port=1))
    guest, first = await Guest.of(stack), await stack.physical_id("run")
    await guest.next_config("CREATE")
    await stack.update(quiet(disk="a", port=2))
    await guest.next_config("UPDATE")
    assert await stack.physical_id("run") == first

    await stack.update(quiet(disk="b", port=2))
    await guest.next_config("CREATE")
    assert await stack.physical_id("run") != first


async def test_a_cancelled_wait_marks_the_deployment_failed(stoker):
    stack, guest = await started(stoker, template())
    await guest.next_config("CREATE")
    await stack.act("cancel_without_rollback", expect="CREATE_FAILED")

    async def failed():
        [shown] = (await stoker.ok("GET", "/software_deployments"))["software_deployments"]
        return shown["status"] == "FAILED"

    await eventually(failed)
    await stack.delete()


async def test_an_operator_can_end_the_wait_for_a_silent_guest(stoker):
    stack = await stoker.create(template(actions=["DELETE"]))
    guest, deployment_id = await Guest.of(stack), await stack.physical_id("run")
    await stack.delete(expect=None)
    await guest.next_config("DELETE")
    await stoker.ok("PUT", f"/software_deployments/{deployment_id}", json={"status": "COMPLETE"})
    await stack.wait("DELETE_COMPLETE", seconds=10)


async def test_a_structured_deployment_writes_its_inputs_into_the_data(stoker):
    config = heat("StructuredConfig", config={"db": [{"get_input": "host"}], "gap": {"get_input": "absent"}})
    given = {"kind": "StructuredDeployment", "signal_transport": "NO_SIGNAL", "input_values": {"host": "a"}}
    guest = await Guest.of(await stoker.create(template(config=config, **given)))
    assert (await guest.next_config("CREATE"))["config"] == {"db": ["a"], "gap": None}

    strict = await stoker.create(
        template(config=config, input_values_validate="STRICT", **given), expect="CREATE_FAILED"
    )
    assert "absent" in await strict.reason()


async def test_a_component_may_have_only_one_config_for_an_action(stoker):
    twice = heat("SoftwareComponent", configs=[{"tool": "script"}, {"tool": "script", "actions": ["UPDATE"]}])
    assert "UPDATE has more" in await stoker.refusal(hot(config=twice))


async def test_a_group_collects_the_outputs_of_each_server_and_survives_its_old_name(stoker):
    def grouped(kind):
        run = heat(kind, config=ref("config"), servers={"a": ref("server"), "b": ref("other")})
        outputs = {"stdouts": ["run", "deploy_stdouts"], "result": ["run", "result", "b"]}
        return hot(outputs, server=SERVER, other=SERVER, config=CONFIG, run=run)

    stack, guest = await started(stoker, grouped("SoftwareDeployments"))
    await guest.serve("CREATE", {"deploy_stdout": "one"})
    await (await Guest.of(stack, "other")).serve("CREATE", {"deploy_stdout": "two", "result": 2})
    await stack.wait("CREATE_COMPLETE")
    assert await stack.outputs() == {"stdouts": {"a": "one", "b": "two"}, "result": 2}

    before = await stack.physical_id("run")
    await stack.update(grouped("SoftwareDeploymentGroup"))
    assert await stack.physical_id("run") == before


@pytest.mark.parametrize("fetch", ["POLL_SERVER_CFN", "POLL_TEMP_URL", "ZAQAR_MESSAGE"])
async def test_a_guest_never_sees_its_list_shrink_while_many_deployments_arrive(stoker, sandbox, fetch):
    runs = {f"run{number}": deployment(name=f"{number:02}") for number in range(12)}
    server = heat("DeployedServer", software_config_transport=fetch)
    stack, guest = await started(stoker, hot(server=server, config=CONFIG, **runs))
    counts = []

    async def all_there():
        counts.append(len(await guest.offered()))
        return counts[-1] == 12

    await eventually(all_there)
    assert counts == sorted(counts)
    offered = await guest.offered()
    assert [config["name"] for config in offered] == [f"{number:02}" for number in range(12)]
    await asyncio.gather(*map(guest.answer, offered))
    await stack.wait("CREATE_COMPLETE", seconds=10)


async def test_a_running_agent_is_told_of_its_new_transport_and_nothing_is_left_behind(stoker, sandbox):
    def held():
        return {table: set(sandbox.world.tables[table]) for table in ("containers", "queues", "users", "projects")}

    def on(fetch):
        return template(server=heat("DeployedServer", software_config_transport=fetch), actions=["DELETE"])

    before = held()
    stack = await stoker.create(on("POLL_TEMP_URL"))
    guest = await Guest.of(stack)
    for fetch, collector in [("ZAQAR_MESSAGE", "zaqar"), ("POLL_SERVER_HEAT", "heat")]:
        await stack.update(on(fetch))
        guest.settings = (await guest.wire.collect(guest.settings))["os-collect-config"]
        assert collector in guest.settings

    await stack.delete(expect=None)
    await guest.serve("DELETE")
    await stack.wait("DELETE_COMPLETE")
    assert held() == before


async def test_servers_can_share_a_container_that_stays(stoker, sandbox):
    def server(name):
        place = {"container": f"fleet {stoker.project}", "object": f"nodes/{name}"}
        return heat("DeployedServer", software_config_transport="POLL_TEMP_URL", deployment_swift_data=place)

    stack = await stoker.create(hot(one=server("one"), two=server("two")))
    for name in ("one", "two"):
        assert await (await Guest.of(stack, name)).offered() == []
    await stack.delete()
    [container] = [it for key, it in sandbox.world.tables["containers"].items() if key.endswith(stoker.project)]
    assert container["objects"] == {}


async def test_a_repeated_answer_to_one_run_does_not_end_the_next(stoker):
    stack, guest = await started(stoker, template(actions=["CREATE", "DELETE"]))
    first = await guest.serve("CREATE")
    await stack.wait("CREATE_COMPLETE")
    await stack.delete(expect=None)
    drain = await guest.next_config("DELETE")

    await guest.answer(first)

    [running] = (await stoker.ok("GET", "/software_deployments"))["software_deployments"]
    assert (running["action"], running["status"]) == ("DELETE", "IN_PROGRESS")
    await guest.answer(drain)
    await stack.wait("DELETE_COMPLETE")
