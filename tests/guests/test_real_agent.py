"""The agent that real images carry. It is given one collector, since its defaults call the metadata address."""

import asyncio
import json

import pytest
from heatclient.client import Client as HeatClient
from keystoneclient.v3.client import Client as KeystoneClient

from tests.support.groups import heat
from tests.support.guests import Guest, deployment, inputs_of
from tests.support.processes import run
from tests.support.stories import hot


def signal_with_openstack_clients(given, outputs):
    login = {name: given[f"deploy_{name}"] for name in ("auth_url", "user_id", "password", "project_id")}
    keystone = KeystoneClient(**login)
    endpoint = keystone.service_catalog.url_for(
        service_type="orchestration", endpoint_type="publicURL", region_name=given["deploy_region_name"]
    )
    client = HeatClient("1", endpoint, token=keystone.auth_token)
    client.resources.signal(given["deploy_stack_id"], given["deploy_resource_name"], data=outputs)


@pytest.mark.cloud
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("collector", ["cfn", "heat"])
async def test_os_collect_config_fetches_a_deployment_and_a_signal_completes_it(stoker, tmp_path, collector):
    template = hot(
        {"stdout": ["run", "deploy_stdout"]},
        server=heat("DeployedServer", software_config_transport=f"POLL_SERVER_{collector.upper()}"),
        config=heat("SoftwareConfig", group="script", config="echo '<é & more>'"),
        run=deployment(signal_transport=f"{collector.upper()}_SIGNAL"),
    )
    stack = await stoker.create(template, expect=None)
    guest = await Guest.of(stack)
    await guest.next_config("CREATE")
    settings = tmp_path / "os-collect-config.conf"
    settings.write_text(f"[{collector}]\n" + "".join(f"{k} = {v}\n" for k, v in guest.settings[collector].items()))

    folders = ["--cachedir", tmp_path / "cache", "--backup-cachedir", tmp_path / "backup"]
    done = await run("os-collect-config", "--config-file", settings, *folders, "--one-time", "--print", collector)
    assert done.returncode == 0, done.stderr
    [config] = json.loads(done.stdout)[collector]["deployments"]
    assert config["config"] == "echo '<é & more>'"

    given, outputs = inputs_of(config), {"deploy_stdout": "hello", "deploy_status_code": 0}
    if collector == "cfn":
        await stoker.ok(given["deploy_signal_verb"], given["deploy_signal_id"], json=outputs, token=False)
    else:
        await asyncio.to_thread(signal_with_openstack_clients, given, outputs)
    await stack.wait("CREATE_COMPLETE")
    assert await stack.outputs() == {"stdout": "hello"}
