"""clouds.yaml, as people get it wrong."""

import pytest
import yaml

from stoker.resources.cloud import Clouds
from stoker.resources.cloud.login import Login
from stoker.resources.outcomes import Failed
from stoker.schemas.settings import Settings

SOUND = """\
clouds:
  mine:
    auth:
      auth_url: http://127.0.0.1:1/v3
      username: me
      password: hunter2
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    return tmp_path / "clouds.yaml"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file.*clouds.yaml"),
        (SOUND.replace("      username", "\tusername"), "clouds.yaml is not valid YAML, at line 5"),
        (SOUND.replace("hunter2", "*hunter2"), "clouds.yaml is not valid YAML, at line 6"),
        (SOUND + "    cacert: /nowhere/ca.pem\n", "No such file.*/nowhere/ca.pem"),
        ("clouds: {mine: {auth_type: none}}", "has no auth_url"),
    ],
)
def test_the_cause_is_named_and_the_password_is_not(file, text, cause):
    if text:
        file.write_text(text)
    with pytest.raises(Failed, match=cause) as error:
        Login("mine")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("entry", "setting", "used"),
    [({}, None, "public"), ({"interface": "internal"}, None, "internal"), ({"interface": "admin"}, "public", "public")],
)
async def test_the_interface_is_the_settings_or_else_the_entrys(sandbox, file, entry, setting, used):
    file.write_text(yaml.safe_dump({"clouds": {"mine": sandbox.clouds_entry() | entry}}))
    clouds = Clouds(Settings(database_url="postgresql://", secret_key="k" * 16, cloud="mine", interface=setting))
    assert (await clouds.open(None).account()).interface == used
    await clouds.close()
