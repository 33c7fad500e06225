"""Software configs, and their deployments to servers."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from stoker.schemas.values import Json, JsonMap

UNGROUPED = "Heat::Ungrouped"
ValueType: TypeAlias = Literal["String", "Number", "CommaDelimitedList", "Json", "Boolean"]


@dataclass(frozen=True, slots=True)
class Config:
    """Something for a guest to apply. It never changes: agents tell by its id whether they have applied it."""

    id: str
    name: str | None = None
    group: str | None = UNGROUPED
    config: Json = None
    inputs: list[JsonMap] = field(default_factory=list)
    outputs: list[JsonMap] = field(default_factory=list)
    options: JsonMap | None = None
    created_at: datetime | None = None

    def shown(self) -> JsonMap:
        return {
            "id": self.id,
            "name": self.name,
            "group": self.group,
            "config": self.config,
            "inputs": self.inputs,
            "outputs": self.outputs,
            "options": self.options,
            "creation_time": _moment(self.created_at),
        }


@dataclass(slots=True)
class Deployment:
    """One config on one server, and what the guest has said about it."""

    id: str
    server_id: str
    config_id: str | None = None  # None while there has been nothing to run
    stack_id: str | None = None  # with `owner`, the resource that waits for it
    owner: str | None = None
    action: str = "INIT"
    status: str = "COMPLETE"
    status_reason: str = ""
    input_values: JsonMap = field(default_factory=dict)
    output_values: JsonMap | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None

    def shown(self) -> JsonMap:
        return {
            "id": self.id,
            "server_id": self.server_id,
            "config_id": self.config_id,
            "action": self.action,
            "status": self.status,
            "status_reason": self.status_reason,
            "input_values": self.input_values,
            "output_values": self.output_values,
            "creation_time": _moment(self.created_at),
        } | ({"updated_time": _moment(self.updated_at)} if self.updated_at else {})


def _moment(time: datetime | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else None
