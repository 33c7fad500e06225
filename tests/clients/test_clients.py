"""OpenStack's own clients, unmodified."""

import asyncio
import json
import os
import shlex
import subprocess

import pytest

from tests.support.processes import BIN
from tests.support.templates import NETWORK_FILE

NEW_POOL = {"start": "192.0.2.20", "end": "192.0.2.99"}


@pytest.fixture
def shell(stoker):
    """Runs a client with the variables that `stoker up` prints, and gives what it printed."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
    variables |= {"OS_AUTH_TYPE": "admin_token", "OS_ENDPOINT": stoker.endpoint, "OS_TOKEN": stoker.token}

    async def shell(line):
        program, *arguments = shlex.split(line)
        outcome = await asyncio.to_thread(
            subprocess.run, [BIN / program, *arguments], env=variables, capture_output=True, text=True
        )
        assert outcome.returncode == 0, outcome.stdout + outcome.stderr
        return outcome.stdout

    return shell


async def test_the_openstack_command_takes_a_stack_through_its_life(shell, stoker, cloud):
    async def openstack(line):
        return json.loads(await shell(f"openstack {line} -f json"))

    assert "CREATE_COMPLETE" in await shell(f"openstack stack create --wait --poll 1 -t {NETWORK_FILE} web")
    stack = await stoker.stack("web")
    await shell(f"""openstack stack update --existing --parameter 'pool={json.dumps(NEW_POOL)}' web""")
    await stack.wait("UPDATE_COMPLETE")
    subnet = await cloud.get("network", f"/subnets/{await stack.physical_id('subnet')}")
    assert subnet["subnet"]["allocation_pools"] == [NEW_POOL]

    shown, resources, events, output, types = await asyncio.gather(
        openstack("stack show web"),
        openstack("stack resource list web"),
        openstack("stack event list web"),
        openstack("stack output show web web_address"),
        openstack("orchestration resource type list"),
    )
    assert (shown["id"], shown["stack_status"]) == (stack.id, "UPDATE_COMPLETE")
    assert {each["resource_name"] for each in resources} == {"network", "subnet", "web_port", "database_port"}
    assert (events[-1]["resource_name"], events[-1]["resource_status"]) == ("web", "UPDATE_COMPLETE")
    assert output["output_value"] == (await stack.outputs())["web_address"]
    assert {"Resource Type": "OS::Neutron::Net"} in types

    await shell("openstack stack delete --yes --wait web")
    assert await stack.status() == "DELETE_COMPLETE"


async def test_the_heat_command(shell, stoker):
    heat = f"heat --os-no-client-auth --heat-url {stoker.endpoint} --os-auth-token {stoker.token}"
    assert "web" in await shell(f"{heat} stack-create -f {NETWORK_FILE} web")
    stack = await (await stoker.stack("web")).wait("CREATE_COMPLETE")
    assert await stack.physical_id("web_port") in await shell(f"{heat} resource-list web")


async def test_the_sdk(stoker):
    def story():
        from keystoneauth1 import session, token_endpoint
        from openstack.connection import Connection

        proxy = Connection(session=session.Session(token_endpoint.Token(stoker.endpoint, stoker.token))).orchestration
        documents = proxy.read_env_and_templates(template_file=str(NETWORK_FILE))
        assert "cidr" in proxy.validate_template(documents["template"]).parameters

        stack = proxy.create_stack(name="web", tags=["blue"], **documents)
        stack = proxy.wait_for_status(stack, "CREATE_COMPLETE", ["CREATE_FAILED"], interval=0.1, wait=120)
        assert [each.name for each in proxy.stacks(tags=["blue"])] == ["web"]
        assert {each["output_key"] for each in proxy.find_stack("web").outputs} == {"web_address", "database_address"}
        assert {each.status for each in proxy.resources(stack)} == {"CREATE_COMPLETE"}
        assert list(proxy.stack_events(stack, sort_dir="asc"))[-1].resource_status == "CREATE_COMPLETE"
        assert "subnet" in proxy.get_stack_template(stack).resources

        proxy.update_stack(proxy.get_stack(stack.id), parameters={"pool": NEW_POOL}, **documents)
        proxy.wait_for_status(proxy.get_stack(stack.id), "UPDATE_COMPLETE", ["UPDATE_FAILED"], interval=0.1, wait=120)
        proxy.delete_stack(stack)
        proxy.wait_for_delete(stack, interval=0.1, wait=120)
        assert proxy.find_stack("web") is None

    await asyncio.to_thread(story)
