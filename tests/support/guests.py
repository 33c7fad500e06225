"""A guest whose every move a test makes, over the same protocols as a real agent."""

from stoker.sandbox.guest.wire import Wire
from tests.support.groups import heat
from tests.support.stories import ref
from tests.support.waiting import eventually

SUCCESS = {"deploy_status_code": 0, "deploy_stdout": "done"}


def nova_server(names, **properties):
    """The sandbox's own guest stays out of it."""
    usual = {
        "image": names.image,
        "flavor": names.flavor,
        "networks": [{"network": names.network}],
        "user_data_format": "SOFTWARE_CONFIG",
        "metadata": {"sandbox_guest": "off"},
    }
    return {"type": "OS::Nova::Server", "properties": usual | properties}


def deployment(kind="SoftwareDeployment", **properties):
    return heat(kind, **{"server": ref("server"), "config": ref("config"), **properties})


def inputs_of(config):
    return {entry["name"]: entry["value"] for entry in config["inputs"]}


class Guest:
    def __init__(self, session, settings):
        self.wire, self.settings, self._seen, self._offered = Wire(session), settings, set(), []

    @classmethod
    async def of(cls, stack, name="server"):
        async def settings():
            return (await stack.metadata(name)).get("os-collect-config")

        return cls(stack.client.session, await eventually(settings, f"the settings of {name}"))

    async def offered(self):
        if metadata := await self.wire.collect(self.settings):
            self._offered = metadata["deployments"]
        return self._offered

    async def next_config(self, action):
        """The first config that it has not been handed before, which must be for this action."""

        async def new():
            return next((config for config in await self.offered() if config["id"] not in self._seen), None)

        config = await eventually(new, f"a config for {action}")
        self._seen.add(config["id"])
        assert inputs_of(config)["deploy_action"] == action
        return config

    async def answer(self, config, outputs=SUCCESS):
        await self.wire.answer(config, outputs)

    async def serve(self, action, outputs=SUCCESS):
        await self.answer(config := await self.next_config(action), outputs)
        return config
