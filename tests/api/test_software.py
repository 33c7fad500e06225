"""Software configs and deployments without a stack."""

import pytest

from tests.support.groups import heat
from tests.support.guests import Guest
from tests.support.stories import hot


async def new_config(stoker, **body):
    return (await stoker.ok("POST", "/software_configs", json=body))["software_config"]


async def test_a_deployment_reaches_a_stacks_server_and_holds_on_to_its_config(stoker):
    stack = await stoker.create(hot(server=heat("DeployedServer")))
    guest, server_id = await Guest.of(stack), await stack.physical_id("server")
    config = await new_config(stoker, name="motd", group="script", config="true", inputs=[{"name": "text"}])
    assert config["inputs"] == [{"name": "text", "type": "String"}]

    body = {"config_id": config["id"], "server_id": server_id, "action": "UPDATE", "status": "IN_PROGRESS"}
    made = (await stoker.ok("POST", "/software_deployments", json=body))["software_deployment"]
    path = f"/software_deployments/{made['id']}"
    assert await guest.offered() == [config]
    assert await stoker.ok("GET", f"/software_deployments/metadata/{server_id}") == {"metadata": [config]}
    assert await stoker.ok("GET", "/software_deployments?server_id=other") == {"software_deployments": []}
    assert (await stoker.request("DELETE", f"/software_configs/{config['id']}")).status == 400

    changed = (await stoker.ok("PUT", path, json={"status": "COMPLETE", "output_values": {"a": 1}}))[
        "software_deployment"
    ]
    assert (changed["action"], changed["status"], changed["output_values"]) == ("UPDATE", "COMPLETE", {"a": 1})

    await stoker.ok("DELETE", path)
    await stoker.ok("DELETE", f"/software_configs/{config['id']}")
    assert await guest.offered() == []
    assert (await stoker.request("GET", path)).status == 404


async def test_configs_are_paged(stoker):
    ids = [(await new_config(stoker, name=str(number)))["id"] for number in range(3)]
    page = await stoker.ok("GET", f"/software_configs?limit=1&marker={ids[0]}")
    assert [config["id"] for config in page["software_configs"]] == [ids[1]]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/software_configs", {"inputs": [{"type": "String"}]}, 400),
        ("/software_configs", {"outputs": [{"name": "a", "type": "Text"}]}, 400),
        ("/software_deployments", {"config_id": "absent"}, 400),
        ("/software_deployments", {"config_id": "ab\0sent", "server_id": "a"}, 404),
    ],
)
async def test_a_faulty_body_is_refused(stoker, path, body, status):
    assert (await stoker.request("POST", path, json=body)).status == status
