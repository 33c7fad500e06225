"""What all long-running commands share: the event loop, signals, and one clear line when they cannot start."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import Any, TypeVarTuple

import uvloop
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import SettingsError

from stoker.cli.logs import configure_logging
from stoker.schemas.errors import Unavailable
from stoker.schemas.settings import Settings

Arguments = TypeVarTuple("Arguments")


class CannotStart(Exception):
    """The message is one line for an operator, and holds no secret."""


def run(command: Callable[[asyncio.Event, *Arguments], Awaitable[None]], *arguments: *Arguments) -> None:
    """Run a command. The first SIGTERM or SIGINT sets its event, and a second one cuts its drain short."""

    async def main() -> None:
        stop = asyncio.Event()
        running = asyncio.ensure_future(command(stop, *arguments))
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: running.cancel() if stop.is_set() else stop.set()
            )
        await running

    configure_logging()
    sys.setswitchinterval(0.0005)  # while a thread works on a large stack, the loop waits this long after each I/O
    try:
        uvloop.run(main())
    except (CannotStart, Unavailable) as error:
        sys.exit(f"stoker: {' '.join(str(error).split())}")
    except asyncio.CancelledError:
        sys.exit("stoker: stopped without draining")


def load_settings(**given: Any) -> Settings:
    """Read the settings and apply those of the log. A complaint names the variable and never repeats its value."""
    try:
        settings = Settings(**given)
    except ValidationError as error:
        raise CannotStart("; ".join(map(_complaint, error.errors()))) from None
    except SettingsError as error:
        raise CannotStart(f"a STOKER_ variable is not valid JSON: {error}") from None
    if settings.auth == "keystone" and not settings.cloud:
        raise CannotStart("STOKER_CLOUD is not set: with STOKER_AUTH=keystone it names the service's own account")
    configure_logging(settings.log_level)
    return settings


def _complaint(problem: ErrorDetails) -> str:
    variable = f"STOKER_{str(problem['loc'][0]).upper()}"
    if problem["type"] == "too_short":  # pydantic would speak of a secret's "items"
        return f"{variable}: it must have at least {problem['ctx']['min_length']} characters"
    return f"{variable} is not set" if problem["type"] == "missing" else f"{variable}: {problem['msg']}"
