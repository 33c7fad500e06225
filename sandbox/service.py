"""What a simulated service is made of: routes from a `Call` to an answer."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TYPE_CHECKING, ClassVar

from stoker.sandbox.world import World, fixed_id
from stoker.schemas.values import Json, JsonMap

if TYPE_CHECKING:
    from stoker.sandbox.collection import Collection


@dataclass(frozen=True, slots=True)
class Caller:
    user_id: str
    project_id: str
    roles: Sequence[str] = ()

    @property
    def admin(self) -> bool:
        return "admin" in self.roles


def fixture_caller(name: str, *roles: str) -> Caller:
    return Caller(fixed_id(f"user:{name}").replace("-", ""), fixed_id(f"project:{name}").replace("-", ""), roles)


ADMIN = fixture_caller("admin", "admin", "member", "reader")
DEMO = fixture_caller("demo", "member", "reader")
ALT = fixture_caller("alt", "member", "reader")
NOBODY = Caller("", "")


@dataclass(slots=True)
class Call:
    """A request, as handlers see it and as the log keeps it."""

    method: str
    service: str
    path: str  # from the service's versioned root
    query: Mapping[str, list[str]]
    headers: Mapping[str, str]
    body: Json  # parsed if it came as JSON, else bytes; None if empty
    caller: Caller = NOBODY
    params: Mapping[str, str] = field(default_factory=dict)  # the "{name}" parts of the route
    status: int | None = None  # once answered

    def option(self, name: str) -> str | None:
        return self.query[name][-1] if name in self.query else None

    @property
    def version(self) -> tuple[int, ...]:
        """The microversion asked for, or () for none."""
        return tuple(map(int, re.findall(r"\d+", self.headers.get("OpenStack-API-Version", ""))))


@dataclass(frozen=True, slots=True)
class Answer:
    """A handler may also return a bare body, for 200, or None, for 204."""

    status: int
    body: Json = None  # bytes go as they are
    headers: Mapping[str, str] = field(default_factory=dict)


class Refuse(Exception):
    def __init__(self, status: int, message: str, code: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def require_admin(caller: Caller, what: str) -> None:
    if not caller.admin:
        raise Refuse(403, f"Policy does not allow {what}.", "PolicyNotAuthorized")


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    pattern: re.Pattern[str]
    handler: Callable[[Call], Json]  # it may be a coroutine function
    public: bool  # needs no token


class Service:
    """It is served under /TYPE and its `root`. Several classes may add routes to one type."""

    type: ClassVar[str]  # in the catalog
    name: ClassVar[str]
    root: ClassVar[str] = ""  # such as "/v2.0" or "/v3/{project_id}"
    root_in_catalog: ClassVar[bool] = True  # else the catalog gives the bare service, as for Neutron and Glance
    microversions: ClassVar[tuple[str, str] | None] = None
    collections: ClassVar["Sequence[Callable[[Service], Collection]]"] = ()

    def __init__(self, world: World) -> None:
        self.world = world
        self.routes: list[Route] = []
        self.add_routes()  # first, so that "/servers/detail" is not read as an id
        for make in self.collections:
            make(self).add_routes()

    def add_routes(self) -> None:
        """Routes beside those of the collections."""

    def seed(self) -> None:
        """Make the fixtures. It runs once for a state file, after the services before it in the list."""

    async def start(self) -> None:
        """Begin any work in the background."""

    async def stop(self) -> None:
        """End what `start` began."""

    def route(self, method: str, path: str, handler: Callable[[Call], Json], *, public: bool = False) -> None:
        """In `path`, "{name}" takes one segment and "{name...}" all the rest."""
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", re.sub(r"\{(\w+)\.\.\.\}", r"(?P<\1>.+)", path))
        self.routes.append(Route(method, re.compile(f"{pattern}/?"), handler, public))

    def endpoint(self, project_id: str) -> str:
        return f"{self.world.url}/{self.type}{self.root.format(project_id=project_id) if self.root_in_catalog else ''}"

    def error_body(self, error: Refuse) -> Json:
        return {"error": {"code": error.status, "title": HTTPStatus(error.status).phrase, "message": str(error)}}

    def version_document(self) -> JsonMap:
        """What clients ask for before their first call."""
        version = self.root.strip("/").partition("/")[0]
        oldest, newest = self.microversions or ("", "")
        links = [{"rel": "self", "href": f"{self.world.url}/{self.type}/{version}/"}]
        return {"id": version, "status": "CURRENT", "min_version": oldest, "version": newest, "links": links}
