"""The contract suite over this plug-in's type, on the sandbox. Install the plug-in, then run pytest here."""

import asyncio

from stoker.cli.trial import Example, open_trial

VOLUME = "OS::Cinder::Volume", {"size": 1}
SNAPSHOT = Example(
    {"volume": "$first"},
    update={"name": "monday"},
    replace={"volume": "$second"},
    error=("volume_snapshots", {"status": "error"}),
    needs={"first": VOLUME, "second": VOLUME},
)


def test_a_snapshot_keeps_to_the_contract():
    async def check():
        async with open_trial() as trial:
            await trial.check("Example::Cinder::Snapshot", SNAPSHOT)

    asyncio.run(check())
