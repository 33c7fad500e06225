"""`stoker doctor`: tries what a process would need under these settings, and says how to mend each fault."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Literal, NamedTuple

from stoker.cli.client.terminal import paragraph, say
from stoker.cli.cluster import broker
from stoker.cli.process import CannotStart, load_settings
from stoker.engine.store import housekeeping, keys
from stoker.engine.store.database import open_database
from stoker.engine.store.migrate import require_current
from stoker.resources.cloud import Clouds, trusts
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Unavailable
from stoker.schemas.settings import Settings

USUAL_SERVICES = "compute", "network", "image", "block-storage"
TONES = {"ok": "good", "warn": "care", "FAIL": "bad"}


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]
    subject: str
    what: str
    remedy: str = ""


class _Fault(Exception):
    """Ends one line of checks, since the rest of it would only repeat the fault."""


async def run_doctor(_stop: asyncio.Event) -> None:
    faults = 0
    async for finding in examine(load_settings()):
        say((finding.verdict.ljust(6), TONES[finding.verdict]), finding.subject.ljust(10), finding.what)
        paragraph(finding.remedy, 16, "strong")
        faults += finding.verdict == "FAIL"
    if faults:
        raise CannotStart(f"checks that failed: {faults}")


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    for checks in _settings, _database, _broker, _cloud:
        try:
            async for finding in checks(settings):
                yield finding
        except _Fault as fault:
            yield fault.args[0]


async def _check(subject: str, step: Callable[[], Awaitable[object]], good: str, remedy: str) -> Finding:
    try:
        await step()
    except (CannotStart, Unavailable, Failed) as error:
        raise _Fault(Finding("FAIL", subject, " ".join(str(error).split()), remedy)) from None
    return Finding("ok", subject, good)


async def _settings(settings: Settings) -> AsyncIterator[Finding]:
    if settings.auth == "token" and not settings.token:
        yield Finding("FAIL", "settings", "STOKER_TOKEN is not set.", "Set it, or use STOKER_AUTH=keystone.")
    else:
        yield Finding("ok", "settings", f"They are valid, and callers sign in by {settings.auth}.")
    if not settings.public_url:
        remedy = "Set it to the address at which servers reach the API, if they signal or poll."
        yield Finding("warn", "settings", "STOKER_PUBLIC_URL is not set.", remedy)


async def _database(settings: Settings) -> AsyncIterator[Finding]:
    try:
        async with open_database(settings) as database:
            yield Finding("ok", "database", "Postgres answers.")
            remedy = "Do so as the database's owner, before any process of this version starts."
            yield await _check("schema", lambda: require_current(database), "It is up to date.", remedy)
            remedy = "Use the key that the database was made with, or list that in STOKER_OLD_SECRET_KEYS."
            yield await _check("key", lambda: keys.verify(database), "It fits the database.", remedy)
            if alive := sum(worker.up for worker in await housekeeping.workers(database)):
                yield Finding("ok", "workers", f"Alive: {alive}.")
            else:
                yield Finding("warn", "workers", "None is alive.", "Start one with `stoker worker`.")
    except Unavailable as error:
        remedy = "Check the URL, that the database exists, and that pg_hba.conf lets this host in."
        yield Finding("FAIL", "database", str(error), remedy)


async def _broker(settings: Settings) -> AsyncIterator[Finding]:
    async def connect() -> None:
        queue = broker(settings)
        await queue.start()
        await queue.close()

    remedy = "Check STOKER_AMQP_URL, and that its user may configure, write and read `stoker.*` in that virtual host."
    yield await _check("broker", connect, "RabbitMQ answers, and has Stoker's queues.", remedy)


async def _cloud(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.cloud:
        yield Finding("warn", "cloud", "STOKER_CLOUD is not set.", "Name an entry of clouds.yaml, to make objects.")
        return
    clouds = Clouds(settings)
    cloud = clouds.open(None)

    async def validate_own_token() -> None:
        if not await trusts.holder_of(clouds, await cloud.token()):
            raise Failed("Keystone does not know the token that it has just issued.")

    try:
        remedy = "Check that entry of clouds.yaml: its auth_url, its password, its project and its cacert."
        yield await _check("account", cloud.account, f"It logs in to {settings.cloud}.", remedy)
        if missing := [service for service in USUAL_SERVICES if not await cloud.has(service)]:
            remedy = "If the cloud has them, check STOKER_REGION and STOKER_INTERFACE."
            interface = (await cloud.account()).interface
            yield Finding("warn", "catalog", f"It has no {interface} {', '.join(missing)}.", remedy)
        else:
            yield Finding("ok", "catalog", f"It has {', '.join(USUAL_SERVICES)}.")
        if settings.auth != "keystone":
            return
        yield await _check("keystone", validate_own_token, "It answers.", "Check the catalog's identity endpoint.")
        if not {"service", "admin"} & set((await cloud.account()).roles):
            remedy = "Give it the role service. By default it may not check the tokens of others without that."
            yield Finding("warn", "account", "It has neither the role service nor admin.", remedy)
        if await cloud.has("orchestration"):
            yield Finding("ok", "catalog", f"Clients are sent to {await cloud.endpoint('orchestration')}")
        else:
            remedy = "Register URL/v1/%(project_id)s, so that clients find Stoker."
            yield Finding("warn", "catalog", "It has no orchestration service.", remedy)
    finally:
        await clouds.close()
