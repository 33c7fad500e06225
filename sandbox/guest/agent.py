"""One simulated guest. It reports success for whatever it is given, reading scripts only for the signals in them."""

import asyncio
import json
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from urllib.parse import unquote

from stoker.resources.guests import boot
from stoker.sandbox.guest.wire import Unreachable, Wire
from stoker.schemas.values import JsonMap, leaves, select

POLL_SECONDS = (0.05, 2)
PLACEHOLDERS: JsonMap = {"Number": 0, "Boolean": True, "Json": {}, "CommaDelimitedList": []}

_TOKEN = re.compile(r"\b[0-9a-f]{32}\.[0-9a-f]{64}\b")
_HANDLE = re.compile(
    r"http://[^\s'\"\\]+/(?:guest/v1/[^\s'\"\\]+/signal\b|v1/waitcondition/arn[^\s'\"\\]+&Signature=[\w%]+)"
)
_SWIFT_HANDLE = re.compile(r"curl -i -X PUT '(http://[^\s']+temp_url_sig=[^\s']+)'")


def read_user_data(user_data: str) -> tuple[JsonMap, str]:
    """The agent's settings, if there are any, and all the other text."""
    settings, texts = {}, []
    for name, text in _files_in(user_data).items():
        if name == boot.METADATA_FILE:
            metadata = json.loads(text)
            settings = metadata.get("os-collect-config", {})
            texts.append(_text_of(metadata))
        else:
            texts.append(text)
    return settings, "\n".join(texts) or user_data


def _files_in(user_data: str) -> dict[str, str]:
    """By name: the parts of a MIME message, or the files that Ignition would write."""
    files: defaultdict[str, str] = defaultdict(str)
    for part in boot.parts_of(user_data):
        payload = part.get_payload(decode=True)
        files[part.get_filename() or ""] += (
            payload.decode(errors="replace") + "\n" if isinstance(payload, bytes) else ""
        )
    for file in select(boot.ignition_of(user_data), ("storage", "files")) or ():
        source = select(file, ("contents", "source")) or ""
        files[file["path"].rpartition("/")[2]] = unquote(source.partition(",")[2])
    return files


class Agent:
    def __init__(self, wire: Wire, server: JsonMap) -> None:
        self._wire, self._server = wire, server
        self._settings, self._script = read_user_data(server["_user_data"])
        self._offered: list[JsonMap] = []
        self._applied: list[str] = server.setdefault("_applied", [])  # as on a real disk, it survives a restart

    async def run(self) -> None:
        busy_at, (soonest, latest) = time.monotonic(), POLL_SECONDS
        while self._settings or "boot" not in self._applied:
            before = len(self._applied)
            if self._server["status"] == "ACTIVE":
                with suppress(Unreachable):  # a real agent also just tries again
                    await self._round()
            if len(self._applied) > before:
                busy_at = time.monotonic()
            await asyncio.sleep(min(latest, max(soonest, (time.monotonic() - busy_at) / 10)))

    async def _round(self) -> None:
        if "boot" not in self._applied:
            await self._signal_handles(self._script, "boot")
            self._applied.append("boot")
        if self._settings and (metadata := await self._wire.collect(self._settings)):
            self._settings, self._offered = metadata["os-collect-config"], metadata["deployments"]
        for config in self._offered:
            if config["id"] not in self._applied:
                await self._signal_handles(_text_of([config["config"], config["inputs"]]), config["id"])
                await self._wire.answer(config, _outputs(config))
                self._applied.append(config["id"])

    async def _signal_handles(self, script: str, run: str) -> None:
        """One success for each line that names a handle and does not report failure, and one at least."""
        for number, url in enumerate(_SWIFT_HANDLE.findall(_without_failures(script))):
            await self._wire.call("PUT", url, {"reason": "Simulated", "id": f"{self._server['id']}-{run}-{number}"})
        hopeful = Counter(_HANDLE.findall(_without_failures(script)))
        for url in dict.fromkeys(_HANDLE.findall(script)):
            for number in range(hopeful[url] or 1):
                unique = f"{self._server['id']}-{run}-{number}"
                if "/waitcondition/" in url:
                    body = {"Status": "SUCCESS", "Reason": "Simulated", "UniqueId": unique, "Data": ""}
                    await self._wire.call("PUT", url, body)
                for token in set(_TOKEN.findall(script)) if url.endswith("/signal") else ():
                    with suppress(Unreachable):  # it is some other handle's token
                        await self._wire.call("POST", url, {"reason": "Simulated", "id": unique}, token)


def _without_failures(script: str) -> str:
    return "\n".join(line for line in script.splitlines() if "FAILURE" not in line)


def _text_of(value: object) -> str:
    return "\n".join(leaf for leaf in leaves(value) if isinstance(leaf, str))


def _outputs(config: JsonMap) -> JsonMap:
    declared = [output for output in config["outputs"] if not output.get("error_output")]
    return {output["name"]: PLACEHOLDERS.get(output.get("type", ""), "simulated") for output in declared} | {
        "deploy_stdout": "The sandbox ran nothing.",
        "deploy_stderr": "",
        "deploy_status_code": 0,
    }
