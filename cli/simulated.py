"""The sandbox cloud, alone (`stoker sandbox`) or inside `stoker up`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

import yaml

from stoker.cli.process import CannotStart
from stoker.sandbox.server import Sandbox

SANDBOX = "sandbox"  # its name in clouds.yaml


@contextlib.asynccontextmanager
async def running_sandbox(port: int = 0, state_file: Path | None = None) -> AsyncIterator[Sandbox]:
    try:
        sandbox = Sandbox(state_file)
        await sandbox.start(port)
    except OSError as error:
        raise CannotStart(f"cannot start the sandbox: {error}") from None
    try:
        yield sandbox
    finally:
        await sandbox.stop()


def clouds_yaml(sandbox: Sandbox) -> str:
    return yaml.safe_dump({"clouds": {SANDBOX: sandbox.clouds_entry()}}, sort_keys=False)


async def run_sandbox(stop: asyncio.Event, port: int, state_file: Path | None) -> None:
    async with running_sandbox(port, state_file) as sandbox:
        print(f"# Save this as clouds.yaml, and set STOKER_CLOUD={SANDBOX}\n{clouds_yaml(sandbox)}", flush=True)
        await stop.wait()
