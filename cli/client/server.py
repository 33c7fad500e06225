"""Finds an orchestration server, and sends it requests."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urlsplit

from stoker.cli.client.terminal import fail
from stoker.schemas.errors import Problem

if TYPE_CHECKING:
    import ssl

SECONDS = 600  # a plan that looks at every object of a large stack takes its time
POLL_SECONDS = 0.5


class Refused(Exception):
    """The server's answer to a request that it would not serve."""

    def __init__(self, status: int, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.problems = problems


@dataclass(frozen=True, slots=True)
class Server:
    url: str  # with the project
    token: str = field(repr=False)
    tls: "ssl.SSLContext | None" = None

    def ask(self, method: str, path: str, body: Any = None, /, **query: Any) -> Any:
        from http.client import HTTPException
        from urllib import error, request

        from stoker.cli.client.redirects import SameServer

        opener = request.build_opener(request.HTTPSHandler(context=self.tls), SameServer)
        given = urlencode({key: value for key, value in query.items() if value is not None}, doseq=True)
        headers = {"Content-Type": "application/json", "Accept": "application/json", "X-Auth-Token": self.token}
        data = None if body is None else json.dumps(body).encode()
        try:
            sent = request.Request(self.url + path + (given and f"?{given}"), data, headers, method=method)
            with opener.open(sent, timeout=SECONDS) as answer:
                return json.loads(answer.read() or "null")
        except error.HTTPError as refusal:
            raise _refusal(self.url, refusal.code, refusal.read()) from None
        except (OSError, ValueError, HTTPException) as trouble:
            fail(f"No answer from {self.url}: {getattr(trouble, 'reason', trouble)}")

    def find(self, name: str) -> "Stack | None":
        try:
            return self.stack(name)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return None

    def stack(self, name: str) -> "Stack":
        shown = self.ask("GET", f"/stacks/{quote(name, safe='')}", resolve_outputs="false")["stack"]
        return Stack(self, shown["stack_name"], shown["id"], shown["stack_status"])


@dataclass(frozen=True, slots=True)
class Stack:
    server: Server
    name: str
    id: str
    status: str = ""  # when it was looked up

    def ask(self, method: str, part: str = "", body: Any = None, /, **query: Any) -> Any:
        return self.server.ask(method, f"/stacks/{quote(self.name, safe='')}/{self.id}{part}", body, **query)

    def now(self) -> "Stack":
        return self.server.stack(self.id)

    def at_rest(self) -> "Stack":
        stack = self
        while stack.status.endswith("IN_PROGRESS"):
            time.sleep(POLL_SECONDS)
            stack = self.now()
        return stack


def connect(cloud: str | None) -> Server:
    """What the command line names comes first, then what the variables do, and last a running `stoker up`."""
    variables = os.environ
    if cloud:
        return _from_catalog(cloud)
    url, account = variables.get("STOKER_URL"), cloud_of_variables()
    if url and (variables.get("STOKER_TOKEN") or not account):
        token = variables.get("STOKER_TOKEN") or fail("STOKER_URL is set, but STOKER_TOKEN is not.")
        return Server(with_project(url, variables.get("STOKER_PROJECT", "default")), token)
    if variables.get("OS_ENDPOINT") and variables.get("OS_TOKEN"):  # as `stoker up` prints them
        return Server(variables["OS_ENDPOINT"].rstrip("/"), variables["OS_TOKEN"])
    if account:
        return _from_catalog(account)
    return _running_here()


def cloud_of_variables() -> str | None:
    """The SDK makes an entry named envvars from OS_AUTH_URL and its fellows."""
    return os.environ.get("OS_CLOUD") or ("envvars" if os.environ.get("OS_AUTH_URL") else None)


def with_project(url: str, project: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        fail(f"The server's address, {url}, must start with http:// or https://.")
    url = url.rstrip("/").removesuffix("/v1")
    return url if "/v1/" in urlsplit(url).path else f"{url}/v1/{quote(project, safe='')}"


def log_in(cloud: str) -> tuple[Server, str]:
    """The catalog's orchestration service, whose URL is empty if there is none, and the project."""
    import ssl

    from stoker.resources.cloud.login import Login
    from stoker.resources.outcomes import Failed

    try:
        login = Login(cloud)
        token, facts = login.authenticate()
    except Failed as error:
        fail(str(error))
    urls = [
        endpoint["url"].rstrip("/")
        for service in facts.get("catalog", ())
        if service["type"] == "orchestration"
        for endpoint in service["endpoints"]
        if endpoint["interface"] == login.interface and login.region in (None, endpoint.get("region_id"))
    ]
    tls = login.tls if isinstance(login.tls, ssl.SSLContext) else None
    return Server(urls[0] if urls else "", token, tls), facts.get("project", {}).get("id", "")


def _from_catalog(cloud: str) -> Server:
    """STOKER_URL stands in for the catalog's entry, which may still be Heat's."""
    server, project = log_in(cloud)
    url = os.environ.get("STOKER_URL") or server.url or fail(f"The cloud {cloud} lists no orchestration service.")
    return Server(with_project(url, project), server.token, server.tls)


def _running_here() -> Server:
    from stoker.cli.folder import default_folder, running_at

    found = [(folder, url) for folder in sorted(default_folder("").glob("*")) if (url := running_at(folder))]
    if not found:
        fail("There is no server to talk to. Run `stoker up`, set STOKER_URL and STOKER_TOKEN, or give --os-cloud.")
    if len(found) > 1:
        fail(f"Several servers are up ({', '.join(url for _, url in found)}). Set STOKER_URL and STOKER_TOKEN.")
    [(folder, url)] = found
    token = os.environ.get("STOKER_TOKEN") or (folder / "token").read_text().strip()
    return Server(with_project(url, os.environ.get("STOKER_PROJECT", "default")), token)


def _refusal(url: str, status: int, body: bytes) -> Refused:
    if status == 401:
        return Refused(status, f"{url} did not accept the token. It is wrong, has expired, or is another server's.")
    try:
        error = json.loads(body)["error"]
        message = str(error["message"])
        return Refused(status, message, [_problem(each) for each in error.get("problems", ())])
    except (ValueError, LookupError, TypeError):
        return Refused(status, f"The server answered {status}.")


def _problem(sent: dict[str, Any]) -> Problem:
    given_at = tuple(sent.get("given_at", ()))
    return Problem(sent["cause"], tuple(sent["path"]), sent["file"], sent["line"], given_at=given_at)
