"""The contract suite over this plug-in's type, on the sandbox. Install the plug-in, then run pytest here."""

import asyncio

from stoker.cli.simulated import clouds_yaml, running_sandbox
from stoker.engine.trial import Trial
from stoker.resources.cloud import Clouds
from stoker.schemas.settings import Settings


async def try_snapshots(clouds_file):
    async with running_sandbox() as sandbox:
        clouds_file.write_text(clouds_yaml(sandbox))
        clouds = Clouds(Settings(database_url="postgresql://", secret_key="not-used-by-a-trial", cloud="sandbox"))
        try:
            async with Trial(clouds.open(None)) as trial:
                first, second = [await trial.make("OS::Cinder::Volume", {"size": 1}) for _ in range(2)]
                await trial.check(
                    "Example::Cinder::Snapshot",
                    {"volume": first},
                    update={"name": "monday"},
                    replace={"volume": second},
                    spoil=lambda snapshot: sandbox.objects("volume_snapshots")[snapshot].update(status="error"),
                )
        finally:
            await clouds.close()


def test_a_snapshot_keeps_to_the_contract(tmp_path, monkeypatch):
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    asyncio.run(try_snapshots(tmp_path / "clouds.yaml"))
