"""Starts a simulated guest in each server that has user data, and stops it when the server goes."""

import asyncio

import aiohttp

from stoker.sandbox.guest.agent import Agent
from stoker.sandbox.guest.wire import Wire
from stoker.sandbox.service import Service
from stoker.schemas.values import JsonMap

LOOK_SECONDS = 0.1
SWITCH = "sandbox_guest"  # a server whose Nova metadata sets this to "off" stays silent


class Guests(Service):
    type, name = "compute", "nova"  # it adds no routes, and nothing to the catalog

    async def start(self) -> None:
        self._watching = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        self._watching.cancel()
        await asyncio.wait([self._watching])

    async def _watch(self) -> None:
        running: dict[tuple[str, str], asyncio.Task[None]] = {}
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as session:
            try:
                while True:
                    servers = filter(_has_guest, self.world.tables["servers"].values())
                    wanted = {(server["id"], server["_user_data"]): server for server in servers}
                    for key in running.keys() - wanted.keys():
                        running.pop(key).cancel()
                    for key in wanted.keys() - running.keys():
                        running[key] = asyncio.create_task(Agent(Wire(session), wanted[key]).run())
                    await asyncio.sleep(LOOK_SECONDS)
            finally:
                for task in running.values():
                    task.cancel()


def _has_guest(server: JsonMap) -> bool:
    return bool(server.get("_user_data")) and (server.get("metadata") or {}).get(SWITCH) != "off"
