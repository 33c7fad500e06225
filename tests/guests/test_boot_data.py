"""The user data that servers boot with. Nothing in it is run.

cloud-init is not on PyPI. Set STOKER_TEST_CLOUD_INIT to a folder that holds its `cloudinit` package, and its own
parser reads the three formats in place of Python's.
"""

import email
import json
import os
from urllib.parse import unquote

import pytest
import yaml

from stoker.resources.guests import boot
from tests.support.groups import heat
from tests.support.guests import nova_server
from tests.support.stories import hot, ref

SCRIPT = "#!/bin/sh\necho 'é'\n"
PARTS = {
    "settings": heat("CloudConfig", cloud_config={"packages": ["jq"]}),
    "script": heat("SoftwareConfig", config=SCRIPT),
    "inner": heat("MultipartMime", parts=[{"config": ref("script"), "subtype": "x-shellscript", "filename": "go.sh"}]),
    "mime": heat(
        "MultipartMime",
        parts=[{"config": ref("settings"), "subtype": "cloud-config"}, {"config": ref("inner"), "type": "multipart"}],
    ),
}


@pytest.fixture
def read(monkeypatch):
    """Gives the type, file name and text of each part."""
    parse = email.message_from_string
    if folder := os.environ.get("STOKER_TEST_CLOUD_INIT"):
        monkeypatch.syspath_prepend(folder)
        from cloudinit.user_data import UserDataProcessor

        parse = UserDataProcessor(None).process

    def read(text):
        parts = [part for part in parse(text).walk() if not part.is_multipart()]
        return [(it.get_content_subtype(), it.get_filename(), it.get_payload(decode=True).decode()) for it in parts]

    return read


async def booted_with(stoker, sandbox, server, **others):
    stack = await stoker.create(hot(server=server, **others))
    return stack, sandbox.objects("servers")[await stack.physical_id("server")]["_user_data"]


async def test_raw_is_the_config_and_nothing_else(stoker, sandbox, names, read):
    server = nova_server(names, user_data_format="RAW", user_data=ref("mime"))
    stack, text = await booted_with(stoker, sandbox, server, **PARTS)
    [(kind, _, settings), script] = read(text)
    assert (kind, settings[:14], yaml.safe_load(settings)) == ("cloud-config", "#cloud-config\n", {"packages": ["jq"]})
    assert script == ("x-shellscript", "go.sh", SCRIPT)
    assert await stack.metadata("server") == {}


async def test_software_config_puts_the_agents_settings_before_the_users_parts(stoker, sandbox, names, read):
    stack, text = await booted_with(stoker, sandbox, nova_server(names, user_data=ref("mime")), **PARTS)
    parts = read(text)
    assert [kind for kind, _, _ in parts] == ["part-handler", "x-cfninitdata", "cloud-config", "x-shellscript"]
    assert (parts[1][1], json.loads(parts[1][2])) == ("cfn-init-data", await stack.metadata("server"))


async def test_cfntools_carries_the_templates_metadata_and_the_script(stoker, sandbox, names, read):
    metadata = {"AWS::CloudFormation::Init": {"config": {}}}
    server = nova_server(names, user_data_format="HEAT_CFNTOOLS", user_data=SCRIPT) | {"metadata": metadata}
    files = {name: (kind, text) for kind, name, text in read((await booted_with(stoker, sandbox, server))[1])}
    assert json.loads(files["cfn-init-data"][1]) == metadata
    assert files["cfn-metadata-server"][1] == stoker.url
    assert files["userdata"] == ("x-shellscript", SCRIPT)


async def test_an_ignition_document_gets_the_settings_as_a_file(stoker, sandbox, names):
    server = nova_server(names, user_data=json.dumps({"ignition": {"version": "3.0.0"}}))
    stack, text = await booted_with(stoker, sandbox, server)
    file = json.loads(text)["storage"]["files"][0]
    assert file["path"] == "/var/lib/heat-cfntools/cfn-init-data"
    assert json.loads(unquote(file["contents"]["source"].removeprefix("data:,"))) == await stack.metadata("server")


def test_the_part_handler_saves_a_part_for_its_owner_alone(tmp_path):
    handler = {}
    exec(boot.PART_HANDLER.replace(repr(boot.FOLDERS), repr([str(tmp_path / "agents")])), handler)
    handler["handle_part"](None, "__begin__", None, None)
    handler["handle_part"](None, "text/x-cfninitdata", "cfn-init-data", b"{}")
    saved = tmp_path / "agents/cfn-init-data"
    assert (saved.read_text(), saved.stat().st_mode & 0o777) == ("{}", 0o600)
