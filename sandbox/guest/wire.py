"""How an agent fetches its metadata and sends its signals, on each transport. It only ever calls loopback."""

import json
import uuid
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

import aiohttp

from stoker.resources.guests.credentials import is_loopback, sign
from stoker.schemas.values import Json, JsonMap


class Unreachable(Exception):
    """The call was refused, failed, or would have left this machine."""


class Wire:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self._client_id = str(uuid.uuid4())

    async def collect(self, settings: JsonMap) -> JsonMap | None:
        """The metadata, given the "os-collect-config" part of an earlier one. None means that a queue had nothing."""
        if cfn := settings.get("cfn"):
            document = await self._describe(cfn)
        elif heat := settings.get("heat"):
            url, token = await self._resource(heat)
            document = json.loads(await self.call("GET", f"{url}/metadata", token=token))["metadata"]
        elif queue := settings.get("zaqar"):
            url, token = await self._queue(queue)
            messages = json.loads(await self.call("DELETE", url, token=token, query={"pop": "20"}))["messages"]
            document = messages[-1]["body"] if messages else None
        else:
            document = json.loads(await self.call("GET", settings["request"]["metadata_url"]))
        return dict(document) if document else None

    async def answer(self, config: JsonMap, outputs: JsonMap) -> None:
        """Signal a deployment in the way that its inputs say."""
        given = {entry["name"].removeprefix("deploy_"): entry.get("value") for entry in config["inputs"]}
        transport = given.get("signal_transport")
        if transport in ("CFN_SIGNAL", "TEMP_URL_SIGNAL"):
            await self.call(given["signal_verb"], given["signal_id"], outputs)
        elif transport == "HEAT_SIGNAL":
            url, token = await self._resource(given)
            await self.call("POST", f"{url}/signal", outputs, token)
        elif transport == "ZAQAR_SIGNAL":
            await self.post(given, outputs)

    async def post(self, queue: JsonMap, body: Json) -> None:
        url, token = await self._queue(queue)
        await self.call("POST", url, {"messages": [{"body": body, "ttl": 600}]}, token)

    async def call(self, method: str, url: str, body: Json = None, token: str = "", query: Json = None) -> str:
        return (await self._send(method, url, body, token, query))[0]

    async def _describe(self, cfn: JsonMap) -> Json:
        url = urlsplit(cfn["metadata_url"])
        query = {
            "Action": "DescribeStackResource",
            "StackName": cfn["stack_name"],
            "LogicalResourceId": cfn["path"].removesuffix(".Metadata"),
            "AWSAccessKeyId": cfn["access_key_id"],
            "SignatureMethod": "HmacSHA256",
            "SignatureVersion": "2",
        }
        query["Signature"] = sign(cfn["secret_access_key"], "GET", url.netloc, url.path, query.items())
        text = await self.call("GET", cfn["metadata_url"], query=query)
        return json.loads(ElementTree.fromstring(text).findtext(".//Metadata") or "")

    async def _resource(self, login: JsonMap) -> tuple[str, str]:
        endpoint, token = await self._log_in(login, "orchestration")
        return f"{endpoint}/stacks/{login['stack_id']}/resources/{quote(login['resource_name'])}", token

    async def _queue(self, login: JsonMap) -> tuple[str, str]:
        endpoint, token = await self._log_in(login, "messaging")
        return f"{endpoint}/v2/queues/{login['queue_id']}/messages", token

    async def _log_in(self, login: JsonMap, service: str) -> tuple[str, str]:
        identity = {
            "methods": ["password"],
            "password": {"user": {"id": login["user_id"], "password": login["password"]}},
        }
        body = {"auth": {"identity": identity, "scope": {"project": {"id": login["project_id"]}}}}
        text, token = await self._send("POST", f"{login['auth_url']}/auth/tokens", body, "", None)
        [entry] = [entry for entry in json.loads(text)["token"]["catalog"] if entry["type"] == service]
        return entry["endpoints"][0]["url"], token

    async def _send(self, method: str, url: str, body: Json, token: str, query: Json) -> tuple[str, str]:
        if not is_loopback(url):
            raise Unreachable("the address is not on this machine")
        headers = {"Client-ID": self._client_id} | ({"X-Auth-Token": token} if token else {})
        try:
            async with self._session.request(
                method, url, json=body, params=query, headers=headers, allow_redirects=False
            ) as reply:
                if reply.status >= 300:
                    raise Unreachable(f"answered {reply.status}")
                return await reply.text(), reply.headers.get("X-Subject-Token", "")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(type(error).__name__) from error
